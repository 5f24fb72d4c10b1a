"""The ready-made curves. Each is declared here and nowhere else: subclass `Curve` and list it."""

from typing import Any

import numpy as np

from .arrays import Array


class Curve:
    """What is known about a curve beyond its function. Of a learner's own, nothing is."""

    name = formula = ""
    function: Any
    linear: tuple[str, ...] = ()  # the parameters that it is linear in
    positive: tuple[str, ...] = ()  # those that cannot be negative
    scales: tuple[str, ...] = ()  # those that vary between replicates by a factor, not a shift
    heights: tuple[str, ...] = ()  # those that are values of y, and so share its range
    at_zero = ""  # the one that describes x = 0, which may be far from the data
    negative_x = True  # whether x may be negative
    axis = "auto"  # for x: "linear", "log", or by the spacing of the data

    def start(self, x: Array, y: Array) -> list[float]:
        """Rough values of the parameters, read off the data."""
        raise NotImplementedError

    def usual_form(self, params: Array) -> Array:
        """Of the equivalent ways to write a curve, the one to report: `params` if it is that."""
        return params

    def origin(self, x: Array) -> float:
        """Where to measure x from while fitting, so that an offset costs no digits."""
        return 0.0

    def from_origin(self, origin: float, *params: Array) -> Array:
        """The parameter `at_zero`, from the parameters with x measured from `origin`."""
        raise NotImplementedError


class Line(Curve):
    name, formula = "line", "intercept + slope * x"
    linear, at_zero, axis = ("intercept", "slope"), "intercept", "linear"

    @staticmethod
    def function(x: Array, intercept: Array, slope: Array) -> Array:
        return intercept + slope * x

    def start(self, x: Array, y: Array) -> list[float]:
        return [y.mean(), 0.0]

    def origin(self, x: Array) -> float:
        return float(x.mean())

    def from_origin(self, origin: float, *params: Array) -> Array:
        return params[0] - params[1] * origin


class PowerLaw(Curve):
    name, formula = "power_law", "a * x^exponent"
    linear, scales, negative_x = ("a",), ("a",), False

    @staticmethod
    def function(x: Array, a: Array, exponent: Array) -> Array:
        return a * x**exponent

    def start(self, x: Array, y: Array) -> list[float]:
        return [y.mean(), 0.5 * _trend(x, np.abs(y))]


class MichaelisMenten(Curve):
    name, formula = "michaelis_menten", "Vmax * x / (Km + x)"
    linear, positive, scales, negative_x = ("Vmax",), ("Km",), ("Vmax", "Km"), False
    heights = ("Vmax",)

    @staticmethod
    def function(x: Array, Vmax: Array, Km: Array) -> Array:
        return Vmax * x / (Km + x)

    def start(self, x: Array, y: Array) -> list[float]:
        return [y.max(), _middle(x)]


class DoseResponse(Curve):
    """Halfway at x = ec50. It rises if hill is positive and falls if hill is negative."""

    name, formula = "dose_response", "bottom + (top - bottom) / (1 + (ec50 / x)^hill)"
    linear = heights = ("bottom", "top")
    positive, scales, negative_x, axis = ("ec50",), ("ec50",), False, "log"

    @staticmethod
    def function(x: Array, bottom: Array, top: Array, ec50: Array, hill: Array) -> Array:
        return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)

    def start(self, x: Array, y: Array) -> list[float]:
        return [y.min(), y.max(), _middle(x), _trend(x, y)]

    def usual_form(self, params: Array) -> Array:
        bottom, top, ec50, hill = params
        return params if top >= bottom else np.array([top, bottom, ec50, -hill])


class ExponentialDecay(Curve):
    name, formula = "exponential_decay", "baseline + amplitude * exp(-rate * x)"
    linear, scales, heights = ("amplitude", "baseline"), ("rate",), ("baseline",)
    at_zero = "amplitude"

    @staticmethod
    def function(x: Array, amplitude: Array, rate: Array, baseline: Array) -> Array:
        return baseline + amplitude * np.exp(-rate * x)

    def start(self, x: Array, y: Array) -> list[float]:
        return [np.ptp(y), 3 / np.ptp(x), y.min()]

    def origin(self, x: Array) -> float:
        return float(x.min()) if abs(x.min()) > np.ptp(x) else 0.0

    def from_origin(self, origin: float, *params: Array) -> Array:
        return params[0] * np.exp(params[1] * origin)


class LogisticGrowth(Curve):
    name, formula = "logistic_growth", "capacity / (1 + exp(-rate * (x - midpoint)))"
    linear, scales, heights = ("capacity",), ("capacity", "rate"), ("capacity",)

    @staticmethod
    def function(x: Array, capacity: Array, rate: Array, midpoint: Array) -> Array:
        return capacity / (1 + np.exp(-rate * (x - midpoint)))

    def start(self, x: Array, y: Array) -> list[float]:
        return [y.max(), 8 * _trend(x, np.abs(y)) / np.ptp(x), x.mean()]


def _middle(x: Array) -> float:
    return float(np.median(x[x > 0])) if x.any() else 1.0


def _trend(x: Array, y: Array) -> float:
    """1 if y rises with x, and -1 if it falls."""
    place = np.unique(x, return_inverse=True)[1]
    return 1.0 if (place - place.mean()) @ (y - y.mean()) >= 0 else -1.0


CURVES: dict[str, Curve] = {
    curve.name: curve
    for curve in (
        Line(),
        PowerLaw(),
        MichaelisMenten(),
        DoseResponse(),
        ExponentialDecay(),
        LogisticGrowth(),
    )
}
