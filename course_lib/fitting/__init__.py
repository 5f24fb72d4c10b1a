"""Fitting: numbers only, no plots or widgets.

A model is a predictor (a constant or a curve) and a family of noise around it. To see the whole
path once, follow `fit_curve` from `course_lib.api` to its printed table:

    data       checks the columns, and finds the conditions and replicates
    model      joins a curve to a family
    solve      finds the best fit, as an immutable `Estimate`
    intervals  picks each parameter's interval
    result     lays out the table

The rest are what those call, and can be taken on trust:

    Declarations   families, curves, wording
    Inputs         parameters, functions, sample, quantities
    Numerics       starts, search, likelihood, newton, derivatives, profile, path, arrays
    Uncertainty    solution, scatter, replicates, uncertainty, resampling, simulation, bootstrap
    Judgement      notes, goodness, comparison, prediction, inverse, estimates, display
"""

from .comparison import compare, likelihood_ratio_test
from .curves import CURVES
from .data import label_text, observe
from .display import Displayed, rounded
from .families import FAMILIES
from .model import curve_model, distribution_model, likelihood_model
from .result import Result
from .solution import fit_model

__all__ = [
    "CURVES",
    "FAMILIES",
    "Displayed",
    "Result",
    "compare",
    "curve_model",
    "distribution_model",
    "fit_model",
    "label_text",
    "likelihood_model",
    "likelihood_ratio_test",
    "observe",
    "rounded",
]
