"""Starting a confined process, following its output, and ending it with all that it started."""

import os
import selectors
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from workings.sandbox.confine import Sandbox
from workings.sandbox.programs import own_paths

# How long an interrupted process has to say what it spent.
GRACE_SECONDS = 2.0
MAX_LINE_BYTES = 64_000_000
_POLL_SECONDS = 0.05
_WARDEN = Path(__file__).resolve().with_name("warden.py")

Output = Callable[[bytes], None]


class Process:
    """A running command with its three pipes, which are unbuffered."""

    def __init__(self, popen: subprocess.Popen[bytes], control: IO[bytes]) -> None:
        assert popen.stdin and popen.stdout and popen.stderr
        self.stdin, self.stdout, self.stderr = popen.stdin, popen.stdout, popen.stderr
        self._popen, self._control = popen, control

    def poll(self) -> int | None:
        """The exit code once it has ended: 128 + N after signal N, 127 if it could not start."""
        return self._popen.poll()

    def interrupt(self) -> None:
        """Sends SIGINT, as Ctrl-C would."""
        with suppress(BrokenPipeError):
            self._control.write(b"!")

    def end(self) -> int:
        """Kills the command and every descendant, and returns its exit code."""
        self._control.close()
        try:
            return self._popen.wait(timeout=5)
        except subprocess.TimeoutExpired:
            self._popen.kill()
            return self._popen.wait()


@contextmanager
def spawn(sandbox: Sandbox, command: Sequence[str]) -> Iterator[Process]:
    """No process of the command outlives the block. Leave it on the thread that entered it."""
    theirs, ours = os.pipe()
    warden = [os.path.realpath(sys.executable), "-I", "-S", str(_WARDEN), str(theirs), *command]
    with os.fdopen(ours, "wb", buffering=0) as control:
        with os.fdopen(theirs):
            popen = subprocess.Popen(
                sandbox.plus(readable=own_paths()).wrap(warden),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=None if sandbox.confined and sys.platform != "darwin" else sandbox.cwd,
                env=sandbox.env,
                pass_fds=[theirs],
                start_new_session=True,
            )
        with popen:
            process = Process(popen, control)
            try:
                yield process
            finally:
                process.end()


def run(
    sandbox: Sandbox,
    command: Sequence[str],
    *,
    stdout: Output,
    stderr: Output,
    stop: Callable[[], bool],
    stdin: bytes = b"",
) -> int | None:
    """Runs a command to its end and returns its exit code, or None if `stop` ended it.

    Output is passed on in pieces as it arrives, and an empty piece marks its end. Once `stop` is
    true the command is interrupted, and after the grace period killed.
    """
    kill_at: float | None = None
    with spawn(sandbox, command) as process, selectors.DefaultSelector() as selector:
        os.set_blocking(process.stdin.fileno(), False)
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ, stdout)
        selector.register(process.stderr, selectors.EVENT_READ, stderr)
        while selector.get_map():
            ended = process.poll() is not None
            ready = selector.select(_POLL_SECONDS)
            for key, _ in ready:
                if key.data is None:
                    stdin = _feed(key.fd, stdin)
                    if not stdin:
                        selector.unregister(process.stdin)
                        process.stdin.close()
                    continue
                if not (piece := os.read(key.fd, 1 << 16)):
                    selector.unregister(key.fileobj)
                key.data(piece)
            if (ended and not ready) or (kill_at and time.monotonic() > kill_at):
                break
            if kill_at is None and stop():
                kill_at = time.monotonic() + GRACE_SECONDS
                process.interrupt()
        code = process.end()
    return code if kill_at is None else None


def _feed(descriptor: int, content: bytes) -> bytes:
    """Writes what fits and returns the rest. A command need not read its input."""
    try:
        return content[os.write(descriptor, content) :]
    except BrokenPipeError:
        return b""


def by_line(take: Callable[[str], None]) -> Output:
    """Turns pieces of output into lines without their ends. Only an absurd line is split."""
    pending = bytearray()

    def collect(piece: bytes) -> None:
        *whole, rest = piece.split(b"\n")
        if len(pending) > MAX_LINE_BYTES or (pending and not piece):
            whole, rest = [*whole, rest], b""
        for part in whole:
            line = (pending + part).decode(errors="replace")
            pending.clear()
            take(line.removesuffix("\r"))
        pending.extend(rest)

    return collect
