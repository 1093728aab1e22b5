"""Removing the reasoning that some models leak into their answers."""

import re

_TAG = r"think|thinking|thought|reasoning|scratchpad"
_CODE = re.compile(r"^(```|~~~).*?^\1|`[^`\n]+`", re.M | re.S)
_BLOCK = re.compile(rf"<({_TAG})>(?:.*?</\1>\s*|.*)", re.I | re.S)
# Some chat templates open the tag themselves, so only its end shows.
_HEADLESS = re.compile(rf"\A.*?</(?:{_TAG})>\s*", re.I | re.S)


def without_reasoning(text: str) -> str:
    """The text without reasoning blocks, closed or not. A tag shown as code is left alone."""
    for pattern in (_BLOCK, _HEADLESS):
        prose = _CODE.sub(lambda code: "`" * len(code[0]), text)
        for leak in reversed(list(pattern.finditer(prose))):
            text = text[: leak.start()] + text[leak.end() :]
    return text
