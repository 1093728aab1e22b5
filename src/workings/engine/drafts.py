"""Choosing the best report that a run has had, and putting it back."""

from itertools import pairwise

from workings.core.layout import REPORT
from workings.core.state import State
from workings.core.steps import Step
from workings.engine.restoring import restore
from workings.engine.run import Run


def restore_best_draft(run: Run) -> None:
    """Restores an earlier step's whole workspace if its report is better than the latest.

    A report goes with its code and results. What it replaces stays in the store.
    """
    state = run.state
    steps = [step for step in state.steps if state.stands(step.index)]
    if not steps or state.restored_step:
        return
    reports = {step.index: _report(run, step.after) for step in steps}
    if _is_edited(run, steps[-1], run.store.snapshot(run.folder.workspace)):
        return
    finished = {reports[step.index] for step in steps if step.outcome == "done"}
    edits = (a.index for a, b in pairwise(steps) if _is_edited(run, a, b.before))
    asked = max(_last_turn(state), *edits, 0)

    def rank(step: Step) -> tuple[int, ...]:
        # A placeholder finding with no line condemns the whole file: it is a stub.
        stub = any(f.kind == "placeholder" and f.line is None for f in step.findings)
        judged = REPORT in step.contract.leaves and "audit" in step.verdicts
        return (
            reports[step.index] is not None,
            not stub,
            step.index > asked,
            judged,
            -sum(finding.severity == "error" for finding in step.findings) if judged else 0,
            reports[step.index] in finished,
            step.index,
        )

    best, latest = max(steps, key=rank), steps[-1]
    if best is latest or reports[best.index] is None or best.after is None:
        return
    if reports[best.index] != reports[latest.index] or "audit" in latest.verdicts:
        restore(run, best.index, best.after, "best")


def _last_turn(state: State) -> int:
    """The last step after which a person spoke or the study went back. Neither is undone."""

    def turned(step: Step) -> bool:
        back = step.route and step.route.target in state.recipe.capabilities[step.capability].back
        return bool(back or (step.sent_back and step.sent_back.by == "human"))

    instructed = (after for after, _ in state.instructions if state.stands(after))
    return max((*instructed, *(step.index for step in state.steps if turned(step))), default=0)


def _is_edited(run: Run, step: Step, later: str) -> bool:
    """Whether a person changed the report between the end of a step and a later snapshot."""
    left = _report(run, step.after)
    return left is not None and _report(run, later) not in (None, left)


def last_report(run: Run) -> str | None:
    """The latest report that an agent left, even if a later step has removed it."""
    reports = (run.store.agent_report(step.after) for step in reversed(run.state.steps))
    return next(filter(None, reports), None)


def _report(run: Run, snapshot: str | None) -> str | None:
    """The hash of the report, if an agent wrote it."""
    entry = run.store.entry(snapshot, REPORT) if snapshot else None
    return entry.content if entry and run.store.agent_report(snapshot) else None
