"""The supplied tables as a statistician sees them: what each column can be used for."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import permutations
from pathlib import Path
from typing import Literal

import pandas as pd

from workings.baseline import words
from workings.baseline.routines.analysis import (
    MAX_GROUPS,
    MAX_STRATA,
    Analysis,
    ColumnSpec,
    Derived,
    Join,
    TableSpec,
)
from workings.baseline.routines.reading import read
from workings.baseline.routines.sample import label, level_order, select
from workings.core.errors import WorkingsError
from workings.core.layout import DATA
from workings.tables import ColumnProfile, FileProfile, Layout, Profile, TableProfile
from workings.tables.portable.layout import NULLS

MAX_ROWS = 1_000_000
MAX_CELLS = 5_000_000
MAX_COLUMNS = 5000

Kind = Literal["number", "binary", "category", "date"]

_NUMBERING = frozenset({"id", "uuid", "identifier", "no", "nr", "num", "number", "code", "name"})
_ROW_NUMBER = re.compile(r"(row ?)?(index|idx|names?)|row|key|unnamed( \d+)?|column 1")


class DeclinedError(WorkingsError):
    """The question cannot be answered as it stands. `nearest` is what could be run instead."""

    def __init__(self, cause: str, *nearest: Analysis) -> None:
        super().__init__(cause)
        self.nearest = nearest


@dataclass(frozen=True, eq=False)
class Variable:
    """A column of a table, or one that is derived from others."""

    name: str
    values: pd.Series = field(repr=False)
    unit: str = ""
    description: str = ""
    flaw: str = ""
    """Why it cannot be used, if it cannot."""
    derived: tuple[Derived, ...] = ()
    source: "Variable | None" = field(default=None, repr=False)
    """The whole column, if these are only some of its rows."""

    @cached_property
    def words(self) -> tuple[str, ...]:
        return words.texts(self.name)[:12]

    @cached_property
    def span(self) -> tuple[float, float]:
        """Its least and greatest number."""
        return (self.values.min(), self.values.max()) if self.is_numeric else (math.nan, math.nan)

    @property
    def measured_in(self) -> str | None:
        """Its unit, which may be its whole name, as in `days`."""
        return self.unit or words.UNITS.get(" ".join(self.words))

    @property
    def repeats(self) -> bool:
        return bool(self.distinct < self.values.count())

    @cached_property
    def distinct(self) -> int:
        return int(self.values.nunique())

    @cached_property
    def levels(self) -> list[str]:
        """Its values as text, if they are few."""
        found = self.values.dropna().unique() if self.kind != "date" else []
        return sorted(map(label, found), key=level_order) if len(found) <= MAX_GROUPS else []

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.values.dtype.kind == "f")

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and bool((self.values.dropna() % 1 == 0).all())

    @cached_property
    def kind(self) -> Kind:
        if self.values.dtype.kind == "M":
            return "date"
        if self.distinct == 2 and (not self.is_numeric or self.values.count() > 4):
            return "binary"
        return "number" if self.is_numeric else "category"

    def is_named(self, kind: str) -> bool:
        """Whether its name ends in a word from one of the vocabulary's lists."""
        return bool(self.words) and words.stem(self.words[-1]) in words.stems(kind)

    @cached_property
    def is_group(self) -> bool:
        """Whether its values can only be groups."""
        coded = self.is_whole and self.distinct <= MAX_STRATA and self.is_named("nominal")
        return self.kind in ("binary", "category") or coded or self.is_identifier

    @property
    def is_few(self) -> bool:
        """Whether its values could be groups."""
        return self.is_group or (self.is_numeric and self.distinct <= MAX_STRATA)

    @cached_property
    def affirmative(self) -> str:
        """The level that says that the thing in its name happened, if it is such a flag."""
        if self.kind != "binary" or (self.is_numeric and self.is_named("traits")):
            return ""
        spelled = {words.uncoded(level): level for level in self.levels}
        pairs = (("0", "1"), ("no", "yes"), ("n", "y"))
        return next((spelled[yes] for no, yes in pairs if spelled.keys() == {no, yes}), "")

    @property
    def is_change(self) -> bool:
        return [each.operation for each in self.derived[-1:]] == ["difference"]

    @cached_property
    def is_time(self) -> bool:
        named = len(self.words) == 1 and self.is_named("times")
        named = named and not (self.words[0] in ("visits", "sessions") and self.is_amount)
        return self.kind == "date" or named or "year" in (d.operation for d in self.derived[-1:])

    @cached_property
    def is_identifier(self) -> bool:
        """Whether it names the subjects, or the clusters, that the rows belong to."""
        if self.distinct < 3 or not (self.is_whole or self.kind == "category") or self.derived:
            return False
        name = [word for word in self.words if word not in _NUMBERING]
        if {"id", "uuid", "identifier"} & set(self.words) or not name:
            named = self.words != ("name",) or 2 * self.distinct <= len(self.values)
            return named and self.words not in ((), ("number",))
        nouns = words.vocabulary("rows") | words.vocabulary("clusters") | {"subj"}
        # `number_of_children` and `children` are counts, and `child_number` is an identifier.
        named = len(name) == 1 and name[0] in nouns and self.words[0] == name[0]
        return named and not (self.is_named("clusters") and self.is_amount)

    @property
    def is_amount(self) -> bool:
        """Whether a `school` or `hospital` counts years or stays, which pile up on one value."""
        whole = self.source or self
        values, counts = whole.values, whole.values.value_counts()
        small = whole.is_whole and values.min() != 1 and values.median() < 20
        return bool(small and counts.max() > 3 * counts.mean())

    @property
    def is_row_number(self) -> bool:
        return self.distinct == len(self.values) and (
            self.is_identifier or bool(_ROW_NUMBER.fullmatch(" ".join(self.words)))
        )

    def value(self, level: str) -> str | float:
        """A level as the column holds it."""
        return float(level) if self.is_numeric else level


@dataclass(frozen=True, eq=False)
class DataTable:
    """A table in a supplied file, with any other that is joined to it. It is read when needed."""

    key: str
    root: Path
    file: FileProfile
    profile: TableProfile
    description: str = ""
    """Lines such as `q7: hours of sleep`."""
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """What the question says that each column's codes stand for."""
    timing: tuple[str, ...] = ()
    """The columns that the question calls a time to an event, or the mark of the event."""
    join: "tuple[str, DataTable] | None" = None
    _derived: dict[Derived, Variable] = field(default_factory=dict, init=False, repr=False)

    @property
    def title(self) -> str:
        own = self.file.path + (f":{self.profile.name}" if len(self.file.tables) > 1 else "")
        return f"{own} + {self.join[1].title}" if self.join else own

    @cached_property
    def columns(self) -> dict[str, ColumnProfile]:
        own = {column.name: column for column in self.profile.columns[:MAX_COLUMNS]}
        return own | {
            n: c for n, c in (self.join[1].columns if self.join else {}).items() if n not in own
        }

    def spec(self, names: Iterable[str]) -> TableSpec:
        """How to read these columns."""
        wanted, join = set(names), None
        if self.join:
            key, other = self.join
            theirs = wanted - {column.name for column in self.profile.columns}
            join, wanted = Join(key, replace(other.spec({*theirs, key}), share=1.0)), {*wanted, key}
        numbered = enumerate(self.profile.columns)
        columns = tuple(self._spec(place, c) for place, c in numbered if c.name in wanted)
        layout = self.profile.layout or Layout(encoding=self.file.encoding, missing=NULLS)
        share = min(1.0, round(min(MAX_ROWS, MAX_CELLS / len(columns)) / self.profile.rows, 6))
        path, name = f"{DATA}/{self.file.path}", self.profile.name
        return TableSpec(path, self.file.format, layout, columns, name, share, join)

    def _spec(self, place: int, column: ColumnProfile) -> ColumnSpec:
        labels = self.labels.get(column.name) or (column.type == "text" and column.value_labels)
        if labels:
            return ColumnSpec(column.name, place, "text", labels=tuple(labels.items()))
        kind = "text" if column.type == "date" and not column.date_format else column.type
        return ColumnSpec(column.name, place, kind, column.date_format, column.unit or "")

    @cached_property
    def frame(self) -> pd.DataFrame:
        changed = (self.root / DATA / self.file.path).stat().st_mtime_ns
        return _read(self.spec(self.columns), self.root, changed)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        found = {}
        for name, column in self.columns.items():
            line = (
                rf"""(?im)^[ \t*-]*[`"']?{re.escape(name)}[`"']?\s*(?::|=|\s[-–—]\s)\s*(.{{3,}})"""
            )
            gloss = name.casefold() in self.description.casefold() and re.search(
                line, self.description
            )
            found[name] = Variable(
                name,
                self.frame[name],
                words.UNITS.get(column.unit, column.unit) if column.unit else words.unit_in(name),
                gloss[1] if gloss else column.label or "",
                _flaw(column),
            )
            if found[name].is_identifier:  # Such as 207a and 207b, among plain numbers.
                found[name] = replace(found[name], flaw="")
        return found

    def derive(self, derived: Derived, *parts: Variable) -> Variable:
        if derived not in self._derived:
            every = (*(each for part in parts for each in part.derived), derived)
            sources = list({name for each in every for name in each.columns} & set(self.frame))
            values = select(self.frame[sources], Analysis(derived=every))[derived.name]
            unit = {"percent": "%", "difference": parts[0].unit}.get(derived.operation, "")
            self._derived[derived] = Variable(derived.name, values, unit, derived=every)
        return self._derived[derived]

    @cached_property
    def times(self) -> list[Variable]:
        """The columns that could be meant by "over time"."""
        found = [v for v in self.variables.values() if v.is_time and not v.flaw]
        for best in ("date", "time", "year"):
            if chosen := [v for v in found if best in (v.kind, *v.words)]:
                return chosen
        return found

    @cached_property
    def subjects(self) -> list[Variable]:
        """The identifiers that have several rows each."""
        every = self.variables.values()
        return [v for v in every if v.is_identifier and v.distinct < len(v.values) / 2]

    @cached_property
    def has_repeats(self) -> bool:
        """Whether one subject, as against one site or batch, has several rows."""
        return any(not each.is_named("clusters") for each in self.subjects)

    @cached_property
    def follow_up(self) -> tuple[list[Variable], list[Variable]]:
        """The columns that could be times to an event, and those that could mark the event."""
        every, spans = self.variables.values(), words.vocabulary("durations")
        stated = [v for v in every if v.name in self.timing]
        events = [v for v in stated if v.distinct <= 3] or [v for v in every if _marks_event(v)]
        times = [
            v
            for v in every
            if v.kind == "number"
            and v.values.min() >= 0
            and spans & set(v.words)
            and (spans | words.vocabulary("events") | {"in", "overall"}) >= set(v.words)
        ]
        # Where each subject has a row at each time, the time is a visit.
        times = [t for t in times if t.distinct > MAX_STRATA or not self.subjects]
        times = times or [v for v in every if _is_run_together(v)]
        times = [v for v in stated if v.distinct > 3 and v.is_numeric] or times
        return (times, events) if times and events else ([], [])


@lru_cache(maxsize=8)
def _read(spec: TableSpec, root: Path, changed: int) -> pd.DataFrame:
    """Each step of a run reads the question anew, and the table stays the same."""
    return read(spec, root)


def _is_run_together(variable: Variable) -> bool:
    """As `rfstime` and `dtime` are."""
    named = re.fullmatch("[bcdfglmnprs]{1,3}time|ostime", variable.name.casefold())
    return bool(named) and variable.kind == "number" and variable.values.min() >= 0


def _marks_event(variable: Variable) -> bool:
    if variable.is_numeric and variable.distinct > 3:  # Spares sorting every column's values.
        return False
    levels = {level.casefold() for level in variable.levels}
    if levels == {"alive", "dead"}:
        return True
    if len(levels) > 3 or "censored" in levels:
        return "censored" in levels
    coded = variable.is_whole or any(
        v.isdigit() or v.rpartition(" ")[2] in words.vocabulary("unharmed") for v in levels
    )
    name = set(variable.words)
    other_status = "status" in name and len(name) > 1 and not name & {"os", "vital", "survival"}
    return coded and bool(name & words.vocabulary("events")) and not other_status


def _flaw(column: ColumnProfile) -> str:
    if column.distinct == 0:
        return "it is empty"
    if column.type == "date" and not column.date_format:
        return "its dates could have the day or the month first. Save them as YYYY-MM-DD"
    # A few such values, as in 0, 1, 2 and "3+", still serve as groups.
    if "not plain numbers" in (note := column.note or "") and (column.distinct or 7) > 6:
        return f"it is not all numbers. {note.rstrip('.')}"
    return ""


def catalogue(profile: Profile, root: Path, descriptions: Mapping[str, str]) -> list[DataTable]:
    tables = [(file, table) for file in profile.files for table in file.tables if table.rows]
    return [
        DataTable(f"t{n}", root, file, table, descriptions.get(file.path, "").replace(";", "\n"))
        for n, (file, table) in enumerate(tables, 1)
    ]


def joins(tables: list[DataTable]) -> Iterator[DataTable]:
    """Each table with another that has one row for each value of their only shared key."""
    for left, right in permutations(tables, 2):
        keys = [
            name
            for name, theirs in right.variables.items()
            if (mine := left.variables.get(name))
            and theirs.distinct == theirs.values.count()
            and mine.is_numeric == theirs.is_numeric
            and (theirs.is_identifier or not theirs.is_numeric or theirs.is_time)
            and mine.values.isin(theirs.values).mean() > 0.5
        ]
        if len(keys) == 1:
            yield replace(left, key=left.key + right.key, join=(keys[0], right))
