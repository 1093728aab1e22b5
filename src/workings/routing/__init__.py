"""Routers. Each names the capability to run after a step that stands, or None at the end."""

from collections.abc import Callable

from workings.core.state import State
from workings.core.steps import Step

__all__ = ["ROUTERS", "Router"]

Router = Callable[[State, Step], str | None]


def fixed(state: State, step: Step) -> str | None:
    """Always the first move that the recipe lists."""
    return next(iter(state.recipe.capabilities[step.capability].next), None)


ROUTERS: dict[str, Router] = {"fixed": fixed}
