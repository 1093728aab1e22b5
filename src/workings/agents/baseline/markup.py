"""Markdown in which names stay text, and numbers are rounded for reading."""

import math
import re
from collections.abc import Iterable, Sequence

from workings.core.text import clip, printable

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def code(text: str, most: int = 200) -> str:
    text = clip(" ".join(printable(text).split()), most) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def listed(items: Iterable[str], most: int | None = None, joiner: str = "and") -> str:
    every = list(items)
    *others, last = [*every[:most], "others"] if most and every[most:] else every
    return f"{', '.join(others)} {joiner} {last}" if others else last


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """The first `labels` columns are text, and the rest are numbers."""
    rule = ["---"] * labels + ["--:"] * (len(header) - labels)
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in (header, rule, *rows))
    return "\n".join(f"| {line} |" for line in lines)


def rounded(value: float, digits: int = 3, *, powers: bool = False) -> str:
    """To so many significant digits, though never coarser than a whole number."""
    if not value or (value == round(value) and abs(value) < 1e12 and not powers):
        text = f"{round(value):,}"
    elif 1e-4 <= abs(value) < 1e9 and not powers:
        text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    else:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        text = f"{mantissa}×10{str(int(exponent)).translate(_RAISED)}"
    return text.replace("-", "−")
