"""Draw a fitted curve over its data, and its residuals."""

from contextlib import suppress

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from course_lib.errors import DataError
from course_lib.fitting import Result
from course_lib.plots import points
from course_lib.plots.axes import Array, label, log_axis, x_axis
from course_lib.plots.points import Look
from course_lib.plots.style import colors

# What the standardised residuals should look like. Counts have no such shape.
QUANTILES = {"normal": stats.norm, "lognormal": stats.norm, "student_t": stats.t(4)}


def draw_curve(ax: Axes, fit: Result, name: str, band: bool = True) -> str:
    """Draw the points, the fitted curves and, if asked, their 95% confidence bands."""
    data = fit.data.assign(fitted=fit.fitted.to_numpy())
    grid = x_axis(ax, data["x"], fit.definition["axis"])
    if fit.noise == "lognormal":
        log_axis(ax, "y", data["y"])
    if points.crowded(data):
        panels = {
            level: (np.c_[rows["x"], points.heights(rows)], _line(fit, level, rows, grid[::3]))
            for level, rows in points.split(data).items()
        }
        said = points.draw_panels(
            ax, panels, fit.titles.get("x", "x"), points.y_title(data, fit.titles)
        )
        return f"{said} Points: data. Line: the fitted {name}."

    said, own, bands = points.draw_points(ax, data, fit.titles), False, []
    for level, replicate, rows, look in points.series(data):
        with suppress(DataError):
            x = _span(rows, grid)
            if replicate and np.isfinite(y := fit.evaluate(x, level or None, replicate)).any():
                own = bool(ax.plot(x, y, color=look.color, lw=0.7, alpha=0.7))
    for level, rows, look in points.each(data):
        colour = look.color if level else colors.truth if "replicate" in data else colors.fit
        x, y = _line(fit, level, rows, grid).T
        if not np.diff(x).all():  # several heights at one x: the model uses a second column
            ax.plot(x, y, "_", color=colour, markersize=10)
            continue
        ax.plot(x, y, color=colour, linestyle=look.linestyle)
        with suppress(DataError):
            bands += [(fit.predict(x, condition=level or None), colour)] if band else []
    ax.set_ylim(ax.get_ylim())  # a very wide band must not squash the data
    for ends, colour in bands:
        lower, upper = (ends[side].clip(*ax.get_ylim()) for side in ("lower", "upper"))
        ax.fill_between(ends["x"], lower, upper, color=colour, alpha=0.15, lw=0)
    said += " Thin lines: each replicate's own fit." * own + f" Line: the fitted {name}."
    said += " Band: its pointwise 95% CI." * bool(bands)
    return said + " The x axis is logarithmic, apart from zero." * (ax.get_xscale() == "symlog")


def _span(rows: pd.DataFrame, grid: Array) -> Array:
    return np.unique(np.clip(np.r_[grid, -np.inf, np.inf], rows["x"].min(), rows["x"].max()))


def _line(fit: Result, level: str, rows: pd.DataFrame, grid: Array) -> Array:
    """The curve as rows of (x, y): only at the data, if the model is known nowhere else."""
    try:
        return np.c_[(x := _span(rows, grid)), fit.evaluate(x, level or None)]
    except DataError:
        return np.unique(np.c_[rows["x"], rows["fitted"] / points.sizes(rows)], axis=0)


def has_quantiles(fit: Result) -> bool:
    """Whether a Q-Q plot means anything.

    A value that is only a limit has no place in the order. And on a plate, each residual is in SDs
    judged from a few wells, so that none can be large and the plot always bends.
    """
    return fit.noise in QUANTILES and not points.limited(fit.data) and not points.crowded(fit.data)


def draw_residuals(fit: Result, along: Axes, ordered: Axes | None = None) -> None:
    """Draw the residuals along x and, in a second Axes, against their expected quantiles."""
    data, standard, crowded = fit.data.copy(), fit.standardised_residuals, points.crowded(fit.data)
    title = f"{'log ' * (fit.noise == 'lognormal')}residual, in SDs"
    # Residuals keep the units of y only where the rows have much the same noise.
    raw = fit.noise == "normal" and not ("sigma" in data or "replicate" in data or crowded)
    data["standard"], data["residual"] = standard.array, (fit.residuals if raw else standard).array
    if ordered:
        data["expected"] = QUANTILES[fit.noise].ppf((standard.rank(method="first") - 0.5) / fit.n)
        # A replicate's own curve lies closer to its points than the truth does.
        slope = standard.std() if "replicate" in data else 1
        ordered.axline((0, 0), slope=slope, color=colors.muted, linewidth=1.5)
        label(ordered, x=f"{'t' if fit.noise == 'student_t' else 'normal'} quantile", y=title)
        ordered.set_title("On the line?")
    x_axis(along, data["x"], fit.definition["axis"])
    for *_, rows, look in [(data, Look(colors.data))] if crowded else points.series(data):
        points.scatter(along, rows, rows["x"], rows["residual"], look)
        if ordered:
            points.scatter(ordered, rows, rows["expected"], rows["standard"], look)
    along.axhline(0, color=colors.muted, linewidth=1.5)
    label(along, x=fit.titles.get("x", "x"), y="residual" if raw else title)
    along.set_title("Any pattern?")
