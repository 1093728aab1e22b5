"""The task of a study, and the plan that answers it."""

from pydantic import Field

from workings.core.record import Record
from workings.core.result import Result


class Task(Record):
    """The question, with absolute paths to the supplied files and folders.

    `descriptions` holds what the task says about each data file, by its path under `data/`.
    """

    question: str
    data: tuple[str, ...] = ()
    papers: tuple[str, ...] = ()
    descriptions: dict[str, str] = Field(default_factory=dict)

    @property
    def text(self) -> str:
        """Everything that the task says, as an agent reads it."""
        files = [f"- `data/{name}`: {about}" for name, about in self.descriptions.items()]
        return "\n".join([self.question, *(["", "The data:", *files] if files else [])])


class Hypothesis(Record):
    statement: str = Field(min_length=1, description="A claim that the data could refute")
    test: str = Field(min_length=1, description="How it is tested, and what would refute it")


class Plan(Result):
    """What a study will do, stated before any result exists."""

    summary: str = Field(min_length=1)
    hypotheses: tuple[Hypothesis, ...] = ()
    steps: tuple[str, ...] = Field(min_length=1, description="The analyses, in order")
    limits: tuple[str, ...] = Field((), description="What this data cannot answer")
