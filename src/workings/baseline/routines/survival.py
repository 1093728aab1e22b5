"""Times to an event, some of them censored: Kaplan–Meier, the log-rank test and Cox's model."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from .analysis import ALPHA, Findings, UntestableError
from .models import regress
from .sample import Sample
from .summaries import interval


def happened(sample: Sample) -> pd.Series:
    return (sample.rows[sample.analysis.event] == sample.analysis.level).astype(int)


def curve(sample: Sample) -> Any:
    from statsmodels.duration.survfunc import SurvfuncRight

    return SurvfuncRight(sample.outcome.to_numpy(), happened(sample).to_numpy())


def _summary(sample: Sample) -> Findings:
    """The median is left out if the curve never falls to a half."""
    found = {"n": len(sample.rows), "events": happened(sample).sum()}
    if not found["events"]:
        return found
    fitted = curve(sample)
    below = fitted.surv_times[fitted.surv_prob <= 0.5 + 1e-9]
    if not len(below):
        return found
    # A curve that rests exactly on a half has the middle of that stretch as its median.
    median = np.nanmean([below[0], fitted.quantile(0.5 + 1e-9)])
    ends = fitted.quantile_ci(0.5, ALPHA) if sample.units is None else (np.nan, np.nan)
    return found | interval("median", median, *ends)


def survive(sample: Sample) -> Findings:
    from statsmodels.duration.survfunc import survdiff

    analysis, found = sample.analysis, _summary(sample)
    if not analysis.predictor:
        return found
    if not found["events"]:
        raise UntestableError("No row has the event.")
    if not sample.is_factor(analysis.predictor):
        return found | regress(sample)
    groups = sample.groups(analysis.predictor)
    found["groups"] = {level: _summary(part) for level, part in groups.items()}
    if analysis.controls or analysis.moderator or analysis.within or sample.units is not None:
        return found | regress(sample)
    levels = sample.rows[analysis.predictor].to_numpy(str)
    chi2, _ = survdiff(sample.outcome.to_numpy(), happened(sample).to_numpy(), levels)
    p = stats.chi2.sf(chi2, len(groups) - 1)  # The library's own is nought below 1e-16.
    if len(groups) == 2:
        (first, a), (second, b) = groups.items()
        rises = happened(b).sum() / b.outcome.sum() > happened(a).sum() / a.outcome.sum()
        found |= {"first": first, "second": second, "rises": bool(rises)}
    # A group with no events has no hazard ratio, and the log-rank test still stands.
    with suppress(UntestableError, np.linalg.LinAlgError):
        found |= regress(sample)
    return found | {"test": "log-rank test", "chi2": chi2, "p": p}
