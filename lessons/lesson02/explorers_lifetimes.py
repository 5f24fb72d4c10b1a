"""Explorers for the second part of lesson 2: lifetimes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import linalg, special, stats

from course_lib import load
from course_lib.explorers import Explorer, Slider
from course_lib.plots import colors, plot_ecdf

from .explorers import separate_lines

MEAN_LIFETIME = 380.0


class StepsAndHazard(Explorer):
    """A catastrophe that needs several steps in turn, with the mean lifetime held fixed."""

    name = "steps_and_hazard"
    alt = "Ten lifetimes divided into their steps, the density of lifetimes, and the hazard by age."
    size = (10, 3.4)
    controls = [
        Slider("steps", 1, 8, value=2, label="steps to catastrophe"),
        Slider("slower", values=[1, 2, 3, 5, 10, 20, 50], label="first step, times slower"),
    ]
    ages = np.arange(0, 1201, 10)

    def setup(self, figure: Figure) -> Iterable[Any]:
        lives, density, hazard = figure.subplots(1, 3, sharex=True)
        (self.lives,) = lives.plot([], [], color=colors.data)
        (self.ticks,) = lives.plot([], [], "|", color=colors.truth, markersize=9, mew=1.5)
        (self.ends,) = lives.plot([], [], "X", color=colors.fit, markersize=9)
        lives.set(xlim=(0, 1200), ylim=(0.3, 10.7), yticks=[], xlabel="Age (s)")
        lives.set(ylabel="Simulated microtubules", title="Steps (|), catastrophe (×)")
        one_step = np.exp(-self.ages / MEAN_LIFETIME) / MEAN_LIFETIME
        density.plot(self.ages, one_step, color=colors.second, lw=5, label="one step")
        (self.density,) = density.plot([], [], color=colors.fit, label="your model")
        density.set(ylim=(0, 0.0042), xlabel="Lifetime (s)", ylabel="Density (per s)")
        density.legend(loc="upper right")
        hazard.axhline(1 / MEAN_LIFETIME, color=colors.second, lw=5)
        (self.hazard,) = hazard.plot([], [], color=colors.fit)
        hazard.set(ylim=(0, 0.016), xlabel="Age (s)", ylabel="Hazard (per s)")
        hazard.set_yticks([0, 0.005, 0.01, 0.015])
        return [self.lives, self.ticks, self.ends, self.density, self.hazard]

    def update(self, steps: int, slower: int) -> str:
        waits = np.r_[slower, np.ones(steps - 1)]
        waits *= MEAN_LIFETIME / waits.sum()
        rows = np.arange(1, 11)
        times = np.cumsum(self.rng.exponential(size=(steps, 10)) * waits[:, None], axis=0)
        self.lives.set_data(*separate_lines(np.zeros(10), times[-1], rows))
        self.ticks.set_data(times[:-1].ravel(), np.tile(rows, steps - 1))
        self.ends.set_data(times[-1], rows)

        # Follow the share of microtubules that wait at each step, from one age to the next.
        flow = np.diag(-1 / waits) + np.diag(1 / waits[:-1], k=1)
        advance = linalg.expm(flow * self.ages[1])
        waiting = np.zeros((len(self.ages), steps))
        waiting[0, 0] = 1
        for i in range(1, len(self.ages)):
            waiting[i] = waiting[i - 1] @ advance
        density = waiting[:, -1] / waits[-1]
        hazard = density / waiting.sum(axis=1)
        self.density.set_data(self.ages, density)
        self.hazard.set_data(self.ages, hazard)
        young, old = np.interp([30, 600], self.ages, hazard)
        reading = f"Hazard per s: {young:.4f} at 30 s, {old:.4f} at 600 s."
        if steps == 1 and slower > 1:
            return f"{reading} Add a step: one alone cannot be slower."
        return f"{reading} As variable as {MEAN_LIFETIME**2 / (waits**2).sum():.1f} equal steps."


class GammaByHand(Explorer):
    """One gamma distribution, seen as a density, as a CDF and as a point on the NLL map."""

    name = "gamma_by_hand"
    alt = "A gamma over a histogram and an ECDF, and its place in a long, tilted valley of NLL."
    size = (10, 3.4)
    controls = [
        Slider("shape", 1.0, 5.0, value=1.0, step=0.05),
        Slider("rate", 0.001, 0.014, value=0.0026, step=0.0001, label="rate (per s)"),
    ]
    ages = np.linspace(0, 1400, 141)

    def setup(self, figure: Figure) -> Iterable[Any]:
        table = load("microtubule_lifetimes")
        times = table.loc[table["tubulin_uM"] == 12, "lifetime_s"].to_numpy()
        self.n, self.mean, self.mean_log = len(times), times.mean(), np.log(times).mean()
        best_shape, _, best_scale = stats.gamma.fit(times, floc=0)
        self.lowest = self.nll(best_shape, 1 / best_scale)

        bars, stairs, valley = figure.subplots(1, 3)
        bars.hist(
            times, np.arange(0, 1426, 75).tolist(), density=True, color=colors.data, alpha=0.5
        )
        (self.density,) = bars.plot([], [], color=colors.fit)
        bars.set(xlim=(0, 1400), ylim=(0, 0.004), yticks=[0, 0.002, 0.004])
        bars.set(xlabel="Lifetime (s)", ylabel="Density (per s)", title="Synthetic stand-in")
        plot_ecdf(stairs, times)
        (self.cdf,) = stairs.plot([], [], color=colors.fit)
        stairs.set(xlim=(0, 1400), ylim=(0, 1.03), title="ECDF and CDF")
        stairs.set(xlabel="Lifetime (s)", ylabel="Share collapsed")
        shapes, rates = np.meshgrid(np.linspace(0.8, 5.2, 150), np.linspace(0.0005, 0.0145, 150))
        rise = self.nll(shapes, rates) - self.lowest
        lines = valley.contour(
            shapes, rates, rise, [3, 30, 300], colors=colors.muted, linewidths=1.3
        )
        valley.clabel(lines, [30, 300], fmt="%g", colors=colors.truth, fontsize=10)
        valley.plot(best_shape, 1 / best_scale, "+", color=colors.truth)
        arrow = {"arrowstyle": "-", "color": colors.truth, "lw": 0.8, "shrinkB": 5}
        valley.annotate(
            "within 3", (best_shape, 1 / best_scale), (2.0, 0.0012), size=10, arrowprops=arrow
        )
        (self.point,) = valley.plot([], [], "o", color=colors.fit, markersize=8)
        valley.set(xlabel="Shape", ylabel="Rate (per s)", title="NLL above its minimum")
        valley.set(xticks=range(1, 6), yticks=[0.004, 0.008, 0.012])
        return [self.density, self.cdf, self.point]

    def nll(self, shape: Any, rate: Any) -> Any:
        """Return the gamma NLL, which needs only n, the mean and the mean of the logs."""
        each = shape * np.log(rate) + (shape - 1) * self.mean_log - rate * self.mean
        return -self.n * (each - special.gammaln(shape))

    def update(self, shape: float, rate: float) -> str:
        self.density.set_data(self.ages, stats.gamma.pdf(self.ages, shape, scale=1 / rate))
        self.cdf.set_data(self.ages, special.gammainc(shape, rate * self.ages))
        self.point.set_data([shape], [rate])
        nll = self.nll(shape, rate)
        return (
            f"NLL {nll:.1f}, which is {nll - self.lowest:.1f} above the minimum. "
            f"Mean lifetime: model {shape / rate:.0f} s, data {self.mean:.0f} s."
        )


class MovieEnd(Explorer):
    """Three estimates of a mean lifetime, when the movie ends before some microtubules do."""

    name = "movie_end"
    alt = "Lifetimes cut short by the end of a movie, and three estimates of their mean."
    size = (10, 3.6)
    seed = 3
    lengths = np.arange(100, 2001, 50)
    controls = [
        Slider("end", values=lengths, value=2000, label="movie length (s)"),
        Slider("run", 1, 20, label="simulation run"),
    ]

    def setup(self, figure: Figure) -> Iterable[Any]:
        left, right = figure.subplots(1, 2)
        (self.unseen,) = left.plot([], [], ":", color=colors.muted, lw=1.5)
        (self.seen,) = left.plot([], [], color=colors.data)
        (self.events,) = left.plot([], [], "X", color=colors.data, ms=7, label="catastrophe")
        (self.cut,) = left.plot([], [], "o", color=colors.data, mfc="white", label="censored")
        left.set(xlim=(0, 2250), ylim=(0, 21), yticks=[], title="20 of 1000 simulated lifetimes")
        left.set(xlabel="Age (s)", ylabel="Microtubules")
        right.axhline(MEAN_LIFETIME, color=colors.truth, linestyle="--", lw=1.5, label="truth")
        styles = [
            ("censored likelihood", colors.fit, "-"),
            ("count as catastrophes", colors.second, "-."),
            ("drop them", colors.third, ":"),
        ]
        self.curves = [
            right.plot([], [], color=colour, linestyle=dashes, label=label)[0]
            for label, colour, dashes in styles
        ]
        right.set(xlim=(0, 2050), ylim=(0, 600), title="Estimates from all 1000")
        right.set(xlabel="Movie length (s)", ylabel="Mean lifetime (s)")
        right.legend(loc="lower right", bbox_to_anchor=(0.97, 0))
        self.stops = [ax.axvline(0, color=colors.muted, lw=1.5) for ax in (left, right)]
        self.stops[0].set_label("movie ends")
        left.legend(loc="upper right", bbox_to_anchor=(0.97, 1))
        return [self.unseen, self.seen, self.events, self.cut, *self.curves, *self.stops]

    def update(self, end: int, run: int) -> str:
        lifetimes = np.random.default_rng([self.seed, run]).exponential(MEAN_LIFETIME, 1000)
        shown, rows = np.sort(lifetimes[:20])[::-1], np.arange(1, 21)
        watched, late = np.minimum(shown, end), shown > end
        self.seen.set_data(*separate_lines(np.zeros(20), watched, rows))
        self.unseen.set_data(*separate_lines(watched[late], shown[late], rows[late]))
        self.events.set_data(watched[~late], rows[~late])
        self.cut.set_data(watched[late], rows[late])
        for stop in self.stops:
            stop.set_xdata([end, end])

        finished = lifetimes <= self.lengths[:, None]
        events = finished.sum(axis=1)
        total = np.minimum(lifetimes, self.lengths[:, None]).sum(axis=1)
        estimates = np.array([total / events, total / 1000, finished @ lifetimes / events])
        for curve, values in zip(self.curves, estimates, strict=True):
            curve.set_data(self.lengths, values)
        here = np.searchsorted(self.lengths, end)
        proper, counted, dropped = estimates[:, here]
        return (
            f"{1000 - events[here]} of 1000 censored. Mean: {dropped:.0f} s if dropped, "
            f"{counted:.0f} s if counted, {proper:.0f} s by likelihood."
        )
