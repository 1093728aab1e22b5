"""TeX as MathML, which browsers draw with no script or font from outside."""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it.rules_inline import StateInline

from workings.auditing.page.marks import MARK, Marker

MAX_TEX_CHARS = 10_000
_TOKENS = {"mi", "mn", "mo", "mtext"}
_TAGS = {"mfrac", "mover", "mpadded", "mphantom", "mroot", "mrow", "mspace", "msqrt", "mstyle"}
_TAGS |= {"msub", "msubsup", "msup", "mtable", "mtd", "mtr", "munder", "munderover"}
_ATTRIBUTES = {"accent", "columnalign", "displaystyle", "fence", "form", "linethickness", "lspace"}
_ATTRIBUTES |= {"mathvariant", "maxsize", "minsize", "movablelimits", "rspace", "stretchy", "width"}
_BRACKETED = re.compile(r"\\\((.{1,2000}?)\\\)|\\\[(.{1,5000}?)\\\]", re.DOTALL)


def bracketed_maths(state: StateInline, silent: bool) -> bool:
    """An inline rule for the delimiters of LaTeX, which Markdown takes for escaped brackets."""
    match = _BRACKETED.match(state.src, state.pos, state.posMax)
    if match is None or (match[2] and not re.search(r"\\[A-Za-z]|[\^=\n]", match[2])):
        return False
    if not silent:
        token = state.push("math_inline" if match[1] else "math_inline_double", "math", 0)
        token.content = match[1] or match[2]
    state.pos = match.end()
    return True


def render_maths(tex: str, marker: Marker, *, block: bool) -> str:
    """TeX that cannot be converted is shown as it was written."""
    source = re.sub(r"(\\(?:begin|end)){(?:aligned|split|gathered|align)}", r"\1{align*}", tex)
    try:
        tree = convert_to_element(source) if len(tex) <= MAX_TEX_CHARS else None
    except Exception:  # noqa: BLE001 (the converter's errors share no base class)
        tree = None
    if tree is None:
        return f"<code>{marker.text(tex)}</code>"
    inside = "".join(_element(child, marker) for child in tree)
    display, written = "block" if block else "inline", escape(MARK.sub("", tex))
    return f'<math display="{display}" alttext="{written}">{inside}</math>'


def _element(element: Element, marker: Marker) -> str:
    """Only known tags and attributes are kept: the converter passes on links and raw text."""
    kept = (each for each in element.items() if each[0] in _ATTRIBUTES)
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in kept)
    if element.tag not in _TOKENS:
        tag = element.tag if element.tag in _TAGS else "mrow"
        return f"<{tag}{attributes}>{''.join(_element(child, marker) for child in element)}</{tag}>"
    text = unescape(element.text or "")
    if element.tag == "mtext" or (element.tag == "mn" and marker.awaits_button):
        return f"<mtext>{marker.text(text)}</mtext>"
    shown = marker.text(text, plain=True)
    if MARK.fullmatch(text):
        return "<mrow></mrow>"
    return f"<{element.tag}{attributes}{marker.tone}>{shown}</{element.tag}>"
