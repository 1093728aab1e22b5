"""The fold: all that is known about a run, computed from its events."""

from collections.abc import Sequence

from pydantic import JsonValue

from workings.core import events as ev
from workings.core.budget import Usage
from workings.core.steps import Execution, Failure, Step
from workings.core.verdicts import Judgement


class State:
    """A run after the events applied so far. Only `apply` changes it."""

    def __init__(self, start: ev.RunStarted) -> None:
        self.task, self.recipe = start.task, start.recipe
        self.settings, self.limits, self.isolation = start.settings, start.limits, start.isolation
        self.elapsed = start.elapsed
        self.usage = Usage(cost_usd=0.0)
        # What the cost cap counts, even when some call's cost is unknown.
        self.priced_usd = 0.0
        self.unpriced = False
        self.prepared: ev.Prepared | None = None
        self.steps: list[Step] = []
        self.executions: list[Execution] = []
        self.provider_failures: list[Failure] = []
        self.searches: list[ev.Searched] = []
        self.consultations = 0
        # Each capability's standing result, and every verdict in order.
        self.given = start.given
        self.results = dict(start.given)
        self.amendments: list[ev.Amended] = []
        self.checked: list[ev.Checked] = []
        self.waiting = False
        self.restoring: ev.RestoreStarted | None = None
        self.restored_step: int | None = None
        self.stopped: ev.RunStopped | None = None

    @property
    def ended(self) -> bool:
        return self.stopped is not None and self.stopped.state in ("complete", "incomplete")

    @property
    def judgements(self) -> tuple[Judgement, ...]:
        """The latest verdicts on the criteria."""
        verdicts = (each.verdict for each in reversed(self.checked))
        return next((verdict.judgements for verdict in verdicts if verdict.judgements), ())

    @property
    def papers(self) -> dict[str, str]:
        """A reference to each paper that was supplied or found, by its key."""
        found = {key: title for each in self.searches for key, title in each.papers.items()}
        return found | (self.prepared.papers if self.prepared else {})

    def result(self, kind: str) -> JsonValue:
        return self.results.get(self.recipe.producer(kind) or "")

    def apply(self, event: ev.Event) -> None:
        self.elapsed = event.elapsed
        self._apply_to_run(event)
        self._apply_to_steps(event)
        self._apply_to_knowledge(event)

    def _apply_to_run(self, event: ev.Event) -> None:
        match event:
            case ev.RunResumed():
                self.settings, self.limits, self.stopped = event.settings, event.limits, None
                self.unpriced = False
                if event.isolation == "none":  # One stretch outside the sandbox marks the run.
                    self.isolation = "none"
            case ev.Prepared():
                self.prepared = event
            case ev.Spent():
                self.usage += event.usage
                self.priced_usd = round(self.priced_usd + (event.usage.cost_usd or 0.0), 10)
                self.unpriced |= event.usage.cost_usd is None
            case ev.CallFailed():
                self.provider_failures.append(event.failure)
            case ev.RestoreStarted():
                self.restoring, self.restored_step = event, event.step
            case ev.RestoreFinished():
                self.restoring = None
            case ev.RunStopped():
                self.stopped = event

    def _apply_to_steps(self, event: ev.Event) -> None:
        match event:
            case ev.StepStarted():
                given = event.model_dump(include={"move", "contract", "prompt_chars"})
                self.steps.append(Step(index=event.step, before=event.snapshot, **given))
                self.restored_step = None
            case ev.StepFinished():
                names = ("outcome", "failure", "reply", "result", "conversation")
                ending = {name: getattr(event, name) for name in names}
                self._update(event.step, after=event.snapshot, **ending)
            case ev.Checked(step=int(index)):
                verdicts = {**self.steps[index - 1].verdicts, event.check: event.verdict}
                self._update(index, verdicts=verdicts)
            case ev.GateOpened():
                self.waiting = True
            case ev.GateDecided():
                self.waiting, self.stopped = False, None
                self._update(event.step, decision=event.decision)
            case ev.ExecutionStarted():
                self.executions.append(event.execution)
            case ev.ExecutionFinished():
                self.executions[event.execution.index - 1] = event.execution

    def _apply_to_knowledge(self, event: ev.Event) -> None:
        match event:
            case ev.StepFinished() if event.result is not None:
                self.results[self.steps[event.step - 1].capability] = event.result
            case ev.Amended():
                self.results[event.capability] = event.result
                self.amendments.append(event)
            case ev.Searched():
                self.searches.append(event)
            case ev.Consulted():
                self.consultations += 1
            case ev.Checked():
                self.checked.append(event)

    def _update(self, index: int, **changes: object) -> None:
        self.steps[index - 1] = self.steps[index - 1].model_copy(update=changes)


def fold(events: Sequence[ev.Event]) -> State:
    start = events[0]
    assert isinstance(start, ev.RunStarted), "a journal begins with run_started"
    state = State(start)
    for event in events[1:]:
        state.apply(event)
    return state
