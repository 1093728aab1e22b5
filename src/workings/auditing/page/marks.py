"""Carrying each number's place through the Markdown parser, as private-use characters."""

import re
from collections.abc import Sequence
from html import escape

from workings.auditing.records import GradedNumber

_FIRST, END = 0xF0000, "\U000ffffd"
MARK = re.compile("([\U000f0000-\U000ffffd])")
# The same characters once the parser has made them part of an address.
ENCODED_MARK = re.compile("%F3%B[0-9A-F](?:%[0-9A-F]{2}){2}")


def with_marks(lines: Sequence[str], numbers: Sequence[GradedNumber]) -> str:
    """The report's text, with each number between a mark of its own and END."""
    marked = [MARK.sub("\ufffd", line) for line in lines]
    limit = (len(lines) + 1, 0)
    order = sorted(enumerate(numbers), key=lambda each: (each[1].line, each[1].col), reverse=True)
    for index, number in order:
        start, end = number.col, number.col + len(number.text)
        if (number.line, end) <= limit:
            line = marked[number.line - 1]
            marked[number.line - 1] = (
                f"{line[:start]}{chr(_FIRST + index)}{line[start:end]}{END}{line[end:]}"
            )
            limit = (number.line, start)
    return "\n".join(marked)


def marked_index(mark: str) -> int | None:
    """The index of the number that a mark opens, or None for END."""
    return None if mark == END else ord(mark) - _FIRST


def is_doubted(number: GradedNumber) -> bool:
    """Whether a check of its evidence failed."""
    unrecorded = number.executed is False and not number.reproduced
    return unrecorded or False in (number.reproduced, number.depends_on_data)


class Marker:
    """Writes text, with the numbers in it as buttons. Markup may cut a number into pieces."""

    def __init__(self, numbers: Sequence[GradedNumber]) -> None:
        self._numbers = numbers
        self._open: int | None = None
        self.shown: set[int] = set()

    def text(self, text: str, *, plain: bool = False) -> str:
        """With `plain` the marks are followed, and no button is made."""
        parts = []
        for position, piece in enumerate(MARK.split(text)):
            if position % 2:
                index = marked_index(piece)
                self._open = index if index is not None and index < len(self._numbers) else None
            elif piece:
                inside = self._open is not None and not plain
                parts.append(self._button(escape(piece)) if inside else escape(piece))
        return "".join(parts)

    @property
    def awaits_button(self) -> bool:
        return self._open is not None and self._open not in self.shown

    @property
    def tone(self) -> str:
        """The class that colours a piece of the open number."""
        return "" if self._open is None else f' class="tone {self._numbers[self._open].status}"'

    def _button(self, html: str) -> str:
        assert self._open is not None
        index, number = self._open, self._numbers[self._open]
        doubted = " doubted" if is_doubted(number) else ""
        if index in self.shown:
            own = 'tabindex="-1" data-rest'
        else:
            own = f'id="n{index}" title="{number.status}"'
        self.shown.add(index)
        classes = f"n {number.status}{doubted}"
        return f'<button class="{classes}" {own} popovertarget="e{index}">{html}</button>'
