"""Choosing between fits to the same data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from ..errors import DataError
from .arrays import Array, quietly
from .result import Result
from .solution import Solution
from .solve import solve
from .wording import Allowance

WORSE = 1e-4  # a fuller model that fits worse by more than rounding does not hold the simple one
SAME = 1e-7  # values that differ by less have only been stored at another precision
TRACED = 0.1  # in squared SDs: how closely a full curve must be able to follow a special case


@quietly
def compare(fits: Mapping[str, Result]) -> pd.DataFrame:
    """Rank fits to the same data, best first by AICc.

    `dAIC`, `dAICc` and `dBIC` are differences from the best. The weights share out the support
    among these candidates only: the winner may still fit badly.

    Examples
    --------
    >>> import course_lib as cl
    >>> times = [31, 52, 44, 70, 38, 61, 47, 55]
    >>> fits = {name: cl.fit_distribution(name, times) for name in ["exponential", "gamma"]}
    >>> cl.compare(fits)[["K", "AIC", "dAIC", "weight_AIC"]].round(1)
                 K   AIC  dAIC  weight_AIC
    gamma        2  66.1   0.0         1.0
    exponential  1  80.5  14.5         0.0
    """
    if not isinstance(fits, Mapping) or not fits:
        raise DataError('compare takes a dict of fits: {"exponential": a, "gamma": b}.')
    _check_comparable(fits)
    rows = [(fit.k, fit.loglik, fit.aic, fit.aicc, fit.bic) for fit in fits.values()]
    table = pd.DataFrame(rows, list(fits), ["K", "loglik", "AIC", "AICc", "BIC"])
    for name in ("AIC", "AICc", "BIC"):
        table[f"d{name}"] = (table[name] - table[name].min()).fillna(0)
    for name in ("AIC", "AICc"):
        support = np.exp(-table[f"d{name}"] / 2)
        table[f"weight_{name}"] = support / support.sum()
    notes, order = [], "AICc"
    if np.isinf(table["AICc"]).any():
        notes, order = ["too few values for AICc, so the order is AIC's: do not rely on it"], "AIC"
    if any(fit._solution.grouped for fit in fits.values()):
        notes.append("counts rows, not groups, so it overstates the evidence")
    if notes:
        table["note"] = "; ".join(notes)
    return table.sort_values(order, kind="stable")


@dataclass(frozen=True, repr=False)
class LikelihoodRatioTest:
    """`statistic` is twice the gain in log-likelihood, and `df` the number of extra parameters.

    `chi2_p_value` is the textbook large-sample answer. `p_value` is the one to report: it allows
    for a small sample, or for a parameter on its boundary, as `method` says.
    """

    statistic: float
    df: int
    p_value: float
    chi2_p_value: float
    method: str

    def __repr__(self) -> str:
        return (
            f"Likelihood ratio test: statistic = {self.statistic:.2f}, df = {self.df}, "
            f"p = {self.p_value:.2g} ({self.method})"
        )


@quietly
def likelihood_ratio_test(simple: Result, full: Result) -> LikelihoodRatioTest:
    """Test a simple model against a fuller one of which it is a special case.

    A small p-value says that the extra parameters gain more than they would by chance. For a model
    of your own, it is up to you that the simple one is a special case, and not on a boundary.

    Examples
    --------
    >>> import course_lib as cl
    >>> counts, dish = [64, 32], ["a", "b"]
    >>> same = cl.fit_distribution("poisson", counts)
    >>> cl.likelihood_ratio_test(same, cl.fit_distribution("poisson", counts, by=dish))
    Likelihood ratio test: statistic = 10.87, df = 1, p = 0.00098 (chi-squared)
    """
    _check_comparable({"simple": simple, "full": full})
    small, large = simple._solution, full._solution
    if small.grouped or large.grouped:
        raise DataError(
            "This test counts every row as independent, so with groups it finds effects that are "
            "not there. Use fit.difference, fit.ratio or fit.confint, which count the groups."
        )
    (simple_k, simple_loglik), (full_k, full_loglik) = _one_noise(simple), _one_noise(full)
    df, statistic = full_k - simple_k, 2 * (full_loglik - simple_loglik)
    if df < 1:
        raise DataError(
            f"The first fit must have fewer parameters, but they have {simple_k} and {full_k}. "
            "Swap them, or use cl.compare for models that are not nested."
        )
    if statistic < -WORSE or not _nested(small, large):
        raise DataError(
            f"The first model ({simple.model}) is not a special case of the second "
            f"({full.model}), so this test does not apply. Use cl.compare."
        )
    statistic = max(statistic, 0)
    plain = p_value = float(special.chdtrc(df, statistic))
    method, scatters = "chi-squared", large.parts
    if (simple.noise, full.noise) == ("poisson", "negative_binomial") and df == 1:
        p_value = plain / 2 if statistic > WORSE**2 else 1.0
        method = "chi-squared, halved: boundary"
    elif scatters[0].judged and (small.parts[0].judged or small.model.curve is None):
        # With normal noise of unknown size, the likelihood ratio is the F statistic in disguise.
        n = max(sum(int(scatter.estimate.sample.seen.sum()) for scatter in scatters), 2)
        spare = max(n - full_k + 1, 1)
        p_value = float(special.fdtrc(df, spare, np.expm1(statistic / n) * spare / df))
        method = f"F on {df} and {spare} degrees of freedom"
        if any(scatter.uneven() for scatter in scatters + small.parts):
            method += "; it assumes an even spread, which is in doubt, so trust the intervals more"
    elif counted := [one for one in scatters if one.allowance is Allowance.SCATTER]:
        # As for intervals, counts are never taken to be steadier than their rows show.
        spare = sum(scatter.df for scatter in counted)
        dispersion = sum(scatter.dispersion * scatter.df for scatter in counted) / spare
        if (wider := float(special.fdtrc(df, spare, statistic / df / dispersion))) > plain:
            p_value = wider
            method = f"F on {df} and {spare:.0f} degrees of freedom, for the scatter between rows"
    return LikelihoodRatioTest(statistic, df, p_value, plain, method)


def _one_noise(fit: Result) -> tuple[int, float]:
    """K and the log-likelihood with one size of noise, so that only the curves are tested."""
    solution, model = fit._solution, fit._solution.model
    if solution.one_noise or model.curve is None or not solution.parts[0].judged:
        return fit.k, fit.loglik
    joint = solve(replace(model, shared=model.spread), solution.data.sample)
    return fit.k - len(solution.estimates) + 1, joint.loglik


def _nested(small: Solution, large: Solution) -> bool:
    a, b = small.model, large.model
    if a.family.support is None or b.family.support is None:
        return True  # we cannot see into a learner's log-density
    if a.family.name not in (b.family.name, *b.family.nests):
        return False
    # Whatever the full fit holds fixed, the simple one must hold at that value. A family's special
    # case is at a working value of 0: a shape of 1, or an infinite size.
    values = {p.name: p.lower for p in a.parameters if p.lower == p.upper}
    held = [p for p in b.parameters if p.lower == p.upper and (b.curve is None or p.spread)]
    if any(values.get(p.name, np.nan if p.name in a.names else 0) != p.lower for p in held):
        return False
    if a.curve is not None and b.curve is not None:
        # The full curve must be able to trace the simple one, far more closely than the noise.
        target = np.empty(large.data.n)
        fitted = [a.predictor(one.theta[None], one.sample)[0] for one in small.estimates]
        target[_order(large)] = small.in_data_order(fitted)[_order(small)]
        miss = 0.0
        for estimate in large.estimates:
            y = target[None, estimate.sample.row] * estimate.sample.exposure
            sample = replace(estimate.sample, y=y, beyond=None)
            likelihood = replace(estimate.likelihood, sample=sample, moving=b.free & ~b.spread)
            theta = likelihood.settle(estimate.theta[None], WORSE).theta[0]
            miss += np.sum(replace(estimate, sample=sample, theta=theta).residuals ** 2)
        gain = sum(e.loglik for e in large.estimates) - sum(e.loglik for e in small.estimates)
        return not miss > TRACED * (1 + abs(gain) / 10)
    # Whatever the simple fit lets differ between conditions, the full one must too.
    apart = set(np.array(a.names)[a.free & ~a.shared])
    if len(small.theta) == 1 or not apart:
        return True
    if apart & set(np.array(b.names)[b.shared]) or len(large.theta) == 1:
        return False
    pairs = set(zip(large.data.design.condition, small.data.design.condition, strict=True))
    return len(pairs) == len(large.theta) or not np.array_equal(small.data.y, large.data.y)


def _order(solution: Solution) -> Array:
    """An order of the rows that is the same for two fits to the same data."""
    return np.lexsort([solution.data.numbers["x"], solution.data.y])


def _measure(solution: Solution) -> str | None:
    """Whether a likelihood is a "mass" or a "density"; None if that cannot be told."""
    family, y = solution.model.family, solution.data.y
    if family.support is not None or (y % 1).any():
        return "mass" if family.support == "count" else "density"
    between = family.function(y + 0.5, list(solution.theta[0][:, None, None]))
    return None if np.isfinite(between).any() else "mass"


def _check_comparable(fits: Mapping[str, Result]) -> None:
    for name, fit in fits.items():
        if not isinstance(fit, Result):
            raise DataError(f"{name} is not a fit. Pass what cl.fit_... returned.")
    (first, reference), *others = fits.items()
    for name, fit in others:
        if reason := _difference(reference, fit):
            raise DataError(
                f"{first} and {name} were not fitted to the same data, so their likelihoods "
                f"cannot be compared: {reason}"
            )
    kinds = {_measure(fit._solution): name for name, fit in fits.items()}
    if "mass" in kinds and "density" in kinds:
        raise DataError(
            f"{kinds['mass']} gives probabilities of counts (a mass function) and "
            f"{kinds['density']} gives densities, which change with the units. Compare models "
            "for counts with each other, and continuous models with each other."
        )


def _difference(a: Result, b: Result) -> str:
    if a.n != b.n:
        return f"they used different rows ({a.n} and {b.n}). Fit both to the same rows."
    one, other = np.sort(a._solution.data.y), np.sort(b._solution.data.y)
    if np.abs(one - other).max() > min(SAME * np.abs(one).max(), WORSE * np.ptp(one)):
        pairs = product([(one, other), (other, one)], [np.log, np.log2, np.log10])
        if any(np.allclose(log(raw), logged) for (raw, logged), log in pairs):
            return (
                "one used y and the other log y. Fit both on one scale, or compare by hand after "
                "adding 2 * sum(log y) to the AIC of a fit to natural logs."
            )
        return "their values differ (other rows, units or a transformation). Use one column."
    trials = [np.sort(d["trials"]) for d in (a.data, b.data) if "trials" in d]
    if len(trials) == 2 and not np.array_equal(trials[0], trials[1]):
        return "the counts are out of different numbers of trials."
    for flag in ("censored", "below"):
        first, second = (np.sort(d["y"][d.get(flag, d["y"].isna())]) for d in (a.data, b.data))
        if len(first) != len(second) or not np.allclose(first, second, SAME, 0):
            return f"different values are {flag}. Pass the same {flag} column to both."
    return ""
