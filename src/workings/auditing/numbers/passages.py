"""Plain text with source positions, and the rewriting of TeX into it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

_MATHS = re.compile(
    r"\$\$[^$]+\$\$|(?<![\\0-9])\$(?!\s)[^$]+(?<![\s\\])\$(?![0-9])"
    r"|\\\((?:(?!\\\().)+?\\\)|\\\[(?:(?!\\\[).)+?\\\]",
    re.S,
)
_SYMBOLS = {
    "times": "×", "cdot": "×", "pm": "±", "approx": "≈", "simeq": "≈", "sim": "~",
    "le": "≤", "leq": "≤", "lesssim": "≤", "ll": "<", "lt": "<",
    "ge": "≥", "geq": "≥", "gtrsim": "≥", "gg": ">", "gt": ">",
    "to": " to ", "rightarrow": " to ", "quad": " ", "qquad": " ", "circ": "°",
    "left": "", "right": "", "rm": "", "bf": "", "frac": "÷",
}  # fmt: skip
_REWRITES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"https?://\S+|\bdoi:\s?\S+|\b10\.[0-9]{4,}/\S+|\barXiv:\s?\S+|\[\^\w+\]:?", " "),
    (r"\\[()\[\]]|\$\$", ""),
    (r"(?<=[0-9])(?:\\,|\{,\}|,\\!)(?=[0-9]{3}(?![0-9]))", ","),
    (r"\\[,;:! \n\\]", " "),
    (r"\\(?:text\w*|math\w+|operatorname|boxed|boldsymbol|num)\s?\{([^{}]*)\}", r"\1"),
    (r"\\([A-Za-z]+)", lambda match: _SYMBOLS.get(match[1], f" {match[1]}")),
    (r"\\(?=[^\w\s])", ""),
    (r"[ \t\n\xa0]{2,}|[\t\xa0]", lambda match: "\n" if "\n" in match[0] else " "),
)


@dataclass(frozen=True, slots=True, eq=False)
class Link:
    """A Markdown link. Two links to one target are still two links."""

    href: str
    text: str
    line: int


class Glyph(NamedTuple):
    """A character that the reader sees, and the columns of the source that spell it."""

    char: str
    line: int
    start: int
    end: int
    link: Link | None = None
    maths: bool = False
    code: str = ""  # the text of the code span that it is in


@dataclass(frozen=True, slots=True)
class Passage:
    """Text without markup. There is one glyph for each character."""

    text: str = ""
    glyphs: list[Glyph] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


def plain(glyphs: list[Glyph], links: list[Link], *, formula: bool = False) -> Passage:
    """The passage left once addresses are cut and TeX is spelled as a person would type it."""
    text = _text(glyphs)
    for start, end in [(0, len(text))] if formula else [m.span() for m in _MATHS.finditer(text)]:
        glyphs[start:end] = [glyph._replace(maths=True) for glyph in glyphs[start:end]]
    glyphs = [glyph for glyph in glyphs if not (glyph.maths and glyph.char == "$")]
    text = _text(glyphs)
    for pattern, replacement in _REWRITES:
        kept: list[Glyph] = []
        position = 0
        for match in re.finditer(pattern, text):
            start, end = match.span()
            kept += glyphs[position:start]
            if replacement == r"\1":
                kept += glyphs[match.start(1) : match.end(1)]
            else:
                chars = replacement if isinstance(replacement, str) else replacement(match)
                kept += [glyphs[start]._replace(char=c, end=glyphs[end - 1].end) for c in chars]
            position = end
        if position:
            glyphs = kept + glyphs[position:]
            text = _text(glyphs)
    return Passage(text, glyphs, links)


def _text(glyphs: list[Glyph]) -> str:
    return "".join([glyph.char for glyph in glyphs])
