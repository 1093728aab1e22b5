"""Markdown in which names stay text and each number links to where it is stored."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from workings.agents.baseline.routines.terms import RESULTS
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


def table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """The first `labels` columns are text, and the rest are numbers."""
    rule = ["---"] * labels + ["--:"] * (len(header) - labels)
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in (header, rule, *rows))
    return "\n".join(f"| {line} |" for line in lines)


def link_labels(text: str, labels: "Stored") -> str:
    """Links each name or level that holds a number to the record that it is only a label."""
    spans = {code(label): label for label in labels.values}

    def linked(match: re.Match[str]) -> str:
        label = spans.get(match[0], spans.get(match[0].replace(r"\|", "|")))
        return match[0] if label is None else labels.cite(match[0], label)

    return re.sub(
        r"(?s)^```text\n.*?\n```$|(?<!`)(`+)(?!`)[^\n]+?(?<!`)\1(?!`)", linked, text, flags=re.M
    )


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


def _written(key: str, value: float, digits: int, *, powers: bool = False) -> str:
    if key == "share":
        return f"{rounded(100 * value)}%"
    if key in ("p", "p_holm"):
        return "< 10⁻³⁰⁰" if value < 1e-300 else rounded(value, 2 if value < 0.01 else 3)
    return rounded(value, digits, powers=powers)


@dataclass(frozen=True)
class Stored:
    """A part of the saved results, and the JSON pointer to it."""

    values: dict[str, Any]
    pointer: str = ""

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def get(self, key: str, default: Any = None) -> Any:
        return self.values.get(key, default)

    def at(self, key: str) -> "Stored":
        return Stored(self.get(key, {}), self._pointer(key))

    def parts(self, key: str) -> Iterator[tuple[str, "Stored"]]:
        inner = self.at(key)
        return ((label, inner.at(label)) for label in inner.values)

    def link(self, key: str, digits: int = 3) -> str:
        """The number as a link, or a dash if it is not defined."""
        return self.cite(_written(key, self[key], digits), key) if key in self else "–"

    def cite(self, text: str, key: str) -> str:
        return f"[{text}](../{RESULTS}#{self._pointer(key)})"

    def span(self, key: str) -> str:
        """The number's interval, or a dash."""
        name = f"{key}_ci"
        if name not in self:
            return "–"
        # In "5 to 7×10⁹" the power would be read as shared, so both ends get one.
        powers = "×" in _written(key, self[name][1], 3)
        ends = (_written(key, end, self.digits(key), powers=powers) for end in self[name])
        return " to ".join(self.at(name).cite(end, str(n)) for n, end in enumerate(ends))

    def estimate(self, key: str) -> str:
        """The number, with its interval if it has one."""
        span = self.span(key)
        return self.link(key, self.digits(key)) + ("" if span == "–" else f" (95% CI {span})")

    def digits(self, key: str) -> int:
        """Enough to tell the ends of the number's interval apart."""
        low, high = self.get(f"{key}_ci", (0, 0))
        if not self.get(key) or high <= low:
            return 3
        return min(7, max(3, math.ceil(math.log10(abs(self[key]) / (high - low))) + 1))

    def _pointer(self, key: str) -> str:
        return f"{self.pointer}/{quote(key.replace('~', '~0').replace('/', '~1'), safe='')}"
