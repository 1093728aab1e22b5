"""One name for a quantity that has two columns, such as `sbp_before` and `sbp_after`."""

import re
from dataclasses import replace

from workings.baseline.catalogue import DataTable, DeclinedError, Variable
from workings.baseline.formula import derive
from workings.baseline.language.marks import Mark
from workings.baseline.language.sentence import Sentence
from workings.baseline.routines.analysis import Analysis

_OCCASIONS = {
    "before": "after", "pre": "post", "start": "end", "initial": "final", "baseline": "followup",
}  # fmt: skip
_CHANGE = r"(?i)\b(?:chang|gain|improv|increas|decreas|drop|fall|fell|rise|rose|los[est]|gr[eo]w)"


def as_change(sentence: Sentence, marks: list[Mark]) -> list[Mark]:
    """Such an outcome is the change, if the sentence speaks of one. Otherwise it is declined."""
    outcomes = [mark for mark in marks if mark.role in ("y", "pair")]
    mark, table = outcomes[0] if len(outcomes) == 1 else None, sentence.table
    if not (mark and mark.variable and (both := _occasions(mark.variable, table))):
        return marks
    first, last = (sentence.spellings(each, mark.places)[0] for each in both)
    told_apart = first.places != last.places or max(first.score, last.score) > 0.9
    if told_apart or any(m.variable in both for m in marks if m is not mark):
        return marks
    change = derive(table, "difference", *both[::-1])
    predictors = [m.variable for m in marks if m.role == "x" and m.variable and m.form != "time"]
    if mark.form != "plain" or not re.search(_CHANGE, sentence.text):
        plain = len(marks) == 2 and predictors and not predictors[0].derived
        offers = (
            Analysis(each.name, predictors[0].name, derived=each.derived, table=table.key)
            for each in ((*both[::-1], change) if plain else ())
        )
        raise DeclinedError(f"`{mark.said}` could be either of two columns.", *offers)
    # The passing of time is in the change, so whatever that depends on is a predictor.
    kept = [m for m in marks if m is not mark and m.form != "time"]
    kept = [replace(m, role="x") if m.role == "modifier" and not predictors else m for m in kept]
    return [replace(mark, role="y", variable=change, fault=""), *kept]


def _occasions(variable: Variable, table: DataTable) -> tuple[Variable, Variable] | None:
    named = {name.casefold(): v for name, v in table.variables.items() if v.kind == "number"}
    own = variable.name.casefold()
    for early, late in _OCCASIONS.items():
        for first, last in ((own, own.replace(early, late)), (own.replace(late, early), own)):
            if first != last and first in named and last in named:
                return named[first], named[last]
    return None
