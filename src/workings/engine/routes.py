"""Deciding where a run goes after a step."""

from workings.core.asides import Choice, Choosing
from workings.core.events import Routed
from workings.core.recipe import CheckUse
from workings.core.steps import Failure, Move, Step
from workings.core.visits import arrives, visits
from workings.engine import briefing
from workings.engine.consulting import consult
from workings.engine.invoking import Means
from workings.engine.run import Run
from workings.routing import ROUTERS, Junction, Menu, decide, offer
from workings.routing.guards import Guards


def menu_ahead(run: Run, move: Move, snapshot: str) -> Menu:
    """What the step that is about to start may choose from."""
    state, counted = run.state, visits(run.state)
    counted[move.capability] += arrives(state, move, state.position)
    guards = Guards(state, run.store, snapshot)
    junction = Junction(state, move.capability, counted, guards.lacks, ahead=True)
    return offer(ROUTERS[state.recipe.routing.router], junction)


def take_route(run: Run, step: Step, means: Means) -> None:
    state, routing = run.state, run.state.recipe.routing
    guards = Guards(state, run.store, step.after or step.before)
    junction = Junction(state, step.capability, visits(state), guards.lacks)
    menu = offer(ROUTERS[routing.router], junction)
    choice = step.choice if routing.policy == "agent" and (menu.open or menu.closed) else None
    # A choice that rode on the reply was made before the checks spoke.
    outdated = any(verdict.result == "refuted" for verdict in step.verdicts.values())
    if routing.asks and routing.policy == "agent" and menu.has_choice and (outdated or not choice):
        choice = _ask(run, means, menu)
        if run.halted or state.stopped:
            return
    run.record(Routed(step=step.index, **dict(decide(state, menu, choice))))


def _ask(run: Run, means: Means, menu: Menu) -> Choice | None:
    state = run.state
    told = briefing.choices(state, run.store, menu) | {"problems": briefing.all_problems(state)}
    use = CheckUse(name="router", asks=state.recipe.routing.asks, extra=True)
    (reply,) = consult(run, means, use, [told])
    return None if isinstance(reply, Failure) else Choosing.model_validate(reply).next
