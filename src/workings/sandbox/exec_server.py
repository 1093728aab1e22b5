"""The harness's side of `workings exec`: a Unix socket that lasts for one step."""

import json
import os
import select
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingUnixStreamServer
from tempfile import TemporaryDirectory
from typing import Protocol

from workings.core.steps import Execution
from workings.sandbox.process import Output

MAX_REQUEST_BYTES = 100_000
_STOPPED_STATUS = 124


class Execute(Protocol):
    def __call__(
        self,
        command: Sequence[str],
        *,
        stop: Callable[[], bool],
        cwd: str,
        stdout: Output,
        stderr: Output,
    ) -> Execution: ...


@contextmanager
def serve(workspace: Path, execute: Execute) -> Iterator[Path]:
    """Yields the socket's path. Leaving the block ends any experiment that is still running."""
    closing = threading.Event()

    class Handler(StreamRequestHandler):
        timeout = 600

        def handle(self) -> None:
            with suppress(OSError):
                self.send(exit=self.run_request(self.rfile.readline(MAX_REQUEST_BYTES)))

        def run_request(self, line: bytes) -> int:
            try:
                command, cwd = _parse(line, workspace)
            except ValueError as error:
                self.relay("stderr")(f"workings exec: {error}\n".encode())
                return 2
            out, err = self.relay("stdout"), self.relay("stderr")
            done = execute(command, stop=self.abandoned, cwd=cwd, stdout=out, stderr=err)
            if done.exit_code is None:
                err(b"workings exec: stopped, because the step is out of budget or has ended\n")
                return _STOPPED_STATUS
            return done.exit_code

        def abandoned(self) -> bool:
            """The client sends nothing after its request, so a readable socket means it is gone."""
            return closing.is_set() or bool(select.select([self.connection], [], [], 0)[0])

        def relay(self, stream: str) -> Output:
            return lambda piece: self.send(**{stream: piece.decode("latin-1")})

        def send(self, **message: str | int) -> None:
            with suppress(OSError):
                self.wfile.write(json.dumps(message).encode() + b"\n")

    # A socket's path is limited to about 100 bytes, so it cannot live in the run's folder.
    with TemporaryDirectory(prefix="workings-", dir="/tmp") as folder:
        path = Path(folder, "exec")
        with ThreadingUnixStreamServer(str(path), Handler) as server:
            server.socket.listen(socket.SOMAXCONN)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield path
            finally:
                closing.set()
                server.shutdown()


def _parse(line: bytes, workspace: Path) -> tuple[list[str], str]:
    if not line.endswith(b"\n"):
        raise ValueError(f"the command is over {MAX_REQUEST_BYTES:,} bytes; save it under code/")
    match json.loads(line):
        case {"command": [_, *_] as command, "cwd": str(cwd)} if all(
            isinstance(word, str) and "\0" not in word for word in command
        ):
            folder = Path(os.path.realpath(cwd))
            if not (folder.is_relative_to(workspace) and folder.is_dir()):
                raise ValueError(f"run it from the workspace, {workspace}")
            return list(command), str(folder.relative_to(workspace))
    raise ValueError("the request is not a command")
