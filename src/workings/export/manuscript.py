"""A study made ready for export: its audit, and its report in the parts that a paper has."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from workings.auditing import Audit, Examination, GradedNumber, Study
from workings.core.errors import WorkingsError
from workings.core.text import clip
from workings.core.verdicts import errors_first
from workings.export.diagram import with_diagrams
from workings.export.figures import Figures
from workings.export.tree import HEADINGS, Node, read_tree

FIGURE_LABEL = re.compile(r"\s*Fig(?:ure|\.)? ?(\w?\d+[a-z]?)\s*(?:[.:|–—](?!\d)|- )\s*")
INCOMPLETE = "Incomplete. This study has open problems."


class Manuscript:
    """`warnings` says what an export could not carry over."""

    def __init__(self, study: Study) -> None:
        self.examination, self.history = Examination(study), study.history
        if not self.examination.document.text.strip():
            raise WorkingsError(
                f"{study.workspace.root} has no readable {study.report}, so there is nothing to "
                "export. See `workings audit`."
            )
        self.audit = self._audited()
        self.incomplete = self.examination.document.is_notice(1)
        self.examination.document, self.warnings = with_diagrams(self.examination.document)
        self.document = self.examination.document
        self.figures = Figures(self.document, study.workspace)

    def _audited(self) -> Audit:
        """A run's own findings, such as a limit that cut it short, stand beside the audit's."""
        if self.history is None:
            return self.examination.conclude()
        audit = self.examination.conclude(self.history.recorded_replay())
        stopped, kinds = self.history.state.stopped, {f.kind for f in audit.findings}
        more = [f for f in (stopped.findings if stopped else ()) if f.kind not in kinds]
        findings = errors_first((*audit.findings, *more))
        return audit.model_copy(update={"findings": tuple(findings)})

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def warn_of_formula(self, formula: Node) -> None:
        self.warn(f"Line {formula.line}: A formula is shown as it was written.")

    def picture(self, image: Node) -> str | None:
        name = self.figures.name(image.value)
        if name is None:
            self.warn(f"Line {image.line}: {absence(image)}")
        return name

    def parts(self, numbers: Sequence[GradedNumber] = ()) -> "Parts":
        """Each of `numbers` becomes a node, with its index for a value."""
        blocks = list(_with_figures(read_tree(self.document, numbers)))
        parts = Parts(body=blocks)
        headings = [block for block in blocks if block.tag in HEADINGS]
        if headings and (headings[0].tag == "h1" or headings[0] is blocks[0]):
            parts.title = headings[0]
            blocks.remove(headings.pop(0))
        if headings and re.fullmatch(r"\W*abstract\W*", headings[0].text, re.I):
            start = end = blocks.index(headings[0]) + 1
            while end < len(blocks) and blocks[end].tag == "p":
                end += 1
            parts.abstract = blocks[start:end]
            del blocks[start - 1 : end], headings[0]
        levels = sorted({heading.tag for heading in headings})
        for heading in headings:
            heading.tag = HEADINGS[levels.index(heading.tag)]
        return parts


@dataclass
class Parts:
    """Sections in the `body` are h1. A `figure` holds its images, and then its caption as a `p`."""

    body: list[Node]
    title: Node | None = None
    abstract: list[Node] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The title as plain text."""
        return self.title.text if self.title else "Report"


def absence(image: Node) -> str:
    return f"The figure {clip(image.value, 100)} is missing or cannot be read."


def _with_figures(blocks: list[Node]) -> Iterator[Node]:
    """Pictures leave their paragraphs, and take the caption that follows, or else their own."""
    pieces = [piece for block in blocks for piece in _split(block)]
    taken = None
    for piece, after in zip(pieces, [*pieces[1:], Node("")], strict=False):
        if piece.tag == "figure":
            taken = after if _is_caption(after) else None
            piece.children.append(taken or Node("p", children=piece.children[-1].children))
        if piece is not taken:
            yield piece


def _split(block: Node) -> Iterator[Node]:
    if block.tag != "p":
        yield block
        return
    if not any(child.tag == "img" for child in block.children):
        yield from [block] if any(map(_is_seen, block.children)) else []
        return
    for pictures, group in groupby(block.children, lambda child: child.tag == "img"):
        children = list(group)
        if any(map(_is_seen, children)):
            yield Node("figure" if pictures else "p", children=children, line=block.line)


def _is_seen(node: Node) -> bool:
    return node.tag != "br" and (node.tag != "text" or bool(node.value.strip()))


def _is_caption(block: Node) -> bool:
    italic = [child.tag for child in block.children if _is_seen(child)] == ["em"]
    return block.tag == "p" and (italic or bool(FIGURE_LABEL.match(block.text)))
