"""What reviewers reply."""

from typing import Annotated, Literal

from pydantic import Field

from workings.core.record import AnyCase, Record
from workings.core.result import Result
from workings.core.verdicts import Objection, Passage

Aspect = Literal["experiment", "results", "figure_or_table", "conclusion", "analysis"]


class Opinion(Record):
    criterion: str
    verdict: Annotated[Literal["met", "unmet", "infeasible", "inconclusive"], AnyCase]
    lacking: tuple[Aspect, ...] = Field((), description="The parts that fall short")
    evidence: tuple[Passage, ...] = Field((), max_length=20)
    gap: str = Field("", description="Exactly what remains to be done, or why it cannot be")


class Review(Result):
    """A reviewer is never asked whether the study passes: that is computed."""

    opinions: tuple[Opinion, ...]


class Critique(Result):
    problems: tuple[str, ...] = Field(max_length=20, description="Empty if nothing needs mending")


class Score(Record):
    reason: str = Field(min_length=1)
    score: int = Field(ge=1, le=5)


class Quality(Result):
    specificity: Score
    actionability: Score
    verifiability: Score
    core_coverage: Score


class Attack(Result):
    findings: tuple[Objection, ...] = Field(max_length=8, description="Empty if the work holds")


class Assessment(Result):
    """What one voice says at a gate."""

    decision: Annotated[Literal["approve", "revise"], AnyCase]
    reason: str = Field(min_length=1)
    objections: tuple[Objection, ...] = Field((), max_length=8)
    obligations: tuple[str, ...] = Field(
        (), max_length=5, description="Later work on condition of which you approve"
    )
    confirmed: tuple[str, ...] = Field((), description="Ids of open obligations that are now met")


class Idea(Record):
    statement: str = Field(min_length=1, description="A claim that the data could refute")
    test: str = Field(min_length=1)


class Ideas(Result):
    ideas: tuple[Idea, ...] = Field(min_length=1, max_length=5, description="The best first")


class Advice(Result):
    answer: str = Field(min_length=1)
    check: str = Field("", description="The quickest way to find out whether you are right")
