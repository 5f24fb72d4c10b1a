"""The best fit, as an immutable `Estimate`, and what follows from it alone."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import SIDES, Array, finite_or
from .likelihood import Likelihood
from .model import Model
from .newton import FLAT, NEGLIGIBLE, Inverse, invert
from .sample import Sample

FLAT_BY_DIFFERENCES = 1e-7  # finite differences cannot tell less curvature than this from none
RUN_OFF = 1e-4  # the log-likelihood that a long move may cost, if an estimate has run off
DRAGGED = 1e3  # how many times its own stride such an SE is
KINK = 0.2  # how far from a parabola the log-likelihood may be within 0.04 standard errors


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
        return Likelihood.near(self.model, self.model.compact(self.sample), self.theta)

    @cached_property
    def loglik(self) -> float:
        model, sample = self.model, self.model.compact(self.sample)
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
        if model.solved(sample) and not self.on_bound.any():
            known = model.family.information(sample, *model.natural(self.theta)[0])
            if known is not None:
                return np.reshape(known, (1, size, size)), FLAT / 10
        likelihood = replace(self.likelihood, precise=True)
        if model.curve is None and (held := np.all(self.on_bound, 0)).any():
            likelihood = replace(likelihood, moving=model.free & ~held)
        hessian = np.zeros((len(self.theta), size, size))
        if likelihood.moving.any():
            hessian = finite_or(likelihood(self.theta[None], np.arange(1)).hessian[0])
        if model.squares_curve(sample):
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
        # Move each a long way, and let the others make up for it.
        reach = np.minimum(self.se, np.maximum(3 * np.abs(theta), self.stride))
        held = np.tile(np.eye(len(model.names), dtype=bool)[bent, None], (2, 1, 1))
        asked = theta + held * reach * np.repeat(SIDES, len(bent))[:, None, None]
        moved = np.clip(asked, *model.bounds)
        allowed = (moved == asked).all(axis=2) & (moved != theta).any(axis=2)
        moved = self.likelihood.settle(moved, NEGLIGIBLE, held | model.shared).theta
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
        return inside & ~np.isclose(far, 16 * near, KINK, NEGLIGIBLE / 1000)

    @property
    def without_se(self) -> Array:
        adrift = self.model.curve is None and not (self.settled or self.kinked.any())
        # One that trades off against an estimate that has run off has a meaningless SE too.
        dragged = np.any(self.unidentifiable, 1, keepdims=True) & (self.se > DRAGGED * self.stride)
        undefined = self.on_bound | self.unidentifiable | self.kinked | dragged
        return undefined | (adrift & self.model.free)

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
        slopes = self._standardised[1][..., None, :]
        if self.model.curve is not None:
            slopes = slopes * likelihood.jacobian(self.theta[None], self.sample)[1]
        full = np.zeros((self.sample.n, len(self.model.names)))
        full[:, likelihood.moving & ~self.model.spread] = finite_or(slopes[0].T)
        return full
