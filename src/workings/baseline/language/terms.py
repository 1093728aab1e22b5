"""An analysis while it is put together, and the part that each marked column takes in it."""

from dataclasses import dataclass, replace
from typing import Any

from workings.baseline.catalogue import DataTable, DeclinedError, Variable
from workings.baseline.formula import indicator
from workings.baseline.language.conditions import meets, negated
from workings.baseline.language.marks import Mark
from workings.baseline.routines.analysis import MAX_STRATA, Analysis, Condition
from workings.baseline.routines.sample import label

_LISTS = ("controls", "filters", "derived", "factors", "described")
_SINGLES = ("within", "unit", "mixed", "weights", "weighted_by")


class SenselessError(DeclinedError):
    """The marks make no question, so they are unlikely to be the right ones."""


class UnfoundError(DeclinedError):
    """A mark has no column or level. Either the table lacks it, or the words are wrongly marked."""


@dataclass(frozen=True)
class Party:
    """The marks that give one column one role."""

    variable: Variable
    marks: tuple[Mark, ...] = ()

    @property
    def choices(self) -> list[tuple[Condition, ...]]:
        return list(dict.fromkeys(mark.conditions for mark in self.marks if mark.conditions))

    def misplaced(self) -> SenselessError:
        said = self.marks[0].said if self.marks else self.variable.name
        return SenselessError(f"It could not tell what part `{said}` plays in the question.")


@dataclass
class Draft:
    """An analysis that can be changed. It remembers how each of its columns is derived."""

    table: DataTable
    analysis: Analysis

    def set(self, **fields: Any) -> Analysis:
        self.analysis = replace(self.analysis, table=self.table.key, **fields)
        return self.analysis

    def extend(self, name: str, *items: object) -> None:
        self.set(**{name: tuple(dict.fromkeys((*getattr(self.analysis, name), *items)))})

    def use(self, variable: Variable) -> str:
        self.extend("derived", *variable.derived)
        return variable.name

    def add(self, setting: Analysis) -> Analysis:
        """Takes on the rows, controls, unit, weights and event of another."""
        limited = {(c.column, c.comparison): c for c in self.analysis.filters}
        for each in setting.filters:
            if (
                each.comparison != "!="
                and limited.get((each.column, each.comparison), each) != each
            ):
                raise DeclinedError(f"The rows are already picked by `{each.column}`.")
        for name in _LISTS:
            self.extend(name, *getattr(setting, name))
        self.set(**{name: getattr(setting, name) for name in _SINGLES if getattr(setting, name)})
        self._refuse_trials()
        unit = self.analysis.unit
        held = unit and unit[0] in self.analysis.controls and self.table.variables[unit[0]]
        if held and held.distinct <= MAX_STRATA:
            self.set(unit=())  # As a block, it is allowed for.
        analysis, times = self.analysis, [time.name for time in self.table.follow_up[0]]
        if setting.event and analysis.outcome in ("", *times) and not analysis.columns:
            level = analysis.level * (analysis.event == setting.event)
            if level and setting.level not in ("", level):
                raise DeclinedError(f"It is told two values of `{setting.event}` for the event.")
            self.set(event=setting.event, level=setting.level or level)
        return self.set(controls=tuple(c for c in analysis.controls if c != analysis.predictor))

    def _refuse_trials(self) -> None:
        """In "y of n seeds germinated", `n` does not say how many cases have that `y`."""
        names = (self.analysis.outcome, self.analysis.weights or "")
        events, trials = map(self.table.variables.get, names)
        if not (events and trials and events.is_whole) or events.is_few:
            return
        if not (events.values > trials.values).any():
            raise DeclinedError(f"`{events.name}` may count events out of `{trials.name}`.")

    def swap(self, old: str, new: Variable | None) -> Analysis | None:
        """Puts a column, or none, in the place of another. None if nothing is left to test."""
        for role in ("outcome", "predictor", "moderator", "within"):
            if getattr(self.analysis, role) == old:
                if not new and role != "within":
                    return None
                self.set(level=self.analysis.level * (role != "outcome"))
                self.set(**{role: self.use(new) if new else ""})
        controls = (
            name if name != old else new and self.use(new) for name in self.analysis.controls
        )
        return self.set(controls=tuple(filter(None, controls)))

    # The setting.

    def keep(self, party: Party) -> None:
        """Filters the rows. Several levels of one column are alternatives."""
        variable, merged = party.variable, dict[object, Condition]()
        choices, omit = party.choices, party.marks[0].role == "omit"
        if not choices and variable.affirmative:
            choices = [(Condition(variable.name, "==", (variable.value(variable.affirmative),)),)]
        if not choices:
            raise party.misplaced()
        if omit and any(len(choice) > 1 for choice in choices):
            raise DeclinedError(f"It cannot leave out a range of `{variable.name}`.")
        for each in (negated(c, variable) if omit else c for choice in choices for c in choice):
            key = each.comparison if each.comparison in ("==", "!=") else each
            values = dict.fromkeys((*merged.get(key, each).values, *each.values))
            merged[key] = replace(each, values=tuple(values))
        self.use(variable)
        self.extend("filters", *merged.values())

    def adjust(self, party: Party) -> None:
        variable, mark = party.variable, party.marks[0]
        if variable.is_identifier and variable.distinct > MAX_STRATA:
            self.set(unit=(variable.name,))
            return
        if len(party.choices) == 1 and party.choices[0][0].comparison not in ("==", "!="):
            variable = self._test(party)
        self.extend("controls", self.use(variable))
        grouped = variable.is_group or mark.role == "block" or mark.form == "groups"
        self.extend("factors", *[variable.name] * (grouped and variable.kind == "number"))

    def stratify(self, party: Party) -> None:
        if party.variable.is_identifier and party.variable.distinct > MAX_STRATA:
            self.set(unit=(party.variable.name,))
        elif self.analysis.within or not (party.variable.is_few or party.choices):
            raise DeclinedError(f"It cannot repeat the analysis for each `{party.variable.name}`.")
        else:
            self.set(within=self.term(party))

    def weigh(self, party: Party) -> None:
        counts = party.variable.is_whole and party.variable.is_named("counts")
        self.set(**{"weights" if counts else "weighted_by": self.use(party.variable)})

    def mark_event(self, party: Party) -> None:
        variable, level = party.variable, ""
        for condition, *_ in party.choices:
            if condition.comparison == "==" and len(condition.values) == 1:
                level = label(condition.values[0])
            elif condition.comparison == "==":
                variable = self._test(party)
            elif len(others := {*variable.levels} - {*map(label, condition.values)}) == 1:
                level = others.pop()  # With more, some of them may be censored too.
        self.set(event=self.use(variable), level=level)

    # The terms.

    def _test(self, party: Party) -> Variable:
        """The column that says whether a row meets the party's first condition."""
        condition, *more = party.choices[0]
        if more:
            raise DeclinedError(f"It takes a range of `{party.variable.name}` only to pick rows.")
        return indicator(self.table, party.variable, condition)

    def outcome(self, party: Party) -> Variable:
        variable = party.variable
        if party.choices and variable.kind == "binary":
            self.set(level=label(party.choices[0][0].values[0]))
        elif len(party.choices) > 1:
            raise party.misplaced()
        elif party.choices:
            variable = self._test(party)
        self.set(outcome=self.use(variable))
        return variable

    def term(self, party: Party) -> str:
        """A predictor's name. Numbers stand for groups if the column or the question says so."""
        variable, marks = party.variable, party.marks
        conditions = [each for choice in party.choices for each in choice]
        values = list(dict.fromkeys(value for each in conditions for value in each.values))
        whole = any(not mark.conditions and mark.form != "rest" for mark in marks)
        if variable.kind == "binary" or not conditions:
            pass
        elif any(each.comparison != "==" for each in conditions):
            # "Those over 50 and those under 50" are one division.
            if len({each.values for each in conditions}) > 1 and not _divide(variable, conditions):
                raise DeclinedError(f"It divides `{variable.name}` at one value only.")
            return self.use(self._test(party))
        elif not whole or len(values) > 1:
            rest = any(mark.form == "rest" for mark in marks)
            if 1 < len(values) < variable.distinct and not rest:
                self.keep(party)
            pooled = len(conditions) == 2 and len(values) > 2
            if len(values) == 1 or pooled or (rest and len(conditions) == 1):
                return self.use(self._test(party))
        grouped = variable.is_few and any(mark.form == "groups" for mark in marks)
        if variable.kind == "number" and (grouped or conditions or variable.is_group):
            self.extend("factors", variable.name)
        return self.use(variable)


def is_empty(setting: Analysis) -> bool:
    return setting == Analysis(table=setting.table)


def _divide(variable: Variable, conditions: list[Condition]) -> bool:
    """Whether each row meets just one of two conditions, as in "none" and "at least one"."""
    met = [meets(variable, each) for each in conditions]
    return len(met) == 2 and all(met[0] != met[1])
