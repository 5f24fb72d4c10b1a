"""Profiles: move a quantity, refit everything else, and stop where the fit gets poor.

Each limit is a `Path`. All the paths on one `Surface` are refitted together, as one array.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..waiting import progress
from .arrays import Array, finite_or
from .likelihood import Likelihood
from .newton import CLOSE, Local, descend
from .path import ARRIVED, AT_ZERO, FROM_AFAR, NEAR_ZERO, Path, Point
from .quantities import Quantity
from .solution import Solution
from .uncertainty import one_sign
from .wording import Allowance, Interval, Method

STIFF = 100  # a derived quantity is held to this fraction of the last step, for each unit of loss
MOST_REFITTED = 8  # with more conditions, those not asked about count by their curvature alone


@dataclass(frozen=True, eq=False)
class Profile:
    """A profile that is yet to be found."""

    quantity: Quantity
    cutoffs: Array  # for each limit, the loss at which to stop: negative to look below the estimate
    allowance: Allowance = Allowance.NONE
    holds: bool = False  # whether to hold the size of the noise at its estimate
    at_least: Any = ()  # limits that the interval must contain


class Surface:
    """The likelihood of the conditions that a quantity depends on."""

    def __init__(self, solution: Solution, conditions: Any, holds: bool) -> None:
        model, count = solution.model, len(solution.theta)
        self.others: Any = None
        self.solution, self.moving = solution, model.free & ~(model.spread & holds)
        few = model.shared.any() and count <= MOST_REFITTED
        self.conditions = list(range(count)) if few else sorted(conditions)
        self.theta = solution.gather("theta", self.conditions)
        self.parts: list[tuple[Likelihood, slice]] = [
            (replace(part.estimate.likelihood.of(own), moving=self.moving), at)
            for part, own, at in solution.split(self.conditions)
        ]
        self.bounds = self.parts[0][0].bounds(self.theta)
        if model.shared.any() and len(self.conditions) < count:
            # The others balance these conditions' slope, and add the curvature that they leave.
            hessian, own = solution.estimates[0].hessian, solution.estimates[0].covariance.own
            left = np.delete(hessian - hessian @ own @ own.mT @ hessian, self.conditions, axis=0)
            slope = -self(self.theta[None], np.arange(1)).gradient[0].sum(axis=0)
            self.others = slope * model.shared, left.sum(axis=0) * np.outer(*[model.shared] * 2)

    def cost(self, theta: Array) -> Array:
        total = sum(part.cost(theta[:, at]).sum(axis=1) for part, at in self.parts)
        return finite_or(total + (self._others(theta)[0] if self.others else 0), np.inf)

    def __call__(self, theta: Array, which: Array) -> Local:
        found = [part(theta[:, at], which)[:3] for part, at in self.parts]
        local = Local(*(np.concatenate(pieces, axis=1) for pieces in zip(*found, strict=True)))
        for total, extra in zip(local, self._others(theta) if self.others else (), strict=False):
            total[:, 0] += extra
        return local

    def _others(self, theta: Array) -> tuple[Array, Array, Array]:
        (slope, hessian), move = self.others, theta[:, 0] - self.theta[0]
        return np.sum(move * (slope + move @ hessian / 2), axis=1), slope + move @ hessian, hessian

    def losses(self, theta: Array) -> Array:
        costs = self.cost(np.vstack([self.theta[None], theta]))
        return np.sqrt(2 * np.maximum(costs[1:] - costs[0], 0))

    def path(self, start: Point, slope: Array, cutoff: float, edges: Any, pauses: tuple) -> Any:
        """A path that sets out by the errors at the estimate, and which way the others move."""
        solution, size = self.solution, abs(start.value)
        parts = solution.split(self.conditions)
        moves = np.vstack(
            [p.estimate.covariance.take(own).times(slope[at]) for p, own, at in parts]
        )
        least = np.linalg.norm(slope * solution.gather("stride", self.conditions)) or size or 1.0
        se = max(np.sqrt(abs(np.sum(moves * slope))), least)
        longest = max(3 * size, 30 * least) if pauses else np.clip(se, 2, 100)
        if size and (slope * solution.gather("unidentifiable", self.conditions)).any():
            longest, pauses = (
                (size / 2, FROM_AFAR) if pauses else (1.0, ())
            )  # its errors are no guide
        step = np.sign(cutoff) * min(abs(cutoff) * se, longest)
        return Path(start, step, abs(cutoff), edges[int(cutoff > 0)], pauses), moves / se**2

    def follow(self, begun: list[Any], refit: Any) -> list[Path]:
        """Take every path to its limit. `refit` gives the value and fit where each rests."""
        paths, tangents = zip(*begun, strict=True)
        for _ in range(100):
            if not (which := [i for i, path in enumerate(paths) if np.isnan(path.limit)]):
                break
            guesses = np.array([paths[i].guesses(tangents[i]) for i in which])
            guesses = np.clip(finite_or(guesses, guesses[:, :1]), *self.bounds)
            values, theta = refit(which, [paths[i] for i in which], guesses)
            for i, *point in zip(which, values, self.losses(theta), theta, strict=True):
                paths[i].record(Point(*point))
        for path in paths:
            path.limit = path.inside.value if np.isnan(path.limit) else path.limit
        return list(paths)

    def best(self, guesses: Array, penalty: Any = None) -> Array:
        """For each path, the best of its guesses."""
        flat = guesses.reshape(-1, *self.theta.shape)
        costs = self.cost(flat).reshape(len(guesses), -1) + (penalty(flat) if penalty else 0)
        return guesses[np.arange(len(guesses)), finite_or(costs, np.inf).argmin(axis=1)]


def profiled(solution: Solution, chosen: list[Interval | Profile]) -> list[Interval]:
    """Replace each profile by its interval."""
    model, limits, together = solution.model, {}, dict[Any, list[Profile]]()
    for one in (one for one in chosen if isinstance(one, Profile)):
        if (j := one.quantity.column) is None:
            limits[one] = _derived_limits(solution, one)
        else:
            needed = range(len(solution.theta)) if model.shared[j] else one.quantity.conditions
            together.setdefault((tuple(needed), one.holds), []).append(one)
    with progress("Finding intervals", len(together)) as done:
        for (conditions, holds), batch in together.items():
            places = [(*one.quantity.place, cutoff) for one in batch for cutoff in one.cutoffs]
            paths = iter(_parameter_paths(Surface(solution, conditions, holds), places))
            for one in batch:
                ends = np.array([next(paths).limit, next(paths).limit])
                limits[one] = np.sort(model.parameters[one.quantity.column].natural(ends))
            done(1)

    def interval(one: Profile) -> Interval:
        # A path that could not even set out, as from a well where all died, has found no limit.
        ends = limits[one] if np.ptp(limits[one]) != 0 else one.quantity.range
        return Interval(ends, Method.PROFILE, one.allowance).joined(one.at_least)

    return [interval(one) if isinstance(one, Profile) else one for one in chosen]


def plausible(surface: Surface, conditions: list[int], cutoff: float) -> Array:
    """The fits that the profiles of these conditions' parameters pass through, within a cut-off."""
    columns = np.flatnonzero(surface.moving & ~surface.solution.model.spread)
    places = [(c, j, side * cutoff) for c in conditions for j in columns for side in (-1, 1)]
    points = [point for path in _parameter_paths(surface, places) for point in path.trail]
    return np.array([point.theta for point in points if point.loss < (1 + ARRIVED) * cutoff])


def _parameter_paths(surface: Surface, places: list[Any]) -> list[Path]:
    """Follow each (condition, column, cut-off) to its limit on the working scale."""
    model, theta, begun = surface.solution.model, surface.theta, []
    held = np.zeros((len(places), *theta.shape), bool)
    for mask, (condition, j, cutoff) in zip(held, places, strict=True):
        c, log = surface.conditions.index(condition), model.parameters[j].transform == "log"
        mask[c, j], pauses = True, () if log else AT_ZERO if model.linear[j] else NEAR_ZERO
        edges = np.array(model.bounds)[:, j]
        begun.append(surface.path(Point(theta[c, j], 0, theta), 1.0 * mask, cutoff, edges, pauses))
        mask[:, j] |= model.shared[j]

    def refit(which: list[int], paths: list[Path], guesses: Array) -> tuple[Array, Array]:
        values = np.array([path.value for path in paths])
        start = surface.best(np.where(held[which, None], values[:, None, None, None], guesses))
        lower, upper = (np.where(held[which], start, bound) for bound in surface.bounds)
        found = descend(surface, start, (lower, upper), model.shared, CLOSE, model.linear).theta
        for fit, mask in zip(found, held[which], strict=True) if model.curve else ():
            # Past a change of sign may lie only the same curves, written the other way round.
            own = fit[mask.any(axis=1)][0, ~model.spread]
            if (fit * theta < 0)[mask & ~model.linear].any() and model.curve.usual_form(
                own
            ) is not own:
                fit[:] = np.nan
        return values, found

    return surface.follow(begun, refit)


def _derived_limits(solution: Solution, request: Profile) -> Array:
    """A function or contrast is held by a stiff spring: wherever it rests is on its profile.

    One that keeps its sign is followed as a log.
    """
    wanted, cutoff = request.quantity, request.cutoffs[1]
    surface, sign = Surface(solution, wanted.conditions, request.holds), one_sign(solution, wanted)
    own, starts = (
        [surface.conditions.index(c) for c in wanted.conditions],
        np.array([surface.theta] * 2),
    )
    if solution.gather("unidentifiable", wanted.conditions).any():
        # An estimate that has run off is a poor place to set out from: go as far as is known.
        fits = plausible(surface, wanted.conditions, cutoff)
        values = finite_or(wanted(fits[:, own]), solution.value(wanted))
        starts, sign = fits[[values.argmin(), values.argmax()]], 0

    def measure(theta: Array) -> Array:
        return np.log(sign * wanted(theta[:, own])) if sign else wanted(theta[:, own])

    def slopes(theta: Array) -> Array:
        full = np.zeros(theta.shape)
        full[:, own] = solution.gradient(wanted, theta[:, own])
        return finite_or(full / wanted(theta[:, own])[:, None, None]) if sign else full

    def refit(_: list[int], paths: list[Path], guesses: Array) -> tuple[Array, Array]:
        targets = np.array([[path.value] for path in paths])
        steps = np.abs(targets - [[path.trail[-2:][0].value] for path in paths])
        steps = steps if sign else np.minimum(steps, np.where(targets, np.abs(targets), np.inf))

        def sprung(theta: Array, some: Array) -> Local:
            (cost, gradient, hessian, _), stiffness = (
                surface(theta, some),
                STIFF * cutoff / steps[some],
            )
            stretch = (measure(theta)[:, None] - targets[some]) * stiffness
            tie = slopes(theta) * stiffness[..., None]
            cost[:, :1] += stretch**2 / 2
            return Local(cost, gradient + tie * stretch[..., None], hessian, tie)

        start = surface.best(
            guesses,
            lambda all: ((measure(all).reshape(len(paths), -1) - targets) * cutoff / steps) ** 2,
        )
        found = descend(sprung, start, surface.bounds, solution.model.shared, CLOSE, surface.moving)
        return measure(found.theta), found.theta

    points = map(Point, measure(starts), np.minimum(surface.losses(starts), cutoff), starts)
    edges, pauses = (
        ((-np.inf, np.inf), ())
        if sign
        else (wanted.range, NEAR_ZERO if wanted.range[0] == 0 else AT_ZERO)
    )
    each = zip(points, slopes(starts), request.cutoffs, strict=True)
    ends = np.array(
        [
            p.limit
            for p in surface.follow([surface.path(*one, edges, pauses) for one in each], refit)
        ]
    )
    return np.sort(sign * np.exp(ends)) if sign else ends
