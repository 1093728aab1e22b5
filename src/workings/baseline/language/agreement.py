"""The meaning on which a sentence's markings agree. Where they do not, it is declined.

training/score.py shows what a change to the three shares gains and costs.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import cast

from workings.baseline.catalogue import DeclinedError
from workings.baseline.language.marking import Marking
from workings.baseline.language.marks import Mark
from workings.baseline.language.meaning import Meaning, interpret
from workings.baseline.language.sentence import Sentence
from workings.baseline.language.terms import SenselessError, UnfoundError
from workings.baseline.routines.analysis import Analysis
from workings.core.text import clip

AGREEMENT = 0.8
"""The share of the chance, among the markings that make sense, that one meaning must have."""
SENSE = 0.65
"""The share that it must have among all markings."""
UNFOUND = 0.35
"""How far a marking makes sense if one of its marks has no column or level."""

_WORTH_OFFERING = 0.05

Outcome = Meaning | DeclinedError


def agreed(sentence: Sentence, every: list[Marking], earlier: Analysis | None) -> Meaning:
    """A refusal offers each meaning that is in question."""
    chances, found = _tallied(sentence, every, earlier)
    total = sum(chances.values())
    chances[UnfoundError] *= UNFOUND
    senseless = chances.pop(SenselessError, 0)
    ranked = sorted((key for key in chances if key in found), key=lambda key: -chances[key])
    likely = (found[key] for key in ranked if chances[key] > _WORTH_OFFERING * total)
    meanings = [each for each in likely if isinstance(each, Meaning)]
    needed = max(AGREEMENT * sum(chances.values()), SENSE * total)
    if meanings and meanings[0] is found[ranked[0]] and chances[ranked[0]] >= needed:
        return meanings[0]
    if senseless > total / 2 or not ranked:
        ranked.insert(0, SenselessError)
    leading = [found[key] for key in (*ranked, SenselessError) if key in found][:2]
    if error := next((each for each in leading if isinstance(each, DeclinedError)), None):
        nearest = error.nearest or _nearest(sentence, every[0][1], earlier)
        raise DeclinedError(str(error), *nearest or (meanings[0].analyses if meanings else ()))
    first, second, *_ = [*(each.marks for each in meanings), every[0][1], ()]
    doubted = {*first} ^ {*second} or {*first}
    said = (f"`{clip(mark.said, 60)}`" for mark in sorted(doubted, key=lambda m: (*m.places,)))
    offers = (analysis for each in meanings[:2] for analysis in each.analyses)
    raise DeclinedError(f"It is not sure how to take {', '.join(dict.fromkeys(said))}.", *offers)


def _tallied(
    sentence: Sentence, every: list[Marking], earlier: Analysis | None
) -> tuple[dict[Hashable, float], dict[Hashable, Outcome]]:
    """The chance of each meaning and each kind of refusal, and its likeliest instance."""
    mutual = any(mark.role == "mutual" for mark in every[0][1])
    chances, found = defaultdict[Hashable, float](float), dict[Hashable, Outcome]()
    for chance, marks in every:
        try:
            meaning = interpret(sentence, marks, earlier)
            key = gist(meaning, mutual=mutual)
            found.setdefault(key, meaning)
        except DeclinedError as error:
            key = cast(Hashable, type(error))
            found.setdefault(key, error)
        chances[key] += chance
    return chances, found


def gist(meaning: Meaning, *, mutual: bool) -> Hashable:
    """What two meanings must share to be the same question. Their framing may differ."""

    def shape(analysis: Analysis) -> Hashable:
        # The answer says which is taken from which.
        gaps = (d for d in analysis.derived if d.operation == "difference" and analysis.predictor)
        outcome = next((frozenset(d.columns) for d in gaps if d.name == analysis.outcome), None)
        sides = (
            outcome or analysis.outcome,
            analysis.predictor or analysis.within,
            analysis.moderator,
        )
        ordered = sides[: not (mutual and analysis.predictor)]
        sets = (sides, analysis.controls, analysis.columns, analysis.filters)
        level = "" if analysis.predictor and not analysis.event else analysis.level
        level = "" if level in ("1", "yes") else level
        rest = (analysis.predictor and analysis.within, analysis.weighted_by, analysis.reference)
        statistic = analysis.statistic.replace("count", "mean")
        return ordered, *map(frozenset, sets), level, statistic, *rest, analysis.key

    swaps = frozenset(meaning.swaps.items())
    return frozenset(map(shape, meaning.analyses)), shape(meaning.setting), swaps


def _nearest(sentence: Sentence, marks: Sequence[Mark], earlier: Analysis | None) -> list[Analysis]:
    """What is left without the words that could not be used, if that is still a question."""
    kept = [m for m in marks if m.role != "cannot" and not (m.role in ("keep", "omit") and m.fault)]
    with suppress(DeclinedError):
        return interpret(sentence, kept, earlier).analyses
    return []
