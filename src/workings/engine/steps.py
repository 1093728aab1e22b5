"""One step: a contract, the agent's work, and a snapshot of what it left."""

from fnmatch import fnmatchcase
from typing import get_args

from pydantic import JsonValue

from workings.agents import Reply
from workings.core.events import StepFinished, StepStarted
from workings.core.layout import REPORT
from workings.core.reasoning import without_reasoning
from workings.core.state import State
from workings.core.steps import Failed, Failure, Move, Step
from workings.engine import notes
from workings.engine.budget import contract_for, counts
from workings.engine.invoking import Means, invoke
from workings.engine.prompts import render_prompt
from workings.engine.reports import agent_report, keep_a_report
from workings.engine.run import Run
from workings.store import place


def take_step(run: Run, move: Move, means: Means) -> Step:
    state, workspace = run.state, run.folder.workspace
    index = len(state.steps) + 1
    latest = next(filter(counts, reversed(state.steps)), None)
    problems = notes.problems(latest) if latest else []
    notes.write_notes(workspace, state, problems)
    keep_a_report(run)
    contract = contract_for(state, run.elapsed, move.capability)
    prompt = render_prompt(state, move, contract, problems)
    snapshot = run.store.snapshot(workspace)
    run.record(
        StepStarted(
            step=index, move=move, contract=contract, prompt_chars=len(prompt), snapshot=snapshot
        )
    )
    folder = run.folder.step(index)
    reply, result = invoke(run, means, move.capability, prompt, folder, _conversation(state))
    run.check_health()
    finish_step(run, reply, result)
    return state.steps[-1]


def _conversation(state: State) -> str | None:
    """Going over the same work again continues its conversation, if that has room."""
    match state.steps:
        case [*_, earlier, step] if (
            earlier.capability == step.capability or step.move.cause == "retry"
        ):
            overflowed = earlier.failure and earlier.failure.kind == "overflow"
            return None if overflowed else earlier.conversation
    return None


def finish_step(run: Run, reply: Reply, result: JsonValue = None) -> None:
    """Closes the open step. Whatever the outcome, its files stay."""
    step = run.state.steps[-1]
    _drop_reasoning(run, step)
    snapshot = run.store.snapshot(run.folder.workspace)
    failure = reply.failure or _unmet(run, step, snapshot)
    failed = failure is not None and failure.kind in get_args(Failed)
    run.record(
        StepFinished(
            step=step.index,
            outcome="done" if failure is None else "failed" if failed else "interrupted",
            snapshot=snapshot,
            failure=failure,
            reply=reply.text,
            result=result,
            conversation=reply.conversation,
        )
    )


def _drop_reasoning(run: Run, step: Step) -> None:
    report = agent_report(run)
    if report and (clean := without_reasoning(report)) != report:
        kept = (run.folder.step(step.index) / "report-as-written.md").relative_to(run.folder.root)
        place(run.folder.root, str(kept), report)
        place(run.folder.workspace, REPORT, clean)


def _unmet(run: Run, step: Step, snapshot: str) -> Failure | None:
    """An agent's word that it has finished counts for nothing without the files."""
    files = {path for path, entry in run.store.files(snapshot).items() if entry.size}
    if agent_report(run) is None:
        files.discard(REPORT)
    leaves = step.contract.leaves
    missing = [wanted for wanted in leaves if not any(fnmatchcase(f, wanted) for f in files)]
    if not missing:
        return None
    message = (
        f"the step ended without writing {', '.join(missing)}. "
        "Anything still running in the background was stopped when it ended"
    )
    return Failure(kind="unmet", message=message)
