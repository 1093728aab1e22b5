"""A recipe: names and parameters that the one loop interprets."""

from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from workings.core.record import Record
from workings.core.settings import Role
from workings.core.task import RESULTS


class CheckUse(Record):
    """A check, and what a refutation does.

    `advise` passes the findings on. `revise` sends the step back while it has attempts left and
    then moves on. `block` sends it back too, and then ends the run.
    """

    name: str
    mode: Literal["advise", "revise", "block"] = "advise"
    options: dict[str, JsonValue] = Field(default_factory=dict)


class Capability(Record):
    """One kind of work. `prompt` is the template's text, so a run never depends on our files."""

    objective: str
    prompt: str
    role: Role = "worker"
    reads: tuple[str, ...] = ()
    leaves: tuple[str, ...] = ()
    result: str | None = None
    share: float = Field(1.0, gt=0, le=1)
    attempts: int = Field(1, ge=1, le=10)
    checks: tuple[CheckUse, ...] = ()
    gate: bool = False
    next: tuple[str, ...] = ()


class Recipe(Record):
    """`writer` is the capability that `reserve`, a share of every cap, is kept for."""

    name: str
    description: str
    frame: str
    router: str = "fixed"
    start: str
    writer: str
    reserve: float = Field(0.2, ge=0, lt=1)
    capabilities: dict[str, Capability]
    final: tuple[CheckUse, ...] = ()

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        named = [self.start, self.writer]
        for capability in self.capabilities.values():
            named += capability.next
            if capability.result and capability.result not in RESULTS:
                raise ValueError(f"no result {capability.result!r}; use {', '.join(RESULTS)}")
        for name in named:
            if name not in self.capabilities:
                raise ValueError(f"no capability {name!r}; use {', '.join(self.capabilities)}")
        return self
