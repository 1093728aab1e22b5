"""The saved results, written so that each number links to where it is stored."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from workings.baseline.routines.analysis import RESULTS

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class StoredFindings:
    """A part of the saved results, and the JSON pointer to it."""

    values: dict[str, Any]
    pointer: str = ""

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def get(self, key: str, default: Any = None) -> Any:
        return self.values.get(key, default)

    def at(self, key: str) -> "StoredFindings":
        return StoredFindings(self.get(key, {}), self._pointer(key))

    def parts(self, key: str) -> Iterator[tuple[str, "StoredFindings"]]:
        inner = self.at(key)
        return ((label, inner.at(label)) for label in inner.values)

    def ranked(self, key: str, by: str) -> list[tuple[str, "StoredFindings"]]:
        """The parts that have the value `by`, the highest first."""
        found = [(label, part) for label, part in self.parts(key) if by in part]
        return sorted(found, key=lambda item: -item[1].get(by))

    def link(self, key: str, digits: int = 3) -> str:
        """The number as a link, or a dash if it is not defined."""
        return self.cite(_written(key, self.get(key), digits), key) if key in self else "–"

    def p_value(self) -> str:
        """The p-value, and the corrected one where that differs."""
        corrected = self.get("p_holm", self.get("p")) != self.get("p")
        links = [self.link(key) for key in ("p", "p_holm")[: 1 + corrected]]
        return ", corrected ".join(f"p {x}" if x.startswith("[<") else f"p = {x}" for x in links)

    def cite(self, text: str, key: str) -> str:
        return f"[{text}](../{RESULTS}#{self._pointer(key)})"

    def estimate(self, key: str, unit: str = "") -> str:
        """The number, with its interval if it has one."""
        name, digits = f"{key}_ci", self._digits(key)
        value = f"{self.link(key, digits)}{unit}"
        if name not in self:
            return value
        # In "5 to 7×10⁹" the power would be read as shared, so both ends get one.
        powers = "×" in _written(key, self.get(name)[1], 3)
        ends = (_written(key, end, digits, powers=powers) for end in self.get(name))
        low, high = (self.at(name).cite(end, str(n)) for n, end in enumerate(ends))
        return f"{value} (95% CI {low} to {high})"

    def _digits(self, key: str) -> int:
        """Enough to tell the ends of the number's interval apart."""
        low, high = self.get(f"{key}_ci", (0, 0))
        if not self.get(key) or high <= low:
            return 3
        return min(7, max(3, math.ceil(math.log10(abs(self.get(key)) / (high - low))) + 1))

    def _pointer(self, key: str) -> str:
        return f"{self.pointer}/{quote(key.replace('~', '~0').replace('/', '~1'), safe='')}"


def _written(key: str, value: float, digits: int, *, powers: bool = False) -> str:
    if key in ("share", "relative"):
        return f"{rounded(100 * value)}%"
    if key in ("p", "p_holm"):
        return "< 10⁻³⁰⁰" if value < 1e-300 else rounded(value, 2 if value < 0.01 else 3)
    return rounded(value, digits, powers=powers)


def rounded(value: float, digits: int = 3, *, powers: bool = False) -> str:
    """To so many significant digits, though never coarser than a whole number."""
    if not value or (value == round(value) and abs(value) < 1e12 and not powers):
        text = f"{round(value):,}"
    elif 1e-4 <= abs(value) < 1e9 and not powers:
        text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    else:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        text = f"{mantissa}×10{str(int(exponent)).translate(_RAISED)}"
    return re.sub("-", "−", text)
