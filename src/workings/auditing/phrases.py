"""Counts and lists, as the audit's messages word them."""

from collections.abc import Sequence

from workings.core.text import first_few


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int) -> str:
    return ", ".join(first_few(items, most))
