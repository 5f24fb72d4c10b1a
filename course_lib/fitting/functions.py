"""A learner's function `f(x, a, b, ...)`: its arguments, and calling it for many values at once."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import DataError
from .arrays import Array

MAX_PARAMETERS = 50
SAME = 1e-5  # two calls agree if they differ by less: an equation solver is no more exact


@dataclass(frozen=True)
class Function:
    """A function, with what trying it has shown."""

    call: Callable[..., Any]
    name: str
    broadcasts: bool = True  # it takes arrays of parameters
    pointwise: bool = True  # its value at one x does not depend on the other x, as odeint's does
    resizable: bool = True  # it takes any number of x, unlike one that uses a second column

    def __call__(self, x: Array, params: Sequence[Array]) -> Array:
        """The function at every x (columns), given a column of values for each parameter."""
        values = np.empty((len(params[0]), len(x)))
        if self.broadcasts:
            found = self.call(x.copy(), *map(np.array, params))  # copies, which it may change
            return (
                found if np.shape(found) == values.shape else np.broadcast_to(found, values.shape)
            )
        # A model that solves an equation warns about the wilder of the values that a search tries.
        with warnings.catch_warnings(action="ignore"):
            for row, one in zip(values, np.hstack(params), strict=True):
                try:
                    row[:] = self.call(x.copy(), *one)
                except (ArithmeticError, ValueError):  # math.log(-1), for one
                    row[:] = np.nan
        return values

    def by_condition(
        self, x: Array, params: Sequence[Array], slices: list, all_x: Any = None
    ) -> Array:
        """The same where parameters differ between conditions, and so have a value for each x."""
        if self.pointwise and self.broadcasts:
            return self(x, params)
        parts, ordered = [], all_x is not None and self.resizable and not self.pointwise
        for rows in slices:
            own = [values[:, rows.start, None] for values in params]
            parts.append(self._among(all_x, x[rows], own) if ordered else self(x[rows], own))
        return np.hstack(parts)

    def _among(self, known: Array, x: Array, params: Sequence[Array]) -> Array:
        """Call it on all the known x in order, with any new ones, and pick out those wanted."""
        direction = -1 if np.mean(np.sign(np.diff(known))) < -0.5 else 1  # as the data run
        grid = np.unique(direction * np.r_[known, x])
        values = self(direction * grid, params)
        if len(grid) > len(np.unique(known)):
            before = self._among(known, known, params)[0]
            moved = np.abs(values[0, np.searchsorted(grid, direction * known)] - before)
            if not moved.max() <= SAME * np.abs(before).max():
                raise DataError(
                    "This model's value at one x depends on which other x it is given, as when "
                    "odeint starts from the first. So it cannot be computed at these. Write the "
                    "starting point into the model: odeint(f, y0, np.r_[0, t])[1:]."
                )
        return values[:, np.searchsorted(grid, direction * x)]


def arguments(function: Any, start: Any) -> dict[str, float]:
    """The arguments after the first, each with its default as a start, or else NaN."""
    if not callable(function):
        raise DataError("The model must be a function, such as lambda x, a, b: a * x**b.")
    found: dict[str, float] = {}
    for a in list(inspect.signature(function).parameters.values())[1:]:
        if a.kind is a.VAR_POSITIONAL and start is not None:
            names = start.keys() if hasattr(start, "keys") else map("p{}".format, range(len(start)))
            found |= dict.fromkeys(list(names)[len(found) :], np.nan)
        elif a.kind in (a.POSITIONAL_ONLY, a.POSITIONAL_OR_KEYWORD):
            if a.default is not a.empty and type(a.default) not in (int, float):
                break
            found[a.name] = np.nan if a.default is a.empty else a.default
    if not 0 < len(found) <= MAX_PARAMETERS:
        raise DataError(
            f"The model must take the data and then 1 to {MAX_PARAMETERS} named parameters, as in "
            "lambda x, a, b: a * x**b."
        )
    return found


def outcome(call: Callable[..., Any], x: Any, values: Array) -> Any:
    """What a call returns, or the error that it raises."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(call(x.copy(), *values), float)
    except (TypeError, ValueError, ArithmeticError, IndexError) as error:
        return error


def probed(call: Callable[..., Any], given: Array, tries: Array) -> Function:
    """Find out how a function can be called, by trying it with each row of `tries`."""
    name = getattr(call, "__name__", "<lambda>").replace("<lambda>", "your model")
    # One that uses a second column needs the x as given. math.exp(x) and `if x > 0` need just one.
    for x in (np.unique(given), given, given[-1]):
        results = [outcome(call, x, values) for values in tries]
        if shapes := {result.shape for result in results if not isinstance(result, Exception)}:
            break
    else:
        raise DataError(
            f"The model raised {results[0]!r:.150}. It takes one argument for each parameter, and "
            "a power is written **, as in lambda x, a, b: a * x**b. If it is defined only for "
            "some values, give a start."
        )
    if not shapes <= {x.shape, ()}:
        raise DataError(f"The model must return one number for each row, not shape {max(shapes)}.")
    if x.ndim == 0:
        return Function(np.vectorize(call, otypes=[float]), name, broadcasts=False)

    looped, params = Function(call, name, broadcasts=False), list(tries.T[:, :, None])
    expected = looped(x, params)
    some = np.arange(len(x))[-2:0:-2]  # not the first or the last, and backwards
    fewer = looped(x[some], params) if len(some) else expected[:, some]
    pointwise = np.allclose(fewer, expected[:, some], SAME, 0, equal_nan=True)
    resizable = pointwise or not np.isnan(looped(np.sort(x[1:]), params)).all()
    try:
        with warnings.catch_warnings(action="error"):
            together = replace(looped, broadcasts=True)(x, params)
        broadcasts = np.allclose(together, expected, 1e-10, 0, equal_nan=True)
    except Exception:  # whatever the reason, the loop gives the right answer
        broadcasts = False
    return Function(call, name, broadcasts, pointwise, resizable)
