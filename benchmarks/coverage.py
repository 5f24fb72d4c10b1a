"""How often the default 95% interval holds the truth, in small or awkward synthetic experiments."""

from collections.abc import Iterator

import numpy as np

from benchmarks.designs import DESIGNS

EXPERIMENTS = 500


def coverage() -> Iterator[dict]:
    """500 experiments each, so a figure is good to about 2 points either way."""
    for work, experiment in DESIGNS.items():
        rng = np.random.default_rng(1)
        outcomes = [experiment(rng) for _ in range(EXPERIMENTS)]
        rows = [np.r_[row["lower"], truth, row["upper"]] for row, truth in outcomes]
        lower, truth, upper = np.transpose(rows)
        covered, finite = (lower <= truth) & (truth <= upper), np.isfinite(upper - lower)
        yield {"work": work, "covered_%": 100 * covered.mean(), "finite_%": 100 * finite.mean()}
