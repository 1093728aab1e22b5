"""Matching a claim to the stored value of the same quantity.

Equal digits are weak evidence where thousands of values are stored. So each value that could be
the claim's gets a score for how well the claim's words name it, and the best is accepted only if
so good a match would rarely turn up by chance. It is then challenged by any rival: a different
value that the words name better.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from workings.auditing.numbers.claims import Claim
from workings.auditing.numbers.index import Index
from workings.auditing.numbers.stored import Cell, Row, Sheet
from workings.auditing.numbers.words import CLAUSE, LEAD, SENTENCE, name_of

CHANCE = 0.04  # the largest probability of a coincidence that still counts as a match
_SAME_ROW, _SAME_COLUMN, _CITED = 0.7, 0.45, 0.3


class Match(NamedTuple):
    cell: Cell
    score: float
    chance: float


@dataclass(slots=True)
class Company:
    """Where the numbers around a claim were found, which is where to expect it too."""

    rows: set[Row] = field(default_factory=set)
    columns: set[tuple[Sheet, str]] = field(default_factory=set)
    cited: set[Cell] = field(default_factory=set)
    own: Cell | None = None  # cited by this claim alone
    taken: set[float] = field(default_factory=set)


class Matcher:
    """Judges stored values as candidates for one claim."""

    def __init__(self, claim: Claim, index: Index, company: Company) -> None:
        self.claim, self.index, self.company = claim, index, company
        self._weights: dict[str, dict[str, float]] = {}
        self._fits: dict[str, float] = {}
        self._row_fits: dict[Row, float] = {}
        self._named: list[Cell] | None = None
        self._disagreeing: list[Cell] | None = None

    def weights(self, name: str) -> dict[str, float]:
        """How closely each word of a name is tied to the claim."""
        if name not in self._weights:
            self._weights[name] = self.claim.context.weights(name_of(name))
        return self._weights[name]

    def fit(self, name: str) -> float:
        """About 1 for a one-word name beside the number; more words count, missing ones dilute."""
        if name not in self._fits:
            weights, worth = self.weights(name), self.index.worth
            present = sum(worth(word) * weight for word, weight in weights.items() if weight)
            self._fits[name] = present and present / math.sqrt(max(1, sum(map(worth, weights))))
        return self._fits[name]

    def naming(self, cell: Cell) -> float:
        """How well the claim's words name the cell's column, its row and its file."""
        row, leaf = cell.row, cell.leaf
        if row not in self._row_fits:
            others = [text for _, text in row.texts[:8] if text not in row.keys]
            self._row_fits[row] = (
                sum(map(self.fit, row.keys))
                + 0.4 * max(map(self.fit, others), default=0)
                + 0.4 * self.fit(_title(cell.sheet))
            )
        if isinstance(leaf, int):
            leaf = ("low", "high")[leaf] if row.end - row.start == 2 > leaf else ""
        return self._row_fits[row] + self.fit(leaf)

    def score(self, cell: Cell) -> float:
        """Naming, raised by company and lowered for being one of many."""
        company = self.company
        return (
            self.naming(cell)
            + _SAME_ROW * (cell.row in company.rows)
            + _SAME_COLUMN * ((cell.sheet, cell.column) in company.columns)
            + _CITED * (cell in company.cited and cell != company.own)
            - 0.1 * math.log(self.index.length(cell))
        )

    def agrees(self, cell: Cell, *, bounds: bool = False) -> bool:
        return self.claim.factor_for(cell.value, cell.column, bounds=bounds) is not None

    def candidates(self) -> list[Cell]:
        """Stored values that the claim could be a spelling of."""
        numeral, found = self.claim.numeral, []
        for factor in self.claim.scale.factors:
            low, high = ((abs(numeral.value) + s * numeral.reach) / factor for s in (-1, 1))
            for shelf in self.index.shelves:
                found += shelf.between(low, high, 150)[0]
        if len(found) > 50 or self.claim.spot:
            found += self.named()
        return [cell for cell in dict.fromkeys(found) if self.agrees(cell)]

    def named(self) -> list[Cell]:
        if self._named is None:
            named = self.index.named(self.claim.context)
            self._named = [cell for cell in named if math.isfinite(cell.value)]
        return self._named

    def best(self, cells: Iterable[Cell], *, certain: bool = False) -> Match | None:
        """The likeliest of some agreeing cells, if it is too good to be a coincidence."""
        cell = max(cells, key=lambda cell: self.score(cell) - self._gap(cell), default=None)
        if cell is None:
            return None
        match = Match(cell, self.score(cell), 0 if certain else self._chance(cell))
        return match if match.chance <= CHANCE else None

    def _gap(self, cell: Cell) -> float:
        """What counts against a cell that must be rescaled, or rounded to a whole number."""
        claim = self.claim
        rescaled = claim.factor_for(cell.value, cell.column) not in (1, claim.scale.factors[0])
        return 0.8 * rescaled + 0.3 * (claim.numeral.whole and not cell.value.is_integer())

    def _chance(self, cell: Cell) -> float:
        """How many values named at least this well would show these digits by coincidence."""
        numeral, score = self.claim.numeral, self.score(cell)
        factor = abs(self.claim.factor_for(cell.value, cell.column) or 1)
        size = abs(numeral.value)
        exact = abs(cell.value) * factor == size
        counted = exact and numeral.whole
        reach = numeral.step / 2 if exact else numeral.reach
        radius = neighbourhood(size, reach)
        crowd = 1.0
        for shelf in self.index.shelves:
            near, each = shelf.between((size - radius) / factor, (size + radius) / factor, 80)
            near = [other for other in near if not counted or other.value.is_integer()]
            peers = {other.value for other in near if self.score(other) > score - 0.1}
            crowd += each * len(peers - {cell.value})
            if each > 1 and self.index.length(cell) > each:
                crowd += each / 2  # the sample may have missed this many peers
        rescaled = 1 if factor == self.claim.scale.factors[0] or factor == 1 else 3
        return crowd * reach / radius * rescaled * math.exp(-2 * max(0, score))

    def rival(self, cell: Cell) -> Cell | None:
        """A different value that the claim's words point at clearly more than at `cell`."""
        floor = self.naming(cell) + 0.15
        better = [other for other in self._others() if self.naming(other) > floor]
        better.sort(key=self.score, reverse=True)
        return next((other for other in better[:5] if self._outnames(other, cell)), None)

    def _others(self) -> list[Cell]:
        """Named values of the claim's kind that it does not agree with."""
        if self._disagreeing is None:
            any_kind = self.claim.numeral.whole or self.claim.spot
            self._disagreeing = [
                cell
                for cell in self.named()
                if (any_kind or not cell.value.is_integer()) and not self.agrees(cell, bounds=True)
            ]
        return self._disagreeing

    def _outnames(self, rival: Cell, cell: Cell) -> bool:
        ours, theirs = cell.path, rival.path
        sibling = rival.sheet is cell.sheet and len(ours) == len(theirs)
        if not sibling:
            ours, theirs = (" ".join([*ours, _title(cell.sheet)]),), (" ".join(theirs),)
        taken = self.company.taken
        # In "recall = 0.8", or where a neighbour has the better claim to the same value, it does
        # not help that the rest of the sentence names the cell.
        assigned = sibling and (self.claim.before.endswith(("=", ":")) or cell.value in taken)
        for own, other in zip(ours, theirs, strict=True):
            support, challenge = self.apart(own, other), self.apart(other, own)
            if (assigned or self.claim.spot) and challenge >= CLAUSE and support <= SENTENCE:
                return True
            if rival.value in taken:
                continue
            if challenge >= CLAUSE - 0.1 and support <= LEAD:
                return True
            if challenge >= SENTENCE and support < 0.2 and self.cover(other) >= SENTENCE - 0.01:
                return True
        return False

    def apart(self, name: str, other: str) -> float:
        """How closely the claim is tied to any word that tells `name` from `other`."""
        shared = self.weights(other)
        return max((w for word, w in self.weights(name).items() if word not in shared), default=0)

    def cover(self, name: str) -> float:
        """The mean tie of a name's words: 1 if the claim's own phrase spells it out."""
        weights, worth = self.weights(name), self.index.worth
        total = sum(map(worth, weights))
        return total and sum(worth(word) * weight for word, weight in weights.items()) / total

    def within_bound(self) -> Cell | None:
        """For a claim such as p < 0.001: the value that it names, if that lies within the bound."""
        cell = max(self.named(), key=self.score, default=None)
        named = cell and self.cover(cell.column) >= CLAUSE and self.naming(cell) >= 1
        return cell if cell and named and self.agrees(cell, bounds=True) else None

    def expected(self) -> tuple[Cell, float] | None:
        """The value that the words name best, and its lead over any different value."""
        ranked = sorted(
            (c for c in self._others() if c.value not in self.company.taken),
            key=self.score,
            reverse=True,
        )
        if not ranked:
            return None
        first = ranked[0]
        others = (self.score(cell) for cell in ranked if cell.value != first.value)
        return first, self.score(first) - next(others, 0)


def neighbourhood(size: float, reach: float) -> float:
    """The values within this distance of a number show how crowded its range is."""
    return max(0.2 * size, 3 * reach)


def _title(sheet: Sheet) -> str:
    """The words of a file's name and of its own folder."""
    path = PurePosixPath(sheet.file)
    return " ".join([*path.parts[1:-1][-1:], path.stem])
