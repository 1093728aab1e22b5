"""The report as a tree of known elements, which the typesetters turn into their own markup."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import unescape

from markdown_it.token import Token

from workings.auditing import GradedNumber
from workings.auditing.document import IMG, Document, image_address, parser
from workings.auditing.page.marks import ENCODED_MARK, MARK, marked_index, with_marks
from workings.auditing.page.maths import bracketed_maths
from workings.core.text import printable

MAX_DEPTH = 18
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_KEPT = (*HEADINGS, "strong", "em", "s", "sub", "sup", "p", "ul", "ol", "li", "table", "tr", "th")
_HTML = {"b": "strong", "i": "em", "del": "s", "caption": "p", "figcaption": "p"}
_HTML |= {tag: tag for tag in (*_KEPT, "td")}
_UNSEEN = {"a", "center", "code", "details", "div", "figure", "font", "span", "summary", "u"}
_UNSEEN |= {"tbody", "thead"}
_MARKUP = re.compile(r"(<!--.*?(?:-->|\Z)|</?[A-Za-z][^<>]*>)", re.DOTALL)


@dataclass
class Node:
    """`tag` is HTML's, or else `text`, `maths`, `formula` or `number`.

    `value` is the text, the TeX, an address, an alignment, a list's start or a number's index.
    """

    tag: str
    value: str = ""
    children: list["Node"] = field(default_factory=list)
    line: int = 0

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def leaves(self) -> list["Node"]:
        """The nodes whose values make up its text."""
        return [node for node in self.walk() if node.tag in ("text", "code", "maths")]

    @property
    def text(self) -> str:
        return "".join(leaf.value for leaf in self.leaves)

    @property
    def items(self) -> list["Node"]:
        """A list's items, without the space between its tags."""
        return [child for child in self.children if child.tag != "text" or child.value.strip()]

    @property
    def rows(self) -> list[list["Node"]]:
        """A table's cells, with short rows filled up."""
        lines = (row.children for row in self.children if row.tag == "tr")
        rows = [[cell for cell in line if cell.tag in ("th", "td")] for line in lines]
        width = max(map(len, rows), default=0)
        return [row + [Node("td")] * (width - len(row)) for row in rows if row]


def read_tree(document: Document, numbers: Sequence[GradedNumber] = ()) -> list[Node]:
    markdown = parser()
    markdown.inline.ruler.before("escape", "bracketed_maths", bracketed_maths)
    builder = _Builder()
    builder.take(markdown.parse(with_marks(document.lines, numbers)))
    return builder.path[0].children


def _unmarked(text: str) -> str:
    return printable(MARK.sub("", ENCODED_MARK.sub("", text)))


class _Builder:
    def __init__(self) -> None:
        self.path = [Node("")]
        self._line = 0
        self._number: int | None = None

    def take(self, tokens: Sequence[Token]) -> None:
        """Whatever the author's own tags leave open ends with the element around it."""
        depths = [len(self.path)]
        for token in tokens:
            self._line = token.map[0] + 1 if token.map else self._line
            if token.nesting > 0:
                depths.append(len(self.path))
                if token.tag not in ("thead", "tbody"):
                    self._open(token.tag, _value(token))
            elif token.nesting < 0:
                del self.path[depths.pop() :]
            else:
                self._leaf(token, floor=depths[-1] + (len(depths) > 1))
        del self.path[depths[0] :]

    def _leaf(self, token: Token, floor: int) -> None:
        kind, depth = token.type, len(self.path)
        if kind == "inline":
            self.take(token.children or ())
        elif kind == "image":
            self._open("img", _unmarked(str(token.attrs["src"])))
            self.take(token.children or ())
            del self.path[depth:]
        elif kind == "html_inline":
            self._html(token.content, floor)
        elif kind == "html_block":
            self._open("p")
            self._html(token.content, len(self.path))
            del self.path[depth:]
        elif kind.startswith("math_"):
            self._add("maths" if kind == "math_inline" else "formula", token.content.strip())
        elif kind in ("fence", "code_block", "code_inline"):
            self._add("code" if kind == "code_inline" else "pre", token.content.rstrip("\n"))
        elif kind in ("hardbreak", "hr"):
            self._add(token.tag)
        elif kind != "front_matter":
            self._text(" " if kind == "softbreak" else token.content)

    def _add(self, tag: str, value: str = "") -> Node:
        self.path[-1].children.append(node := Node(tag, _unmarked(value), line=self._line))
        return node

    def _open(self, tag: str, value: str = "") -> None:
        """Typst and TeX both limit nesting. Past ours, an element leaves only what it holds."""
        alike = sum(node.tag == tag for node in self.path)
        if len(self.path) < MAX_DEPTH and (alike < 2 or tag in ("ul", "ol", "li")):
            self.path.append(self._add(tag, value))

    def _text(self, text: str) -> None:
        for position, piece in enumerate(MARK.split(re.sub(r"[ \t\n]+", " ", text))):
            if position % 2:
                self._number = marked_index(piece)
            elif piece and self._number is not None:
                self._add("number", str(self._number)).children.append(
                    Node("text", _unmarked(piece))
                )
            elif piece:
                self._add("text", piece)

    def _html(self, markup: str, floor: int) -> None:
        """Simple formatting counts, without its attributes. Any other tag is text."""
        for position, piece in enumerate(_MARKUP.split(markup)):
            found = re.match(r"</?(\w+)", piece)
            name = found[1].lower() if found else ""
            if position % 2 == 0:
                self._text(unescape(piece))
            elif image := IMG.match(piece):
                self._add("img", image_address(image))
            elif name == "br":
                self._add("br")
            elif name in _HTML and piece[1] != "/":
                row = self.path[-1]
                self._open(_HTML[name])
                span = re.search(r"colspan=\W?(\d{1,2})", piece) if name in ("td", "th") else None
                row.children += (Node(_HTML[name]) for _ in range(1, int(span[1]) if span else 1))
            elif name in _HTML:
                places = (at for at, node in enumerate(self.path) if node.tag == _HTML[name])
                if (last := max(places, default=0)) >= floor:
                    del self.path[last:]
            elif name and name not in _UNSEEN:
                self._text(piece)


def _value(token: Token) -> str:
    alignment = str(token.attrs.get("style", "")).partition(":")[2]
    return str(token.attrs.get("href", token.attrs.get("start", alignment)))


def is_web(address: str) -> bool:
    """An export stands alone, so only these links are kept. The rest leave their text."""
    return bool(re.fullmatch(r"(?:https?://|mailto:)[!-~]{1,2000}", address))


def column_widths(rows: list[list[Node]]) -> list[tuple[int, int]]:
    """For each column, the characters in its longest word and in its longest cell."""
    columns = ([cell.text for cell in column] for column in zip(*rows, strict=True))
    return [
        (min(32, max(map(len, " ".join(texts).split()), default=1)), max(1, *map(len, texts)))
        for texts in columns
    ]
