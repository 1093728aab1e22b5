"""Whether words give grounds for the column that the linker chose. Without any, it is a guess."""

import re
from dataclasses import replace

from workings.baseline import words
from workings.baseline.catalogue import Variable
from workings.baseline.language.marks import CONDITIONAL, Mark
from workings.baseline.language.names import Spelling
from workings.baseline.language.network import known
from workings.baseline.language.sentence import Sentence
from workings.baseline.words import UNITS, stem

_IDLE = words.stems("beside") | words.stems("rows") | {"log", "ln", "doubl"}


def spare_words(sentence: Sentence, places: range, used: set[int]) -> tuple[str, ...]:
    """Those that are left, and that could say something of their own."""
    left = (sentence.plain[place] for place in sentence.telling(places) if place not in used)
    return tuple(word for word in left if stem(word) not in _IDLE)


def with_spare_words(sentence: Sentence, mark: Mark, variable: Variable, used: set[int]) -> Mark:
    """They are a fault if they make another quantity, or pick other rows. `used` gave a level."""
    name, plain = sentence.spellings(variable, mark.places)[0], sentence.plain
    used = used | (name.used if name.is_recognisable else set())
    digits = re.sub(r"\D", "", variable.name) or "x"  # "PM2.5" may be `pm25`.
    numbers = [plain[n] for n in mark.places if n not in used and plain[n][-1].isdigit()]
    stray = not all(number.replace(".", "").endswith(digits) for number in numbers)
    if stray and not (name.is_literal or mark.form in CONDITIONAL):
        return replace(mark, fault=f"It could not use the number in `{mark.said}`.")
    if (name.is_literal and "(" in mark.said) or mark.form == "time":
        return mark
    spare = spare_words(sentence, mark.places, used)
    weighty = words.vocabulary("changing") - {"percent", "pct"}
    if plain[mark.places[-1]] in UNITS:
        weighty -= {"per"}
    if not sentence.amounts(mark.places):  # Beside a number, "low" only says what that amounts to.
        weighty |= words.vocabulary("picking")
    unused = ", ".join(f"`{word}`" for word in spare if word in weighty)
    if unused and variable.name not in sentence.table.timing:
        return replace(mark, fault=f"It could not use {unused}.", form="plain")
    comparatives = [word for word in spare if mark.form[0] in "<>" and word.endswith("er")]
    grammar = [*comparatives, *re.findall(r"(\w+)'t", mark.said)]
    return replace(mark, spare=tuple(word for word in spare if word not in grammar))


def is_grounded(sentence: Sentence, mark: Mark, variable: Variable) -> bool:
    name, level = sentence.spellings(variable, mark.places)
    others = (sentence.spellings(each, mark.places)[0] for each in sentence.columns)
    if "(" in mark.said and not name.is_literal and not level.is_literal:
        bracket = sentence.plain.index("(", mark.places[0])
        if any(each.is_literal and min(each.places) > bracket for each in others):
            return False
    if (name.is_literal and "(" in mark.said) or (level.score >= 0.45 and level.is_recognisable):
        return True
    if name.is_recognisable:
        return not (
            _is_chance(mark, variable, name) or _names_another(sentence, mark, variable, name)
        )
    spare = spare_words(sentence, mark.places, set())
    mentioned, explained = sentence.remarks[variable]
    if spare and explained >= {stem(spare[-1])}:
        return True
    times, events = sentence.table.follow_up
    if mark.role in ("y", "time", "event") and any([variable] == each for each in (times, events)):
        return True
    if mark.form == "time":
        return variable.is_time
    # "Those over 50", "at 5 mg" and "it" go by what else is said, or by the column's unit.
    nearby = max(mentioned, *(s.score for s in sentence.spellings(variable, sentence.everywhere)))
    if amounts := sentence.amounts(mark.places):
        return nearby > 0.6 or (not spare[1:] and _suits(variable, *amounts[-1]))
    is_other_side = variable.kind == "binary" and mark.role in ("x", "modifier", "each")
    return nearby > 0.6 and (not spare or is_other_side)


def _is_chance(mark: Mark, variable: Variable, name: Spelling) -> bool:
    """As "sitting" is for `deposit`, or "heavier pups" for a column that numbers the pups."""
    is_word = len(variable.words) == 1 and variable.words[0] in known("words")
    if is_word and name.covered <= 0.5 and name.hits[0].start:
        return True
    low, high = variable.span
    counted = (
        variable.is_whole and variable.distinct == high - low + 1 > 20 and not variable.is_time
    )
    if (counted or variable.kind == "category") and not variable.repeats:
        return not name.is_all_of(mark.places)
    measured = mark.role == "y" or mark.form[0] in "<>"
    return measured and variable.is_identifier and len(name.places) < len(mark.places)


def _names_another(sentence: Sentence, mark: Mark, variable: Variable, name: Spelling) -> bool:
    """Whether the words may as well be for another quantity, in the table or not."""
    spare = spare_words(sentence, mark.places, name.used)
    said = {*map(stem, sentence.plain)} | sentence.title | words.stems("beside")
    said |= {*UNITS, "min", "pct", "avg", "num"}
    lacking = [w for w in name.lacking if len(w) > 2 and w.isalpha() and stem(w) not in said]
    unspelled = (1 - name.covered) * len(variable.name) * (len(variable.words) == 1)
    if spare and (lacking or unspelled >= 3):  # "April temperature" is not `jantemp`.
        return True
    whole = sentence.spellings(variable, sentence.everywhere)[0].score
    initial = {n for hit in name.hits if hit.quality < 0.4 for n in hit.places}
    for other in (each for each in sentence.columns if each is not variable):
        own, everywhere = (
            sentence.spellings(other, each)[0] for each in (mark.places, sentence.everywhere)
        )
        if own.is_literal and own.places <= initial:
            return True  # "Emotional support" may be `emotional`, and not `esupport`.
        rivals = own.places & name.places and len(own.places) >= len(name.places)
        if rivals and own.score > name.score + 0.3:
            return True
        # "Weight at birth" and "are the babies heavier" may be `bwt`, and not `weight`.
        longer = [e for e in (own, everywhere) if e.places > name.places and e.covered == 1]
        longer = [e for e in longer if {*e.hits[-1].places} & name.places and e.score > 0.5]
        extra = (n for each in longer for n in each.places - name.places)
        more = [
            sentence.plain[n] for n in extra if abs(n - mark.places[0]) < 4 or not name.is_literal
        ]
        if any(word in spare or stem(word) in words.stems("rows") for word in more):
            return True
        fuller = own.lacking and everywhere.score > max(0.9, whole + 0.2)
        if lacking and fuller and own.places >= name.places:
            return True  # "Petal length to width" is not of `SepalWidth`.
    return False


def _suits(variable: Variable, amount: str, unit: str) -> bool:
    """Whether a number alone points to the column."""
    if re.fullmatch(words.DATE, amount):
        return variable.kind == "date"
    low, high = variable.span
    if unit and unit in (variable.unit, *map(UNITS.get, variable.words)):
        return True
    if "age" in variable.words or variable.name.casefold().startswith("age"):
        return unit in ("", "years")
    is_year = 1700 < low <= float(amount) <= high < 2200
    return is_year or (variable.is_time and unit in ("days", "weeks", "months", "years", "hours"))
