"""Damped Newton steps for many problems at once: starts, resamples or points on a profile.

SciPy's optimisers take one problem a call. Here parameters are arrays of shape (problems,
conditions, parameters), with a shared parameter repeated in every condition. Each condition
contributes its own small Hessian, so the work grows only in proportion to the conditions.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array

# How much log-likelihood may be left ungained. The loosest is a step of 0.005 standard errors,
# which is then taken too: far below the Monte Carlo error of any bootstrap.
PRECISE, CLOSE, RESAMPLE = 1e-13, 1e-8, 1e-5
NEGLIGIBLE = 1e-6  # a change in log-likelihood that no conclusion could turn on
SETTLED = 1e-3  # a descent that stops with less than this still promised has arrived
SLOW = 0.9  # a promise that shrinks by less than this factor is going nowhere
TRACE = 1e-9  # of a tie, added to the diagonal to keep its update precise
ROUNDING = 1e-9  # a rise in cost that rounding alone can cause
FLAT = 1e-14  # curvature below this, with the parameters' units removed, is rounding error
MOST_DAMPING = 1e8  # a step this much shortened has stopped moving
LEAP = 3  # no step takes a nonlinear parameter further than this many times its size
GROWTH = 100  # or this many, if it is so near to zero that its size is no guide
PATIENCE = 6  # steps that get nowhere, along a valley with no end or in a solver's noise


class Local(NamedTuple):
    """A cost, its gradient and its Hessian, each split by condition."""

    cost: Array
    gradient: Array
    hessian: Array
    tie: Any = None  # a vector whose outer product adds to the Hessian, across conditions


class Descent(NamedTuple):
    theta: Array
    cost: Array
    settled: Array
    curvature: Array  # the least at the start, which is 0 if some direction is undetermined


Objective = Callable[[Array, Array], Local]  # of parameters, and which problems they belong to


@dataclass(frozen=True, eq=False)
class Inverse:
    """The inverse of a Hessian, as square roots: what is each condition's own, and what is shared.

    The covariance of conditions a and b is `common[a] @ common[b].T`, plus `own[a] @ own[a].T`
    if they are the same.
    """

    own: Array
    common: Array  # with no columns if nothing is shared
    curvature: Array  # the least of each condition, with the units removed
    flat: Array  # the parameters that can move without changing the cost

    def times(self, vector: Array) -> Array:
        along = (self.common.mT @ vector[..., None]).sum(axis=-3, keepdims=True)
        return (self.own @ (self.own.mT @ vector[..., None]) + self.common @ along)[..., 0]

    def variance(self, gradient: Array) -> Array:
        return np.abs(np.sum(gradient * self.times(gradient), axis=(-2, -1)))

    def take(self, conditions: Any) -> "Inverse":
        return replace(self, own=self.own[conditions], common=self.common[conditions])


def invert(
    hessian: Array, free: Array, shared: Array, damping: Any = 0.0, flat: float = 0
) -> Inverse:
    """Invert over the free parameters, leaving out directions whose curvature is below `flat`."""
    damping = damping + np.zeros(hessian.shape[:-2])
    own, curvature, loose = _root(hessian, free & ~shared, damping, flat)
    if not shared.any():
        return Inverse(own, own[..., :0], curvature, loose)
    # How each condition's own parameters follow the shared ones, and the curvature that is left.
    follow = (np.eye(len(shared)) - own @ (own.mT @ hessian)) * shared
    left = (follow.mT @ hessian @ follow).sum(axis=-3, keepdims=True)
    whole = np.abs(np.diagonal(hessian, 0, -2, -1)).sum(axis=-2, keepdims=True)
    least = damping.min(axis=-1, keepdims=True)
    root, joint, also = _root(left, free[..., :1, :] & shared, least, flat, whole)
    return Inverse(own, follow @ root, np.minimum(curvature, joint), loose | also)


def _root(hessian: Array, free: Array, damping: Array, flat: float, diagonal: Any = None) -> Any:
    size = np.sqrt(np.abs(np.diagonal(hessian, 0, -2, -1)) if diagonal is None else diagonal)
    scale = free / np.where(size > 0, size, 1)
    scaled = (
        hessian * scale[..., None] * scale[..., None, :] + np.eye(size.shape[-1]) * ~free[..., None]
    )
    curvature, axes = np.linalg.eigh(scaled)
    unseen = curvature < flat if flat else np.zeros(curvature.shape, bool)
    curvature = np.abs(curvature)  # at a saddle, still go downhill
    lengths = ~unseen / np.sqrt(curvature + damping[..., None] + FLAT / 10)
    # Rounding leaves a trace of every parameter in a flat direction, far below 1e-4.
    loose = (np.abs(axes) * unseen[..., None, :] > 1e-4).any(axis=-1) if flat else unseen
    return axes * lengths[..., None, :] * scale[..., None], curvature.min(axis=-1), loose


def newton_step(
    local: Local, theta: Array, lower: Array, upper: Array, shared: Array, damping: Any = 0.0
) -> tuple[Array, Array, Array]:
    """Where a step within the bounds leads, what it should gain, and the least curvature."""
    used = np.flatnonzero((lower < upper).reshape(-1, len(shared)).any(axis=0))
    gradient, hessian = local.gradient[..., used], local.hessian[..., used[:, None], used]
    here, low, high, shared = theta[..., used], lower[..., used], upper[..., used], shared[used]
    slope = np.where(shared, gradient.sum(axis=1, keepdims=True), gradient)
    free = ~((here <= low) & (slope >= 0) | (here >= high) & (slope <= 0))
    if local.tie is not None:
        tie = local.tie[..., used]
        hessian = hessian + TRACE * np.eye(len(used)) * tie[..., None] ** 2
    inverse = invert(hessian, free, shared, damping)
    step = inverse.times(gradient)
    if local.tie is not None:  # the Sherman-Morrison formula
        along = inverse.times(tie)
        step -= along * (_dot(tie, step) / (1 + _dot(tie, along)))[:, None, None]
    trial = np.array(np.broadcast_to(theta, local.gradient.shape))
    trial[..., used] = np.minimum(np.maximum(here - step, low), high)
    return trial, _dot(gradient, step) / 2, inverse.curvature


def descend(
    objective: Objective,
    start: Array,
    bounds: tuple[Array, Array],
    shared: Array,
    tolerance: float,
    mend: Any = None,
    count: int = 0,
    max_steps: int = 50,
) -> Descent:
    """Minimise each problem's cost, until a full step promises to gain less than `tolerance`.

    One start can serve `count` problems. A step that leaves a curved valley gets a second chance:
    the parameters marked in `mend` step again, from where it landed.
    """
    todo = np.arange(count or len(start))
    local = _take(objective(start, todo), todo)
    theta = np.array(np.broadcast_to(start, local.gradient.shape))
    lower, upper = (np.broadcast_to(bound, theta.shape) for bound in bounds)
    cost, damping = _total(local), np.zeros(local.cost.shape)
    promised, idle, first = np.full(len(todo), np.inf), np.zeros(len(todo)), np.zeros(len(todo))
    todo = todo[np.isfinite(cost)]

    for step in range(max_steps if len(todo) and (lower < upper).any() else 0):
        here, limits = _take(local, todo), (lower[todo], upper[todo])
        trial, gain, curvature = newton_step(here, theta[todo], *limits, shared, damping[todo])
        least, before, promised[todo] = curvature.min(axis=1), promised[todo], gain
        if step == 0:
            first[todo] = least
        # The last small step needs no checking, unless it runs along a flat valley.
        close = (gain < tolerance) & (damping[todo] <= curvature).all(axis=1)
        safe = close & ((least > CLOSE) | np.isinf(tolerance))
        theta[todo[safe]] = trial[safe]
        cost[todo[safe]] -= gain[safe]
        going = ~close & (idle[todo] < PATIENCE) & (damping[todo].min(axis=1) < MOST_DAMPING)
        if not going.any():
            break
        todo, trial, gain, before = todo[going], trial[going], gain[going], before[going]

        if mend is not None:
            trial = _within_reach(theta[todo], trial, local.hessian[todo], mend)
        found = objective(trial, todo)
        target = cost[todo] + ROUNDING * (gain < NEGLIGIBLE)
        if mend is not None and (again := (_total(found) > target) & _finite(found)).any():
            stay, which = trial[again], todo[again]
            limits = np.where(mend, lower[which], stay), np.where(mend, upper[which], stay)
            if (limits[0] < limits[1]).any():
                trial[again] = newton_step(_take(found, again), stay, *limits, shared)[0]
                _put(found, again, objective(trial[again], which))
        after = _total(found)
        # In a flat valley, a step that gains nothing would only inflate an estimate.
        flat = (least[going] < 100 * FLAT) | (gain > 100 * NEGLIGIBLE)
        spent = flat & (np.abs(cost[todo] - after) < NEGLIGIBLE)
        better = (after < target) & ~spent
        stalled = (cost[todo] - after < NEGLIGIBLE) & (gain > SLOW * before)
        idle[todo] += spent | stalled & (better | (gain < NEGLIGIBLE))
        factor = np.where(_blame(local, todo, found, trial - theta[todo]), 8, 2)
        raised = factor * np.maximum(damping[todo], curvature[going] / 8 + FLAT)
        damping[todo] = np.where(better[:, None], damping[todo] / 8, raised)
        theta[todo[better]], cost[todo[better]] = trial[better], after[better]
        _put(local, todo[better], _take(found, better))
    settled = (promised < max(tolerance, SETTLED)) | (lower == upper).all()
    return Descent(theta, cost, settled, first)


def _within_reach(theta: Array, trial: Array, hessian: Array, exempt: Array) -> Array:
    """Shorten a leap, which could land on a plateau that there is no way down from."""
    size, stride = np.abs(theta), np.abs(np.diagonal(hessian, 0, 2, 3)) ** -0.5
    room = LEAP * (size + np.minimum(LEAP * stride, np.where(size, GROWTH * size, np.inf)))
    excess = np.max(np.abs(trial - theta) / room * ~exempt, axis=(1, 2), keepdims=True)
    return np.where(excess > 1, theta + (trial - theta) / excess, trial)


def _blame(local: Local, which: Array, found: Local, step: Array) -> Array:
    """The conditions that did worst against the forecast, so that one odd well slows no others."""
    if step.shape[1] == 1 or found.tie is not None:
        return np.ones(step.shape[:2], bool)
    slope = local.gradient[which] + (local.hessian[which] @ step[..., None])[..., 0] / 2
    excess = np.nan_to_num(found.cost - local.cost[which] - (slope * step).sum(axis=2), nan=1e300)
    return excess >= np.minimum(excess.mean(axis=1, keepdims=True), excess.max(1, keepdims=True))


def _dot(a: Array, b: Array) -> Array:
    return (a * b).sum(axis=(1, 2))


def _finite(local: Local) -> Array:
    derivatives = local.gradient.sum(axis=(1, 2)) + local.hessian.sum(axis=(1, 2, 3))
    return np.isfinite(local.cost.sum(axis=1) + derivatives)


def _total(local: Local) -> Array:
    return np.where(_finite(local), local.cost.sum(axis=1), np.inf)


def _take(local: Local, which: Array) -> Local:
    return Local(*(part[which] for part in local if part is not None))


def _put(local: Local, which: Array, new: Local) -> None:
    for part, values in zip(local, new, strict=True):
        if part is not None:
            part[which] = values


def falling_root(function: Callable[[Array], tuple[Array, Array]], start: Array) -> Array:
    """For each data set, the positive x at which `function` falls through zero; NaN if none.

    `function` returns its value and its slope. Newton's steps are taken in log x, and replaced by
    bisection if they leave the range that is known to hold the root.
    """
    here = np.log(start)
    low, high = np.full((2, len(here)), [[-np.inf], [np.inf]])
    for _ in range(40):
        value, slope = function(np.exp(here))
        low, high = np.where(value > 0, here, low), np.where(value < 0, here, high)
        there = here + np.clip(value / np.abs(slope * np.exp(here)), -1, 1)
        there = np.where((there < low) | (there > high), (low + high) / 2, there)
        moving, here = np.abs(there - here) > 1e-5, there  # the next step would be about 1e-10
        if not moving.any():
            break
    return np.where(moving, np.nan, np.exp(here))
