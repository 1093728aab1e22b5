"""One step: a contract, the agent's work, and a snapshot of what it left."""

from fnmatch import fnmatchcase
from typing import get_args

from workings.agents import Reply
from workings.checks.anchors import rewritten
from workings.checks.voices import CRUX
from workings.core.events import StepFinished, StepStarted
from workings.core.layout import REPORT
from workings.core.outline import as_page
from workings.core.reasoning import without_reasoning
from workings.core.state import State
from workings.core.steps import Failed, Failure, Move, Step
from workings.core.visits import first_try, this_visit
from workings.engine import briefing, notes
from workings.engine.budget import ceilings, contract_for, share_of
from workings.engine.checking import run_check
from workings.engine.harness import Account
from workings.engine.invoking import Means, Request, invoke, known, wanted_result
from workings.engine.prompts import render_prompt
from workings.engine.replies import Reading
from workings.engine.reports import agent_report, keep_a_report
from workings.engine.routes import menu_ahead
from workings.engine.run import Run
from workings.store import place, read_text


def take_step(run: Run, move: Move, means: Means) -> Step:
    state, workspace, name = run.state, run.folder.workspace, move.capability
    index, problems = len(state.history) + 1, briefing.problems(state)
    notes.write_notes(workspace, state, name)
    notes.write_problems(workspace, problems)
    if state.recipe.messages:
        place(
            workspace, notes.MESSAGES, "\n".join([*briefing.messages(state, run.store, move), ""])
        )
    keep_a_report(run)
    snapshot = run.store.snapshot(workspace)
    spent = state.tally.model_copy(update={"seconds": run.elapsed})
    account = Account(ceilings(state, name), share_of(state, move, state.position, spent))
    contract = contract_for(state, run.elapsed, name, account.caps, account.share)
    contract = contract.model_copy(update={"skills": tuple(briefing.skills(state, name))})
    told = briefing.brief(state, run.store, move) | {"problems": problems}
    if not move.closing:
        told |= briefing.choices(state, run.store, menu_ahead(run, move, snapshot))
    prompt = render_prompt(state, move, contract, **told)
    reading = Reading(
        kind=wanted_result(state, name),
        known=lambda: known(run),
        owed=briefing.owed(state, name),
        changed=lambda: state.history[-1].carried or run.store.snapshot(workspace) != snapshot,
    )
    request = Request(
        name,
        prompt,
        run.folder.step(index),
        account,
        _conversation(state, move),
        lambda question: _put_crux(run, means, name, question),
    )
    run.record(
        StepStarted(
            step=index, move=move, contract=contract, prompt_chars=len(prompt), snapshot=snapshot
        )
    )
    reply = invoke(run, means, request, reading)
    run.check_health()
    _finish(run, reply, reading)
    return state.history[-1]


def _conversation(state: State, move: Move) -> str | None:
    """Going over the same work again continues its conversation, if that has room.

    After going back it starts afresh, since the old one remembers work that was undone.
    """
    earlier = state.last
    if earlier is None or earlier is not state.history[-1] or state.restored_step:
        return None
    overflowed = earlier.failure and earlier.failure.kind == "overflow"
    again = earlier.capability == move.capability or move.cause == "retry"
    return earlier.conversation if again and not overflowed else None


def _put_crux(run: Run, means: Means, name: str, question: str) -> str | None:
    state, use = run.state, run.state.recipe.crux
    if use is None or briefing.cruxes_left(state, name) <= 0:
        return None
    asking = use.model_copy(update={"options": use.options | {"question": question}})
    if (verdict := run_check(run, asking, state.last, means)) is None:
        return None
    notes.write_notes(run.folder.workspace, state, name)
    heard = f"The answers are in `{CRUX}`." if verdict.attachments else "Nobody could answer it."
    return f"{heard} Decide for yourself, ask nothing more unless you must, and finish the step."


def close_open_step(run: Run) -> None:
    """After a process that died."""
    if run.state.history and run.state.history[-1].outcome is None:
        failure = Failure(kind="stopped", message="the process ended")
        _finish(run, Reply(failure=failure), Reading())


def _finish(run: Run, reply: Reply, reading: Reading) -> None:
    """Closes the open step. Whatever the outcome, its files stay."""
    step, workspace = run.state.history[-1], run.folder.workspace
    _drop_reasoning(run, step)
    snapshot = run.store.snapshot(workspace)
    failure = reply.failure or _unmet(run, step, snapshot)
    failed = failure is not None and failure.kind in get_args(Failed)
    changes, copies = run.store.changes(step.before, snapshot), notes.copies(run.state)
    touched = (path for path in copies if changes.get(path) in ("changed", "deleted"))
    tampered = tuple(path for path in touched if read_text(workspace, path) != copies[path])
    run.record(
        StepFinished(
            step=step.index,
            outcome="done" if failure is None else "failed" if failed else "interrupted",
            snapshot=snapshot,
            failure=failure,
            reply=reply.text,
            result=reading.result,
            conversation=reply.conversation,
            choice=reading.choice,
            answers=tuple(reading.answers.values()),
            tampered=tampered,
            rewritten=_rewritten(run, step, reading),
        )
    )
    for path in tampered:
        place(workspace, path, copies[path])


def _drop_reasoning(run: Run, step: Step) -> None:
    report = agent_report(run)
    if report and (clean := without_reasoning(report)) != report:
        kept = (run.folder.step(step.index) / "report-as-written.md").relative_to(run.folder.root)
        place(run.folder.root, str(kept), report)
        place(run.folder.workspace, REPORT, clean)


def _rewritten(run: Run, step: Step, reading: Reading) -> int | None:
    """How much a revision changed away from the passages that it was sent back for."""
    step = first_try(run.state, step)
    decision = run.state.history[step.parent - 1].sent_back if step.parent else None
    if decision is None or not decision.comments:
        return None
    total = 0
    for file in {comment.file for comment in decision.comments}:
        entry = run.store.entry(step.before, file)
        if entry is None or entry.kind != "file":
            continue
        old = run.store.objects.get(entry.content).decode(errors="surrogateescape")
        new = read_text(run.folder.workspace, file) or ""
        if file == notes.page_file(step.capability) and reading.result:
            new = as_page(step.capability, reading.result)
        total += rewritten(old, new, (c.quote for c in decision.comments if c.file == file))
    return total


def _unmet(run: Run, step: Step, snapshot: str) -> Failure | None:
    """An agent's word that it has finished counts for nothing without the files."""
    state, store = run.state, run.store
    if state.recipe.contracts != "enforced":
        return None
    files = {path for path, entry in store.files(snapshot).items() if entry.size}
    if agent_report(run) is None:
        files.discard(REPORT)
    if missing := _absent(step.contract.leaves, files):
        message = (
            f"the step ended without writing {missing}. "
            "Anything still running in the background was stopped when it ended"
        )
        return Failure(kind="unmet", message=message)
    first = this_visit(state)[0]
    ran = (each for each in state.executions if each.step >= first.index and each.exit_code == 0)
    made = {*store.changes(first.before, snapshot), *(f for e in ran for f in store.written(e))}
    if old := _absent(state.recipe.capabilities[step.capability].makes, made & files):
        return Failure(
            kind="unmet", message=f"{old} must be made in this visit, not left from before"
        )
    return None


def _absent(patterns: tuple[str, ...], files: set[str]) -> str:
    return ", ".join(each for each in patterns if not any(fnmatchcase(f, each) for f in files))
