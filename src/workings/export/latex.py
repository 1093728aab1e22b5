"""The report as LaTeX sources, written to be edited further by hand."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from urllib.parse import quote

from jinja2 import Environment, StrictUndefined

from workings.core.text import clip
from workings.export.manuscript import FIGURE_LABEL, INCOMPLETE, Manuscript, absence
from workings.export.references import Entry, read_entries
from workings.export.tex import escape, spelling
from workings.export.tex_maths import maths
from workings.export.tree import HEADINGS, Node, column_widths, is_web
from workings.export.venues import VENUES, Style, Venue
from workings.literature.words import shortened

# The page limit is measured at labels that begin with this.
MAIN_TEXT = "main:"
_MAX_LIST_DEPTH, _ROWS_AT_ONCE, _CHARS_TO_A_COLUMN = 4, 30, {1: 95, 2: 52}
_COMMANDS = {"strong": "textbf", "em": "emph", "s": "struck"}
_COMMANDS |= {"sub": "textsubscript", "sup": "textsuperscript"}
_SECTIONS = ("section", "subsection", "subsubsection")
_NUMBERED = re.compile(r"\s*([1-9]\d?(?:\.\d{1,2}){0,2})\.?\s+")
_CITED = re.compile(r"\[(\d{1,3}(?: ?[,–-] ?\d{1,3})*)\]")
_INTERVAL = re.compile(r"(?:\b(?:(?:lies?|falls?) in|within|range|interval|CI)|[∈=])(?: of)?\W*$")
_BACK_MATTER = re.compile(r"\W*(?:\w\W+)?(?:appendi|supplementary|acknowledg)", re.I)


def render_latex(
    manuscript: Manuscript, venue: Venue, style: Style | None, name: str
) -> dict[str, bytes]:
    """The sources by path. Under any `name` but main.tex, the other files begin with its stem."""
    prefix = "" if name == "main.tex" else re.sub("[^A-Za-z0-9]+", "-", name[:-4]) + "-"
    parts, entries = manuscript.parts(), read_entries(manuscript)
    whole = _are_all_read(parts.body, entries)
    if not whole:
        manuscript.warn("The reference list is kept as text, since not every entry could be read.")
    writer = _Writer(manuscript, venue, prefix, entries if whole else [])
    texts = {
        "title": writer.inline(parts.title.children) if parts.title else parts.name,
        "running": escape(shortened(parts.name, 80)),
        "abstract": writer.blocks(parts.abstract),
        "body": writer.body(parts.body, style),
    }
    references = "\n".join(entry.bibtex for entry in entries)
    environment = Environment(
        "<%", "%>", "<<", ">>", "<#", "#>", undefined=StrictUndefined, trim_blocks=True
    )
    template = environment.from_string((files(__package__) / "paper.tex").read_text("utf-8"))
    source = template.render(
        texts,
        name=name,
        venue=venue,
        style=style,
        icml=style and venue is VENUES["icml"],
        notice=INCOMPLETE * manuscript.incomplete,
        characters=_characters(manuscript, "".join(texts.values()) + references),
    )
    pictures = manuscript.figures.files
    return {
        name: f"{source}\n".encode(),
        f"{prefix}references.bib": references.encode(),
        **{f"{prefix}figures/{file}": content for file, content in pictures.items()},
        **(style.files if style else {}),
    }


def _characters(manuscript: Manuscript, text: str) -> dict[str, str]:
    """The sources keep each character, and the preamble tells pdfLaTeX how to draw it."""
    spellings = {char: spelling(char) for char in sorted(set(text))}
    if lacking := [char for char, spelled in spellings.items() if spelled is None]:
        manuscript.warn(
            f"pdfLaTeX has no {clip(' '.join(lacking), 60)}, and prints code points instead. "
            "Build with LuaLaTeX and a font that has them."
        )
    return {
        f"{ord(char):04X}": rf"\mbox{{[U+{ord(char):04X}]}}" if spelled is None else spelled
        for char, spelled in spellings.items()
        if spelled != char
    }


def _take_label(pattern: re.Pattern[str], node: Node) -> str | None:
    """Takes a label off the start of a node's text, and returns the pattern's group."""
    if not (found := pattern.match(node.text)):
        return None
    left = found.end()
    for leaf in node.leaves:
        leaf.value, left = leaf.value[left:], max(0, left - len(leaf.value))
    return found[1]


def _are_all_read(blocks: list[Node], entries: list[Entry]) -> bool:
    """Whether BibTeX can take the list's place and lose none of its items."""
    kept, _ = _without_entries(blocks, {entry.line for entry in entries})
    before, after = (sum(n.tag == "li" for b in each for n in b.walk()) for each in (blocks, kept))
    return before - after <= len(entries)


def _without_entries(blocks: list[Node], lines: set[int]) -> tuple[list[Node], int | None]:
    """The blocks less the reference list and its heading, and the place where it stood."""
    ends = [*(block.line for block in blocks[1:]), max(lines, default=0) + 1]
    listed = [
        at
        for at, (block, end) in enumerate(zip(blocks, ends, strict=False))
        if block.tag not in HEADINGS and any(block.line <= line < end for line in lines)
    ]
    if not listed:
        return blocks, None
    first = listed[0] - (listed[0] > 0 and blocks[listed[0] - 1].tag in HEADINGS)
    return [block for at, block in enumerate(blocks) if at not in (first, *listed)], first


class _Writer:
    """An element is written by the method `_inline_TAG` or `_block_TAG`, if there is one."""

    def __init__(
        self, manuscript: Manuscript, venue: Venue, prefix: str, entries: list[Entry]
    ) -> None:
        self._manuscript, self._venue, self._prefix = manuscript, venue, prefix
        self._entries = entries
        self._keys = {entry.label: entry.key for entry in entries}
        self._depth, self._labels, self._in_main_text = 0, 0, True
        self._in_argument = False
        self._section: list[int] = []
        self._own_numbers = False

    def body(self, blocks: list[Node], style: Style | None) -> str:
        blocks, place = _without_entries(blocks, {entry.line for entry in self._entries})
        self._own_numbers = any(b.tag in HEADINGS and _NUMBERED.match(b.text) for b in blocks)
        written = []
        for at, block in enumerate([*blocks, Node("")]):
            after = block.tag in HEADINGS and _BACK_MATTER.match(block.text)
            if self._in_main_text and (after or at in (place, len(blocks))):
                written.append(self._label() + "% The main text ends here.")
                self._in_main_text = False
            if at == place:
                written.append(self._bibliography(style))
            written.append(self.blocks([block]))
        return "\n\n".join(filter(None, written))

    def _label(self) -> str:
        self._labels += 1
        return rf"\label{{{MAIN_TEXT}{self._labels}}}" if self._in_main_text else ""

    def _bibliography(self, style: Style | None) -> str:
        ours = "unsrtnat" if self._venue.numbered else "plainnat"
        chosen = rf"\bibliographystyle{{{(style and style.bibliography) or ours}}}" + "\n"
        lead = "" if style and style.sets_bibliography else chosen
        return f"\\nocite{{*}}\n{lead}\\bibliography{{{self._prefix}references}}"

    def blocks(self, nodes: Iterable[Node]) -> str:
        return re.sub(r"\n{3,}", "\n\n", "".join(map(self._node, nodes))).strip()

    def inline(self, nodes: Iterable[Node]) -> str:
        """For a command's argument or a cell, where no paragraph may end."""
        outer, self._in_argument = self._in_argument, True
        text = "".join(map(self._node, nodes))
        self._in_argument = outer
        return " ".join(text.split("\n")).strip()

    def _node(self, node: Node) -> str:
        if node.tag in _COMMANDS:
            inside = self.inline(node.children)
            before, after = (
                " " if edge.isspace() else "" for edge in (node.text[:1], node.text[-1:])
            )
            return before + (rf"\{_COMMANDS[node.tag]}{{{inside}}}" if inside else "") + after
        if write := getattr(self, f"_inline_{node.tag}", None):
            return str(write(node))
        write = getattr(self, f"_block_{'heading' if node.tag in HEADINGS else node.tag}", None)
        if write and not self._in_argument:
            return f"\n\n{write(node)}\n\n"
        return "".join(map(self._node, node.children)) + escape(node.value) * (node.tag == "pre")

    def _inline_text(self, node: Node) -> str:
        pieces = _CITED.split(node.value)
        return "".join(
            self._cite(piece, pieces[at - 1]) if at % 2 else escape(piece)
            for at, piece in enumerate(pieces)
        )

    def _cite(self, numbers: str, before: str) -> str:
        """[1, 2] is an interval if it is called one, or the reference list lacks a number in it."""
        if _INTERVAL.search(before[-40:]) and not numbers.isdigit():
            return escape(f"[{numbers}]")
        spans = ([int(end) for end in re.split("[–-]", part)] for part in numbers.split(","))
        keys = [self._keys.get(str(n), "") for span in spans for n in range(span[0], span[-1] + 1)]
        return rf"\citep{{{','.join(keys)}}}" if keys and all(keys) else escape(f"[{numbers}]")

    def _inline_code(self, node: Node) -> str:
        pieces = re.findall(r".{8,24}?[_/.]|.{1,24}", node.value, re.DOTALL)
        return r"\texttt{" + r"\allowbreak{}".join(map(escape, pieces)) + "}" if pieces else ""

    def _inline_br(self, node: Node) -> str:
        return " " if self._in_argument else "\\leavevmode\\newline\n"

    def _inline_a(self, node: Node) -> str:
        inside = "".join(map(self._node, node.children))
        if not is_web(node.value):
            return inside
        breakable = inside.replace("/", r"/\allowbreak{}") if node.text == node.value else inside
        address = re.sub("([%#&])", r"\\\1", quote(node.value, safe="/:?=&%#+,;@_"))
        return rf"\href{{{address}}}{{{breakable}}}"

    def _inline_maths(self, node: Node) -> str:
        if (source := maths(node.value)) is None:
            self._manuscript.warn_of_formula(node)
            return self._inline_code(node)
        if node.tag == "maths" or self._in_argument:
            return f"${source}$"
        return f"\n\\[ \\fit{{$\\displaystyle {source}$}} \\]\n"

    _inline_formula = _inline_maths

    def _inline_img(self, node: Node, size: str = r"width=0.4\linewidth") -> str:
        if (name := self._manuscript.picture(node)) is None:
            return rf"\fbox{{\parbox{{0.9\linewidth}}{{{escape(absence(node))}}}}}"
        return rf"\includegraphics[{size}]{{{self._prefix}figures/{name}}}"

    def _block_p(self, node: Node) -> str:
        return self.blocks(node.children)

    def _block_heading(self, node: Node) -> str:
        """The author's numbers are kept, since the text refers to them."""
        if self._depth:
            return self._node(Node("strong", children=node.children))
        number, level, setting = _take_label(_NUMBERED, node), int(node.tag[1]), ""
        if number:
            wanted = [int(part) for part in number.split(".")]
            level, now = len(wanted), [*self._section, 0, 0, 0]
            for at, name in enumerate(_SECTIONS[:level]):
                if now[at] != (value := wanted[at] - (at == level - 1)):
                    setting += rf"\setcounter{{{name}}}{{{value}}}"
            self._section = wanted
        starred = not number and (self._own_numbers or not self._in_main_text)
        command = (*_SECTIONS, "paragraph")[min(level, 4) - 1] + ("*" if starred else "")
        return f"{setting}\\{command}{{{self.inline(node.children)}}}"

    def _block_pre(self, node: Node) -> str:
        """Not verbatim, which the text could end and which never breaks a line."""
        lines = (escape(line).replace(" ", "\\ ") for line in node.value.expandtabs(4).split("\n"))
        text = "\\\\\n".join(f"\\mbox{{}}{line}" for line in lines)
        return f"{{\\raggedright\\small\\ttfamily\\noindent\n{text}\\par}}"

    def _nested(self, environment: str, write: Callable[[], str]) -> str:
        """What `write` gives one level deeper, in an environment if TeX has room for another."""
        self._depth += 1
        inside = write()
        self._depth -= 1
        if self._depth >= _MAX_LIST_DEPTH or not inside:
            return inside
        return f"\\begin{{{environment}}}\n{inside}\n\\end{{{environment}}}"

    def _block_blockquote(self, node: Node) -> str:
        return self._nested("quote", lambda: self.blocks(node.children))

    def _block_ul(self, node: Node) -> str:
        environment = "itemize" if node.tag == "ul" else "enumerate"
        return self._nested(environment, lambda: "\n".join(self._items(node)))

    _block_ol = _block_ul

    def _items(self, node: Node) -> Iterator[str]:
        start = int(node.value or 1)
        for number, item in enumerate(node.items, start):
            if self._depth > _MAX_LIST_DEPTH:
                lead = rf"\par {number}." if node.tag == "ol" else r"\par --"
            else:
                lead = r"\item" + (f"[{number}.]" if start != 1 else "")
            yield f"{lead} {self.blocks([item])}"

    def _block_figure(self, node: Node) -> str:
        *images, caption = node.children
        number = _take_label(FIGURE_LABEL, caption)
        if caption.text.strip() == "".join(c.text for c in caption.children if c.tag == "em"):
            caption.children = [c for each in caption.children for c in each.children]
        numbering = rf"  \renewcommand{{\thefigure}}{{{escape(number or '')}}}"
        if number and re.fullmatch("[1-9][0-9]?", number):
            numbering = rf"  \setcounter{{figure}}{{{int(number) - 1}}}"
        star = "*" if self._venue.columns == 2 else ""
        size = rf"width=\linewidth,height={0.26 if star else 0.32}\textheight,keepaspectratio"
        lines = [
            f"\\begin{{figure{star}}}[{'tp' if star else 'htbp'}]",
            r"  \centering",
            *(f"  {self._inline_img(image, size)}" for image in images),
            *([numbering] if number else []),
            rf"  \caption{{{self.inline(caption.children)}}}{self._label()}",
            f"\\end{{figure{star}}}",
        ]
        return "\n".join(lines)

    def _block_table(self, node: Node) -> str:
        """A long table is cut into parts, each with the header, so that it can cross pages."""
        if not (rows := node.rows):
            return self.blocks(node.children)
        header, *body = (" & ".join(self.inline(c.children) for c in row) + r" \\" for row in rows)
        parts = [self.blocks(child for child in node.children if child.tag == "p")]
        columns, lines_to_a_row = self._columns(rows)
        step = max(1, _ROWS_AT_ONCE // lines_to_a_row)
        for start in range(0, max(len(body), 1), step):
            lines = [rf"\fit{{\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule"]
            lines += [*body[start : start + step], r"\bottomrule", r"\end{tabular}}"]
            parts.append("\n".join([r"\begin{center}\small", *lines, r"\end{center}"]))
        return "\n\n".join(filter(None, parts))

    def _columns(self, rows: list[list[Node]]) -> tuple[str, int]:
        """Wordy columns wrap, and share the room that the others leave."""
        widths, room = column_widths(rows), _CHARS_TO_A_COLUMN[self._venue.columns]
        crowded = sum(whole + 3 for _, whole in widths) > room
        wordy = [crowded and whole > word + 12 for word, whole in widths]
        asked = sum(whole for (_, whole), wraps in zip(widths, wordy, strict=True) if wraps)
        spare = room - sum(whole + 3 for _, whole in widths) + asked
        columns, lines = "", 1
        for cell, (word, whole), wraps in zip(rows[0], widths, wordy, strict=True):
            chars = max(word + 2, 14, spare * whole // asked) if wraps else whole
            columns += f"P{{{chars / room:.2f}}}" if wraps else (cell.value or "l")[0]
            lines = max(lines, math.ceil(whole / chars))
        return columns, lines
