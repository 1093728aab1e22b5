"""JSON-RPC with a sandboxed process, one message a line."""

import json
import os
import selectors
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from workings.core.text import clip
from workings.metering.fields import Fields, parse
from workings.sandbox import Process, Sandbox, by_line, spawn

_POLL_SECONDS = 0.05
_NO_SUCH_METHOD = {"code": -32601, "message": "Method not found"}

# Takes a method and its parameters, and gives the result, or None if it has no such method.
Serve = Callable[[str, Fields], Fields | None]


class Channel:
    """It never blocks on the process, so a caller's `stop` is always heard."""

    def __init__(
        self, process: Process, selector: selectors.BaseSelector, keep: Callable[[str], str]
    ) -> None:
        self.process, self._selector, self._keep = process, selector, keep
        self._complaints: deque[str] = deque(maxlen=20)
        self._received: deque[Fields] = deque()
        self._unsent = bytearray()
        self._asked = 0
        os.set_blocking(process.stdin.fileno(), False)
        selector.register(process.stdout, selectors.EVENT_READ, by_line(self._read))
        selector.register(process.stderr, selectors.EVENT_READ, by_line(self._complain))

    @property
    def complaints(self) -> str:
        """The last of what it wrote besides messages."""
        return clip("\n".join(self._complaints), 1500)

    def ask(self, method: str, params: Fields, serve: Serve, stop: Callable[[], bool]) -> Fields:
        """The response, or nothing if `stop` came true or the process ended first."""
        self._asked += 1
        self.send(id=self._asked, method=method, params=params)
        while self._received or (self._exchange() and not stop()):
            match message := self._received.popleft() if self._received else {}:
                case {"method": str(called)}:
                    given = message.get("params")
                    result = serve(called, given if isinstance(given, dict) else {})
                    if "id" in message:
                        answer = (
                            {"error": _NO_SUCH_METHOD} if result is None else {"result": result}
                        )
                        self.send(id=message["id"], **answer)
                case {"id": self._asked}:
                    return message
        return {}

    def send(self, **message: object) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message})
        self._keep(line)
        if not self._unsent:
            self._selector.register(self.process.stdin, selectors.EVENT_WRITE)
        self._unsent += line.encode() + b"\n"

    def _exchange(self) -> bool:
        """Moves what can be moved. False once there is nothing more to come."""
        ended = self.process.poll() is not None
        ready = self._selector.select(_POLL_SECONDS)
        for key, _ in ready:
            if key.data is None:
                self._write(key.fd)
                continue
            if not (piece := os.read(key.fd, 1 << 16)):
                self._selector.unregister(key.fileobj)
            key.data(piece)
        return bool(ready) or not ended

    def _write(self, descriptor: int) -> None:
        try:
            del self._unsent[: os.write(descriptor, self._unsent)]
        except BrokenPipeError:
            self._unsent.clear()
        if not self._unsent:
            self._selector.unregister(descriptor)

    def _read(self, line: str) -> None:
        if message := parse(line := self._keep(line)):
            self._received.append(message)
        else:
            self._complaints.append(line)

    def _complain(self, line: str) -> None:
        self._complaints.append(self._keep(line))


@contextmanager
def connect(
    sandbox: Sandbox, command: Sequence[str], keep: Callable[[str], str] = str
) -> Iterator[Channel]:
    """`keep` sees every line in either direction, and returns it without any secret."""
    with spawn(sandbox, command) as process, selectors.DefaultSelector() as selector:
        yield Channel(process, selector, keep)
