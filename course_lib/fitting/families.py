"""The noise families. Each is declared here and nowhere else.

To add one, subclass `Family`, give its name, formula and parameters, write `log_density`,
`frozen` and `estimate`, and list it in `FAMILIES`. To offer it as the noise around a curve too,
set `on_curves` and write `standardise`: its first parameter must then be the centre, and its
only other one, if any, the `spread`.
The other members are shortcuts and extra facts.

No family has a free shift, which would change what its shape means.
"""

from typing import Any

import numpy as np
from scipy import special, stats

from .arrays import EPSILON, Array
from .functions import Function
from .newton import falling_root
from .parameters import Parameter
from .sample import Sample
from .wording import Method

STIRLING = 1e3  # beyond this, two terms of the series for log Γ are exact to rounding


class Family:
    """What a distribution provides. Its parameters arrive as arrays that broadcast with `data.y`.

    Around a curve, the curve gives the first parameter, through `transform`.
    """

    name: str
    formula: str  # how a methods paragraph states it
    parameters: tuple[Parameter, ...]  # mark the one that sets the scatter with `spread`
    support = "positive"  # or "not negative", "real", "count"; None if unknown
    takes: str | None = None  # "trials" or "exposure", which arrive as `data.exposure`
    nests: tuple[str, ...] = ()  # the families that are special cases of it
    on_curves = False  # whether it can be the noise around a curve
    curve_range = (0.0, np.inf)  # what that curve may be
    least_squares = False  # whether the best curve is the one with the least sum of squares
    scoring = False  # whether it has a `score`, which spares finite differences

    def log_density(self, data: Sample, *params: Array) -> Array:
        raise NotImplementedError

    def frozen(self, exposure: Any, *params: Any) -> Any:
        """The same distribution as SciPy has it."""
        raise NotImplementedError

    def estimate(self, data: Sample) -> tuple[Array, ...]:
        """Each parameter for each data set: the maximum if `solved(data)`, or else a start."""
        raise NotImplementedError

    def solved(self, data: Sample) -> bool:
        return False

    def standardise(self, data: Sample, curve: Array, *spread: Array) -> tuple[Array, Array]:
        """The residuals in units of the noise, and how many of those a unit rise of the curve is.

        The unit is the SD of a count, and otherwise the family's scale parameter.
        """
        raise NotImplementedError

    def score(self, data: Sample, curve: Array, *spread: Array) -> Array:
        """The slope of each log-density as the curve rises. Least squares needs none."""
        raise NotImplementedError

    def transform(self, y: Any) -> Any:
        """The scale on which the noise is added."""
        return y

    untransform = transform

    def log_tail(self, y: Array, side: int, *params: Array) -> Array:
        """The log of the chance of a value above y (side 1) or below it (side -1)."""
        frozen = self.frozen(1, *params)
        return frozen.logsf(y) if side > 0 else frozen.logcdf(y)

    def information(self, data: Sample, *params: Array) -> Any:
        """The Hessian of the NLL at a solved maximum, on the working scale, if it is known."""
        return None

    def exact(self, data: Sample, tails: Array) -> tuple[Array, Method] | None:
        """An exact interval for a family's only parameter. `tails` is [0.025, 0.975] for 95%."""
        return None

    def mean(self, *params: Array) -> Array:
        return self.frozen(1, *params).mean()

    def median(self, *params: Array) -> Array:
        return self.frozen(1, *params).median()


class Counts(Family):
    """A count whose mean is the first parameter times its exposure."""

    support, takes, on_curves, scoring = "count", "exposure", True, True

    def variance(self, rate: Array, *spread: Array, exposure: Array) -> Array:
        """The variance of a count, for each unit of exposure."""
        return rate

    def standardise(self, data: Sample, curve: Array, *spread: Array) -> tuple[Array, Array]:
        variance = self.variance(curve, *spread, exposure=data.exposure)
        # A rate that would give a thousandth of an event in the whole experiment is as good as 0.
        per_unit = np.sqrt(data.exposure / np.maximum(variance, 1e-3 / data.exposure.sum()))
        return (data.y / data.exposure - curve) * per_unit, per_unit

    def score(self, data: Sample, curve: Array, *spread: Array) -> Array:
        rate = np.clip(curve, 1e-150, self.curve_range[1] * (1 - EPSILON))
        return (data.y - rate * data.exposure) / self.variance(
            rate, *spread, exposure=data.exposure
        )

    def estimate(self, data: Sample) -> tuple[Array, ...]:
        return (data.total(data.y) / data.total(data.exposure[None]),)

    def solved(self, data: Sample) -> bool:
        return True

    def information(self, data: Sample, *params: Array) -> Any:
        return data.total(data.exposure[None]) / self.variance(*params, exposure=data.exposure)


class Binomial(Counts):
    name, formula = "binomial", "each trial succeeds with probability p"
    parameters = (Parameter("p", lower=0, upper=1),)
    takes, curve_range = "trials", (0.0, 1.0)

    def log_density(self, data: Sample, *params: Array) -> Array:
        (p,), k, n = params, data.y, data.exposure
        ways = -np.log(n + 1) - special.betaln(k + 1, n - k + 1)
        return ways + _times_log(k, p) + _times_log(n - k, 1 - p)

    def frozen(self, exposure: Any, *params: Any) -> Any:
        return stats.binom(np.asarray(exposure, int), *params)

    def variance(self, rate: Array, *spread: Array, exposure: Array) -> Array:
        return rate * (1 - rate)

    def exact(self, data: Sample, tails: Array) -> tuple[Array, Method]:
        k, n = data.y.sum(), data.exposure.sum()
        limits = special.betaincinv([k, k + 1], [n - k + 1, n - k], tails)
        return np.where([k == 0, k == n], [0, 1], limits), Method.CLOPPER_PEARSON


class Poisson(Counts):
    name, formula = "poisson", "variance = mean"
    parameters = (Parameter("mean", lower=0),)

    def log_density(self, data: Sample, *params: Array) -> Array:
        mean = params[0] * data.exposure
        return _times_log(data.y, mean) - mean - special.gammaln(data.y + 1)

    def frozen(self, exposure: Any, *params: Any) -> Any:
        return stats.poisson(params[0] * exposure)

    def exact(self, data: Sample, tails: Array) -> tuple[Array, Method]:
        limits = np.nan_to_num(special.gammaincinv(data.y.sum() + np.arange(2), tails))
        return limits / data.exposure.sum(), Method.GARWOOD


class NegativeBinomial(Counts):
    name, formula = "negative_binomial", "variance = mean + mean^2 / size"
    parameters = (Parameter("mean", lower=0), Parameter("size", "inverse", lower=0, spread=1))
    nests = ("poisson",)

    def log_density(self, data: Sample, *params: Array) -> Array:
        y, mean, size = data.y, params[0] * data.exposure, np.minimum(params[1], 1e30)
        # log Γ(y + size) - log Γ(size) - y log(size), which tends to 0 in the Poisson limit.
        rising = special.gammaln(y + size) - special.gammaln(size) - y * np.log(size)
        if (size > STIRLING).any():  # those terms nearly cancel, so use Stirling's series
            series = (y + size - 0.5) * np.log1p(y / size) - y - y / (12 * size * (y + size))
            rising = np.where(size > STIRLING, series, rising)
        spread = (y + size) * np.log1p(mean / size)
        return rising - special.gammaln(y + 1) + _times_log(y, mean) - spread

    def frozen(self, exposure: Any, *params: Any) -> Any:
        mean, size = params[0] * exposure, params[1]
        if np.isinf(size).all():
            return stats.poisson(mean)
        size = np.minimum(size, 1e8 * (mean + 1))  # as near to a Poisson as SciPy can compute
        return stats.nbinom(size, size / (size + mean))

    def variance(self, rate: Array, *spread: Array, exposure: Array) -> Array:
        return rate + rate**2 * exposure / spread[0]

    def estimate(self, data: Sample) -> tuple[Array, ...]:
        (rate,), data = super().estimate(data), data.merge_ties()
        mean, sd = _mean_and_sd(data, data.y)
        # With no more variance than a Poisson, the likelihood rises all the way to that limit.
        moments = np.where(sd**2 > mean * (1 + 1e-12), mean**2 / (sd**2 - mean), np.inf)

        def score(size: Array) -> tuple[Array, Array]:
            first = special.digamma(data.y + size[:, None]) - special.digamma(size)[:, None]
            second = special.zeta(2, data.y + size[:, None]) - special.zeta(2, size)[:, None]
            slope = data.mean(second) + mean / (size * (size + mean))
            return data.mean(first) - np.log1p(mean / size), slope

        # Nearer to a Poisson than this, rounding swamps the score and the moments are as good.
        usable = moments**3 < 1e11 * mean**2
        return rate, np.where(
            usable, falling_root(score, np.where(usable, moments, np.nan)), moments
        )

    def solved(self, data: Sample) -> bool:
        return bool(np.ptp(data.exposure) == 0)

    def information(self, data: Sample, *params: Array) -> Any:
        return None


class Exponential(Family):
    name, formula, support = "exponential", "density = rate * exp(-rate * y)", "not negative"
    parameters = (Parameter("rate", "log"),)

    def log_density(self, data: Sample, *params: Array) -> Array:
        return np.log(params[0]) - params[0] * data.y

    def log_tail(self, y: Array, side: int, *params: Array) -> Array:
        return _tail_from_hazard(params[0] * y, side)

    def frozen(self, exposure: Any, *params: Any) -> Any:
        return stats.expon(scale=1 / params[0])

    def estimate(self, data: Sample) -> tuple[Array, ...]:
        return (data.total(data.seen) / data.total(data.y),)

    def solved(self, data: Sample) -> bool:
        return data.beyond is None or data.beyond.min() >= 0

    def information(self, data: Sample, *params: Array) -> Any:
        return data.total(data.seen)

    def exact(self, data: Sample, tails: Array) -> tuple[Array, Method] | None:
        limits = special.gammaincinv(data.n, tails) / data.y.sum()
        return (limits, Method.CHI_SQUARED) if data.beyond is None else None

    def mean(self, *params: Array) -> Array:
        return 1 / params[0]


class Normal(Family):
    name, formula, support = "normal", "with parameters mean and sd", "real"
    parameters = (Parameter("mean"), Parameter("sd", "log", spread=1))
    on_curves, curve_range, least_squares, scoring = True, (-np.inf, np.inf), True, True

    def log_density(self, data: Sample, *params: Array) -> Array:
        mean, sd = params
        return -(((self.transform(data.y) - mean) / sd) ** 2) / 2 - np.log(sd * np.sqrt(2 * np.pi))

    def log_tail(self, y: Array, side: int, *params: Array) -> Array:
        return special.log_ndtr(side * (params[0] - self.transform(y)) / params[1])

    def frozen(self, exposure: Any, *params: Any) -> Any:
        return stats.norm(*params)

    def standardise(self, data: Sample, curve: Array, *spread: Array) -> tuple[Array, Array]:
        per_unit = 1 / spread[0]
        return (self.transform(data.y) - self.transform(curve)) * per_unit, per_unit

    def estimate(self, data: Sample) -> tuple[Array, ...]:
        return _mean_and_sd(data, self.transform(data.y))

    def solved(self, data: Sample) -> bool:
        return data.beyond is None

    def information(self, data: Sample, *params: Array) -> Any:
        return data.n * np.diag([params[1] ** -2, 2])


class Lognormal(Normal):
    name, support, curve_range = "lognormal", "positive", (0.0, np.inf)
    formula = "the natural log of y is normal, with mean meanlog and SD sdlog"
    parameters = (Parameter("meanlog"), Parameter("sdlog", "log", spread=1))

    transform, untransform = np.log, np.exp  # type: ignore[assignment]

    def log_density(self, data: Sample, *params: Array) -> Array:
        # The density of y, not of log y, so that it can be compared with the others.
        return super().log_density(data, *params) - np.log(data.y)

    def frozen(self, exposure: Any, *params: Any) -> Any:
        return stats.lognorm(params[1], scale=np.exp(params[0]))

    def standardise(self, data: Sample, curve: Array, *spread: Array) -> tuple[Array, Array]:
        residuals, per_unit = super().standardise(data, curve, *spread)
        return residuals, per_unit / curve

    def mean(self, *params: Array) -> Array:
        return np.exp(params[0] + params[1] ** 2 / 2)

    def median(self, *params: Array) -> Array:
        return np.exp(params[0])


class StudentT(Family):
    """Tails heavy enough that one bad well does little harm, at a small cost if there is none."""

    name, formula, support = "student_t", "Student's t with 4 degrees of freedom", "real"
    parameters = (Parameter("centre"), Parameter("scale", "log", spread=1))
    on_curves, curve_range = True, (-np.inf, np.inf)

    def log_density(self, data: Sample, *params: Array) -> Array:
        centre, scale = params
        return np.log(3 / 8 / scale) - 2.5 * np.log1p(((data.y - centre) / scale) ** 2 / 4)

    def log_tail(self, y: Array, side: int, *params: Array) -> Array:
        return np.log(special.stdtr(4, side * (params[0] - y) / params[1]))

    def frozen(self, exposure: Any, *params: Any) -> Any:
        return stats.t(4, *params)

    def standardise(self, data: Sample, curve: Array, *spread: Array) -> tuple[Array, Array]:
        return (data.y - curve) / spread[0], 1 / spread[0]

    def estimate(self, data: Sample) -> tuple[Array, ...]:
        return _mean_and_sd(data, data.y)


class Gamma(Family):
    name, formula = "gamma", "density proportional to y^(shape - 1) * exp(-rate * y)"
    parameters = (Parameter("shape", "log", spread=-1), Parameter("rate", "log"))
    nests = ("exponential",)

    def log_density(self, data: Sample, *params: Array) -> Array:
        # Written about the mean, as the textbook's terms nearly cancel when the shape is large.
        shape, ratio = params[0], data.y * (params[1] / params[0])
        peak = shape * np.log(shape) - shape - special.gammaln(shape)
        stirling = np.log(shape / (2 * np.pi)) / 2 - 1 / (12 * shape)
        peak = np.where(shape > STIRLING, stirling, peak)
        return shape * (np.log(ratio) - (ratio - 1)) + peak - np.log(data.y)

    def log_tail(self, y: Array, side: int, *params: Array) -> Array:
        tail = special.gammaincc if side > 0 else special.gammainc
        return np.log(tail(params[0], params[1] * y))

    def frozen(self, exposure: Any, *params: Any) -> Any:
        return stats.gamma(params[0], scale=1 / params[1])

    def estimate(self, data: Sample) -> tuple[Array, ...]:
        # The shape solves log(shape) - digamma(shape) = log of the mean - mean of the logs.
        unit = data.y.mean()
        mean = data.mean(data.y / unit)
        gap = np.log(mean) - data.mean(np.log(data.y / unit))
        gap = np.where(gap > 4e-15, gap, np.nan)  # any less is the rounding of identical values
        shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        for _ in range(4):  # Newton's method on 1 / shape; beyond 1e4 the start is already exact
            error = np.log(shape) - special.digamma(shape) - gap
            slope = shape - shape**2 * special.zeta(2, shape)
            shape = np.where(shape < 1e4, 1 / (1 / shape + error / slope), shape)
        return shape, shape / (mean * unit)

    def solved(self, data: Sample) -> bool:
        return data.beyond is None

    def information(self, data: Sample, *params: Array) -> Any:
        shape = params[0]
        return data.n * shape * np.array([[shape * special.zeta(2, shape), -1], [-1, 1]])

    def mean(self, *params: Array) -> Array:
        return params[0] / params[1]

    def median(self, *params: Array) -> Array:
        return special.gammaincinv(params[0], 0.5) / params[1]


class Weibull(Family):
    name, formula = "weibull", "fraction above y = exp(-(y / scale)^shape)"
    parameters = (Parameter("shape", "log", spread=-1), Parameter("scale", "log"))
    nests = ("exponential",)

    def log_density(self, data: Sample, *params: Array) -> Array:
        (shape, scale), logs = params, np.log(data.y)
        power = shape * (logs - np.log(scale))
        return np.log(shape) - logs + power - np.exp(power)

    def log_tail(self, y: Array, side: int, *params: Array) -> Array:
        return _tail_from_hazard((y / params[1]) ** params[0], side)

    def frozen(self, exposure: Any, *params: Any) -> Any:
        return stats.weibull_min(params[0], scale=params[1])

    def estimate(self, data: Sample) -> tuple[Array, ...]:
        # For any shape the best scale is known, which leaves one equation in the shape.
        longest, events = data.y.max(axis=1, keepdims=True), data.total(data.seen)
        logs = np.log(data.y / longest)
        seen = data.total(logs * data.seen) / events

        def score(shape: Array) -> tuple[Array, Array]:
            powers = np.exp(shape[:, None] * logs)
            total = data.total(powers)
            first = data.total(powers := powers * logs) / total
            second = data.total(powers * logs) / total
            return 1 / shape + seen - first, first**2 - second - 1 / shape**2

        shape = falling_root(score, np.pi / np.sqrt(6) / _mean_and_sd(data, logs)[1])
        total = data.total(np.exp(shape[:, None] * logs))
        return shape, longest[:, 0] * (total / events) ** (1 / shape)

    def solved(self, data: Sample) -> bool:
        return data.beyond is None or data.beyond.min() >= 0

    def information(self, data: Sample, *params: Array) -> Any:
        (shape, scale), events = params, data.seen.sum()
        power = shape * np.log(data.y / scale)
        first, second = (np.sum(power**k * np.exp(power)) for k in (1, 2))
        return [[events + second, -shape * first], [-shape * first, shape**2 * events]]

    def mean(self, *params: Array) -> Array:
        return params[1] * special.gamma(1 + 1 / params[0])

    def median(self, *params: Array) -> Array:
        return params[1] * np.log(2) ** (1 / params[0])


class OwnFamily(Family):
    """A learner's log-density. Nothing else is known about it."""

    formula, support = "a log-density written by the analyst", None  # type: ignore[assignment]

    def __init__(self, function: Function, parameters: tuple[Parameter, ...]) -> None:
        self.function, self.name, self.parameters = function, function.name, parameters

    def log_density(self, data: Sample, *params: Array) -> Array:
        terms = self.function.by_condition(data.y[0], params, data.slices)
        return terms if len(data.weights) == 1 else np.where(data.weights > 0, terms, 0)


def _times_log(count: Array, value: Array) -> Array:
    """count * log(value), where 0 log 0 is 0 and a negative value is impossible (NaN)."""
    return count * np.log(value + ((value == 0) & (count == 0)))


def _tail_from_hazard(cumulative: Array, side: int) -> Array:
    return -cumulative if side > 0 else np.log(-np.expm1(-cumulative))


def _mean_and_sd(data: Sample, values: Array) -> tuple[Array, Array]:
    centre = values.mean()  # taken off first, so that a large offset costs no digits
    shift, square = data.mean(values - centre), data.mean((values - centre) ** 2)
    variance = square - shift**2
    return centre + shift, np.sqrt(np.where(variance > 1e-14 * square, variance, 0))


FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        Binomial(),
        Poisson(),
        NegativeBinomial(),
        Exponential(),
        Normal(),
        Lognormal(),
        StudentT(),
        Gamma(),
        Weibull(),
    )
}
