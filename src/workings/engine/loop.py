"""The loop. Each turn reads the state, does one thing and records it, so any can be the last."""

from collections.abc import Mapping

from workings.agents import Agent, Reply
from workings.core.errors import WorkingsError
from workings.core.events import GateDecided, GateOpened
from workings.core.settings import Role
from workings.core.steps import Decision, Failure, Move, Step
from workings.core.verdicts import Finding
from workings.engine.amending import take_edits
from workings.engine.checking import run_check
from workings.engine.delivery import deliver
from workings.engine.drafts import finish_restore
from workings.engine.invoking import Means
from workings.engine.moves import needs_gate, next_move, pending_check
from workings.engine.notes import write_notes
from workings.engine.pausing import pause, pause_for_user, pause_if_unavailable
from workings.engine.reports import keep_a_report, unmark
from workings.engine.run import Run
from workings.engine.steps import finish_step, take_step
from workings.engine.supplies import prepare
from workings.sandbox import prepare_environment, run_sandbox


def drive(run: Run, agents: Mapping[Role, Agent], *, confined: bool) -> None:
    """Works until the run ends, pauses, or waits for a person."""
    try:
        with run.working():
            _set_up(run)
            _loop(run, Means(agents, run_sandbox(run.folder, run.state, confined=confined)))
    except KeyboardInterrupt:
        pause_for_user(run)
    except OSError as error:
        cause = f"{error.strerror or error} ({error.filename or run.folder.root})"
        message = f"{cause}. Nothing is lost: mend that, then resume the run"
        try:
            fault = Finding(kind="system_error", severity="error", message=message)
            pause(run, "interrupted", None, fault)
        except OSError:
            raise WorkingsError(f"{message}.") from error


def _set_up(run: Run) -> None:
    """Also tidies up after a process that died."""
    state = run.state
    run.folder.workspace.mkdir(exist_ok=True)
    run.folder.home.mkdir(exist_ok=True)
    prepare_environment(run.folder.env, state.settings.python)
    finish_restore(run)
    unmark(run)
    if state.steps and state.steps[-1].outcome is None:
        finish_step(run, Reply(failure=Failure(kind="stopped", message="the process ended")))
    if state.prepared is None:
        keep_a_report(run)
        prepare(run)


def _loop(run: Run, means: Means) -> None:
    state = run.state
    while state.stopped is None:
        run.check_health()
        step = state.steps[-1] if state.steps else None
        if run.interrupted:
            pause_for_user(run)
        elif step and (check := pending_check(state, step)):
            run_check(run, check, step, means)
        elif step and needs_gate(state, step):
            if not _pass_gate(run, step):
                return
        elif isinstance(move := next_move(state, run.elapsed), Move):
            pause_if_unavailable(run, take_step(run, move, means).failure)
        else:
            deliver(run, move, means)


def _pass_gate(run: Run, step: Step) -> bool:
    if run.state.settings.approve == "auto":
        if run.state.waiting:
            take_edits(run)
        run.record(GateDecided(step=step.index, decision=Decision(by="auto")))
        return True
    if not run.state.waiting:
        write_notes(run.folder.workspace, run.state)
        keep_a_report(run)
        run.record(GateOpened(step=step.index))
    return False
