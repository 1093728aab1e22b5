"""Going back. Each function returns what it changed or, with `preview`, what it would."""

from pathlib import Path

from workings.core.errors import WorkingsError
from workings.core.paths import typed_path
from workings.engine import going_back
from workings.engine.deciding import send_instruction
from workings.engine.going_back import How, Preview
from workings.engine.run import hold
from workings.engine.watcher import Watcher
from workings.store import RunFolder

__all__ = ["Preview", "fork", "redo", "rollback"]


def redo(
    run: str | Path,
    step: str | int | None = None,
    *,
    feedback: str | None = None,
    preview: bool = False,
) -> Preview:
    """Goes back to just before a step, by default the last, so that `resume` does it again.

    A step is named by its number or by its capability.
    """
    return _go(run, "redo", step, feedback, preview=preview)


def rollback(
    run: str | Path, step: str | int, *, feedback: str | None = None, preview: bool = False
) -> Preview:
    """Goes back to the end of a step, even an undone one. Its gate opens again on `resume`."""
    return _go(run, "rollback", step, feedback, preview=preview)


def fork(
    run: str | Path,
    step: str | int | None = None,
    *,
    out: str | Path,
    feedback: str | None = None,
    preview: bool = False,
) -> Preview:
    """Copies the run to `out`, with its history and spending, and rolls the copy back."""
    shown = _go(run, "fork", step, feedback, preview=True)
    if not preview:
        with hold(RunFolder.existing(run), Watcher()) as held:
            try:
                copy = going_back.copy_run(held, typed_path(out).resolve())
            except OSError as error:
                raise WorkingsError(f"The run cannot be copied to {out}: {error}.") from None
        _go(copy.root, "fork", shown.step, feedback, preview=False)
    return shown


def _go(
    run: str | Path, how: How, step: str | int | None, feedback: str | None, *, preview: bool
) -> Preview:
    folder = RunFolder.existing(run)
    if feedback is not None and not feedback.strip():
        raise WorkingsError("The feedback is empty. Say what to change, or leave it out.")
    if preview:
        return going_back.preview(folder, folder.read_state(), how, step)
    with hold(folder, Watcher()) as held:
        shown = going_back.preview(folder, held.state, how, step)
        if feedback:
            send_instruction(folder, feedback)
        going_back.go_back(held, how, step)
    return shown
