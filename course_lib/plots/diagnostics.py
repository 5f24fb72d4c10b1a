"""The figure behind `fit.plot()`: the data with the fit, and the diagnostics that suit it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import special, stats

from course_lib.fitting import Result
from course_lib.plots.picture import Picture, as_picture
from course_lib.plots.style import colors, course_style

Array = Any
MOST_POINTS = 5000  # more than this only hide each other
PALETTE = [colors.data, colors.second, colors.third, *colors.cycle[4:], colors.muted]
MARKERS = "os^Dv<>"


@np.errstate(all="ignore")
def plot_fit(fit: Result) -> Picture:
    """Draw a fit in its first panel, with diagnostics beside it."""
    with course_style():
        figure = Figure(figsize=(10, 3.6))
        if "x" in fit.data:
            axes = figure.subplots(1, 3, width_ratios=[1.5, 1, 1])
            draw_curve(axes[0], fit)
            _residuals(axes[1], axes[2], fit)
            shown = "its confidence band, the residuals along x and their normal Q-Q plot"
        else:
            axes = figure.subplots(1, 2)
            shown = draw_distribution(axes[0], fit) + " and " + _second_look(axes[1], fit)
    return as_picture(figure, f"The data and the fit of {fit.model}, with {shown}.")


def literal(text: str) -> str:
    """Keep Matplotlib from reading a label's dollar signs as mathematics."""
    return text.replace("$", r"\$")


def _conditions(fit: Result) -> list[tuple[Any, str, str, str]]:
    """For each condition: its rows, its name, and the colours of its data and its fit."""
    if not fit.conditions:
        return [(slice(None), "", colors.data, colors.fit)]
    shades = [PALETTE[c % len(PALETTE)] for c in range(len(fit.conditions))]
    rows = [(fit.data["condition"] == level).to_numpy() for level in fit.conditions]
    return list(zip(rows, fit.conditions, shades, shades, strict=True))


def _title(fit: Result, column: str, otherwise: str) -> str:
    return literal(fit.titles.get(column, otherwise))


def add_legend(ax: Axes, fit: Result, handles: list[Any]) -> None:
    labels = [literal(level) for level in fit.conditions] or ["data", "fit"]
    ax.legend(handles[: len(labels)], labels[:12])


def _points(ax: Axes, x: Array, y: Array, colour: str, c: int) -> Any:
    few = np.random.default_rng(0).permutation(len(x))[:MOST_POINTS]
    few = np.r_[few, y.argmin(), y.argmax()] if len(x) > MOST_POINTS else few
    style: dict[str, Any] = {"markersize": 3.5, "alpha": 0.5} if len(x) > 200 else {}
    marker = MARKERS[c % len(MARKERS)]
    return ax.plot(x[few], y[few], marker, color=colour, markeredgewidth=0, **style)[0]


def _x_axis(ax: Axes, fit: Result) -> Array:
    """Label the x axis, logarithmic for a dilution series, and return a grid along it."""
    x = np.unique(fit.data["x"])
    positive = x[x > 0]
    ax.set_xlabel(_title(fit, "x", "x"))
    bunched = x[0] >= 0 and np.median(positive) < x[-1] / 20
    if fit.definition["axis"] == "linear" or not (bunched or fit.definition["axis"] == "log"):
        ax.locator_params(axis="x", nbins=4, min_n_ticks=3)
        return np.linspace(x[0], x[-1], 150)
    grid = np.geomspace(positive[0], x[-1], 150)
    if x[0] > 0:
        ax.set_xscale("log")
        return grid
    ax.set_xscale("symlog", linthresh=positive[0], linscale=0.3)
    decades = 10 ** np.arange(np.ceil(np.log10(positive[0]) - 0.1), np.log10(x[-1]))
    ticks = [0, *(decades[:: len(decades) // 4 + 1] if len(decades) > 1 else positive[[0, -1]])]
    ax.set_xticks(ticks, [f"{tick:.3g}" for tick in ticks])
    return np.r_[np.linspace(0, positive[0], 20, endpoint=False), grid]


def draw_curve(ax: Axes, fit: Result, band: bool = True) -> None:
    """Draw the points, the fitted curve and, if asked, its 95% confidence band."""
    data, grid, handles = fit.data, _x_axis(ax, fit), []
    bands = []
    for c, (rows, level, data_colour, fit_colour) in enumerate(_conditions(fit)):
        x, y = data["x"].to_numpy()[rows], data["y"].to_numpy()[rows]
        if "sigma" in data and len(x) <= 200:
            ax.errorbar(x, y, data["sigma"][rows], fmt="none", color=data_colour, linewidth=1)
        handles.append(_points(ax, x, y, data_colour, c))
        within = np.union1d(grid[(grid > x.min()) & (grid < x.max())], [x.min(), x.max()])
        curve = fit.evaluate(within, level or None)
        line = ax.plot(within, curve, color=fit_colour)
        handles += [] if level else line
        if band:
            bands.append((fit.predict(within, condition=level or None), fit_colour))
    ax.set_ylim(ax.get_ylim())  # a very wide band must not squash the data
    for ends, colour in bands:
        ax.fill_between(ends["x"], ends["lower"], ends["upper"], color=colour, alpha=0.2, lw=0)
    ax.set_ylabel(_title(fit, "y", "y"))
    add_legend(ax, fit, handles)


def _residuals(along: Axes, normal: Axes, fit: Result) -> None:
    data, standardised = fit.data, fit.standardised_residuals.to_numpy()
    residuals = (fit.residuals / data.get("sigma", 1)).to_numpy()
    ranks = np.argsort(np.argsort(standardised))
    expected = special.ndtri((ranks + 0.5) / fit.n)
    for c, (rows, _, colour, _) in enumerate(_conditions(fit)):
        _points(along, data["x"].to_numpy()[rows], residuals[rows], colour, c)
        _points(normal, expected[rows], standardised[rows], colour, c)
    _x_axis(along, fit)
    along.axhline(0, color=colors.fit, linewidth=1.5)
    along.set(ylabel="residual / sigma" if "sigma" in data else "residual", title="Any pattern?")
    normal.axline((0, 0), slope=1, color=colors.fit, linewidth=1.5)
    normal.set(xlabel="normal quantile", ylabel="residual, in SDs", title="On the line?")


def _fitted(fit: Result, level: str, function: str, y: Array) -> Array:
    """A function of the fitted distribution, averaged over the rows' numbers of trials."""
    if fit.definition["support"] is None:
        return fit.evaluate(y, level or None)
    frozen = fit.distribution[level] if level else fit.distribution
    return getattr(frozen, function)(y[:, None]).mean(axis=1)


def _counts(fit: Result) -> bool:
    support = fit.definition["support"]
    return support == "count" or support is None and not (fit.data["y"] % 1).any()


def _grid(fit: Result) -> Array:
    y = fit.data["y"]
    if not _counts(fit):
        return np.linspace(y.min(), y.max(), 400)
    return np.unique(np.linspace(max(y.min() - 1, min(y.min(), 0)), y.max() + 1, 400).round())


def draw_distribution(ax: Axes, fit: Result) -> str:
    """Draw a histogram with the fitted density, or survival curves if any value is censored."""
    data, grid = fit.data, _grid(fit)
    handles: list[Any] = []
    if "censored" in data:
        return draw_cumulative(ax, fit, surviving=True)
    counts = _counts(fit)
    bins = np.histogram_bin_edges(
        data["y"], int(np.clip(np.sqrt(fit.n / len(_conditions(fit))), 5, 40))
    )
    if counts:
        width = max(1, np.ceil(np.ptp(data["y"]) / 40))
        bins = np.arange(data["y"].min() - 0.5, data["y"].max() + width, width)
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    for rows, level, data_colour, fit_colour in _conditions(fit):
        heights = np.histogram(data["y"][rows], bins, density=True)[0]
        bars = ax.stairs(heights, bins, fill=True, color=data_colour, alpha=0.25 if level else 0.6)
        style = "o-" if counts and len(grid) < 60 else "-"
        line = ax.plot(
            grid, _fitted(fit, level, "pmf" if counts else "pdf", grid), style, color=fit_colour
        )
        handles += line if level else [bars, *line]
    ax.set(xlabel=_title(fit, "y", "value"), ylabel="probability" if counts else "density")
    add_legend(ax, fit, handles)
    return "a histogram under the fitted distribution"


def _second_look(ax: Axes, fit: Result) -> str:
    if "censored" in fit.data:
        for c, (rows, level, colour, _) in enumerate(_conditions(fit)):
            times, lasting = _staircase(fit.data[rows])
            middle = 1 - (np.r_[1, lasting[:-1]] + lasting) / 2
            _points(ax, _fitted(fit, level, "ppf", middle), times, colour, c)
        ax.axline((times[0], times[0]), slope=1, color=colors.fit, linewidth=1.5)
        ax.set(xlabel="fitted quantile", ylabel=_title(fit, "y", "value"), title="On the line?")
        return "a Q-Q plot of the events seen"
    return draw_cumulative(ax, fit, surviving=False)


def _staircase(rows: pd.DataFrame) -> tuple[Array, Array]:
    """The Kaplan-Meier estimate: the times of events, and the fraction lasting beyond each."""
    censored = rows.get("censored", np.zeros(len(rows), bool))
    curve = stats.ecdf(stats.CensoredData.right_censored(rows["y"], censored)).sf
    times = np.unique(rows["y"][~censored])
    return times, curve.evaluate(times)


def draw_cumulative(ax: Axes, fit: Result, surviving: bool) -> str:
    support, grid, handles = fit.definition["support"], _grid(fit), []
    if surviving and support != "real":
        grid = np.linspace(0, grid[-1], len(grid))  # an early plateau is the sign of ageing
    for rows, level, data_colour, fit_colour in _conditions(fit):
        part = fit.data[rows]
        times, lasting = _staircase(part)
        times, lasting = np.r_[grid[0], times, part["y"].max()], np.r_[1, lasting, lasting[-1]]
        below = _fitted(fit, level, "cdf", grid)
        if support is None:  # only the density is known, so compare within the range of the data
            below = np.cumsum(np.nan_to_num(below, posinf=0) * np.gradient(grid))
            below /= below[-1]
        steps = ax.step(times, lasting if surviving else 1 - lasting, where="post", c=data_colour)
        line = ax.plot(
            grid,
            1 - below if surviving else below,
            "--" if level else "-",
            color=fit_colour,
            linewidth=1.5,
            drawstyle="steps-post" if _counts(fit) else "default",
        )
        handles += steps if level else steps + line
    share = "fraction still lasting" if surviving else "fraction at or below"
    ax.set(xlabel=_title(fit, "y", "value"), ylabel=share, ylim=(-0.03, 1.03))
    if surviving:
        add_legend(ax, fit, handles)
    return "the observed and fitted " + ("survival curves" if surviving else "cumulative fractions")
