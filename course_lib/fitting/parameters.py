"""A model's parameters, and what a user may say about them: start, bounds, fixed and shared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from ..errors import DataError, listed
from .arrays import Array


@dataclass(frozen=True)
class Parameter:
    """A parameter, and the working scale on which it is searched for.

    A log keeps a rate positive and removes its units. An inverse brings "infinitely large" to a
    reachable zero. `lower` and `upper` are on the working scale, and equal if it is fixed.
    """

    name: str
    transform: Literal["plain", "log", "inverse"] = "plain"
    lower: float = -np.inf
    upper: float = np.inf
    spread: int = 0  # 1 if the noise grows with its working value, -1 if it shrinks

    def working(self, value: Any) -> Any:
        return np.log(value) if self.transform == "log" else self.natural(value)

    def natural(self, value: Any) -> Any:
        if self.transform == "plain":
            return value
        return np.exp(value) if self.transform == "log" else np.divide(1, value)

    @property
    def range(self) -> Array:
        """The least and most that it can be."""
        return np.sort(self.natural(np.array([self.lower, self.upper], float)))


def by_name(given: Any, names: Sequence[str], argument: str) -> dict[str, Any]:
    """Check the keys of `start`, `bounds` or `fixed`."""
    if given is None:
        return {}
    if argument == "start" and not hasattr(given, "keys") and np.size(given) == len(names):
        given = dict(zip(names, np.ravel(given), strict=True))
    if not hasattr(given, "keys") or not set(given.keys()) <= set(names):
        example = "(0, None)" if argument == "bounds" else "1.0"
        raise DataError(
            f"{argument} must be a dict such as {{{names[0]!r}: {example}}} whose keys are among "
            f"the model's parameters, {listed(names, 20)}. It is {given!r:.80}."
        )
    return dict(given)


def bounded(name: str, limits: Any) -> Parameter:
    if limits is None:
        return Parameter(name)
    if np.shape(limits) == (2,) and all(v is None or isinstance(v, Real) for v in limits):
        lower = -np.inf if limits[0] is None else float(limits[0])
        upper = np.inf if limits[1] is None else float(limits[1])
        if lower < upper:
            return Parameter(name, "plain", lower, upper)
    raise DataError(
        f"The bounds of {name} must be (lower, upper) with lower < upper, not {limits!r}. To hold "
        f"it at one value, use fixed={{{name!r}: value}}."
    )


def checked(parameter: Parameter, value: Any, argument: str) -> float:
    """A value that a user gave for a parameter, on its working scale."""
    least, most = parameter.range
    working = parameter.working(float(value)) if isinstance(value, Real) else np.nan
    if not (np.isfinite(working) and least <= value <= most):
        raise DataError(
            f"The {argument} for {parameter.name} is {value!r}. It must be a number from "
            f"{least:g} to {most:g} at which the model is defined."
        )
    return float(working)


def held(parameters: Sequence[Parameter], fixed: Any) -> tuple[Parameter, ...]:
    """The parameters, with those named in `fixed` held at their values."""
    found = {parameter.name: parameter for parameter in parameters}
    for name, given in by_name(fixed, list(found), "fixed").items():
        value = checked(found[name], given, "fixed value")
        found[name] = replace(found[name], lower=value, upper=value)
    return tuple(found.values())


def position(parameters: Sequence[Parameter], name: str) -> int:
    names = [parameter.name for parameter in parameters]
    if name not in names:
        raise DataError(f"{name!r} is not a parameter. The model has {listed(names, 20)}.")
    return names.index(name)
