"""Reading x off a standard curve, by turning its prediction band on its side."""

import numpy as np
from scipy.optimize.elementwise import find_root

from ..errors import DataError
from .arrays import Array, finite_or
from .prediction import bands, curve
from .solution import Solution
from .wording import note

BEYOND = np.geomspace(1e-3, 1e6, 60)  # how far past the standards to look, in their own spans
PRECISION = 1e-10  # of their span


def inverse(solution: Solution, y: Array, condition: int, level: float, readings: float) -> dict:
    """For each y, the x at which the curve has that height, and those at which it plausibly has."""
    standards = solution.data.numbers["x"][solution.data.design.rows[condition]]
    grid, direction = _monotone_range(solution, standards, condition)
    # The curve meets y at the estimate, and its prediction limits meet y at the limits of x.
    lines = np.array([0, 4, 3] if direction > 0 else [0, 3, 4])
    heights = bands(solution, grid, condition, level, readings)[lines]
    past = direction * (heights[:, None] - y[:, None]) >= 0
    # The first grid point past each crossing, going outwards from the estimate.
    steps, centre = np.arange(len(grid)), np.sum(~past[0], axis=1)
    below = np.where(~past[1] & (steps < centre[:, None]), steps + 1, 0).max(axis=1)
    above = np.where(past[2] & (steps >= centre[:, None]), steps, len(grid)).min(axis=1)
    after = np.array([centre, below, above])
    crossed = (after > 0) & (after < len(grid))
    found = np.where(after, np.inf, -np.inf if grid[0] else 0)

    def gap(x: Array, line: Array, target: Array) -> Array:
        return np.choose(line.astype(int), bands(solution, x, condition, level, readings)) - target

    if crossed.any():
        (line, row), bracket = crossed.nonzero(), (grid[after[crossed] - 1], grid[after[crossed]])
        close = {"xatol": PRECISION * np.ptp(standards)}
        roots = find_root(gap, bracket, args=(lines[line], y[row]), tolerances=close)
        found[crossed] = finite_or(roots.x, np.where(line == 1, *bracket))
    found[0, ~crossed[0]] = np.nan
    found[1:, (after[1] == len(grid)) | (after[2] == 0)] = np.nan  # no x is plausible
    outside = (found[0] < standards.min()) | (found[0] > standards.max())
    notes = np.select([~crossed[0], outside], [note("plateau"), note("beyond")], "")
    return dict(zip(["y", "estimate", "lower", "upper", "note"], [y, *found, notes], strict=True))


def _monotone_range(solution: Solution, x: Array, condition: int) -> tuple[Array, float]:
    """A grid over the standards and as far beyond as the curve keeps its direction."""
    model, low, high, shares = solution.model, x.min(), x.max(), np.linspace(0, 1, 50)
    grid = np.r_[np.linspace(low, high, 50), np.quantile(x, shares)]
    if model.function.pointwise:
        stops = low >= 0 and not (
            model.curve.name and model.curve.negative_x
        )  # as a dose does, at 0
        below = np.r_[0, low / (1 + BEYOND)] if stops else low - np.ptp(x) * BEYOND
        grid = np.r_[below, grid, high + np.ptp(x) * BEYOND]
    grid = np.unique(grid)
    heights, (first, last) = curve(solution, grid, condition)[0], np.searchsorted(grid, [low, high])
    direction, rises = np.sign(heights[last] - heights[first]), np.diff(heights)
    rounding = PRECISION * abs(heights[last] - heights[first])
    stretch = np.r_[0, np.cumsum(~(np.isfinite(rises) & (direction * rises >= -rounding)))]
    if not direction or stretch[first] != stretch[last]:
        raise DataError(
            "The curve does not rise or fall steadily across the standards, so one reading could "
            "mean several x. Fit only the standards on one side of its turn."
        )
    return grid[stretch == stretch[first]], direction
