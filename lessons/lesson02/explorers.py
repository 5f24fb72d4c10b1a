"""Explorers for the first part of lesson 2: a proportion and its interval."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import special, stats

from course_lib.explorers import Choice, Explorer, Slider
from course_lib.plots import colors

Z = 1.96
Limits = tuple[np.ndarray, np.ndarray]


def _wald(k: np.ndarray, n: int) -> Limits:
    margin = Z * np.sqrt(k * (n - k) / n**3)
    return k / n - margin, k / n + margin


def _wilson(k: np.ndarray, n: int) -> Limits:
    centre = (k + Z**2 / 2) / (n + Z**2)
    margin = Z * np.sqrt(k * (n - k) / n + Z**2 / 4) / (n + Z**2)
    return centre - margin, centre + margin


def _clopper_pearson(k: np.ndarray, n: int) -> Limits:
    # The limit for tails at k is the limit for heads at n - k, so one table serves both ends.
    some = np.arange(1, n + 1)
    lower = np.r_[0, special.betaincinv(some, n - some + 1, 0.025)]
    return lower[k], 1 - lower[n - k]


RULES = {"Wald": _wald, "Wilson": _wilson, "Clopper-Pearson": _clopper_pearson}


def separate_lines(starts: np.ndarray, ends: np.ndarray, heights: np.ndarray) -> Limits:
    """Return x and y that draw many horizontal strokes as one line, which is quick to paint."""
    gaps = np.full(len(heights), np.nan)
    return np.c_[starts, ends, gaps].ravel(), np.repeat(heights, 3)


class CoinFlips(Explorer):
    """The running share of heads, beside the likelihood of p after the latest flip."""

    name = "coin_flips"
    alt = "Left: the share of heads settles as flips are added. Right: the likelihood of p."
    controls = [
        Slider("p", 0.0, 1.0, value=0.6, step=0.01, label="true p"),
        Slider(
            "n",
            values=[*range(1, 11), 15, 20, 30, 50, 75, 100, 200, 300, 500, 1000, 2000, 5000],
            value=20,
            label="flips, n",
        ),
        Slider("run", 1, 20, label="simulation run"),
    ]

    def setup(self, figure: Figure) -> Iterable[Any]:
        left, right = figure.subplots(1, 2)
        self.level = left.axhline(0.5, color=colors.truth, linestyle="--", lw=1.5)
        (self.path,) = left.plot([], [], color=colors.data)
        (self.latest,) = left.plot([], [], "o", color=colors.fit, markersize=9)
        left.set(xscale="log", xlim=(0.85, 6000), ylim=(-0.04, 1.04))
        left.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1000"])
        left.set(xlabel="Flips so far", ylabel="Share of heads", title="The experiment")
        self.truth = right.axvline(0.5, color=colors.truth, linestyle="--", lw=1.5)
        (self.curve,) = right.plot([], [], color=colors.fit)
        right.set(xlim=(-0.02, 1.02), ylim=(0, 1.05), title="Its likelihood (dashed: truth)")
        right.set(xlabel="Probability of heads, p", ylabel="Likelihood ÷ its peak")
        return [self.level, self.path, self.latest, self.truth, self.curve]

    def update(self, p: float, n: int, run: int) -> str:
        heads = np.cumsum(np.random.default_rng([self.seed, run]).random(n) < p)
        flips, k = np.arange(1, n + 1), int(heads[-1])
        grid = np.union1d(np.linspace(0, 1, 1001), [k / n])
        scores = special.xlogy(k, grid) + special.xlogy(n - k, 1 - grid)
        self.path.set_data(flips, heads / flips)
        self.latest.set_data([n], [k / n])
        self.curve.set_data(grid, np.exp(scores - scores.max()))
        self.level.set_ydata([p, p])
        self.truth.set_xdata([p, p])
        return (
            f"Heads: {k} of {n}. The peak is at {k / n:.3f}, {abs(k / n - p):.3f} from the truth."
        )


class HundredIntervals(Explorer):
    """The same hundred experiments, with Wald's interval and with a better one."""

    name = "hundred_intervals"
    alt = "Two stacks of 100 intervals, Wald's and a better kind. Those that miss p are marked."
    controls = [
        Slider("p", 0.01, 0.99, value=0.5, step=0.01, label="true p"),
        Slider("n", values=[5, 10, 20, 30, 50, 100, 200, 500], value=20, label="flips, n"),
        Slider("run", 1, 20, label="simulation run"),
        Choice("better", ["Wilson", "Clopper-Pearson"], label="right panel"),
    ]

    def setup(self, figure: Figure) -> Iterable[Any]:
        self.panels = []
        axes = figure.subplots(1, 2, sharey=True)
        for ax in axes:
            (hits,) = ax.plot([], [], color=colors.muted, lw=1, label="catches the truth")
            (misses,) = ax.plot([], [], "|-", color=colors.fit, lw=1.4, ms=4, label="misses")
            truth = ax.axvline(0.5, color=colors.truth, linestyle="--", lw=1.5, label="truth")
            ax.axvspan(-0.2, 0, color=colors.muted, alpha=0.15, lw=0)
            ax.axvspan(1, 1.2, color=colors.muted, alpha=0.15, lw=0)
            ax.set(xlim=(-0.2, 1.2), ylim=(-1, 102), xticks=[0, 0.25, 0.5, 0.75, 1])
            self.panels.append((hits, misses, truth))
        axes[0].set(xlabel="Wald interval for p", ylabel="Experiments, sorted by heads")
        axes[1].set(xlabel="Better interval for p")
        figure.legend(handles=self.panels[0], loc="outside upper center", ncols=3)
        return [artist for panel in self.panels for artist in panel]

    def update(self, p: float, n: int, run: int, better: str) -> str:
        possible, rows = np.arange(n + 1), np.arange(1, 101)
        chances = stats.binom.pmf(possible, n, p)
        darts = np.sort(np.random.default_rng([self.seed, run]).random(100))
        heads = np.searchsorted(np.cumsum(chances), darts)
        readings = []
        for rule, (hits, misses, truth) in zip(["Wald", better], self.panels, strict=True):
            lower, upper = RULES[rule](possible, n)
            catches = (lower <= p) & (p <= upper)
            caught = catches[heads]
            for line, which in [(hits, caught), (misses, ~caught)]:
                line.set_data(
                    *separate_lines(lower[heads[which]], upper[heads[which]], rows[which])
                )
            truth.set_xdata([p, p])
            readings.append(
                f"{rule} catches {caught.sum()} (long run {chances[catches].sum():.1%})."
            )
        return " ".join(readings)
