"""Deciding that a number is wrong, and not merely unaccounted for."""

import re
from pathlib import PurePosixPath

from workings.auditing.numbers import outcomes
from workings.auditing.numbers.claims import Claim
from workings.auditing.numbers.matching import Matcher
from workings.auditing.numbers.outcomes import Outcome
from workings.auditing.numbers.records import Evidence
from workings.auditing.numbers.stored import Cell
from workings.auditing.numbers.supplied import Supplied
from workings.auditing.numbers.words import CLAUSE, SENTENCE, name_of, words

_HEDGE = re.compile(
    r"\b(?:if|would|could|might|should|expect\w*|target|goal|aim|threshold|previous\w*|earlier"
    r"|initial\w*|before|without|not|hypothe\w+|assum\w+|suppos\w+|typical\w*|nominal|claim\w*)\b",
    re.IGNORECASE,
)
_ROWS = re.compile(r"(?:data )?(rows|records|observations|entries|samples|instances)\b", re.I)
_WHOLE_TABLE = re.compile(r"\b(?:contains?|has|holds?|comprises?|consists? of|with)$|[(:]$", re.I)
_SUBSET = re.compile(
    r"\b(?:after|remain|filter|clean|drop|remov|exclu|train|test|valid|subs|missing|complete|each"
    r"|per|group|split|unique|duplicat|only|final|analy|retain|select|merg|of which|where|whose)",
    re.IGNORECASE,
)


def suspect(matcher: Matcher) -> Cell | None:
    """The one stored value that the claim's own phrase names, if there is one of its size."""
    expected = matcher.expected()
    if expected is None:
        return None
    cell, lead = expected
    claim = matcher.claim
    sizes = [abs(cell.value * factor) for factor in claim.scale.factors]
    comparable = any(size / 5 <= abs(claim.numeral.value) <= size * 5 for size in sizes)
    spelled = any(
        matcher.cover(part) >= 0.7 and matcher.fit(part) >= 0.6 for part in cell.path[-2:]
    )
    return cell if comparable and spelled and lead >= 0.2 and not claim.numeral.bound else None


def is_sure(matcher: Matcher, cell: Cell, confirmed: bool) -> bool:
    """Whether the claim can mean nothing but `cell`.

    Every part of the cell's name must be said, and nothing more: "training accuracy" is not the
    stored "accuracy". `confirmed` says that others in its table column came from the same column.
    """
    claim, numeral = matcher.claim, matcher.claim.numeral
    if numeral.rough or numeral.role in ("low", "high") or _HEDGE.search(claim.sentence):
        return False
    if cell.sheet.layout == "text" or numeral.whole != cell.value.is_integer():
        return False
    if abs(abs(cell.value * claim.scale.factors[0]) - abs(numeral.value)) < numeral.step * 1.01:
        return cell.value * numeral.value < 0  # the last digit may have been cut, not rounded
    if confirmed and claim.spot:
        unsaid, phrase = cell.row.keys[-1:], claim.spot.label
    else:
        unsaid, phrase = (
            cell.path[-2:],
            " ".join(claim.before.split()[-4:]) + " " + claim.phrase_end,
        )
    known = {word for part in (*cell.path, cell.sheet.file) for word in name_of(part).words}
    extra = {
        word for word in words(phrase) - known if word.isalpha() and not claim.scale.names(word)
    }
    return (
        not extra
        and all(matcher.cover(part) >= SENTENCE - 0.01 for part in unsaid)
        and (confirmed or max(map(matcher.cover, unsaid)) >= CLAUSE)
        and (confirmed or numeral.digits > 1)
    )


def check_row_count(claim: Claim, supplied: Supplied) -> Outcome | None:
    """A stated number of rows, against the supplied tables."""
    numeral, noun = claim.numeral, _ROWS.match(claim.after)
    if not numeral.whole or numeral.percent or not (noun or numeral.value > 20):
        return None
    counts = supplied.row_counts
    for file, count in counts:
        if numeral.shows(count) and (noun or numeral.digits > 2):
            return Outcome("derived", Evidence(file=file, where="", value=count))
    named = [(file, count) for file, count in counts if PurePosixPath(file).name in claim.sentence]
    if (
        not named
        and supplied.is_one_table
        and re.search(r"\bdata ?(?:set|file)?\b", claim.sentence)
    ):
        named = counts
    if not noun or len(named) != 1 or numeral.rough or numeral.bound or numeral.role:
        return None
    if not _WHOLE_TABLE.search(claim.before) or _SUBSET.search(
        claim.sentence.replace(named[0][0], "")
    ):
        return None
    file, count = named[0]
    # A sample or an observation may span several rows, and a header may have been counted.
    sure = noun[1].lower() == "rows" and abs(count - numeral.value) > 1
    sure = sure and not _HEDGE.search(claim.sentence)
    problem = f"is not the number of rows in {file}, which has {count:,}. Write that, or say what was counted."
    evidence = Evidence(file=file, where="", value=count)
    return Outcome("contradicted" if sure else "unsupported", evidence, problem)


def against_grid(matcher: Matcher, cell: Cell, votes: int) -> Outcome:
    """A table cell that differs from the value its row and column lead to."""
    numeral = matcher.claim.numeral
    factors = matcher.claim.scale.factors
    cut = any(abs(cell.value * factor - numeral.value) < numeral.step * 1.01 for factor in factors)
    if votes < 2 or cut or numeral.rough:
        return outcomes.unsupported(cell)
    return outcomes.contradicted(cell, "the rest of its row and column lead to")
