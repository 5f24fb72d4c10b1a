"""Explorers for lesson 3, model selection."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.polynomial import legendre
from scipy import special, stats

from course_lib import load
from course_lib.explorers import Choice, Explorer, Slider
from course_lib.plots import colors

TRUE_CURVE = [-5, 2, 10]
DEGREES = np.arange(13)
SAMPLE_SIZES = [5, 10, 20, 50, 100, 200, 400, 692]
SHAPES = [1.0, 1.1, 1.2, 1.3, 1.5, 2.0, 2.9]
EXPERIMENTS = 2000


class PolynomialDegree(Explorer):
    """One polynomial fit, beside the errors and the criteria of every degree."""

    name = "polynomial_degree"
    alt = (
        "A polynomial through noisy points; its training and held-out errors against degree; "
        "and AIC, AICc and BIC against degree."
    )
    controls = [
        Slider("degree", 0, int(DEGREES[-1]), value=1, label="degree"),
        Slider("n", values=[20, 30, 50, 100, 200], value=20, label="points, n"),
        Slider("run", 1, 20, value=5, label="simulation run"),
    ]
    size = (10, 3.7)
    grid = np.linspace(-1, 1, 200)

    def setup(self, figure: Figure) -> Iterable[Any]:
        left, middle, right = figure.subplots(1, 3)
        left.plot(
            self.grid, np.polyval(TRUE_CURVE, self.grid), "--", color=colors.truth, label="truth"
        )
        (self.training,) = left.plot([], [], "o", color=colors.data, markersize=4)
        (self.held_out,) = left.plot([], [], "x", color=colors.second, markersize=4)
        (self.curve,) = left.plot([], [], color=colors.fit, label="fit")
        left.legend(loc="lower right")
        left.set(xlim=(-1.05, 1.05), ylim=(0, 14))
        left.set(xlabel="Temperature (scaled)", ylabel="Activity (synthetic)")

        self.errors = [
            middle.plot([], [], style, color=colour, label=label, markersize=4)[0]
            for label, style, colour in [
                ("training", "o-", colors.data),
                ("held out", "x-", colors.second),
            ]
        ]
        middle.set(ylim=(0, 3), ylabel="RMS error")
        self.criteria = {
            label: right.plot([], [], style, color=colour, label=label, markersize=4)[0]
            for label, style, colour in [
                ("AIC", "o-", colors.fit),
                ("AICc", "s-", colors.cycle[-1]),
                ("BIC", "^-", colors.third),
            ]
        }
        right.set(ylim=(-1, 45), ylabel="Score above the best")
        self.markers = [ax.axvline(0, color=colors.muted) for ax in (middle, right)]
        for ax in (middle, right):
            ax.set(xlim=(-0.5, 12.5), xticks=DEGREES[::2], xlabel="Degree")
        lines = [*self.errors, *self.criteria.values()]
        figure.legend(handles=lines, loc="outside upper right", ncols=5)
        points = [self.training, self.held_out, self.curve]
        return [*points, *self.markers, *lines]

    def update(self, degree: int, n: int, run: int) -> str:
        x = np.linspace(-1, 1, n)
        noise = np.random.default_rng([self.seed, run]).normal(size=(2, n))
        y, y_new = np.polyval(TRUE_CURVE, x) + noise
        # In an orthonormal basis each degree adds one term, so one QR gives all thirteen fits.
        basis, triangle = np.linalg.qr(legendre.legvander(x, DEGREES[-1]))
        terms = y @ basis
        fitted = np.cumsum(basis * terms, axis=1).T
        errors = [np.sqrt(np.mean((values - fitted) ** 2, axis=1)) for values in (y, y_new)]
        k = DEGREES + 2
        score = n * (np.log(2 * np.pi * errors[0] ** 2) + 1)
        penalties = {"AIC": 2 * k, "AICc": 2 * k * n / (n - k - 1), "BIC": k * np.log(n)}

        self.training.set_data(x, y)
        self.held_out.set_data(x, y_new)
        coefficients = np.linalg.solve(triangle, np.where(degree >= DEGREES, terms, 0))
        self.curve.set_data(self.grid, legendre.legval(self.grid, coefficients))
        for marker, line, error in zip(self.markers, self.errors, errors, strict=True):
            marker.set_xdata([degree, degree])
            line.set_data(DEGREES, error)
        picks = []
        for label, penalty in penalties.items():
            total = score + penalty
            self.criteria[label].set_data(DEGREES, total - total.min())
            picks.append(f"{label} {total.argmin()}")
        return (
            f"Degree {degree}: training error {errors[0][degree]:.2f}, held-out error "
            f"{errors[1][degree]:.2f}. Picks: {', '.join(picks)}."
        )


def gamma_gain(n: np.ndarray, mean: np.ndarray, mean_log: np.ndarray) -> np.ndarray:
    """Return how far the best gamma lowers -2 log L below the best exponential."""
    spread = np.log(mean) - mean_log
    # A closed form comes within 1.5% of the best shape, and one Newton step finishes the job.
    shape = (3 - spread + np.sqrt((spread - 3) ** 2 + 24 * spread)) / (12 * spread)
    slope = np.log(shape) - special.digamma(shape) - spread
    shape -= slope / (1 / shape - special.polygamma(1, shape))
    return 2 * n * (shape * np.log(shape) - special.gammaln(shape) - (shape - 1) * (spread + 1))


@cache
def _share_correct(shape: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the percentage of experiments that AIC and BIC get right, at each sample size."""
    n = np.array(SAMPLE_SIZES)
    times = np.random.default_rng(seed).gamma(shape, size=(EXPERIMENTS, n[-1]))
    mean, mean_log = (np.cumsum(values, axis=1)[:, n - 1] / n for values in (times, np.log(times)))
    gain = gamma_gain(n, mean, mean_log)
    aic, bic = (100 * np.mean((gain > price) == (shape != 1), axis=0) for price in (2, np.log(n)))
    return aic, bic


class FindTrueModel(Explorer):
    """How often AIC and BIC choose rightly between an exponential and a gamma."""

    name = "find_true_model"
    alt = (
        "Left: a gamma density beside the exponential of the same mean. Right: how often AIC "
        "and BIC pick the true model, against sample size."
    )
    controls = [
        Slider("shape", values=SHAPES, value=1.3, label="true shape"),
        Slider("n", values=SAMPLE_SIZES, value=20, label="lifetimes, n"),
    ]
    grid = np.linspace(0, 3.5, 300)

    def setup(self, figure: Figure) -> Iterable[Any]:
        self.shares = {shape: _share_correct(shape, self.seed) for shape in SHAPES}
        left, right = figure.subplots(1, 2)
        left.plot(self.grid, np.exp(-self.grid), color=colors.second, label="exponential")
        (self.truth,) = left.plot([], [], "--", color=colors.truth, label="truth")
        left.set(xlim=(0, 3.5), ylim=(0, 1.05), title="What we simulate")
        left.set(xlabel="Lifetime ÷ mean lifetime", ylabel="Probability density")
        left.legend(loc="upper right")
        (self.aic,) = right.plot([], [], "o-", color=colors.fit, label="AIC")
        (self.bic,) = right.plot([], [], "^-", color=colors.third, label="BIC")
        self.marker = right.axvline(20, color=colors.muted)
        right.set(xscale="log", xlim=(4, 850), ylim=(0, 105), title=f"{EXPERIMENTS} experiments")
        right.set(xlabel="Lifetimes in each experiment, n", ylabel="True model chosen (%)")
        right.set_xticks([5, 20, 100, 692], ["5", "20", "100", "692"])
        right.minorticks_off()
        right.legend(loc="lower right")
        return [self.truth, self.marker, self.aic, self.bic]

    def update(self, shape: float, n: int) -> str:
        aic, bic = self.shares[shape]
        self.truth.set_data(self.grid, stats.gamma.pdf(self.grid, shape, scale=1 / shape))
        self.aic.set_data(SAMPLE_SIZES, aic)
        self.bic.set_data(SAMPLE_SIZES, bic)
        self.marker.set_xdata([n, n])
        at = SAMPLE_SIZES.index(n)
        return (
            f"Truth: {'exponential' if shape == 1 else 'gamma'}. With {n} lifetimes, "
            f"AIC finds it in {aic[at]:.0f}%, BIC in {bic[at]:.0f}%."
        )


class LineUp(Explorer):
    """Measured flipper lengths, hidden among simulations from their fitted lognormal."""

    name = "line_up"
    alt = "Ten histograms of flipper length. One is measured and nine are simulated from its fit."
    controls = [
        Choice("birds", ["all species", "Chinstrap only"], label="penguins"),
        Slider("deal", 1, 20, label="line-up"),
        Choice("answer", ["hidden", "shown"], label="answer"),
    ]
    edges = np.arange(159.5, 245, 5)

    def setup(self, figure: Figure) -> Iterable[Any]:
        penguins = load("penguins").dropna(subset="flipper_length_mm")
        lengths = penguins["flipper_length_mm"].to_numpy()
        chinstrap = lengths[penguins["species"] == "Chinstrap"]
        self.lengths = {"all species": lengths, "Chinstrap only": chinstrap}
        axes = figure.subplots(2, 5, sharex=True, sharey=True)
        self.panels = []
        for number, ax in enumerate(axes.flat, start=1):
            self.panels.append(ax.stairs(np.zeros(len(self.edges) - 1), self.edges, fill=True))
            ax.text(0.04, 0.96, str(number), transform=ax.transAxes, va="top", weight="bold")
            ax.set(xlim=self.edges[[0, -1]], ylim=(0, 1.05), xticks=[180, 220], yticks=[])
        axes[1, 2].set_xlabel("Flipper length (mm)")
        for ax in axes[:, 0]:
            ax.set_ylabel("Penguins")
        return self.panels

    def update(self, birds: str, deal: int, answer: str) -> str:
        lengths = self.lengths[birds]
        rng = np.random.default_rng([self.seed, deal, len(lengths)])
        real = int(rng.integers(len(self.panels)))
        logs = np.log(lengths)
        # Rounded as the measurements were, so that only the model can give the real panel away.
        samples = rng.lognormal(logs.mean(), logs.std(), (len(self.panels), len(logs))).round()
        samples[real] = lengths
        samples = samples.clip(*self.edges[[0, -1]])  # the rare bird beyond joins the end bin
        tallies = np.array([np.histogram(sample, self.edges)[0] for sample in samples])
        for index, panel in enumerate(self.panels):
            panel.set_data(tallies[index] / tallies.max())
            panel.set_color(colors.data if index == real and answer == "shown" else colors.muted)
        if answer == "shown":
            return f"Line-up {deal}: panel {real + 1} holds the {len(logs)} measured penguins."
        return f"Line-up {deal}: nine panels are simulated. Which holds the {len(logs)} real birds?"
