"""Starting values for a function about which nothing is known.

Every start is built from the data or from the user's start, so the search is the same in any units.
The draws are seeded, so it is also the same every time.
"""

from collections.abc import Sequence

import numpy as np

from .arrays import Array
from .functions import Function
from .parameters import Parameter

SCREENING_ROWS = 400  # enough to tell one valley from another
CURVED = 1e-9  # a bend any smaller, for the size of the curve, is rounding error
VISIBLE = 1e-3  # a change any smaller could hide a bend


def candidates(
    start: Array, parameters: Sequence[Parameter], x: Array, y: Array, count: int
) -> Array:
    """The user's start, then starts scattered around it and starts on the scales of the data."""
    rng, shape, known = np.random.default_rng(0), (count, len(start)), np.unique(x)
    span = np.ptp(known) or np.abs(known[0]) or 1.0
    finest = max(np.diff(known).min(initial=span), span * 1e-9)
    length = finest * (5 * span / finest) ** rng.random(shape)
    place = np.interp(rng.random(shape), np.linspace(0, 1, len(known)), known)
    height = np.interp(rng.random(shape), np.linspace(0, 1, len(y)), np.sort(y))
    number = 10 ** rng.uniform(-1, 1, shape)
    # What a parameter tends to be: a time constant, a rate, a midpoint or a pure number. More
    # rarely a plateau, a fraction, a log dose, a slope or a variance.
    kinds = [length, 1 / length, place, number] * 3 + [height, height, number / (1 + number)]
    kinds += [np.log10(np.abs(place) + (place == 0)), place * number, number / height]
    kinds += [height / length, length**2, length**-2]
    tries = np.choose(rng.integers(len(kinds), size=shape), kinds)
    tries = np.where(np.isfinite(tries), tries, 1) * np.where(rng.random(shape) < 0.15, -1, 1)

    scattered = start * np.exp(10 ** rng.uniform(-1.3, 0.5, (count, 1)) * rng.normal(size=shape))
    scattered[0] = start
    usable = (np.arange(count)[:, None] % 5 < 3) & np.isfinite(scattered)
    usable[1:] &= start != 0
    tries = np.where(usable, scattered, tries)
    lower, upper = np.array([(p.lower, p.upper) for p in parameters], float).T
    within = lower + (upper - lower) * rng.random(shape)
    mirrored = np.where(tries < lower, 2 * lower - tries, 2 * upper - tries)
    outside = (tries < lower) | (tries > upper)
    return np.where(outside, np.where(np.isfinite(within), within, mirrored), tries)


def linear_parameters(
    function: Function, start: Array, parameters: Sequence[Parameter], x: Array, y: Array
) -> Array:
    """The parameters that a curve is linear in, all together: amplitudes and baselines."""
    tries = candidates(start, parameters, x, y, 120 if function.broadcasts else 30)
    if function.resizable:
        x = np.unique(x)
        x = x[:: len(x) // SCREENING_ROWS + 1]
    ends, height = np.array([tries, np.roll(tries, 1, axis=0)]), np.abs(y).max()
    linear = np.zeros(len(start), bool)
    for j in range(len(linear)):
        linear[j] = True
        first, second = ends[0], np.where(linear, ends[1], ends[0])
        points = (first, second, (first + second) / 2)
        here, there, halfway = (function(x, list(point.T[:, :, None])) for point in points)
        size = (np.abs(here) + np.abs(there)).max(axis=1) + height
        bend = np.abs(here + there - 2 * halfway).max(axis=1) / size
        change = np.abs(here - there).max(axis=1) / size
        linear[j] = (change > VISIBLE).any() and not (bend > CURVED).any()
        if linear[j]:  # terms of one size from here on, so that rounding is not taken for a bend
            ends[:, :, j] = height * np.random.default_rng(j).uniform(0.5, 2, ends.shape[:2])
    return linear
