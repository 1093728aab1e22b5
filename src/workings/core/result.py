"""A structured reply, and what it is checked against beyond its shape."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Self

from pydantic import JsonValue

from workings.core.record import Record

if TYPE_CHECKING:
    from workings.core.hypotheses import Hypothesis


@dataclass(frozen=True)
class Known:
    """`results` are the standing ones by kind; `papers` are the keys of those supplied or found."""

    question: str
    files: Collection[str] = ()
    results: Mapping[str, JsonValue] = field(default_factory=dict)
    papers: Collection[str] = ()
    frozen: Sequence["Hypothesis"] | None = None
    by_person: bool = False

    def has(self, name: str) -> bool:
        """Whether a workspace file, folder or pattern exists."""
        name = name.strip().removeprefix("./").rstrip("/")
        return name in self.files or any(
            path.startswith(f"{name}/") or fnmatchcase(path, name) for path in self.files
        )


class Result(Record):
    @classmethod
    def is_wanted(cls, known: Known) -> bool:
        """False if there is nothing to say in it, and so no structured reply is asked for."""
        return True

    def flaws(self, known: Known) -> Iterator[str]:
        """Results combine by inheritance, so each adds to those of its bases."""
        yield from ()

    def settle(self, known: Known) -> Self:
        """This result as the run keeps it. Raises ValueError with what is wrong with it."""
        if found := list(self.flaws(known)):
            raise ValueError("; ".join(found))
        return self


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def folded(text: str) -> str:
    """Text as it is compared with a quotation: case, spacing and emphasis do not count."""
    plain = text.casefold().translate(str.maketrans("‘’“”", "''\"\"", "*_`"))
    return " ".join(plain.split())
