"""Typed messages between steps. Each run's are a view of its own journal."""

from typing import Literal

from workings.core.record import Record
from workings.core.steps import Outcome


class WorkRequest(Record):
    type: Literal["work.request"] = "work.request"
    step: int
    sender: str
    recipient: str
    objective: str
    reason: str = ""


class WorkResult(Record):
    type: Literal["work.result"] = "work.result"
    step: int
    sender: str
    outcome: Outcome | None
    summary: str
    artifacts: tuple[str, ...]
    verdict: Literal["supported", "refuted", "inconclusive"] | None = None
