"""A report as passages of plain text that remember where each character came from.

markdown-it gives lines for blocks and no position at all inside them. So the inline rules are
wrapped to note the span that each consumed, and markup is then cut from the raw text.
"""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Literal

from markdown_it import rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from workings.auditing.document import parser
from workings.auditing.numbers.passages import Glyph, Link, Passage, plain

_Rule = Callable[[StateInline, bool], bool]
_RULES: dict[str, _Rule] = {
    "autolink": rules_inline.autolink,
    "backticks": rules_inline.backtick,
    "emphasis": rules_inline.emphasis.tokenize,
    "entity": rules_inline.entity,
    "html_inline": rules_inline.html_inline,
    "image": rules_inline.image,
    "link": rules_inline.link,
}
_TAGS = {"<sup>": "^{", "</sup>": "}", "<sub>": "_{", "</sub>": "}"}
_HTML = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|pre)\b.*?(?:</\1>|\Z)|</?[a-z][^<>]*>|&#?\w+;", re.I | re.S
)
# Each runs to the start of the next, since HTML lets closing tags be left out.
_HTML_TABLE, _HTML_ROW, _HTML_CELL = (
    re.compile(rf"<{tag}\b(?:(?!</?{tag}\b).)*", re.I | re.S) for tag in ("table", "tr", "t[dh]")
)


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, heading, formula or table.

    `sections` are the headings above it, less the report's title. `lead` introduces its list.
    """

    kind: Literal["paragraph", "heading", "formula", "table"]
    passage: Passage
    sections: tuple[str, ...]
    lead: str = ""
    rows: list[list[Passage]] = field(default_factory=list)


def read_blocks(text: str) -> list[Block]:
    """The blocks that can claim something, in order. `text` has `\\n` line ends."""
    reader = _Reader(text)
    blocks: list[Block] = []
    headings: dict[tuple[str, int], str] = {}
    leads: list[str] = []
    titled = sum(token.type == "heading_open" and token.tag == "h1" for token in reader.tokens) == 1
    # The text of a cell, heading or paragraph is in the token after the one that opens it.
    for token, content in zip_longest(reader.tokens, reader.tokens[1:]):
        path = tuple(text for (tag, _), text in headings.items() if tag != "h1" or not titled)
        match token.type:
            case "bullet_list_open" | "ordered_list_open":
                parents = [b for b in blocks[-200:] if b.lead.count("\n") <= len(leads)]
                leads.append((parents[-1].passage.text if parents else "") + "\n")
            case "bullet_list_close" | "ordered_list_close":
                leads.pop()
            case "table_open":
                blocks.append(Block("table", Passage(), path))
            case "tr_open":
                blocks[-1].rows.append([])
            case "th_open" | "td_open":
                blocks[-1].rows[-1].append(reader.inline(content))
            case "heading_open":
                passage = reader.inline(content)
                # Authors often mark "3" and "3.1" with the same number of hashes.
                level = (token.tag, len(re.findall(r"\d\.(?=\d)", passage.text.split(" ")[0])))
                headings = {above: title for above, title in headings.items() if above < level}
                blocks.append(Block("heading", passage, path))
                headings[level] = passage.text
            case "paragraph_open":
                blocks.append(Block("paragraph", reader.inline(content), path, "".join(leads)))
            case "math_block" | "math_block_label":
                blocks.append(Block("formula", reader.formula(token), path))
            case "html_block":
                blocks += reader.html(token, path)
    return blocks


class _Reader:
    """Turns tokens into passages. Tokens must be read in order, for the cells of one line."""

    def __init__(self, text: str) -> None:
        self._markdown = parser().disable("inline")
        for name, rule in _RULES.items():
            self._markdown.inline.ruler.at(name, _noting(name, rule))
        self._env: dict[str, Any] = {}
        self._lines = text.replace("\0", "\ufffd").split("\n")
        self._line, self._col = -1, 0
        self.tokens = self._markdown.parse(text, self._env)

    def inline(self, token: Token) -> Passage:
        spans: list[tuple[str, int, int, list[Token]]] = []
        env = {**self._env, "source": token.content, "spans": spans}
        self._markdown.inline.parse(token.content, self._markdown, env, [])
        glyphs = list(self._locate(token))
        shown = list(token.content)
        links: list[Link] = []
        for rule, start, end, made in spans:
            if rule == "link":
                opening = next(t for t in made if t.type == "link_open")
                label_end = opening.meta["label_end"]
                label = token.content[start + 1 : label_end]
                links.append(Link(str(opening.attrs["href"]), label, glyphs[start].line))
                for index in range(start, label_end):
                    glyphs[index] = glyphs[index]._replace(link=links[-1])
                shown[start], shown[label_end:end] = "", [""] * (end - label_end)
            elif rule == "backticks":
                shown[start:end] = [char.strip("`") for char in shown[start:end]]
                code = next((t.content for t in made if t.type == "code_inline"), "")
                glyphs[start:end] = [glyph._replace(code=code) for glyph in glyphs[start:end]]
            elif rule != "emphasis" or any(t.tag in ("em", "strong") for t in made):
                _replace(glyphs, shown, start, end)
        return plain(_shown(glyphs, shown), links)

    def formula(self, token: Token) -> Passage:
        return plain(list(self._locate(token)), [], formula=True)

    def html(self, token: Token, sections: tuple[str, ...]) -> Iterator[Block]:
        """Tables whose rows are equally wide are tables. All else is prose."""
        markup = token.content
        glyphs, shown = list(self._locate(token)), list(markup)
        for tag in _HTML.finditer(markup):
            _replace(glyphs, shown, *tag.span())

        def passage(start: int, end: int) -> Passage:
            kept = _shown(glyphs[start:end], shown[start:end])
            inked = [index for index, glyph in enumerate(kept) if not glyph.char.isspace()]
            return plain(kept[inked[0] : inked[-1] + 1] if inked else [], [])

        position = 0
        for table in _HTML_TABLE.finditer(markup):
            rows = list(_HTML_ROW.finditer(markup, *table.span()))
            cells = [list(_HTML_CELL.finditer(markup, *row.span())) for row in rows]
            if len(cells) > 1 and len(set(map(len, cells))) == 1 and cells[0]:
                yield Block("paragraph", passage(position, rows[0].start()), sections)
                texts = [[passage(*cell.span()) for cell in row] for row in cells]
                yield Block("table", Passage(), sections, rows=texts)
                position = table.end()
        yield Block("paragraph", passage(position, len(markup)), sections)

    def _locate(self, token: Token) -> Iterator[Glyph]:
        """Each character of a token's content, at its place in the source."""
        first = token.map[0] if token.map else self._line
        for line, part in enumerate(token.content.split("\n"), first):
            source = self._lines[line] if line < len(self._lines) else ""
            col = self._col if line == self._line else 0
            if line > first:
                yield Glyph("\n", line + 1, 0, 0)
            # An escaped bar loses its backslash in a table, and a tab may turn into spaces.
            for piece in re.findall(r"[ \t]+|\||[^|]+", part):
                col = max(col, source.find(piece, col)) if piece.strip() else col
                yield from (Glyph(c, line + 1, col + i, col + i + 1) for i, c in enumerate(piece))
                col += len(piece) if piece.strip() else 0
            self._line, self._col = line, col


def _noting(name: str, rule: _Rule) -> _Rule:
    def noted(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if matched and not silent and state.src is state.env["source"]:
            made = state.tokens[count:]
            if name == "link":
                opening = next(t for t in made if t.type == "link_open")
                opening.meta["label_end"] = state.md.helpers.parseLinkLabel(state, start, True)
            state.env["spans"].append((name, start, state.pos, made))
        return matched

    return noted


def _replace(glyphs: list[Glyph], shown: list[str], start: int, end: int) -> None:
    markup = "".join(glyph.char for glyph in glyphs[start:end])
    shown[start:end] = [_replacement(markup), *[""] * (end - start - 1)]
    if glyphs[start].line == glyphs[end - 1].line:
        glyphs[start] = glyphs[start]._replace(end=glyphs[end - 1].end)


def _replacement(markup: str) -> str:
    """What a reader sees of an entity, a tag, an image or an emphasis mark."""
    if markup.startswith("&"):
        return html.unescape(markup)
    if markup.startswith(("*", "_")) or re.fullmatch(r"</?(?:b|i|em|strong|u)>", markup):
        return ""
    return _TAGS.get(markup.lower(), " ")


def _shown(glyphs: list[Glyph], shown: list[str]) -> list[Glyph]:
    return [g._replace(char=c) for g, text in zip(glyphs, shown, strict=True) for c in text]
