"""Freezing the hypotheses, and recording each later change as an amendment."""

from workings.core.events import Frozen
from workings.core.state import State
from workings.core.validity import frozen, proposed


def pending_freeze(state: State) -> Frozen | None:
    """Asked once the last step has passed its gate."""
    last, capabilities = state.last, state.recipe.capabilities
    if last and (last.sent_back or last.route is None):
        return None
    now, held = proposed(state), frozen(state)
    if held is None:
        passed = [last.capability] if last else list(state.given)
        onward = last is None or (last.route and last.route.target in capabilities[passed[0]].next)
        due = onward and any(capabilities[name].freezes for name in passed)
        return Frozen(step=state.position, hypotheses=now.hypotheses) if due else None
    # After going back, an older proposal may stand again. That amends nothing.
    stated = state.latest("hypotheses")
    if stated and stated.step > state.freezes[-1].step and now.hypotheses != held:
        return Frozen(step=state.position, hypotheses=now.hypotheses, reason=now.amendment_reason)
    return None
