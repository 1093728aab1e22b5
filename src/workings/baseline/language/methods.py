"""The method that a question names, such as a t-test, and the analyses that amount to it."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from workings.baseline.catalogue import DataTable
from workings.baseline.routines.analysis import Analysis, Model
from workings.baseline.routines.sample import select

_CORRELATION = r"spearman|rank correlation|pearson|r[- ]squared"
_APART = r"(?:welch(?:['’]s)?|two[- ]sample|unpaired|independent(?:[- ]samples?)?) "
_T_TEST = r"t[- ]?test"
_RANK_SUM = r"mann[-– ]whitney|wilcoxon rank[- ]sum|kruskal[-– ]wallis"
_RANKED = rf"{_RANK_SUM}|wilcoxon|signed[- ]rank|rank[- ](?:based|test)|non-?parametric"
# Only the first that fits counts, so the more particular names come first.
_METHODS: dict[str, tuple[Model, ...]] = {
    rf"paired(?:[- ]samples?)? {_T_TEST}|signed[- ]rank": ("paired",),
    rf"one[- ]sample {_T_TEST}": ("describe",),
    rf"{_APART}{_T_TEST}|{_RANK_SUM}": ("means",),
    _CORRELATION: ("linear",),
    r"log[- ]?rank|kaplan[-– ]meier|cox": ("survival",),
    rf"{_T_TEST}|{_RANKED}": ("means", "paired"),
    r"one[- ]way (?:anova|analysis of variance)": ("means",),
    r"anova|analysis of variance": ("means", "linear"),
    r"ancova|analysis of covariance|(?:linear|ols) (?:regression|model)": ("linear",),
    r"chi[- ]?squared?": ("counts",),
    r"logistic|logit": ("logistic", "counts"),
    r"mixed(?:[- ]effects)? model": ("mixed", "paired"),
}


class Stipulation(NamedTuple):
    """Words of the question, and the test of whether a settled analysis does as they say."""

    said: str
    is_met: Callable[[Analysis, DataTable], bool]

    @property
    def is_ranked(self) -> bool:
        return bool(re.fullmatch(f"{_RANKED}|spearman|rank correlation", self.said, re.I))


def named_methods(text: str) -> Iterator[Stipulation]:
    for name, models in _METHODS.items():
        if found := re.search(rf"(?i)(?<![\w`])(?:{name})(?![\w`])", text):
            yield Stipulation(found[0], partial(_amounts_to, found[0].lower(), models))
            return


def _amounts_to(said: str, models: tuple[Model, ...], settled: Analysis, table: DataTable) -> bool:
    if re.fullmatch(_CORRELATION, said):  # With more terms there is only a slope.
        more = settled.controls or settled.moderator or settled.within or settled.factors
        return settled.model in models and not more
    if re.search(_T_TEST, said) and settled.model == "means":
        two = select(table.frame, settled)[settled.predictor].nunique() == 2
        return settled.model in models and bool(two)
    return settled.model in models
