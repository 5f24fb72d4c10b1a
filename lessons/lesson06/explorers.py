"""Explorers for lesson 6, comparing conditions."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy import special

from course_lib.explorers import Choice, Explorer, Slider
from course_lib.plots import colors

EXPERIMENTS = 4000


def _welch(squared_se: np.ndarray, n: int | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the SE of a difference and its degrees of freedom. Axis 0 is the two conditions."""
    total = squared_se.sum(axis=0)
    return np.sqrt(total), (n - 1) * total**2 / (squared_se**2).sum(axis=0)


def _multiplier(df: np.ndarray) -> np.ndarray:
    """Return t for a 95% interval, interpolated because thousands are needed at every move."""
    inverse = np.linspace(1e-6, 1, 200)
    return np.interp(1 / df, inverse, special.stdtrit(1 / inverse, 0.975))


def _bar(x: float, centre: float, half: float, cap: float) -> tuple[list[float], list[float]]:
    """Return the points of one line that traces an error bar with caps."""
    return [x - cap, x + cap, x, x, x - cap, x + cap], [centre - half] * 3 + [centre + half] * 3


class OverlappingBars(Explorer):
    """Two means with their error bars, beside the interval for their difference."""

    name = "overlapping_bars"
    alt = (
        "Left: two samples with error bars. Middle: a close-up of the gap or overlap between the "
        "bars. Right: the 95% interval for the difference."
    )
    controls = [
        Slider("gap", 0.0, 30.0, value=8.0, step=0.5, label="gap between means (days)"),
        Slider("n", values=[3, 4, 5, 7, 10, 15, 25, 50, 100], value=25, label="flies per group, n"),
        Choice("bars", ["SD", "SE", "95% interval"], value="SE", label="error bars"),
    ]
    control_mean = 70.0
    sd = 15.0
    close_up = 2.5
    """How many days the middle panel shows on each side of the point midway between the means."""

    def setup(self, figure: Figure) -> Iterable[Any]:
        left, middle, right = figure.subplots(1, 3, width_ratios=[4, 3, 3])
        # A band carries each bar across the panel, so that a small gap or overlap is easy to see.
        self.bands = [left.fill([0], [0], color=colors.fit, alpha=0.2, lw=0)[0] for _ in range(2)]
        (self.points,) = left.plot([], [], "o", color=colors.data, alpha=0.5, markersize=4)
        self.bars = [left.plot([], [], color=colors.fit, lw=2.5)[0] for _ in range(2)]
        (self.means,) = left.plot([], [], "o", color=colors.fit)
        left.set(xlim=(-0.4, 1.4), ylim=(0, 112), xlabel="Condition", ylabel="Lifespan (days)")
        left.set(xticks=[0, 1], xticklabels=["control", "treated"], title="Synthetic flies")
        middle.set(xlim=(-0.5, 1.5), ylim=(-self.close_up, self.close_up))
        middle.set(xticks=[0, 1], xticklabels=["control", "treated"])
        middle.set(ylabel="Days from midway", title="Close-up of the bars' ends")
        self.near_bands = [
            middle.axhspan(0, 0, color=colors.fit, alpha=0.2, lw=0) for _ in range(2)
        ]
        (self.stems,) = middle.plot([], [], color=colors.fit, lw=2.5, solid_capstyle="butt")
        (self.caps,) = middle.plot([], [], "_", color=colors.fit, markersize=40, mew=1.5)
        right.axhline(0, color=colors.truth, lw=1)
        (self.interval,) = right.plot([], [], color=colors.fit, lw=2.5)
        (self.estimate,) = right.plot([], [], "o", color=colors.fit)
        right.set(xlim=(-1, 1), ylim=(-68, 48), xticks=[], ylabel="Treated − control (days)")
        right.set(title="Difference, 95% interval", xlabel="Coloured: excludes 0")
        whole = [*self.bands, self.points, *self.bars, self.means]
        return [*whole, *self.near_bands, self.stems, self.caps, self.interval, self.estimate]

    def update(self, gap: float, n: int, bars: str) -> str:
        # Both samples have exactly the stated mean and SD, so only the controls move the answer.
        scores = special.ndtri((np.arange(n) + 0.5) / n)
        spread = self.sd * scores / scores.std(ddof=1)
        means = [self.control_mean, self.control_mean - gap]
        x = self.rng.uniform(-0.18, 0.18, (2, n)) + [[0], [1]]
        self.points.set_data(x.ravel(), np.add.outer(means, spread).ravel())

        se = self.sd / np.sqrt(n)
        half = {"SD": self.sd, "SE": se, "95% interval": special.stdtrit(n - 1, 0.975) * se}[bars]
        places = [0.42, 0.58]
        for line, place, mean in zip(self.bars, places, means, strict=True):
            line.set_data(*_bar(place, mean, half, cap=0.05))
        for band, mean in zip(self.bands, means, strict=True):
            band.set_xy(np.c_[[-0.4, 1.4, 1.4, -0.4], mean + half * np.array([-1, -1, 1, 1])])
        self.means.set_data(places, means)
        self._show_close_up(gap / 2, half)

        se_difference, df = np.sqrt(2) * se, 2 * n - 2
        margin = special.stdtrit(df, 0.975) * se_difference
        self.interval.set_data(*_bar(0, -gap, margin, cap=0.12))
        self.estimate.set_data([0], [-gap])
        for line in (self.interval, self.estimate):
            line.set_color(colors.fit if gap > margin else colors.muted)
        p_value = 2 * special.stdtr(df, -gap / se_difference)
        state = "just touch" if np.isclose(gap, 2 * half) else "are apart"
        state = "overlap" if gap < 2 * half - 1e-9 else state
        evidence = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
        return (
            f"The {bars} bars {state}. Interval of the difference: "
            f"{-gap - margin:z.1f} to {margin - gap:z.1f} days; {evidence}."
        )

    def _show_close_up(self, centre: float, half: float) -> None:
        """Draw what the middle panel can see of two bars, `centre` days above and below midway."""
        inner, outer = np.clip([centre - half, centre + half], -self.close_up, self.close_up)
        for band, side in zip(self.near_bands, [1, -1], strict=True):
            band.set(y=side * inner, height=side * (outer - inner))
        self.stems.set_data([0, 0, np.nan, 1, 1], [inner, outer, np.nan, -inner, -outer])
        self.caps.set_data([0, 1], [centre - half, half - centre])


class CellsInDishes(Explorer):
    """How often a treatment that does nothing is called significant, by what is counted as n."""

    name = "cells_in_dishes"
    alt = (
        "Left: cells in dishes under a treatment that does nothing. "
        "Right: the share of false positives when n counts cells and when it counts dishes."
    )
    controls = [
        Slider("cells", values=[1, 2, 3, 5, 10, 20, 50, 100], value=20, label="cells per dish"),
        Slider("dishes", 2, 10, value=3, label="dishes per condition"),
        Slider("dish_sd", 0.0, 10.0, value=5.0, step=0.5, label="SD between dishes"),
    ]
    cell_sd = 10.0

    def setup(self, figure: Figure) -> Iterable[Any]:
        rng = np.random.default_rng(self.seed)
        self.noise = rng.standard_normal((2, 10, EXPERIMENTS))
        self.shown_dishes = rng.standard_normal((2, 10, 1))
        self.shown_cells = rng.standard_normal((2, 10, 100))
        self.jitter = rng.uniform(-0.25, 0.25, (2, 10, 100))

        left, right = figure.subplots(1, 2, width_ratios=[3, 2])
        (self.cells,) = left.plot([], [], ".", color=colors.data, alpha=0.5, markersize=4)
        (self.means,) = left.plot([], [], "D", color=colors.fit, markersize=7)
        left.axhline(100, color=colors.truth, linestyle="--", lw=1)
        left.axvline(1.1, color=colors.muted, lw=1)
        left.set(xlim=(-0.05, 2.25), ylim=(45, 155), ylabel="Signal (arbitrary units)")
        left.set(xticks=[0.5, 1.7], xticklabels=["control", "treated (no effect)"])
        left.set(title="One synthetic experiment (◆ dish mean)")
        self.rates = right.bar(["cells", "dishes"], [0, 0], color=[colors.second, colors.fit])
        promised = right.axhline(5, color=colors.truth, linestyle="--", label="the promised 5%")
        right.set(ylim=(0, 105), xlabel="What n counts", ylabel="False positives (%)")
        right.set(title=f"{EXPERIMENTS:,} experiments")
        right.legend(loc="upper right")
        return [self.cells, self.means, *self.rates, promised]

    def update(self, cells: int, dishes: int, dish_sd: float) -> str:
        values = 100 + dish_sd * self.shown_dishes + self.cell_sd * self.shown_cells
        values = values[:, :dishes, :cells]
        places = np.add.outer([0, 1.2], (np.arange(dishes) + 0.5) / dishes)
        x = places[..., None] + self.jitter[:, :dishes, :cells] / dishes
        self.cells.set_data(x.ravel(), values.ravel())
        self.means.set_data(places.ravel(), values.mean(axis=2).ravel())

        rates = self._false_positives(cells, dishes, dish_sd)
        for bar, rate in zip(self.rates, rates, strict=True):
            bar.set_height(rate)
        return (
            f"False positives: {rates[0]:.0f}% with n = {cells * dishes} cells, "
            f"{rates[1]:.0f}% with n = {dishes} dishes."
        )

    def _false_positives(self, cells: int, dishes: int, dish_sd: float) -> list[float]:
        # The tests see only the dish means and the sum of squares within dishes. Drawing those
        # directly is exact, and far quicker than drawing every cell.
        means = np.sqrt(dish_sd**2 + self.cell_sd**2 / cells) * self.noise[:, :dishes]
        between = dishes * means.var(axis=1)
        within = self.cell_sd**2 * self.rng.gamma(dishes * (cells - 1) / 2, 2, between.shape)
        gap = np.abs(means[1].mean(axis=0) - means[0].mean(axis=0))
        rates = []
        for squares, n in [(within + cells * between, cells * dishes), (between, dishes)]:
            se, df = _welch(squares / (n - 1) / n, n)
            rates.append(100 * float(np.mean(gap > _multiplier(df) * se)))
        return rates


class PlanLitters(Explorer):
    """The intervals that a planned study might give, and its power."""

    name = "plan_litters"
    alt = (
        "Left: 95% intervals from 30 simulated studies, coloured if they exclude zero. "
        "Right: power rising with the number of litters."
    )
    controls = [
        Slider("litters", 3, 80, value=10, label="litters per group"),
        Slider("pups", 1, 16, value=12, label="pups weighed per litter"),
        Slider("loss", 0.0, 0.8, value=0.3, step=0.05, label="true weight loss (g)"),
        Slider("litter_sd", 0.1, 0.7, value=0.5, step=0.05, label="SD between litters (g)"),
    ]
    pup_sd = 0.45
    shown = 30
    sizes = np.arange(3, 81)

    def setup(self, figure: Figure) -> Iterable[Any]:
        # Studies of every size, in units of the SD of a litter's mean: a move only rescales them.
        noise = np.random.default_rng(self.seed).standard_normal((2, EXPERIMENTS, self.sizes[-1]))
        n = self.sizes
        means = noise.cumsum(axis=2)[..., n - 1] / n
        squares = (noise**2).cumsum(axis=2)[..., n - 1] - n * means**2
        se, df = _welch(squares / (n - 1) / n, n)
        self.errors, self.margins = means[1] - means[0], _multiplier(df) * se

        left, right = figure.subplots(1, 2)
        left.axhline(0, color=colors.muted)
        self.intervals = LineCollection([], linewidths=3)
        left.add_collection(self.intervals)
        self.truth = left.axhline(0, color=colors.truth, linestyle="--")
        # Three litters give intervals some twenty times as wide as eighty do.
        left.set_yscale("symlog", linthresh=1)
        ticks = [-4, -2, -1, -0.5, 0, 0.5, 1, 2, 4]
        left.set_yticks(ticks, [f"{tick:g}".replace("-", "−") for tick in ticks])
        left.minorticks_off()
        left.set(xlim=(0, self.shown + 1), ylim=(-5, 5), xlabel="Simulated study")
        left.set_ylabel("Treated − control (g)\naxis squeezed beyond ±1")
        left.set_title("Coloured: excludes 0. Dashed: truth")
        right.axhline(80, color=colors.muted, linestyle=":")
        (self.curve,) = right.plot([], [], color=colors.fit)
        (self.chosen,) = right.plot([], [], "o", color=colors.fit, markersize=10)
        right.set(xlim=(0, 83), ylim=(0, 105), xlabel="Litters per group", ylabel="Power (%)")
        right.set(title=f"{EXPERIMENTS:,} studies of each size")
        return [self.intervals, self.truth, self.curve, self.chosen]

    def update(self, litters: int, pups: int, loss: float, litter_sd: float) -> str:
        sd = np.sqrt(litter_sd**2 + self.pup_sd**2 / pups)
        found = np.abs(self.errors - loss / sd) > self.margins
        power = 100 * found.mean(axis=0)
        column = litters - self.sizes[0]
        self.curve.set_data(self.sizes, power)
        self.chosen.set_data([litters], [power[column]])

        estimates, margins = sd * self.errors[:, column] - loss, sd * self.margins[:, column]
        self.intervals.set_segments(
            [
                [(i + 1, estimates[i] - margins[i]), (i + 1, estimates[i] + margins[i])]
                for i in range(self.shown)
            ]
        )
        self.intervals.set_color(
            [colors.fit if hit else colors.muted for hit in found[: self.shown, column]]
        )
        self.truth.set_ydata([-loss, -loss])
        meaning = "the power" if loss else "all false positives"
        return (
            f"{power[column]:.0f}% of studies exclude zero ({meaning}). "
            f"A typical interval is ±{np.median(margins):.2f} g."
        )
