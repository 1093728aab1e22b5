"""Running a checkout's own scripts. They are a stranger's code, and some run the agent's."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from workings.core.errors import WorkingsError
from workings.core.settings import Settings
from workings.core.text import clip, printable
from workings.sandbox import Sandbox, prepare_environment, probe, python_sandbox, run

MOST_SECONDS = 6 * 3600
_KEPT_BYTES = 1_000_000


class Ran(NamedTuple):
    """A script that ran out of time has no exit code."""

    code: int | None
    stdout: str
    stderr: str

    def __str__(self) -> str:
        ending = "ran out of time" if self.code is None else f"exited with status {self.code}"
        return f"{ending}: {clip((self.stderr or self.stdout).strip(), 600)}".removesuffix(": ")


@contextmanager
def script_sandbox(beside: Path, settings: Settings, *readable: Path) -> Iterator[Sandbox]:
    """A sandbox with the experiments' Python, in an empty folder that lasts for the block."""
    if settings.sandbox and (obstacle := probe()):
        raise WorkingsError(
            f"There is no sandbox for the benchmark's scripts: {obstacle}. "
            "Mend that, or accept it with --no-sandbox."
        )
    with TemporaryDirectory(prefix=".scratch-", dir=beside, ignore_cleanup_errors=True) as name:
        work, home, env = (Path(name, part) for part in ("work", "home", "env"))
        work.mkdir()
        home.mkdir()
        prepare_environment(env, settings.python)
        sandbox = python_sandbox(work, home, env, settings.python)
        yield replace(
            sandbox,
            confined=settings.sandbox,
            network=not settings.offline,
            readable=(*(p for p in sandbox.readable if not p.is_relative_to(work)), *readable),
        )


def run_python(sandbox: Sandbox, arguments: Sequence[str | Path]) -> Ran:
    out, err, give_up = bytearray(), bytearray(), time.monotonic() + MOST_SECONDS

    def keep(kept: bytearray, piece: bytes) -> None:
        kept += piece
        del kept[:-_KEPT_BYTES]

    code = run(
        sandbox,
        ["python", *map(str, arguments)],
        stdout=lambda piece: keep(out, piece),
        stderr=lambda piece: keep(err, piece),
        stop=lambda: time.monotonic() > give_up,
    )
    return Ran(code, *(printable(kept.decode(errors="replace")) for kept in (out, err)))
