"""The report as Markdown: its dialect, its lines of prose, its addresses and its figures."""

import html
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from workings.core.report import NOTICE, NOTICE_LINES

MAX_REPORT_BYTES = 5_000_000
# Stands for code or maths in a line of prose.
OPAQUE = "\ufffc"

IMG = re.compile(r"""<img\b[^<>]*?\ssrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.I)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(pre|code|script|style)\b.*?(?:</\1>|\Z)", re.I | re.S)


class Line(NamedTuple):
    """`within` is the tag around it: p, td, th, or h1 to h6."""

    number: int
    text: str
    within: str


class Figure(NamedTuple):
    line: int
    address: str


def parser() -> MarkdownIt:
    """The dialect that reports are read in: CommonMark, tables, front matter and $maths$.

    Raw HTML is parsed as HTML, so whoever renders the tokens must escape it.
    """
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
    return markdown.use(
        dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True
    )


def parse(text: str) -> list[Token]:
    """The report's tokens in that dialect."""
    return parser().parse(text)


def image_address(tag: re.Match[str]) -> str:
    """The `src` of a tag that IMG matched."""
    return html.unescape(tag[1] or tag[2] or tag[3] or "")


def is_remote(address: str) -> bool:
    return bool(re.match(r"//|(?!file:)[A-Za-z][A-Za-z0-9+.-]+:", address))


class Document:
    """The notice of an incomplete run is blanked, so that it claims nothing and no line moves."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        text = re.sub(r"\r\n?", "\n", text)
        self._noticed = text.startswith(NOTICE)
        self.text = "\n" * NOTICE_LINES + text.removeprefix(NOTICE) if self._noticed else text
        self.lines = self.text.split("\n")

    @cached_property
    def tokens(self) -> list[Token]:
        return parse(self.text)

    def is_notice(self, line: int | None) -> bool:
        return self._noticed and line == 1

    def locate(self, address: str) -> str:
        """The path in the workspace that an address in the report names."""
        path = unquote(re.split(r"[?#]", address)[0]).removeprefix("file://")
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.name), path))

    def address_of(self, file: str) -> str:
        """The address by which the report would name a path in the workspace."""
        return posixpath.relpath(file, posixpath.dirname(self.name) or ".")

    @cached_property
    def prose(self) -> list[Line]:
        """What a reader takes for the author's own words."""
        found: list[Line] = []
        for previous, token in zip([None, *self.tokens], self.tokens, strict=False):
            if token.type == "inline":
                text = "".join(map(_shown, token.children or ()))
            elif token.type == "html_block":
                text = re.sub(r"<[^<>\n]*>", " ", _visible(token.content))
            else:
                continue
            within = previous.tag if previous and token.type == "inline" else "p"
            for number, part in enumerate(text.split("\n"), _first_line(token)):
                if part.strip():
                    found.append(Line(number, part.strip(), within))
        return found

    @cached_property
    def figures(self) -> list[Figure]:
        return [figure for token in self.tokens for figure in self._figures(token)]

    def _figures(self, block: Token) -> Iterator[Figure]:
        line = _first_line(block)
        for token in block.children or [block]:
            if token.type == "image":
                yield Figure(line, str(token.attrs["src"]))
            elif token.type in ("html_block", "html_inline"):
                markup = _visible(token.content)
                for tag in IMG.finditer(markup):
                    yield Figure(line + markup.count("\n", 0, tag.start()), image_address(tag))
            line += _shown(token).count("\n")

    def around(self, line: int) -> str:
        """A line's own words with its heading and, in a table, the header and introduction."""
        earlier = [each for each in self.prose if each.number <= line]
        heading = [each for each in earlier if each.within[:1] == "h"][-1:]
        start = line
        while start > 1 and self.lines[start - 2].strip():
            start -= 1
        block = [each for each in earlier if each.number >= start]
        if block and block[-1].within == "td":
            lead = [each for each in earlier if each.number < start][-1:]
            block = [*lead, *(each for each in block if each.within == "th" or each.number == line)]
        return "\n".join(each.text for each in (*heading, *block))


def _first_line(token: Token) -> int:
    return token.map[0] + 1 if token.map else 1


def _visible(markup: str) -> str:
    return _HIDDEN.sub(lambda hidden: "\n" * hidden[0].count("\n"), markup)


def _shown(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.type in ("text", "image"):
        return token.content
    opaque = token.type.startswith(("code_", "math_"))
    return OPAQUE * opaque + "\n" * token.content.count("\n")
