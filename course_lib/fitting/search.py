"""Finding the right valley for one condition: screen many starts, then descend from the best.

Each search returns its minima as rows of working parameters: the one to report first, and the one
that the user's start led to last.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from ..errors import DataError, listed
from .arrays import Array, finite_or
from .families import FAMILIES
from .likelihood import Likelihood
from .model import Model
from .newton import CLOSE, NEGLIGIBLE, PRECISE, newton_step
from .parameters import Parameter
from .sample import Sample
from .starts import SCREENING_ROWS, candidates

RANKS = np.array([0, 1, 2, 4, 7, 11, 16, 24, 36, 54, 80, 120])  # the best often share one valley
AS_GOOD = 1.92  # the log-likelihood by which fits can differ and both be plausible
TIE_BREAK = 1e-4  # the weight of oddness: too little to overrule any real difference in fit
SEARCHED_ROWS = 5000  # the valleys are the same in this many rows, and only the polish needs all


def search_curve(model: Model, sample: Sample) -> Array:
    """Least squares finds the valleys, whatever the noise, and the likelihood picks one."""
    sample = sample.thinned(SEARCHED_ROWS) if model.function.pointwise else sample
    squares, points = _as_least_squares(model, sample)
    own, x, y = squares.parameters[:-1], points.x - model.origin, points.y[0]
    start = model.start[: len(own)]
    if model.curve.name:
        guess = np.clip(model.curve.start(x, y), *(bound[:-1] for bound in squares.bounds))
        start = np.where(np.isnan(start) | model.moved[: len(own)], guess, start)
    hard = int(np.sum(squares.free[:-1] & ~squares.linear[:-1]))
    count = (150 if np.isfinite(start).all() else 600) * hard**2
    count = int(np.clip(count, 1, 5000 if model.function.broadcasts else 200 * hard or 1))
    tries = np.pad(candidates(start, own, x, y, count), [(0, 0), (0, 1)])[:, None]
    few = points.thinned(SCREENING_ROWS) if model.function.pointwise else points
    screened = _screen(squares, few, tries)

    picks = screened[RANKS[min(len(screened), 2 + 8 * hard**3) > RANKS]]
    picks = np.vstack([picks, tries[:1]]) if hard and np.isfinite(start).all() else picks
    minima, costs = _descend(squares, points, picks)
    if not (model.family.name == "normal" and sample.beyond is None):
        pool = np.vstack([minima, screened[:SCREENING_ROWS], tries[:SCREENING_ROWS]])
        pool = with_noise(model, sample, pool[..., : len(model.names)], minima[costs.argmin()])
        costs = _costs(model, sample, pool)
        picks = np.r_[np.argsort(costs)[RANKS[: min(5, len(pool) // 2)]], len(minima) - 1]
        minima, costs = _descend(model, sample, pool[picks])

    # Changing a sign has to earn its place: a Km below zero that fits a little better is no answer.
    theta, bent = minima[:, 0, : len(own)], ~squares.linear[:-1]
    flipped = (theta * np.where(start < 0, -1, 1) < 0)[:, bent].any(axis=1)
    flipped &= ~np.isclose(costs[:, None], costs[~flipped], 0, NEGLIGIBLE).any(axis=1)
    oddness = _oddness(model, minima, start, sample) if hard else 0
    best = np.argmin(costs + AS_GOOD * flipped + TIE_BREAK * oddness)
    minima = np.vstack([minima[best][None], minima])
    for row in minima[:, 0, : len(own)]:
        usual = model.curve.usual_form(row)
        if all(p.lower <= value <= p.upper for p, value in zip(own, usual, strict=True)):
            row[:] = usual
    return with_noise(model, sample, minima, minima[0]) if model.least_squares(sample) else minima


def with_noise(model: Model, sample: Sample, theta: Array, best: Array) -> Array:
    """Give the noise's parameter, if it is free, the value that the curve `best` suggests."""
    theta, last = theta.copy(), model.parameters[-1]
    if last.spread and not model.free[-1]:
        theta[..., -1] = last.lower
    elif last.spread and last.transform == "log":
        curve = model.predictor(best[None], sample)
        unit = np.ones(1) if sample.sigma is None else sample.sigma
        residuals = finite_or(model.family.standardise(sample, curve, unit)[0], 1.0)
        theta[..., -1] = np.log(max(np.sqrt(np.mean(residuals**2)), model.least_sd))
    elif last.spread:
        theta[..., -1] = 0.1  # 1 / size: counts that vary by a third
    return theta


def _as_least_squares(model: Model, sample: Sample) -> tuple[Model, Sample]:
    """The nearest weighted least-squares problem: each row's noise is judged from its own y."""
    own = len(model.names) - model.spread.sum()
    squares = replace(
        model,
        family=FAMILIES["normal"],
        parameters=(*model.parameters[:own], Parameter("sd", "log", spread=1)),
        shared=np.zeros(own + 1, bool),
        linear=np.r_[model.linear[:own], False],
    )
    y, sigma = sample.y / sample.exposure, sample.sigma
    if model.family.name != "normal":
        counts = model.family.support == "count"
        level = (
            (sample.y + 0.5) / (sample.exposure + (model.family.takes == "trials")) if counts else y
        )
        noise = [np.array([[np.inf if counts else 1.0]])] * model.spread.sum()
        sigma = np.broadcast_to(1 / model.family.standardise(sample, level, *noise)[1], y.shape)[0]
    return squares, replace(sample, y=y, sigma=sigma, beyond=None)


def _screen(model: Model, sample: Sample, tries: Array) -> Array:
    """The starts with their linear parameters solved outright, best first."""
    solved = model.linear & model.free
    tries = np.where(solved, np.clip(0, *model.bounds), tries)
    if solved.any():
        steps = np.full(tries.shape[1:], 1e3 * np.abs(sample.y).max() or 1.0)
        within = (model.bounds[1] - model.bounds[0]) / 2
        likelihood = Likelihood(model, sample, tries[0], np.minimum(steps, within), solved)
        _, gradient, hessian, _ = local = likelihood(tries, np.arange(len(tries)))
        local = local._replace(gradient=finite_or(gradient), hessian=finite_or(hessian))
        unbounded = np.where(solved, -np.inf, tries), np.where(solved, np.inf, tries)
        tries = np.clip(newton_step(local, tries, *unbounded, model.shared)[0], *model.bounds)
    # Equal scores are one start over again, or one dead plateau.
    scores, first = np.unique(np.log(_costs(model, sample, tries)).round(4), return_index=True)
    best = tries[first[scores < np.inf] if scores[0] < np.inf else [0]]
    best = best[: 2 * RANKS[-1] if model.function.broadcasts else 30]
    return best[np.argsort(_wiggle(model, best, sample) > 2, kind="stable")]


def _costs(model: Model, sample: Sample, theta: Array) -> Array:
    moving = model.free & ~(model.spread & model.least_squares(sample))
    return finite_or(Likelihood(model, sample, theta, theta, moving).cost(theta)[:, 0], np.inf)


def _descend(model: Model, sample: Sample, starts: Array) -> tuple[Array, Array]:
    """The minimum near each start, and its cost in units of log-likelihood."""
    if model.least_squares(sample):
        starts = with_noise(model, sample, starts, starts[0])
    found = Likelihood.near(model, sample, starts[0]).settle(starts, NEGLIGIBLE)
    if not model.least_squares(sample) or not model.free[-1]:
        return found.theta, found.cost
    minima = with_noise(model, sample, found.theta, found.theta[found.cost.argmin()])
    return minima, _costs(model, sample, minima) * max(1 - model.free[:-1].sum() / sample.n, 0.1)


def _oddness(model: Model, theta: Array, start: Array, sample: Sample) -> Array:
    """Chooses between twins, such as a swapped pair of exponentials or an aliased period.

    It is the distance from the start. With no start, it counts wiggles and minus signs, and then
    size, so that a phase stays within a cycle or so.
    """
    own = theta[:, 0, : len(start)]
    if np.isfinite(start).all():
        return finite_or(np.log(np.abs(own - start) + np.abs(start))).sum(axis=1)
    size = finite_or(np.log(np.abs(own))).sum(axis=1)
    return 30 * np.log(_wiggle(model, theta, sample)) + np.sum(own < 0, axis=1) + size / 2


def _wiggle(model: Model, theta: Array, sample: Sample) -> Array:
    """How much further each curve travels between the data than it appears to at them.

    It is large for a pole, or for a rapid oscillation that mimics a slow one.
    """
    if model.curve.name or not model.function.pointwise:
        return np.ones(len(theta))
    known = np.unique(sample.x)
    known = known[:: len(known) // SCREENING_ROWS + 1]
    between = known[:-1, None] + np.diff(known)[:, None] * np.array([0, 0.2137, 0.618])
    curves = model.predictor(theta, sample.at(np.r_[between.ravel(), known[-1]]))
    travelled, apparent = (np.abs(np.diff(c)).sum(axis=1) for c in (curves, curves[:, ::3]))
    return np.nan_to_num(travelled / apparent, nan=1)


def search_likelihood(model: Model, sample: Sample) -> Array:
    """For a learner's log-density, which may have corners and cliffs: Nelder-Mead, then Newton."""
    function, y = model.family.function, sample.y[0]  # type: ignore[attr-defined]
    count = int(np.clip(2e6 // sample.n, 10, 400 if function.broadcasts else 100))
    tries = candidates(model.start, model.parameters, y, y, count)[:, None]
    costs = _costs(model, sample, tries)
    if np.isinf(costs).all():
        return tries[:1]
    alike = tries[((tries < 0) == (tries[0] < 0)).all(axis=(1, 2))]
    nearby = model.log_terms(sample, model.arguments(alike, sample))
    if not (nearby < 0).any() and np.isfinite(nearby[0]).all():
        raise DataError(
            "log_density is never negative, so it is no log of a density. Take the log "
            "(SciPy's logpdf or logpmf), and put no minus sign in front."
        )
    picks = dict.fromkeys([0, *np.argsort(costs)[[0, 1, 4, 9]]])
    fits = [_climb(model, sample, tries[i]) for i in picks if np.isfinite(costs[i])]

    # A mixture's likelihood has endless spikes, one on each value. They are no real maxima, so a
    # rival must settle, and away from any bound that the first fit did not need.
    def edges(theta: Array) -> int:
        return int(np.sum((theta <= model.bounds[0]) | (theta >= model.bounds[1])))

    best, cost, settled = fits[0]
    for theta, rival, steady in fits[1:]:
        better = rival < cost - NEGLIGIBLE and edges(theta) <= edges(best)
        if steady and (better or not settled and rival < cost + NEGLIGIBLE):
            best, cost, settled = theta, rival, steady
    if not -700 * sample.n < cost < np.inf:  # no density in floating point is above e^700
        raise DataError(
            "This likelihood grows without limit. Give bounds that keep each parameter sensible, "
            "such as (0, 1) for a share, and check that log_density has no minus sign in front, "
            "keeps every term with a parameter in it, and is finite for every value."
        )
    nudges = np.diag(1e-6 * best[0] * model.free)[:, None]
    stuck = np.isinf(_costs(model, sample, best + nudges)) & np.isinf(
        _costs(model, sample, best - nudges)
    )
    if stuck.any():
        raise DataError(
            f"{listed(np.array(model.names)[stuck])} seems to take whole numbers only, which no "
            "search can follow. Hold it at each candidate value with fixed=, and use cl.compare."
        )
    return np.array([best, fits[0][0]])


def _climb(model: Model, sample: Sample, start: Array) -> tuple[Array, float, bool]:
    scale = np.where(start[0] == 0, sample.y.std() or 1, np.abs(start[0]))
    found = minimize(
        lambda scaled: _costs(model, sample, (scaled * scale)[None, None])[0],
        start[0] / scale,
        method="Nelder-Mead",
        bounds=np.transpose(model.bounds) / scale[:, None],
        options={"xatol": NEGLIGIBLE, "fatol": 10 * CLOSE, "adaptive": len(scale) > 2},
    )
    theta = np.clip(found.x * scale, *model.bounds)[None]
    end = Likelihood.near(model, sample, theta).settle(theta[None], PRECISE)
    return end.theta[0], min(end.cost[0], found.fun), end.settled[0]
