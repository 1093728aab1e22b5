"""Putting the workspace back to a snapshot. It is an event, so history and spending stay."""

from typing import Literal

from workings.core.events import RestoreFinished, RestoreStarted
from workings.core.steps import Move
from workings.engine.run import Run


def restore(
    run: Run,
    step: int,
    snapshot: str,
    why: Literal["best", "polish", "rollback", "redo", "fork"],
    then: Move | None = None,
) -> None:
    replaced = run.store.snapshot(run.folder.workspace)
    run.record(RestoreStarted(step=step, snapshot=snapshot, replaced=replaced, why=why, then=then))
    finish_restore(run)


def finish_restore(run: Run) -> None:
    """Restoring twice does no harm, so a crash in the middle is mended by doing it again."""
    if restoring := run.state.restoring:
        for path in run.store.restore(restoring.snapshot, run.folder.workspace):
            run.watcher.notice(f"{path} was too large to store, so it is left as it is.")
        run.record(RestoreFinished())
