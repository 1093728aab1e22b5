"""Reasons to decline a meaning, however sure the networks are. Most concern unmarked words."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from workings.baseline import words
from workings.baseline.language.marks import Mark
from workings.baseline.language.meaning import Meaning
from workings.baseline.language.methods import named_methods
from workings.baseline.language.sentence import Sentence
from workings.baseline.routines.analysis import Analysis

_NEGATION = r"\b(?:no|not|t|never|without|unadjusted|rather than|instead of)\b"
_LEAVING_OUT = r"(?:exclud|omit|drop|ignor|remov|discard|delet|skip|leav|throw)"
_ADJUSTING = r"adjust|control|account|allow|net of|given|constant|fixed|equal|covariate|add|includ"
_THOSE_ROWS = r"\b(?:in|among|for) (?:them|(?:these|those)\W*$|that group|the same (?:rows|group))"
_CONVENTIONAL = ("0.05", "0.95")
_UNDONE_BY_NEGATION = {"adjust", "block", "each", "keep", "weight", "use", "relative", "logs"}


def passed_over(sentence: Sentence, meaning: Meaning) -> list[str]:
    """The words that have no mark and name no method."""
    marked = meaning.marked
    methods = [word for wish in named_methods(sentence.text) for word in words.texts(wish.said)]
    left = (sentence.plain[n] for n in sentence.telling(sentence.everywhere) if n not in marked)
    return [word for word in left if word not in methods]


def vetoes(sentence: Sentence, meaning: Meaning, earlier: Sequence[Analysis]) -> Iterator[str]:
    """`earlier` has the analyses of the sentences before it."""
    passed = passed_over(sentence, meaning)
    # "Did the matching work? Compare ages." asks one thing.
    explained = sentence.after and "?" not in sentence.after
    if "?" in sentence.text and not (meaning.marks or explained) and len(passed) > 1:
        yield "It names no column."
    spare = (word for mark in meaning.marks for word in mark.spare)
    unread = [word for word in (*passed, *spare) if word in words.vocabulary("technical")]
    unread += [w for a in meaning.analyses for w in _unused_names(sentence, passed, a)]
    unread += _negations(sentence, meaning)
    unread += _unused_values(sentence, meaning)
    if unread:
        yield f"It could not use {', '.join(f'`{word}`' for word in dict.fromkeys(unread))}."
    yield from _joint_exclusions(sentence, meaning.marks)
    if any(mark.role == "next" for mark in meaning.marks) and ", both " in sentence.text:
        yield "It could not use `both`. Say it in each question."
    if earlier:
        yield from _unclear_references(sentence, meaning, earlier)


def _unused_names(sentence: Sentence, passed: list[str], analysis: Analysis) -> list[str]:
    """Words that are columns which the analysis does not use, or their levels."""
    others = [v for v in sentence.columns if v.name not in analysis.needs and v.distinct > 1]
    names = [level for v in others if not v.derived for level in v.levels]
    if not re.search(r"(?i)ignor|pool|regardless|irrespective|\ball\b", sentence.text):
        groups = (v for v in others if v.is_few and v.repeats)
        names += [v.name for v in groups if not (v.is_identifier or v.is_time)]
    used = words.texts(" ".join((*analysis.needs, "other yes control differ")))
    unused = {words.stem(name.casefold()) for name in names} - {*map(words.stem, used)}
    unused -= sentence.title | words.stems("beside")
    return [word for word in passed if len(word) > 2 and words.stem(word) in unused]


def _unused_values(sentence: Sentence, meaning: Meaning) -> Iterator[str]:
    """As in "consistent with 0.75", or "the size of the bill" where `size` is of the party."""
    marked = meaning.marked
    for place, word in enumerate(sentence.plain if meaning.analyses else ()):
        if place not in marked and re.fullmatch(r"-?\d*\.\d+", word) and word not in _CONVENTIONAL:
            yield word
    needed = {name for analysis in meaning.analyses for name in analysis.needs}
    heads = {v.words[-1] for v in sentence.columns if v.words and v.name not in needed}
    for mark in meaning.marks if needed else ():
        if " of " in mark.said and mark.spare[-1:] and mark.said.endswith(mark.spare[-1]):
            yield from heads & {mark.spare[-1]}


def _negations(sentence: Sentence, meaning: Meaning) -> Iterator[str]:
    """As in "without adjusting for age", "do not exclude smokers" or "not a rank test"."""
    marked = meaning.marked
    bare = ["_" if place in marked else word for place, word in enumerate(sentence.plain)]
    for mark in meaning.marks:
        before = " ".join(bare[max(0, mark.places[0] - 6) : mark.places[0]])
        ending = rf"(?: \w+){{0,2}} {_LEAVING_OUT}" if mark.role in ("omit", "drop") else r"[^,_]*$"
        applies = mark.role in {*_UNDONE_BY_NEGATION, "omit", "drop"}
        if applies and (found := re.search(f"({_NEGATION}){ending}", before)):
            yield re.sub("^t$", "n't", found[1])
    for method in named_methods(sentence.text):
        before = " ".join(words.texts(sentence.text.partition(method.said)[0])[-3:])
        if re.search(rf"{_NEGATION}(?: use| using| run)?(?: an?| the)?$", before):
            yield method.said


def _joint_exclusions(sentence: Sentence, marks: Sequence[Mark]) -> Iterator[str]:
    """To exclude "women in the North" is to leave out neither all women nor all the North."""
    for first, second in pairwise(marks):
        between = {*sentence.plain[first.places.stop : second.places.start]}
        listed = between & {"and", "or", ",", "well", "plus", "also", "then"}
        rows = first.role == "omit" and second.role in ("omit", "keep")
        if rows and not listed and first.variable is not second.variable:
            yield f"It cannot leave out only the rows that are `{first.said}` and `{second.said}`."


def _unclear_references(
    sentence: Sentence, meaning: Meaning, earlier: Sequence[Analysis]
) -> Iterator[str]:
    """A sentence that leans on the others must leave no doubt of how."""
    text, roles = sentence.text.casefold(), [mark.role for mark in meaning.marks]
    lost = any({*earlier[-1].filters} - {*each.filters} for each in meaning.analyses)
    if lost and re.search(_THOSE_ROWS, text):
        yield "Say again which rows are meant."
    acts = meaning.analyses or meaning.swaps
    if "instead" in text and meaning.marks and not acts:
        yield "Say what it is to take the place of, as in “use bmi instead of age”."
    if {"y", "pair", "drop"} & {*roles} or not acts:
        return
    if len({(each.outcome, each.columns) for each in earlier}) > 1:
        yield "Say which of the earlier outcomes is meant."
    if "adjust" in roles and not re.search(rf"{_ADJUSTING}|the same (?!true|for|in|with)", text):
        yield "It could not tell whether that column is a new outcome or a control."
    if roles == ["x"] and meaning.marks[0].places.stop == len(sentence.plain):
        opening = sentence.plain[meaning.marks[0].places[0] - 1]
        number = meaning.marks[0].variable and not meaning.marks[0].variable.is_group
        if number and opening not in ("by", "with", "on", "to", "across", "between", "the"):
            yield f"It could not tell whether `{meaning.marks[0].said}` is a new outcome."
