"""Ending a run."""

from workings.core.events import RunStopped
from workings.core.layout import REPORT
from workings.core.state import State
from workings.core.steps import StopReason
from workings.core.verdicts import Finding
from workings.engine.budget import FLAGS
from workings.engine.checking import run_check
from workings.engine.drafts import restore_best_draft
from workings.engine.invoking import Means
from workings.engine.notes import write_notes
from workings.engine.reports import agent_report, keep_a_report, mark_incomplete
from workings.engine.run import Run
from workings.store import place


def deliver(run: Run, reason: StopReason, means: Means) -> None:
    """Ends the run with its best report, and the final checks' word on it."""
    restore_best_draft(run)
    write_notes(run.folder.workspace, run.state)
    keep_a_report(run)
    findings = _unfinished(run.state, reason)
    for use in run.state.recipe.final:
        if (verdict := run_check(run, use, None, means)) is None:
            return
        findings += verdict.findings
        for path, text in verdict.attachments.items():
            place(run.folder.workspace, path, text)
    unwritten = run.state.recipe.product == REPORT and agent_report(run) is None
    if unwritten and not any(finding.kind == "no_report" for finding in findings):
        message = "no agent has written the report"
        findings.append(Finding(kind="no_report", severity="error", file=REPORT, message=message))
    findings += [*_failed_steps(run.state), *_gaps_in_reading(run.state)]
    findings.sort(key=lambda finding: finding.severity != "error")
    if any(finding.severity == "error" for finding in findings):
        marked = mark_incomplete(run, findings)
        run.record(RunStopped(state="incomplete", stop_reason=reason, findings=marked))
    else:
        run.record(RunStopped(state="complete", stop_reason=reason, findings=tuple(findings)))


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
        message = f"{state.steps[-1].capability} did not succeed in the attempts it had"
    return [Finding(kind="unfinished", severity="error", message=message)]


def _failed_steps(state: State) -> list[Finding]:
    """Capabilities that last failed. One that was writing leaves the report in doubt."""
    steps = state.steps[: state.restored_step]
    writing = [step for step in steps if REPORT in step.contract.leaves][-1:]
    return [
        Finding(
            kind="failed_step",
            severity="error" if step in writing else "warning",
            message=f"step {step.index}, {name}, failed: {step.failure.message}",
        )
        for name, step in {step.capability: step for step in steps}.items()
        if step.outcome == "failed" and step.failure
    ]


def _gaps_in_reading(state: State) -> list[Finding]:
    """Papers that could not be read, and services that did not answer."""
    outages = {service: why for each in state.searches for service, why in each.outages.items()}
    return [
        *(state.prepared.findings if state.prepared else ()),
        *(
            Finding(kind="search_outage", severity="warning", message=why)
            for why in outages.values()
        ),
    ]
