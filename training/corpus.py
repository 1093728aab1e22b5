"""The examples: each invented table filled with seeded values, and its marked questions."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from workings.baseline.catalogue import DataTable, catalogue
from workings.baseline.language.marking import linked
from workings.baseline.language.marks import CONDITIONAL, ROLES, Form, Mark, Role
from workings.baseline.language.question import sentences
from workings.baseline.language.sentence import Sentence
from workings.baseline.routines.sample import label
from workings.tables import profile

EXAMPLES = Path(__file__).parent / "examples"
ROWS = 120

_AS_READ = {"true": "yes", "false": "no"}
MARK = re.compile(r"\[([^][{}]+)\]\{(\w+) ?([^{}]*)\}")
TARGET = re.compile(r"(?:(log|groups) |([/%-]))?(.+?)(?:(>=|<=|!=|=|>|<)(.+))?")


class Page(NamedTuple):
    """A table's heading, and the lines under it."""

    heading: str
    lines: list[str]

    @property
    def is_held_out(self) -> bool:
        """One table in twelve is never trained on, and measures the result."""
        return zlib.crc32(self.heading.encode()) % 12 == 0

    @property
    def columns(self) -> dict[str, str]:
        entries = (each.rpartition(": ") for each in self.heading.partition(": ")[2].split("; "))
        return {name: values for name, _, values in entries}


class Example(NamedTuple):
    """One sentence as it is rightly marked. `unsure` has the marks whose form is not stated."""

    sentence: Sentence
    marks: list[Mark]
    unsure: set[range]


def pages() -> Iterator[Page]:
    for file in sorted(EXAMPLES.glob("*.txt")):
        for block in re.split(r"(?m)^# ", file.read_text(encoding="utf-8"))[1:]:
            heading, *lines = filter(str.strip, block.splitlines())
            yield Page(heading, lines)


def question(line: str) -> str:
    return MARK.sub(r"\1", line)


def invent(page: Page, folder: Path, without: tuple[str, ...] = ()) -> DataTable:
    """The page's table, saved in an empty folder and read as a user's would be."""
    draws = np.random.default_rng(0)
    columns = {name: _values(kind, draws) for name, kind in page.columns.items()}
    (folder / "data").mkdir(parents=True)
    name = re.sub(r"\W", "_", page.heading.partition(": ")[0])
    pd.DataFrame(columns).drop(columns=[*without]).to_csv(folder / f"data/{name}.csv", index=False)
    return catalogue(profile(folder / "data"), folder, {})[0]


def _values(kind: str, draws: np.random.Generator) -> list[object]:
    named = {
        "id": range(101, 101 + ROWS),
        "ids": range(1, 21),
        "text": [f"name{n}" for n in range(ROWS)],
        "date": pd.date_range("2010-01-01", periods=ROWS, freq="47D").date,
    }
    values = named.get(kind, kind.split("|"))
    if bounds := re.fullmatch(r"(-?[\d.]+?)\.\.(-?[\d.]+)", kind):
        values = np.linspace(float(bounds[1]), float(bounds[2]), ROWS)
        values = values.round(4) if "." in bounds[1] + bounds[2] else values.round().astype(int)
    return list(draws.permutation(np.resize(values, ROWS)))


def examples(line: str, table: DataTable) -> Iterator[Example]:
    """Each sentence of a line. A column that the table lacks becomes a mark with none."""
    marked = [(len(question(line[: m.start()])), *m.groups()) for m in MARK.finditer(line)]
    stated = (_parts(t, table)[1] for _, _, role, t in marked if role in ("time", "event"))
    if timing := tuple(name for name in stated if name in table.columns):
        table = replace(table, timing=timing)
    whole, offset = question(line), 0
    for text in sentences(whole):
        offset = whole.index(text.split()[0], offset)
        example = Example(Sentence(text, table, sentences(whole)), [], set())
        for start, said, role, target in marked:
            inside = [
                place
                for place, word in enumerate(example.sentence.words)
                if start <= offset + word.start < start + len(said)
            ]
            if role not in ROLES:
                raise ValueError(f"`{role}` is no role or cue, in: {line}")
            if inside:
                mark = Mark(range(inside[0], inside[-1] + 1), said, cast(Role, role))
                example.marks.append(_aimed(example, mark, target) if target else mark)
        offset += len(text)
        yield example


def _parts(target: str, table: DataTable) -> tuple[str, str, str, str]:
    """What is done to the column, its name, the comparison and the values."""
    if target in table.columns or not (found := TARGET.fullmatch(target)):
        return "", target, "", ""
    word, sign, name, comparison, values = found.groups("")
    return word or sign, name, comparison, values


def _aimed(example: Example, mark: Mark, target: str) -> Mark:
    sentence = example.sentence
    how, name, comparison, values = _parts(target, sentence.table)
    times = sentence.table.times
    if name == "@time":
        name, how = times[0].name if len(times) == 1 else "", "" if comparison else "time"
    known = {f"@{v.derived[-1].operation}" if v.derived else v.name: v for v in sentence.columns}
    variable = known.get(name) or known.get(name.removeprefix("@"))
    form = ".." if ".." in values else comparison.replace("=", "==") if comparison == "=" else ""
    form = "rest" if target == "rest" else form or comparison or how or "plain"
    mark = replace(mark, variable=variable, form=cast(Form, form))
    if target == "?":
        example.unsure.add(mark.places)
    if form not in CONDITIONAL[:2] or not variable:
        return mark if form == "rest" else linked(sentence, mark)
    # The markup gives the level that is meant, and the words may give it by negating the other.
    wanted = {_AS_READ.get(value.casefold(), value.casefold()) for value in values.split(",")}
    if variable.kind == "binary" and form == "!=":
        wanted = {level.casefold() for level in variable.levels} - wanted
    for each in CONDITIONAL[:2] if variable.kind == "binary" else ():
        tried = linked(sentence, replace(mark, form=each))
        if tried.conditions and {label(v).casefold() for v in tried.conditions[0].values} == wanted:
            return tried
    if variable.affirmative and variable.affirmative.casefold() not in wanted:
        mark = replace(mark, form="!=")
    return linked(sentence, mark)
