"""The task of a study."""

from pydantic import Field

from workings.core.record import Record


class Task(Record):
    """The question, with absolute paths to the supplied files and folders.

    `descriptions` holds what the task says about each data file, by its path under `data/`.
    `project` is earlier work to build on, and `style` the researcher's own papers.
    """

    question: str
    data: tuple[str, ...] = ()
    papers: tuple[str, ...] = ()
    project: str | None = None
    style: str | None = None
    descriptions: dict[str, str] = Field(default_factory=dict)

    @property
    def text(self) -> str:
        """Everything that the task says, as an agent reads it."""
        files = [f"- `data/{name}`: {about}" for name, about in self.descriptions.items()]
        return "\n".join([self.question, *(["", "The data:", *files] if files else [])])
