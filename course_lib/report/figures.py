"""A report's figures: the raw data, every candidate, and the one for the paper."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib.api import Fit
from course_lib.plots import Picture, as_picture, colors, course_style, distributions, points
from course_lib.plots.axes import label, literal, log_axis, x_axis
from course_lib.plots.curves import draw_curve
from course_lib.report.columns import Inputs
from course_lib.report.estimates import NUMBERS, typical_value

ONE_COLUMN, TWO_COLUMNS = 89 / 25.4, 183 / 25.4  # of a journal, in inches
MOST_STRIPS = 8  # that one column has room for
_TEXT = ["font.size", "axes.labelsize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize"]
_PAPER: dict[Any, Any] = dict.fromkeys(_TEXT, 8) | {"lines.linewidth": 1.2, "lines.markersize": 3.5}


def plot_data(inputs: Inputs) -> Picture:
    """Draw the data with no model: y against x, or each condition's values as a strip."""
    data, title = inputs.data, inputs.y_title
    titles = inputs.titles | {"y": title, "trials": "", "exposure": ""}
    y, crowded = points.heights(data), points.crowded(data)
    with course_style():
        figure = Figure(figsize=(10, 7) if crowded else (9, 3.6))
        ax, *beside = figure.subplots(1, 1 if crowded else 2, squeeze=False)[0]
        if "x" not in data:
            said = points.draw_strips(ax, data, titles)
        elif crowded:
            x_axis(ax, data["x"], "auto")
            each = points.split(data).items()
            panels = {c: (np.c_[r["x"], points.heights(r)], np.empty((0, 2))) for c, r in each}
            said = points.draw_panels(ax, panels, titles["x"], title)
        else:
            said = points.draw_points(ax, data, titles)
        for ax in beside:
            if "x" in data:
                points.draw_points(ax, data, titles)
                x_axis(ax, data["x"], "log")
                if (y > 0).all():
                    log_axis(ax, "y", y)
                ax.set_title("On log axes, where possible")
                continue
            for _, rows, look in points.each(data):
                edges = distributions.bins(y, len(rows))
                ax.hist(points.heights(rows), edges, color=look.color, lw=2, histtype="step")
            label(ax, x=title, y="number of rows")
            ax.locator_params(axis="y", integer=True)
    return as_picture(figure, f"The values of {title}, with no model. {said}")


def _draw(ax: Axes, fit: Fit, name: str) -> str:
    """A distribution over its data, in whichever way shows all of them."""
    alone = not fit.conditions and distributions.suits_histogram(fit.data)
    return (distributions.draw_histogram if alone else distributions.draw_cumulative)(ax, fit, name)


@np.errstate(all="ignore")
def plot_candidates(fits: dict[str, Fit]) -> Picture:
    """Draw each fit over the data, in a panel of its own."""
    crowded = points.crowded(next(iter(fits.values())).data)
    across = 1 if crowded else 2 if len(fits) == 4 else min(len(fits), 3)
    down = -(-len(fits) // across)
    with course_style():
        size = (10, 7 * down) if crowded else (min(5 * across, 10), 0.6 + 2.6 * down)
        figure = Figure(figsize=size)
        for place, (name, fit) in enumerate(fits.items()):
            ax = figure.add_subplot(down, across, place + 1)
            if "x" in fit.data:
                draw_curve(ax, fit, name, band=False)  # a wrong candidate's would mean nothing
            else:
                _draw(ax, fit, name)
            ax.set_title(literal(name))
            if place % across:
                ax.set_ylabel("")
    return as_picture(figure, f"The data under each candidate: {', '.join(fits)}.")


@np.errstate(all="ignore")
def plot_for_paper(fit: Fit, name: str, results: pd.DataFrame) -> Picture:
    """Draw one fit at a journal's width, with 8-point text. The picture's `alt` is its caption."""
    data, titles = fit.data, fit.titles
    plain = not fit.conditions and "replicate" not in data and distributions.suits_histogram(data)
    strips = not (plain or "x" in data or "censored" in data)
    wide = len(fit.conditions) > (MOST_STRIPS if strips else points.MOST_OVERLAID)
    with course_style(), mpl.rc_context(_PAPER):
        height = 5 if wide and not strips else 2.7
        figure = Figure(figsize=(TWO_COLUMNS if wide else ONE_COLUMN, height))
        ax = figure.subplots()
        ax.tick_params(which="both", labelsize=8)  # ticks are made later, when it is saved
        if strips:
            said = _compare(ax, fit, name, results)
        else:
            said = draw_curve(ax, fit, name) if "x" in data else _draw(ax, fit, name)
    against = f" against {titles['x']}" if "x" in data else ""
    count = f" in {data['replicate'].nunique()} replicates" if "replicate" in data else ""
    return as_picture(
        figure, f"{points.y_title(data, titles)}{against}, n = {fit.n}{count}. {said}"
    )


def _compare(ax: Axes, fit: Fit, name: str, results: pd.DataFrame) -> str:
    """Every point, the replicates' means, and each condition's estimate with its interval."""
    typical, logs = typical_value(fit), fit.model == "lognormal"
    said = points.draw_strips(ax, fit.data, fit.titles, logs)
    found = results.loc[results["quantity"] == typical, NUMBERS].to_numpy()
    values = np.broadcast_to(found, (len(fit.conditions) or 1, 3))  # one row, if it is shared
    places = np.arange(len(values)) + 0.3
    ax.plot(places, values[:, 0], "_", color=colors.truth, markersize=7, mew=1.5)
    seen = np.r_[
        points.heights(fit.data), values[np.isfinite(values) & ((values > 0) | (not logs))]
    ]
    lower, upper = values[:, 1:].clip(seen.min(), seen.max()).T
    ax.vlines(places, lower, upper, colors.truth, lw=1)
    if logs:
        log_axis(ax, "y", seen)
    what = "fraction" if typical == "p" else typical
    said += f" Black bars: the {what} from the {name}, with its 95% CI."
    return said + " An interval with no limit is cut short." * bool(np.isinf(values).any())
