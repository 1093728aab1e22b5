"""From a menu and an agent's choice to the route that is taken."""

from dataclasses import replace

from workings.core.asides import Choice
from workings.core.state import State
from workings.core.steps import Route
from workings.core.text import clip, likeness
from workings.routing.protocol import FINISH, Junction, Menu, Router

_SAME_REASON = 0.9


def offer(router: Router, at: Junction) -> Menu:
    """The router's menu, in the user's preferred order. A preference never opens a move."""
    menu, preferred = router(at), at.state.settings.prefer.get(at.name, ())
    first = {name: menu.open[name] for name in preferred if name in menu.open}
    marked = {name: f"{first[name]} Preferred, if there is reason for it." for name in [*first][:1]}
    return replace(menu, open=first | menu.open | marked)


def decide(state: State, menu: Menu, choice: Choice | None) -> Route:
    spelled = {name.casefold(): name for name in (*menu.open, *menu.closed)}
    move = spelled.get(choice.move.strip().casefold(), choice.move) if choice else None
    refusal = _refusal(state, menu, move, choice.reason) if choice and move is not None else None
    target = move if move and not refusal else menu.default
    return Route(
        offered=tuple(menu.open),
        closed=menu.closed,
        proposed=move,
        reason=clip(choice.reason.strip(), 1000) if choice else "",
        refusal=refusal,
        target=None if target == FINISH else target,
        end=menu.end,
    )


def _refusal(state: State, menu: Menu, move: str, reason: str) -> str | None:
    if move not in menu.open:
        return f"it is closed: {menu.closed[move]}" if move in menu.closed else "it is not offered"
    if not reason.strip():
        return "no reason was given"
    routes = (step.route for step in state.steps if step.route and not step.sent_back)
    given = (route.reason for route in routes if route.proposed and not route.refusal)
    if menu.new_reasons and any(likeness(reason, earlier) >= _SAME_REASON for earlier in given):
        return "its reason has been given before"
    return None
