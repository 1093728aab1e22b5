"""A run's status, read from its journal without disturbing it."""

from pathlib import Path
from typing import Literal

from workings.core.budget import Limits, Usage
from workings.core.record import Record
from workings.core.settings import Isolation
from workings.core.state import State, fold
from workings.core.steps import Failure, Outcome, StopReason
from workings.core.verdicts import Finding, Judgement
from workings.store import RunFolder, is_live, read_events

RunState = Literal["running", "waiting", "complete", "incomplete", "unavailable", "interrupted"]


class StepStatus(Record):
    """A step has no outcome while it is running."""

    index: int
    capability: str
    outcome: Outcome | None
    prompt_chars: int


class Status(Record):
    """What `workings status --json` prints."""

    state: RunState
    stop_reason: StopReason | None
    steps: tuple[StepStatus, ...]
    usage: Usage
    isolation: Isolation
    report: Path | None
    findings: tuple[Finding, ...]
    criteria: tuple[Judgement, ...]
    run: Path
    recipe: str
    agent: str
    limits: Limits
    elapsed_seconds: float
    provider_failures: tuple[Failure, ...]


def status(run: str | Path) -> Status:
    """The state of a run, which may be live in another process."""
    folder = RunFolder.existing(run)
    live = is_live(folder.journal)
    state = fold(read_events(folder.journal))
    stopped, report = state.stopped, folder.workspace / state.recipe.product
    latest = state.steps[-1].findings if state.steps else ()
    return Status(
        state=_run_state(state, live),
        stop_reason=stopped.stop_reason if stopped else None,
        steps=tuple(
            StepStatus(
                index=step.index,
                capability=step.capability,
                outcome=step.outcome or (None if live else "interrupted"),
                prompt_chars=step.prompt_chars,
            )
            for step in state.steps
        ),
        usage=state.usage,
        isolation=state.isolation,
        report=report if report.is_file() else None,
        findings=stopped.findings if stopped else tuple(latest),
        criteria=state.judgements,
        run=folder.root,
        recipe=state.recipe.name,
        agent=state.settings.agent,
        limits=state.limits,
        elapsed_seconds=state.elapsed,
        provider_failures=tuple(state.provider_failures),
    )


def _run_state(state: State, live: bool) -> RunState:
    if state.stopped:
        return state.stopped.state
    return "waiting" if state.waiting else "running" if live else "interrupted"
