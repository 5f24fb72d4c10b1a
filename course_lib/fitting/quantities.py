"""The numbers that an interval can be asked for: a parameter, a function of them, a contrast."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import DataError
from .arrays import Array, finite_or
from .model import Model
from .parameters import position

What = str | Callable[..., float]


@dataclass(frozen=True, eq=False)
class Quantity:
    """A number computed from the parameters of one condition, or of two."""

    model: Model
    conditions: list[int]
    uses: Array  # which working parameters it depends on
    function: Any = None  # of natural parameters shaped (..., conditions, parameters)
    place: Any = None  # or, for a parameter itself, its condition and column
    linear: bool = False  # whether it is linear in the working parameters
    range: Any = (-np.inf, np.inf)  # the least and most that it can be, as far as its form shows
    parts: tuple["Quantity", ...] = ()  # the two sides of a difference or ratio
    is_ratio: bool = False

    @property
    def column(self) -> Any:
        """Which working parameter it is, if it is simply one of them."""
        return self.place[1] if self.place and self.uses.sum() == 1 else None

    @property
    def moves(self) -> Array:
        """Which of those it uses are free."""
        return self.uses & self.model.free

    def __call__(self, theta: Array) -> Array:
        if self.parts:
            a, b = self.parts[0](theta[..., :1, :]), self.parts[1](theta[..., 1:, :])
            return a / b if self.is_ratio else a - b
        params = self.model.natural(theta)[..., 0, :]
        return params[..., self.place[1]] if self.place else self.function(params)

    def gradient(self, theta: Array, steps: Array) -> Array:
        """Its derivatives with respect to the working parameters, in the shape of `theta`."""
        c, j = np.nonzero(np.broadcast_to(self.moves, theta.shape[-2:]))
        each, slopes = np.zeros((len(c), *theta.shape)), np.zeros(theta.shape)
        each[np.arange(len(c)), ..., c, j] = np.moveaxis(steps[..., c, j], -1, 0)
        up, down = ends = np.clip([theta + each, theta - each], *self.model.bounds)
        rises = np.subtract(*self(ends)) / (up - down).sum(axis=(-2, -1))
        slopes[..., c, j] = np.moveaxis(rises, 0, -1)
        return finite_or(slopes)


def parameter(model: Model, condition: int, j: int) -> Quantity:
    uses, declared = np.arange(len(model.names)) == j, model.parameters[j]
    linear = declared.transform == "plain"
    if model.moved[j]:  # it depends on the slope or rate too
        uses[1], linear = True, model.linear[1]
    return Quantity(model, [condition], uses, None, (condition, j), linear, declared.range)


def quantity(model: Model, condition: int, what: What) -> Quantity:
    """A parameter by name, "mean" or "median", or a function with parameters as its arguments."""
    family = model.family
    measured = model.curve is None and family.support not in ("count", None)
    if measured and what in ("mean", "median") and what not in model.names:
        uses = ~(model.spread & (family.least_squares and what == "median"))
        typical = getattr(family, str(what))
        found = Quantity(model, [condition], uses, lambda p: typical(*np.moveaxis(p, -1, 0)))
        return found if family.support == "real" else replace(found, range=(0, np.inf))
    if isinstance(what, str):
        return parameter(model, condition, position(model.parameters, what))
    signature = inspect.signature(what).parameters.values()
    names = [a.name for a in signature if a.default is a.empty or a.name in model.names]
    if not names:
        raise DataError("Name the function's arguments after parameters: lambda rate: 1 / rate")
    columns = {name: position(model.parameters, name) for name in names}

    def function(params: Array) -> float:
        try:
            result = what(**{name: params[j] for name, j in columns.items()})
        except (ArithmeticError, ValueError):
            return np.nan
        if np.size(result) != 1 or result is None:
            raise DataError(f"The function must return one number, not {result!r:.60}.")
        return np.asarray(result, float).item()

    uses = np.any([parameter(model, condition, j).uses for j in columns.values()], axis=0)
    return Quantity(model, [condition], uses, np.vectorize(function, signature="(p)->()"))


def contrast(first: Quantity, second: Quantity, is_ratio: bool) -> Quantity:
    """The difference or ratio of one quantity in two conditions."""
    least, most = first.range
    span = ((0 if least >= 0 else -np.inf), np.inf) if is_ratio else (least - most, most - least)
    both = Quantity(first.model, first.conditions + second.conditions, first.uses, range=span)
    linear = first.linear and not is_ratio
    return replace(both, linear=linear, parts=(first, second), is_ratio=is_ratio)
