"""Noticing a table's design: repeated units, censoring, counts and missing codes.

It looks at how the columns are laid out, and never at how the outcome goes with the predictor.
Where the table fits two readings, it declines and offers both.
"""

import math
from dataclasses import replace

import pandas as pd

from workings.baseline import words
from workings.baseline.catalogue import DataTable, DeclinedError, Variable
from workings.baseline.routines.analysis import MAX_STRATA, Analysis, Model
from workings.baseline.routines.sample import label, select

MANY_UNITS = 50
MAX_SPLITS = 10
MAX_SEARCHED = 200
"""The columns among which a unit, a count or a grouping is looked for."""

_SUSPECTS = frozenset(
    sign * float(digit * length) for sign in (1, -1) for digit in "89" for length in range(2, 7)
) | {-1.0, -9.0, -99.9, -999.9, 99.9, 999.9, -99.99, -999.99, -9999.9, 98.0, 97.0, 998.0}
_SAMPLING = ({"weight", "weights", "wt", "wgt"}, {"sample", "sampling", "survey", "design"})


def settle(analysis: Analysis, table: DataTable, codes: list[tuple[str, float]]) -> Analysis:
    """The analysis with all that was left open decided. `codes` are those that mean missing."""
    for name in analysis.needs:
        if (known := table.variables.get(name)) and known.flaw:
            raise DeclinedError(f"`{name}` cannot be used: {known.flaw}.")
    analysis = _with_event(analysis, table)
    stated = [
        (name, code)
        for name in analysis.needs
        for column, code in codes
        if name in table.frame
        and column in ("", name)
        and table.frame[name].isin([code, label(code)]).any()
    ]
    unchecked = analysis.missing is None
    if stated:
        analysis = replace(
            analysis, missing=(*dict.fromkeys([*(analysis.missing or ()), *stated]),)
        )
    design = _Design(analysis, table)
    if unchecked:
        design.refuse_suspect_codes()
    return design.settled()


def _with_event(analysis: Analysis, table: DataTable) -> Analysis:
    """A time that has an event column beside it is censored."""
    times, events = ([v.name for v in found] for found in table.follow_up)
    unused = [event for event in events if event not in analysis.terms]
    if not analysis.event and not (analysis.outcome in times and unused):
        return analysis
    found, *rivals = [analysis] if analysis.event else [replace(analysis, event=e) for e in unused]
    if rivals:
        raise DeclinedError("Several columns could mark the event.", found, *rivals)
    if found.level or found.event not in table.variables:
        return replace(found, level=found.level or "yes")
    marker = table.variables[found.event]
    unharmed = [v for v in marker.levels if v.casefold() in words.vocabulary("unharmed")]
    others = [level for level in marker.levels if level not in unharmed]
    # `censored` is 1 for the censored rows in some tables, and for the events in others.
    doubtful = any(word.startswith("cens") for word in marker.words) and "censored" not in map(
        str.casefold, unharmed
    )
    for event in ("event", "death", "relapse"):
        named = [v for v in others if any(words.are_alike(event, word) for word in words.texts(v))]
        others, doubtful = named or others, doubtful and not named
    if len(others) == 1 and not doubtful:
        return replace(found, level=others[0])
    if marker.levels in (["0", "1"], ["1", "2"]) and not doubtful:
        return replace(found, level=marker.levels[1])
    cause = f"It is not clear which value of `{marker.name}` marks the event."
    raise DeclinedError(cause, *(replace(found, level=level) for level in marker.levels[::-1][:3]))


class _Design:
    """One analysis, and the rows that it would use."""

    def __init__(self, analysis: Analysis, table: DataTable) -> None:
        self.asked, self.analysis, self.table = analysis, analysis, table
        self.chosen = select(table.frame, analysis)
        tested = analysis.outcome or analysis.paired
        self.rows = self.chosen.dropna(subset=analysis.terms) if tested else self.chosen
        if self.rows.empty:
            raise DeclinedError(
                "No row meets the conditions and has all the values that are needed."
            )
        sources = {name for each in analysis.derived for name in each.columns}
        spare = (v for v in table.variables.values() if v.name not in (*analysis.terms, *sources))
        self.spare = [self._column(v.name) for v in spare if not v.flaw][:MAX_SEARCHED]

    def _column(self, name: str) -> Variable:
        return Variable(name, self.rows[name], source=self.table.variables.get(name))

    def _set(self, **fields: object) -> None:
        self.analysis = replace(self.analysis, **fields)  # type: ignore[arg-type]

    def refuse_suspect_codes(self) -> None:
        analysis = self.analysis
        cleaned = select(self.table.frame, Analysis(missing=analysis.missing))
        sources = [name for name in analysis.needs if name in self.table.frame]
        suspects = [
            (name, code)
            for name in sources
            if not self.table.variables[name].is_identifier and name != analysis.weights
            for code in _suspect_codes(cleaned[name], self.table, name)
        ]
        if suspects:
            name, code = suspects[0]
            raise DeclinedError(
                f"`{name}` holds `{label(code)}`, which may be real or a code for a missing value.",
                replace(analysis, missing=(*(analysis.missing or ()), *suspects)),
                replace(analysis, missing=analysis.missing or ()),
            )

    def settled(self) -> Analysis:
        self._set(missing=self.analysis.missing or ())
        self._check_types()
        if name := self.analysis.weighted_by:
            self._check_weighting(self._column(name))
        elif self.analysis.weights is None:
            self._set(weights=self._find_weights())
        if weights := self.analysis.weights:
            counts = self._column(weights)
            if not counts.is_whole or counts.values.min() < 0:
                raise DeclinedError(f"`{weights}` must hold counts, to serve as weights.")
        if self.analysis.unit is None:
            self._set(unit=() if weights else self._find_unit())
        self._set(model=self._model())
        analysis = self.analysis
        if analysis.predictor and not analysis.unit and analysis.model == "linear":
            times = (v for v in (self._column(analysis.predictor), *self.spare) if v.is_time)
            series = (
                v.name
                for v in times
                if v.distinct == len(self.rows) > 20
                and v.name not in {t.name for t in self.table.follow_up[0]}
            )
            self._set(order=next(series, ""))
        if analysis.predictor and not (analysis.controls or analysis.within or analysis.moderator):
            splits = (v for v in self.spare if v.is_group and 1 < v.distinct <= MAX_STRATA)
            names = [v.name for v in splits if v.name not in (analysis.unit or ())]
            self._set(splits=tuple(names[:MAX_SPLITS]))
        return self.analysis

    def _check_types(self) -> None:
        analysis = self.analysis
        if repeated := analysis.repeated:
            raise DeclinedError(f"`{repeated[0]}` cannot play two parts in one analysis.")
        if analysis.unit == (analysis.predictor,) and self._column(analysis.predictor).is_group:
            raise DeclinedError(
                f"`{analysis.predictor}` cannot be both the unit and the predictor."
            )
        if analysis.controls and not analysis.predictor:
            raise DeclinedError(
                "There is no comparison to adjust.", replace(self.asked, controls=())
            )
        for name in filter(None, (analysis.predictor, analysis.moderator, *analysis.controls)):
            column = self._column(name)
            coded = column.is_numeric and (column.distinct == 2 or column.is_identifier)
            if coded and name not in analysis.factors:
                self._set(factors=(*self.analysis.factors, name))
        if analysis.paired and not all(self._column(name).is_numeric for name in analysis.columns):
            raise DeclinedError("Only columns of numbers can be compared row by row.")
        if analysis.outcome:
            self._check_outcome()

    def _check_outcome(self) -> None:
        analysis = self.analysis
        outcome = self.table.variables.get(analysis.outcome) or self._column(analysis.outcome)
        if analysis.missing:
            outcome = Variable(
                outcome.name, select(self.table.frame, replace(analysis, filters=()))[outcome.name]
            )
        if outcome.kind == "date" or (
            outcome.is_identifier and outcome.is_numeric and not analysis.derived
        ):
            raise DeclinedError(f"`{outcome.name}` is a date or an identifier, and no measurement.")
        is_share = outcome.kind == "binary" and 0 < (analysis.reference or 0) < 1
        numeric = analysis.event or (analysis.reference is not None and not is_share)
        if numeric and not outcome.is_numeric:
            raise DeclinedError(f"`{outcome.name}` does not hold numbers.")
        measured = outcome.is_numeric and not (
            outcome.is_whole and outcome.values.between(0, 2).any()
        )
        if outcome.kind == "binary" and not numeric and (analysis.level or not measured):
            self._set(level=analysis.level or _happening(outcome))
        coded = outcome.is_group and not (measured or outcome.kind == "binary" or analysis.is_test)
        if outcome.is_numeric and not numeric and (self.analysis.level or coded):
            self._set(factors=tuple(dict.fromkeys((*self.analysis.factors, outcome.name))))

    def _is_factor(self, name: str) -> bool:
        return name in self.analysis.factors or self.rows[name].dtype.kind not in "fM"

    # Counts.

    def _check_weighting(self, weights: Variable) -> None:
        analysis = self.analysis
        if not weights.is_numeric or weights.values.min() < 0 or not weights.values.sum():
            raise DeclinedError(f"`{weights.name}` must hold amounts, to serve as weights.")
        plain = analysis.outcome and not (analysis.is_test or analysis.event or analysis.weights)
        if not plain or analysis.statistic != "mean" or self._is_factor(analysis.outcome):
            cause = f"It can weight by `{weights.name}` only the mean of a number, with no test."
            raise DeclinedError(cause, replace(self.asked, weighted_by=""))

    def _find_weights(self) -> str:
        """In a table of counts, each row is a different combination of the other columns."""
        for column in self.spare:
            name = set(column.words)
            if column.is_numeric and (
                all(name & each for each in _SAMPLING) or name & {"pweight", "perwt"}
            ):
                raise DeclinedError(
                    f"`{column.name}` looks like sampling weights, which it cannot use.",
                    replace(self.asked, weights=""),
                )
        counts = [v for v in self.spare if v.is_whole and v.values.min() >= 0 and v.distinct > 1]
        counts = [
            v for v in counts if not v.is_row_number and not v.is_identifier and not v.is_time
        ]
        named = [
            v for v in counts if v.words and {v.words[0], v.words[-1]} & words.vocabulary("counts")
        ]
        for column in named or [
            v for v in counts if not v.is_few or v.values.max() > v.distinct + 1
        ]:
            every = self.table.variables.values()
            others = [v for v in every if v.name != column.name and not v.is_row_number]
            coarse = all(
                v.kind != "number" or (v.is_whole and 2 * v.distinct <= len(v.values))
                for v in others
            )
            distinct = not self.table.frame.duplicated([v.name for v in others]).any()
            plain = " ".join(column.words) in ("count", "counts", "freq", "frequency")
            categorical = bool(self.analysis.outcome) and self._is_factor(self.analysis.outcome)
            sole = len(named) == 1 and len(column.words) == 1
            if sole and distinct and (coarse or len(others) == 1):
                return column.name
            full = math.prod(v.distinct for v in others) <= 2 * len(self.table.frame)
            crossed = full and distinct and categorical and not any(v.is_identifier for v in others)
            if (crossed and len(others) > 1) or (
                plain and len(others) <= 4 and (coarse or categorical)
            ):
                raise DeclinedError(
                    f"`{column.name}` may say how many cases each row stands for, or may not.",
                    replace(self.asked, weights=column.name),
                    replace(self.asked, weights=""),
                )
        return ""

    # Units.

    def _is_constant(self, name: str, unit: list[str]) -> bool:
        return bool(self.rows.groupby(unit)[name].nunique().max() <= 1)

    def _find_unit(self) -> tuple[str, ...]:
        analysis, predictor = self.analysis, self.analysis.predictor
        repeated = [
            v
            for v in self.spare
            if 2 < v.distinct < v.values.count() and v.values.count() > 0.9 * len(self.rows)
        ]
        # Where hardly any name comes twice, two schools or dishes merely share it.
        namesakes = [v for v in repeated if not v.is_numeric and v.distinct > 0.95 * len(self.rows)]
        repeated = [v for v in repeated if v not in namesakes or "id" in v.words]
        named = [v for v in repeated if v.is_identifier]
        subjects = [v for v in named if not v.is_named("clusters")]
        if not predictor:
            return tuple(v.name for v in sorted(subjects, key=lambda v: -v.distinct)[:1])
        tested = analysis.moderator or predictor
        levels = self.rows[tested].nunique()
        nested = [
            v
            for v in repeated
            if self._is_constant(tested, [v.name])
            and (v.distinct > levels or not self._is_factor(tested))
        ]
        if assigned := [v for v in nested if v in named]:
            return (min(assigned, key=lambda v: v.distinct).name,)
        if candidates := subjects or [v for v in named if v.distinct >= 8]:
            unit = max(candidates, key=lambda v: v.distinct)
            self._refuse_reused(unit)
            return (unit.name,)
        for column in repeated:
            blocks = column.kind == "category" or column.is_time or column in named
            whole = self._is_factor(predictor) and column.distinct * levels == len(self.rows)
            if blocks and whole and not self.rows.duplicated([column.name, predictor]).any():
                return (column.name,)
        for column in nested:
            fewest = max(3, levels * self._is_factor(tested))
            shared = fewest < column.distinct <= len(self.rows) / 2
            if column.kind == "category" and not column.is_time and shared:
                raise DeclinedError(
                    f"Rows that share a `{column.name}` also share their `{tested}`, so they "
                    "may not be independent.",
                    replace(self.asked, unit=(column.name,)),
                    replace(self.asked, unit=()),
                )
        return ()

    def _refuse_reused(self, unit: Variable) -> None:
        """No mouse has two genotypes, so the numbering may start again in each."""
        for name in filter(None, (self.analysis.predictor, self.analysis.moderator)):
            if self._column(name).is_named("traits") and not unit.is_named("clusters"):
                both = self.rows.groupby(unit.name)[name].nunique() > 1
                if both.mean() > 0.5:
                    raise DeclinedError(
                        f"The same `{unit.name}` occurs with more than one `{name}`, so it may "
                        "be numbered anew in each, or may pair them.",
                        replace(self.asked, unit=(name, unit.name)),
                        replace(self.asked, unit=(unit.name,)),
                    )

    # The model.

    def _model(self) -> Model:
        analysis, unit = self.analysis, list(self.analysis.unit or ())
        if analysis.paired:
            self._set(averaged=bool(unit))
            return "paired" if len(analysis.columns) == 2 else "linear"
        if analysis.event:
            return "survival"
        if not analysis.outcome:
            return "describe"
        numeric = not self._is_factor(analysis.outcome)
        fixed = bool(unit) and all(
            self._is_constant(name, unit) for name in analysis.terms[numeric:]
        )
        if not analysis.predictor:
            constant = bool(unit) and self._is_constant(analysis.outcome, unit)
            averaged = constant or (fixed and analysis.reference is not None)
            if unit and analysis.is_test and not (numeric or constant):
                raise DeclinedError(
                    "It has no test of a share among rows that are not independent."
                )
            self._set(averaged=averaged and not analysis.weighted_by)
            return "describe"
        grouped = self._is_factor(analysis.predictor)
        simple = grouped and not analysis.controls and not analysis.moderator
        if simple and not unit and numeric and self.rows[analysis.predictor].is_unique:
            self._set(within=analysis.predictor, predictor="")
            return "describe"
        if numeric:
            return self._numeric_model(unit, fixed=fixed, simple=simple)
        self._set(averaged=fixed)
        if simple and (fixed or not unit) and (analysis.level or not analysis.within):
            return "counts"
        if not analysis.level:
            raise DeclinedError(
                f"It has no regression for the many levels of `{analysis.outcome}`."
            )
        if analysis.mixed:
            clustered = replace(self.asked, mixed=False)
            raise DeclinedError("Its mixed model needs an outcome that is a number.", clustered)
        return "logistic"

    def _numeric_model(self, unit: list[str], *, fixed: bool, simple: bool) -> Model:
        analysis = self.analysis
        if unit and simple and not fixed and self.rows[analysis.predictor].nunique() == 2:
            both = self.rows.groupby(unit)[analysis.predictor].nunique() == 2
            pairs = len(self.rows) == 2 * len(both) and both.all()
            layered = analysis.within and not self._is_constant(analysis.within, unit)
            if pairs or (both.mean() >= 0.8 and not analysis.mixed and not layered):
                self._set(averaged=True)
                return "paired"
        if analysis.mixed:
            return "mixed"
        # With many units, a regression keeps each row and clusters the errors.
        few = bool(unit) and self.rows.groupby(unit).ngroups < MANY_UNITS
        self._set(averaged=fixed and (simple or few))
        if simple and (fixed or not unit):
            return "means"
        alone = not (analysis.controls or analysis.moderator or analysis.within)
        if analysis.statistic == "median" and (simple or not alone):
            raise DeclinedError(
                "It has no regression for a median.", replace(self.asked, statistic="mean")
            )
        return "linear"


def _happening(outcome: Variable) -> str:
    """The level whose share is modelled, where the question names none."""
    first, second = outcome.levels
    like = [
        level
        for level in outcome.levels
        if any(words.are_alike(a, b) for a in words.texts(level)[:1] for b in outcome.words)
    ]
    negative = {*words.texts(second)[:1]} & words.vocabulary("negating")
    return outcome.affirmative or (like[0] if len(like) == 1 else first if negative else second)


def _suspect_codes(values: pd.Series, table: DataTable, name: str) -> list[float]:
    """Values such as -99 and 999 that lie well apart from all the others."""
    if values.dtype.kind != "f":
        return []
    found = set(values.dropna().unique())
    if table.spec(table.columns).share < 1:  # The sample may lack them.
        found |= {
            end
            for end in (table.columns[name].min, table.columns[name].max)
            if isinstance(end, float) and end in _SUSPECTS
        }
    rest = pd.Series(sorted(found - _SUSPECTS), dtype=float)
    if rest.empty:
        return []
    low, high = rest.min(), rest.max()
    reach = max(high - low, 2) / 2
    codes = (code for code in found & _SUSPECTS if code != -1 or (low >= 0 and high > 2))
    return sorted(
        float(c)
        for c in codes
        if c > high + reach
        or c < low - reach
        or (c < 0 <= low and c not in (-1, -9))
        or (c < 0 <= low and (rest % 1 == 0).all())
    )
