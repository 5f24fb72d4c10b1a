"""Explorers for lesson 4, regression and the bootstrap."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from scipy import special

from course_lib.explorers import Choice, Explorer, Slider
from course_lib.plots import colors

INTERCEPT, SLOPE = 2.0, 0.6  # the truth behind every explorer here


def practice_points() -> tuple[np.ndarray, np.ndarray]:
    """Return the ten synthetic points of the lesson's section 2."""
    x = np.arange(1.0, 11.0)
    return x, INTERCEPT + SLOPE * x + np.random.default_rng(6).normal(0, 1, size=10)


class _Line:
    """The least-squares line of each data set along the last axis."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.n = y.shape[-1]
        self.centre = x.mean(axis=-1)
        across = x - x.mean(axis=-1, keepdims=True)
        up = y - y.mean(axis=-1, keepdims=True)
        self.spread = np.vecdot(across, across)
        self.slope = np.vecdot(across, up) / self.spread
        self.intercept = y.mean(axis=-1) - self.slope * self.centre
        self.rss = np.vecdot(up, up) - self.slope**2 * self.spread
        # The half-width of a 95% interval for anything whose SE equals the residual SD.
        self.reach = special.stdtrit(self.n - 2, 0.975) * np.sqrt(self.rss / (self.n - 2))

    def at(self, x: Any) -> Any:
        return self.intercept + self.slope * x

    def leverage(self, x: Any) -> Any:
        return 1 / self.n + (x - self.centre) ** 2 / self.spread


def _residual_panel(ax: Axes, xlim: tuple[float, float], height: float) -> None:
    ax.axhline(0, color=colors.fit)
    ax.set(xlim=xlim, ylim=(-height, height), xlabel="x", ylabel="Residual", title="Residuals")


class LineByHand(Explorer):
    """A line to steer, with each residual drawn as a square, and a map of their total area."""

    name = "line_by_hand"
    alt = (
        "Left: ten points, a line, and a square on each residual. Right: a contour map of the "
        "total area of the squares, with a dot at the chosen slope and intercept."
    )
    controls = [
        Slider("slope", -0.2, 1.4, value=0.1, step=0.02),
        Slider("intercept", -2.0, 6.0, value=4.0, step=0.1),
    ]

    def setup(self, figure: Figure) -> Iterable[Any]:
        self.x, self.y = practice_points()
        self.lowest = _Line(self.x, self.y).rss
        left, right = figure.subplots(1, 2, width_ratios=[5, 4])
        self.squares = PolyCollection([], facecolor=(colors.fit, 0.2), edgecolor=colors.fit)
        left.add_collection(self.squares)
        # Unseen points, which earn an arrowhead for each square that outgrows the axes.
        (self.corners,) = left.plot([], [], "o", color=colors.fit, markersize=0)
        (self.line,) = left.plot([], [], color=colors.fit)
        (points,) = left.plot(self.x, self.y, "o", color=colors.data)
        left.set(xlim=(-2, 14), ylim=(0, 11), aspect="equal")
        left.set(xlabel="x", ylabel="y", title="Ten synthetic points")
        slopes, intercepts = np.meshgrid(np.linspace(-0.25, 1.45, 150), np.linspace(-2.3, 6.3, 150))
        rss = ((self.y - (intercepts[..., None] + slopes[..., None] * self.x)) ** 2).sum(axis=-1)
        levels = self.lowest * np.array([1.2, 2, 4, 10, 30])
        right.contour(slopes, intercepts, rss, levels, colors=colors.muted)
        right.set(xlabel="Slope", ylabel="Intercept", title="Contours of the total area")
        right.set_xticks([0, 0.5, 1])
        (self.place,) = right.plot([], [], "o", color=colors.fit, markersize=10)
        return [self.squares, self.corners, self.line, points, self.place]

    def update(self, slope: float, intercept: float) -> str:
        residuals = self.y - (intercept + slope * self.x)
        # Each square opens away from the line, so that the line does not cut through it.
        self.squares.set_verts(
            [
                [(x, y), (x, y - e), (x - e, y - e), (x - e, y)]
                for x, y, e in zip(self.x, self.y, residuals, strict=True)
            ]
        )
        self.corners.set_data(self.x - residuals, self.y - residuals)
        ends = np.array([-2, 14])
        self.line.set_data(ends, intercept + slope * ends)
        self.place.set_data([slope], [intercept])
        rss = residuals @ residuals
        return f"The squares add up to {rss:.1f}, which is {rss / self.lowest:.2f} times the least."


class OutlierLeverage(Explorer):
    """One extra point, the line that it pulls, and the residual that it leaves."""

    name = "outlier_leverage"
    alt = "Left: one stray point tilts the line through ten others. Right: the residuals."
    controls = [
        Slider("x", 0.0, 40.0, value=5.5, step=0.5, label="x of the stray point"),
        Slider("offset", -10.0, 10.0, value=8.0, step=0.5, label="its offset in y"),
    ]

    def setup(self, figure: Figure) -> Iterable[Any]:
        self.x, self.y = practice_points()
        self.before = _Line(self.x, self.y)
        self.ends = np.array([-1, 42])
        left, right = figure.subplots(1, 2)
        left.plot(self.ends, self.before.at(self.ends), ":", color=colors.data, label="without it")
        left.plot(self.x, self.y, "o", color=colors.data)
        (self.line,) = left.plot([], [], color=colors.fit, label="with it")
        (self.stray,) = left.plot([], [], "D", color=colors.second, markersize=10)
        left.set(xlim=self.ends, ylim=(-10, 40), xlabel="x", ylabel="y")
        left.set_title("Synthetic points and a stray (◆)")
        left.legend(loc="upper left")
        _residual_panel(right, (-1, 42), 11)
        (self.residuals,) = right.plot([], [], "o", color=colors.data)
        (self.stray_residual,) = right.plot([], [], "D", color=colors.second, markersize=10)
        return [self.line, self.stray, self.residuals, self.stray_residual]

    def update(self, x: float, offset: float) -> str:
        y = self.before.at(x) + offset
        after = _Line(np.append(self.x, x), np.append(self.y, y))
        self.line.set_data(self.ends, after.at(self.ends))
        self.stray.set_data([x], [y])
        self.residuals.set_data(self.x, self.y - after.at(self.x))
        self.stray_residual.set_data([x], [y - after.at(x)])
        return (
            f"Leverage {after.leverage(x):.2f}, residual {y - after.at(x):z.1f}. "
            f"The slope is {after.slope:.2f} with the stray and {self.before.slope:.2f} without."
        )


class BrokenAssumptions(Explorer):
    """One flaw at a time: how it looks in one experiment, and what it costs over many."""

    name = "broken_assumptions"
    alt = (
        "Three panels: flawed data with their fitted line, the residuals, and a histogram of the "
        "slopes from 2000 such experiments around the true slope."
    )
    controls = [
        Choice("flaw", ["bend", "fan", "drift", "skew", "noisy x"], value="fan"),
        Slider("strength", 0.0, 1.0, value=0.5, step=0.05),
        Slider("run", 1, 20, label="experiment shown"),
    ]
    x = np.linspace(0, 10, 60)
    ends = np.array([-3, 13])
    edges = np.linspace(0.1, 1.1, 81)

    def setup(self, figure: Figure) -> Iterable[Any]:
        self.noise = np.random.default_rng(self.seed).normal(size=(2000, self.x.size))
        left, middle, right = figure.subplots(1, 3)
        (self.points,) = left.plot([], [], "o", color=colors.data, markersize=4)
        (self.line,) = left.plot([], [], color=colors.fit)
        left.set(xlim=self.ends, ylim=(-2, 14), xlabel="x", ylabel="y", title="Synthetic data")
        _residual_panel(middle, (-3, 13), 6)
        (self.residuals,) = middle.plot([], [], "o", color=colors.data, markersize=4)
        self.pile = right.stairs(np.zeros(80), self.edges, fill=True, color=colors.fit)
        truth = right.axvline(SLOPE, color=colors.truth, linestyle="--")
        right.set(xlim=self.edges[[0, -1]], ylim=(0, 300), title="2000 experiments")
        right.set(xlabel="Fitted slope (dashed: true)", ylabel="Experiments")
        return [self.points, self.line, self.residuals, self.pile, truth]

    def experiments(self, flaw: str, strength: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the recorded x and y, a row per experiment. Errors keep an overall SD of 1."""
        x, errors, curve = self.x, self.noise, INTERCEPT + SLOPE * self.x
        if flaw == "bend":
            curve = curve + strength * 0.15 * (9 - (x - 5) ** 2)
        elif flaw == "fan":
            sd = np.exp(0.35 * strength * x)
            errors = errors * (sd / np.sqrt(np.mean(sd**2)))
        elif flaw == "drift":
            apart = np.abs(np.subtract.outer(np.arange(x.size), np.arange(x.size)))
            errors = errors @ np.linalg.cholesky((0.9 * strength) ** apart).T
        elif flaw == "skew" and strength > 0:  # a lognormal, moved to mean 0 and SD 1
            errors = np.expm1(strength * errors - strength**2 / 2) / np.sqrt(np.expm1(strength**2))
        elif flaw == "noisy x":  # borrowing another experiment's noise keeps it independent
            x = x + 2 * strength * errors[::-1]
        return x, curve + errors

    def update(self, flaw: str, strength: float, run: int) -> str:
        all_x, all_y = self.experiments(flaw, strength)
        lines = _Line(all_x, all_y)
        x, y = np.broadcast_to(all_x, all_y.shape)[run - 1], all_y[run - 1]
        shown = _Line(x, y)
        self.points.set_data(x, y)
        self.line.set_data(self.ends, shown.at(self.ends))
        self.residuals.set_data(x, y - shown.at(x))
        self.pile.set_data(np.histogram(lines.slope, self.edges)[0])
        reading = f"Slope {shown.slope:.3f} here, {lines.slope.mean():.2f} on average."
        if flaw == "bend" and strength > 0:
            first, last = SLOPE + 1.5 * strength, SLOPE - 1.5 * strength
            return f"{reading} But the true slope runs from {first:.1f} to {last:z.1f}."
        caught = np.abs(lines.slope - SLOPE) < lines.reach / np.sqrt(lines.spread)
        return f"{reading} {caught.mean():.0%} of the 95% intervals catch the true {SLOPE}."


class TwoBands(Explorer):
    """The confidence band closes on the line as data are added. The prediction band does not."""

    name = "two_bands"
    alt = "A fitted line in a narrow confidence band, inside a wide prediction band."
    controls = [
        Slider("n", values=[5, 10, 25, 50, 100, 200, 400, 800, 1600], value=10, label="points, n"),
        Slider("x", 0.0, 20.0, value=5.0, step=0.5, label="read off at x"),
    ]
    seed = 37  # a run whose residual SD is near the true 1 at every n
    grid = np.linspace(-0.5, 20.5, 43)

    def setup(self, figure: Figure) -> Iterable[Any]:
        ax = figure.subplots()
        self.outer = ax.fill([0], [0], color=colors.second, alpha=0.2, label="prediction band")[0]
        (self.points,) = ax.plot([], [], "o", color=colors.data)
        self.inner = ax.fill([0], [0], color=colors.fit, alpha=0.5, label="confidence band")[0]
        (truth,) = ax.plot(
            self.grid, INTERCEPT + SLOPE * self.grid, "--", color=colors.truth, lw=1, label="truth"
        )
        (self.line,) = ax.plot([], [], color=colors.fit, lw=1.5, label="fitted line")
        (self.ruler,) = ax.plot([], [], "_-", color=colors.truth, ms=12, label="both, at your x")
        ax.set(xlim=self.grid[[0, -1]], ylim=(-4, 24), xlabel="x", ylabel="y (synthetic)")
        ax.legend(loc="upper left", ncols=2)
        return [self.outer, self.points, self.inner, self.line, truth, self.ruler]

    def update(self, n: int, x: float) -> str:
        known = np.linspace(0, 10, n)
        y = INTERCEPT + SLOPE * known + self.rng.normal(size=n)
        line = _Line(known, y)
        self.points.set(data=(known, y), markersize=np.clip(60 / np.sqrt(n), 1.5, 6))
        self.line.set_data(self.grid, line.at(self.grid))
        for band, own_noise in [(self.inner, 0), (self.outer, 1)]:
            reach = line.reach * np.sqrt(own_noise + line.leverage(self.grid))
            outline = np.r_[line.at(self.grid) - reach, (line.at(self.grid) + reach)[::-1]]
            band.set_xy(np.c_[np.r_[self.grid, self.grid[::-1]], outline])
        mean, single = line.reach * np.sqrt(line.leverage(x) + np.array([0, 1]))
        self.ruler.set_data([x] * 4, line.at(x) + np.array([-single, -mean, mean, single]))
        return (
            f"At x = {x:g} the line gives {line.at(x):.2f}: ± {mean:.2f} for the mean, "
            f"± {single:.2f} for one new point."
        )
