"""Summaries of a column. The interval of a value `x` is `x_ci`, and is at 95%."""

import numpy as np
import pandas as pd
from scipy import stats

from .analysis import ALPHA, Findings
from .sample import UNIT, Sample, level_order

MAX_LEVELS = 20


def interval(name: str, value: float, low: float, high: float) -> Findings:
    ends = [float(low), float(high)]
    return {name: value} | ({f"{name}_ci": ends} if np.isfinite(ends).all() else {})


def effect(name: str, value: float, low: float, high: float) -> Findings:
    """The estimate that answers the question."""
    null = 1 if name.endswith("ratio") else 0
    return {"effect": name, "rises": bool(value > null), **interval(name, value, low, high)}


def summary(sample: Sample, name: str) -> Findings:
    """A column's figures. Rows that repeat within units would make an interval too narrow."""
    values, plain = sample.rows[name].dropna(), sample.units is None
    if not sample.is_factor(name):
        return _numbers(values, plain)
    if name == sample.analysis.outcome and sample.analysis.level:
        return share(int(sample.outcome.sum()), len(values), plain)
    tally = values.value_counts()
    common = sorted(tally.index, key=lambda level: (-tally[level], level_order(level)))
    levels = {level: share(int(tally[level]), len(values), plain) for level in common[:MAX_LEVELS]}
    return {"n": len(values), "distinct": len(tally), "levels": levels}


def group_summaries(sample: Sample) -> Findings:
    groups = sample.groups(sample.analysis.predictor)
    return {level: summary(part, sample.analysis.outcome) for level, part in groups.items()}


def _numbers(values: pd.Series, plain: bool) -> Findings:
    mean = values.mean()
    margin = stats.t.isf(ALPHA / 2, len(values) - 1) * values.sem() if plain else np.nan
    return {
        "n": len(values),
        **interval("mean", mean, mean - margin, mean + margin),
        "median": values.median(),
        "sd": values.std(),
        "variance": values.var(),
        "q1": values.quantile(0.25),
        "q3": values.quantile(0.75),
        "min": values.min(),
        "max": values.max(),
        "total": values.sum(),
    }


def _weighted_mean(sample: Sample) -> Findings:
    """Its interval is the jackknife over the units."""
    weights, units = (
        sample.rows[sample.analysis.weighted_by],
        sample.rows.get(UNIT, sample.rows.index),
    )
    totals, sizes = ((weights * each).groupby(units).sum() for each in (sample.outcome, 1))
    mean, others = totals.sum() / sizes.sum(), (totals.sum() - totals) / (sizes.sum() - sizes)
    margin = stats.t.isf(ALPHA / 2, len(sizes) - 1) * others.sem(skipna=False) * (len(sizes) - 1)
    return interval("mean", mean, mean - margin, mean + margin)


def share(count: int, n: int, plain: bool = True) -> Findings:
    """A proportion with Wilson's interval."""
    ends = stats.binomtest(count, n).proportion_ci(1 - ALPHA, "wilson") if plain else [np.nan] * 2
    return {"n": n, "count": count, **interval("share", count / n, *ends)}


def describe(sample: Sample) -> Findings:
    """Each column's distribution, and the test of a mean or share against any reference."""
    analysis = sample.analysis
    if not analysis.outcome:
        return {"columns": {name: summary(sample, name) for name in analysis.columns}}
    if analysis.weighted_by:
        return _weighted_mean(sample)
    found = summary(sample, analysis.outcome)
    if analysis.reference is None:
        return found
    if "share" in found:
        p = stats.binomtest(found["count"], found["n"], analysis.reference).pvalue
        return found | {
            "test": "binomial test",
            "rises": found["share"] > analysis.reference,
            "p": p,
        }
    test = stats.ttest_1samp(sample.outcome, analysis.reference)
    ends = np.subtract(test.confidence_interval(1 - ALPHA), analysis.reference)
    found |= effect("difference", found["mean"] - analysis.reference, *ends)
    return found | {"test": "one-sample t-test", "t": test.statistic, "p": test.pvalue}
