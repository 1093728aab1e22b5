"""Finding the numbers of a report and tracing each to the stored value that it reports.

markdown, passages, numerals, mentions, finder   the report, as `claims`
sources, readers, sheets, supplied               the workspace, as `stored` values in an `index`
fragments, links                                 numbers that say where they come from
words, units, matching, rivals, grids, series    numbers that do not
arithmetic, formulas, tallies, counts, given     numbers that are no stored result
conflicts                                        numbers that are surely wrong
judging, tracing                                 the order of all that
"""

from workings.auditing.numbers.fragments import resolve, stored_values
from workings.auditing.numbers.markdown import parse, parser
from workings.auditing.numbers.records import Evidence, Number, Trace
from workings.auditing.numbers.tracing import trace

__all__ = ["Evidence", "Number", "Trace", "parse", "parser", "resolve", "stored_values", "trace"]
