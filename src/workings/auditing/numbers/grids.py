"""Predicting a table's cell from where the other cells of its row and column were found.

Take three corners of a rectangle in the report's table. Whatever changes from one row to the
other in the first column changes in the second column too, which gives the fourth corner. This
holds however the table was renamed, transposed or pivoted, and needs no words at all.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping

from workings.auditing.numbers.claims import Claim
from workings.auditing.numbers.index import Index
from workings.auditing.numbers.stored import Cell

_MOST = 6  # rows and columns consulted for each cell


class Grid:
    """The claims of one table of the report that have been found so far."""

    def __init__(self, found: Mapping[Claim, Cell]) -> None:
        self._rows: defaultdict[int, dict[tuple[int, int], Cell]] = defaultdict(dict)
        self._columns: defaultdict[tuple[int, int], dict[int, Cell]] = defaultdict(dict)
        for claim, cell in found.items():
            if claim.spot:
                self._rows[claim.spot.row][claim.spot.column] = cell
                self._columns[claim.spot.column][claim.spot.row] = cell

    def column_mates(self, claim: Claim) -> dict[int, Cell]:
        """The cells found for the nearest other rows of the claim's column."""
        if claim.spot is None:
            return {}
        row, column = claim.spot.row, self._columns[claim.spot.column]
        near = (row + sign * distance for distance in range(1, 30) for sign in (-1, 1))
        return {other: column[other] for other in [r for r in near if r in column][:_MOST]}

    def predict(self, claim: Claim, index: Index) -> tuple[Cell, int] | None:
        """The stored value that most rectangles point at, and how many do."""
        if claim.spot is None:
            return None
        beside = [
            item for item in self._rows[claim.spot.row].items() if item[0] != claim.spot.column
        ]
        votes: Counter[float] = Counter()
        cells: dict[float, Cell] = {}
        for row, above in self.column_mates(claim).items():
            for column, mate in beside[:_MOST]:
                corner = self._rows[row].get(column)
                if corner and (cell := _fourth(corner, mate, above, index)):
                    votes[cell.value] += 1
                    cells.setdefault(cell.value, cell)
        for value, count in votes.most_common(1):
            if 2 * count > votes.total():
                return cells[value], count
        return None


def _fourth(corner: Cell, beside: Cell, above: Cell, index: Index) -> Cell | None:
    """The cell that is to `above` as `beside` is to `corner`."""
    old, new, start = ((cell.sheet.file, *cell.path) for cell in (corner, beside, above))
    if len(old) != len(new) or corner == above:
        return None
    changes = {a: b for a, b in zip(old, new, strict=True) if a != b}
    moved = tuple(changes.get(part, part) for part in start)
    # Every change must carry over, bar the file: the columns may come from different files.
    if moved in (start, new) or not changes.keys() - {old[0]} <= set(start):
        return None
    return index.at(*moved)
