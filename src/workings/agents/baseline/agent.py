"""The baseline agent: what it does for each capability."""

import json
from collections.abc import Callable
from typing import Any

from workings.agents.baseline import induction
from workings.agents.baseline.design import Design, design
from workings.agents.baseline.plan import plan
from workings.agents.baseline.report import empty_report, report
from workings.agents.baseline.routines.terms import RESULTS
from workings.agents.baseline.script import ANALYSIS, scripts
from workings.agents.protocol import STOPPED, Call, Metering, Reply
from workings.core.layout import DATA, IMAGES, NOTES, OUTPUTS, REPORT, RUN_SCRIPT
from workings.core.result import Result
from workings.core.settings import AgentChoice
from workings.core.steps import Failure
from workings.core.text import clip
from workings.profiling import Profile, profile
from workings.store import place, read_text
from workings.store.files import make_folder, remove

SAVED_PROFILE = f"{NOTES}/profile.json"


class Baseline:
    metering: Metering = "live"
    priced = True
    trusted = True

    def __init__(self, choice: AgentChoice) -> None:
        """It has no model, and so nothing to choose."""

    def work(self, call: Call) -> Reply:
        if call.harness.stopped():
            return Reply(failure=STOPPED)
        return CAPABILITIES.get(call.capability, _decline)(call)


def _plan(call: Call) -> Reply:
    call.harness.activity("Matching the question to columns")
    return Reply(plan(design(call.task, call.feedback, _profile(call))).model_dump_json())


def _investigate(call: Call) -> Reply:
    planned = _planned(call)
    if failure := _analyse(call, planned):
        return Reply(failure=failure)
    return Reply(f"Ran the planned analyses; see {RESULTS}." if planned.analyses else "No table.")


def _write(call: Call) -> Reply:
    planned = _planned(call)
    current = read_text(call.workspace, ANALYSIS) == scripts(planned)[ANALYSIS]
    failure = None if current and _results(call) else _analyse(call, planned)
    if failure == STOPPED:
        return Reply(failure=STOPPED)
    results = _results(call)
    if failure or not results or not planned.analyses:
        text = empty_report(call.task.question, planned, failure.message if failure else None)
    else:
        text = report(call.task.question, planned, results)
    place(call.workspace, REPORT, text)
    return Reply(f"Wrote {REPORT}.")


def _saying(result: Result) -> Reply:
    return Reply(result.model_dump_json())


def _decline(call: Call) -> Reply:
    return Reply(
        f"inconclusive: {call.capability} needs judgement, and the baseline agent has no "
        "language model."
    )


CAPABILITIES: dict[str, Callable[[Call], Reply]] = {
    "plan": _plan,
    "investigate": _investigate,
    "write": _write,
    "direct": _write,
    "goals": lambda call: _saying(induction.goals(call.task.question)),
    "grounding": lambda call: _saying(induction.grounding(call)),
    "survey": lambda call: _saying(induction.survey(call, _planned(call))),
    "rubric": lambda call: _saying(induction.rubric(call, _planned(call))),
    "execute": _write,
    "revise": _write,
}


def _profile(call: Call) -> Profile:
    if saved := read_text(call.workspace, SAVED_PROFILE):
        return Profile.model_validate_json(saved)
    data = call.workspace / DATA
    return profile(data) if data.is_dir() else Profile(files=())


def _planned(call: Call) -> Design:
    """The design behind the frozen plan. Feedback that came later adds no test to it."""
    data, frozen = _profile(call), call.results.get("plan")
    for heard in range(len(call.feedback), -1, -1) if frozen else ():
        candidate = design(call.task, call.feedback[:heard], data)
        if plan(candidate).model_dump(mode="json") == frozen:
            return candidate.declining(call.feedback[heard:])
    return design(call.task, call.feedback, data)


def _analyse(call: Call, planned: Design) -> Failure | None:
    for path, text in scripts(planned).items():
        place(call.workspace, path, text)
    remove(make_folder(call.workspace, OUTPUTS) / RESULTS.rpartition("/")[2])
    make_folder(call.workspace, IMAGES)
    call.harness.activity("Running the analysis")
    execution = call.harness.execute(["bash", RUN_SCRIPT])
    if execution.exit_code is None or call.harness.stopped():
        return STOPPED
    if execution.exit_code:
        return Failure(
            kind="crash", message=f"{RUN_SCRIPT} failed:\n{clip(execution.output, 2000)}"
        )
    return None


def _results(call: Call) -> dict[str, Any] | None:
    try:
        results: dict[str, Any] = json.loads(read_text(call.workspace, RESULTS) or "")
    except json.JSONDecodeError:
        return None
    return results
