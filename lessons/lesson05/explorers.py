"""Explorers for lesson 5, nonlinear least squares."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy import special

from course_lib import fit_curve, load
from course_lib.explorers import Choice, Explorer, Slider
from course_lib.plots import colors

from .curves import dose_response, michaelis_menten


def _scaled_fits(shapes: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best multiplier for each row of `shapes`, and the residual sum of squares it leaves."""
    overlap = y @ shapes.T
    scales = overlap / np.sum(shapes**2, axis=1)
    return scales, np.sum(y**2, axis=-1, keepdims=True) - scales * overlap


class NoiseAndScale(Explorer):
    """A power law fitted to y and to log y, under noise that adds or multiplies."""

    name = "noise_and_scale"
    alt = "A noisy power law on raw and log axes, and the exponents that two ways of fitting give."
    controls = [
        Choice("noise", ["additive", "multiplicative"], label="kind of noise"),
        Slider("percent", 5, 30, value=15, step=5, label="noise at mid-range (%)"),
        Slider("run", 1, 20, label="simulation run"),
    ]
    exponent = 0.55
    x = np.geomspace(2, 1000, 40)
    candidates = np.linspace(0.1, 1.1, 51)
    edges = np.linspace(0.4, 0.8, 51)

    def setup(self, figure: Figure) -> Iterable[Any]:
        self.truth = self.x**self.exponent
        self.shapes = self.x ** self.candidates[:, None]
        raw, log, repeats = figure.subplots(1, 3)
        raw.set(xlim=(-30, 1030), ylim=(-5, 80), xlabel="x", ylabel="y", title="Raw axes")
        log.set(xscale="log", yscale="log", xlim=(1.5, 1300), ylim=(0.1, 120))
        log.set(xlabel="x", title="Log axes")
        self.points, self.raw_fits, self.log_fits = [], [], []
        for ax in (raw, log):
            self.points += ax.plot([], [], "o", color=colors.data, markersize=4)
            self.raw_fits += ax.plot([], [], color=colors.fit, label="raw fit")
            self.log_fits += ax.plot([], [], color=colors.second, label="log fit")
        raw.legend(loc="upper left")
        self.piles = [
            repeats.stairs(np.zeros(50), self.edges, color=colour, lw=2)
            for colour in (colors.fit, colors.second)
        ]
        repeats.axvline(self.exponent, color=colors.truth, linestyle="--")
        repeats.set(xlim=(0.39, 0.81), ylim=(0, 1.1), yticks=[])
        repeats.set_xticks([0.4, 0.5, 0.6, 0.7, 0.8], ["≤0.4", "0.5", "0.6", "0.7", "≥0.8"])
        repeats.set(xlabel="Fitted exponent", title="200 experiments")
        return [*self.points, *self.raw_fits, *self.log_fits, *self.piles]

    def update(self, noise: str, percent: int, run: int) -> str:
        errors = self.rng.normal(0, percent / 100, size=(200, len(self.x)))
        middle = np.sqrt(self.truth[0] * self.truth[-1])
        y = self.truth + middle * errors if noise == "additive" else self.truth * np.exp(errors)

        exponents, shown = self._raw_exponents(y), run - 1
        shape = self.x ** exponents[shown]
        scale, _ = _scaled_fits(shape[None], y[shown])
        intercepts, slopes = self._lines_through_logs(y)
        for points, raw, log in zip(self.points, self.raw_fits, self.log_fits, strict=True):
            points.set_data(self.x, y[shown])
            raw.set_data(self.x, scale * shape)
            log.set_data(self.x, np.exp(intercepts[shown]) * self.x ** slopes[shown])
        pooled = np.clip([exponents, slopes], *self.edges[[0, -1]])
        heights = np.array([np.histogram(each, self.edges)[0] for each in pooled])
        for pile, height in zip(self.piles, heights, strict=True):
            pile.set_data(height / heights.max())

        lost = np.sum(y[shown] <= 0)
        return (
            f"Exponent: raw {exponents[shown]:.3f}, log {slopes[shown]:.3f}"
            + (f" ({lost} left out)" if lost else "")
            + f". SD of 200: raw {exponents.std(ddof=1):.3f}, log {slopes.std(ddof=1):.3f}."
        )

    def _raw_exponents(self, y: np.ndarray) -> np.ndarray:
        """Each experiment's best exponent: a coarse grid's best, refined by a parabola."""
        _, rss = _scaled_fits(self.shapes, y)
        best = rss[:, 1:-1].argmin(axis=1) + 1
        before, at, after = (rss[np.arange(len(y)), best + k] for k in (-1, 0, 1))
        spacing = self.candidates[1] - self.candidates[0]
        return self.candidates[best] + spacing / 2 * (before - after) / (before - 2 * at + after)

    def _lines_through_logs(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each experiment's intercept and slope, from those of its points that have a log."""
        log_y = np.log(np.where(y > 0, y, np.nan))
        log_x = np.where(y > 0, np.log(self.x), np.nan)
        centred = log_x - np.nanmean(log_x, axis=1, keepdims=True)
        slopes = np.nansum(centred * log_y, axis=1) / np.nansum(centred**2, axis=1)
        return np.nanmean(log_y - slopes[:, None] * log_x, axis=1), slopes


class OptimiserPath(Explorer):
    """Gauss-Newton steps across the map of the enzyme's residual sum of squares."""

    name = "optimiser_path"
    alt = "Left: a search crossing a map of RSS. Right: the data, and the curve so far."
    controls = [
        Slider("vmax", 25, 400, value=100, step=25, label="starting Vmax"),
        Slider(
            "km",
            values=[0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0],
            value=0.01,
            label="starting Km",
        ),
        Slider("steps", 0, 30, value=1, label="steps taken"),
        Choice("bounds", ["none", "Km > 0"], label="bounds"),
    ]

    def setup(self, figure: Figure) -> Iterable[Any]:
        treated = load("puromycin").query("state == 'treated'")
        self.x = treated["substrate_ppm"].to_numpy()
        self.y = treated["rate_cpm_per_min"].to_numpy()
        best = fit_curve("michaelis_menten", self.x, self.y).params.to_numpy()
        self.lowest = self._rss(best)

        left, right = figure.subplots(1, 2)
        kms = 0.01 * np.sinh(np.linspace(-5.7, 5.7, 400))
        vmaxes = np.linspace(-50, 420, 120)
        curves = michaelis_menten(self.x, vmaxes[:, None, None], kms[:, None])
        heights = np.log10(np.sum((self.y - curves) ** 2, axis=2))
        levels = np.linspace(3, 5.6, 14)
        left.contourf(kms, vmaxes, heights, levels, cmap="Blues_r", extend="max", alpha=0.75)
        left.contour(kms, vmaxes, heights, levels, colors=colors.data, linewidths=0.6)
        left.set_xscale("asinh", linear_width=0.01)
        left.set_xticks([-1, -0.1, 0, 0.1, 1], ["−1", "−0.1", "0", "0.1", "1"])
        left.minorticks_off()
        left.set(xlim=kms[[0, -1]], ylim=vmaxes[[0, -1]], title="RSS (darker is lower; + is best)")
        left.set(xlabel="Km (ppm)", ylabel="Vmax (counts/min per min)")
        left.plot(best[1], best[0], "+", color="white", markersize=14, markeredgewidth=2)
        self.forbidden = left.axvspan(kms[0], 0, facecolor=(1, 1, 1, 0.6), hatch="//", lw=0)
        self.forbidden.set_edgecolor(colors.muted)
        (self.trail,) = left.plot([], [], "o-", color=colors.fit, markersize=4)
        (self.here,) = left.plot([], [], "o", color=colors.fit, markersize=10, mec=colors.truth)

        right.plot(self.x, self.y, "o", color=colors.data, label="measured")
        (self.first,) = right.plot([], [], color=colors.muted, label="start")
        (self.curve,) = right.plot([], [], color=colors.fit, label="now")
        right.set(xlim=(0, 1.15), ylim=(-50, 330))
        right.set(xlabel="Substrate (ppm)", ylabel="Rate (counts/min per min)")
        right.legend(loc="upper right", ncols=3, columnspacing=0.8, handlelength=1)
        self.grid = np.linspace(0.001, 1.15, 300)
        return [self.forbidden, self.trail, self.here, self.first, self.curve]

    def update(self, vmax: int, km: float, steps: int, bounds: str) -> str:
        path = [np.array([vmax, km], dtype=float)]
        for _ in range(steps):
            path.append(self._step(path[-1], bounded=bounds != "none"))
        vmaxes, kms = np.transpose(path)
        self.forbidden.set_visible(bounds != "none")
        self.trail.set_data(kms, vmaxes)
        self.here.set_data(kms[-1:], vmaxes[-1:])
        self.first.set_data(self.grid, michaelis_menten(self.grid, *path[0]))
        self.curve.set_data(self.grid, michaelis_menten(self.grid, *path[-1]))

        rss = self._rss(path[-1])
        if abs(kms[-1]) > 10:
            return f"Step {steps}: Vmax and Km have run off the map together. RSS = {rss:,.0f}."
        if rss < 1.0001 * self.lowest:
            verdict = "This is the best fit."
        elif self._rss(self._step(path[-1], bounded=bounds != "none")) > 0.9999 * rss:
            verdict = "Stuck, far from the best fit."
        else:
            verdict = "Still going down."
        place = f"Vmax = {vmaxes[-1]:.1f}, Km = {kms[-1]:.4f}, RSS = {rss:,.0f}"
        return f"Step {steps}: {place}. {verdict}"

    def _rss(self, point: np.ndarray) -> float:
        return float(np.sum((self.y - michaelis_menten(self.x, *point)) ** 2))

    def _step(self, point: np.ndarray, bounded: bool) -> np.ndarray:
        """Take a Gauss-Newton step, halved until it lands somewhere lower that is allowed."""
        vmax, km = point
        shape = self.x / (km + self.x)
        slopes = np.column_stack([shape, -vmax * shape / (km + self.x)])
        step = np.linalg.lstsq(slopes, self.y - vmax * shape)[0]
        tries = point + step * 0.5 ** np.arange(20)[:, None]
        rss = np.sum((self.y - michaelis_menten(self.x, tries[:, :1], tries[:, 1:])) ** 2, axis=1)
        good = (rss < self._rss(point)) & ((tries[:, 1] > 0) | (not bounded))
        return tries[good.argmax()] if good.any() else point


class HighestDose(Explorer):
    """A simulated dilution series, and every Michaelis-Menten curve that it allows."""

    name = "highest_dose"
    alt = "Left: twelve rates and a fan of curves that fit them. Right: the profile of Km."
    controls = [
        Slider(
            "highest",
            values=[0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000],
            value=5,
            label="highest dose ÷ Km",
        ),
        Slider("replicates", values=[2, 4, 8, 16], value=2, label="tubes at each dose"),
        Slider("run", 1, 20, label="simulation run"),
    ]
    seed = 4
    vmax = 100.0
    kms = np.geomspace(1e-3, 1e3, 1201)
    grid = np.geomspace(0.002, 1500, 80)

    def setup(self, figure: Figure) -> Iterable[Any]:
        left, right = figure.subplots(1, 2)
        self.fan = LineCollection([], colors=colors.fit, alpha=0.5, lw=1, label="curves that fit")
        left.add_collection(self.fan)
        truth = michaelis_menten(self.grid, self.vmax, 1)
        left.plot(self.grid, truth, "--", color=colors.truth, label="truth")
        (self.points,) = left.plot([], [], "o", color=colors.data, ms=5, label="simulated")
        left.set(xscale="log", xlim=self.grid[[0, -1]], ylim=(-8, 200))
        left.set(xlabel="Substrate ÷ true Km", ylabel="Rate (% of true Vmax)")
        left.legend(loc="upper left")
        (self.profile,) = right.plot([], [], color=colors.fit)
        right.axhline(1, color=colors.second)
        right.axvline(1, color=colors.truth, linestyle="--")
        right.set(xscale="log", xlim=(0.01, 100), ylim=(0, 4), title="Profile (95% cut-off at 1)")
        right.set(xlabel="Km ÷ true Km", ylabel="Rise in RSS ÷ allowed rise")
        return [self.fan, self.points, self.profile]

    def update(self, highest: float, replicates: int, run: int) -> str:
        x = np.tile(highest / 2.0 ** np.arange(6), replicates)
        truth = michaelis_menten(x, self.vmax, 1)
        # Noise follows the largest rate, so low doses are not handicapped by a weak signal as well.
        y = np.random.default_rng([self.seed, run]).normal(truth, 0.05 * truth.max())
        vmaxes, rss = _scaled_fits(michaelis_menten(x, 1, self.kms[:, None]), y)
        df = len(x) - 2
        rise = (rss / rss.min() - 1) * df / special.stdtrit(df, 0.975) ** 2
        allowed = np.flatnonzero(rise <= 1)
        drawn = allowed[np.linspace(0, len(allowed) - 1, 12).astype(int), None]
        curves = michaelis_menten(self.grid, vmaxes[drawn], self.kms[drawn])
        self.fan.set_segments([np.column_stack([self.grid, curve]) for curve in curves])
        self.points.set_data(x, y)
        self.profile.set_data(self.kms, rise)

        lower, upper = self.kms[allowed[[0, -1]]]
        if allowed[-1] == len(self.kms) - 1:
            interval = f"above {lower:.2f}, with no upper limit"
        elif allowed[0] == 0:
            interval = f"below {upper:.2f}, with no lower limit"
        else:
            interval = f"{lower:.2f} to {upper:.2f} ({upper / lower:.1f}-fold)"
        return f"The true Km is 1. The 95% interval from {len(x)} tubes: {interval}."


class DoseResponseKnobs(Explorer):
    """The four parameters of a dose-response curve, set by hand over the ryegrass roots."""

    name = "dose_response_knobs"
    alt = "Root lengths falling with dose, and an S-shaped curve set by four sliders."
    controls = [
        Slider("bottom", -1.0, 4.0, value=2.0, step=0.1, label="bottom (cm)"),
        Slider("top", 5.0, 10.0, value=6.5, step=0.1, label="top (cm)"),
        Slider("ec50", 0.5, 15.0, value=8.0, step=0.1, label="ec50 (mM)"),
        Slider("hill", -8.0, 3.0, value=-1.0, step=0.2, label="hill"),
    ]

    def setup(self, figure: Figure) -> Iterable[Any]:
        roots = load("ryegrass")
        self.x, self.y = roots["ferulic_acid_mM"].to_numpy(), roots["root_length_cm"].to_numpy()
        self.lowest = np.sum(fit_curve("dose_response", self.x, self.y).residuals ** 2)
        self.grid = np.r_[np.linspace(0, 0.5, 40, endpoint=False), np.geomspace(0.5, 50, 120)]
        ax = figure.subplots()
        self.misses = LineCollection([], colors=colors.muted, lw=1)
        ax.add_collection(self.misses)
        ax.plot(self.x, self.y, "o", color=colors.data, label="measured")
        (self.curve,) = ax.plot([], [], color=colors.fit, label="your curve")
        (self.halfway,) = ax.plot([], [], "D", color=colors.fit, ms=9, label="halfway, at ec50")
        ax.set_xscale("symlog", linthresh=0.5, linscale=0.4)
        ax.set_xticks([0, 1, 3, 10, 30], ["0", "1", "3", "10", "30"])
        ax.minorticks_off()
        ax.set(xlim=(-0.1, 50), ylim=(-1.3, 10.3))
        ax.set(xlabel="Ferulic acid (mM)", ylabel="Root length (cm)")
        figure.legend(loc="outside upper center", ncols=3)
        return [self.misses, self.curve, self.halfway]

    def update(self, bottom: float, top: float, ec50: float, hill: float) -> str:
        with np.errstate(divide="ignore"):  # ec50 / 0 is infinite, which gives the right plateau
            curve, fitted = (dose_response(x, bottom, top, ec50, hill) for x in (self.grid, self.x))
        self.curve.set_data(self.grid, curve)
        self.halfway.set_data([ec50], [(bottom + top) / 2])
        ends = zip(self.x, self.y, fitted, strict=True)
        self.misses.set_segments([[(x, seen), (x, guess)] for x, seen, guess in ends])
        rss = np.sum((self.y - fitted) ** 2)
        return f"Your RSS is {rss:.1f} cm². The lowest possible is {self.lowest:.1f}."
