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
    """A running command with its three pipes, which are unbuffered.

    `listen`, `send` and `exchange` never block on the command, so a caller can always stop.
    """

    def __init__(self, popen: subprocess.Popen[bytes], control: IO[bytes]) -> None:
        assert popen.stdin and popen.stdout and popen.stderr
        self.stdin, self.stdout, self.stderr = popen.stdin, popen.stdout, popen.stderr
        self._popen, self._control = popen, control
        self._selector = selectors.DefaultSelector()
        self._unsent, self._last = bytearray(), False

    def listen(self, stdout: Output, stderr: Output) -> None:
        """Says where `exchange` passes the output, in pieces. An empty piece marks its end."""
        self._selector.register(self.stdout, selectors.EVENT_READ, stdout)
        self._selector.register(self.stderr, selectors.EVENT_READ, stderr)

    def send(self, content: bytes, *, last: bool = False) -> None:
        """Queues input for `exchange`, which closes the pipe after the `last`."""
        if not self._unsent:
            os.set_blocking(self.stdin.fileno(), False)
            self._selector.register(self.stdin, selectors.EVENT_WRITE)
        self._unsent += content
        self._last = last

    @property
    def connected(self) -> bool:
        """Whether any input is unsent, or any output has yet to end."""
        return bool(self._selector.get_map())

    def exchange(self) -> bool:
        """Moves what can be moved. False once the command has ended and nothing more comes."""
        ended = self.poll() is not None
        ready = self._selector.select(_POLL_SECONDS)
        for key, _ in ready:
            if key.fileobj is self.stdin:
                self._write()
                continue
            if not (piece := os.read(key.fd, 1 << 16)):
                self._selector.unregister(key.fileobj)
            key.data(piece)
        return bool(ready) or not ended

    def _write(self) -> None:
        try:
            del self._unsent[: os.write(self.stdin.fileno(), self._unsent)]
        except BrokenPipeError:  # A command need not read its input.
            self._unsent.clear()
        if not self._unsent:
            self._selector.unregister(self.stdin)
            if self._last:
                self.stdin.close()

    def poll(self) -> int | None:
        """The exit code once it has ended: 128 + N after signal N, 127 if it could not start."""
        return self._popen.poll()

    def interrupt(self) -> None:
        """Sends SIGINT, as Ctrl-C would."""
        with suppress(BrokenPipeError):
            self._control.write(b"!")

    def end(self) -> int:
        """Kills the command and every descendant, and returns its exit code."""
        self._selector.close()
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
    with spawn(sandbox, command) as process:
        process.listen(stdout, stderr)
        process.send(stdin, last=True)
        while process.connected and process.exchange():
            if kill_at and time.monotonic() > kill_at:
                break
            if kill_at is None and stop():
                kill_at = time.monotonic() + GRACE_SECONDS
                process.interrupt()
        code = process.end()
    return code if kill_at is None else None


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
