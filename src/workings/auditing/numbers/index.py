"""Finding stored values by size and by name."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

from workings.auditing.numbers.stored import Cell, Sheet
from workings.auditing.numbers.words import SENTENCE, Context, importance, name_of

# Only summaries can be searched by name. The values of a dump are found by size alone.
SUMMARY_VALUES = 5_000
ALL_SUMMARY_VALUES = 40_000
_MOST_NAMED = 600


class Shelf:
    """The values of some sheets, in order of magnitude."""

    def __init__(self, sheets: list[Sheet]) -> None:
        self._sheets = sheets
        self._offsets = [0, *accumulate(len(sheet.values) for sheet in sheets)]
        sizes = [abs(v) if v == v else math.inf for sheet in sheets for v in sheet.values]
        self._order = array("q", sorted(range(len(sizes)), key=sizes.__getitem__))
        self._sizes = array("d", map(sizes.__getitem__, self._order))

    def between(self, low: float, high: float, most: int) -> tuple[list[Cell], float]:
        """An even sample of the cells of that magnitude, and how many each one stands for."""
        start, end = bisect_left(self._sizes, low), bisect_right(self._sizes, high)
        stride = max(1, math.ceil((end - start) / most))
        cells = []
        for place in self._order[start:end:stride]:
            which = bisect_right(self._offsets, place) - 1
            cells.append(Cell(self._sheets[which], place - self._offsets[which]))
        return cells, stride


class Index:
    """A set of sheets, searchable by magnitude, by name and by coordinates."""

    def __init__(self, sheets: list[Sheet], *, by_name: bool = True) -> None:
        self.sheets = sorted(sheets, key=lambda sheet: len(sheet.values))
        totals = accumulate(len(sheet.values) for sheet in self.sheets)
        self.summaries = [
            sheet
            for sheet, total in zip(self.sheets, totals, strict=True)
            if len(sheet.values) <= SUMMARY_VALUES and total <= ALL_SUMMARY_VALUES
        ]
        self.shelves = (Shelf(self.summaries), Shelf(self.sheets[len(self.summaries) :]))
        self._by_path: dict[tuple[str, ...], Cell] = {}
        self._by_name: defaultdict[str, list[Cell]] = defaultdict(list)
        for sheet in self.summaries if by_name else ():
            for cell in sheet.cells():
                path = cell.path
                self._by_path[sheet.file, *path] = cell
                for part in () if cell.is_key else path:
                    self._by_name[part].append(cell)
        self._names: defaultdict[str, list[str]] = defaultdict(list)
        self._spread: Counter[str] = Counter()
        for text in self._by_name:
            name = name_of(text)
            self._spread.update(name.words)
            beginnings = {word[:size] for word in name.words for size in range(3, len(word))}
            for form in {*name.words, *beginnings, *(alias for alias, _ in name.aliases)}:
                self._names[form].append(text)

    def worth(self, word: str) -> float:
        """A word that many names share says little about which one is meant."""
        return importance(word) / (1 + 0.15 * math.log(self._spread.get(word, 1)))

    def at(self, file: str, *path: str) -> Cell | None:
        return self._by_path.get((file, *path))

    def length(self, cell: Cell) -> int:
        """How many values of the cell's file measure the same thing."""
        if len(cell.sheet.values) <= SUMMARY_VALUES:
            return len(cell.sheet.by_column()[cell.column])
        return max(len(cell.sheet.rows), cell.row.end - cell.row.start)

    def named(self, context: Context) -> Iterator[Cell]:
        """The summary cells with a name that the sentence uses, rarest names first."""
        forms = [w for said in (context.said, context.implied) for w in said if said[w] >= SENTENCE]
        names = {name for form in forms for name in self._names.get(form, ())[:200]}
        seen: set[Cell] = set()
        for name in sorted(names, key=lambda name: (len(self._by_name[name]), name)):
            for cell in self._by_name[name]:
                if len(seen) == _MOST_NAMED:
                    return
                if cell not in seen:
                    seen.add(cell)
                    yield cell
