"""Checks for exercises 5, part A: power laws, and fair comparisons between fits."""

from functools import cache

import numpy as np
from scipy import optimize, stats

from course_lib import Fit, fit_curve, fit_line, load
from course_lib.checks import Choice, Number

_MASS_RATIO = 500_000 / 25


def _spindles(below: float = 80) -> tuple[np.ndarray, np.ndarray]:
    rows = load("spindles").query(f"droplet_diameter_um < {below}")
    return rows["droplet_diameter_um"].to_numpy(), rows["spindle_length_um"].to_numpy()


@cache
def _power_law(below: float = 80) -> Fit:
    return fit_curve("power_law", *_spindles(below))


def _exponent(below: float = 80) -> np.ndarray:
    return np.array([_power_law(below).params["exponent"], _power_law(below).se["exponent"]])


def _without_prefactor() -> list[float]:
    (exponent,), covariance = optimize.curve_fit(lambda x, b: x**b, *_spindles(), p0=[1])
    return [exponent, covariance[0, 0] ** 0.5]


def _from_logs() -> list[float]:
    line = stats.linregress(*np.log(_spindles()))
    return [line.slope, line.stderr]


def _aics() -> np.ndarray:
    return np.array([fit_line(*_spindles()).aic, _power_law().aic])


def _log_aic(times_sum_of_logs: float, column: int = 1) -> float:
    logs = np.log(_spindles())
    return fit_line(logs[0], logs[1]).aic + times_sum_of_logs * logs[column].sum()


EXERCISES = [
    Number(
        "mouse_against_horse",
        expected=lambda: _MASS_RATIO**0.25,
        mistakes={
            "That compares the whole animals. Divide each one's rate by its mass first.": (
                lambda: _MASS_RATIO**0.75
            ),
            "That is the whole mouse over the whole horse. Divide each rate by its mass.": (
                lambda: _MASS_RATIO**-0.75
            ),
            "That is the horse over the mouse. Turn it over.": lambda: _MASS_RATIO**-0.25,
            "The masses are in different units. Put both in grams.": lambda: (500 / 25) ** 0.25,
        },
        remark="The prefactor cancels in a ratio, so the exponent was all that you needed.",
        hints=[
            "The rate is a * mass**0.75. What is the rate per gram?",
            "Per gram it is a * mass**-0.25, and a cancels when you divide mouse by horse.",
            "Raise 25 / 500_000 to the power -0.25.",
        ],
    ),
    Number(
        "spindle_exponent",
        expected=_exponent,
        parts=("exponent", "SE"),
        rtol=0.01,  # a sixth of an SE, for optimisers that stop early in so flat a valley
        mistakes={
            "That curve has no prefactor. Fit a * x**b.": _without_prefactor,
            "That is the line through the logs. Here, fit the lengths themselves.": _from_logs,
            "The second number is a variance. The SE is its square root.": (
                lambda: _exponent() ** [1, 2]
            ),
            "Those belong to the prefactor. The exponent is the other parameter.": (
                lambda: [_power_law().params["a"], _power_law().se["a"]]
            ),
            "That fit includes the large droplets. Keep those below 80 µm.": (
                lambda: _exponent(below=1e9)
            ),
        },
        remark="That is far from both 0 and 1: length grows with diameter, but not in proportion.",
        hints=[
            "The curve is a * x**b. Section 2 of the lesson fits it with optimize.curve_fit.",
            "curve_fit(power_law, diameter, length, p0=[10, 0.5]) returns the estimates and their "
            "covariance matrix.",
            "The exponent is estimates[1], and its SE is np.sqrt(covariance[1, 1]).",
        ],
    ),
    Number(
        "spindle_power_against_line",
        expected=_aics,
        parts=("line", "power law"),
        rtol=0,
        atol=0.1,
        mistakes={
            "Both are 2 too low. The SD of the noise is fitted too, so K is 3.": (
                lambda: _aics() - 2
            ),
            "Only the line is 2 too low. Count the SD of the noise in both fits, or the "
            "comparison is unfair.": lambda: _aics() - [2, 0],
            "Those are -2 log L. Add 2K.": lambda: _aics() - 6,
            "The second is the AIC of a fit to log length. Fit the power law to the lengths.": (
                lambda: [_aics()[0], _log_aic(0)]
            ),
        },
        remark="The line leads by 3, a mild preference: here the curves almost coincide.",
        hints=[
            "Fit both curves to the raw lengths. Each has two parameters, and noise of unknown SD.",
            'cl.fit_line(diameter, length) and cl.fit_curve("power_law", diameter, length) do it.',
            "Each of those fits has an attribute .aic.",
        ],
    ),
    Choice(
        "exponent_and_units",
        answer="a",
        reasons={
            "a": "The point (1, 1) moves when the units change, and the exponent must follow it.",
            "b": "An exponent is a pure number. Doubling x multiplies y by 2**b in any units.",
            "c": "Each search found the best curve of the kind that it was given. Look at which "
            "kind that is.",
            "d": "Logs would change how the points are weighted, but this curve would still give "
            "an answer that depends on the units.",
        },
        hints=[
            "Compare the function in that cell with your own power_law.",
            "What does x**b equal at x = 1? What does that claim in µm, and what in nm?",
        ],
    ),
    Number(
        "spindle_log_aic",
        expected=lambda: _log_aic(2),
        rtol=0,
        atol=0.1,
        mistakes={
            "That is still the score for log length. Convert it to a score for length.": (
                lambda: _log_aic(0)
            ),
            "AIC is -2 log L + 2K, so the sum of the logs counts twice.": lambda: _log_aic(1),
            "The correction has the wrong sign. Add it.": lambda: _log_aic(-2),
            "The correction uses the logs of y, the lengths, and not those of x.": (
                lambda: _log_aic(2, column=0)
            ),
            "The fit used natural logs, so the correction must too.": (
                lambda: _log_aic(2 / np.log(10))
            ),
        },
        remark="The claim fails. Compared fairly, the log fit loses to the raw power law by 12.",
        hints=[
            "One AIC scores predictions of length, and the other predictions of log length.",
            "See 'Can AIC choose the scale?' in section 3 of the lesson.",
            "Add 2 * np.log(length).sum() to on_logs.aic.",
        ],
    ),
]
