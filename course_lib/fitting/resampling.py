"""Refitting many data sets, a block at a time so that memory stays small."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from ..errors import DataError
from .arrays import BLOCK, Array, positions
from .data import Design
from .estimate import Estimate
from .solve import refit

MAX_RESAMPLES = 1_000_000
MAX_DRAWS = 20_000_000_000  # resamples times observations
MAX_LEFT_OUT = 1000  # past this the jackknife leaves out random batches, to keep its time linear


def checked_count(count: float, n: int) -> int:
    most = min(MAX_RESAMPLES, MAX_DRAWS // n)
    if not isinstance(count, Real) or not 2 <= float(count) <= most or count != int(count):
        raise DataError(
            f"The number of resamples must be a whole number from 2 to {most:,} for these data, "
            f"not {count!r}. 2,000 is enough for most purposes."
        )
    return int(count)


def blocks(count: int, n: int, done: Callable[[int], Any] = int) -> Iterable[Array]:
    """Split the numbers up to `count` into blocks of data sets with n observations each."""
    size = max(BLOCK // n, 4 if n <= 10 * BLOCK // 4 else 1)
    for first in range(0, count, size):
        yield np.arange(first, min(first + size, count))
        done(min(size, count - first) * n)


@dataclass(frozen=True, eq=False)
class Units:
    """The independent units (groups, or else rows), and the strata that they are drawn within.

    Conditions are the strata, unless a group spans several of them, as in a paired design.
    """

    of_row: Array
    stratum: Array
    paired: bool

    @classmethod
    def of(cls, design: Design) -> "Units":
        of_row = design.group if design.groups else np.arange(len(design.condition))
        stratum = np.zeros(of_row.max() + 1, int)
        stratum[of_row] = 0 if design.paired else design.condition
        return cls(of_row, stratum, design.paired)

    @cached_property
    def members(self) -> list[Array]:
        return positions(self.stratum)

    @cached_property
    def batch(self) -> Array:
        """For each unit, the one with which the jackknife leaves it out: usually itself."""
        each, batch = max(MAX_LEFT_OUT // len(self.members), 20), np.arange(len(self.stratum))
        for members in (members for members in self.members if len(members) > each):
            batch[members] = members[np.random.default_rng(0).permutation(len(members)) % each]
        return batch

    def drawer(self, wanted: Array) -> Callable[[int, np.random.Generator], Array]:
        """A function that counts how often each of `size` resamples draws each of these units."""
        strata = [self.members[s] for s in np.unique(self.stratum[wanted])]
        order = np.argsort(units := np.concatenate(strata))
        columns = order[np.searchsorted(units, wanted, sorter=order)]
        in_order = np.array_equal(units, wanted)

        def draw(size: int, rng: np.random.Generator) -> Array:
            counts = []
            for n in map(len, strata):
                drawn = rng.integers(n, size=(size, n))
                drawn += n * np.arange(size)[:, None]
                counts.append(np.bincount(drawn.ravel(), minlength=size * n).reshape(size, n))
            return np.hstack(counts, dtype=float)[:, slice(None) if in_order else columns]

        return draw


def jackknife(estimate: Estimate, units: Units) -> tuple[Array, Array]:
    """The units of an estimate, and how far each pulls it, found by leaving each out in turn.

    The pulls are scaled so that their squares sum to the variance.
    """
    sample, of_row = estimate.sample, units.batch[units.of_row[estimate.sample.row]]
    left_out, theta = np.unique(of_row), []
    for block in blocks(len(left_out), sample.n):
        weights = (of_row != left_out[block, None]).astype(float)
        theta.append(refit(estimate, replace(sample, weights=weights))[0])
    pulls = np.concatenate(theta)
    for members in positions(np.unique(units.stratum[left_out], return_inverse=True)[1]):
        shifts = pulls[members].mean(axis=0) - pulls[members]
        pulls[members] = np.sqrt(1 - 1 / len(members)) * shifts if len(members) > 1 else 0
    return left_out, pulls
