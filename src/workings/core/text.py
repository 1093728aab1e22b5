"""Text that comes from outside: decoding it, and making it safe to store and show."""

import math
import re
from collections.abc import Callable, Sequence

# What editors and spreadsheets save. With every encoding allowed, cp1252 gets misnamed.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def find_encoding(content: bytes) -> str | None:
    """The codec that reads a file as a user saved it, or None if it is not text."""
    from charset_normalizer import from_bytes

    # The library's own ranking can prefer cp1252 for valid UTF-8, and so garble a minus sign.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None:
        return None
    name = match.encoding.replace("_", "-")
    return "utf-8-sig" if name == "utf-8" and match.bom else name


def decode(content: bytes) -> str | None:
    """The text of a file as a user saved it, or None if it is not text."""
    encoding = find_encoding(content)
    return content.decode(encoding) if encoding else None


def printable(text: str) -> str:
    """The text without terminal control codes or lone surrogates."""
    return _ESCAPES.sub("", text.encode(errors="replace").decode())


def clip(text: str, most: int) -> str:
    """At most `most` characters. The middle goes, since errors are explained at the end."""
    if len(text) <= most:
        return text
    gap = " […] "
    head = (most - len(gap)) // 3
    return text[:head] + gap + text[len(text) - (most - len(gap) - head) :]


def first_few(items: Sequence[str], most: int, show: Callable[[str], str] = str) -> list[str]:
    """The first items as they are shown, and then how many are left out."""
    shown, rest = list(map(show, items[:most])), len(items) - most
    return [*shown, f"and {rest:,} more"] if rest > 0 else shown


def as_prose(text: str) -> str:
    """Text on one line, which Markdown cannot take for markup."""
    return re.sub(r"([\\`*_\[\]<>&$|~#])", r"\\\1", " ".join(printable(text).split()))


def likeness(one: str, other: str) -> float:
    """The share of their words that two texts have in common, from 0 to 1."""
    mine, theirs = (set(re.findall(r"\w+", text.casefold())) for text in (one, other))
    return len(mine & theirs) / (len(mine | theirs) or 1)
