"""The graph router: forward on evidence, or back while the run can still reach its end."""

from workings.core.state import State
from workings.core.visits import counts
from workings.routing.protocol import FINISH, Junction, Menu


def graph(at: Junction) -> Menu:
    state, recipe = at.state, at.state.recipe
    forward, *others = at.capability.next or (FINISH,)
    if forward == FINISH:
        moves: dict[str, str | None] = {FINISH: None}
    else:
        moves = {name: _guard(at, name) for name in (forward, *others)}
    if at.name == recipe.start and state.task.project:
        entries = _entries(at)
        moves |= entries
        forward = next((name for name in reversed(entries) if not entries[name]), forward)
    if recipe.routing.may_go_back:
        moves |= {name: _no_way_back(at, name) for name in at.capability.back}
    return Menu(
        default=forward,
        open={name: _purpose(at, name) for name, why in moves.items() if not why},
        closed={name: why for name, why in moves.items() if why},
        always_shown=True,  # A closed move tells the agent what is still to be made.
        new_reasons=True,  # Going back twice for one reason would only lead round in a circle.
    )


def _purpose(at: Junction, name: str) -> str:
    if name == FINISH:
        return "End the study."
    capability = at.state.recipe.capabilities[name]
    if name in at.capability.back:
        return f"Go back. {capability.objective}"
    needs = ", ".join(capability.needs) if at.ahead and name in at.capability.next else ""
    return capability.objective + (f" It opens once there is: {needs}." if needs else "")


def _guard(at: Junction, name: str) -> str | None:
    needs = () if at.ahead else at.state.recipe.capabilities[name].needs
    return "; ".join(filter(None, map(at.lacks, needs))) or None


def _entries(at: Junction) -> dict[str, str | None]:
    """The stages at which an adopted project may enter."""
    has = at.state.prepared.project if at.state.prepared else ()
    return {
        name: next((f"the project has no {each}" for each in needs if each not in has), None)
        for name, needs in at.state.recipe.routing.entries.items()
    }


def _no_way_back(at: Junction, name: str) -> str | None:
    """Going back commits the run to every stage from there to the end."""
    state, routing = at.state, at.state.recipe.routing
    path = state.recipe.onward(name)
    if worn := next(filter(at.is_worn, path), None):
        return f"{worn} has had its {routing.visits} visits"
    if routing.total_visits and at.visits.total() + len(path) > routing.total_visits:
        return f"the study could not end within {routing.total_visits} visits"
    if sum(map(counts, state.history)) + at.ahead + len(path) > state.limits.steps:
        return "too few steps are left to reach the end from there"
    if _part_left(state) < state.recipe.reserve + state.recipe.capabilities[name].share:
        return "too little of the budget is left to reach the end from there"
    return None


def _part_left(state: State) -> float:
    limits, used = state.limits, state.tally
    pairs = (
        (used.seconds, limits.seconds),
        (used.cost_usd, limits.cost_usd),
        (used.tokens, limits.tokens),
    )
    return 1 - max(spent / cap for spent, cap in pairs if cap)
