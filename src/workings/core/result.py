"""A structured reply, and what it is checked against beyond its shape."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Self

from pydantic import JsonValue

from workings.core.record import Record


@dataclass(frozen=True)
class Known:
    """`results` are the standing ones by kind; `papers` are the keys of those supplied or found."""

    question: str
    files: Collection[str] = ()
    results: Mapping[str, JsonValue] = field(default_factory=dict)
    papers: Collection[str] = ()
    by_person: bool = False

    def has(self, name: str) -> bool:
        """Whether a workspace file, folder or pattern exists."""
        name = name.strip().removeprefix("./").rstrip("/")
        return name in self.files or any(
            path.startswith(f"{name}/") or fnmatchcase(path, name) for path in self.files
        )


class Result(Record):
    def settle(self, known: Known) -> Self:
        """This result as the run keeps it. Raises ValueError with what is wrong with it."""
        return self


def refuse(flaws: Iterable[str]) -> None:
    if found := list(flaws):
        raise ValueError("; ".join(found))


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def folded(text: str) -> str:
    """Text as it is compared with a quotation: case, spacing and emphasis do not count."""
    plain = text.casefold().translate(str.maketrans("‘’“”", "''\"\"", "*_`"))
    return " ".join(plain.split())
