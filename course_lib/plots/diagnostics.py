"""The figure behind `fit.plot()`: the data with the fit, and the diagnostics that suit it."""

import numpy as np
from matplotlib.figure import Figure

from course_lib.fitting import Result
from course_lib.plots import curves, distributions, points
from course_lib.plots.picture import Picture, as_picture
from course_lib.plots.style import colors, course_style


@np.errstate(all="ignore")
def plot_fit(fit: Result) -> Picture:
    """Draw a fit in its first panel, with diagnostics beside it or, for a plate, under it."""
    with course_style():
        figure = Figure(figsize=(10, 9 if points.crowded(fit.data) else 3.5))
        said = _curve(figure, fit) if "x" in fit.data else _distribution(figure, fit)
    return as_picture(figure, f"The data and the fit of {fit.model}. {said}")


def _curve(figure: Figure, fit: Result) -> str:
    if points.crowded(fit.data):
        main, *checks = figure.subplots(2, height_ratios=[3, 1])
    else:
        widths = [1.5, 1, 1] if curves.has_quantiles(fit) else [1.5, 1]
        main, *checks = figure.subplots(1, len(widths), width_ratios=widths)
    said = curves.draw_curve(main, fit, "curve")
    curves.draw_residuals(fit, *checks)
    return f"{said} Then the residuals along x{', and their Q-Q plot' * (len(checks) > 1)}."


def _distribution(figure: Figure, fit: Result) -> str:
    data = fit.data
    if points.crowded(data):
        return distributions.draw_cumulative(figure.subplots(), fit, "distribution")
    left, right = figure.subplots(1, 2)
    if points.limited(data):
        said = distributions.draw_cumulative(left, fit, "distribution")
        return f"{said} {distributions.draw_quantiles(right, fit)}"
    if distributions.suits_histogram(data):
        said = distributions.draw_histogram(left, fit, "distribution")
    else:
        said = points.draw_strips(left, data, fit.titles)
        if fit.definition["support"] == "count":  # its first parameter is the rate or the fraction
            first = fit.params[fit.params.index.str.startswith(fit.definition["parameters"][0])]
            places = np.arange(len(fit.conditions) or 1)
            left.hlines(np.resize(first, len(places)), places - 0.35, places + 0.2, colors.truth)
            said += " Bars: the fit."
    return f"{said} Second panel. {distributions.draw_cumulative(right, fit, 'distribution')}"
