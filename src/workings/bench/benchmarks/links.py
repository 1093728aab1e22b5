"""Taking the links to result files out of a report, for a judge who cannot follow them."""

import re
from collections.abc import Callable
from typing import Any

from markdown_it.common.utils import normalizeReference

from workings.auditing.document import IMG, image_address, is_remote, parser

_LABEL = r"(?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+"
_ADDRESS = r"<[^<>\n]*+>|(?:[^\s()]|\([^\s()]*+\))*+"
_INLINE = re.compile(
    r"\\.|(?P<ticks>`++)(?:(?!\n\n).)*?(?<!`)(?P=ticks)(?!`)|(?P<tag><img\b[^<>]*+>)"
    rf"|(?P<image>!?)\[(?P<text>{_LABEL})\]"
    rf"""(?:\(\s*+(?P<address>{_ADDRESS})(?:\s++(?:"[^"]*+"|'[^']*+'))?\s*+\)"""
    r"|\[(?P<label>[^\[\]]*+)\])?",
    re.DOTALL | re.IGNORECASE,
)
_DEFINITION = re.compile(r"^ {0,3}\[[^\[\]\n]+\]:[ \t]*<?(?:\.\./|images/).*\n?", re.MULTILINE)


def strip_links(text: str, figure: Callable[[str], str | None] = lambda _: None) -> str:
    """The text with local links reduced to their words. Code and web addresses stay as they are.

    `figure` gives the new address of each figure, in order, or None to leave only its caption.
    """
    found: dict[str, Any] = {}
    tokens, lines = parser().parse(text, found), text.split("\n")

    def address_in(match: re.Match[str]) -> str | None:
        if match["tag"]:
            source = IMG.match(match["tag"])
            return source and image_address(source)
        if match["address"] is not None or match["text"] is None:
            return match["address"] and match["address"].strip("<>")
        label = normalizeReference(match["label"] or match["text"])
        address: str | None = found.get("references", {}).get(label, {}).get("href")
        return address

    def rewrite(match: re.Match[str]) -> str:
        address, words = address_in(match), match["text"] or ""
        if address is None:  # Brackets of another kind, as round an interval of two links.
            return match[0] if "[" not in words else match[0].replace(words, inline(words), 1)
        if is_remote(address):
            return match[0]
        if (match["image"] or match["tag"]) and (moved := figure(address)):
            return f"![{inline(words)}]({moved})"
        return inline(words)

    def inline(prose: str) -> str:
        return _INLINE.sub(rewrite, prose)

    def stretch(start: int, end: int) -> list[str]:
        prose = _DEFINITION.sub("", "\n".join(lines[start:end]))
        return [inline(prose)] if start < end else []

    pieces, done = [], 0
    for token in tokens:
        if token.type in ("fence", "code_block", "math_block") and token.map:
            pieces += [*stretch(done, token.map[0]), *lines[token.map[0] : token.map[1]]]
            done = token.map[1]
    return "\n".join([*pieces, *stretch(done, len(lines))])
