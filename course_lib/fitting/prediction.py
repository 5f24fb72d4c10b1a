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
from .uncertainty import between, reach
from .wording import Allowance

BANDS = ["fit", "lower", "upper", "prediction_lower", "prediction_upper"]
SKEW = 3  # how many times further a band may reach on a log scale than on a plain one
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
    estimate, tail, new_group = part.estimate, (1 + level) / 2, np.zeros(len(x))
    likelihood = replace(estimate.likelihood.of([c]), precise=True)
    (fitted,), (slopes,) = likelihood.jacobian(part.theta[None, [c]], estimate.sample.at(x))
    gradient = np.zeros((len(x), 1, len(model.names)))
    gradient[:, 0, model.free & ~model.spread] = finite_or(slopes.T)

    how = (usual := reach(solution, [condition], gradient, level, check=False))
    if solution.grouped:
        how = between(solution, [condition], gradient, level)
        count = len(solution.data.design.members[condition]) * np.isfinite(readings)
        new_group = (
            how.half_width * np.sqrt(count) / (fitted if family.support == "positive" else 1)
        )
    elif part.allowance:
        how = reach(solution, [condition], gradient, level, check=True)
    half = how.half_width
    if how.allowance is Allowance.UNEVEN:
        capped = how._replace(t=special.stdtrit(np.maximum(how.df, FEWEST_DF), tail)).half_width
        half = np.where(how.df < FEWEST_DF, np.maximum(capped, usual.half_width), half)
    limits = inside(fitted, SIDES[:, None] * half, family.curve_range)
    if family.curve_range[1] == np.inf:  # next to zero a log would make any doubt astronomical
        limits[1] = np.minimum(limits[1], fitted + SKEW * half)

    if estimate.without_se[c].any() and not part.averaged:
        # Straight-line errors mean nothing for those parameters: hold them, and take in profiles.
        sound = model.free & ~estimate.on_bound[c] & (model.linear | ~estimate.without_se[c])
        errors = invert(estimate.hessian[[c]], sound, np.zeros_like(sound), flat=FLAT)
        half = half * np.fmin(np.sqrt(errors.variance(gradient)) / usual.se, 1)
        limits = np.clip(fitted + SIDES[:, None] * half, *family.curve_range)
        surface = Surface(solution, [condition], model.least_squares(estimate.sample))
        fits = plausible(
            surface, [condition], np.nanmin([1e3, *usual.t * np.sqrt(usual.inflation)])
        )
        others = np.r_[
            limits, curve(solution, x, condition, fits[:, surface.conditions.index(condition)])
        ]
        limits = np.array([np.fmin.reduce(others), np.fmax.reduce(others)])

    centre, noise = family.transform(fitted), _noise(part, c, x, fitted, tail)
    squares = (
        (family.transform(limits) - centre) ** 2 + noise**2 / readings + finite_or(new_group) ** 2
    )
    outer = family.untransform(centre + SIDES[:, None] * np.sqrt(squares))
    return np.vstack([fitted, limits, np.clip(outer, *family.curve_range)])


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
