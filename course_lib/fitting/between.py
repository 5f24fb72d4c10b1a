"""A t interval from the scatter between groups, on the scale where that is most nearly normal."""

import numpy as np
from scipy import special

from .arrays import SIDES, Array, finite_or, inside
from .quantities import Quantity
from .solution import Solution
from .uncertainty import between, one_sign, reach
from .wording import Interval


def between_groups(solution: Solution, wanted: Quantity, level: float) -> Interval:
    model, slope, value = solution.model, solution.slope(wanted), solution.value(wanted)
    part = solution.find(wanted.conditions[0])[0]
    half = between(solution, wanted.conditions, slope, level).half_width
    if part.counted and model.curve is not None:  # replicates that agree cannot beat counting
        half = np.maximum(half, reach(solution, wanted.conditions, slope, level, False).half_width)
    if half == np.inf:
        limits = wanted.range
    elif wanted.column is not None:
        limits = _of_parameter(solution, wanted, SIDES * half)
    elif wanted.is_ratio:
        limits = _of_ratio(solution, wanted, half, level)
    elif not one_sign(solution, wanted):
        limits = value + SIDES * half
    else:
        limits = value * np.exp(SIDES * half / value)
    found = Interval(np.clip(np.sort(limits), *wanted.range), part.method)
    if model.curve is None and model.family.least_squares and wanted.column == 1:
        # The groups' share of an SD is known only as well as a variance from so few (chi-squared).
        se, _, df, *_ = between(solution, wanted.conditions, slope[..., ::-1], level)
        excess = se**2 * df * ((df + 1) / special.chdtri(df, (1 + level) / 2) - 1)
        return found.joined(np.sqrt(value**2 + excess))
    return found


def _of_parameter(solution: Solution, wanted: Quantity, moves: Array) -> Array:
    """On the log for a scale or a mean count, and on the logit for a fraction."""
    model, (c, j) = solution.model, wanted.place
    value, edges = solution.theta[c, j], np.array(model.bounds)[:, j]
    if solution.find(c)[0].logs[j]:
        limits = value * np.exp(moves / value)
    else:
        limits = inside(value, moves, edges) if model.curve is None else value + moves
    return model.parameters[j].natural(np.clip(limits, *edges))


def _of_ratio(solution: Solution, wanted: Quantity, half: Array, level: float) -> Array:
    """t on the log if both sides keep their sign, and otherwise Fieller's interval."""

    def error(one: Quantity) -> tuple[float, Array, Array, Array]:
        how = between(solution, one.conditions, solution.gradient(one)[None], level)
        return solution.value(one), how.se, how.df, how.t

    (ratio, se, _, t), (a, se_a, df_a, _), (b, se_b, df_b, _) = map(error, [wanted, *wanted.parts])
    if solution.model.curve is None:
        signed = solution.data.y.min() >= 0
    else:  # they do if they are scales, or if the SD between replicates is less than their mean
        signed = wanted.uses @ solution.find(wanted.conditions[0])[0].logs and one_sign(
            solution, wanted
        )
        signed = signed or (se_a**2 * (df_a + 1) < a**2 and se_b**2 * (df_b + 1) < b**2)
    if ratio and signed:
        return ratio * np.exp(SIDES * half / ratio)
    # The roots of (a - r b)² = t² var(a - r b), written about the estimate.
    own, room = (t * se * b) ** 2, b**2 - (t * se_b) ** 2
    lean = finite_or((own + t**2 * ((ratio * se_b) ** 2 - se_a**2)) / (2 * ratio))
    if room <= 0:
        return SIDES * np.inf
    return ratio + (lean + SIDES * np.sqrt(lean**2 + room * own)) / room
