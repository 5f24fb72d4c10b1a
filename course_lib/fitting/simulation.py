"""New data sets from a fitted model, measured as the real ones were."""

from dataclasses import replace

import numpy as np
from scipy import stats

from ..errors import DataError
from .arrays import Array
from .sample import Sample
from .scatter import Scatter

TIED = 0.9  # with fewer different values than this share of the rows, they were rounded
COMMON = 3  # a gap between two values that each occur this often is no accident


def simulate(scatter: Scatter, size: int, rng: np.random.Generator) -> Sample:
    model, real = scatter.estimate.model, scatter.estimate.sample
    if model.family.support is None:
        raise DataError(
            "A log-density alone gives no way to simulate data. Resample with "
            'fit.bootstrap(method="rows"), or draw from your model with NumPy and refit in a loop.'
        )
    params = model.arguments(scatter.theta[None], real)
    if model.squares_curve(real):  # as `residual_sd` has it
        params[-1] = params[-1] * np.sqrt(scatter.correction[0])
    y = model.family.frozen(real.exposure, *params).rvs((size, real.n), random_state=rng)
    if real.beyond is None:
        return replace(real, y=y.astype(float))
    beyond = np.zeros(y.shape, np.int8)
    for side in np.intersect1d([1, -1], real.beyond):
        times, cut = side * real.y[0], real.beyond[0] == side
        limits = np.hstack([_limits(times[rows], cut[rows], size, rng) for rows in real.slices])
        beyond[side * y > limits] = side
        y = side * np.minimum(side * y, limits)
    return replace(real, y=y, beyond=beyond)


def _limits(times: Array, censored: Array, size: int, rng: np.random.Generator) -> Array:
    """When would watching have stopped for those whose event was seen?

    Later than the event, so draw from the Kaplan-Meier curve of the stopping times beyond it. A
    detection limit is the same thing mirrored.
    """
    watching = stats.ecdf(stats.CensoredData.right_censored(times, ~censored)).sf
    reached = np.r_[1, watching.probabilities][np.searchsorted(watching.quantiles, times)]
    drawn = np.searchsorted(-watching.probabilities, -reached * rng.random((size, len(times))))
    return np.where(censored, times, np.r_[watching.quantiles, np.inf][drawn])


def as_recorded(real: Sample, simulated: Sample) -> Sample:
    """Round simulated measurements as the real ones were, in whatever units that was done.

    The values that can be recorded are the real ones and, in any gap that could be there by
    chance, others as close together as the closest two.
    """
    known, counts = np.unique(real.y[real.seen], return_counts=True)
    if not 2 < len(known) < TIED * counts.sum():
        return simulated
    gaps = np.diff(known)
    steps = gaps / np.where(
        np.minimum(counts[1:], counts[:-1]) < COMMON, (gaps / gaps.min()).round(), 1
    )
    gap = np.searchsorted(known[1:-1], simulated.y)
    rounded = known[gap] + ((simulated.y - known[gap]) / steps[gap]).round() * steps[gap]
    # A positive value must stay so.
    return replace(
        simulated, y=np.where(simulated.seen & (rounded / simulated.y > 0.5), rounded, simulated.y)
    )


def redraw_residuals(scatter: Scatter, size: int, rng: np.random.Generator) -> Sample:
    """The fitted curve plus drawn residuals."""
    estimate, model, real = scatter.estimate, scatter.estimate.model, scatter.estimate.sample
    if real.group is None:  # fitting shrinks residuals, so they are scaled back up
        pool = (estimate.residuals - estimate.residuals.mean()) * np.sqrt(
            real.n / max(scatter.df, 1)
        )
        noise = pool[rng.integers(real.n, size=(size, real.n))]
    else:  # groups differ in size, so each keeps its residuals and only their sign is drawn
        noise = (
            estimate.residuals * rng.choice([-1, 1], (size, real.group.max() + 1))[:, real.group]
        )
    centre, scale = model.arguments(estimate.theta[None], real)
    return replace(real, y=model.family.untransform(centre + scale * noise))
