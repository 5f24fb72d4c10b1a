"""Checks for exercises 2, part A: proportions."""

import numpy as np

from course_lib.checks import Number, Simulation

_EMBRYOS = 25


def _cells(p: float = 0.2, z: float = 1.96) -> float:
    """Return the point halfway between the exact solution and its next whole number."""
    exact = z**2 * p * (1 - p) / 0.03**2
    return (exact + np.ceil(exact)) / 2


def _is_not_heads_over_n(estimates: np.ndarray, p: float, n: int, repeats: int, _: object) -> bool:
    """An estimate from a grid or an optimiser may be a little way from the exact fraction."""
    return np.abs(estimates - np.round(estimates * n) / n).max() > 0.006


def _is_off_centre(estimates: np.ndarray, p: float, n: int, repeats: int, _: object) -> bool:
    spread = max(estimates.std(), np.sqrt(p * (1 - p) / n))
    return abs(estimates.mean() - p) > 6 * spread / np.sqrt(repeats)


def _has_wrong_spread(estimates: np.ndarray, p: float, n: int, repeats: int, _: object) -> bool:
    return abs(estimates.std() / np.sqrt(p * (1 - p) / n) - 1) > 6 / np.sqrt(2 * repeats)


EXERCISES = [
    Simulation(
        "coin_estimates",
        inputs=lambda: [
            (0.7, 10, 400, np.random.default_rng(1)),  # so few flips that n - 1 is far from n
            (0.4, 200, 300, np.random.default_rng(2)),
        ],
        symptoms={
            "There should be one estimate for each experiment, so n_experiments numbers in all.": (
                lambda estimates, p, n, repeats, rng: estimates.shape != (repeats,)
            ),
            "An estimate of p cannot exceed 1. It is the number of heads divided by n.": (
                lambda estimates, *_: (estimates > 1).any()
            ),
            "Every experiment gives the same estimate. Each needs flips of its own.": (
                lambda estimates, *_: np.ptp(estimates) == 0
            ),
            "Each estimate should be a whole number of heads divided by n itself, with nothing "
            "added or taken away.": _is_not_heads_over_n,
            "The estimates do not centre on p. Are you counting heads, and dividing by n?": (
                _is_off_centre
            ),
            "The centre is right, but the scatter is not that of n flips.": _has_wrong_spread,
        },
        hints=[
            "Simulate the number of heads in each experiment, then turn each into an estimate.",
            "rng.binomial(n, p, size=...) gives numbers of heads. The MLE needs no optimiser.",
            "Draw n_experiments counts, and divide them by n.",
        ],
        remark="Now try other values of p and n, and look at the mean and SD of the estimates.",
    ),
    Number(
        "cells_for_margin",
        expected=_cells,
        alternatives=[lambda: _cells(z=2)],
        rtol=0,
        atol=0.5,  # reaches both the exact solution and its next whole number
        mistakes={
            "1.92 is a rise in the NLL. A width in SEs takes 1.96.": lambda: _cells(z=1.92),
            "That is a 90% interval. For 95%, the margin is 1.96 SE.": lambda: _cells(z=1.645),
            "That makes the SE 0.03. A 95% interval reaches 1.96 SE to each side.": (
                lambda: _cells(z=1)
            ),
            "That is the plan for p = 0.5, the worst case. You expect 0.2, so fewer will do.": (
                lambda: _cells(p=0.5)
            ),
            "When you square both sides, the 1.96 is squared too.": lambda: _cells(z=1.96**0.5),
        },
        symptoms={
            "Within a cell or two. Round up, to the first n that is enough, and use 1.96.": (
                lambda cells: abs(cells - _cells()) < 3
            ),
        },
        hints=[
            "The margin is 1.96 SE, and the SE depends on p and n.",
            "Solve 1.96 * sqrt(p * (1 - p) / n) = 0.03 for n, with p = 0.2.",
            "Square both sides: n = 1.96**2 * p * (1 - p) / 0.03**2. Then round up.",
        ],
        remark="Halving the margin would take four times as many.",
    ),
    Number(
        "no_malformed_embryos",
        expected=lambda: 1 - 0.025 ** (1 / _EMBRYOS),
        mistakes={
            "That is the Wald limit again, or the lower end. Could p = 0.05 give 0 of 25?": (
                lambda: 0
            ),
            "That is Wilson's limit. It is a sound choice, but here we want Clopper-Pearson's.": (
                lambda: 1.96**2 / (_EMBRYOS + 1.96**2)
            ),
            "That is where the NLL has risen by 1.92, which covers too seldom when the count is "
            "zero. Here we want Clopper-Pearson's limit.": lambda: 1 - np.exp(-1.92 / _EMBRYOS),
            "That leaves 5% in one tail. A two-sided 95% interval leaves 2.5% in each.": (
                lambda: 1 - 0.05 ** (1 / _EMBRYOS)
            ),
            "That is the rule of three, 3 / n, a shortcut for a one-sided limit. We want the "
            "exact, two-sided one.": lambda: 3 / _EMBRYOS,
            "That is a percentage. Give it as a number between 0 and 1.": (
                lambda: 100 * (1 - 0.025 ** (1 / _EMBRYOS))
            ),
        },
        hints=[
            "The Wald SE is zero whenever the count is zero. Ask instead which values of p could "
            "give 0 of 25 without surprise.",
            "Find the largest p for which a count of 0 has a probability of at least 0.025.",
            "Solve (1 - p)**25 = 0.025, or display "
            'cl.fit_distribution("binomial", [0], trials=25).',
        ],
        remark="Seeing none in 25 does not even rule out one in eight.",
    ),
]
