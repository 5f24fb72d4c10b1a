"""Draw a fitted distribution over its data: as a histogram, a staircase or a Q-Q plot."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy import stats

from course_lib.fitting import Result
from course_lib.plots import points
from course_lib.plots.axes import Array, add_legend, label
from course_lib.plots.style import colors

MOST_HISTOGRAMS = 3  # more than this hide each other
MOST_SIZES = 500  # enough of the rows' trials or exposures to average a distribution over


def suits_histogram(data: pd.DataFrame) -> bool:
    """A limit has no bar, and counts out of different totals cannot share one."""
    few = len(points.split(data)) <= MOST_HISTOGRAMS
    return few and not points.limited(data) and np.ptp(points.sizes(data)) == 0


def bins(y: Any, each: float) -> Array:
    """Edges for histograms of about `each` values. Whole numbers sit in the middle of theirs."""
    count = int(np.clip(np.sqrt(each), 5, 40))
    if (y % 1).any():
        return np.histogram_bin_edges(y, count)
    width = max(1, np.ceil(np.ptp(y) / max(count, 25)))
    return np.arange(y.min() - 0.5, y.max() + width, width)


def _counts(fit: Result) -> bool:
    support = fit.definition["support"]
    return support == "count" or support is None and not (fit.data["y"] % 1).any()


def _grid(fit: Result) -> Array:
    y = fit.data["y"]
    if _counts(fit):
        return np.unique(np.linspace(max(y.min() - 1, min(y.min(), 0)), y.max() + 1, 400).round())
    # An early plateau in survival is the sign of ageing, so show it.
    from_zero = "censored" in fit.data and fit.definition["support"] != "real"
    return np.linspace(0 if from_zero else y.min(), y.max(), 400)


def _fitted(fit: Result, grid: Array, cumulative: bool) -> Iterator[Array]:
    """Each condition's fitted density or CDF, averaged over its rows' trials or exposures."""
    if fit.definition["support"] is None:  # only the density is known, within the data's range
        for level in fit.conditions or [None]:
            density = fit.evaluate(grid, level)
            total = np.cumsum(np.nan_to_num(density, posinf=0) * np.gradient(grid))
            yield total / total[-1] if cumulative else density
        return
    function = "cdf" if cumulative else "pmf" if _counts(fit) else "pdf"
    for frozen in _frozen(fit):
        args = np.broadcast_arrays(*map(np.atleast_1d, frozen.args))
        some = [values[points.thinned(args[0], MOST_SIZES)] for values in args]
        yield getattr(frozen.dist, function)(grid[:, None], *some, **frozen.kwds).mean(axis=1)


def _frozen(fit: Result) -> list[Any]:
    return list(fit.distribution.values()) if fit.conditions else [fit.distribution]


def _staircase(rows: pd.DataFrame) -> tuple[Array, Array]:
    """Where the fraction at or below y steps up, and its height before and after every step.

    With limits, it is the Kaplan-Meier estimate: run from the top down if they are all `below`.
    With both kinds, a value below a limit steps at that limit.
    """
    sign, flag = (-1, "below") if "below" in rows and "censored" not in rows else (1, "censored")
    y, limit = sign * rows["y"].to_numpy(), np.asarray(rows.get(flag, np.zeros(len(rows), bool)))
    steps = np.unique(y[~limit])
    lasting = np.r_[1, stats.ecdf(stats.CensoredData.right_censored(y, limit)).sf.evaluate(steps)]
    return (steps, 1 - lasting) if sign > 0 else (-steps[::-1], lasting[::-1])


def draw_histogram(ax: Axes, fit: Result, name: str) -> str:
    data, grid, counts = fit.data, _grid(fit), _counts(fit)
    keys: dict[str, Any] = {}
    edges = bins(data["y"], fit.n / (len(fit.conditions) or 1))
    style = "o-" if counts and len(grid) < 60 else "-"
    for (level, rows, look), curve in zip(
        points.each(data), _fitted(fit, grid, False), strict=True
    ):
        tops = np.histogram(rows["y"], edges, density=True)[0]
        bars = ax.stairs(tops, edges, fill=True, color=look.color, alpha=0.25 if level else 0.6)
        (line,) = ax.plot(grid, curve, style, color=look.color if level else colors.fit)
        keys |= {level: line} if level else {"data": bars, "fit": line}
    if counts:
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    label(ax, x=fit.titles.get("y", "value"), y="probability" if counts else "density")
    add_legend(ax, keys)
    return f"Shaded: histogram of the data. Line: the fitted {name}."


def draw_cumulative(ax: Axes, fit: Result, name: str) -> str:
    """Draw the observed and fitted fraction at or below each y or, with censoring, above it."""
    data, grid, panels = fit.data, _grid(fit), {}
    keys: dict[str, Any] = {}
    surviving, title = "censored" in data, fit.titles.get("y", "value")
    share = "fraction still lasting" if surviving else "fraction at or below"
    for (level, rows, look), curve in zip(points.each(data), _fitted(fit, grid, True), strict=True):
        steps, tops = _staircase(rows)
        tops, curve = (1 - tops, 1 - curve) if surviving else (tops, curve)
        panels[level] = np.c_[np.r_[grid[0], steps], tops], np.c_[grid, curve]
        if points.crowded(data):
            continue
        x, y = np.r_[grid[0], steps, rows["y"].max()], np.r_[tops, tops[-1]]
        (stairs,) = ax.step(x, y, where="post", color=look.color, linestyle=look.linestyle)
        drawn = "steps-post" if _counts(fit) else "default"
        (line,) = ax.plot(grid, curve, color=look.color if level else colors.fit, lw=0.9, ds=drawn)
        limits = rows[rows.filter(list(points.LIMITS)).any(axis=1)]
        points.scatter(
            ax, limits, limits["y"], tops[np.searchsorted(steps, limits["y"], "right")], look
        )
        keys |= {level: stairs} if level else {"data": stairs, "fit": line}
    limited = points.limited(data)
    observed = "Kaplan-Meier estimate" if limited else "cumulative fraction of the data"
    if points.crowded(data):
        said = points.draw_panels(ax, panels, title, share)
        return f"{said} Points: {observed}. Line: the fitted {name}."
    ax.set_ylim(-0.03, 1.03)
    label(ax, x=title, y=share)
    add_legend(ax, keys)
    said = f"Steps: {observed}. Thin line: the fitted {name}."
    return said + " Open triangles: values known only as a limit." * limited


def draw_quantiles(ax: Axes, fit: Result) -> str:
    """Draw each measured value against where the fit expects a value of its rank."""
    for (_, rows, look), frozen in zip(points.each(fit.data), _frozen(fit), strict=True):
        steps, tops = _staircase(rows)
        expected = frozen.ppf((tops[:-1] + tops[1:]) / 2)
        points.scatter(ax, pd.DataFrame({"y": steps}), expected, steps, look)
    ax.axline((steps[0], steps[0]), slope=1, color=colors.muted, linewidth=1.5)
    label(ax, x="fitted quantile", y=fit.titles.get("y", "value"))
    ax.set_title("On the line?")
    return "Beside it, a Q-Q plot of the values that were measured."
