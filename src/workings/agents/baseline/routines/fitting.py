"""Linear and logistic fits, each with one test: that its last few coefficients are all zero."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from .summaries import Z, t_margin

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Fit:
    """`margins` are the half-widths of the coefficients' intervals."""

    coefficients: Array
    margins: Array
    p_values: Array
    p: float
    fitted: Array
    notes: tuple[str, ...] = ()


def linear(y: Array, design: Array, tested: int, *, serial: bool = False) -> Fit:
    """Least squares, with the most cautious of the classical and the robust standard errors."""
    from statsmodels.regression.linear_model import OLS

    fit = OLS(y, design).fit()
    freedom = fit.df_resid
    if fit.ssr <= 1e-20 * fit.centered_tss:
        note = "The fit is exact, so one column may have been computed from the others."
        chances = np.where(np.abs(fit.params) > 1e-8 * y.std(), 0.0, 1.0)
        return Fit(fit.params, 0 * fit.params, chances, chances[-tested:].min(), y, (note,))
    candidates = [fit.cov_params()]
    # A row that fixes its own fitted value has no residual from which to judge its variance.
    if np.einsum("ij,ji->i", design, fit.model.pinv_wexog).max() < 1 - 1e-8:
        candidates.append(fit.cov_HC3)
    if serial:
        lags = int(np.sqrt(len(y)))
        candidates.append(fit.get_robustcov_results("HAC", maxlags=lags).cov_params())
    statistic = min(_wald(fit.params, covariance, tested) for covariance in candidates)
    errors = np.sqrt(np.max([np.diag(covariance) for covariance in candidates], axis=0))
    chances = 2 * stats.t.sf(np.abs(fit.params / errors), freedom)
    p = stats.f.sf(statistic / tested, tested, freedom)
    return Fit(fit.params, errors * t_margin(1, freedom), chances, p, fit.fittedvalues)


def logistic(y: Array, design: Array, tested: int) -> Fit:
    """Maximum likelihood or, where the predictors separate the outcomes, Firth's method."""
    from statsmodels.discrete.discrete_model import Logit

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fit = Logit(y, design).fit(disp=False)
        # The columns are standardised, so a huge standard error can only come from separation.
        settled = fit.mle_retvals["converged"] and np.all(fit.bse < 50)
    except np.linalg.LinAlgError:
        settled = False
    if settled:
        p = stats.chi2.sf(_wald(fit.params, fit.cov_params(), tested), tested)
        return Fit(fit.params, Z * fit.bse, fit.pvalues, p, fit.predict())
    width = design.shape[1]
    coefficients, likelihood = _firth(y, design, width)
    p = stats.chi2.sf(2 * (likelihood - _firth(y, design, width - tested)[1]), tested)
    fitted = special.expit(design @ coefficients)
    errors = np.sqrt(np.diag(np.linalg.inv(_information(design, fitted))))
    note = (
        "The predictors separate the outcomes, so an ordinary fit has no finite coefficient. "
        "Firth's penalised fit and its likelihood-ratio test were used; the size of the "
        "coefficient and its interval are rough."
    )
    chances = 2 * stats.norm.sf(np.abs(coefficients / errors))
    return Fit(coefficients, Z * errors, chances, p, fitted, (note,))


def _wald(coefficients: Array, covariance: Array, tested: int) -> float:
    last = coefficients[-tested:]
    return float(last @ np.linalg.pinv(covariance[-tested:, -tested:]) @ last)


def _information(design: Array, chances: Array) -> Array:
    return design.T @ (design * (chances * (1 - chances))[:, None])


def _firth(y: Array, design: Array, free: int) -> tuple[Array, float]:
    """The first `free` coefficients that maximise the penalised likelihood, and its logarithm."""

    def likelihood(coefficients: Array) -> float:
        logits = design @ coefficients
        penalty = np.linalg.slogdet(_information(design, special.expit(logits)))[1] / 2
        return float(y @ logits - np.logaddexp(0, logits).sum() + penalty)

    best = np.zeros(design.shape[1])
    for _ in range(200):
        chances = special.expit(design @ best)
        information = _information(design, chances)
        leverage = (design @ np.linalg.pinv(information) * design).sum(axis=1)
        score = design.T @ (y - chances + leverage * chances * (1 - chances) * (0.5 - chances))
        step = np.zeros_like(best)
        step[:free] = np.linalg.pinv(information[:free, :free]) @ score[:free]
        before = likelihood(best)
        while not likelihood(best + step) >= before and np.abs(step).max() > 1e-10:
            step /= 2
        best = best + step
        if np.abs(step).max() < 1e-7:
            break
    return best, likelihood(best)
