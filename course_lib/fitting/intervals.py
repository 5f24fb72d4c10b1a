"""Which interval each quantity gets. This reads like the table in docs/methods.md."""

from typing import Any

import numpy as np
from scipy import special

from .arrays import Array, finite_or
from .profile import Request, profile_limits
from .quantities import Quantity, contrast, parameter
from .solution import Solution
from .uncertainty import Reach, between, one_sign, reach
from .wording import Interval, Method

SIDES = np.array([-1, 1])


def intervals(solution: Solution, wanted: list[Quantity], level: float) -> list[Interval]:
    """The interval of each quantity. Profiles are put off, so that they can be found together."""
    return _completed(solution, [_choose(solution, one, level, solution.grouped) for one in wanted])


def _choose(solution: Solution, wanted: Quantity, level: float, grouped: bool) -> Any:
    """An interval, or else a `Request` for a profile with an `Interval` that it must contain."""
    model, value, (part, c) = (
        solution.model,
        solution.value(wanted),
        solution.find(wanted.conditions[0]),
    )
    if not (wanted.uses & model.free).any():
        return Interval((value, value), Method.FIXED)
    slope = (solution.gradient(wanted) if wanted.column is None else 1.0 * wanted.uses[None])[None]
    if grouped:
        return _between_replicates(solution, wanted, slope, level)

    how = reach(solution, wanted.conditions, slope, level, check=not solution.grouped)
    if not np.isfinite(how.t[0]):
        return Interval(wanted.range, Method.PROFILE)
    tails, sample = (1 + SIDES * level) / 2, part.estimate.sample
    alone = model.curve is None and len(sample.firsts) == 1 and wanted.place
    exact = model.family.exact(sample, tails) if alone else None
    if exact and not how.allowance:
        return Interval(*exact)
    squares = all(
        model.least_squares(p.estimate.sample) for p, *_ in solution.split(wanted.conditions)
    )
    n, df = (each[c % len(each)] for each in part.size)
    is_spread, chi_squared = (
        wanted.place and model.spread[wanted.place[1]],
        special.chdtri(df, tails),
    )
    if squares and is_spread:
        return Interval((value * np.sqrt(n / chi_squared)), Method.CHI_SQUARED)

    # With one size of noise, least squares holds it at its estimate, as R's profile does.
    holds = (
        squares and len(part.size[0]) == 1 and not (wanted.uses & model.spread & model.free).any()
    )
    if holds and wanted.linear and model.linear_throughout and not part.estimate.without_se.any():
        name = Method.WELCH if wanted.parts and not model.shared.any() else Method.T
        name = name if part.judged or how.allowance else Method.NORMAL
        return Interval((value + SIDES * how.half_width), name, how.allowance)
    if is_spread and n - df > 1:  # many fitted means bias a spread, and so shift both its limits
        cutoffs = np.sign(n - chi_squared) * np.sqrt(n * np.log(n / chi_squared) + chi_squared - n)
        cutoffs *= model.parameters[wanted.column].spread
    else:  # where the noise is refitted too, use the cut-off that is exact for a normal mean
        square = how.df * np.log1p(how.t**2 / how.df) if part.judged and not holds else how.t**2
        cutoffs = SIDES * np.sqrt(how.inflation * square)
    least = Interval((exact[0] if exact else (np.inf, -np.inf)), Method.PROFILE, how.allowance)
    return Request(wanted, cutoffs, holds), least


def _completed(solution: Solution, chosen: list[Any]) -> list[Interval]:
    requests = [one[0] for one in chosen if not isinstance(one, Interval)]
    limits = profile_limits(solution, requests)
    return [one if isinstance(one, Interval) else one[1].joined(limits[one[0]]) for one in chosen]


def _between_replicates(
    solution: Solution, wanted: Quantity, slope: Array, level: float
) -> Interval:
    """A t interval from the groups' pulls."""
    model, (part, _) = solution.model, solution.find(wanted.conditions[0])
    counted = model.family.support == "count" and not part.judged
    half = between(solution, wanted.conditions, slope, level).half_width
    if counted and model.curve is not None:  # replicates that agree by luck cannot beat counting
        half = np.maximum(half, reach(solution, wanted.conditions, slope, level, False).half_width)
    limits = _without_edges(solution, wanted, half, level) if half < np.inf else wanted.range
    found = Interval(np.clip(np.sort(limits), *wanted.range), part.method)
    if model.curve is None and model.family.least_squares and wanted.column == 1:
        # The groups' share of an SD is known only as well as a variance from so few (chi-squared).
        of_mean = between(solution, wanted.conditions, slope[..., ::-1], level)
        excess = (
            of_mean.se**2
            * of_mean.df
            * ((of_mean.df + 1) / special.chdtri(of_mean.df, (1 + level) / 2) - 1)
        )
        found = found.joined((np.inf, np.sqrt(solution.value(wanted) ** 2 + excess[0])))
    # A few groups give a mean its t interval. For counts, spreads and shapes they can agree by
    # luck, which cannot beat having independent rows, unless pairing has taken out the noise.
    mean = model.family.least_squares and not wanted.uses[-1]
    paired = wanted.parts and solution.units.paired and half > 0
    floor = model.curve is None and (counted or not mean and not paired)
    if not floor and (model.curve is None or model.linear_throughout or part.averaged):
        return found
    (alone,) = _completed(solution, [_choose(solution, wanted, level, grouped=False)])
    if floor or part.estimate.unidentifiable.any():
        wider = found.joined(alone.limits)
        return alone if np.array_equal(wider.limits, alone.limits) else wider
    # Where the pooled rows set no limit, nor do their groups.
    return found.joined(np.where(np.equal(alone.limits, wanted.range), alone.limits, found.limits))


def _without_edges(solution: Solution, wanted: Quantity, half: Array, level: float) -> Array:
    """Lay a half-width off on the scale where the estimate is most nearly normal."""
    model, value, moves = solution.model, solution.value(wanted), SIDES * half
    logs = solution.find(wanted.conditions[0])[0].logs
    if (j := wanted.column) is not None:
        value, span = solution.theta[wanted.conditions[0], j], np.array(model.bounds)[:, j]
        edges = (0, np.inf) if logs[j] else span if model.curve is None or span[1] == 1 else ()
        limits = np.sign(value) * inside(abs(value), moves, edges) if len(edges) else value + moves
        return model.parameters[j].natural(np.clip(limits if value else moves, *span))
    if wanted.is_ratio:
        return _ratio_between(solution, wanted, half, level)
    shifts = wanted.parts or wanted.linear or not one_sign(solution, wanted)
    return value + moves if shifts else value * np.exp(moves / value)


def inside(value: Any, moves: Array, edges: Any) -> Array:
    """Move a value along its logit if it is a fraction, or along its log if it is positive."""
    if tuple(edges) == (0, 1):
        moved = special.expit(special.logit(value) + moves / (value * (1 - value)))
    else:
        moved = value * np.exp(moves / value) if edges[0] == 0 else value + moves
    return np.where(np.isnan(moved), np.clip(value + moves, *edges), moved)


def _ratio_between(solution: Solution, wanted: Quantity, half: Array, level: float) -> Array:
    """t on the log if both sides are scales, and otherwise Fieller's interval."""
    ratio, (a, b) = solution.value(wanted), (solution.value(side) for side in wanted.parts)
    sides: list[Reach] = [
        between(solution, side.conditions, solution.gradient(side)[None], level)
        for side in wanted.parts
    ]
    # A side whose replicates lie within about their mean of it is taken to keep its sign.
    steady = all(
        how.se * np.sqrt(how.df + 1) < abs(v) for how, v in zip(sides, (a, b), strict=True)
    )
    logs = (wanted.uses & solution.find(wanted.conditions[0])[0].logs).any()
    positive = solution.data.y.min() >= 0 if solution.model.curve is None else steady
    if ratio and (positive or logs and one_sign(solution, wanted)):
        return ratio * np.exp(SIDES * half / ratio)
    how = between(solution, wanted.conditions, solution.gradient(wanted)[None], level)
    # The roots of (a - r b)² = t² var(a - r b), written about the estimate.
    own, top, bottom = (how.t * se for se in (how.se * abs(b), sides[0].se, sides[1].se))
    lean = finite_or((own**2 + (ratio * bottom) ** 2 - top**2) / (2 * ratio))
    room = b**2 - bottom**2
    return (
        ratio + (lean + SIDES * np.sqrt(lean**2 + room * own**2)) / room
        if room > 0
        else SIDES * np.inf
    )


def derived_interval(solution: Solution, wanted: Quantity, level: float) -> Interval:
    """As `intervals`, with the shortcuts and hazards of a function or a ratio."""
    if wanted.function and (wanted.uses & solution.model.free).sum() == 1:
        return _inherited(solution, wanted, level) or intervals(solution, [wanted], level)[0]
    if wanted.is_ratio and np.isinf(solution.value(wanted)):  # no events in the denominator
        flipped = derived_interval(
            solution, contrast(wanted.parts[1], wanted.parts[0], True), level
        )
        return flipped._replace(limits=(np.divide(1, flipped.limits[1]), np.inf))
    (found,) = intervals(solution, [wanted], level)
    if wanted.is_ratio and np.isinf(found.limits).any() and not solution.grouped:
        # If the denominator may be zero, the ratio may be huge with either sign.
        lower, upper = derived_interval(solution, wanted.parts[1], level).limits
        return found.joined(wanted.range) if lower < 0 < upper else found
    return found


def _inherited(solution: Solution, wanted: Quantity, level: float) -> Interval | None:
    """A function of one parameter inherits its interval, if it is monotonic across it."""
    model, c = solution.model, wanted.conditions[0]
    j = int(np.argmax(wanted.uses & model.free))
    (found,) = intervals(solution, [parameter(model, c, j)], level)
    params, (least, most) = np.tile(model.natural(solution.theta[c]), (67, 1)), found.limits
    far = 1e9 * (abs(finite_or(params[0, j], least)) or 1)  # in place of an infinite limit
    for lower in (least, max(least, 0)):  # a log or a root is undefined below 0
        params[:, j] = np.r_[lower, np.linspace(max(lower, -far), min(most, far), 65), most]
        if not np.isnan(values := wanted.function(params)).any():
            steady = np.ptp(np.sign(np.nan_to_num(np.diff(values)))) < 2
            return found._replace(limits=(values.min(), values.max())) if steady else None
    return None
