"""The condition that some words put on a column. Code reads the numbers, levels and negations."""

import calendar
import re
from dataclasses import replace
from typing import cast

import pandas as pd

from workings.baseline import words
from workings.baseline.catalogue import DeclinedError, Variable
from workings.baseline.formula import checked_condition
from workings.baseline.language.marks import Mark
from workings.baseline.language.names import level_names
from workings.baseline.language.sentence import Sentence
from workings.baseline.routines.analysis import Comparison, Condition
from workings.baseline.routines.sample import holds, label

_OPPOSITE: dict[Comparison, Comparison] = {"==": "!=", "<": ">=", ">": "<="}
_OPPOSITE |= {second: first for first, second in _OPPOSITE.items()}
_MONTHS = {name.lower(): str(number) for number, name in enumerate(calendar.month_name) if name}
_LESS = (
    "below|under|before|less|fewer|lower|earlier|younger|lighter|shorter|smaller|colder|cooler|"
    "cheaper|slower|thinner|narrower|shallower|closer|nearer|weaker|quieter|poorer"
)
_MORE = r"above|over|after|beyond|past|more|exceed\w*|upwards?|up|plus|\w+er(?= than|$)"
# The first that fits counts.
_SIGNS: dict[Comparison, str] = {
    "<=": rf"<=|≤|at most|up to|until|through|within|(?:or|and) (?:{_LESS})",
    ">=": rf">=|≥|\+|at least|since|onwards?|on$|reach\w*|(?:or|and) (?:{_MORE}|\w+er)",
    "<": rf"<|prior to|pre|sub|{_LESS}",
    ">": rf">|post|any|ever|some|at all|positive|{_MORE}",
}
_ENDS = {"lowest": 0, "smallest": 0, "highest": -1, "largest": -1, "last": -1, "final": -1}


def negated(condition: Condition, variable: Variable) -> Condition:
    if variable.kind == "binary" and condition.comparison == "==" and len(condition.values) == 1:
        (other,) = set(variable.levels) - {label(condition.values[0])}
        return replace(condition, values=(variable.value(other),))
    return replace(condition, comparison=_OPPOSITE[condition.comparison])


def meets(variable: Variable, condition: Condition) -> pd.Series:
    """For each value that is not missing."""
    return holds(variable.values.dropna().to_frame(variable.name), condition)


class Phrase:
    """The words of one mark, as a condition on one column."""

    def __init__(self, sentence: Sentence, mark: Mark, variable: Variable) -> None:
        self.sentence, self.mark, self.variable = sentence, mark, variable
        self.name = sentence.spellings(variable, mark.places)[0]
        self.named = {n for hit in self.name.hits if hit.quality > 0.75 for n in hit.places}
        self.said = {sentence.plain[place] for place in mark.places}
        self.used: set[int] = set()
        """The places of the words that have given a level."""

    def conditions(self) -> tuple[Condition, ...]:
        """They all hold. None are returned if the words only name the column."""
        variable, mark, amounts = self.variable, self._sided(), self._amounts()
        measured = variable.is_numeric or variable.kind == "date"
        if mark.form not in ("==", "!=") and measured:
            return self._limits(amounts)
        levels = self._spelled() or self._stated() or amounts * measured or self._end()
        if not levels and variable.affirmative:
            levels = [variable.affirmative]
        if not levels:
            return self._unspelled()
        # A level such as "<25" or "40-49" may be named as a limit.
        if mark.form not in ("==", "!=") and not re.search(r"[<>+]|\d\D+\d", "".join(levels)):
            raise self._no_level()
        condition = checked_condition(variable, "==", levels)
        condition = negated(condition, variable) if mark.form == "!=" else condition
        if mark.role != "event" and self._negations() != (mark.form == "!="):
            raise DeclinedError(f"It cannot tell which side of `{variable.name}` is `{mark.said}`.")
        return (condition,)

    def _amounts(self) -> list[str]:
        variable, plain = self.variable, self.sentence.plain
        free = [n for n in self.mark.places if n not in self.named or plain[n] in words.UNITS]
        amounts = self.sentence.amounts(free)
        if variable.words == ("month",) and variable.is_numeric and not amounts:
            return [_MONTHS[plain[n]] for n in free if plain[n] in _MONTHS]
        own = variable.measured_in
        if stray := next((unit for _, unit in amounts if own and unit not in ("", own)), None):
            raise DeclinedError(f"`{variable.name}` is in {own}, and the question has {stray}.")
        return list(dict.fromkeys(text for text, _ in amounts))

    def _limits(self, amounts: list[str]) -> tuple[Condition, ...]:
        """They must divide the column's values, as they do in the right unit."""
        variable, form, said = self.variable, self.mark.form, self.mark.said
        if not amounts and form == ">" and variable.span[0] == 0 and self._says_any():
            amounts = ["0"]
        signs: list[Comparison] = [">=", "<="] if form == ".." else [cast(Comparison, form)]
        if len(amounts) != len(signs) or (form != ".." and form != self._sign()):
            raise DeclinedError(f"It finds no limit on `{variable.name}` in `{said}`.")
        pairs = zip(signs, amounts, strict=True)
        found = tuple(checked_condition(variable, sign, [text]) for sign, text in pairs)
        met = [meets(variable, each) for each in found]
        if not all(each.any() for each in met) or (len(met) == 1 and met[0].all()):
            raise DeclinedError(f"`{said}` does not divide the values of `{variable.name}`.")
        return found

    def _sign(self) -> str:
        """The comparison as the words give it, which the network's must match."""
        start = self.mark.places[0]
        text = " ".join(self.sentence.plain[max(0, start - 1) : self.mark.places.stop])
        for sign, pattern in _SIGNS.items():
            if found := re.search(rf"(?<!\S)(?:{pattern})(?!\S)", text):
                negated = re.search(r"(?:\bno|\bnot|\bt|never) (?:\w+ )?$", text[: found.start()])
                return _OPPOSITE[sign] if negated else sign
        return ""

    def _spelled(self) -> list[str]:
        """The levels that the words spell, each from words of its own."""
        names, places = level_names(self.variable), self.mark.places
        spelled = {level: self.sentence.best(each, places) for level, each in names.items()}
        fitting = {
            level: each
            for level, each in spelled.items()
            if each.covered >= 0.5
            and (each.is_recognisable or each.covered == 1)
            and (each.score > 0.8 or (each.score >= 0.3 and each.places - self.named))
        }
        found, listed = dict[str, int](), self.said & {"and", "or", ",", "vs", "versus"}
        for level, best in sorted(fitting.items(), key=lambda item: -item[1].rank):
            if best.places & self.used or (found and not (listed and best.score > 0.7)):
                continue
            rivals = (each for other, each in spelled.items() if other != level)
            tied = any(
                r.places >= best.places
                if best.lacking
                else r.places & best.places and r.rank > best.rank - 0.1
                for r in rivals
            )
            # "Professors" is no way to tell `Prof` from `AsstProf` and `AssocProf`.
            everyone = len(places) == 1 and all(each.score > 0.3 for each in spelled.values())
            if tied or (everyone and len(spelled) > 2 and not best.is_literal):
                name = self.variable.name
                raise DeclinedError(f"`{self.mark.said}` fits several levels of `{name}`.")
            found[level] = min(best.places)
            self.used |= best.places
        return sorted(found, key=found.__getitem__)

    def _stated(self) -> list[str]:
        """As in "(trt 2)" or "(smoker = no)", which stands whatever comes before it."""
        stated = re.search(r"(?:[=(]|\bis|\(\w+ ) *([\w.]+)\)?$", self.mark.said)
        found = [v for v in self.variable.levels if stated and v.casefold() == stated[1].casefold()]
        self.used |= {*self.mark.places[0 if "(" in self.said else -1 :]} if found else set()
        return found

    def _end(self) -> list[str]:
        """As in "the lowest dose"."""
        ends = {n: _ENDS[w] for n in self.mark.places if (w := self.sentence.plain[n]) in _ENDS}
        if len(ends) != 1 or not (self.variable.is_numeric and self.variable.is_few):
            return []
        self.used |= ends.keys()
        return [self.variable.levels[end] for end in ends.values()]

    def _unspelled(self) -> tuple[Condition, ...]:
        """As in "no eggs" and "any eggs", or else only the column's name."""
        variable, mark, negations = self.variable, self.mark, self._negations()
        nothing = [level for level in variable.levels if level.casefold() == "none"]
        nothing += ["0"] if variable.span[0] == 0 else []
        # "No score" may be a missing one.
        if nothing and negations == 1 and mark.form == "==" and not variable.values.hasnans:
            return (checked_condition(variable, "==", nothing),)
        if nothing and not negations and self._says_any():
            return (checked_condition(variable, "!=", nothing),)
        only_name = self.named and self.named >= {*self.sentence.telling(mark.places)}
        only_name = only_name or (self.name.is_literal and "(" in self.said)
        if only_name and not negations and mark.form == "==" and mark.role not in ("keep", "omit"):
            return ()
        raise self._no_level()

    def _says_any(self) -> bool:
        return bool(self.said & {"any", "ever", "some"}) or "at all" in self.mark.said

    def _negations(self) -> int:
        plain, undoing = self.sentence.plain, tuple(words.vocabulary("undoing"))
        rest = [plain[n] for n in self.mark.places if n not in self.used | self.named]
        undone = (plain[n] for hit in self.name.hits if hit.quality == 0.7 for n in hit.places)
        name = self.variable.name.casefold()
        count = sum(word in words.vocabulary("negating") for word in rest)
        count += sum(word.startswith(undoing) and not name.startswith(word[:2]) for word in undone)
        count += "less" not in name and any(re.fullmatch(r"\w{3,}less", w) for w in self.said)
        if not count and self.mark.form == "!=" and self.variable.affirmative:
            return any(re.match("un(?!der|i)|control", word) for word in rest)
        return count

    def _sided(self) -> Mark:
        """An event's code is for the event or for none, as the words say. Else the network does."""
        mark, places = self.mark, self.mark.places
        if mark.role != "event":
            return mark
        own = {self.sentence.plain[n] for n in places if n not in self.named}
        after = self.sentence.plain[places.stop : places.stop + 2]
        denied = own & words.vocabulary("negating")
        unharmed = words.vocabulary("unharmed") & {*own, *after}
        if denied and "censored" in unharmed:
            raise DeclinedError(f"It cannot tell whether `{mark.said}` is the event.")
        if denied or unharmed or "still" in own:
            return replace(mark, form="!=")
        return replace(mark, form="==") if own & words.vocabulary("events") else mark

    def _no_level(self) -> DeclinedError:
        name, said = self.variable.name, self.mark.said
        if self.variable.is_numeric and self.variable.is_group:
            example = "(1 = male, 2 = female)"
            return DeclinedError(f"`{name}` holds codes. Say which is `{said}`, as in {example}.")
        return DeclinedError(f"It finds no value of `{name}` for `{said}`.")
