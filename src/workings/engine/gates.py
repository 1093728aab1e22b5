"""A waiting gate: what a person is shown, and recording what they decide."""

from dataclasses import dataclass

from workings.core.errors import WorkingsError
from workings.core.events import GateDecided
from workings.core.layout import NOTES, REPORT, TASK
from workings.core.state import State
from workings.core.steps import Decision, Step
from workings.core.text import printable
from workings.engine import notes
from workings.engine.amending import take_edits
from workings.engine.run import Run
from workings.store import RunFolder, Store

MAX_FEEDBACK_CHARS = 100_000


@dataclass(frozen=True)
class Gate:
    """`changes` is what happened to each file since the last approval."""

    step: Step
    result: str
    editable: str | None
    changes: dict[str, str]
    problems: list[str]


def waiting_gate(folder: RunFolder, state: State) -> Gate:
    step = state.steps[-1]
    approved = [s.index for s in state.steps if s.decision and not s.decision.feedback]
    since = state.steps[max(approved, default=0)].before
    changes = Store(folder.store, read_only=True).changes(since, step.after or since)
    ours = (f"{NOTES}/", TASK) if REPORT in step.contract.leaves else (f"{NOTES}/", TASK, REPORT)
    theirs = {path: str(change) for path, change in changes.items() if not path.startswith(ours)}
    result = notes.readable_results(state).get(step.capability, step.reply)
    editable = notes.result_file(step.capability) if step.capability in state.results else None
    return Gate(step, result, editable, theirs, notes.problems(step))


def decide(run: Run, feedback: str | None, seen: int | None = None) -> None:
    """Approves, or with feedback asks for the step again. `seen` is the step that was shown."""
    state = run.state
    if not state.waiting:
        raise WorkingsError(
            f"{run.folder.root} is not waiting for a decision. See `workings status`."
        )
    if seen not in (None, len(state.steps)):
        raise WorkingsError("The run has moved on since this was shown. See `workings status`.")
    if feedback is not None:
        feedback = printable(feedback).strip()
        if not 0 < len(feedback) <= MAX_FEEDBACK_CHARS:
            raise WorkingsError(f"Say what to change, in 1 to {MAX_FEEDBACK_CHARS:,} characters.")
    take_edits(run)
    run.record(GateDecided(step=len(state.steps), decision=Decision(by="human", feedback=feedback)))
