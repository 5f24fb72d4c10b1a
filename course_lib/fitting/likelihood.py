"""The cost that every fit minimises, the negative log-likelihood, with its derivatives.

A distribution's come by finite differences. A curve's come by the chain rule, from the curve's
Jacobian and each row's slope and curvature. With normal noise that is Gauss-Newton, and with counts
it is Fisher scoring.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from .arrays import Array, in_blocks
from .derivatives import LADDER, hessian, hessian_steps, jacobian, jacobian_steps
from .model import Model
from .newton import Descent, Local, descend
from .sample import Sample
from .starts import SCREENING_ROWS

ROW_STEP = 1e-3  # in SDs of the noise, for a row's own slope and curvature


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A model joined to its data, with finite-difference `steps` that suit the point `anchor`."""

    model: Model
    sample: Sample
    anchor: Array
    steps: Array
    moving: Array  # the parameters to differentiate by
    precise: bool = False

    @classmethod
    def near(cls, model: Model, sample: Sample, theta: Array) -> "Likelihood":
        # Least squares finds the same curve whatever the size of the noise, so that can wait.
        waits = model.squares_curve(sample)
        found = cls(model, sample, theta, theta, model.free & ~(model.spread & waits))
        if model.curve is None:
            return replace(found, steps=hessian_steps(found.cost, theta, model.bounds))
        few = sample.thinned(SCREENING_ROWS) if model.function.pointwise else sample
        bounds = model.bounds[0], np.where(model.spread, model.bounds[0], model.bounds[1])
        steps = jacobian_steps(partial(model.predictor, sample=few), few.totals, theta, bounds)
        return replace(found, steps=steps)

    def of(self, conditions: list[int]) -> "Likelihood":
        """The same for some of the conditions, given in order."""
        if len(conditions) == len(self.anchor):
            return self
        sample = self.sample.take(np.r_[*(self.sample.slices[c] for c in conditions)])
        return replace(
            self, sample=sample, anchor=self.anchor[conditions], steps=self.steps[conditions]
        )

    @cached_property
    def scoring(self) -> bool:
        """Whether each row's slope and curvature are known in closed form."""
        plain = self.model.family.scoring and self.sample.beyond is None
        return plain and self.model.curve is not None and not self.moving[self.model.spread].any()

    def bounds(self, theta: Array) -> tuple[Array, Array]:
        """The model's bounds, with the parameters that are not moving held where they are."""
        lower, upper = self.model.bounds
        return np.where(self.moving, lower, theta), np.where(self.moving, upper, theta)

    def settle(
        self, start: Array, tolerance: float, held: Any = False, max_steps: int = 50
    ) -> Descent:
        """Minimise, letting a curve's nonlinear parameters change sign only by way of zero.

        Otherwise a Km that is running off to infinity could come back from minus infinity.
        """
        model = self.model
        bent = self.moving & ~(model.linear | model.spread | (model.curve is None))
        for _ in range(2):
            lower, upper = self.bounds(start)
            lower = np.where(held, start, np.where(bent & (start > 0), lower.clip(0), lower))
            upper = np.where(held, start, np.where(bent & (start < 0), upper.clip(None, 0), upper))
            options: Any = {"mend": model.linear, "max_steps": max_steps}
            found = descend(self, start, (lower, upper), model.shared, tolerance, **options)
            if (start := found.theta)[..., bent].all():
                break
        return found

    def cost(self, theta: Array) -> Array:
        """Each condition's negative log-likelihood, up to a constant."""
        model, sample = self.model, self.sample

        def some(which: slice) -> tuple[Array]:
            if self.scoring:
                curve = model.predictor(theta[which], sample)
                return (sample.totals(self._scored(theta[which], sample, curve)[0]),)
            return (-sample.totals(model.log_terms(sample, model.arguments(theta[which], sample))),)

        return in_blocks(some, len(theta), sample.n if len(sample) == 1 else 1)[0]

    def __call__(self, theta: Array, which: Array) -> Local:
        chosen = replace(self, sample=self.sample.sets(which)) if len(self.sample) > 1 else self
        width = self.sample.n * (1 + self.moving.sum()) if len(self.sample) == 1 else 1
        cost, slopes, bends = in_blocks(lambda part: chosen._local(theta[part]), len(theta), width)
        columns, size = np.flatnonzero(self.moving), len(self.moving)
        gradient, curvature = np.zeros((*cost.shape, size)), np.zeros((*cost.shape, size, size))
        gradient[..., columns], curvature[..., columns[:, None], columns] = slopes, bends
        return Local(cost, gradient, curvature)

    def jacobian(self, theta: Array, sample: Sample) -> tuple[Array, Array]:
        """The curve, and its derivatives shaped (points, the curve's moving parameters, rows)."""
        model = self.model
        # A step follows a nonlinear parameter down, and any parameter that grows a lot.
        size, was = np.abs(theta), np.abs(self.anchor)
        steps = np.where(~model.linear & (size > 0) & (size < was), size / was, 1) * self.steps
        steps += LADDER[0] * np.maximum(size - was, 0)
        columns = np.flatnonzero(self.moving & ~model.spread)
        curve = partial(model.predictor, sample=sample)
        value, changes, moves = jacobian(curve, theta, steps, model.bounds, columns, self.precise)
        changes /= sample.per_row(moves)
        return value, changes.swapaxes(0, 1)

    def _local(self, theta: Array) -> tuple[Array, Array, Array]:
        model, sample = self.model, self.sample
        if model.curve is None:
            return self._by_differences(theta)
        curve, design = self.jacobian(theta, sample)
        if self.scoring:
            cost, slope, bend = self._scored(theta, sample, curve)
            return sample.totals(cost), _project(sample, design, slope), gram(sample, design, bend)
        cost, slope, bend = self._by_row(theta, curve)
        gradient = _project(sample, design, slope[..., 0])
        curvature = gram(sample, design, bend[..., 0, 0])
        if slope.shape[-1] == 2:  # the noise's parameter moves too
            cross = _project(sample, design, bend[..., 0, 1])[..., None]
            corner = sample.totals(bend[..., 1, 1])[..., None, None]
            gradient = np.concatenate([gradient, sample.totals(slope[..., 1])[..., None]], axis=-1)
            curvature = np.block([[curvature, cross], [cross.mT, corner]])
        return sample.totals(cost), gradient, curvature

    def _scored(self, theta: Array, sample: Sample, curve: Array) -> tuple[Array, Array, Array]:
        """Each row's cost, and its slope and expected curvature as the curve rises."""
        family, noise = self.model.family, self.model.noise(theta[:1], sample)
        residuals, per_unit = family.standardise(sample, curve, *noise)
        if family.least_squares:
            return residuals**2 / 2, residuals * -per_unit, per_unit**2
        cost = -family.log_density(sample, curve, *noise)
        return cost, -family.score(sample, curve, *noise), per_unit**2

    def _by_row(self, theta: Array, curve: Array) -> tuple[Array, Array, Array]:
        """The same by finite differences, in the curve's height and in the noise's parameter."""
        model, sample, last = self.model, self.sample, self.model.parameters[-1]
        per_unit = model.family.standardise(sample, curve, *model.noise(theta, sample))[1]
        point = np.stack(np.broadcast_arrays(curve, sample.per_row(theta[..., -1])), axis=-1)
        # 1 / size matters once it nears 1 / the count, whereas a log has no units.
        unit = 1 if last.transform == "log" else point[..., 1] + 1 / (1 + sample.y.mean())
        room = np.maximum(curve - model.family.curve_range[0], 1e-100)
        steps = ROW_STEP * np.stack(np.broadcast_arrays(np.minimum(1 / per_unit, room), unit), -1)

        def cost(points: Array) -> Array:
            height, noise = np.moveaxis(points.reshape(-1, *point.shape), -1, 0)
            noise = last.natural(noise) * (1 if sample.sigma is None else sample.sigma)
            terms = model.log_terms(sample, [model.family.transform(height), noise])
            return -terms.reshape(-1, sample.n)

        lower = np.array([model.family.curve_range[0], last.lower if self.moving[-1] else -np.inf])
        columns = np.arange(1 + self.moving[-1])
        return hessian(cost, point, steps, (lower, np.full(2, np.inf)), columns, False)

    def _by_differences(self, theta: Array) -> tuple[Array, Array, Array]:
        def cost(points: Array) -> Array:
            if len(self.sample) == 1:
                return self.cost(points)
            return np.vstack([self.cost(part) for part in points.reshape(-1, *theta.shape)])

        columns = np.flatnonzero(self.moving)
        return hessian(cost, theta, self.steps, self.model.bounds, columns, self.precise)


def _project(sample: Sample, design: Array, values: Array) -> Array:
    """Each condition's weighted sum of the Jacobian times a value for each row."""
    weighted = sample.weights * values
    if len(sample.firsts) > 1:
        return np.add.reduceat(design * weighted[:, None], sample.firsts, axis=-1).mT
    return (weighted @ design[0].T)[:, None] if len(design) == 1 else weighted[:, None] @ design.mT


def gram(sample: Sample, design: Array, values: Array) -> Array:
    """The same for the Jacobian times itself."""
    if len(sample.firsts) == 1 and len(design) > 1:
        return ((design * (sample.weights * values)[:, None]) @ design.mT)[:, None]
    rows = [_project(sample, design * design[:, j, None], values) for j in range(design.shape[1])]
    return np.stack(rows, axis=-1) if rows else np.zeros((len(values), len(sample.firsts), 0, 0))
