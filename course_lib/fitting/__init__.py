"""Fitting: numbers only, no plots or widgets.

A model is a predictor (a constant or a curve) and a family of noise around it. To see the whole
path once, follow `fit_curve` from `course_lib.api` to its printed table:

    data       `observe` checks the columns, and finds the conditions and replicates
    model      `curve_model` joins a curve to a family
    solve      `solve_all` finds the best fit, as an immutable `Estimate`
    intervals  `_choose` picks each parameter's interval
    result     `Result` holds them, and `_summary` lays out what is printed

Making a `Result` fits it. Intervals wait for their first use: printing runs `Displayed.__repr__`,
`Result._summary`, `Summaries._table` and then `intervals`.

Parameters travel as arrays named `theta`, on a working scale, whose last two axes are (conditions,
parameters). The other modules are what those five call, and each can be taken on trust:

    Declarations  families, curves, wording
    Inputs        checks, parameters, functions, sample (the rows as arrays)
    Numerics      starts, search, likelihood, newton, derivatives, arrays
    Records       estimate (one best fit), solution (all of a fit's), quantities (what is asked)
    Errors        scatter (of rows), replicates (of groups), uncertainty (either, combined)
    Limits        profile, path, between, prediction, inverse
    Resampling    resampling, simulation, bootstrap, goodness
    Presentation  notes, comparison, summaries (tables of intervals), display (text and HTML)
"""

from .comparison import compare, likelihood_ratio_test
from .curves import CURVES
from .data import label_text, observe
from .display import Displayed, rounded
from .families import FAMILIES
from .model import curve_model, distribution_model, likelihood_model
from .result import Result

__all__ = [
    "CURVES",
    "FAMILIES",
    "Displayed",
    "Result",
    "compare",
    "curve_model",
    "distribution_model",
    "label_text",
    "likelihood_model",
    "likelihood_ratio_test",
    "observe",
    "rounded",
]
