"""Explorers for lesson 1, likelihood by simulation."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import optimize, special, stats

from course_lib import load
from course_lib.explorers import Explorer, Slider
from course_lib.plots import colors

TRIALS = 100
TRUE_P = 0.5
COUNT_EDGES = np.arange(TRIALS + 2) - 0.5


def _purine_counts() -> np.ndarray:
    return load("binomial_counts")["successes"].to_numpy()


def _tally(counts: np.ndarray) -> np.ndarray:
    return np.bincount(counts, minlength=TRIALS + 1)


class MatchSimulation(Explorer):
    """Fit by eye: one simulated experiment over the lesson's purine counts."""

    name = "match_simulation"
    alt = "A histogram of the purine counts, and the outline of a simulation that moves with p."
    controls = [
        Slider("p", 0.0, 1.0, value=0.3, step=0.005, label="guess at p"),
        Slider("run", 1, 20, label="simulation run"),
    ]

    def setup(self, figure: Figure) -> Iterable[Any]:
        self.counts = _purine_counts()
        ax = figure.subplots()
        tally = _tally(self.counts)
        ax.stairs(tally, COUNT_EDGES, fill=True, color=colors.data, label="data (synthetic)")
        self.outline = ax.stairs(tally, COUNT_EDGES, color=colors.fit, lw=2, label="your guess")
        ax.set(xlim=(-1, 101), ylim=(0, 22), yticks=range(0, 21, 5))
        ax.set(xlabel="Purines per 100 bases", ylabel="Number of fragments")
        ax.legend(loc="upper center", ncols=2)
        return [self.outline]

    def update(self, p: float, run: int) -> str:
        # A run keeps its random numbers as p moves, so that the histogram slides and does not jump.
        darts = np.random.default_rng([self.seed, run]).random((len(self.counts), TRIALS))
        simulated = (darts < p).sum(axis=1)
        self.outline.set_data(_tally(simulated))
        return (
            f"With p = {p:.3f}, this simulation averages {simulated.mean():.1f} purines. "
            f"The data average {self.counts.mean():.1f}."
        )


class BootstrapBuilder(Explorer):
    """The latest resample, beside the estimates from all resamples so far."""

    name = "bootstrap_builder"
    alt = "Left: one resample over the data. Right: a growing histogram of bootstrap estimates."
    controls = [
        Slider(
            "resamples",
            values=[*range(1, 21), *range(30, 101, 10), 150, 200, 300, 500, 1000, 2000],
            value=10,
            label="resamples, B",
        ),
        Slider("n", values=[10, 25, 50, 100], value=100, label="fragments, n"),
    ]
    seed = 2
    edges = np.linspace(0.43, 0.58, 76)

    def setup(self, figure: Figure) -> Iterable[Any]:
        self.counts = _purine_counts()
        left, right = figure.subplots(1, 2)
        empty = np.zeros(TRIALS + 1)
        self.sample = left.stairs(empty, COUNT_EDGES, fill=True, color=colors.data, label="data")
        self.resample = left.stairs(empty, COUNT_EDGES, color=colors.fit, lw=2, label="resample")
        left.set(xlim=(34, 66), ylim=(0, 26), title="The latest resample")
        left.set(xlabel="Purines per 100 bases", ylabel="Number of fragments")
        left.legend(loc="upper center", ncols=2)
        self.pile = right.stairs(np.zeros(75), self.edges, fill=True, color=colors.fit)
        (self.latest,) = right.plot([], [], "v", color=colors.truth, markersize=10)
        right.set(xlim=self.edges[[0, -1]], ylim=(0, 1.2), yticks=[], title="Estimates (▼ latest)")
        right.set(xlabel="Estimate of p", ylabel="Resamples (scaled to fit)")
        return [self.sample, self.resample, self.pile, self.latest]

    def update(self, resamples: int, n: int) -> str:
        sample = self.counts[:n]
        drawn = self.rng.choice(sample, size=(resamples, n))
        estimates = drawn.mean(axis=1) / TRIALS
        heights, _ = np.histogram(estimates, self.edges)
        self.sample.set_data(_tally(sample))
        self.resample.set_data(_tally(drawn[-1]))
        self.pile.set_data(heights / max(heights.max(), 8))
        self.latest.set_data([estimates[-1]], [1.1])
        latest = f"Resample {resamples} gives p = {estimates[-1]:.4f}."
        if resamples == 1:
            return f"{latest} An SE needs at least two resamples."
        return f"{latest} SE so far (the SD of all the estimates): {estimates.std(ddof=1):.4f}."


class LikelihoodWidth(Explorer):
    """The likelihood of a simulated experiment that grows fragment by fragment."""

    name = "likelihood_width"
    alt = "A likelihood peak near the true p of 0.5, which narrows as fragments are added."
    controls = [
        Slider(
            "n",
            values=[1, 2, 3, 5, 10, 15, 25, 35, 50, 75, 100, 150, 200, 300, 400, 800, 1600],
            value=25,
            label="fragments, n",
        ),
        Slider("run", 1, 20, label="simulation run"),
    ]

    def setup(self, figure: Figure) -> Iterable[Any]:
        ax = figure.subplots()
        ax.axvline(TRUE_P, color=colors.truth, linestyle="--", linewidth=1.5, label="truth")
        (self.curve,) = ax.plot([], [], color=colors.fit, label="likelihood")
        (self.width,) = ax.plot([], [], color=colors.second, lw=4, label="width at half height")
        ax.set(xlim=(0.32, 0.68), ylim=(0, 1.05))
        ax.set(xlabel="Purine share, p", ylabel="Likelihood ÷ its peak")
        ax.legend(loc="upper right")
        return [self.curve, self.width]

    def update(self, n: int, run: int) -> str:
        purines = np.random.default_rng([self.seed, run]).binomial(TRIALS, TRUE_P, n).sum()
        others = n * TRIALS - purines
        best = purines / (n * TRIALS)

        def height(p: Any) -> Any:
            return np.exp(
                special.xlogy(purines, p / best) + special.xlogy(others, (1 - p) / (1 - best))
            )

        low, high = (optimize.brentq(lambda p: height(p) - 0.5, end, best) for end in (0, 1))
        grid = np.linspace(0.32, 0.68, 1801)
        self.curve.set_data(grid, height(grid))
        self.width.set_data([low, high], [0.5, 0.5])
        return (
            f"{purines:,} purines in {n * TRIALS:,} simulated bases. "
            f"Peak at p = {best:.4f}; width at half height {high - low:.4f}."
        )


class NegativeBinomial(Explorer):
    """A negative binomial to fit by hand to the ticks on one grouse chick from each brood."""

    name = "negative_binomial"
    alt = "Measured tick counts, with a negative binomial and a Poisson of the same mean."
    controls = [
        Slider("mean", 0.5, 15.0, value=5.0, step=0.25, label="mean, μ (ticks)"),
        Slider("size", 0.1, 100.0, value=3.0, log=True, label="size, r"),
    ]
    pooled_from = 25
    """Counts from here up share one bar, so that the thin tail can be seen."""

    def setup(self, figure: Figure) -> Iterable[Any]:
        self.ticks = load("grouse_ticks").groupby("brood")["ticks"].first().to_numpy()
        last = self.pooled_from
        # A gap before the pooled bar breaks the lines there.
        self.x = np.r_[np.arange(last), np.nan, last + 1]
        tally = np.bincount(np.minimum(self.ticks, last))
        ax = figure.subplots()
        ax.bar(self.x[~np.isnan(self.x)], tally, color=colors.data, label="measured")
        (self.poisson,) = ax.plot([], [], "s--", color=colors.second, lw=1.5, label="Poisson")
        (self.model,) = ax.plot([], [], "o-", color=colors.fit, label="negative binomial")
        marks = range(0, last, 5)
        ax.set_xticks([*marks, last + 1], [*map(str, marks), f"{last} or more"])
        ax.set(xlim=(-1, last + 3), ylim=(0, 60))
        ax.set(xlabel="Ticks per chick", ylabel="Number of chicks")
        ax.legend(loc="upper right")
        return [self.poisson, self.model]

    def update(self, mean: float, size: float) -> str:
        prob = size / (size + mean)
        shown = np.arange(self.pooled_from)
        for line, chances in [
            (self.poisson, stats.poisson.pmf(shown, mean)),
            (self.model, stats.nbinom.pmf(shown, size, prob)),
        ]:
            line.set_data(self.x, len(self.ticks) * np.r_[chances, np.nan, 1 - chances.sum()])
        nll = -stats.nbinom.logpmf(self.ticks, size, prob).sum()
        return (
            f"NLL = {nll:.1f}. Model variance {mean + mean**2 / size:.1f}. "
            f"Tick-free chicks: {len(self.ticks) * prob**size:.0f} expected, "
            f"{np.sum(self.ticks == 0)} seen."
        )
