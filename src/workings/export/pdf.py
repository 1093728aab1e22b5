"""The report as a PDF, typeset by Typst. The author's text only ever stands in string literals."""

import re
import shlex
from collections.abc import Iterable, Iterator
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from workings.auditing.numbers import Evidence
from workings.auditing.page import without_tex
from workings.auditing.page.marks import is_doubted
from workings.auditing.summary import headline, overview
from workings.core.errors import WorkingsError, how_to_install
from workings.core.text import clip, printable
from workings.export.fonts import choose_fonts, shipped_fonts
from workings.export.manuscript import INCOMPLETE, Manuscript, absence
from workings.export.tree import HEADINGS, Node, column_widths, is_web
from workings.export.typst_maths import maths, string

MAX_LISTED_FINDINGS = 60
_WRAPPERS = {"strong": "strong", "em": "emph", "s": "strike", "sub": "sub", "sup": "super"}
_WRAPPERS |= {"blockquote": "quote"}
_UNBREAKABLE = re.compile(r"\S{32}(?=\S{8})")


def render_pdf(manuscript: Manuscript) -> bytes:
    if not find_spec("typst"):
        raise WorkingsError(f"A PDF needs an extra. {how_to_install('pdf')}")
    import typst

    source = _Writer(manuscript).document()
    drawn = set(manuscript.document.text).intersection(source)  # A link to a file is not drawn.
    _, warning = choose_fonts(drawn, _font_files())
    if warning:
        manuscript.warn(warning)
    with TemporaryDirectory() as folder:
        for name, content in manuscript.figures.files.items():
            Path(folder, name).write_bytes(content)
        (main := Path(folder, "main.typ")).write_text(source, encoding="utf-8")
        try:
            return typst.compile(main, root=main.parent, font_paths=[shipped_fonts()])
        except typst.TypstError as error:
            raise WorkingsError(
                f"The report could not be typeset ({clip(error.message, 300)}). "
                "Nothing was changed. Use --format html."
            ) from None


def _font_files() -> Iterator[str]:
    import typst

    known = typst.Fonts(font_paths=[str(shipped_fonts())]).fonts()
    yield from (font.path for font in known if font.path)


def _raw(text: str) -> str:
    return f"raw({string(_breakable(text))})"


def _text(text: str) -> str:
    return "#" + string(_breakable(text))


def _breakable(text: str) -> str:
    """A hash or a long name gets places at which a line can end."""
    return _UNBREAKABLE.sub("\\g<0>\u200b", printable(text))


class _Writer:
    """An element is written by the method `_write_TAG`, if there is one."""

    def __init__(self, manuscript: Manuscript) -> None:
        self._manuscript = manuscript
        self._numbers = [n for n in manuscript.audit.numbers if n.evidence and n.status != "given"]
        # A number that is said twice has one row of evidence.
        self._rows: dict[tuple[Evidence, str], int] = {}
        self._row_of = [
            self._rows.setdefault((number.evidence, number.text), index)
            for index, number in enumerate(self._numbers)
            if number.evidence
        ]

    def document(self) -> str:
        parts = self._manuscript.parts(self._numbers)
        title = f"[{self._all(parts.title.children)}]" if parts.title else "none"
        abstract = f"[{self._all(parts.abstract)}]" if parts.abstract else "none"
        name = string(parts.name)
        notice = f"#notice[{_text(INCOMPLETE)} They are listed under Evidence, at the end.]"
        return "\n".join(
            [
                (files(__package__) / "paper.typ").read_text(encoding="utf-8"),
                f"#show: paper.with(title: {title}, name: {name}, abstract: {abstract})",
                notice * self._manuscript.incomplete,
                self._all(parts.body),
                *self._evidence(),
            ]
        )

    def _all(self, nodes: Iterable[Node]) -> str:
        return "".join(map(self._node, nodes))

    def _node(self, node: Node) -> str:
        if write := getattr(self, f"_write_{node.tag}", None):
            return str(write(node))
        inside = self._all(node.children)
        if node.tag in _WRAPPERS:
            return f"#{_WRAPPERS[node.tag]}[{inside}]"
        if node.tag in HEADINGS:
            return f"\n\n#heading(level: {node.tag[1]})[{inside}]\n\n"
        if node.tag == "a" and is_web(node.value):
            return f"#link({string(node.value)}, text(tones.link)[{inside}])"
        plain = {"br": "#linebreak()", "hr": "#v(0.5em)", "p": f"{inside}\n\n"}
        return plain.get(node.tag, inside)

    def _write_text(self, node: Node) -> str:
        return _text(node.value)

    def _write_code(self, node: Node) -> str:
        return f"#{_raw(node.value)}"

    def _write_pre(self, node: Node) -> str:
        return f"#raw(block: true, {string(_breakable(node.value))})"

    def _write_number(self, node: Node) -> str:
        index = int(node.value)
        number = self._numbers[index]
        tone = "doubted" if number.status == "contradicted" or is_doubted(number) else "traced"
        inside = self._all(node.children) + ("#super[!]" if tone == "doubted" else "")
        return f"#link(<e{self._row_of[index]}>, box(text(tones.{tone})[{inside}]))"

    def _write_maths(self, node: Node) -> str:
        if (converted := maths(node.value)) is None:
            self._manuscript.warn_of_formula(node)
            return self._write_code(node)
        return f"#${converted}$" if node.tag == "maths" else f"#fitted($ {converted} $)"

    _write_formula = _write_maths

    def _write_ul(self, node: Node) -> str:
        items = (f"[{self._all([item])}]" for item in node.items)
        opening = "list(" if node.tag == "ul" else f"enum(start: {int(node.value or 1)}, "
        return f"#{opening}{', '.join(items)})\n\n"

    _write_ol = _write_ul

    def _write_img(self, node: Node) -> str:
        name = self._manuscript.picture(node)
        return f"#picture({string(name)})" if name else f"#notice[{_text(absence(node))}]"

    def _write_figure(self, node: Node) -> str:
        *images, caption = node.children
        pictures = ", ".join(f"[{self._node(image)}]" for image in images)
        return f"#plate([{self._all(caption.children)}], {pictures})\n\n"

    def _write_table(self, node: Node) -> str:
        if not (rows := node.rows):
            return self._all(node.children)
        least = sum(0.56 * word + 1.1 for word, _ in column_widths(rows))
        header, *body = ("".join(f"[{self._all(c.children)}], " for c in row) for row in rows)
        sides = "".join(f"{cell.value or 'left'}, " for cell in rows[0])
        caption = self._all(child for child in node.children if child.tag == "p")
        shape = f"columns: {len(rows[0])}, align: ({sides})"
        return f"{caption}#ruled({least:.1f}, ({header}), {shape}, {''.join(body)})\n\n"

    def _evidence(self) -> Iterator[str]:
        audit, history = self._manuscript.audit, self._manuscript.history
        said = " ".join(f"{topic}: {text}." for topic, text in overview(audit).items())
        yield "#pagebreak(weak: true)" if self._rows else ""
        yield "#heading[Evidence]\n#set text(9pt)\n#set par(justify: false)"
        yield f"#strong[{_text(headline(audit))}.] {_text(said)}"
        yield "Evidence shows where a number came from, not that a conclusion is true.\n"
        for finding in audit.findings[:MAX_LISTED_FINDINGS]:
            label = finding.severity.capitalize()
            yield f"#list.item[#strong[{label}.] {_text(clip(str(finding), 600))}]"
        if more := len(audit.findings[MAX_LISTED_FINDINGS:]):
            yield f"\nAnd {more:,} more, which #{_raw('workings audit')} lists."
        by_file: dict[str, list[int]] = {}
        for (evidence, _), index in self._rows.items():
            by_file.setdefault(evidence.file, []).append(index)
        for file, indexes in by_file.items():
            yield f"\n#heading(level: 2, outlined: false, {_raw(file)})"
            if history and (ran := self._numbers[indexes[0]].execution):
                command = clip(shlex.join(history.state.executions[ran - 1].command), 300)
                yield f"Written by execution {ran}: #{_raw(command)}\n"
            header = "([In the report], [Stored value], [Place], [Evidence])"
            cells = "".join(map(self._row, indexes))
            yield f"#ruled(58, {header}, columns: (auto, auto, 1fr, auto), align: left, {cells})"

    def _row(self, index: int) -> str:
        number = self._numbers[index]
        assert number.evidence is not None
        grades = {
            "executed": number.executed,
            "reproduced": number.reproduced,
            "data-dependent": number.depends_on_data,
        }
        known = [("" if has else "not ") + name for name, has in grades.items() if has is not None]
        cells = (
            _text(without_tex(number.text)),
            _text(f"{number.evidence.value:.10g}"),
            _text(number.evidence.where),
            _text(", ".join([number.status, *known])),
        )
        return f"[#metadata(none)<e{index}>" + "], [".join(cells) + "], "
