"""A fitted curve, with bands for the curve itself and for new readings."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from ..errors import DataError
from .arrays import SIDES, Array, finite_or, inside
from .newton import FLAT, invert
from .profile import Surface, plausible
from .solution import Solution
from .uncertainty import between, pulls, reach
from .wording import Allowance

BANDS = ["fit", "lower", "upper", "prediction_lower", "prediction_upper"]
SKEW = 3  # how many times further a band may reach on a log scale than on a plain one
FURTHEST = 1e3  # the cut-off for profiles when no points are left to judge the noise by
RADII = np.geomspace(0.01, 1e4, 48).clip(0, 1)  # mostly the surface of an ellipsoid, some inside
FEWEST_DF = 3  # a band must not hang on one pair of duplicates, whose t would be 12.7


def curve(solution: Solution, x: Array, condition: int, theta: Any = None) -> Array:
    """One condition's curve at x, for each row of working parameters or else for the estimate."""
    part, c = solution.find(condition)
    if not solution.model.function.resizable and not np.array_equal(x, part.estimate.sample.x):
        raise DataError("This model uses a column besides x, so it is known only at the data.")
    theta = solution.theta[condition][None] if theta is None else theta
    return solution.model.predictor(theta[:, None], part.estimate.sample.at(x))


def bands(solution: Solution, x: Array, condition: int, level: float, readings: float = 1) -> Array:
    """A row for each of `BANDS`. The last two are for the mean of so many new readings."""
    model, family, (part, c) = solution.model, solution.model.family, solution.find(condition)
    likelihood = replace(part.estimate.likelihood.of([c]), precise=True)
    (fitted,), (slopes,) = likelihood.jacobian(part.theta[None, [c]], part.estimate.sample.at(x))
    gradient = np.zeros((len(x), 1, len(model.names)))
    gradient[:, 0, model.free & ~model.spread] = finite_or(slopes.T)

    # A new group strays from the mean of m groups √(m + 1) times as far as the truth does.
    groups = len(solution.data.design.members[condition]) if solution.grouped else 0
    stretches = [1, np.sqrt(groups + 1) if readings < np.inf else 1]
    if part.averaged:
        limits, reached = (_swung(solution, x, condition, gradient, level, k) for k in stretches)
    else:
        limits = _limits(solution, x, condition, fitted, gradient, level)
        reached = (fitted + stretches[1] * (limits - fitted)).clip(*family.curve_range)
    centre, noise = family.transform(fitted), _noise(part, c, x, fitted, (1 + level) / 2)
    reaches = np.hypot(family.transform(reached) - centre, noise / np.sqrt(readings))
    outer = family.untransform(centre + SIDES[:, None] * reaches)
    return np.vstack([fitted, limits, np.clip(outer, *family.curve_range)])


def _limits(
    solution: Solution, x: Array, condition: int, fitted: Array, gradient: Array, level: float
) -> Array:
    """The band of one fit to all the rows, by straight-line errors."""
    model, edges = solution.model, solution.model.family.curve_range
    part, c = solution.find(condition)
    usual = reach(solution, [condition], gradient, level, check=False)
    if solution.grouped:
        how = between(solution, [condition], gradient, level)
    else:
        how = reach(solution, [condition], gradient, level, check=True)
    half, estimate = how.half_width, part.estimate
    if how.allowance is Allowance.UNEVEN:
        capped = how._replace(t=special.stdtrit(FEWEST_DF, (1 + level) / 2)).half_width
        half = np.where(how.df < FEWEST_DF, np.maximum(capped, usual.half_width), half)
    if not estimate.without_se[c].any():
        lower, upper = inside(fitted, SIDES[:, None] * half, edges)
        # Next to zero, a log would make any doubt astronomical.
        return np.array([lower, np.minimum(upper, fitted + SKEW * half) if edges[1] > 1 else upper])

    # Straight-line errors mean nothing for those parameters: hold them, and take in profiles.
    sound = model.free & ~estimate.on_bound[c] & (model.linear | ~estimate.without_se[c])
    errors = invert(estimate.hessian[[c]], sound, np.zeros_like(sound), flat=FLAT)
    half = half * np.fmin(np.sqrt(errors.variance(gradient)) / usual.se, 1)
    surface = Surface(solution, [condition], model.least_squares(estimate.sample))
    cutoff = np.nanmin([FURTHEST, *usual.t * np.sqrt(usual.inflation)])
    fits = plausible(surface, [condition], cutoff)[:, surface.conditions.index(condition)]
    curves = np.r_[fitted + SIDES[:, None] * half, curve(solution, x, condition, fits)]
    return np.clip([np.fmin.reduce(curves), np.fmax.reduce(curves)], *edges)


def _swung(
    solution: Solution, x: Array, condition: int, gradient: Array, level: float, stretch: float
) -> Array:
    """The band over replicates: the extremes of the curve over their plausible mean parameters.

    Replicates differ too much for straight-line errors, which would overshoot a plateau.
    """
    model, theta, part = solution.model, solution.theta[condition], solution.find(condition)[0]
    each, df = pulls(solution, [condition], np.eye(len(theta))[:, None])
    # The plausible means fill an ellipsoid. Try a scatter of them, and the best guess for each x.
    _, sizes, axes = np.linalg.svd(finite_or(each.T), full_matrices=False)
    root = sizes[:, None] * axes * stretch * special.stdtrit(df.min(), (1 + level) / 2)

    def moved(directions: Array, lengths: Any) -> Array:
        moves = finite_or(directions / np.linalg.norm(directions, axis=1)[:, None]) @ root
        moves = SIDES[:, None, None] * moves * lengths
        ends = np.where(part.logs, theta * np.exp(moves / theta), theta + moves)
        return np.clip(ends, *model.bounds)

    scattered = moved(np.random.default_rng(0).normal(size=(len(RADII), len(root))), RADII[:, None])
    points = replace(part.estimate.sample.at(x), condition=np.arange(len(x)))
    curves = model.predictor(moved(gradient[:, 0] @ root.T, 1), points)
    curves = np.r_[curves, curve(solution, x, condition, np.vstack([theta, *scattered]))]
    curves += 0 * each.sum()  # NaN if the condition has a single replicate, which sets no limit
    limits = [finite_or(curves.min(axis=0), -np.inf), finite_or(curves.max(axis=0), np.inf)]
    return np.clip(limits, *model.family.curve_range)


def _noise(part: Any, c: int, x: Array, fitted: Array, tail: float) -> Array:
    """How far one new reading may fall below and above the curve, on the scale of its noise."""
    model, family, sample = part.estimate.model, part.estimate.model.family, part.estimate.sample
    spread = [model.parameters[-1].natural(part.theta[c, -1])] * model.spread.sum()
    inflation, df = part.new_reading(c, x)
    exposure = np.quantile(sample.exposure, 0.5, method="lower")
    tails, centre = np.array([[1 - tail], [tail]]), family.transform(fitted)
    ends = family.transform(family.frozen(exposure, centre, *spread).ppf(tails) / exposure)
    stretch = np.sqrt(inflation) * special.stdtrit(df, tail) / special.ndtri(tail)
    return finite_or(ends - centre) * finite_or(stretch, np.inf)
