"""Steps, executions, and the ways in which they fail."""

from typing import Literal

from pydantic import Field, JsonValue

from workings.core.budget import Cap
from workings.core.record import Record
from workings.core.verdicts import Finding, Verdict

Outcome = Literal["done", "failed", "interrupted"]
StopReason = Literal["finished", "stagnation", "provider", "user"] | Cap

# Waiting does not mend these: a refused key, spent credit, a program or model that cannot start.
Permanent = Literal["bad_key", "quota", "setup"]
Passing = Literal["rate_limit", "outage", "stall"]
# The agent was reachable and the work failed: `unmet` left out something that the contract
# requires, `invalid` gave no usable structured reply, `declined` said that it cannot judge, and
# `stuck` kept repeating itself.
Failed = Literal["overflow", "crash", "unmet", "invalid", "declined", "stuck"]
FailureKind = Permanent | Passing | Failed | Cap | Literal["stopped"]


class Failure(Record):
    kind: FailureKind
    message: str
    retry_after: float | None = None


class Move(Record):
    """What to do next, and why. `closing` names the cap that leaves only the report's reserve."""

    capability: str
    cause: Literal["route", "retry", "feedback", "closing"] = "route"
    attempt: int = 1
    closing: Cap | None = None


class Contract(Record):
    """What one step is asked for, and the most that it may spend. None is no cap."""

    objective: str
    reads: tuple[str, ...] = ()
    leaves: tuple[str, ...] = ()
    seconds: float
    cost_usd: float | None = None
    tokens: int | None = None


class Decision(Record):
    """What a gate decided. With feedback the step is done again; without, it stands."""

    by: Literal["human", "auto"]
    feedback: str | None = None


class Step(Record):
    """One capability, invoked once, as the journal has it so far."""

    index: int
    move: Move
    contract: Contract
    prompt_chars: int
    before: str
    after: str | None = None
    outcome: Outcome | None = None
    failure: Failure | None = None
    reply: str = ""
    result: JsonValue = None
    conversation: str | None = None
    verdicts: dict[str, Verdict] = Field(default_factory=dict)
    decision: Decision | None = None

    @property
    def capability(self) -> str:
        return self.move.capability

    @property
    def findings(self) -> list[Finding]:
        return [finding for verdict in self.verdicts.values() for finding in verdict.findings]


class Execution(Record):
    """A command that Workings ran itself. It has no exit code if it was cut short.

    `before` and `after` are snapshots. `wrote` is a stored object that lists every file written,
    even with unchanged content; `changed` names the first few for people.
    """

    index: int
    step: int
    command: tuple[str, ...]
    cwd: str = "."
    before: str
    after: str | None = None
    exit_code: int | None = None
    seconds: float = 0.0
    output: str = ""
    changed: tuple[str, ...] = ()
    wrote: str | None = None
