"""A model is a predictor (a constant or a curve) and a family of noise around it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import DataError, chosen
from .arrays import EPSILON, Array
from .checks import check_scatter, check_values
from .curves import CURVES, Curve
from .data import Data
from .families import FAMILIES, Family, OwnFamily
from .functions import Function, arguments, outcome, probed
from .parameters import Parameter, bounded, by_name, checked, held, position
from .sample import Sample
from .starts import candidates, linear_parameters


@dataclass(frozen=True, eq=False)
class Model:
    """Its working parameters, `theta`, have the shape (any number, conditions, parameters).

    Around a curve, the curve's parameters come first and the noise's own, if it has one, last.
    """

    name: str
    family: Family
    parameters: tuple[Parameter, ...]
    shared: Array  # which parameters all conditions have in common
    start: Array  # the user's, with NaN where none was given
    linear: Array  # which parameters the curve is linear in
    curve: Any = None
    function: Any = None
    origin: float = 0.0  # the working parameters measure x from here
    least_sd: float = 0.0  # residuals smaller than this are rounding error

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        lower, upper = np.array([(p.lower, p.upper) for p in self.parameters], float).T
        return lower, upper

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    @cached_property
    def free(self) -> Array:
        return self.bounds[0] < self.bounds[1]

    @cached_property
    def spread(self) -> Array:
        """Which parameter, if any, sets the size of the noise."""
        return np.array([parameter.spread != 0 for parameter in self.parameters])

    @cached_property
    def moved(self) -> Array:
        """Which parameter is reported at x = 0 but searched for at the origin."""
        return np.array([bool(self.origin) and name == self.curve.at_zero for name in self.names])

    @property
    def shown(self) -> Array:
        """Which parameters a fit lists: a curve's normal noise is `residual_sd` instead."""
        return ~self.spread | (self.curve is None or self.family.name != "normal")

    @cached_property
    def linear_throughout(self) -> bool:
        """Whether the mean of normal noise is linear in the parameters, which have no bounds."""
        if self.curve is None:
            return self.family.least_squares
        straight = self.linear & np.isinf(self.bounds).all(axis=0)
        return self.family.name == "normal" and all(straight | self.spread | ~self.free)

    def count(self, which: Array, conditions: int) -> int:
        """How many numbers these parameters come to, over so many conditions."""
        return int(np.where(self.shared, 1, conditions)[which].sum())

    def natural(self, theta: Array) -> Array:
        """The parameters as users see them."""
        params = [parameter.natural(theta[..., j]) for j, parameter in enumerate(self.parameters)]
        for j in np.flatnonzero(self.moved):
            params[j] = self.curve.from_origin(self.origin, *params)
        return np.stack(params, axis=-1)

    def predictor(self, theta: Array, sample: Sample) -> Array:
        """The curve at each observation."""
        params = [sample.per_row(theta[..., j]) for j in np.flatnonzero(~self.spread)]
        x = sample.x - self.origin if self.origin else sample.x
        return self.function.by_condition(x, params, sample.slices, sample.all_x)

    def noise(self, theta: Array, sample: Sample) -> list[Array]:
        """A curve's noise parameter at each observation, if it has one."""
        if not self.spread.any():
            return []
        size = sample.per_row(self.parameters[-1].natural(theta[..., -1]))
        return [size if sample.sigma is None else size * sample.sigma]

    def arguments(self, theta: Array, sample: Sample) -> list[Array]:
        """The family's parameters at each observation."""
        if self.curve is None:
            return [sample.per_row(p.natural(theta[..., j])) for j, p in enumerate(self.parameters)]
        return [self.family.transform(self.predictor(theta, sample)), *self.noise(theta, sample)]

    def log_terms(self, sample: Sample, params: list[Array]) -> Array:
        """Each observation's log-likelihood. One that is only a bound counts by its tail."""
        terms = self.family.log_density(sample, *params)
        for side in () if sample.beyond is None else (1, -1):
            where = np.broadcast_to(sample.beyond == side, terms.shape)
            y, *rest = (np.broadcast_to(a, terms.shape)[where] for a in (sample.y, *params))
            terms[where] = self.family.log_tail(y, side, *rest)
        return terms

    def least_squares(self, sample: Sample) -> bool:
        """Whether the best fit is that of least squares, for which t and chi-squared are exact."""
        return self.family.least_squares and sample.beyond is None

    def squares_curve(self, sample: Sample) -> bool:
        """Whether it is a curve fitted so, whose noise can be sized afterwards."""
        return self.curve is not None and self.least_squares(sample)

    def solved(self, sample: Sample) -> bool:
        """Whether the family's own formulas give the maximum."""
        alone = self.curve is None and len(sample.firsts) == 1
        return alone and all(self.free) and self.family.solved(sample)

    def compact(self, sample: Sample) -> Sample:
        """With equal rows merged, where many are likely to be."""
        repeats = self.family.support == "count" or sample.beyond is not None
        separable = self.curve is None or self.function.pointwise
        return sample.merge_ties() if repeats and separable else sample


def distribution_model(name: str, data: Data, fixed: Any, shared: Any) -> Model:
    family = chosen(name, FAMILIES, "distribution")
    check_values(family, data)
    parameters = held(family.parameters, fixed)
    common, none = _shared(parameters, shared, data), np.zeros(len(parameters), bool)
    model = Model(family.name, family, parameters, common, none + np.nan, none)
    if family.support != "count":
        check_scatter(family, parameters, any(common), data)
    return model


def likelihood_model(
    call: Any, data: Data, start: Any, bounds: Any, fixed: Any, shared: Any
) -> Model:
    parameters, first = _own_parameters(call, start, bounds, fixed, {})
    tries = candidates(first, parameters, data.y, data.y, 5)
    total = outcome(call, data.y, tries[0])
    if data.n > 1 and isinstance(total, np.ndarray) and total.ndim == 0:
        raise DataError(
            "log_density must return the log-density of each value, not their sum. Remove the "
            "sum, and the minus sign if it was a negative log-likelihood."
        )
    family = OwnFamily(probed(call, data.y, tries), parameters)
    common, none = _shared(parameters, shared, data), np.zeros(len(parameters), bool)
    return _enough(Model(family.name, family, parameters, common, first, none), data)


def curve_model(
    given: Any, noise: str, data: Data, start: Any, bounds: Any, fixed: Any, shared: Any
) -> Model:
    family = chosen(noise, {k: v for k, v in FAMILIES.items() if v.on_curves}, "noise for a curve")
    check_values(family, data)
    x, y = data.numbers["x"], data.y / data.numbers.get("trials", data.numbers.get("exposure", 1))
    # Equal counts still say how steep a curve can be, unless they are all none or all everything.
    blank = y[0] in family.curve_range or family.support != "count"
    if np.ptp(x) == 0 or (np.ptp(y) == 0 and blank):
        name = "y" if np.ptp(x) else "x"
        raise DataError(f"All {name} values are the same, so there is no relation to fit.")
    curve = chosen(given, CURVES, "curve") if isinstance(given, str) else Curve()
    call = curve.function if curve.name else given
    if not curve.negative_x:
        remedy = f"The {curve.name} curve needs x itself, 0 or more, and not its logarithm."
        data.refuse(x < 0, "negative", remedy, "x")
    usual = dict.fromkeys(curve.positive, (0.0, np.inf))
    usual |= dict.fromkeys(curve.heights, family.curve_range) if family.support == "count" else {}

    # The noise's parameter gives way if the curve has one of the same name.
    taken = arguments(call, start)
    extra = [replace(p, name="noise_" * (p.name in taken) + p.name) for p in family.parameters[1:]]
    if "sigma" in data.numbers:  # the SD of each y is then exactly 1 times its sigma
        extra = [replace(extra[0], lower=0.0, upper=0.0)]
    parameters, first = _own_parameters(call, start, bounds, fixed, usual, *extra)
    own = parameters[: len(taken)]
    if curve.name:
        function, linear = Function(call, curve.name), np.isin(list(taken), curve.linear)
    else:
        function = probed(call, x, candidates(first[: len(own)], own, x, y, 5))
        linear = linear_parameters(function, first[: len(own)], own, x, y)

    # Conditions that share any part of the curve are one experiment, with one size of noise.
    common = _shared(parameters, shared, data)
    common[len(own) :] = common.any()
    # The origin can move only if the height there is free to differ as the height at zero is.
    unbounded = np.isinf([own[0].lower, own[0].upper]).all()
    movable = curve.at_zero and unbounded and (common[1] or not common[0])
    scaled = np.abs(family.transform(data.y)) / data.numbers.get("sigma", 1)
    model = Model(
        function.name,
        family,
        parameters,
        common,
        first,
        np.r_[linear, [False] * len(extra)].astype(bool),
        curve,
        function,
        origin=curve.origin(x) if movable else 0.0,
        least_sd=EPSILON * scaled.max(),
    )
    return _enough(model, data)


def _own_parameters(
    call: Any, start: Any, bounds: Any, fixed: Any, usual: dict[str, Any], *extra: Parameter
) -> tuple[tuple[Parameter, ...], Array]:
    """A function's parameters with their bounds, and their start."""
    defaults = arguments(call, start)
    limits = usual | by_name(bounds, list(defaults), "bounds")
    parameters = [bounded(name, limits.get(name)) for name in defaults]
    for name, value in by_name(start, list(defaults), "start").items():
        defaults[name] = checked(parameters[position(parameters, name)], value, "start")
    final = held([*parameters, *extra], fixed)
    values = [*defaults.values(), *[np.nan] * len(extra)]
    pairs = zip(final, values, strict=True)
    return final, np.array([p.lower if p.lower == p.upper else value for p, value in pairs])


def _shared(parameters: tuple[Parameter, ...], shared: Iterable[str] | None, data: Data) -> Array:
    names = [shared] if isinstance(shared, str) else list(shared or ())
    if names and not data.design.conditions:
        raise DataError("shared needs by, the column that names each row's condition.")
    common = np.isin(range(len(parameters)), [position(parameters, name) for name in names])
    return common & [parameter.lower < parameter.upper for parameter in parameters]


def _enough(model: Model, data: Data) -> Model:
    fitted = model.count(model.free & ~model.spread, len(data.design.rows))
    needed = fitted + model.free @ model.spread
    if data.n < needed:
        raise DataError(
            f"{data.n} values are too few: this model needs at least {needed}, one for each "
            "parameter and one more if the size of the noise is to be judged too."
        )
    return model
