"""A recipe: names and parameters that the one loop interprets."""

from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from workings.core.layout import NOTES, REPORT
from workings.core.record import Record
from workings.core.results import RESULTS
from workings.core.settings import Role


class CheckUse(Record):
    """A check, and what a refutation does.

    `advise` passes the findings on. `revise` sends the step back while it has attempts left and
    then moves on. `block` sends it back too, and then ends the run. A critic `asks` a capability.
    """

    name: str
    mode: Literal["advise", "revise", "block"] = "advise"
    asks: str | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)


class Capability(Record):
    """One kind of work. `prompt` is the template's text, so a run never depends on our files.

    `view` is its access to the workspace. Work that is sent back goes to `mend` if that is set.
    The run ends if a `required` capability fails.
    """

    objective: str
    prompt: str
    role: Role = "worker"
    view: Literal["write", "read", "none"] = "write"
    reads: tuple[str, ...] = ()
    leaves: tuple[str, ...] = ()
    result: str | None = None
    share: float = Field(1.0, gt=0, le=1)
    attempts: int = Field(1, ge=1, le=10)
    checks: tuple[CheckUse, ...] = ()
    mend: str = ""
    required: bool = False
    gate: bool = False
    next: tuple[str, ...] = ()


class Recipe(Record):
    """`writer` is the capability that `reserve`, a share of every cap, is kept for."""

    name: str
    description: str
    variants: tuple[str, ...] = ()
    frame: str
    router: str = "fixed"
    start: str
    writer: str
    reserve: float = Field(0.2, ge=0, lt=1)
    capabilities: dict[str, Capability]
    final: tuple[CheckUse, ...] = ()

    @property
    def product(self) -> str:
        """The file that a run delivers: the report, unless its writer only replies."""
        writer = self.capabilities[self.writer]
        return f"{NOTES}/{self.writer}.md" if writer.result and not writer.leaves else REPORT

    @property
    def checks(self) -> list[CheckUse]:
        return [*self.final, *(use for each in self.capabilities.values() for use in each.checks)]

    def producer(self, kind: str) -> str | None:
        """The capability whose result is of this kind."""
        return next((name for name, each in self.capabilities.items() if each.result == kind), None)

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        named = [self.start, self.writer, *(use.asks for use in self.checks if use.asks)]
        for capability in self.capabilities.values():
            named += filter(None, (*capability.next, capability.mend))
            if capability.result and capability.result not in RESULTS:
                raise ValueError(f"no result {capability.result!r}; use {', '.join(RESULTS)}")
        for name in named:
            if name not in self.capabilities:
                raise ValueError(f"no capability {name!r}; use {', '.join(self.capabilities)}")
        return self
