"""Redo, rollback and fork: where each leads, what it would change, and doing it."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from workings.core.errors import WorkingsError
from workings.core.record import Record
from workings.core.state import State
from workings.core.steps import Move, Step
from workings.engine.finishing import close_open_step
from workings.engine.restoring import finish_restore, restore
from workings.engine.run import Run
from workings.store import RunFolder, Store
from workings.store.files import remove

How = Literal["redo", "rollback", "fork"]


class Preview(Record):
    """What going back does to each file, and the steps that no longer stand afterwards.

    `kept` are files too large to have been stored, which stay as they are.
    """

    how: How
    step: int
    capability: str
    changes: dict[str, Literal["added", "changed", "deleted"]]
    kept: tuple[str, ...]
    undone: tuple[int, ...]


@dataclass(frozen=True)
class _Point:
    step: Step
    position: int
    snapshot: str
    then: Move | None


def _find(state: State, how: How, name: str | int | None) -> _Point:
    """A step by its number, or a capability's last step. For a redo, that is its arrival."""
    steps = [step for step in state.steps if name in (None, step.capability)]
    if how == "redo" and steps:
        steps = [step for step in steps if step.move.cause == "route"] or steps
    if str(name).isdecimal():
        steps = [step for step in state.history if step.index == int(str(name))]
    if not steps:
        known = ", ".join(f"{step.index} ({step.capability})" for step in state.history) or "none"
        raise WorkingsError(f"There is no step {name or 'yet'}. The run has: {known}.")
    step = steps[-1]
    if how == "redo":
        again = Move(capability=step.capability)
        return _Point(step, step.parent, step.before, again)
    return _Point(step, step.index, step.after or step.before, None)


def preview(folder: RunFolder, state: State, how: How, name: str | int | None) -> Preview:
    """Writes nothing."""
    point, store = _find(state, how, name), Store(folder.store, read_only=True)
    now = store.snapshot(folder.workspace)
    changes = store.changes(now, point.snapshot)
    entries = (*store.files(now).items(), *store.files(point.snapshot).items())
    kept = sorted({path for path, entry in entries if entry.kind == "hashed" and path in changes})
    line = state.line_to(point.position)
    return Preview(
        how=how,
        step=point.step.index,
        capability=point.step.capability,
        changes={path: change for path, change in changes.items() if path not in kept},
        kept=tuple(kept),
        undone=tuple(step.index for step in state.steps if step.index not in line),
    )


def go_back(run: Run, how: How, name: str | int | None) -> None:
    finish_restore(run)
    close_open_step(run)
    point = _find(run.state, how, name)
    restore(run, point.position, point.snapshot, how, point.then)


def copy_run(run: Run, out: Path) -> RunFolder:
    """The copy appears whole or not at all."""
    root = run.folder.root
    if out.is_relative_to(root):
        raise WorkingsError(f"{out} is inside the run. Give --out a folder beside it.")
    if out.is_file() or any(out.glob("*")):
        raise WorkingsError(f"{out} is not empty. Give --out a new or empty folder.")
    out.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(tempfile.mkdtemp(dir=out.parent, prefix=f".{out.name}-"))

    def special(folder: str, names: list[str]) -> list[str]:
        paths = (Path(folder, name) for name in names)
        return [path.name for path in paths if path.is_fifo() or path.is_socket()]

    try:
        shutil.copytree(root, partial, symlinks=True, ignore=special, dirs_exist_ok=True)
        partial.replace(out)
    finally:
        remove(partial)
    return RunFolder(out)
