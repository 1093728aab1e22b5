"""Regressions: linear, logistic, mixed and Cox, with controls, interactions and clusters."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from .analysis import ALPHA, Findings, UntestableError
from .sample import Sample
from .summaries import effect, group_summaries, interval

MAX_TERMS = 120

Array = NDArray[np.float64]


class Term(NamedTuple):
    """A column of the design. Numbers are standardised for the fit, and `scale` undoes that."""

    label: str
    values: Array
    scale: float = 1.0


class Fit(NamedTuple):
    """A fitted model. Each test uses whichever of the covariances is the most cautious."""

    test: str
    coefficients: Array
    covariances: list[Array]
    freedom: float = np.inf
    clustered: bool = False
    p: float | None = None
    """Set where the predictors separate the outcomes, so that no coefficient is finite."""


def regress(sample: Sample) -> Findings:
    """Tests the predictor or, with a moderator, their interaction."""
    analysis = sample.analysis
    others, tested = terms(sample)
    fit = fit_model(sample, others, tested)
    found: Findings = {"test": fit.test, "cautions": []}
    if sample.is_factor(analysis.predictor) and not analysis.event:
        found["groups"] = group_summaries(sample)
    if fit.p is not None:
        rises = {"rises": bool(fit.coefficients[-1] > 0)} if len(tested) == 1 else {}
        return found | _pair(sample) | rises | {"p": fit.p, "cautions": ["separated"]}
    every = [*others, *tested]
    estimates = {t.label: _estimate(sample, fit, at - len(every), t) for at, t in enumerate(every)}
    if len(tested) == 1:
        found |= estimates[tested[0].label] | _pair(sample)
    else:
        found["contrasts"] = {term.label: estimates[term.label] for term in tested}
    # Beside an interaction, the other coefficients hold only at the centre of the data.
    if others and not analysis.moderator:
        found["terms"] = {term.label: estimates[term.label] for term in others}
    if analysis.model == "linear" and not others and not sample.is_factor(analysis.predictor):
        found |= _line(sample)
        if analysis.statistic == "median":
            return found | _by_ranks(sample)
    return found | {"p": _joint_p(fit, len(tested))}


def _by_ranks(sample: Sample) -> Findings:
    """The regression of one column's ranks on the other's, which can allow for clusters."""
    names = (sample.analysis.outcome, sample.analysis.predictor)
    ranked = replace(sample, rows=sample.rows.assign(**{n: sample.rows[n].rank() for n in names}))
    fit = fit_model(ranked, *terms(ranked))
    found = {"test": "Spearman's rank correlation", "ranked": True, "cautions": []}
    return found | {"rises": bool(fit.coefficients[-1] > 0), "p": _joint_p(fit, 1)}


def _pair(sample: Sample) -> Findings:
    predictor = sample.analysis.predictor
    levels = sample.levels(predictor) if sample.is_factor(predictor) else []
    return dict(zip(("first", "second"), levels, strict=True)) if len(levels) == 2 else {}


def terms(sample: Sample) -> tuple[list[Term], list[Term]]:
    """The terms that are adjusted for, and those that are tested."""
    analysis = sample.analysis
    names = dict.fromkeys(filter(None, (*analysis.controls, analysis.within)))
    others = [term for name in names for term in _terms(sample, name)]
    tested = _terms(sample, analysis.predictor)
    if analysis.moderator:
        moderating = _terms(sample, analysis.moderator)
        others += tested + moderating
        tested = [
            Term(f"{a.label} × {b.label}", a.values * b.values, a.scale * b.scale)
            for a in tested
            for b in moderating
        ]
    if len(others) + len(tested) > MAX_TERMS:
        raise UntestableError("The columns have too many levels for one model.")
    if len(sample.rows) < len(others) + len(tested) + 3:
        raise UntestableError("There are too few complete rows for the model.")
    kept: list[Term] = []
    for term in others:  # A control that the earlier ones already determine is left out.
        kept += [term] if _independent([*kept, term]) else []
    if not tested or not _independent([*kept, *tested]):
        raise UntestableError("These rows cannot tell the predictor from the model's other terms.")
    return kept, tested


def _terms(sample: Sample, name: str) -> list[Term]:
    values = sample.rows[name]
    if sample.is_factor(name):
        first, *rest = sample.levels(name)
        return [Term(f"{name}: {v} vs {first}", (values == v).to_numpy(float)) for v in rest]
    if values.nunique() < 2:
        return []
    return [Term(name, ((values - values.mean()) / values.std()).to_numpy(), values.std())]


def _design(every: list[Term]) -> Array:
    return np.column_stack([np.ones(len(every[0].values)), *(term.values for term in every)])


def _independent(every: list[Term]) -> bool:
    design = _design(every)
    return bool(np.linalg.matrix_rank(design.T @ design) == design.shape[1])


def fit_model(sample: Sample, others: list[Term], tested: list[Term]) -> Fit:
    design, y = _design([*others, *tested]), sample.outcome.to_numpy()
    if sample.analysis.event:
        return _cox(sample, design[:, 1:], y)
    if sample.is_factor(sample.analysis.outcome):
        return _logistic(sample, design, y, len(tested))
    if sample.analysis.model == "mixed" and sample.units is not None:
        return _mixed(sample.units, design, y, len(tested))
    return _linear(sample, design, y)


def _linear(sample: Sample, design: Array, y: Array) -> Fit:
    from statsmodels.regression.linear_model import OLS

    order = sample.analysis.order
    rows = np.argsort(sample.rows[order].to_numpy(), kind="stable") if order else slice(None)
    fit = OLS(y[rows], design[rows]).fit()
    if sample.units is not None:
        name = "linear regression with clustered errors"
        residuals = y - design @ fit.params
        return _clustered(name, fit.params, design, residuals, np.ones(len(y)), sample.units)
    covariances = [fit.cov_params()]
    # A row that fixes its own fitted value has no residual from which to judge its variance.
    if np.einsum("ij,ji->i", design[rows], fit.model.pinv_wexog).max() < 1 - 1e-8:
        covariances.append(fit.cov_HC3)
    if order:
        lags = int(np.sqrt(len(y)))
        covariances.append(fit.get_robustcov_results("HAC", maxlags=lags).cov_params())
    return Fit("linear regression", fit.params, covariances, fit.df_resid)


def _logistic(sample: Sample, design: Array, y: Array, tested: int) -> Fit:
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    fit = GLM(y, design, Binomial()).fit()
    # The columns are standardised, so a huge standard error can only come from separation.
    if not np.all(fit.bse[-tested:] < 50):
        if sample.units is not None:
            raise UntestableError("The predictors separate the outcomes, so the model has no fit.")
        gain = GLM(y, design[:, :-tested], Binomial()).fit().deviance - fit.deviance
        return Fit("likelihood-ratio test", fit.params, [], p=stats.chi2.sf(gain, tested))
    if sample.units is None:
        return Fit("logistic regression", fit.params, [fit.cov_params()])
    name = "logistic regression with clustered errors"
    return _clustered(name, fit.params, design, y - fit.mu, fit.mu * (1 - fit.mu), sample.units)


def _clustered(
    name: str, fitted: Array, design: Array, residuals: Array, weights: Array, units: pd.Series
) -> Fit:
    """The cluster jackknife. The usual sandwich is far too bold with few or unequal clusters."""
    whole, shifts = design.T @ (design * weights[:, None]), []
    for rows in units.groupby(units).indices.values():
        part = design[rows]
        rest = whole - part.T @ (part * weights[rows, None])
        shifts.append(np.linalg.pinv(rest, rcond=1e-10) @ part.T @ residuals[rows])
    covariance = np.array(shifts).T @ np.array(shifts) * (len(shifts) - 1) / len(shifts)
    return Fit(name, fitted, [covariance], _freedom(design, units), clustered=True)


def _between(design: Array, units: pd.Series) -> NDArray[np.bool_]:
    """Which columns are constant in every unit."""
    return np.asarray(pd.DataFrame(design).groupby(units.to_numpy()).nunique().max() == 1)


def _freedom(design: Array, units: pd.Series) -> int:
    freedom = int(units.nunique() - max(1, _between(design, units).sum()))
    if freedom < 2:
        raise UntestableError("There are too few independent units for the model.")
    return freedom


def _mixed(units: pd.Series, design: Array, y: Array, tested: int) -> Fit:
    from statsmodels.regression.mixed_linear_model import MixedLM

    fit = MixedLM(y / y.std(), design, units.to_numpy()).fit(method=["bfgs", "powell"])
    between, width = _between(design, units), design.shape[1]
    inside = len(y) - units.nunique() - (~between).sum()
    freedom = _freedom(design, units) if between[-tested:].all() else inside
    covariance = fit.cov_params()[:width, :width] * y.var()
    return Fit("linear mixed model", fit.fe_params * y.std(), [covariance], freedom)


def _cox(sample: Sample, design: Array, times: Array) -> Fit:
    from statsmodels.duration.hazard_regression import PHReg

    happened = (sample.rows[sample.analysis.event] == sample.analysis.level).to_numpy(float)
    model = PHReg(times, design, happened, ties="efron")
    fit, units = model.fit(), sample.units
    if not np.all(fit.bse < 50):
        raise UntestableError("A group has no events, so there is no hazard ratio.")
    if units is None:
        return Fit("Cox regression", fit.params, [fit.cov_params()])
    # Each unit's scores are summed here, since the library's own sum breaks on early censoring.
    scores = pd.DataFrame(model.score_residuals(fit.params)).groupby(units.to_numpy()).sum()
    shifts, freedom = scores.to_numpy() @ fit.cov_params(), _freedom(design, units) - 1
    covariance = shifts.T @ shifts * len(shifts) / freedom
    return Fit("Cox regression with clustered errors", fit.params, [covariance], freedom, True)


def _joint_p(fit: Fit, tested: int) -> float:
    """The Wald test that the last coefficients are all nought."""
    last = fit.coefficients[-tested:]
    blocks = (covariance[-tested:, -tested:] for covariance in fit.covariances)
    wald = min(last @ np.linalg.pinv(block) @ last if block.any() else np.inf for block in blocks)
    if np.isinf(fit.freedom):
        return float(stats.chi2.sf(wald, tested))
    # A covariance that rests on the clusters alone calls for Hotelling's distribution.
    below = fit.freedom - tested + 1 if fit.clustered else fit.freedom
    if below < 1:
        raise UntestableError("There are too few independent units for so many groups.")
    return float(stats.f.sf(wald / tested * below / fit.freedom, tested, below))


def _estimate(sample: Sample, fit: Fit, place: int, term: Term) -> Findings:
    value = fit.coefficients[place] / term.scale
    error = np.sqrt(max(each[place, place] for each in fit.covariances)) / term.scale
    ends = value + np.array([0, -1, 1]) * stats.t.isf(ALPHA / 2, fit.freedom) * error
    found = effect("coefficient", *ends) | {"p": 2 * stats.t.sf(abs(value / error), fit.freedom)}
    if sample.analysis.event:
        return found | effect("hazard_ratio", *np.exp(ends))
    if sample.is_factor(sample.analysis.outcome):
        return found | effect("odds_ratio", *np.exp(ends))
    return found


def _line(sample: Sample) -> Findings:
    """What is added when one number is set against another alone."""
    x, y = sample.rows[sample.analysis.predictor], sample.outcome
    pearson, slope = stats.pearsonr(x, y), x.cov(y) / x.var()
    plain = sample.units is None and not sample.analysis.order
    ends: Any = pearson.confidence_interval(1 - ALPHA) if plain else (np.nan, np.nan)
    found = interval("pearson_r", pearson.statistic, *ends)
    found |= {"spearman_rho": stats.spearmanr(x, y).statistic, "r_squared": pearson.statistic**2}
    square = (x - x.mean()) ** 2
    bend = square - x * x.cov(square) / x.var()
    # A square would explain a tenth of what the line leaves, and more than by chance.
    curved = x.nunique() > 2 and bend.corr(y - slope * x) ** 2 > max(0.1, 16 / len(x))
    exact = found["r_squared"] > 1 - 1e-12
    cautions = ["exact"] if exact else ["curved"] if curved else []
    return found | {"intercept": y.mean() - slope * x.mean(), "cautions": cautions}
