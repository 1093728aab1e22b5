"""Finding the numbers of a report and tracing each to the stored value that it reports."""

from workings.auditing.numbers.fragments import resolve, stored_values
from workings.auditing.numbers.markdown import parse, parser
from workings.auditing.numbers.records import Evidence, Number, Trace
from workings.auditing.numbers.tracing import trace

__all__ = ["Evidence", "Number", "Trace", "parse", "parser", "resolve", "stored_values", "trace"]
