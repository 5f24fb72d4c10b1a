"""Goodness of fit by simulation."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from ..errors import DataError
from ..waiting import progress
from .arrays import Array
from .model import Model
from .resampling import blocks, checked_count
from .sample import Sample
from .scatter import Scatter
from .simulation import as_recorded, simulate
from .solution import Solution
from .solve import refit

DIGITS = 6  # misfits that agree this far are ties, whatever rounding the refits left


@dataclass(frozen=True, repr=False)
class GoodnessOfFit:
    """`statistic` measures the real misfit, and `simulated` the misfits when the model is true."""

    measure: str
    statistic: float
    simulated: Array
    p_value: float
    n_failed: int

    def __repr__(self) -> str:
        if not len(self.simulated) or np.ptp(self.simulated) < 10**-DIGITS:
            verdict = "The model can match any such data, so there is nothing to check."
        elif self.p_value < 0.01:
            verdict = "The model does not describe these data."
        elif self.p_value < 0.05:
            verdict = "There is some sign of misfit."
        else:
            verdict = "This check finds no misfit, which does not prove the model right."
        failed = f" {self.n_failed} more could not be fitted." if self.n_failed else ""
        return (
            f"Goodness of fit ({self.measure}): {self.statistic:.3g}\n"
            f"p = {self.p_value:.2g} from {len(self.simulated)} simulations.{failed} {verdict}"
        )


def goodness_of_fit(solution: Solution, count: int, rng: np.random.Generator) -> GoodnessOfFit:
    model, count = solution.model, checked_count(count, solution.data.n)
    if solution.grouped:
        raise DataError(
            "This check simulates independent rows, so it would mistake differences between groups "
            "for misfit. Check one group at a time, or look at fit.plot()."
        )
    totals = 0.0
    with progress("Simulating", count * solution.data.n) as done:
        for scatter in solution.parts:
            estimate, found = scatter.estimate, []
            for block in blocks(count, estimate.sample.n, done):
                sample = simulate(scatter, len(block), rng)
                if model.curve is None and model.family.support != "count":
                    sample = as_recorded(estimate.sample, sample)
                # Each simulation is refitted, since the real data had that advantage too.
                found.append(list(_misfits(scatter, refit(estimate, sample)[0], sample).values()))
            real = _misfits(scatter, estimate.theta[None], estimate.sample)
            totals = totals + np.hstack([list(real.values()), *found]) / len(solution.parts)
    misfits = np.compress(np.isfinite(totals).all(axis=0), totals, axis=1)
    # With two measures, each data set is judged by the one in which it stands out more.
    ranks = stats.rankdata(-misfits.round(DIGITS), "max", axis=1)
    worst, p_value = ranks[:, 0].argmin(), float(np.mean(ranks.min(axis=0) <= ranks[:, 0].min()))
    measure, (statistic, *_), simulated = list(real)[worst], misfits[worst], misfits[worst, 1:]
    return GoodnessOfFit(measure, float(statistic), simulated, p_value, count - len(simulated))


def _misfits(scatter: Scatter, theta: Array, sample: Sample) -> dict[str, Array]:
    """How far each data set lies from its fit, by each measure that suits the model."""
    model, found = scatter.estimate.model, {}
    params = model.arguments(theta, sample)
    if model.curve is None:
        found["largest gap between observed and fitted CDF"] = _cdf_gap(model, sample, params)
    else:
        params[0] = model.predictor(theta, sample)
    # Where the model states the size of its noise, the residuals can be held to it.
    stated = not scatter.judged and (model.curve is not None or model.family.support == "count")
    if stated or model.curve is not None:
        residuals = model.family.standardise(sample, *params)[0]
        squares = np.sum(residuals**2, axis=1)
    if model.curve is not None and (not stated or model.family.support == "count"):
        order, firsts = along_x(sample)
        running = np.add.reduceat(residuals[:, order], firsts, axis=1).cumsum(axis=1)
        drift = np.abs(running).max(axis=1) / np.sqrt(np.maximum(squares, 1))
        found["largest running total of the residuals along x"] = drift
    return found | ({"chi-squared": squares} if stated else {})


def along_x(sample: Sample) -> tuple[Array, Array]:
    """The rows in order of condition and x, and where each new x begins in that order."""
    order = np.lexsort([sample.x, sample.condition])
    new = (np.diff(sample.x[order]) != 0) | (np.diff(sample.condition[order]) != 0)
    return order, np.flatnonzero(np.r_[True, new])


def _cdf_gap(model: Model, sample: Sample, params: list[Array]) -> Array:
    """The Kolmogorov-Smirnov distance, extended to counts and censored values.

    Under the right model, the fitted CDF at the data is uniform. A count or a censored value covers
    a range of the CDF, from low to high, and is spread evenly over it.
    """
    fitted, n = model.family.frozen(sample.exposure, *params), sample.n
    low = high = fitted.cdf(sample.y)
    if model.family.support == "count":
        low = fitted.cdf(sample.y - 1)
    elif sample.beyond is not None:
        low, high = np.where(sample.beyond < 0, 0, low), np.where(sample.beyond > 0, 1, high)
    else:
        above = np.arange(1, n + 1) / n - np.sort(low, axis=1)
        return np.maximum(above, 1 / n - above).max(axis=1)
    high = np.maximum(high, low + 1e-9)  # a measured value is a very narrow range
    knots, heights = np.hstack([low, high]), 1 / (high - low) / n
    order = np.argsort(knots, axis=1)
    knots = np.take_along_axis(knots, order, axis=1)
    density = np.take_along_axis(np.hstack([heights, -heights]), order, axis=1).cumsum(axis=1)
    observed = (density[:, :-1] * np.diff(knots, axis=1)).cumsum(axis=1)
    return np.maximum(knots[:, 0], np.abs(observed - knots[:, 1:]).max(axis=1))
