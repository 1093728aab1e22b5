"""TeX as Typst's mathematics, by way of MathML. Every character goes inside a string."""

import re
from html import unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from workings.auditing.page.maths import MAX_TEX_CHARS
from workings.export.tex_maths import normalised

_MAX_DEPTH = 40
_ACCENTS = {"^": "\u0302", "~": "\u0303", "¯": "\u0304", "˘": "\u0306", "˙": "\u0307"}
_ACCENTS |= {"¨": "\u0308", "ˇ": "\u030c", "→": "\u20d7", "´": "\u0301", "`": "\u0300"}
_SPANS = {("mover", "―"): "overline", ("munder", "―"): "underline"}
_SPANS |= {("mover", "⏞"): "overbrace", ("munder", "⏟"): "underbrace"}
_SCRIPTS = {"msub": "b", "msup": "t", "msubsup": "bt", "munder": "b", "mover": "t"}
_SCRIPTS |= {"munderover": "bt"}
_VARIANTS = {"normal": "upright", "bold": "bold", "bold-italic": "bold", "script": "cal"}
_VARIANTS |= {"double-struck": "bb", "fraktur": "frak", "sans-serif": "sans", "monospace": "mono"}
_WRAPPERS = {"msqrt": "sqrt", "mphantom": "std.hide", "menclose": "boxed"}
_WITH_LIMITS = re.compile("lim.*|max|min|sup|inf|det|gcd|Pr|arg ?m..")


def string(text: str) -> str:
    """A Typst string literal."""
    return '"' + re.sub(r'["\\\n]', lambda found: f"\\u{{{ord(found[0]):x}}}", text) + '"'


def maths(tex: str) -> str | None:
    """What goes between the dollar signs, or None if the TeX is not understood."""
    if len(tex) > MAX_TEX_CHARS:
        return None
    source = re.sub(r"(\\(?:begin|end)){(?:aligned|gathered)}", r"\1{align*}", normalised(tex))
    try:
        return _element(convert_to_element(source), 0)
    except Exception:  # noqa: BLE001 (the converter's errors share no base class)
        return None


def _element(element: Element, depth: int) -> str:
    if depth > _MAX_DEPTH:
        raise ValueError("the formula is nested too deeply")
    tag = element.tag
    if tag in ("mi", "mn", "mo", "mtext", "mspace"):
        return _token(element)
    if tag == "mtable":
        return _table(element, depth)
    parts = [_element(child, depth + 1) for child in element]
    if tag in _SCRIPTS:
        return _scripted(element, parts)
    if tag == "mfrac":
        bare = element.get("linethickness") == "0"
        return f"{'vec(delim: #none, ' if bare else 'frac('}{parts[0]}, {parts[1]})"
    if tag == "mroot":
        return f"root({parts[1]}, {parts[0]})"
    inside = _row(element, parts)
    return f"{_WRAPPERS[tag]}({inside})" if tag in _WRAPPERS else inside


def _row(element: Element, parts: list[str]) -> str:
    """Brackets grow with what they hold if TeX said so, and around a matrix."""
    for at, child in enumerate(element):
        if child.tag == "mtable" and 0 < at < len(parts) - 1 and element[at - 1].tag == "mo":
            parts[at - 1], parts[at + 1] = f"lr({parts[at - 1]}", f"{parts[at + 1]})"
    inside = " ".join(parts) or '""'
    return f"lr({inside})" if len(element) and element[0].get("form") == "prefix" else inside


def _token(element: Element) -> str:
    text = unescape(element.text or "")
    if element.tag == "mspace":
        if element.get("linebreak"):
            return "#linebreak()"
        width = re.fullmatch(r"-?\d?\.?\d+em", element.get("width", ""))
        return f"#h({width[0] if width else '0em'})"
    if element.tag != "mtext" and re.match(r"\\[A-Za-z]", text):
        raise ValueError(f"{text} is not a known command")
    if element.tag == "mn" and re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        shown = text
    elif len(text) == 1 and element.tag != "mtext":
        shown = f"\\u{{{ord(text):x}}}"
    elif text and element.tag in ("mi", "mo"):
        shown = (
            f"op({string(text)}, limits: #{'true' if _WITH_LIMITS.fullmatch(text) else 'false'})"
        )
    else:
        shown = f"words({string(text)})"
    if text in ("|", "‖") and not element.get("form"):
        shown = f'class("normal", {shown})'
    if size := re.fullmatch(r"\d\.?\d*em", element.get("minsize", "")):
        return f"stretch({shown}, size: #{size[0]})"
    variant = _VARIANTS.get(element.get("mathvariant", ""))
    return f"{variant}({shown})" if variant else shown


def _scripted(element: Element, parts: list[str]) -> str:
    base, *scripts = parts
    mark = unescape(element[1].text or "")
    if span := _SPANS.get((element.tag, mark)):
        return f"{span}({base})"
    if element.tag == "mover" and mark in _ACCENTS:
        return f"accent({base}, {string(_ACCENTS[mark])})"
    if element.tag == "msup" and mark in ("′", "″", "‴"):
        return f"attach({base}, tr: primes(#{'′″‴'.index(mark) + 1}))"
    base = base if element.tag.startswith("msu") else f"limits({base})"
    places = zip(_SCRIPTS[element.tag], scripts, strict=True)
    return f"attach({base}, {', '.join(f'{place}: {script}' for place, script in places)})"


def _table(element: Element, depth: int) -> str:
    rows = [[_element(cell, depth + 1) for cell in row] for row in element]
    if element.get("displaystyle"):
        return " \\ ".join(" & ".join(row) for row in rows)
    left = any(cell.get("columnalign") == "left" for cell in element.iter("mtd"))
    cells = " ; ".join(" , ".join(row) for row in rows)
    return f"mat(delim: #none, column-gap: #1em, align: #{'left' if left else 'center'}, {cells})"
