"""English words: splitting names into them, stemming them, and telling when two mean the same."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# Scripts without spaces are taken one character at a time.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_PIECE = re.compile(rf"[{_UNSPACED}]|\d+|(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ENDINGS = re.compile(
    r"(?<=\w{3})(?:i?ation|ion|ment|ness|ity|ing|ial|al|ance|ence|ant|ent|ive"
    r"|ied|ed|ier|iest|er|est|y|e)$"
)

FUNCTION = frozenset(
    re.split(
        r"\s+",
        """a about across after again against all along also am among an and any are as at be been
        before being between both but by can could did do does each either every for from get gets
        give given gives had has have how i if in into is it its just least less many may me more
        most much my no nor not of on one only or other our over per please s same should so some
        such than that the their them then there these they this those through to too under up us
        use using very via vs want was we well were what when where whether which while who whose
        why will with within without would you""",
    )
)
# Words for what is asked about the columns, which seldom name one.
_ASKING = """account adjust affect analyse analysis analyze associate average better bigger cause
    chance change column compare comparison consider control correlate data dataset decline decrease
    depend describe determine differ difference different distribute distribution drive effect
    estimate evidence exclude explain factor fall file find greater grow higher hold impact improve
    increase individual influence investigate larger lead likelihood likely link look lower matter
    mean median odds predict predictor probability proportion reduce relate relation relationship
    rise row separately share show significant significantly smaller strong strongly summarise
    summarize summary table take tell tend test trend typical variable variation vary versus
    worse highest lowest largest smallest greatest"""
# Words that tell little about a column unless they are its whole name.
_VAGUE = """amount avg category code count flag group index kind level measure n name num number
    percent pct rate ratio result sample score size status study total type value"""
UNITS = frozenset(
    re.split(
        r"\s+",
        """c cm deg dl eur f ft g gbp h ha hz k kg km kph kw kwh l lb lbs m mg ml mm mmhg mmol mph
        ms mw mwh nm oz ppm s sec um usd yr yrs""",
    )
)
_SYNONYMS = """sex gender; male men man boy m; female women woman girl f; age old young aged;
    weight mass heavy weigh wt; height tall ht; length long; width wide; depth deep; year yr;
    speed velocity fast; price cost expensive cheap; income wage salary earn pay;
    education schooling; race ethnicity ethnic; death die died mortality dead;
    temperature hot warm cold; rain rainfall precipitation; country nation; sales revenue;
    treatment arm intervention; job occupation; child children kid; number count num n;
    horsepower hp; hour hr; quantity qty; percent percentage pct; average avg"""


class Word(NamedTuple):
    text: str
    start: int
    end: int


def split(text: str) -> list[Word]:
    """The words of a sentence or of a name in snake or camel case, without case or accents."""
    found = []
    for match in _PIECE.finditer(text):
        start = match.start()
        for piece in _HUMP.split(match[0]):
            plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", piece))
            found.append(Word(plain.casefold(), start, start + len(piece)))
            start += len(piece)
    return found


def texts(name: str) -> list[str]:
    return [word.text for word in split(name)]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if len(word) > 3 and not word.endswith(("ss", "us", "is")):
        word = re.sub(r"ies$", "y", word).removesuffix("s")
    return re.sub(r"(?<=\w\w)([b-df-hj-np-tv-z])\1$", r"\1", _ENDINGS.sub("", word))


ASKING = frozenset(map(stem, _ASKING.split()))
VAGUE = frozenset(map(stem, _VAGUE.split()))
_MEANING = {stem(w): n for n, group in enumerate(_SYNONYMS.split(";")) for w in group.split()}


def is_telling(word: str) -> bool:
    """Whether the word by itself could point to a column."""
    plain = word in FUNCTION or word in UNITS or stem(word) in ASKING or stem(word) in VAGUE
    return len(word) > 1 and not plain and not word.isdigit()


def synonymous(name: str, word: str) -> bool:
    return len(word) > 1 and _MEANING.get(stem(name), -1) == _MEANING.get(stem(word))


@lru_cache(maxsize=200_000)
def likeness(name: str, word: str) -> float:
    """How surely a word of the question stands for a word of a column's name, from 0 to 1."""
    if name == word:
        return 1
    if word in FUNCTION or name in FUNCTION or not (name + word).isalpha():
        return 0
    if {name, stem(name)} & {word, stem(word)}:  # The stem of "watering" has a stem of its own.
        return 0.95
    if name in UNITS or stem(word) in ASKING:
        return 0
    if synonymous(name, word):
        return 0.8
    short, long = sorted((stem(name), stem(word)), key=len)
    if (len(name) > 2 and word.startswith(name)) or (len(short) > 3 and long.startswith(short)):
        return 0.7
    # As "hgt" is of "height": consonants only, with both ends kept.
    bare = len(name) > 2 and not re.search("[aeiou]", name[1:])
    return 0.6 if bare and re.fullmatch(".*".join(name) + "s?", word) else 0


def abbreviates(name: str, phrase: list[str]) -> bool:
    """Whether a name is made of the beginnings of these words, as in "bmi" or "lifeexp"."""
    if not phrase or not name:
        return not phrase and not name
    word, rest = phrase[0], phrase[1:]
    if word in FUNCTION and abbreviates(name, rest):
        return True
    for size in range(1, min(len(name), len(word)) + 1):
        if name[size - 1] != word[size - 1]:
            break
        if abbreviates(name[size:], rest):
            return True
    # A long word may be a compound, and give two initials.
    compound = len(word) > 9 and len(name) > 1 and name[0] == word[0] and name[1] in word[3:-3]
    return compound and abbreviates(name[2:], rest)
