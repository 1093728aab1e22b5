"""Choosing the best report that a run has had, and putting it back."""

from workings.core.events import RestoreFinished, RestoreStarted
from workings.core.layout import REPORT
from workings.core.report import is_agents
from workings.core.steps import Step
from workings.engine.run import Run


def restore_best_draft(run: Run) -> None:
    """Restores an earlier step's whole workspace if its report is better than the latest.

    A report goes with its code and results. What it replaces stays in the store.
    """
    state = run.state
    if not state.steps or state.restored_step:
        return
    reports = {step.index: _report(run, step) for step in state.steps}
    finished = {reports[step.index] for step in state.steps if step.outcome == "done"}
    asked = max((s.index for s in state.steps if s.decision and s.decision.feedback), default=0)

    def rank(step: Step) -> tuple[int, ...]:
        # A placeholder finding with no line condemns the whole file: it is a stub.
        stub = any(f.kind == "placeholder" and f.line is None for f in step.findings)
        judged = REPORT in step.contract.leaves and bool(step.verdicts)
        return (
            reports[step.index] is not None,
            not stub,
            step.index > asked,  # Never undo what a person asked for.
            judged,
            -sum(finding.severity == "error" for finding in step.findings) if judged else 0,
            reports[step.index] in finished,
            step.index,
        )

    best, latest = max(state.steps, key=rank), state.steps[-1]
    if best is latest or reports[best.index] is None or best.after is None:
        return
    if reports[best.index] == reports[latest.index] and not latest.verdicts:
        return
    replaced = run.store.snapshot(run.folder.workspace)
    run.record(RestoreStarted(step=best.index, snapshot=best.after, replaced=replaced))
    finish_restore(run)


def finish_restore(run: Run) -> None:
    """Restoring twice does no harm, so a crash in the middle is mended by doing it again."""
    if restoring := run.state.restoring:
        for path in run.store.restore(restoring.snapshot, run.folder.workspace):
            run.watcher.notice(f"{path} was too large to store, so it is left as it is.")
        run.record(RestoreFinished())


def _report(run: Run, step: Step) -> str | None:
    """The hash of the report that a step left, if an agent wrote it."""
    entry = run.store.entry(step.after, REPORT) if step.after else None
    if entry is None or entry.kind != "file":
        return None
    text = run.store.objects.get(entry.content).decode(errors="surrogateescape")
    return entry.content if is_agents(text) else None
