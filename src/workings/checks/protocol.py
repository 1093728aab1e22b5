"""What a check is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from pydantic import JsonValue

from workings.core.layout import REPORT
from workings.core.report import is_agents
from workings.core.result import Result
from workings.core.state import State
from workings.core.steps import Failure, Step
from workings.core.verdicts import Verdict
from workings.sandbox import Sandbox
from workings.store import RunFolder, Store, read_text

Variables = Mapping[str, object]
R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Scene:
    """A workspace at `snapshot`, after `step` or, with no step, as the run delivers it.

    A check leaves the workspace as it is. Slow work must fit in `seconds`, which may be zero, and
    end once `stopped()` is true.
    """

    folder: RunFolder
    store: Store
    state: State
    step: Step | None
    snapshot: str
    options: Mapping[str, JsonValue]
    sandbox: Sandbox
    seconds: float
    stopped: Callable[[], bool]
    consult: Callable[[Sequence[Variables]], list[JsonValue | Failure]]

    def ask(self, kind: type[R], *voices: Variables) -> list[R | Failure]:
        """A reply for each set of template variables, from agents that work side by side.

        Each has a fresh context and can only read.
        """
        replies = self.consult(voices)
        return [r if isinstance(r, Failure) else kind.model_validate(r) for r in replies]

    @property
    def report(self) -> str | None:
        """The report's text, if an agent has written it."""
        text = read_text(self.folder.workspace, REPORT)
        return text if is_agents(text) else None

    @property
    def earlier(self) -> Mapping[str, Verdict]:
        """What the checks before this one said of the same work."""
        return self.step.verdicts if self.step else self.state.final_verdicts

    def table(self, option: str) -> dict[str, JsonValue]:
        return value if isinstance(value := self.options.get(option), dict) else {}


Check = Callable[[Scene], Verdict]
