"""What comes next. Everything here is a function of the journal, so a resume decides the same."""

from workings.core.recipe import CheckUse
from workings.core.state import State
from workings.core.steps import Move, Step, StopReason
from workings.core.visits import counts, first_try
from workings.engine.budget import exhausted, reached, share_of
from workings.engine.ratchet import wants_polish


def pending_checks(state: State, step: Step) -> list[CheckUse]:
    """The next check or, once only critics are left, all that can run side by side."""
    checks = state.recipe.capabilities[step.capability].checks if counts(step) else ()
    due = [use for use in checks if use.name not in step.verdicts]
    own = [use for use in due if not use.extra]
    if first := [use for use in own if not use.asks][:1]:
        return first
    undecided = any(use.mode != "advise" for use in own)
    if undecided or step.outcome == "interrupted" or step.move.closing or again(state, step):
        return own
    return due


def _refuted(state: State, step: Step, *modes: str) -> bool:
    checks = state.recipe.capabilities[step.capability].checks
    said = (step.verdicts.get(use.name) for use in checks if use.mode in modes)
    return any(verdict and verdict.result == "refuted" for verdict in said)


def again(state: State, step: Step) -> Move | None:
    """The move that goes over a checked step again, if it needs one and may have one."""
    if step.route or step.decision:
        return None
    move = _retry(state, step)
    affordable = not exhausted(state, state.elapsed, step.capability)
    if move is None and affordable and wants_polish(state, step):
        move = Move(capability=step.capability, cause="polish", attempt=step.move.attempt)
    share = move and share_of(state, move, step.index, state.tally)
    return None if share and reached(state, state.elapsed, share) else move


def _retry(state: State, step: Step) -> Move | None:
    capability = state.recipe.capabilities[step.capability]
    retry = Move(capability=step.capability, cause="retry", attempt=step.move.attempt + 1)
    may_retry = retry.attempt <= capability.attempts
    if step.failure:
        # An invalid reply has had its repairs, and is worth more only if the run depends on it.
        futile = {"declined", "stuck", "share", *([] if capability.required else ["invalid"])}
        if may_retry and step.failure.kind not in futile:
            return retry
    elif not _refuted(state, step, "revise", "block"):
        return None
    if capability.reviser:
        return Move(capability=capability.reviser, cause="retry")
    parent = first_try(state, step).parent
    earlier = state.history[parent - 1] if step.move.cause == "retry" else None
    unmoved = earlier and not step.changed and step.result in (None, earlier.result)
    return retry if may_retry and not (step.failure or unmoved) else None


def is_last_attempt(state: State, step: Step) -> bool:
    """Only then is a step routed from, and its gate opened, be it good or bad."""
    return step.outcome != "interrupted" and not step.move.closing and not again(state, step)


def _is_idle(state: State) -> bool:
    most, steps = state.recipe.routing.idle_steps, list(filter(counts, state.steps))
    if not most or len(steps) < most:
        return False
    return not any(step.changed or step.result is not None for step in steps[-most:])


def _wanted(state: State) -> Move | StopReason:
    """The next move if the budget were endless. A closing step is no part of the route."""
    recipe = state.recipe
    step = next((step for step in reversed(state.steps) if not step.move.closing), None)
    if step is None:
        # A result that the user gave stands in for the steps that lead up to it.
        after_given = [recipe.capabilities[name].next[:1] for name in state.given]
        first = after_given[-1] if after_given else (recipe.start,)
        return Move(capability=first[0]) if first else "finished"
    if step.outcome == "interrupted":
        return step.move
    if decision := step.sent_back:
        final = recipe.final_gate if decision is step.final_decision else None
        return Move(capability=final or step.capability, cause="feedback")
    if _is_idle(state):
        return "stagnation"
    if move := again(state, step):
        return move
    required = recipe.capabilities[step.capability].required
    lacking = required and step.failure and step.capability not in state.results
    if lacking or _refuted(state, step, "block"):
        return "stagnation"
    if step.route is None:  # A closing step came between it and its next attempt.
        return Move(capability=step.capability)
    return Move(capability=step.route.target) if step.route.target else step.route.end


def next_move(state: State, elapsed: float) -> Move | StopReason:
    """The wanted move if the budget allows; else a closing step on the reserve; else why not."""
    wanted, last = state.ordered or _wanted(state), state.last
    if state.instructed and not isinstance(wanted, Move):
        wanted = Move(capability=state.recipe.final_gate or state.recipe.writer, cause="feedback")
    if not isinstance(wanted, Move) or not (cap := exhausted(state, elapsed, wanted.capability)):
        return wanted
    closed = last and counts(last) and last.move.closing
    if closed or exhausted(state, elapsed, state.recipe.writer):
        return cap
    return Move(capability=state.recipe.writer, cause="closing", closing=cap)
