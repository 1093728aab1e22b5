"""What a study will do, stated before its results exist."""

from collections.abc import Iterator

from pydantic import Field

from workings.core.hypotheses import Proposing
from workings.core.induction import GoalNotes, unknown_papers
from workings.core.result import Known, Result
from workings.core.rubric import Rubric


class Plan(Proposing):
    summary: str = Field(min_length=1)
    steps: tuple[str, ...] = Field(min_length=1, description="The analyses, in order")
    limits: tuple[str, ...] = Field((), description="What this data cannot answer")


class Protocol(Proposing, Rubric):
    """Grounding, criteria and hypotheses from one step. A person's rubric is one too."""

    grounding: tuple[GoalNotes, ...] = ()
    limits: tuple[str, ...] = Field((), description="What this data cannot answer")

    def flaws(self, known: Known) -> Iterator[str]:
        yield from super().flaws(known)
        yield from unknown_papers((key for notes in self.grounding for key in notes.papers), known)


class Strategy(Result):
    diagnosis: str = Field(min_length=1, description="Why the open problems are still open")
    steps: tuple[str, ...] = Field(min_length=1, description="What to do about them, in order")
