"""What comes next. Everything here is a function of the journal, so a resume decides the same."""

from workings.core.recipe import CheckUse
from workings.core.state import State
from workings.core.steps import Move, Step, StopReason
from workings.engine.budget import counts, exhausted
from workings.routing import ROUTERS


def pending_check(state: State, step: Step) -> CheckUse | None:
    checks = state.recipe.capabilities[step.capability].checks if counts(step) else ()
    return next((use for use in checks if use.name not in step.verdicts), None)


def _refuted(state: State, step: Step, *modes: str) -> bool:
    checks = state.recipe.capabilities[step.capability].checks
    return any(use.mode in modes and step.verdicts[use.name].result == "refuted" for use in checks)


def _again(state: State, step: Step) -> Move | None:
    """The move that goes over a checked step again, if it needs one and may have one."""
    capability = state.recipe.capabilities[step.capability]
    retry = Move(capability=step.capability, cause="retry", attempt=step.move.attempt + 1)
    may_retry = retry.attempt <= capability.attempts
    if step.failure:
        # An invalid reply has had its repairs, and is worth more only if the run depends on it.
        futile = ("declined", "stuck") if capability.required else ("declined", "stuck", "invalid")
        if may_retry and step.failure.kind not in futile:
            return retry
    elif not _refuted(state, step, "revise", "block"):
        return None
    if capability.mend:
        return Move(capability=capability.mend, cause="retry")
    unmoved = step.move.cause == "retry" and step.before == step.after
    return retry if may_retry and not (step.failure or unmoved) else None


def needs_gate(state: State, step: Step) -> bool:
    """A gate opens on a capability's last attempt, good or bad."""
    if not state.recipe.capabilities[step.capability].gate or step.decision or step.move.closing:
        return False
    return step.outcome != "interrupted" and not _again(state, step)


def _wanted(state: State) -> Move | StopReason:
    """The next move if the budget were endless. A closing step is no part of the route."""
    step = next((step for step in reversed(state.steps) if not step.move.closing), None)
    if step is None:
        # A result that the user gave stands in for the steps that lead up to it.
        after_given = [state.recipe.capabilities[name].next[:1] for name in state.given]
        first = after_given[-1] if after_given else (state.recipe.start,)
        return Move(capability=first[0]) if first else "finished"
    if step.outcome == "interrupted":
        return step.move
    if step.decision and step.decision.feedback:
        return Move(capability=step.capability, cause="feedback")
    if again := _again(state, step):
        return again
    required = state.recipe.capabilities[step.capability].required
    lacking = required and step.failure and step.capability not in state.results
    if lacking or _refuted(state, step, "block"):
        return "stagnation"
    following = ROUTERS[state.recipe.router](state, step)
    return Move(capability=following) if following else "finished"


def next_move(state: State, elapsed: float) -> Move | StopReason:
    """The wanted move if the budget allows; else a closing step on the reserve; else why not."""
    wanted = _wanted(state)
    if not isinstance(wanted, Move) or not (cap := exhausted(state, elapsed, wanted.capability)):
        return wanted
    closed = state.steps[-1].move.closing if state.steps and counts(state.steps[-1]) else None
    if closed or exhausted(state, elapsed, state.recipe.writer):
        return cap
    return Move(capability=state.recipe.writer, cause="closing", closing=cap)
