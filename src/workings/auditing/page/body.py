"""The report as HTML. Every tag is written here, and none of the author's is passed on."""

import base64
import re
from collections.abc import Sequence
from html import escape, unescape

from markdown_it.token import Token

from workings.auditing.document import IMG, Document, image_address, is_remote, parser
from workings.auditing.page.marks import ENCODED_MARK, MARK, Marker, with_marks
from workings.auditing.page.maths import bracketed_maths, render_maths
from workings.auditing.records import GradedNumber
from workings.auditing.workspace import Workspace, suffix

MAX_EMBEDDED_BYTES = 50_000_000
_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
# Inside <img>, an SVG can run no script and load nothing.
_IMAGES |= {".svg": "svg+xml"}
_HARMLESS = {"b", "strong", "i", "em", "u", "sub", "sup", "code", "p", "ul", "ol", "li"}
_HARMLESS |= {"table", "thead", "tbody", "tr", "th", "td", "caption", "h1", "h2", "h3", "h4"}
_DROPPED = {"div", "span", "center", "figure", "figcaption", "details", "summary", "a", "font"}
_BREAKS = {"softbreak": "\n", "hardbreak": "<br>", "hr": "<hr>"}
_MARKUP = re.compile(r"(<!--.*?(?:-->|\Z)|</?[A-Za-z][^<>]*>)", re.DOTALL)
# A browser may end a line on either side of a button, and so strand a bracket or a full stop.
_BUTTON = r"<button [^>]*>[^<]*</button>"
_PUNCTUATED = re.compile(rf"[(\[]{_BUTTON}[)\].,;:]{{0,2}}|{_BUTTON}[)\].,;:]{{1,2}}")


class Body:
    def __init__(
        self, document: Document, numbers: Sequence[GradedNumber], workspace: Workspace
    ) -> None:
        self._document, self._workspace = document, workspace
        markdown = parser()
        markdown.inline.ruler.before("escape", "bracketed_maths", bracketed_maths)
        self._tokens = markdown.parse(with_marks(document.lines, numbers))
        self._marker = Marker(numbers)
        self._room = MAX_EMBEDDED_BYTES
        self._open: list[str] = []
        self._lines: set[int] = set()
        self.shown = self._marker.shown

    def render(self) -> str:
        html = "".join(map(self._token, self._tokens)) + self._close(0)
        return _PUNCTUATED.sub(r'<span class="whole">\g<0></span>', html)

    def anchor(self, line: int) -> str:
        """The id of the block that holds a line."""
        return f"L{max((start for start in self._lines if start <= line), default=0)}"

    def _token(self, token: Token) -> str:
        text, kind = self._marker.text, token.type
        if kind == "inline":
            depth = len(self._open)
            return "".join(map(self._token, token.children or ())) + self._close(depth)
        if kind.startswith("math_"):
            return render_maths(token.content, self._marker, block=kind != "math_inline")
        if kind.startswith("html_"):
            return self._html(token.content)
        if kind.startswith("link_"):
            return self._link(token)
        if token.nesting:
            return "" if token.hidden else self._tag(token)
        if kind == "image":
            caption = "".join(map(self._token, token.children or ()))
            return self._image(str(token.attrs["src"]), caption)
        if kind in ("fence", "code_block", "front_matter"):
            return f"<pre>{text(token.content)}</pre>"
        if kind == "code_inline":
            return f"<code>{text(token.content)}</code>"
        return _BREAKS.get(kind) or text(token.content)

    def _tag(self, token: Token) -> str:
        if token.nesting < 0:
            return f"</{token.tag}>" + ("</div>" if token.tag == "table" else "")
        attributes = ""
        if token.map and token.map[0] + 1 not in self._lines:
            self._lines.add(token.map[0] + 1)
            attributes += f' id="L{token.map[0] + 1}"'
        if align := str(token.attrs.get("style", "")).partition(":")[2]:
            attributes += f' class="{align}"'
        if "start" in token.attrs:
            attributes += f' start="{int(token.attrs["start"])}"'
        return ('<div class="wide">' if token.tag == "table" else "") + f"<{token.tag}{attributes}>"

    def _link(self, token: Token) -> str:
        """The page stands alone, so a link to a file is left as its text."""
        if token.nesting < 0:
            return self._close(self._open.index("a")) if "a" in self._open else ""
        address = str(token.attrs["href"])
        if ENCODED_MARK.search(address) or not re.match(r"https?://|mailto:", address):
            return ""
        self._open.append("a")
        return f'<a href="{escape(address)}" rel="noreferrer">'

    def _close(self, depth: int) -> str:
        closing = "".join(f"</{tag}>" for tag in reversed(self._open[depth:]))
        del self._open[depth:]
        return closing

    def _html(self, markup: str) -> str:
        """Simple formatting is written anew without its attributes. Any other tag shows as text."""
        parts = []
        for position, piece in enumerate(_MARKUP.split(markup)):
            tag = re.match(r"</?(\w+)", piece) if position % 2 else None
            name = tag[1].lower() if tag else ""
            if position % 2 == 0:
                parts.append(self._marker.text(unescape(piece)))
            elif image := IMG.match(piece):
                parts.append(self._image(image_address(image), ""))
            elif name in _HARMLESS and piece[1] != "/":
                self._open.append(name)
                parts.append(f"<{name}>")
            elif name in self._open and name != "a":
                parts.append(self._close(len(self._open) - 1 - self._open[::-1].index(name)))
            elif name == "br":
                parts.append("<br>")
            elif name and name not in _DROPPED | _HARMLESS:
                parts.append(self._marker.text(piece))
        return "".join(parts)

    def _image(self, address: str, caption: str) -> str:
        address = MARK.sub("", ENCODED_MARK.sub("", address))
        file = self._document.locate(address)
        path = None if is_remote(address) else self._workspace.path(file)
        if re.fullmatch(r"data:image/(?:png|jpeg|gif|webp);base64,[\w+/=]+", address):
            source = address
        elif path and suffix(file) in _IMAGES and path.stat().st_size <= self._room:
            self._room -= path.stat().st_size
            content = base64.b64encode(path.read_bytes()).decode()
            source = f"data:image/{_IMAGES[suffix(file)]};base64,{content}"
        else:
            source = ""
        alt = re.sub(r"<[^>]*>", "", caption)
        note = "Missing figure" if path is None and not is_remote(address) else "Not shown here"
        picture = f'<img src="{source}" alt="{alt}">'
        if not source:
            picture = f'<span class="absent">{note}: {escape(address[:200])}</span>'
        return f'<span class="figure">{picture}<span class="caption">{caption}</span></span>'
