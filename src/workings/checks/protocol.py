"""What a check is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from workings.core.state import State
from workings.core.steps import Failure, Step
from workings.core.verdicts import Verdict
from workings.sandbox import Sandbox
from workings.store import RunFolder, Store


@dataclass(frozen=True)
class Scene:
    """A workspace at `snapshot`, after `step` or, with no step, as the run delivers it.

    A check leaves the workspace as it is. Slow work must fit in `seconds`, which may be zero, and
    end once `stopped()` is true. A critic calls `ask` with its template's variables, and gets the
    reply of an agent that has a fresh context and can only read.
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
    ask: Callable[[Mapping[str, JsonValue]], JsonValue | Failure]


Check = Callable[[Scene], Verdict]
