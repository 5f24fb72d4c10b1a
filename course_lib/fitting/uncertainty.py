"""Straight-line errors of any quantity, from its gradient. Separate estimates combine here.

Gradients are shaped (quantities, conditions, parameters).
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from .arrays import Array, finite_or
from .quantities import Quantity
from .scatter import satterthwaite
from .solution import Solution
from .wording import Allowance

FAR = 30  # a quantity that keeps its sign this many SEs out is taken to have only that sign


class Reach(NamedTuple):
    """How far intervals must reach from their estimates."""

    se: Array  # by the model alone
    inflation: Array  # of its square
    df: Array
    t: Array
    allowance: Allowance  # what the inflation allows for, in any of them

    @property
    def half_width(self) -> Array:
        return finite_or(self.t * self.se * np.sqrt(self.inflation), np.inf)


def reach(
    solution: Solution, conditions: list, gradient: Array, level: float, check: bool
) -> Reach:
    """For independent rows, combined as in Welch's t test. `check` consults the residuals."""
    size = np.abs(gradient).max(axis=(1, 2))  # squaring a slope of 1e200 would overflow
    gradient, parts = finite_or(gradient / size[:, None, None]), solution.split(conditions)
    variances = [
        part.estimate.covariance.take(own).variance(gradient[:, at]) for part, own, at in parts
    ]
    shares = finite_or(variances / np.sum(variances, axis=0), 1 / len(parts))

    def combined(check: bool) -> Array:
        errors = np.empty((2, *shares.shape))
        for i, (part, own, at) in enumerate(parts):
            errors[0, i], errors[1, i] = (part.checked if check else part.usual)(
                own, gradient[:, at]
            )
        df = satterthwaite(shares * errors[0], errors[1])
        return np.array(
            [np.sum(shares * errors[0], axis=0), df, special.stdtrit(df, (1 + level) / 2)]
        )

    found, allowance = combined(False), Allowance.NONE
    if checking := [part for part, *_ in parts if check and part.allowance]:
        other = combined(True)
        use = other[0] * other[2] ** 2 > found[0] * found[2] ** 2
        use |= all(part.may_narrow for part in checking)
        found, allowance = (
            np.where(use, other, found),
            checking[0].allowance if use.any() else allowance,
        )
    inflation, df, t = found
    return Reach(size * np.sqrt(np.sum(variances, axis=0)), inflation, df, t, allowance)


def pulls(solution: Solution, conditions: list, gradient: Array) -> tuple[Array, Array]:
    """With groups: each one's pull on each quantity, and the df of their sum of squares."""
    found = [part.pulls(own, gradient[:, at]) for part, own, at in solution.split(conditions)]
    each, df = map(np.array, zip(*found, strict=True))
    df = df.min(axis=0) if solution.units.paired else satterthwaite(np.sum(each**2, axis=2), df)
    return each.sum(axis=0), df


def between(solution: Solution, conditions: list, gradient: Array, level: float) -> Reach:
    """With groups: as `reach`."""
    each, df = pulls(solution, conditions, gradient)
    t = special.stdtrit(df, (1 + level) / 2)
    return Reach(np.linalg.norm(each, axis=1), np.ones(len(t)), df, t, Allowance.NONE)


def error_vectors(solution: Solution, wanted: Quantity) -> tuple[float, Array, Array]:
    """A factor, and two vectors whose dot products give a parameter's covariances.

    The first meets that of every other parameter, and the second only its own condition's.
    """
    model, (part, c) = solution.model, solution.find(wanted.conditions[0])
    slope = solution.slope(wanted)[0, 0] if wanted.linear else solution.gradient(wanted)[0]
    factor, roots = np.abs(slope).max(), part.estimate.covariance
    slope = finite_or(slope / factor)
    if solution.grouped:
        common, own = pulls(solution, wanted.conditions, slope[None, None])[0][0], np.zeros(0)
    else:
        common, own = slope @ roots.common[c], slope @ roots.own[c]
        if (
            model.least_squares(part.estimate.sample) and not wanted.uses @ model.spread
        ):  # divisor df, as in R
            factor *= np.sqrt(part.usual([c], slope[None, None])[0]).item()
    undefined = (wanted.uses & part.estimate.without_se[c]).any() and not part.averaged
    return np.inf if undefined else factor, common, own


def one_sign(solution: Solution, wanted: Quantity) -> float:
    """1 or -1 if a quantity keeps that sign far beyond any plausible fit, and otherwise 0."""
    if wanted.linear or (wanted.parts and not wanted.is_ratio):
        return 0.0
    theta, logs = solution.theta[wanted.conditions], solution.find(wanted.conditions[0])[0].logs
    draws = FAR * np.random.default_rng(0).uniform(-1, 1, (32, *theta.shape))
    errors = np.maximum(*(solution.gather(what, wanted.conditions) for what in ("se", "stride")))
    shifted = theta + draws * errors
    probes = np.clip(np.where(logs, theta * np.exp(draws / 10), shifted), *solution.model.bounds)
    sign = np.sign(solution.value(wanted))
    return 0.0 if (np.sign(wanted(probes)) == -sign).any() else float(sign)
