"""What checks conclude."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field

from workings.core.record import Record
from workings.core.replay import Replay
from workings.core.text import clip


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


def errors_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.severity != "error")


class Passage(Record):
    """A workspace file, and optionally words copied exactly from it."""

    file: str
    quote: str = ""


class Comment(Record):
    file: str
    quote: str = Field(description="The passage, copied exactly: 12 characters or more")
    text: str = Field(min_length=1, description="What is wrong, and what would mend it")

    def __str__(self) -> str:
        return f"{self.file}, at “{clip(self.quote, 200)}”: {self.text}"


class Objection(Comment):
    blocking: bool = Field(False, description="Whether a conclusion cannot stand until it is met")


class Demand(Record):
    """A criterion that a critic sets: a finding to answer, or an obligation to meet."""

    id: str
    kind: Literal["finding", "obligation"]
    text: str
    blocking: bool = False


class Judgement(Record):
    """The verdict on one criterion. `infeasible` marks one supported by showing it cannot be met.

    `basis` is a hash of the criterion and of the files on which the verdict rests.
    """

    criterion: str
    title: str
    kind: Literal["rubric", "hypothesis", "finding", "obligation"] = "rubric"
    priority: str = ""
    result: Literal["supported", "refuted", "inconclusive"]
    infeasible: bool = False
    evidence: tuple[Passage, ...] = ()
    gap: str = ""
    basis: str = ""
    exploratory: bool = False

    @property
    def standing(self) -> str:
        if self.kind == "hypothesis":
            return self.result if self.basis else "undecided"
        if self.kind != "rubric":
            return "closed" if self.result == "supported" else "open"
        words = {"supported": "met", "refuted": "unmet", "inconclusive": "inconclusive"}
        return "infeasible" if self.infeasible else words[self.result]

    @property
    def label(self) -> str:
        return f"{self.standing} (exploratory)" if self.exploratory else self.standing


class Verdict(Record):
    """A check's conclusion. The event that carries it names the snapshot it judged."""

    result: Literal["supported", "refuted", "inconclusive"]
    findings: tuple[Finding, ...] = ()
    judgements: tuple[Judgement, ...] = ()
    # Files by path: notes for the next steps or, from a final verdict, pages beside the report.
    attachments: dict[str, str] = Field(default_factory=dict)
    replay: Replay | None = None
    summary: str = ""
    score: float | None = None
    # The rest is for critics. `dropped` counts objections whose passage could not be found,
    # `changed` is what it changed if that is known at once, and `basis` is a hash of what it saw.
    comments: tuple[Objection, ...] = ()
    dropped: int = 0
    demands: tuple[Demand, ...] = ()
    confirmed: tuple[str, ...] = ()
    ideas: tuple[str, ...] = ()
    control: Literal["approve", "revise"] | None = None
    changed: int | None = None
    basis: str = ""

    @classmethod
    def of(cls, findings: list[Finding]) -> Self:
        """Refuted by any error, and otherwise supported."""
        refuted = any(finding.severity == "error" for finding in findings)
        return cls(result="refuted" if refuted else "supported", findings=tuple(findings))
