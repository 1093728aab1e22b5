"""The ways in which a sentence may be marked, each with its chance."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from heapq import nlargest
from operator import itemgetter

import numpy as np

from workings.baseline.catalogue import DeclinedError, Variable
from workings.baseline.language import network
from workings.baseline.language.conditions import Phrase
from workings.baseline.language.grounds import is_grounded, with_spare_words
from workings.baseline.language.marks import COLUMN_ROLES, CONDITIONAL, FORMS, ROLES, Mark, Role
from workings.baseline.language.sentence import Sentence
from workings.baseline.routines.analysis import MAX_STRATA
from workings.core.text import clip

MAX_MARKINGS = 100
NEGLIGIBLE = 0.02
GROUPS_FAVOURED = 3

Marking = tuple[float, tuple[Mark, ...]]


def markings(sentence: Sentence) -> list[Marking]:
    """The likeliest first."""
    if not sentence.words:
        return [(1, ())]
    paths, forms = network.tag(sentence.tokens, sentence.word_features())
    likeliest = [(span, ROLES[role]) for span, role in paths[0][1]]

    @cache
    def options(span: range, role: Role) -> list[tuple[float, Mark]]:
        others = [each for each in likeliest if not {*each[0]} & {*span}]
        mark = Mark(span, sentence.said(span), role)
        return list(_options(sentence, mark, forms[span].mean(axis=0), others))

    found: list[Marking] = []
    for chance, spans in paths:
        partial: list[Marking] = [(chance, ())]
        for span, role in _joined(sentence, spans):
            every = ((p * q, (*ms, m)) for q, m in options(span, ROLES[role]) for p, ms in partial)
            partial = nlargest(MAX_MARKINGS, every, key=itemgetter(0))
        found += partial
    return nlargest(MAX_MARKINGS, found, key=itemgetter(0))


def _joined(sentence: Sentence, spans: network.Spans) -> list[tuple[range, int]]:
    """Two marks that divide one name between them are one mark."""
    found: list[tuple[range, int]] = []
    for span, role in spans:
        if found and found[-1][1] == role and found[-1][0].stop == span.start:
            both, seam = range(found[-1][0].start, span.stop), {span.start - 1, span.start}
            every = (each for v in sentence.columns for each in sentence.spellings(v, both))
            if any(each.score > 0.85 and each.places >= seam for each in every):
                found[-1] = both, role
                continue
        found.append((span, role))
    return found


def _options(
    sentence: Sentence, mark: Mark, forms: network.Array, others: list[tuple[range, Role]]
) -> Iterator[tuple[float, Mark]]:
    """The mark with each form and column that it may have."""
    if mark.role == "cannot" and (groups := _ranked_groups(sentence, mark)):
        yield 1, replace(mark, role="x", form="groups", variable=groups)
        return
    if mark.role not in COLUMN_ROLES:
        yield 1, mark
        return
    # Groups are a sound reading where a trend was meant, and a trend in mere codes is not.
    leaning = forms * [GROUPS_FAVOURED if form == "groups" else 1 for form in FORMS]
    for form, p in zip(FORMS, leaning / leaning.sum(), strict=True):
        if p > NEGLIGIBLE and form == "rest":
            yield p, replace(mark, form=form)
        elif p > NEGLIGIBLE:
            links = _links(sentence, replace(mark, form=form), others)
            for variable, q in zip([*sentence.columns, None], links, strict=True):
                if p * q > NEGLIGIBLE or q == links.max():
                    yield p * q, linked(sentence, replace(mark, form=form, variable=variable))


def _ranked_groups(sentence: Sentence, mark: Mark) -> Variable | None:
    """It cannot say "which patient" is highest, and it can rank groups, as in "which site"."""
    rest = mark.places[1:]
    superlative = any(word.endswith("est") for word in sentence.plain)
    if sentence.plain[mark.places[0]] != "which" or not (rest and superlative):
        return None
    groups = (v for v in sentence.columns if v.is_group and v.repeats and v.distinct <= MAX_STRATA)
    names = ((v, sentence.spellings(v, rest)[0]) for v in groups)
    return next((v for v, name in names if name.score > 0.9 and name.places == {*rest}), None)


def _links(sentence: Sentence, mark: Mark, others: list[tuple[range, Role]]) -> network.Array:
    """The chance of each column, and of none. A column's exact name leaves no doubt."""
    names = (sentence.spellings(variable, mark.places)[0] for variable in sentence.columns)
    exact = [name.is_all_of(mark.places) for name in names]
    if sum(exact) == 1:
        return np.array([*exact, False], np.float32)
    return network.choose(sentence.link_features(mark.places, mark.role, mark.form, others))


def linked(sentence: Sentence, mark: Mark) -> Mark:
    """The mark with its conditions and its spare words, or else its fault."""
    variable = mark.variable
    if variable is None or not is_grounded(sentence, mark, variable):
        fault = f"It finds no column for `{clip(mark.said, 60)}`."
        if mark.form == "time" and len(times := sentence.table.times) > 1:
            fault = f"`{mark.said}` could be `{times[0].name}` or `{times[1].name}`."
        return replace(mark, variable=None, fault=fault)
    if mark.form not in CONDITIONAL:
        mark = replace(mark, form="groups") if _names_groups(sentence, mark, variable) else mark
        return with_spare_words(sentence, mark, variable, set())
    phrase = Phrase(sentence, mark, variable)
    try:
        mark = replace(mark, conditions=phrase.conditions())
    except DeclinedError as error:
        return replace(mark, fault=str(error))
    return with_spare_words(sentence, mark, variable, phrase.used)


def _names_groups(sentence: Sentence, mark: Mark, variable: Variable) -> bool:
    """As in "across the four chains"."""
    before = sentence.plain[max(0, mark.places[0] - 3) : mark.places[0]]
    plural = mark.said.endswith("s") and not variable.name.endswith("s")
    compared = (mark.role, mark.form) == ("x", "plain") and variable.is_few and not variable.is_time
    return compared and plural and bool({*before} & {"between", "across", "among"})
