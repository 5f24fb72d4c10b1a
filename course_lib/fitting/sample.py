"""Data sets as rows of an array, so that one estimator serves a fit and all its resamples."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Array

_PER_SET = ("y", "weights", "beyond")
_PER_ROW = ("condition", "row", "exposure", "x", "sigma", "group")


@dataclass(frozen=True, eq=False)
class Sample:
    """One or many data sets with the same design. Observations are in order of condition.

    `y`, `weights` and `beyond` have a row for each data set, or a single row that holds for all.
    Resampling changes only the weights, and simulating only the other two.
    """

    y: Array
    weights: Array  # how many times each observation counts
    beyond: Array | None  # 1 where the true value is above y, -1 where it is below, else 0
    condition: Array  # numbered from 0
    row: Array  # each observation's place in the user's data
    exposure: Array  # what the mean of a count is multiplied by: its trials, volume or area
    x: Any = None
    sigma: Any = None
    group: Any = None
    all_x: Any = None  # every x of the experiment as given, even where y is missing

    def __len__(self) -> int:
        return max(len(self.y), len(self.weights))

    @property
    def n(self) -> int:
        return len(self.row)

    @cached_property
    def firsts(self) -> Array:
        """Where each condition begins."""
        return np.searchsorted(self.condition, np.arange(self.condition[-1] + 1))

    @cached_property
    def slices(self) -> list[slice]:
        return list(map(slice, self.firsts, [*self.firsts[1:], self.n]))

    @property
    def count(self) -> Array:
        return self.weights.sum(axis=1)

    @property
    def seen(self) -> Array:
        """Which values were measured, and are not just a bound."""
        return np.ones((1, self.n), bool) if self.beyond is None else self.beyond == 0

    def total(self, values: Array) -> Array:
        """Sum a value per observation over each data set."""
        if len(values) == 1:
            return self.weights @ values[0]
        if len(self.weights) == 1:
            return values @ self.weights[0]
        return np.einsum("bn,bn->b", self.weights, values)

    def mean(self, values: Array) -> Array:
        return self.total(values) / self.count

    def totals(self, values: Array) -> Array:
        """The same within each condition, which adds a last axis."""
        if len(self.firsts) == 1:
            return self.total(values)[:, None]
        return np.add.reduceat(self.weights * values, self.firsts, axis=-1)

    def per_row(self, values: Array) -> Array:
        """Spread a value per condition (the last axis) over the observations."""
        return values if values.shape[-1] == 1 else values[..., self.condition]

    def sets(self, which: Array) -> "Sample":
        """Keep some of the data sets."""
        if len(self) == 1:
            return self
        fields = self._given(_PER_SET).items()
        return replace(self, **{name: value[which] for name, value in fields if len(value) > 1})

    def take(self, rows: Array | slice) -> "Sample":
        """Keep some observations, in order. The conditions that remain are numbered afresh."""
        kept = {name: value[..., rows] for name, value in self._given(_PER_SET + _PER_ROW).items()}
        kept["condition"] = np.cumsum(np.diff(kept["condition"], prepend=-1) > 0) - 1
        return replace(self, **kept)

    def at(self, x: Array) -> "Sample":
        """One condition at other x, for computing its curve there."""
        ones, row = np.ones((1, len(x))), np.arange(len(x))
        return Sample(ones, ones, None, 0 * row, row, ones[0], x, all_x=self.all_x)

    def thinned(self, most: int) -> "Sample":
        """At most so many observations of each condition, drawn at random."""
        if self.n <= most:
            return self
        rng = np.random.default_rng(0)
        rows = [rng.permutation(np.arange(self.n)[rows])[:most] for rows in self.slices]
        return self.take(np.sort(np.concatenate(rows)))

    def pooled(self) -> "Sample":
        """The same observations as one condition."""
        return replace(self, condition=np.zeros(self.n, int))

    def merge_ties(self) -> "Sample":
        """Make equal observations one heavier one: counts and censored times repeat a lot."""
        if len(self.y) > 1:
            return self
        names = ("y", "beyond", "exposure", "x", "sigma", "condition")
        keys = np.vstack(list(self._given(names).values()))
        order = np.lexsort(keys)
        first = np.flatnonzero(np.r_[True, np.diff(keys[:, order]).any(axis=0)])
        if len(first) == self.n:
            return self
        weights = np.add.reduceat(self.weights[:, order], first, axis=1)
        return replace(self.take(order[first]), weights=weights)

    def _given(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}
