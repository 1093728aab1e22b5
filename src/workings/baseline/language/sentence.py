"""A sentence set against a table, as the numbers that the networks take.

A change to what is counted here needs `make reader`, since the weights depend on it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from workings.baseline import words
from workings.baseline.catalogue import DataTable, Variable
from workings.baseline.formula import derive
from workings.baseline.language.marks import COLUMN_ROLES, FORMS, Form, Role
from workings.baseline.language.names import Hit, Speller, Spelling, column_names, level_names
from workings.baseline.language.network import Array, Tokens
from workings.baseline.routines.sample import label
from workings.baseline.words import FUNCTION, UNITS, stem

MAX_CONSIDERED = 200
"""The columns, by how well the sentence spells them, that its words are weighed against."""
MAX_CONTEXT_CHARS = 600
OF_THE_SENTENCE = 8
"""How many of a word's first features are the same for every word."""

_GRAMMAR = FUNCTION | words.vocabulary("comparing") | words.vocabulary("negating")
_LISTS = ("rows", "clusters", "picking", "changing", "technical", "beside", "comparing", "negating")


class Sentence(Speller):
    """One sentence of a question, and the columns that it could be about."""

    def __init__(self, text: str, table: DataTable, whole: Sequence[str] = ()) -> None:
        """`whole` is every sentence of the question."""
        super().__init__(text)
        at = whole.index(text) if whole else 0
        self.before, self.after = " ".join(whole[:at]), " ".join(whole[at + 1 :])
        self.table, self.everywhere = table, range(len(self.words))
        self.title = {stem(word) for word in words.texts(table.title)}
        self._spellings: dict[tuple[Variable, range], tuple[Spelling, Spelling]] = {}
        self._heard: dict[Variable, list[list[str]]] = {}

    @cached_property
    def columns(self) -> list[Variable]:
        every = list(self.table.variables.values())
        if len(every) > MAX_CONSIDERED:
            every.sort(key=lambda v: -max(s.rank for s in self.spellings(v, self.everywhere)))
        dates = [v for v in every if v.kind == "date"]
        own = {v.words for v in every}
        parts = [
            derive(self.table, part, date)
            for part in ("year", "month", "weekday")
            for date in dates[:3]
            if (part,) not in own
        ]
        return [*every[:MAX_CONSIDERED], *parts]

    @cached_property
    def remarks(self) -> dict[Variable, tuple[float, set[str]]]:
        """How well the other sentences name each column, and the words of the clauses that do."""
        others = (self.before + " ; " + self.after)[:MAX_CONTEXT_CHARS]
        found = {variable: (0.0, set[str]()) for variable in self.columns}
        for clause in map(Speller, filter(str.strip, re.split(r"[,;?]|\. | and ", others))):
            for variable, (score, said) in found.items():
                name = clause.spell(variable.name, range(len(clause.plain)))
                said |= {*map(stem, clause.plain)} if name.is_literal else set()
                found[variable] = max(score, name.score), said
        return found

    def spellings(self, variable: Variable, places: range) -> tuple[Spelling, Spelling]:
        """Of the column's name, and of whichever of its levels is best spelled."""
        if (variable, places) not in self._spellings:
            name, level = (self.best(names, places) for names in self._names(variable))
            if variable.description:
                name = max(name, self._described(variable, places), key=lambda each: each.score)
            self._spellings[variable, places] = name, level
        return self._spellings[variable, places]

    def _names(self, variable: Variable) -> list[list[str]]:
        """Those of the column, and of its levels, that the sentence has any letter of."""
        if variable not in self._heard:
            every = column_names(variable, self.table), chain(*level_names(variable).values())
            self._heard[variable] = [list(filter(self.hits, names)) for names in every]
        return self._heard[variable]

    def _described(self, variable: Variable, places: range) -> Spelling:
        """Words that all come from a column's description are as good as its name."""
        known = {stem(word) for word in words.texts(variable.description[:200])}
        said = tuple(self.telling(places))
        whole = said and all(stem(self.plain[place]) in known for place in said)
        return Spelling(0.9, 1, (Hit(0, 5, said, 0.9),)) if whole else Spelling()

    def telling(self, places: range) -> Iterator[int]:
        """The places of the words that could say which column is meant."""
        for place in places:
            word = self.plain[place]
            if word.isalpha() and not (word in _GRAMMAR or word in UNITS or word in words.NUMERALS):
                yield place

    def amounts(self, places: Sequence[int]) -> list[tuple[str, str]]:
        """Each number or date, with any unit."""
        found = []
        for place in places:
            word, before = self.plain[place], self.plain[place - 1]
            after = self.plain[place + 1] if place + 1 in places else ""
            unit = UNITS.get(after) or (UNITS[before] if before in "$€" else "")
            if re.fullmatch(words.DATE, word):
                found.append((word, ""))
            elif word in words.NUMERALS or re.fullmatch(words.NUMBER, word):
                value = words.NUMERALS[word] if word.isalpha() else words.number(word)
                scale = {"k": 1e3, "thousand": 1e3, "million": 1e6}.get(after, 1)
                found.append((label(value * scale), unit))
        return found

    # For the tagger.

    @property
    def tokens(self) -> Tokens:
        """Each word, with digits made alike, and its ending."""
        tokens = [re.sub(r"[-−]?[\d.,]*\d", "0", word) for word in self.plain]
        return tokens, [token[-3:] for token in tokens]

    def word_features(self) -> Array:
        matches = [self._match(place) for place in self.everywhere]
        owners = [variable for variable, _ in matches]
        table = self.table
        whole = ["?" in each for each in (self.text, self.before, self.after)]
        whole += [bool(self.before), bool(self.after)]
        whole += [any(table.follow_up), table.has_repeats, bool(table.times)]
        rows = []
        for place, (variable, strengths) in enumerate(matches):
            word, start, end = self.words[place]
            gap = self.text[self.words[place - 1].end : start] if place else " "
            twins = [n - place for n, other in enumerate(owners) if variable and other is variable]
            near = [v for v in owners[max(0, place - 2) : place + 3] if v]
            amount = self.amounts([place])
            rows.append([
                *whole, *strengths, *_kind(variable, table),
                any(_are_like(variable, other) for other in owners),
                -1 in twins, 1 in twins, min(twins, default=0) < -1, max(twins, default=0) > 1,
                not gap, gap in "_.", *(sign in gap for sign in "-:'`"),
                self.text[start].isupper() and place > 0, self.text[start:end].isupper(),
                self.text.count("(", 0, start) > self.text.count(")", 0, start),
                bool(amount), bool(re.fullmatch(r"(19|20)\d\d", word)), word in UNITS,
                any(text in v.levels for text, _ in amount for v in near if v.is_few),
                any(text == str(v.distinct) for text, _ in amount for v in near),
                any(stem(word) in said for _, said in self.remarks.values()),
                stem(word) in self.title, word.startswith(tuple(words.vocabulary("undoing"))),
                *(stem(word) in words.stems(name) for name in _LISTS),
            ])  # fmt: skip
        return np.array(rows, np.float32)

    def _match(self, place: int) -> tuple[Variable | None, list[float]]:
        """The column that a word best fits with its neighbours, and how well by name and level."""
        near = range(max(0, place - 2), min(place + 3, len(self.words)))
        alone = range(place, place + 1)
        best, strengths, literal = None, np.zeros((2, 2)), False
        for variable in self.columns:
            for side, own in enumerate(self.spellings(variable, alone)):
                for spelling in (own, self.spellings(variable, near)[side]) if own.hits else ():
                    quality = max(
                        (h.quality for h in spelling.hits if place in h.places), default=0
                    )
                    fit = [quality * min(1, 0.5 + spelling.score), spelling.score]
                    if sum(fit) > 0.7 and quality and sum(fit) > strengths[side].sum():
                        best = variable if sum(fit) > strengths.sum(axis=1).max() else best
                        strengths[side], literal = fit, literal or spelling.is_literal
        return best, [literal, *strengths.flat]

    # For the linker.

    def link_features(
        self, places: range, role: Role, form: Form, others: Sequence[tuple[range, Role]]
    ) -> Array:
        """A row for each column, and a last one for none. `others` are the other marks."""
        rows = [self._column_features(variable, places, role, others) for variable in self.columns]
        table = np.array([*rows, [0] * len(rows[0])], np.float32)
        telling = [self.plain[place] for place in self.telling(places)]
        shared = [
            min(len(telling), 4) / 4,
            len(self.amounts(places)) > 0,
            *(role == each for each in COLUMN_ROLES),
            *(form == each for each in FORMS),
            *table[:, :2].max(axis=0),
        ]
        # The first two features are how well the name and a level are spelled.
        behind = table[:, :2].max(axis=1, keepdims=True) - table[:, :2].max()
        is_none = np.arange(len(table))[:, None] == len(rows)
        every = np.hstack([table, behind, is_none, np.tile(shared, (len(table), 1))])
        return every.astype(np.float32)

    def _column_features(
        self, variable: Variable, places: range, role: Role, others: Sequence[tuple[range, Role]]
    ) -> list[float]:
        name, level = self.spellings(variable, places)
        telling = list(self.telling(places))
        used = {place for each in (name, level) if each.score > 0.3 for place in each.places}
        spare = [stem(self.plain[place]) for place in telling if place not in used]
        bracketed = [self.plain[min(each.places, default=0) - 1] == "(" for each in (name, level)]
        claims = [
            (each, max(spelling.score for spelling in self.spellings(variable, where)))
            for where, each in others
            if each in COLUMN_ROLES
        ]

        def claimed(*roles: Role) -> float:
            return max((score for each, score in claims if each in roles), default=0)

        asides: tuple[Role, ...] = ("told", "time", "event")
        mentioned, explained = self.remarks[variable]
        lacking = {*name.lacking} - {*map(stem, self.plain)} - self.title
        return [
            name.rank / 2, level.rank / 2, *_traits(name), *_traits(level), *bracketed,
            self.spellings(variable, self.everywhere)[0].score,
            self.spell(variable.name, places).score,
            any(word in words.vocabulary("changing") for word in name.lacking),
            min(len(spare), 3) / 3, not spare, bool(telling) and telling[-1] in used,
            *(any(word in words.stems(each) for word in spare) for each in _LISTS[:6]),
            claimed(role), claimed(*asides), claimed(*{*COLUMN_ROLES} - {role, *asides}),
            *self._fit_of_amounts(variable, places), *_kind(variable, self.table),
            variable.name in self.table.timing, self.table.times == [variable],
            bool(variable.derived), bool(telling) and telling[0] in used,
            self.plain[max(used, default=-1) + 1 :][:1] == ["of"] and places[-1] not in used,
            any(stem(word) in self.title for word in spare),
            any(stem(self.plain[place]) in self.title for place in used),
            any(self.plain[place].endswith("s") for place in used),
            1 / max(1, sum(v.is_group == variable.is_group for v in self.columns)),
            mentioned, bool(explained),
            sum(word in explained for word in spare) / max(1, len(spare)),
            bool(name.lacking) and not lacking, self._is_unspoken(variable),
            self._is_unspoken(variable) / max(1, sum(map(self._is_unspoken, self.columns))),
        ]  # fmt: skip

    def _is_unspoken(self, variable: Variable) -> bool:
        """Whether no words name it. If few columns are so, words that name none may mean it."""
        named = max(each.score for each in self.spellings(variable, self.everywhere)) > 0.6
        return not (named or variable.is_identifier or variable.is_row_number or variable.derived)

    def _fit_of_amounts(self, variable: Variable, places: range) -> list[float]:
        amounts = self.amounts(places)
        numbers = [float(text) for text, _ in amounts if not re.fullmatch(words.DATE, text)]
        low, high = variable.span
        inside = bool(numbers) and all(low <= number <= high for number in numbers)
        units = {UNITS.get(self.plain[place]) for place in places} - {None}
        own = variable.measured_in
        return [
            inside,
            inside and low >= 1800 and high <= 2100,
            bool(numbers) and not inside,
            bool(amounts) and all(text in variable.levels for text, _ in amounts),
            len(numbers) < len(amounts),
            own in units,
            bool(own and units) and own not in units,
            "years" in units,
        ]


def _traits(spelling: Spelling) -> list[float]:
    qualities = [hit.quality for hit in spelling.hits] or [0]
    longest = max((hit.end - hit.start for hit in spelling.hits), default=0)
    return [
        *(spelling.score, spelling.covered, spelling.covered == 1, spelling.is_literal),
        *(min(qualities), max(qualities), min(longest, 6) / 6, min(len(spelling.places), 3) / 3),
        min(len(spelling.lacking), 3) / 3,
        any(hit.start == 0 for hit in spelling.hits),
        spelling.is_recognisable,
    ]


def _kind(variable: Variable | None, table: DataTable) -> list[bool]:
    if variable is None:
        return [False] * 16
    return [
        *(variable.kind == kind for kind in ("number", "binary", "category", "date")),
        *(variable.is_few, variable.is_group, bool(variable.affirmative), variable.is_whole),
        *(variable.is_time, variable.is_identifier),
        *(variable in columns for columns in table.follow_up),
        *(variable.is_named(kind) for kind in ("generic", "counts", "traits")),
        variable.words[:1] == ("age",),
    ]


def _are_like(one: Variable | None, other: Variable | None) -> bool:
    """Whether two columns could be one quantity, measured twice."""
    if not (one and other) or one is other or not one.kind == other.kind == "number":
        return False
    (a, b), (c, d) = one.span, other.span
    return one.unit == other.unit and min(b, d) - max(a, c) > 0.4 * (max(b, d) - min(a, c))
