"""Counts and statistics of stored columns, which a report may state without having saved them.

They are laid out as sheets of their own, so that claims are matched to them as to any value.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from workings.auditing.numbers.index import Index
from workings.auditing.numbers.matching import Company, Matcher
from workings.auditing.numbers.outcomes import Outcome
from workings.auditing.numbers.records import Evidence
from workings.auditing.numbers.stored import Cell, Leaf, Row, Sheet
from workings.auditing.numbers.words import LEAD, SENTENCE

_MOST_GROUPS = 12
_MOST_COLUMNS = 300
_GROUPED_VALUES = 30_000  # a larger sheet gets statistics of whole columns only
_COUNTS = {"n", "distinct", "missing", "rows", "columns", "share"}


class Tallies:
    def __init__(self, sheets: list[Sheet]) -> None:
        self._index = Index([_tally(sheet) for sheet in sheets], by_name=False)

    def explain(self, matcher: Matcher) -> Outcome | None:
        claim = matcher.claim
        judge = Matcher(claim, self._index, Company())
        match = judge.best(cell for cell in judge.candidates() if _is_announced(judge, cell))
        if match is None:
            return None
        cell = match.cell
        evidence = Evidence(file=cell.sheet.file, where=cell.row.place, value=cell.value)
        return Outcome("derived", evidence)


def _is_announced(judge: Matcher, cell: Cell) -> bool:
    """Whether the claim says what was tallied and, unless it is a count, how."""
    numeral, keys = judge.claim.numeral, cell.row.keys
    if cell.leaf in ("rows", "columns"):
        return (
            numeral.whole and not numeral.percent and (numeral.value > 20 or judge.naming(cell) > 0)
        )
    named = [max(judge.weights(key).values(), default=0) >= LEAD for key in keys]
    if cell.leaf in _COUNTS:
        return (cell.leaf == "share" or (numeral.whole and not numeral.percent)) and named[-1]
    close = numeral.digits > 2 or (judge.cover(keys[0]) >= SENTENCE and not numeral.role)
    return all(named) and close and judge.cover(cell.column) >= SENTENCE - 0.01


def _tally(sheet: Sheet) -> Sheet:
    tally = Sheet(sheet.file, sheet.layout)
    for place, keys, figures in _figures(sheet):
        tally.add(Row(place, keys), list(figures), list(figures.values()))
    return tally


def _figures(sheet: Sheet) -> Iterator[tuple[str, tuple[str, ...], dict[Leaf, float]]]:
    if sheet.layout == "text":
        return
    table = sheet.layout == "table"
    if table:
        yield "", (), {"rows": len(sheet.rows), "columns": len(sheet.columns)}
    small = len(sheet.values) + len(sheet.rows) <= _GROUPED_VALUES
    groups = _groups(sheet) if small else {}
    for name, labels in groups.items():
        place = f"col={name}" if table else ""
        yield place, (name,), {"distinct": len(labels)}
        total = sum(map(len, labels.values()))
        for label, rows in labels.items() if len(labels) <= 5 * _MOST_GROUPS else ():
            yield place, (name, label), {"n": len(rows), "share": len(rows) / total}
    few = [labels for labels in groups.values() if 1 < len(labels) <= _MOST_GROUPS][:3]
    for name, positions in list(sheet.by_column().items())[:_MOST_COLUMNS]:
        if len(positions) < 3:
            continue
        place = f"col={name}" if table else ""
        values = [sheet.values[position] for position in positions]
        missing: dict[Leaf, float] = {"missing": len(sheet.rows) - len(values)} if table else {}
        yield place, (name,), _statistics(values) | missing
        if small and len(set(values)) <= 3:
            for value, count in Counter(values).items():
                yield place, (f"{name} {value:g}",), {"n": count, "share": count / len(values)}
        for labels in few:
            for label, rows in labels.items():
                part = [sheet.values[p] for p in positions if sheet.owners[p] in rows]
                if len(part) > 1:
                    yield place, (name, label), _statistics(part)


def _groups(sheet: Sheet) -> dict[str, dict[str, set[Row]]]:
    """The rows that hold each label of each text column."""
    groups: dict[str, dict[str, set[Row]]] = defaultdict(lambda: defaultdict(set))
    for row in sheet.rows:
        for name, label in row.texts[:_MOST_COLUMNS]:
            if label and not name.isdigit():
                groups[name][label].add(row)
    return {name: labels for name, labels in groups.items() if sum(map(len, labels.values())) > 2}


def _statistics(values: list[float]) -> dict[Leaf, float]:
    values = sorted(filter(math.isfinite, values))
    if (count := len(values)) < 2:
        return {}
    total = sum(values)
    mean = total / count
    return {
        "n": count,
        "distinct": len(set(values)),
        "total": total,
        "mean": mean,
        "median": (values[count // 2] + values[(count - 1) // 2]) / 2,
        "sd": math.sqrt(sum((v - mean) * (v - mean) for v in values) / (count - 1)),
        "min": values[0],
        "max": values[-1],
    }
