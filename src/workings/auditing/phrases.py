"""Counts and lists, as the audit's messages word them."""

from collections.abc import Sequence

from workings.core.amounts import plural
from workings.core.text import first_few


def counted(count: int, noun: str) -> str:
    return plural(count, noun) if count else f"no {noun}s"


def listed(items: Sequence[str], most: int) -> str:
    return ", ".join(first_few(items, most))
