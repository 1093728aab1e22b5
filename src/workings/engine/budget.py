"""Settling the caps, and telling when one is reached."""

from collections.abc import Iterable
from itertools import islice

from workings.agents import Agent
from workings.core.budget import Cap, Limits
from workings.core.errors import WorkingsError
from workings.core.layout import REPORT
from workings.core.settings import Settings
from workings.core.state import State
from workings.core.steps import Contract, Step

CAPS: tuple[Cap, ...] = ("cost", "tokens", "steps", "deadline")
FLAGS: dict[Cap, str] = {
    "cost": "--max-cost",
    "tokens": "--max-tokens",
    "steps": "--max-steps",
    "deadline": "--deadline",
}


def settle_limits(
    settings: Settings, agents: Iterable[tuple[str, Agent]], earlier: Limits
) -> tuple[Limits, list[str]]:
    """The caps in force, and notices about defaults that cannot be kept in full.

    A cap that the user set is refused unless every agent can be held to it while it works.
    """
    cost, tokens = settings.max_cost or earlier.cost_usd, settings.max_tokens or earlier.tokens
    notices = []
    for name, agent in agents:
        if agent.metering != "live" and (settings.max_cost or settings.max_tokens):
            flag = FLAGS["cost" if settings.max_cost else "tokens"]
            raise WorkingsError(
                f"{flag} cannot be enforced: the {name} agent does not report its usage while it "
                "works. Limit it with --deadline and --max-steps instead."
            )
        if settings.max_cost and not agent.priced:
            raise WorkingsError(
                f"--max-cost cannot be enforced: no price is known for the {name} agent's model. "
                "Give a tariff in workings.toml, or use --max-tokens."
            )
        if agent.metering == "none":
            cost = tokens = None
            notices.append(f"The {name} agent reports no usage: there is no cost or token cap.")
        elif not agent.priced:
            cost = None
            notices.append(f"No price is known for the {name} agent's model: there is no cost cap.")
        if agent.metering == "end-of-step":
            notices.append(f"The {name} agent's spending can be checked only between steps.")
    limits = Limits(
        cost_usd=cost,
        tokens=tokens,
        steps=settings.max_steps or earlier.steps,
        seconds=settings.deadline or earlier.seconds,
    )
    return limits, notices


def counts(step: Step) -> bool:
    """A crash, an outage or Ctrl-C does not use up a step."""
    return step.outcome != "interrupted" or (step.failure is not None and step.failure.kind in CAPS)


def has_draft(state: State) -> bool:
    """Whether the latest step that was done on the route left a report."""
    done = (s for s in reversed(state.steps) if s.outcome == "done" and not s.move.closing)
    return any(REPORT in step.contract.leaves for step in islice(done, 1))


def _ceilings(state: State, capability: str) -> Limits:
    """The caps on one capability's work. The reserve is for writing, or mending, the report."""
    limits, recipe = state.limits, state.recipe
    mends = REPORT in recipe.capabilities[capability].leaves and has_draft(state)
    if capability == recipe.writer or mends or not recipe.reserve:
        return limits
    share = 1 - recipe.reserve
    return Limits(
        cost_usd=limits.cost_usd and round(limits.cost_usd * share, 10),
        tokens=limits.tokens and round(limits.tokens * share),
        steps=max(limits.steps - 1, 1),
        seconds=limits.seconds * share,
    )


def overspent(state: State, elapsed: float, capability: str) -> Cap | None:
    """The cap that ends a step of this capability now."""
    ceilings = _ceilings(state, capability)
    if ceilings.cost_usd is not None and state.priced_usd >= ceilings.cost_usd:
        return "cost"
    if state.unpriced and state.settings.max_cost:
        return "cost"
    if ceilings.tokens is not None and state.usage.tokens >= ceilings.tokens:
        return "tokens"
    return "deadline" if elapsed >= ceilings.seconds else None


def exhausted(state: State, elapsed: float, capability: str) -> Cap | None:
    """The cap that keeps a step of this capability from starting."""
    used_up = sum(map(counts, state.steps)) >= _ceilings(state, capability).steps
    return overspent(state, elapsed, capability) or ("steps" if used_up else None)


def contract_for(state: State, elapsed: float, name: str, payer: str | None = None) -> Contract:
    capability, ceilings = state.recipe.capabilities[name], _ceilings(state, payer or name)
    return Contract(
        objective=capability.objective,
        reads=capability.reads,
        leaves=capability.leaves,
        seconds=round(ceilings.seconds - elapsed, 3),
        cost_usd=ceilings.cost_usd and round(ceilings.cost_usd - state.priced_usd, 6),
        tokens=ceilings.tokens and ceilings.tokens - state.usage.tokens,
    )
