"""What a reader can change in an explorer. Each control is a name and a list of values."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np


class Control:
    """A setting called `name`, shown as `label`, that starts at `value` and offers `values`."""

    def __init__(self, name: str, values: Iterable[Any], value: Any, label: str | None) -> None:
        self.name = name
        self.label = label or name.replace("_", " ")
        self.values = tuple(dict.fromkeys(values))
        if len(self.values) < 2:
            raise ValueError(f"The control {name!r} needs at least two different values.")
        self.value = self.values[0] if value is None else self.accept(value)

    def accept(self, value: Any) -> Any:
        """Return `value` as the explorer receives it, or say why the control cannot take it."""
        if value not in self.values:
            raise ValueError(f"{self.name} cannot be {value!r}. Use one of {list(self.values)}.")
        return self.values[self.values.index(value)]


class Choice(Control):
    """A row of buttons, of which one is pressed.

    Parameters
    ----------
    name
        The argument of `Explorer.update` that receives the choice.
    values
        The options, usually short strings.
    value
        The option to start on; by default the first.
    label
        The text beside the buttons; by default the name.

    Examples
    --------
    >>> Choice("noise", ["additive", "multiplicative"]).value
    'additive'
    """

    def __init__(
        self, name: str, values: Iterable[Any], *, value: Any = None, label: str | None = None
    ) -> None:
        super().__init__(name, values, value, label)


class Slider(Control):
    """A slider over a range of numbers, or over a list of them.

    Parameters
    ----------
    name
        The argument of `Explorer.update` that receives the number.
    low, high
        The two ends. If both are ints, and so is `step` if given, the slider gives ints.
    value
        Where to start; by default the low end.
    step
        The distance between stops; by default 1 for ints and a hundredth of the range otherwise.
    log
        Space about 60 stops by equal ratios, rounded to two significant figures.
    values
        The stops themselves, in place of `low` and `high`.
    label
        The text beside the slider, with units; by default the name.

    Examples
    --------
    >>> Slider("p", 0.0, 1.0, step=0.25).values
    (0.0, 0.25, 0.5, 0.75, 1.0)
    >>> Slider("n", 1, 1000, log=True).values[-4:]
    (710, 790, 890, 1000)
    """

    def __init__(
        self,
        name: str,
        low: float | None = None,
        high: float | None = None,
        *,
        value: float | None = None,
        step: float | None = None,
        log: bool = False,
        values: Iterable[float] | None = None,
        label: str | None = None,
    ) -> None:
        self.listed = values is not None
        if values is not None:
            stops = sorted(np.asarray(list(values)).tolist())
        elif low is None or high is None or not -np.inf < low < high < np.inf:
            raise ValueError(f"The slider {name!r} needs finite ends with low < high, or values.")
        elif log and (low <= 0 or step is not None):
            raise ValueError(f"The log slider {name!r} needs low > 0 and takes no step.")
        elif step is not None and step <= 0:
            raise ValueError(f"The slider {name!r} needs a positive step, not {step}.")
        else:
            stops = _stops(low, high, step, log)
        super().__init__(name, stops, value, label)

    def accept(self, value: Any) -> Any:
        """Take a listed value or, on a range, any number between the ends."""
        if self.listed:
            return super().accept(value)
        low, high = self.values[0], self.values[-1]
        kind = type(low)
        if not (isinstance(value, Real) and low <= value <= high and kind(value) == value):
            number = "whole number" if kind is int else "number"
            raise ValueError(
                f"{self.name} cannot be {value!r}. Use a {number} from {low:g} to {high:g}."
            )
        return kind(value)


def _stops(low: float, high: float, step: float | None, log: bool) -> list[float]:
    whole = all(isinstance(number, int | np.integer) for number in (low, high, step or 1))
    if log:
        inner = [float(f"{x:.2g}") for x in np.geomspace(low, high, 61)]
    else:
        step = step or (1 if whole else (high - low) / 100)
        # Round away floating-point dust, so that a stop is 0.3 and not 0.30000000000000004.
        digits = 6 - int(np.floor(np.log10(step)))
        count = int((high - low) / step) + 1
        inner = [round(low + i * step, digits) + 0.0 for i in range(count)]
    dust = 1e-9 * (low if log else high - low)
    stops = [low, *(x for x in inner if low + dust < x < high - dust), high]
    return [round(x) if whole else float(x) for x in stops]
