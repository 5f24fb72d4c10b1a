"""From a model and its data to the best fit: search for the valley, then descend to its floor."""

from dataclasses import replace

import numpy as np

from ..errors import DataError
from ..waiting import progress
from .arrays import Array, finite_or
from .data import Data
from .estimate import Estimate
from .likelihood import Likelihood
from .model import Model
from .newton import FLAT, NEGLIGIBLE, PRECISE, RESAMPLE, SETTLED, descend
from .sample import Sample
from .search import search_curve, search_likelihood, with_noise

UNDETERMINED = 1e-12  # the curvature of a resample that has too few different values
NUDGE = 1e-3  # of a stride: a fit that has stopped at an edge is nearer to it than this


def solve_all(model: Model, data: Data) -> tuple[Estimate, ...]:
    """An estimate for each condition or, if they share any parameter, one for them all."""
    sample, estimates = data.sample, []
    own = model.curve is not None and not model.curve.name
    if own and len(sample.firsts) > 1 and np.isnan(model.start[~model.spread]).any():
        # Starting all from one fit keeps them on the same one of any equivalent forms.
        model = replace(model, start=solve(model, sample.pooled()).theta[0])
    parts = [slice(None)] if model.shared.any() else sample.slices
    with progress("Fitting", len(parts)) as done:
        for rows in parts:
            estimates.append(_checked(solve(model, sample.take(rows)), data))
            done(1)
    return tuple(estimates)


def solve(model: Model, sample: Sample) -> Estimate:
    """The maximum of the likelihood."""
    if len(sample.firsts) > 1:
        return _polish(model, sample, _joint_start(model, sample))
    minima = _search(model, sample)
    if model.solved(sample):
        return Estimate(model, sample, minima[0])
    return replace(_polish(model, sample, minima[0]), others=minima[1:])


def refit(estimate: Estimate, sample: Sample) -> tuple[Array, Array]:
    """The estimate for each of many data sets (NaN if it has none), and whether it settled."""
    model, start = estimate.model, estimate.theta[None]
    if model.solved(estimate.sample) and model.family.solved(sample):
        return _closed_form(model, sample), np.ones(len(sample), bool)
    likelihood = replace(estimate.likelihood, sample=model.compact(sample))
    squares = model.squares_curve(sample)
    tolerance = np.inf if squares and model.linear_throughout else RESAMPLE  # one step is enough
    theta, *_ = found = descend(
        likelihood, start, likelihood.bounds(start), model.shared, tolerance, count=len(sample)
    )
    if squares and model.free[-1]:
        theta[..., -1] += np.log(np.maximum(2 * found.cost / sample.count, FLAT))[:, None] / 2
    lost = ~np.isfinite(found.cost) | (sample.totals(sample.seen) == 0).any(axis=1)
    if model.curve is not None:
        lost |= found.curvature < UNDETERMINED * (estimate.covariance.curvature.min() > FLAT)
    elif model.family.support not in ("count", None):  # identical values send a shape to infinity
        lost |= ~found.settled
    theta[lost] = np.nan
    return theta, found.settled


def _closed_form(model: Model, sample: Sample) -> Array:
    pairs = zip(model.parameters, model.family.estimate(sample), strict=True)
    theta = np.stack([parameter.working(value) for parameter, value in pairs], axis=-1)
    return theta[:, None]


def _search(model: Model, sample: Sample) -> Array:
    if model.curve is not None:
        return search_curve(model, sample)
    if model.family.support is None:
        return search_likelihood(model, sample)
    theta = _closed_form(model, sample)
    return theta if model.free.all() else np.clip(finite_or(theta), *model.bounds)


def _joint_start(model: Model, sample: Sample) -> Array:
    """The best of the minima reached from the conditions' own fits and from one fit to them all."""
    pooled = _search(model, sample.pooled())[0, 0]
    alone = np.tile(pooled, (len(sample.firsts), 1))
    for c, rows in enumerate(sample.slices):
        if len(np.unique(sample.y[0, rows] if model.curve is None else sample.x[rows])) > 1:
            alone[c] = finite_or(_search(model, sample.take(rows))[0, 0], pooled)
    own = [np.where(model.shared, value, alone) for value in (np.median(alone, axis=0), pooled)]
    starts = np.array([*own, np.broadcast_to(pooled, alone.shape)])
    if model.curve is not None:
        starts = with_noise(model, sample, starts, alone)
    likelihood = Likelihood.near(model, model.compact(sample), starts[0])
    found = likelihood.settle(starts, NEGLIGIBLE)
    return found.theta[found.cost.argmin()]


def _polish(model: Model, sample: Sample, theta: Array) -> Estimate:
    """Descend to the very bottom, and again if it was far, since the steps suited the start."""
    squares = model.squares_curve(sample)
    for _ in range(4):
        likelihood = replace(Likelihood.near(model, model.compact(sample), theta), precise=True)
        before = likelihood.cost(theta[None]).sum()
        found = likelihood.settle(theta[None], PRECISE, max_steps=300)
        theta = found.theta[0]
        theta = with_noise(model, sample, theta, best=theta) if squares else theta
        if not before - found.cost[0] > SETTLED:
            break
    return Estimate(model, sample, theta, bool(found.settled[0]))


def _checked(estimate: Estimate, data: Data) -> Estimate:
    """Refuse a result that is no maximum."""
    model, sample, theta = estimate.model, estimate.sample, estimate.theta
    least, most = model.family.curve_range
    builtin = model.curve is None and model.family.support
    if builtin and not (np.isfinite(estimate.loglik) and estimate.settled):
        raise DataError(
            f"The {model.name} likelihood has no maximum for these data: there are too few "
            "events, or they are almost identical. Fit a model with fewer parameters."
        )
    if model.curve is not None and least == 0:
        sizes = np.minimum(NUDGE * estimate.stride, estimate.likelihood.steps) * ~model.spread
        nudges = np.eye(len(model.names))[:, None] * sizes
        nudged = np.clip(theta + np.vstack([nudges, -nudges]), *model.bounds)
        curves = model.predictor(nudged, sample)
        fault = "where the curve would go negative" + " or above 1" * (most == 1)
        remedy = (
            f"With {model.family.name} noise, use a curve that cannot, or bounds that stop it, "
            'such as {"intercept": (0, None)}.'
        )
        data.refuse(sample.row[((curves < least) | (curves > most)).any(axis=0)], fault, remedy)
    if not np.isfinite(estimate.loglik):
        terms = model.log_terms(sample, model.arguments(theta[None], sample))[0]
        remedy = "Check those rows and the model, and give a start and bounds."
        if model.family.support == "count":
            remedy = (
                "If the curve is 0 or 1 there and the count is not, let that plateau be fitted."
            )
        data.refuse(sample.row[~np.isfinite(terms)], "beyond what the model can compute", remedy)
    if np.isinf(model.natural(theta)[:, model.moved]).any() and not estimate.unidentifiable.any():
        raise DataError(
            f"The {model.curve.at_zero} is the height at x = 0, which is too far from these data "
            "to compute. Fit against the time since the start: x - x.min()."
        )
    return estimate
