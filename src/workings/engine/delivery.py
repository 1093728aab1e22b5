"""The two ways in which a run stops: ended, or paused until it is resumed."""

from contextlib import suppress
from typing import Literal

from workings.core.events import RunStopped
from workings.core.layout import REPORT
from workings.core.state import State
from workings.core.steps import StopReason
from workings.core.verdicts import Finding
from workings.engine.budget import FLAGS
from workings.engine.checking import run_check
from workings.engine.drafts import restore_best_draft
from workings.engine.reports import agent_report, keep_a_report, mark_incomplete
from workings.engine.run import Run
from workings.sandbox import Sandbox


def deliver(run: Run, reason: StopReason, sandbox: Sandbox) -> None:
    """Ends the run with its best report, and the final checks' word on it."""
    restore_best_draft(run)
    keep_a_report(run)
    findings = _unfinished(run.state, reason)
    for use in run.state.recipe.final:
        findings += run_check(run, use, None, sandbox).findings
        if run.halted:
            return
    if agent_report(run) is None and not any(f.kind == "no_report" for f in findings):
        message = "no agent has written the report"
        findings.append(Finding(kind="no_report", severity="error", file=REPORT, message=message))
    findings += _failed_steps(run.state)
    findings.sort(key=lambda finding: finding.severity != "error")
    if any(finding.severity == "error" for finding in findings):
        marked = mark_incomplete(run, findings)
        run.record(RunStopped(state="incomplete", stop_reason=reason, findings=marked))
    else:
        run.record(RunStopped(state="complete", stop_reason=reason, findings=tuple(findings)))


def pause(
    run: Run,
    state: Literal["unavailable", "interrupted"],
    reason: StopReason | None,
    cause: Finding,
) -> None:
    """Stops where the run is. The workspace is left for the resume, with its report marked."""
    latest = run.state.steps[-1].findings if run.state.steps else []
    findings = (cause, *latest)
    with suppress(OSError):  # On a full disk, recording the stop matters more.
        findings = mark_incomplete(run, findings)
    run.record(RunStopped(state=state, stop_reason=reason, findings=findings))


def _unfinished(state: State, reason: StopReason) -> list[Finding]:
    if reason == "finished":
        return []
    if reason == "cost" and state.unpriced:
        message = (
            "a model call had no known price, so --max-cost could not be kept. "
            "Give the model a tariff in workings.toml, then resume"
        )
    elif reason in FLAGS:
        message = (
            f"the {reason} limit stopped the study before its end. "
            f"To go on, resume it with a higher {FLAGS[reason]}"
        )
    else:
        message = f"{state.steps[-1].capability} did not pass its checks in the attempts it had"
    return [Finding(kind="unfinished", severity="error", message=message)]


def _failed_steps(state: State) -> list[Finding]:
    """Capabilities whose last word was a failure. The writer's leaves its report in doubt."""
    steps = state.steps[: state.restored_step]
    return [
        Finding(
            kind="failed_step",
            severity="error" if name == state.recipe.writer else "warning",
            message=f"step {step.index}, {name}, failed: {step.failure.message}",
        )
        for name, step in {step.capability: step for step in steps}.items()
        if step.outcome == "failed" and step.failure
    ]
