"""The declared analysis: all that is settled before a result is computed."""

from dataclasses import dataclass, field
from typing import Any, Literal

from workings.tables.portable import Layout

ALPHA = 0.05
RESULTS = "outputs/results.json"
SUMMARIES = "outputs/summaries.csv"
MAX_GROUPS = 500
MAX_STRATA = 12

Comparison = Literal["==", "!=", "<", "<=", ">", ">="]
Operation = Literal["ratio", "percent", "difference", "log", "year", "month", "weekday", "test"]
Model = Literal["describe", "means", "paired", "counts", "linear", "logistic", "mixed", "survival"]
Statistic = Literal["mean", "median", "sd", "variance", "range", "total", "count"]
Findings = dict[str, Any]


class UntestableError(Exception):
    """The rows at hand cannot support the analysis. The message says why."""


@dataclass(frozen=True)
class ColumnSpec:
    """A column, and how its cells are spelled."""

    name: str
    position: int
    type: Literal["number", "text", "boolean", "date"]
    date_format: str | None = None
    unit: str = ""
    labels: tuple[tuple[str, str], ...] = ()
    """Each code in the file, and the level that it stands for."""


@dataclass(frozen=True)
class TableSpec:
    """Where a table is, and which of its columns are read."""

    path: str
    format: str
    layout: Layout
    columns: tuple[ColumnSpec, ...]
    name: str | None = None
    """Which of the file's tables it is."""
    share: float = 1.0
    """Each row's chance of being sampled."""
    join: "Join | None" = None


@dataclass(frozen=True)
class Join:
    """A table with one row for each value of `key`. That row's columns are added to each match."""

    key: str
    table: TableSpec


@dataclass(frozen=True)
class Condition:
    """A test of each row. `==` holds for any of the values, and `!=` for none of them."""

    column: str
    comparison: Comparison
    values: tuple[str | float, ...]


@dataclass(frozen=True)
class Derived:
    """A column that is computed from others. Its name is its formula."""

    name: str
    operation: Operation
    columns: tuple[str, ...]
    condition: Condition | None = None
    """What a `test` asks of each row. The column is then "yes" or "no"."""


@dataclass(frozen=True)
class Analysis:
    """One question about one table. Without a predictor or a reference, nothing is tested."""

    outcome: str = ""
    predictor: str = ""
    moderator: str = ""
    """With one, the test is of its interaction with the predictor."""
    controls: tuple[str, ...] = ()
    within: str = ""
    """The analysis is repeated in each group of this column, and pooled with it as a control."""
    columns: tuple[str, ...] = ()
    """In place of an outcome: columns to describe or, if `paired`, to compare row by row."""
    paired: bool = False
    event: str = ""
    """The column that says whether the outcome, a time, ended in an event or was censored."""
    level: str = ""
    """The level of a two-valued outcome, or of the event column, that counts as happening."""
    reference: float | None = None
    """A value against which the outcome's mean is tested."""
    statistic: Statistic = "mean"
    unit: tuple[str, ...] | None = None
    """The columns that identify what was observed. Empty for a row, and None until settled."""
    mixed: bool = False
    """Whether each unit gets a random intercept, in place of clustered errors."""
    averaged: bool = False
    """Whether a unit's rows are averaged first."""
    weights: str | None = None
    """The column that says how many cases a row stands for. Empty for one; None until settled."""
    weighted_by: str = ""
    """The column by which a mean is weighted. A row is still one observation."""
    missing: tuple[tuple[str, float], ...] | None = None
    """Each column and code that means missing. None leaves suspect codes to be looked for."""
    filters: tuple[Condition, ...] = ()
    derived: tuple[Derived, ...] = ()
    factors: tuple[str, ...] = ()
    """Columns of numbers that stand for groups."""
    order: str = ""
    """The column of times, if the rows are one series."""
    splits: tuple[str, ...] = ()
    """Other columns of groups, within which the result is checked for a reversal."""
    described: tuple[str, ...] = field(default=(), compare=False)
    """Words of the question that were taken only to describe a column or the rows."""
    axes: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """Each column, and the words for it on a figure."""
    model: Model = "describe"
    table: str = ""
    key: str = ""

    @property
    def terms(self) -> list[str]:
        """The columns of the model."""
        names = (self.outcome, *self.columns, self.event, self.predictor, self.moderator)
        return list(dict.fromkeys(filter(None, (*names, *self.controls, self.within))))

    @property
    def repeated(self) -> list[str]:
        """The columns that have two parts, as none may."""
        roles = [self.outcome, self.predictor, self.moderator, self.within, *self.controls]
        return [name for name in roles if name and roles.count(name) > 1]

    @property
    def needs(self) -> list[str]:
        """Every column that it reads, derived ones included."""
        weights = (self.weights, self.weighted_by)
        names = (*self.terms, *(self.unit or ()), *weights, self.order, *self.splits)
        sources = (name for each in self.derived for name in each.columns)
        filtered = (each.column for each in self.filters)
        return list(dict.fromkeys(filter(None, (*names, *filtered, *sources))))

    @property
    def is_test(self) -> bool:
        return bool(self.predictor or self.paired or self.reference is not None)
