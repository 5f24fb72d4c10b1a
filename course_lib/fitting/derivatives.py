"""Derivatives by finite differences, with steps that are chosen from the function itself.

A fixed step fails for a parameter in mol/L, and a step in proportion to the parameter fails for
one near zero or with a large offset. Every function here takes a stack of points, shaped (points,
conditions, parameters), and moves one parameter in all the conditions at once.
"""

from collections.abc import Callable

import numpy as np

from .arrays import EPSILON, Array, finite_or

Stacked = Callable[[Array], Array]
Bounds = tuple[Array, Array]

LADDER = 10.0 ** np.r_[-6:18, -7:-15:-1]  # the steps to try, over the parameter, likeliest first
GOOD_ENOUGH = 1e-11  # the relative error of a derivative
CURVATURE_RISE = 1e-4  # a cost that bends by this much has moved 0.01 standard errors
SLOPE_RISE = 0.04  # on a bound there is a slope too, and the cost may rise no more than this


def jacobian_steps(curve: Stacked, sums: Stacked, theta: Array, bounds: Bounds) -> Array:
    """For each parameter, the step that balances the curve's bending against rounding error.

    `sums` adds up a value for each observation within each condition.
    """
    steps, here = np.ones(theta.shape), curve(theta[None])
    rounding = EPSILON * np.sqrt(sums(here**2))
    for j in np.flatnonzero(bounds[0] < bounds[1]):
        sizes = LADDER[:, None] * np.where(theta[:, j] == 0, 1, np.abs(theta[:, j]))
        sizes = np.minimum(sizes, (bounds[1][j] - bounds[0][j]) / 4)
        moves = sizes[:, :, None] * np.eye(theta.shape[1])[j]
        centre = _inside(theta, moves, bounds)
        down, middle, up = np.split(curve(np.vstack([centre - moves, centre, centre + moves])), 3)
        change = sums((up - down) ** 2)
        error = sums((up + down - 2 * middle) ** 2) / change + rounding / np.sqrt(change)
        best = np.argmin(np.clip(finite_or(error, 1), GOOD_ENOUGH, 0.1), axis=0)
        steps[:, j] = sizes[best, np.arange(len(theta))]
    return steps


def jacobian(
    curve: Stacked, theta: Array, steps: Array, bounds: Bounds, columns: Array, central: bool
) -> tuple[Array, Array, Array]:
    """A curve, its changes as each of `columns` moves, and how far each moved."""
    moves = np.eye(theta.shape[2])[columns, None, None] * steps
    if central:
        ahead, behind = np.minimum(theta + moves, bounds[1]), np.maximum(theta - moves, bounds[0])
    else:  # one side costs half as much, and needs a shorter step
        ahead, behind = theta + np.where(theta + moves > bounds[1], -moves, moves) / 30, theta
    points = np.concatenate([theta[None], ahead, behind] if central else [theta[None], ahead])
    values = curve(points.reshape(-1, *theta.shape[1:])).reshape(len(points), len(theta), -1)
    changes = values[1 : len(columns) + 1] - (values[len(columns) + 1 :] if central else values[0])
    return values[0], changes, (ahead - behind).sum(axis=3)


def hessian_steps(cost: Stacked, theta: Array, bounds: Bounds) -> Array:
    """Steps of about a hundredth of a standard error, judged by how much the cost rises."""
    widest, eye = (bounds[1] - bounds[0]) / 8, np.eye(theta.shape[1])[:, None]
    first = steps = np.minimum(1e-3 * np.where(theta == 0, 1, np.abs(theta)), widest)
    for _ in range(15):
        moves = eye * steps
        centre = _inside(theta, moves, bounds)
        down, here, up = np.split(cost(np.vstack([centre - moves, centre, centre + moves])), 3)
        bend, rise = np.abs(up + down - 2 * here).T, (np.abs(up - here) + np.abs(down - here)).T
        size = np.sqrt(np.maximum(bend / CURVATURE_RISE, (rise / SLOPE_RISE) ** 2))
        done = (size < 2) & ((size > 0.5) | (steps == widest))
        if done.all():
            break
        factor = np.clip(1 / finite_or(size, 10), 1e-2, 1e2)
        steps = np.where(done, steps, np.minimum(steps * factor, widest))
    return np.where((size > 0.03) & (size < np.inf), steps, first)  # or it has no effect


def hessian(
    cost: Stacked, theta: Array, steps: Array, bounds: Bounds, columns: Array, precise: bool
) -> tuple[Array, Array, Array]:
    """A cost, and its gradient and Hessian in `columns`."""
    steps = steps * np.isin(range(theta.shape[2]), columns)
    centre = _inside(theta, 2 * steps, bounds)
    steps = (centre + steps) - centre  # a step that floating point can take exactly
    here, slopes, bends = _differences(cost, centre, steps, columns)
    if precise:  # the error at twice the step is four times as large, so it can be removed
        _, wide_slopes, wide_bends = _differences(cost, centre, 2 * steps, columns)
        slopes, bends = (4 * slopes - wide_slopes) / 3, (4 * bends - wide_bends) / 3
    if (centre == theta).all():
        return here, slopes, bends
    return cost(theta), slopes + (bends @ (theta - centre)[..., columns, None])[..., 0], bends


def _differences(cost: Stacked, centre: Array, steps: Array, columns: Array) -> tuple[Array, ...]:
    k, (i, j) = len(columns), np.triu_indices(len(columns), 1)
    single = np.eye(centre.shape[2])[columns]
    moves = np.vstack([single, single[i] + single[j]])[:, None, None] * steps
    points = np.concatenate([centre[None], centre + moves, centre - moves])
    values = cost(points.reshape(-1, *centre.shape[1:])).reshape(len(points), -1, centre.shape[1])
    values = np.moveaxis(values, 0, -1)
    here, up, down = np.split(values, [1, 1 + len(moves)], axis=-1)
    bend, sizes = up + down - 2 * here, steps[..., columns]
    bends = bend[..., :k, None] * np.eye(k)
    bends[..., i, j] = bends[..., j, i] = (bend[..., k:] - bend[..., i] - bend[..., j]) / 2
    slopes = (up - down)[..., :k] / (2 * sizes)
    return here[..., 0], slopes, bends / sizes[..., None] / sizes[..., None, :]


def _inside(theta: Array, margin: Array, bounds: Bounds) -> Array:
    # Slightly more than the margin: a model is often undefined on the bound itself.
    return np.minimum(np.maximum(theta, bounds[0] + 1.01 * margin), bounds[1] - 1.01 * margin)
