"""The marks of one question or instruction, gathered by column, and the setting that they give."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import cast, get_args

from workings.baseline.catalogue import DataTable, DeclinedError, Variable
from workings.baseline.formula import derive
from workings.baseline.language.grounds import spare_words
from workings.baseline.language.marks import CONDITIONAL, Mark, Role
from workings.baseline.language.methods import Stipulation
from workings.baseline.language.occasions import as_change
from workings.baseline.language.sentence import Sentence
from workings.baseline.language.terms import Draft, Party, SenselessError, UnfoundError
from workings.baseline.routines.analysis import Analysis, Operation, Statistic
from workings.core.text import clip

_COMBINING: dict[str, Operation] = {"/": "ratio", "%": "percent", "-": "difference"}
_COMPARED: tuple[Role, ...] = ("x", "modifier", "adjust", "each")
_LEAVING_OUT = (
    r"(?i)exclu|omit|drop|except|ignor|remov|discard|delet|skip|disregard|other than|n't|"
    r"\b(?:out|without|aside|apart|bar|barring|minus|besides|but|not?|rid)\b"
)
_LARGEST_LOGARITHM = 25


class Clause:
    """In `marks`, each has its column, and a computed column has one mark."""

    def __init__(self, sentence: Sentence, marks: list[Mark]) -> None:
        self.sentence, self.table = sentence, sentence.table
        self.cues = {mark.role: mark for mark in marks}
        self.refuse("cannot")
        marks = as_change(sentence, marks)
        self.marks = self._computed([self._placed(mark, marks) for mark in marks])
        self.setting = self._setting()

    @property
    def statistics(self) -> list[Statistic]:
        return [cast(Statistic, cue) for cue in self.cues if cue in get_args(Statistic)]

    @property
    def asks_whether(self) -> bool:
        opening = r"(?i)(?:^|[,:] )(?:is|are|was|were|do(?! you)|does|did)\b"
        return bool(re.search(opening, self.sentence.text))

    def refuse(self, *cues: Role) -> None:
        """Declines if it has any of these."""
        if unused := [f"`{clip(self.cues[cue].said, 60)}`" for cue in cues if cue in self.cues]:
            raise DeclinedError(f"It could not use {', '.join(unused)}.")

    def parties(self, *roles: Role) -> list[Party]:
        found: dict[str, Party] = {}
        for mark in self.marks:
            if mark.role in roles and mark.variable:
                party = found.get(mark.variable.name, Party(mark.variable))
                found[mark.variable.name] = replace(party, marks=(*party.marks, mark))
        return list(found.values())

    def _placed(self, mark: Mark, marks: list[Mark]) -> Mark:
        """Declines a fault, unless the analysis does not depend on what is in doubt."""
        sides = [m for m in marks if m.role == mark.role and m.variable and m is not mark]
        side = _nearest(mark, sides)
        if mark.form == "rest":
            if not (side and mark.role in ("x", "modifier", "each", "y")):
                raise SenselessError(f"It could not tell what `{mark.said}` is compared with.")
            return replace(mark, variable=side.variable)
        if mark.role == "omit" and not re.search(_LEAVING_OUT, self.sentence.text):
            raise DeclinedError(f"It cannot tell whether to keep `{mark.said}` or leave that out.")
        if not mark.fault or mark.role in ("told", "unit"):
            return mark
        # A column of two levels allows one comparison, whichever of them the words are for.
        own, other = mark.variable, side.variable if side and side.form in ("==", "!=") else None
        if mark.role in _COMPARED and mark.form in CONDITIONAL and own and own.kind == "binary":
            name = self.sentence.spellings(own, mark.places)[0]
            if own.is_numeric or own.affirmative or name.score > 0.6:
                return replace(mark, spare=spare_words(self.sentence, mark.places, name.places))
        if mark.role in _COMPARED and mark.form == "==" and not own and other and other.affirmative:
            return replace(mark, variable=other, spare=(mark.said,))
        raise UnfoundError(mark.fault)

    def _computed(self, marks: list[Mark]) -> list[Mark]:
        marks = [self._logged(mark) if mark.form == "log" else mark for mark in marks]
        for mark, operand in [(m, m.variable) for m in marks if m.form in _COMBINING if m.variable]:
            plain = (m for m in marks if m.role == mark.role and m.form not in _COMBINING)
            others = [m for m in plain if m.variable is not operand]
            main = _nearest(mark, others)
            if not (main and main.variable) or main.conditions:
                raise Party(operand, (mark,)).misplaced()
            made = main.variable
            if not any(operand.name in each.columns for each in made.derived):
                made = derive(self.table, _COMBINING[mark.form], made, operand)
            # The first column may be named again, as in "cases (cases out of size)".
            marks = [
                replace(m, variable=made) if m in others and m.variable is main.variable else m
                for m in marks
                if m is not mark
            ]
        roles = ("y", "x") if "logs" in self.cues else ("y",) if "relative" in self.cues else ()
        return [self._logged(m) if m.role in roles and not m.conditions else m for m in marks]

    def _logged(self, mark: Mark) -> Mark:
        """In "log wage" for `lwage`, the word is only a part of the name."""
        if not mark.variable:
            return mark
        name = self.sentence.spellings(mark.variable, mark.places)[0]
        if any(self.sentence.plain[place] == "log" for place in name.places):
            return mark
        return replace(mark, variable=_logarithm(mark.variable, self.table))

    def _setting(self) -> Analysis:
        draft = Draft(self.table, Analysis())
        worded = (m for m in self.marks if m.spare and m.role not in ("told", "time", "event"))
        draft.extend("described", *(" ".join(mark.spare) for mark in worded))
        parts: dict[Role, Callable[[Party], None]] = {
            "keep": draft.keep,
            "omit": draft.keep,
            "adjust": draft.adjust,
            "block": draft.adjust,
            "each": draft.stratify,
            "weight": draft.weigh,
            "event": draft.mark_event,
        }
        for role, take in parts.items():
            for party in self.parties(role):
                take(party)
        if units := [p.variable for p in self.parties("unit", "random") if p.variable.repeats]:
            # Of units that are nested, the widest allows for the others.
            unit = min(units, key=lambda each: (not each.is_identifier, each.distinct))
            draft.set(unit=(unit.name,), mixed="random" in self.cues)
        return draft.analysis

    def stipulations(self) -> Iterator[Stipulation]:
        for mark in self.marks:
            if mark.role in ("repeated", "unit", "random"):
                yield Stipulation(mark.said, _allows_for_repeats)
            elif mark.role in ("hazard", "time", "event"):
                yield Stipulation(mark.said, lambda a, _: bool(a.event))
            elif mark.role == "told" and mark.variable and "?" not in self.sentence.text:
                name = self.sentence.spellings(mark.variable, mark.places)[0]
                if name.score > 0.8:
                    yield Stipulation(mark.said, partial(_uses, mark.variable.name))

    def amend(self, earlier: Analysis | None) -> dict[str, Variable | None]:
        """The columns to replace, as in "use bmi instead of weight" or "take logs of both".

        Marks that only say how to take the earlier columns ask nothing new, and are used up.
        """
        old, new = ([party.variable for party in self.parties(role)] for role in ("drop", "use"))
        asked, terms = self.parties("y", "x"), earlier.terms if earlier else []
        restates = all(_source(party.variable) in terms for party in asked)
        if earlier and restates and not ("?" in self.sentence.text or self.statistics):
            new += [p.variable for p in asked if p.variable.derived and p.marks[0].form == "log"]
            if earlier.controls and re.search(r"(?i)\b(?:both|their|all)\b", self.sentence.text):
                self.refuse("logs", "relative")  # It may be meant for a control too.
            count = 2 if "logs" in self.cues else "relative" in self.cues
            sides = map(self.table.variables.get, (earlier.outcome, earlier.predictor)[:count])
            new += [_logarithm(variable, self.table) for variable in sides if variable]
            grouped = [party.variable.name for party in asked if party.marks[0].form == "groups"]
            if new or grouped:
                self.setting = replace(self.setting, factors=(*self.setting.factors, *grouped))
                self.marks, self.cues = [m for m in self.marks if m.role not in ("y", "x")], {}
        if not old and all(_source(variable) in terms for variable in new):
            return {_source(variable): variable for variable in new}
        if new and not len(new) == len(old) == 1:
            raise SenselessError("Say which one column is to take the place of which.")
        return {variable.name: next(iter(new), None) for variable in old}


def _nearest(mark: Mark, others: list[Mark]) -> Mark | None:
    return min(others, key=lambda other: abs(other.places[0] - mark.places[0]), default=None)


def _logarithm(variable: Variable, table: DataTable) -> Variable:
    """`logdose` is one already, and so is `lwage` beside `wage`."""
    name = variable.name
    named = re.search("(?i)^log|^ln|log$", name) or (name[0] == "l" and name[1:] in table.columns)
    done = named and variable.span[1] < _LARGEST_LOGARITHM
    return variable if done else derive(table, "log", variable)


def _source(variable: Variable) -> str:
    return variable.derived[0].columns[0] if variable.derived else variable.name


def _allows_for_repeats(analysis: Analysis, table: DataTable) -> bool:
    held = (table.variables.get(name) for name in analysis.controls)
    return bool(analysis.paired or analysis.unit or any(v and v.is_identifier for v in held))


def _uses(name: str, analysis: Analysis, _: DataTable) -> bool:
    return name in analysis.needs
