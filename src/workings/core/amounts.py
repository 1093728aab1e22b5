"""Scores, p-values, counts, sizes and money, written the same way by every face."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal


def figure(value: float | None, places: int = 2, sign: str = "") -> str:
    """Rounded as by hand: 12.075 is 12.08, where a float's own rounding gives 12.07."""
    if value is None:
        return "-"
    step = Decimal(10) ** -places
    return f"{Decimal(repr(value)).quantize(step, ROUND_HALF_UP, Context(prec=400)):{sign}f}"


def places_for(values: Iterable[float | None]) -> int:
    """Two decimal places, or as many as give the largest value three digits."""
    largest = max(abs(value or 0) for value in values)
    return 2 if largest >= 1 or not largest else 2 - Decimal(repr(largest)).adjusted()


def p_value(value: float | None) -> str:
    return f"{value:.1e}" if value and value < 0.0001 else figure(value, 4)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def file_size(size: int) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= factor:
            return f"{size / factor:.1f} {unit}"
    return plural(size, "byte")


def dollars(value: float | None) -> str:
    return "unknown" if value is None else f"${value:,.{4 if 0 < value < 0.1 else 2}f}"
