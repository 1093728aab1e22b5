"""How well the words of a sentence spell the name of a column or a level.

Names are clipped and run together, so a name is matched a few letters at a time: "longer heads"
spells `hdlngth`, as "hd" from "heads" and "lngth" from "length", which the glossary gives.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from workings.baseline import words
from workings.baseline.catalogue import DataTable, Variable
from workings.baseline.words import FUNCTION, UNITS, stem

MAX_NAME = 120

_SEXES = {"m": "male", "f": "female", "w": "female", "b": "boy", "g": "girl"}


class Hit(NamedTuple):
    """The letters of a name from `start` up to `end`, as standing for some words."""

    start: int
    end: int
    places: tuple[int, ...]
    quality: float
    is_stray: bool = False
    """Whether they are a clipped word in the middle of another, as "ast" is in `East`."""


class Spelling(NamedTuple):
    """The best way to make a name from some words."""

    score: float = 0
    """The mean quality of the name's letters, in which a letter that no word gives counts 0."""
    covered: float = 0
    hits: tuple[Hit, ...] = ()
    lacking: tuple[str, ...] = ()
    """The name's words that are not given."""
    is_literal: bool = False

    @property
    def places(self) -> set[int]:
        return {place for hit in self.hits for place in hit.places}

    @property
    def used(self) -> set[int]:
        """Without the words that give only an initial, unless that completes the name."""
        firm = (hit for hit in self.hits if hit.quality > 0.4 or self.covered == 1)
        return {place for hit in firm for place in hit.places}

    def is_all_of(self, places: range) -> bool:
        """Whether those words are the exact name, and nothing more."""
        return self.is_literal and len(self.places) == len(places)

    @property
    def is_recognisable(self) -> bool:
        """Whether it is more than a likeness by chance."""
        whole = any(hit.quality >= 0.9 and hit.end - hit.start > 3 for hit in self.hits)
        begun = any(hit.quality >= 0.5 and not hit.is_stray for hit in self.hits)
        return whole or (self.score >= 0.25 and (begun or self.covered == 1 < len(self.hits)))

    @property
    def rank(self) -> float:
        """Of two names that are both spelled, the one that accounts for more words is meant."""
        accounted = sum(len(hit.places) * hit.quality for hit in self.hits)
        return self.score * (1 + accounted / 2) + self.is_literal / 2


class Speller:
    """One sentence, against which names are tried."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, words.split(text)
        self.plain = [word.text for word in self.words]
        self._forms = list(dict.fromkeys(self._every_form()))
        self._hits: dict[str, list[Hit]] = {}

    def _every_form(self) -> Iterator[tuple[str, tuple[int, ...], float]]:
        """What may stand in a name for each word or phrase. Under 0.9, it stands there whole."""
        for place, word in enumerate(self.plain):
            yield word, (place,), 1
            if word in words.NUMERALS:
                yield str(words.NUMERALS[word]), (place,), 0.85
            if re.fullmatch(r"(19|20)\d\d", word):
                yield word[2:], (place,), 0.85
            for end in range(place + 1, min(place + 4, len(self.plain)) + 1):
                phrase, places = self.plain[place:end], tuple(range(place, end))
                for group in words.synonyms(*phrase) if phrase[-1] not in FUNCTION else ():
                    yield from ((w, places, 0.85 if n else 0.9) for n, w in enumerate(group))
                if len(phrase) == 2 and phrase[1] == "a" and self._is_capital(place + 1):
                    yield "".join(phrase), places, 0.89
                if len(phrase) > 1 and not {phrase[0], phrase[-1]} & FUNCTION:
                    initials = (
                        "".join(w[0] for w in phrase if w not in passed)
                        for passed in ((), FUNCTION)
                    )
                    yield from ((each, places, 0.5 + 0.1 * len(each)) for each in {*initials})
                    yield "".join(phrase), places, 0.89

    def hits(self, name: str) -> list[Hit]:
        if name not in self._hits:
            self._hits[name] = sorted(self._find(name))
        return self._hits[name]

    def _find(self, name: str) -> Iterator[Hit]:
        parts, offset = _parts(name), 0
        whole = "".join(parts)
        for part in parts:
            for form, places, worth in self._forms:
                if form[0] not in part and part[:3] not in form and part not in UNITS:
                    continue
                for start, end, quality in _chunks(part, form, worth >= 0.9):
                    # "A" is a name only as a capital, and not where any sentence would have one.
                    if whole not in FUNCTION or (places[0] and self._is_capital(places[0])):
                        stray = bool(start) and end - start < min(3 + (start < 3), len(form))
                        yield Hit(offset + start, offset + end, places, quality * worth, stray)
            offset += len(part)
        if len(parts) > 1:
            shortened = (whole, "".join(part[0] for part in parts))
            for place, word in enumerate(self.plain):
                if word in shortened and word not in FUNCTION:
                    yield Hit(0, len(whole), (place,), 1 if word == whole else 0.75)
        said = [word.text for word in words.split(name[:MAX_NAME])]
        for place in range(len(self.plain) if whole else 0):
            if self.plain[place : place + len(said)] == said:
                first, last = self.words[place], self.words[place + len(said) - 1]
                inside = re.match(r"\w|[._]\w", self.text[last.end :]) or re.search(
                    r"(?:\w|\w\.)$", self.text[: first.start]
                )
                if not inside and (whole not in FUNCTION or self.text[first.start - 1] in "`("):
                    yield Hit(0, len(whole), tuple(range(place, place + len(said))), 1.01)

    def _is_capital(self, place: int) -> bool:
        return self.text[self.words[place].start].isupper() and self.plain[place] != "i"

    def spell(self, name: str, places: range) -> Spelling:
        """Using only the words at these places, each at most once."""
        inside = (h for h in self.hits(name) if h.places[0] in places and h.places[-1] in places)
        return _spelling(_parts(name), tuple(inside))

    def best(self, names: Iterable[str], places: range) -> Spelling:
        found = (self.spell(name, places) for name in names if self.hits(name))
        return max(found, key=lambda each: each.rank, default=Spelling())

    def said(self, places: range) -> str:
        return self.text[self.words[places[0]].start : self.words[places[-1]].end]


@lru_cache(maxsize=10_000)
def _spelling(parts: tuple[str, ...], hits: tuple[Hit, ...]) -> Spelling:
    best: dict[int, tuple[float, tuple[Hit, ...]]] = {0: (0, ())}
    for hit in hits:
        total, chosen = max(
            each
            for end, each in best.items()
            if end <= hit.start and not any({*h.places} & {*hit.places} for h in each[1])
        )
        longer = (total + hit.quality * (hit.end - hit.start), (*chosen, hit))
        best[hit.end] = max(best.get(hit.end, longer), longer)
    total, chosen = max(best.values())
    if not chosen:
        return Spelling()
    owners = [part for part in parts for _ in part]
    given = [owners[letter] for hit in chosen for letter in range(hit.start, hit.end)]
    # A letter or two give a word only if that is a few letters long.
    firm = {owners[hit.start] for hit in chosen if hit.quality > 0.55} | {
        part for part in given if len(part) < 4 or given.count(part) > 2
    }
    lacking = tuple(part for part in parts if part not in firm)
    size = len(owners)
    return Spelling(total / size, len(given) / size, chosen, lacking, chosen[0].quality > 1)


@lru_cache(maxsize=50_000)
def _parts(name: str) -> tuple[str, ...]:
    """A name's words, without a unit or words such as "of"."""
    every = words.texts(name[:MAX_NAME])
    unit = every[-1:] if words.unit_in(name) else ()
    return tuple(word for word in every if word not in FUNCTION and word not in unit) or every


@lru_cache(maxsize=500_000)
def _chunks(part: str, word: str, clipped: bool) -> tuple[tuple[int, int, float], ...]:
    """Where a word of a name has something that could stand for this word."""
    if part == word or UNITS.get(part, 0) == UNITS.get(word) or stem(part) == stem(word):
        return ((0, len(part), 1 if part == word else 0.95),)
    if word in FUNCTION or not (part + word).isalpha():
        return ()
    # "Bodyweight" has `weight`, and "unmarried" has `married`.
    head = word.partition(stem(part))[0] if len(stem(part)) > 3 else word
    if clipped and head != word and (len(head) > 2 or head in words.vocabulary("undoing")):
        return ((0, len(part), 0.7),)
    found = (
        (start, end, _quality(part[start:end], word, end == len(part)) * (0.95 if start else 1))
        for start in range(len(part))
        if part[start] == word[0]
        for end in range(start + 1, len(part) + 1)
        if clipped or part[start:end] == word
    )
    return tuple(each for each in found if each[2])


def _quality(letters: str, word: str, ends_part: bool) -> float:
    if len(word) > 2 and len(letters) > 2 and stem(letters) == stem(word):
        return 0.95
    if word == letters and len(word) > 1:
        return 0.8
    if word.startswith(letters):
        return {1: 0.35, 2: 0.55}.get(len(letters), 0.8)
    if ends_part and words.shared_start(letters, word) >= min(5, max(3, len(stem(word)))):
        return 0.7
    remaining = iter(word)
    if not all(letter in remaining for letter in letters):
        return 0
    skeleton = not re.search("[aeiou]", letters[1:]) or word.rstrip("s").endswith(letters[-1])
    return (0.5 if len(letters) == 2 else 0.7) - 0.2 * (not skeleton)


def column_names(variable: Variable, table: DataTable) -> list[str]:
    """Its own name, and then any that its part in the table gives it."""
    times, events = table.follow_up
    names = [variable.derived[-1].operation if variable.derived else variable.name]
    names += ["survival", "survival time"] * (variable in times) + ["death"] * (variable in events)
    names += ["sex"] * (variable.words[-1:] in (("male",), ("female",)))
    names += ["male", "female"] * (
        variable.words in (("sex",), ("gender",)) and variable.is_numeric
    )
    return names


def level_names(variable: Variable) -> dict[str, list[str]]:
    """The levels that words can name. Numbers, yes and no are not found by their spelling."""
    if flag := variable.affirmative:
        sexes = sorted(["male", "female"], key=lambda sex: sex not in variable.words)
        levels = sorted(variable.levels, key=lambda level: level != flag)
        named = zip(levels, sexes, strict=True) if sexes[0] in variable.words else ()
        return {level: [sex] for level, sex in named}
    found = {
        level: [level, re.sub(r"^(\d+)(?:st|nd|rd|th)$", r"\1", words.uncoded(level))]
        for level in ([] if variable.is_numeric else variable.levels)
    }
    letters = {level.casefold() for level in found}
    if letters in ({"m", "f"}, {"m", "w"}, {"b", "g"}) or variable.words in (("sex",), ("gender",)):
        found |= {v: [v, _SEXES[v.casefold()]] for v in found if v.casefold() in _SEXES}
    return {level: list(dict.fromkeys(names)) for level, names in found.items()}
