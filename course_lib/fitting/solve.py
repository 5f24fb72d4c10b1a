"""From a model and its data to the best fit, as an immutable `Estimate`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Array, finite_or
from .likelihood import Likelihood
from .model import Model
from .newton import FLAT, NEGLIGIBLE, PRECISE, RESAMPLE, Inverse, descend, invert
from .sample import Sample
from .search import search_curve, search_likelihood, with_noise

FLAT_BY_DIFFERENCES = 1e-7  # finite differences cannot tell less curvature than this from none
RUN_OFF = 1e-4  # the log-likelihood that a long move may cost, if an estimate has run off
UNDETERMINED = 1e-12  # the curvature of a resample that has too few different values


@dataclass(frozen=True, eq=False)
class Estimate:
    """The best fit to one condition, or to several that share parameters.

    All else is computed from these fields alone, so no answer depends on an earlier question.
    """

    model: Model
    sample: Sample
    theta: Array  # the working parameters, a row for each condition
    settled: bool = True
    others: Any = ()  # the other minima that the search found, the user's start's last

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood.near(self.model, _compact(self.model, self.sample), self.theta)

    @cached_property
    def loglik(self) -> float:
        model, sample = self.model, _compact(self.model, self.sample)
        terms = model.log_terms(sample, model.arguments(self.theta[None], sample))
        return float(sample.total(terms)[0])

    @cached_property
    def on_bound(self) -> Array:
        lower, upper = self.model.bounds
        return self.model.free & ((self.theta <= lower) | (self.theta >= upper))

    @cached_property
    def hessian(self) -> Array:
        """The information: the Hessian of the NLL in each condition."""
        return self._information[0]

    @cached_property
    def covariance(self) -> Inverse:
        """A parameter on a bound stays there: the others' errors are that simpler model's."""
        free = self.model.free & ~self.on_bound
        return invert(self.hessian, free, self.model.shared, flat=self._information[1])

    @cached_property
    def _information(self) -> tuple[Array, float]:
        model, sample, size = self.model, self.sample, len(self.model.names)
        if _solved(model, sample) and not self.on_bound.any():
            known = model.family.information(sample, *model.natural(self.theta)[0])
            if known is not None:
                return np.reshape(known, (1, size, size)), FLAT / 10
        likelihood = replace(self.likelihood, precise=True)
        if model.curve is None and (held := np.all(self.on_bound, 0)).any():
            likelihood = replace(likelihood, moving=model.free & ~held)
        hessian = np.zeros((len(self.theta), size, size))
        if likelihood.moving.any():
            hessian = finite_or(likelihood(self.theta[None], np.arange(1)).hessian[0])
        if model.curve is not None and model.least_squares(sample):
            hessian[:, -1, -1] = 2 * np.bincount(sample.condition)  # of log SD, whatever the data
        return hessian, FLAT_BY_DIFFERENCES if model.curve is None else FLAT

    @cached_property
    def se(self) -> Array:
        """On the working scale, and by the model alone."""
        return np.linalg.norm(np.dstack([self.covariance.own, self.covariance.common]), axis=2)

    @cached_property
    def stride(self) -> Array:
        """How far each parameter can move, the others held still, before the fit suffers."""
        curvature = np.abs(np.diagonal(self.hessian, 0, 1, 2))
        curvature = np.where(self.model.shared, curvature.sum(axis=0), curvature)
        if self.model.curve is None and self.on_bound.any():
            curvature = np.where(self.on_bound, (100 * self.likelihood.steps) ** -2.0, curvature)
        return finite_or(curvature**-0.5, np.abs(self.theta) + (self.theta == 0))

    @cached_property
    def unidentifiable(self) -> Array:
        """The parameters that can trade off, or run off towards infinity, at no cost to the fit."""
        model, theta, found = self.model, self.theta, self.covariance.flat & ~self.kinked
        bent = np.flatnonzero(model.free & ~model.linear & ~model.spread)
        if not model.curve or not len(bent) or (self.se <= abs(theta))[:, ~model.spread].all():
            return found
        # Move each a long way, and let the linear parameters make up for it.
        reach = np.minimum(self.se, np.maximum(3 * np.abs(theta), self.stride))
        moves = np.eye(len(model.names))[bent, None] * reach
        moved = np.clip(asked := theta + np.vstack([moves, -moves]), *model.bounds)
        allowed = (moved == asked).all(axis=2) & (moved != theta).any(axis=2)
        if (solved := model.linear & model.free & ~model.shared).any():
            moved = replace(self.likelihood, moving=solved).settle(moved, NEGLIGIBLE).theta
        rise = self.likelihood.cost(moved) - self.likelihood.cost(theta[None])
        rise = np.where(model.shared[np.r_[bent, bent], None], rise.sum(axis=1)[:, None], rise)
        far = np.abs(moved - theta) > np.minimum(np.abs(theta), reach) / 2
        return found | (far & (allowed & (rise < RUN_OFF))[..., None]).any(axis=0)

    @cached_property
    def kinked(self) -> Array:
        """Where a learner's likelihood has a corner or a cliff, so that curvature means nothing."""
        if self.model.family.support is not None:
            return np.zeros(self.theta.shape, bool)
        cost, steps, theta = self.likelihood.cost, self.likelihood.steps, self.theta
        moves = np.eye(theta.shape[1])[:, None] * steps
        near, far = (
            (cost(theta + k * moves) + cost(theta - k * moves) - 2 * cost(theta[None])).T
            for k in (1, 4)
        )
        inside = np.minimum(theta - self.model.bounds[0], self.model.bounds[1] - theta) > 4 * steps
        return inside & ~np.isclose(far, 16 * near, 0.2, NEGLIGIBLE / 1000)

    @property
    def without_se(self) -> Array:
        adrift = self.model.curve is None and not (self.settled or self.kinked.any())
        return self.on_bound | self.unidentifiable | self.kinked | (adrift & self.model.free)

    @cached_property
    def residuals(self) -> Array:
        """Of a curve, or of counts: each row's distance from the fit, in SDs of the noise."""
        return self._standardised[0][0]

    @cached_property
    def _standardised(self) -> tuple[Array, Array]:
        model, sample, theta = self.model, self.sample, self.theta[None]
        if model.curve is None:
            return model.family.standardise(sample, *model.arguments(theta, sample))
        curve, noise = model.predictor(theta, sample), model.noise(theta, sample)
        return model.family.standardise(sample, curve, *noise)

    @cached_property
    def jacobian(self) -> Array:
        """How each row's fitted value, in SDs of the noise, changes with each parameter."""
        likelihood = replace(self.likelihood, precise=True)
        slopes = likelihood.jacobian(self.theta[None], self.sample)[1] * self._standardised[1]
        full = np.zeros((self.sample.n, len(self.model.names)))
        full[:, likelihood.moving & ~self.model.spread] = finite_or(slopes[0].T)
        return full


def solve(model: Model, sample: Sample) -> Estimate:
    """The maximum of the likelihood."""
    if len(sample.firsts) > 1:
        return _polish(model, sample, _joint_start(model, sample))
    minima = _search(model, sample)
    if _solved(model, sample):
        return Estimate(model, sample, minima[0])
    return replace(_polish(model, sample, minima[0]), others=minima[1:])


def refit(estimate: Estimate, sample: Sample) -> tuple[Array, Array]:
    """The estimate for each of many data sets (NaN if it has none), and whether it settled."""
    model, start = estimate.model, estimate.theta[None]
    if _solved(model, estimate.sample) and model.family.solved(sample):
        return _closed_form(model, sample), np.ones(len(sample), bool)
    likelihood = replace(estimate.likelihood, sample=_compact(model, sample))
    squares = model.curve is not None and model.least_squares(sample)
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


def _solved(model: Model, sample: Sample) -> bool:
    """Whether the family's own formulas give the maximum."""
    alone = model.curve is None and len(sample.firsts) == 1
    return alone and bool(model.free.all()) and model.family.solved(sample)


def _compact(model: Model, sample: Sample) -> Sample:
    repeats = model.family.support == "count" or sample.beyond is not None
    return sample.merge_ties() if repeats and model.curve is None else sample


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
    likelihood = Likelihood.near(model, _compact(model, sample), starts[0])
    found = likelihood.settle(starts, NEGLIGIBLE)
    return found.theta[found.cost.argmin()]


def _polish(model: Model, sample: Sample, theta: Array) -> Estimate:
    """Descend to the very bottom, and again if it was far, since the steps suited the start."""
    squares = model.curve is not None and model.least_squares(sample)
    for _ in range(4):
        likelihood = replace(Likelihood.near(model, _compact(model, sample), theta), precise=True)
        before = likelihood.cost(theta[None]).sum()
        found = likelihood.settle(theta[None], PRECISE, max_steps=300)
        theta = with_noise(model, sample, *found.theta[[0, 0]]) if squares else found.theta[0]
        if not before - found.cost[0] > 10 * RUN_OFF:
            break
    return Estimate(model, sample, theta, bool(found.settled[0]))
