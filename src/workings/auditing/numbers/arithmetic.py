"""Numbers worked out from two others: differences, ratios, shares and sums.

Some pair of stored values yields almost any number. So an operation is tried only if the words
announce it, only on values that the claim stands beside or names, and a result that many of
these pairs come close to explains nothing.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from workings.auditing.numbers.claims import Claim
from workings.auditing.numbers.matching import CHANCE, Matcher, neighbourhood
from workings.auditing.numbers.outcomes import Outcome
from workings.auditing.numbers.records import Evidence
from workings.auditing.numbers.stored import Cell

_CHANGE = re.compile(
    r"\b(?:by|more|fewer|less|gap|margin|gain|diff|delta|chang|increas|decreas|improv|reduc|drop"
    r"|ris[ei]|rose|f[ae]ll|declin|ahead|behind|above|below|exceed|outperform|point|pp\b|relative"
    r"|residual|offset|deviat|range of|span|width|\w+er than"
    r"|(?:high|low|bett|larg|small|great|fast|slow|long|short)er|worse)|Δ",
    re.IGNORECASE,
)
_RATIO = re.compile(r"\b(?:times|fold|ratio|factor|speed-?up|per)\b|(?:^|\s)[×x](?:\s|$)", re.I)
_SHARE = re.compile(r"\b(?:share|fraction|proportion|rate)", re.IGNORECASE)
_SUM = re.compile(r"\b(?:total|sum|combined|together|altogether|in all)", re.IGNORECASE)
_BESIDE = 1.5  # the standing of an operand that is stated beside the claim
_MOST_OPERANDS = 10

_Operation = Callable[[float, float], float]


class Operand(NamedTuple):
    value: float
    evidence: Evidence | None
    cell: Cell | None = None


def derive(matcher: Matcher, stated: Sequence[Operand]) -> Outcome | None:
    """`stated` are the numbers near the claim that have been accounted for."""
    claim = matcher.claim
    operations = _operations(claim)
    if not operations:
        return None
    results = [
        (standing, abs(operation(a.value, b.value)) * factor, operation(a.value, b.value), a)
        for standing, a, b in _pairs(matcher, stated[:_MOST_OPERANDS])
        if a.value and b.value and a.value != b.value
        for operation, factors in operations
        for factor in factors
    ]
    if _SUM.search(claim.phrase):
        results += [(_BESIDE, total, total, first) for total, first in _sums(stated)]
    size, reach = abs(claim.numeral.value), claim.numeral.reach
    hits = [
        result
        for result in results
        if claim.numeral.shows(math.copysign(result[1], claim.numeral.value))
    ]
    if not hits:
        return None
    standing, _, _, first = max(hits, key=lambda result: result[0])
    radius = neighbourhood(size, reach)
    crowd = len({r[1] for r in results if abs(r[1] - size) <= radius and r[0] > standing - 0.19})
    if crowd * reach / radius <= CHANCE or (crowd <= 2 and standing >= 0.5):
        return Outcome("derived", first.evidence)
    return None


def _operations(claim: Claim) -> list[tuple[_Operation, tuple[float, ...]]]:
    """The operations that the claim's phrase announces, and the scales of their results."""
    phrase, scale = claim.phrase, claim.scale
    found: list[tuple[_Operation, tuple[float, ...]]] = []
    plain = (100.0,) if scale.percent else (1.0,)
    if claim.numeral.signed or _CHANGE.search(phrase):
        found.append((lambda a, b: a - b, scale.factors))
        if scale.percent:
            found.append((lambda a, b: (a - b) / b, plain))
    if _RATIO.search(phrase) and not scale.percent:
        found.append((lambda a, b: a / b, plain))
    if scale.percent or _SHARE.search(phrase):
        found.append((lambda a, b: a / b if abs(a) < abs(b) or scale.percent else math.inf, plain))
    return found


def _pairs(matcher: Matcher, stated: Sequence[Operand]) -> Iterator[tuple[float, Operand, Operand]]:
    """Pairs of operands, with how firmly the claim points at the pair."""
    for a, b in permutations(stated, 2):
        yield _BESIDE, a, b
    named = sorted(matcher.named(), key=matcher.score, reverse=True)[: 2 * _MOST_OPERANDS]
    for cell in [*(operand.cell for operand in stated if operand.cell), *named]:
        one = Operand(cell.value, cell.evidence)
        for sibling in _siblings(cell, matcher):
            standing = min(_BESIDE - 0.2, (matcher.score(cell) + matcher.score(sibling)) / 2)
            if standing > 0.3 and math.isfinite(sibling.value):
                other = Operand(sibling.value, one.evidence)
                yield from ((standing, one, other), (standing, other, one))


def _siblings(cell: Cell, matcher: Matcher) -> Iterator[Cell]:
    """Cells one coordinate away: the same measure of another row, or a named one of the same."""
    row = cell.row
    if row.end - row.start <= 50:
        yield from (
            c for c in cell.sheet.cells(row) if matcher.fit(c.column) and matcher.fit(cell.column)
        )
    column = cell.sheet.by_column()[cell.column]
    for other in (Cell(cell.sheet, position) for position in column if len(column) <= 50):
        if sum(a != b for a, b in zip(row.keys, other.row.keys, strict=False)) == 1:
            yield other


def _sums(stated: Sequence[Operand]) -> Iterator[tuple[float, Operand]]:
    """The totals of the nearest two, three and more numbers."""
    for count in range(2, len(stated) + 1):
        yield sum(operand.value for operand in stated[:count]), stated[0]
