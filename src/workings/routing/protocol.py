"""What a router is given, and what it returns."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from workings.core.recipe import Capability, Evidence
from workings.core.state import State

FINISH = "finish"


@dataclass(frozen=True)
class Junction:
    """The point after a step of the capability `name`.

    `ahead` is true while that step's prompt is written, when its work cannot be judged yet.
    `lacks` says why the study is without some evidence, or None if it has it.
    """

    state: State
    name: str
    visits: Counter[str]
    lacks: Callable[[Evidence], str | None]
    ahead: bool = False

    @property
    def capability(self) -> Capability:
        return self.state.recipe.capabilities[self.name]

    def is_worn(self, name: str) -> bool:
        """Whether a capability has had all its visits."""
        most = self.state.recipe.routing.visits
        return most is not None and self.visits[name] >= most


@dataclass(frozen=True)
class Menu:
    """Open moves with what each is for, and closed ones with why.

    `default` is taken unless a valid choice is made, even if it is closed, so no run stalls here.
    The agent is shown a menu that has a choice and, with `always_shown`, one that has closed moves.
    `checkpoint` adds how the study stands. With `new_reasons`, a reason is acted on only once.
    """

    default: str
    open: dict[str, str] = field(default_factory=dict)
    closed: dict[str, str] = field(default_factory=dict)
    end: Literal["finished", "stagnation"] = "finished"
    always_shown: bool = False
    checkpoint: bool = False
    new_reasons: bool = False

    @property
    def has_choice(self) -> bool:
        return bool(self.open.keys() - {self.default})


Router = Callable[[Junction], Menu]
