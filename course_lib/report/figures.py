"""A report's figures: the raw data, every candidate, and the one for the paper."""

from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from course_lib.fitting import Result
from course_lib.plots import Picture, as_picture, course_style
from course_lib.plots.diagnostics import (
    MOST_POINTS,
    PALETTE,
    Array,
    add_legend,
    draw_cumulative,
    draw_curve,
    draw_distribution,
    literal,
)

_TEXT = ["font.size", "axes.labelsize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize"]
_PAPER: dict[Any, Any] = dict.fromkeys(_TEXT, 8) | {"lines.linewidth": 1.2, "lines.markersize": 3.5}


def plot_data(data: pd.DataFrame, titles: dict[str, str]) -> Picture:
    """Draw the data with no model: y against x, or each condition's values as a strip."""
    rng, handles = np.random.default_rng(0), []
    levels = list(data["condition"].cat.categories) if "condition" in data else []
    condition = data["condition"].cat.codes.to_numpy() if levels else np.zeros(len(data))
    y = (data["y"] / data.get("trials", 1)).to_numpy()
    x = np.asarray(data.get("x", condition + rng.uniform(-0.25, 0.25, len(data))))
    censored = np.asarray(data.get("censored", np.zeros(len(data), bool)))
    is_curve, title = "x" in data, literal(titles["y"])
    with course_style():
        figure = Figure(figsize=(9, 3.6))
        left, right = figure.subplots(1, 2)
        logs = is_curve and (x > 0).all() and (y > 0).all()
        for c in range(len(levels) or 1):
            rows, colour = np.flatnonzero(condition == c), PALETTE[c % len(PALETTE)]
            few = _thinned(rows, y, rng)
            style: dict[str, Any] = {"c": colour, "alpha": 0.7, "ms": 5 if len(data) < 200 else 2.5}
            seen, cut = few[~censored[few]], few[censored[few]]
            handles += left.plot(x[seen], y[seen], "o", **style)
            left.plot(x[cut], y[cut], "^", color=colour, markerfacecolor="none")
            if logs:
                right.loglog(x[few], y[few], "o", **style)
            else:
                right.hist(y[rows], _bins(y), color=colour, linewidth=2, histtype="step")
        left.set_ylabel(f"{title} / trials" if "trials" in data else title)
        labels = [literal(level) for level in levels]
        if is_curve:
            left.set_xlabel(literal(titles["x"]))
            if labels:
                left.legend(handles[:12], labels[:12])
        else:
            left.set_xticks(range(len(labels)), labels, rotation=90 * (len(labels) > 4))
            left.set_xlim(-0.7, len(handles) - 0.3)
        if logs:
            right.set(xlabel=left.get_xlabel(), title="The same, on log axes")
            for axis in (right.xaxis, right.yaxis):
                axis.set(major_formatter="{x:g}", minor_formatter=LogFormatter())
        else:
            right.set(xlabel=left.get_ylabel(), ylabel="number of rows")
            right.locator_params(axis="y", integer=True)
    second = "the same on log axes" if logs else "a histogram"
    return as_picture(figure, f"The values of {titles['y']} as points, and {second}.")


def _thinned(rows: Array, y: Array, rng: np.random.Generator) -> Array:
    if len(rows) <= MOST_POINTS:
        return rows
    return np.r_[rng.choice(rows, MOST_POINTS, False), rows[[y[rows].argmin(), y[rows].argmax()]]]


def _bins(y: Array) -> Array:
    if (y % 1 == 0).all():
        width = max(1, np.ceil(np.ptp(y) / 30))
        return np.arange(y.min() - 0.5, y.max() + width, width)
    return np.histogram_bin_edges(y, int(np.clip(np.sqrt(len(y)), 5, 30)))


@np.errstate(all="ignore")
def _draw(ax: Axes, fit: Result, band: bool = True) -> None:
    if "x" in fit.data:
        draw_curve(ax, fit, band)
    elif fit.conditions and "censored" not in fit.data:
        draw_cumulative(ax, fit, surviving=False)  # histograms would hide each other
        add_legend(ax, fit, ax.lines[::2])
    else:
        draw_distribution(ax, fit)


def plot_candidates(fits: Mapping[str, Result]) -> Picture:
    """Draw each fit over the data, in a panel of its own."""
    across = 2 if len(fits) == 4 else min(len(fits), 3)
    down = -(-len(fits) // across)
    with course_style():
        figure = Figure(figsize=(min(4.5 * across, 10), 0.6 + 2.5 * down))
        for place, (name, fit) in enumerate(fits.items()):
            ax = figure.add_subplot(down, across, place + 1)
            _draw(ax, fit, band=False)  # a wrong candidate's band would mean nothing
            ax.set_title(literal(name))
            if place % across:
                ax.set_ylabel("")
            if place and (legend := ax.get_legend()):
                legend.remove()
    return as_picture(figure, f"The data under each candidate: {', '.join(fits)}.")


def plot_for_paper(fit: Result, caption: str) -> Picture:
    """Draw one fit at the width of a journal's column, 89 mm, with 8-point text."""
    with course_style(), mpl.rc_context(_PAPER):
        figure = Figure(figsize=(89 / 25.4, 70 / 25.4))
        ax = figure.subplots()
        _draw(ax, fit)
        ax.tick_params(which="both", labelsize=8)  # ticks are made later, when it is saved
    return as_picture(figure, caption)
