"""Choosing the best report that a run has had, and putting it back."""

from workings.core.layout import REPORT
from workings.core.report import is_agents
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
    reports = {step.index: _report(run, step) for step in steps}
    finished = {reports[step.index] for step in steps if step.outcome == "done"}
    asked = _last_turn(state)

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


def _report(run: Run, step: Step) -> str | None:
    """The hash of the report that a step left, if an agent wrote it."""
    entry = run.store.entry(step.after, REPORT) if step.after else None
    if entry is None or entry.kind != "file":
        return None
    text = run.store.objects.get(entry.content).decode(errors="surrogateescape")
    return entry.content if is_agents(text) else None
