"""Which interval each quantity gets. `_choose` reads like the table in docs/methods.md."""

import numpy as np
from scipy import special

from .arrays import SIDES, finite_or
from .between import between_groups
from .profile import Profile, profiled
from .quantities import Quantity, contrast, parameter
from .solution import Solution
from .uncertainty import reach
from .wording import Interval, Method

ENDLESS = 1e9  # times the estimate: where a function is tried in place of an infinite limit


def intervals(solution: Solution, wanted: list[Quantity], level: float) -> list[Interval]:
    """The interval of each quantity. Profiles are put off, so that they can be found together."""
    choose = _with_groups if solution.grouped else _choose
    return profiled(solution, [choose(solution, one, level) for one in wanted])


def _choose(solution: Solution, wanted: Quantity, level: float) -> Interval | Profile:
    """For independent rows: the interval itself, or the profile that will give it."""
    model, value, tails = solution.model, solution.value(wanted), (1 + SIDES * level) / 2
    part, c = solution.find(wanted.conditions[0])
    samples = [one.estimate.sample for one, *_ in solution.split(wanted.conditions)]
    squares = all(map(model.least_squares, samples))
    if not wanted.moves.any():
        return Interval((value, value), Method.FIXED)
    # Student's t for this quantity, and the factor by which its variance exceeds the model's.
    how = reach(solution, wanted.conditions, solution.slope(wanted), level, not solution.grouped)
    if not np.isfinite(how.t[0]):  # no points are left to judge the noise by
        return Interval(wanted.range, Method.PROFILE)

    # A binomial p, a Poisson mean or an exponential rate, unless the rows scatter too much.
    alone = model.curve is None and not model.shared.any() and wanted.place
    exact = model.family.exact(samples[0], tails) if alone else None
    if exact and not how.allowance:
        return Interval(*exact)

    # A spread. Many fitted means bias it, which shifts both of its limits.
    n, df = (each[c % len(each)] for each in part.size)
    if wanted.place and model.spread[wanted.place[1]]:
        ratios = n / special.chdtri(df, tails)
        if squares:
            return Interval(value * np.sqrt(ratios), Method.CHI_SQUARED)
        if n - df > 1:
            cutoffs = np.sign(ratios - 1) * np.sqrt(n * (np.log(ratios) + 1 / ratios - 1))
            return Profile(wanted, cutoffs * model.parameters[wanted.column].spread)

    # Least squares with one size of noise: t if all is linear, and otherwise R's profile t.
    # A Michaelis-Menten fit, like any bent curve with the default noise, gets that profile.
    if squares and len(part.size[0]) == 1 and not wanted.moves @ model.spread:
        if not (wanted.linear and model.linear_throughout) or part.estimate.without_se.any():
            return Profile(
                wanted, SIDES * how.t * np.sqrt(how.inflation), how.allowance, holds=True
            )
        name = Method.WELCH if wanted.parts and not model.shared.any() else Method.T
        name = name if part.judged or how.allowance else Method.NORMAL
        return Interval(value + SIDES * how.half_width, name, how.allowance)

    # The rest. Where the noise is refitted too, the cut-off is the one exact for a normal mean.
    square = how.df * np.log1p(how.t**2 / how.df) if part.judged else how.t**2
    cutoffs = SIDES * np.sqrt(how.inflation * square)
    return Profile(wanted, cutoffs, how.allowance, at_least=exact[0] if exact else ())


def _with_groups(solution: Solution, wanted: Quantity, level: float) -> Interval | Profile:
    """t on the groups, made no narrower than independent rows would give wherever that matters."""
    model, part = solution.model, solution.find(wanted.conditions[0])[0]
    if not wanted.moves.any():
        return _choose(solution, wanted, level)
    found = between_groups(solution, wanted, level)
    if model.curve is not None:  # straight-line errors miss a limit that the data do not set
        consult = part.estimate.without_se.any() and not (part.averaged or model.linear_throughout)
    else:  # counts, spreads and shapes can agree by luck, unless pairing has taken out the noise
        mean = model.family.least_squares and not wanted.uses @ model.spread
        paired = wanted.parts and solution.units.paired and np.ptp(found.limits) > 0
        consult = part.counted or not (mean or paired)
    if not consult:
        return found
    (alone,) = profiled(solution, [_choose(solution, wanted, level)])
    wider = found.joined(alone.limits)
    return alone if np.array_equal(wider.limits, alone.limits) else wider


def derived_interval(solution: Solution, wanted: Quantity, level: float) -> Interval:
    """As `intervals`, with the shortcuts and hazards of a function or a ratio."""
    if wanted.function and wanted.moves.sum() == 1:
        return _inherited(solution, wanted, level) or intervals(solution, [wanted], level)[0]
    if wanted.is_ratio and np.isinf(solution.value(wanted)):  # no events in the denominator
        first, second = wanted.parts
        flipped = derived_interval(solution, contrast(second, first, is_ratio=True), level)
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
    j = int(np.argmax(wanted.moves))
    (found,) = intervals(solution, [parameter(model, c, j)], level)
    params, (least, most) = np.tile(model.natural(solution.theta[c]), (67, 1)), found.limits
    far = ENDLESS * (abs(finite_or(params[0, j], least)) or 1)
    for lower in (least, max(least, 0)):  # a log or a root is undefined below 0
        params[:, j] = np.r_[lower, np.linspace(max(lower, -far), min(most, far), 65), most]
        if not np.isnan(values := wanted.function(params)).any():
            steady = np.ptp(np.sign(np.nan_to_num(np.diff(values)))) < 2
            return found._replace(limits=(values.min(), values.max())) if steady else None
    return None
