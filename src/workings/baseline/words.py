"""English words: splitting text into them, and the lists that say what some of them are."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from itertools import takewhile
from typing import NamedTuple

from snowballstemmer import stemmer

_VOCABULARY = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))

# Scripts without spaces are taken one character at a time.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
NUMBER = r"(?:(?<![^\s(=<>])[-−])?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?<!\w)(?=\.\d))(?:\.\d+)?"
DATE = r"\d{4}-\d\d-\d\d"
_PIECE = re.compile(
    rf"[{_UNSPACED}]|{DATE}|{NUMBER}|(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])+"
    r"""|[<>!=]=|[^\w\s.?!;:`"'“”‘’。？\-–—]"""
)
_HUMP = re.compile(
    r"(?<=[a-z])(?=[A-Z][A-Za-z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=^[Nn]on)(?=[a-z]{4})"
)


class Word(NamedTuple):
    """A word, number or sign without case or accents, and where it is in the text."""

    text: str
    start: int
    end: int


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return str(stemmer("english").stemWord(word))


@cache
def vocabulary(name: str) -> frozenset[str]:
    """One of the lists in vocabulary.toml."""
    return frozenset(_VOCABULARY[name].split())


@cache
def stems(name: str) -> frozenset[str]:
    return frozenset(map(stem, vocabulary(name)))


FUNCTION = vocabulary("function")
UNITS = {word: unit for unit, words in _VOCABULARY["units"].items() for word in words.split()}
NUMERALS = {word: n for n, words in enumerate(_VOCABULARY["numerals"]) for word in words.split()}


def split(text: str) -> list[Word]:
    """The words of a sentence, or of a name in snake or camel case."""
    found: list[Word] = []
    for match in _PIECE.finditer(text):
        start = match.start()
        for piece in _HUMP.split(match[0]):
            plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", piece))
            found.append(Word(plain.casefold() or piece, start, start + len(piece)))
            start += len(piece)
    return found


@lru_cache(maxsize=50_000)
def texts(name: str) -> tuple[str, ...]:
    """The words and numbers of a name, without its signs."""
    return tuple(word.text for word in split(name) if re.search(r"\w", word.text))


def shared_start(*every: str) -> int:
    """How many letters they all begin with."""
    return len([*takewhile(lambda letters: len({*letters}) == 1, zip(*every, strict=False))])


def uncoded(level: str) -> str:
    """A level without its case, or a code such as that of `1_female`."""
    return re.sub(r"^\d+ *[_.):=-] *(?=[^\W\d])", "", level).casefold()


def unit_in(name: str) -> str:
    """The unit that ends a name. `score_2m` and `hours_per_week` end in none."""
    *_, before, last = ["of", "of", *texts(name)]
    return "" if before in ("of", "per") or before[-1].isdigit() else UNITS.get(last, "")


def number(text: str) -> float:
    return float(text.replace(",", "").replace("−", "-"))


@cache
def _glossary() -> dict[tuple[str, ...], list[tuple[str, ...]]]:
    found: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for line in files(__package__).joinpath("glossary.txt").read_text("utf-8").splitlines():
        group = () if line.startswith("#") else line.split(", ")
        for phrase in group:
            meant = found.setdefault(tuple(map(stem, phrase.split())), [])
            meant.append(tuple(word for word in group if " " not in word))
    return found


def synonyms(*phrase: str) -> list[tuple[str, ...]]:
    """For each meaning of a phrase, the single words that have it, the commonest first."""
    return _glossary().get(tuple(map(stem, phrase)), [])


def are_alike(one: str, other: str) -> bool:
    return stem(one) in {stem(other), *(stem(w) for group in synonyms(other) for w in group)}
