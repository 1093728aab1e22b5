"""What reviewers reply."""

from typing import Annotated, Literal

from pydantic import Field

from workings.core.record import Record
from workings.core.result import Result
from workings.core.rubric import AnyCase
from workings.core.verdicts import Passage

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
