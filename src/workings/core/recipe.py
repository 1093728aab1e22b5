"""A recipe: names and parameters that the one loop interprets."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from workings.core.layout import NOTES, REPORT, page_file
from workings.core.record import Record
from workings.core.results import RESULTS
from workings.core.settings import Rigor, Role

Topic = Literal["plan", "literature", "code", "experiment", "analysis", "report", "review"]
Evidence = Literal["hypotheses", "design", "code", "results", "verdicts", "figure", "report"]


class CheckUse(Record):
    """A check, and what a refutation does.

    `advise` passes the findings on. `revise` sends the step back while it has attempts left and
    then moves on. `block` sends it back too, and then ends the run. A critic `asks` a capability.
    An `extra` one sees only a step's last attempt, and never spends the report's reserve.
    A check of the user's own is the function of that name in the Python `file`.
    """

    name: str
    file: str | None = None
    mode: Literal["advise", "revise", "block"] = "advise"
    asks: str | None = None
    extra: bool = False
    options: dict[str, JsonValue] = Field(default_factory=dict)


class Capability(Record):
    """One kind of work. docs/recipes.md explains each field.

    `prompt` is the template's text, so that a run never depends on our files.
    """

    objective: str
    prompt: str
    role: Role | Literal["host"] = "worker"
    view: Literal["write", "read", "none"] = "write"
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    leaves: tuple[str, ...] = ()
    makes: tuple[str, ...] = ()
    result: str | None = None
    share: float = Field(1.0, gt=0, le=1)
    attempts: int = Field(1, ge=1, le=10)
    polish: int = Field(0, ge=0, le=2)
    checks: tuple[CheckUse, ...] = ()
    reviser: str = ""
    required: bool = False
    attacked: bool = False
    gate: bool = False
    freezes: bool = False
    needs: tuple[Evidence, ...] = ()
    next: tuple[str, ...] = ()
    back: tuple[str, ...] = ()
    mends: tuple[Topic, ...] = ()

    def gives(self, kind: str) -> bool:
        """Whether its result is of this kind, or includes it."""
        return self.result is not None and issubclass(RESULTS[self.result], RESULTS[kind])

    def checking(self, checks: Sequence[CheckUse]) -> Self:
        return self.model_copy(update={"checks": (*self.checks, *checks)})

    def sees(self, capability: str) -> bool:
        """Whether it is given another capability's result."""
        return not {f"{NOTES}/", page_file(capability)}.isdisjoint(self.reads)


class Routing(Record):
    """A router and its parameters. docs/recipes.md explains each."""

    router: str = "fixed"
    policy: Literal["agent", "rule"] = "agent"
    asks: str | None = None
    visits: int | None = Field(None, ge=1)
    total_visits: int | None = Field(None, ge=1)
    may_go_back: bool = True
    entries: dict[str, tuple[Evidence, ...]] = Field(default_factory=dict)
    idle_repeats: int | None = Field(None, ge=1)
    idle_steps: int | None = Field(None, ge=1)
    until_clean: bool = False
    patience: int | None = Field(None, ge=1)


class Recipe(Record):
    """`writer` is the capability that `reserve`, a share of every cap, is kept for.

    The last three fields are filled in from the rigor level.
    """

    name: str
    description: str
    variants: tuple[str, ...] = ()
    frame: str
    routing: Routing = Routing()
    start: str
    writer: str
    reserve: float = Field(0.2, ge=0, lt=1)
    hard_shares: bool = False
    contracts: Literal["enforced", "stated", "none"] = "enforced"
    messages: bool = False
    skills: bool = False
    rigor: Rigor = "standard"
    capabilities: dict[str, Capability]
    final: tuple[CheckUse, ...] = ()
    final_gate: str | None = None
    reviewers: tuple[CheckUse, ...] = ()
    crux: CheckUse | None = None
    light: bool = False

    @property
    def product(self) -> str:
        """The file that a run delivers: the report, unless its writer only replies."""
        writer = self.capabilities[self.writer]
        return page_file(self.writer) if writer.result and not writer.leaves else REPORT

    @property
    def checks(self) -> list[CheckUse]:
        own = (use for each in self.capabilities.values() for use in each.checks)
        return [*self.final, *own, *self.reviewers, *filter(None, [self.crux])]

    def is_light(self, capability: Capability) -> bool:
        """Whether its agent is asked to spend less effort."""
        return self.light and capability.role == "routine"

    def producer(self, kind: str) -> str | None:
        """The first capability whose result is of this kind."""
        return next((name for name, each in self.capabilities.items() if each.gives(kind)), None)

    def checking(self, checks: Sequence[CheckUse]) -> Self:
        """This recipe with more checks, on each step that leaves the report and at delivery."""
        capabilities = {
            name: each.checking(checks if REPORT in each.leaves else ())
            for name, each in self.capabilities.items()
        }
        final = (*self.final, *checks)
        return self.model_copy(update={"capabilities": capabilities, "final": final})

    def onward(self, name: str) -> list[str]:
        """This capability and those that follow it, by first moves."""
        path = [name]
        while (after := self.capabilities[path[-1]].next) and after[0] not in path:
            path.append(after[0])
        return path

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        named = [self.start, self.writer, self.final_gate, self.routing.asks, *self.routing.entries]
        named += (use.asks for use in self.checks)
        for capability in self.capabilities.values():
            named += (*capability.next, *capability.back, capability.reviser)
            if capability.result and capability.result not in RESULTS:
                raise ValueError(f"no result {capability.result!r}; use {', '.join(RESULTS)}")
        for name in filter(None, named):
            if name not in self.capabilities:
                raise ValueError(f"no capability {name!r}; use {', '.join(self.capabilities)}")
        return self
