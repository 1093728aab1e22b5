"""Finding fonts for the characters that the usual one lacks."""

from collections.abc import Iterable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from workings.core.text import clip


def shipped_fonts() -> Path:
    """Matplotlib's, which have the Greek, Cyrillic and symbols that a bare machine lacks."""
    return Path(str(files("matplotlib"))) / "mpl-data/fonts/ttf"


def choose_fonts(characters: Iterable[str], fonts: Iterable[str]) -> tuple[list[str], str | None]:
    """The first font file that has each character, and a warning if some are in none."""
    from matplotlib.ft2font import FT2Font

    lacking = {char for char in characters if char > "\xff" and char.isprintable()}
    chosen, left = [], iter(fonts)
    while lacking and (path := next(left, None)):
        if "LastResort" in path:  # It has a mere box for every character.
            continue
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            if found := {char for char in lacking if font.get_char_index(ord(char))}:
                chosen.append(path)
                lacking -= found
    if not lacking:
        return chosen, None
    listed = clip(" ".join(sorted(lacking)), 60)
    return chosen, f"No installed font has {listed}. Install one that does, such as Noto."
