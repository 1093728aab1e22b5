"""Lending a CLI's sign-in file to the sandbox, without the folder that it is in.

A CLI refreshes its sign-in by renaming a new file over the old one, which a mount of the file
alone forbids. The old token is spent by then, and the user would be signed out. So the sandbox gets
a private folder beside the file, with a copy that is kept equal to it.
"""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from workings.metering.fields import parse
from workings.store.files import atomic, remove

_PREFIX = ".workings-"
_MAX_BYTES = 1_000_000
_POLL_SECONDS = 0.1


@contextmanager
def lent(sign_in: Path) -> Iterator[Path]:
    """Yields the copy, which is alone in its folder."""
    _sweep(sign_in)
    folder = Path(mkdtemp(prefix=_PREFIX, dir=sign_in.parent))
    pair = _Pair(sign_in.resolve(), folder / sign_in.name)
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            pair.equalise()

    with _locked(folder):
        pair.equalise()
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield pair.copy
        finally:
            done.set()
            watcher.join()
            pair.equalise()
            remove(folder)


class _Pair:
    def __init__(self, original: Path, copy: Path) -> None:
        self.original, self.copy = original, copy
        self._agreed = b""

    def equalise(self) -> None:
        """Passes on a change. The user's file wins, and takes only another sign-in's shape."""
        with suppress(OSError):
            if (theirs := _read(self.original)) != self._agreed and parse(theirs):
                self._write(self.copy, theirs)
            elif (ours := _read(self.copy)) != self._agreed and self._is_alike(ours):
                self._write(self.original, ours)

    def _is_alike(self, content: bytes) -> bool:
        return bool(parse(content).keys() & parse(self._agreed).keys())

    def _write(self, path: Path, content: bytes) -> None:
        with atomic(path, 0o600) as file:
            file.write(content)
        self._agreed = content


def _read(path: Path) -> bytes:
    # The agent's shell could have put a link or a pipe in the copy's place.
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(_MAX_BYTES) or b""


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _sweep(sign_in: Path) -> None:
    """Removes the copies of runs that were killed."""
    for copy in list(sign_in.parent.glob(f"{_PREFIX}*/{sign_in.name}")):
        with suppress(OSError), _locked(copy.parent):
            remove(copy.parent)
