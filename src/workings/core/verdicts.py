"""What checks conclude."""

from typing import Literal, Self

from pydantic import Field

from workings.core.record import Record
from workings.core.replay import Replay


class Finding(Record):
    """One problem. `file` is relative to the workspace and `line` counts from 1."""

    kind: str
    severity: Literal["error", "warning"]
    file: str | None = None
    line: int | None = None
    message: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file or ""

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class Passage(Record):
    """A workspace file, and optionally words copied exactly from it."""

    file: str
    quote: str = ""


class Judgement(Record):
    """The verdict on one criterion. `infeasible` marks one supported by showing it cannot be met.

    `basis` is a hash of the criterion and of the files on which the verdict rests.
    """

    criterion: str
    title: str
    priority: str
    result: Literal["supported", "refuted", "inconclusive"]
    infeasible: bool = False
    evidence: tuple[Passage, ...] = ()
    gap: str = ""
    basis: str = ""

    @property
    def standing(self) -> str:
        words = {"supported": "met", "refuted": "unmet", "inconclusive": "inconclusive"}
        return "infeasible" if self.infeasible else words[self.result]


class Verdict(Record):
    """A check's conclusion. The event that carries it names the snapshot it judged."""

    result: Literal["supported", "refuted", "inconclusive"]
    findings: tuple[Finding, ...] = ()
    judgements: tuple[Judgement, ...] = ()
    # Files, by path, that are delivered beside the report if this is a final verdict.
    attachments: dict[str, str] = Field(default_factory=dict)
    replay: Replay | None = None

    @classmethod
    def of(cls, findings: list[Finding]) -> Self:
        """Refuted by any error, and otherwise supported."""
        refuted = any(finding.severity == "error" for finding in findings)
        return cls(result="refuted" if refuted else "supported", findings=tuple(findings))
