"""The whole of a fit: an estimate for each set of conditions that stands alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from ..errors import listed
from .arrays import Array, finite_or
from .data import Data
from .estimate import Estimate
from .model import Model
from .quantities import Quantity, parameter
from .replicates import Replicates
from .resampling import Units
from .scatter import Scatter

GRADIENT_STEP = 1e-4  # of a stride


@dataclass(frozen=True, eq=False)
class Solution:
    """Conditions that share nothing are separate estimates. Otherwise there is one."""

    model: Model
    data: Data
    estimates: tuple[Estimate, ...]

    @property
    def grouped(self) -> bool:
        return bool(self.data.design.groups)

    @cached_property
    def units(self) -> Units:
        return Units.of(self.data.design)

    @cached_property
    def parts(self) -> list[Any]:
        """A `Scatter` for each estimate or, with groups, a `Replicates`."""
        return [Replicates(e, self.units) if self.grouped else Scatter(e) for e in self.estimates]

    @cached_property
    def theta(self) -> Array:
        """The working parameters to report, a row for each condition."""
        return np.vstack([part.theta for part in self.parts])

    @cached_property
    def one_noise(self) -> bool:
        """Whether the log-likelihood has one size of noise for all conditions.

        Least-squares curves do, even if they share nothing else, so that AIC and the F test judge
        the curves alone. Their intervals still use each condition's own.
        """
        squares = self.model.least_squares(self.data.sample) and not self.model.shown.all()
        return len(self.estimates) == 1 or squares

    @cached_property
    def criteria(self) -> tuple[int, float]:
        """K, and the maximised log-likelihood."""
        model, extra = self.model, len(self.estimates) - 1
        k, loglik = model.count(model.free, len(self.theta)), sum(e.loglik for e in self.estimates)
        if not (extra and self.one_noise and model.free[-1]):
            return k, loglik
        n, logs = np.bincount(self.data.design.condition), 2 * self.gather("theta")[:, -1]
        return k - extra, loglik + (
            n @ logs - n.sum() * np.log(np.average(np.exp(logs), weights=n))
        ) / 2

    @cached_property
    def parameters(self) -> dict[str, Quantity]:
        """The parameters that a fit lists, by their names there."""
        model, found = self.model, dict[str, Quantity]()
        for j, name in compress(enumerate(model.names), model.shown):
            apart = self.data.design.conditions if model.free[j] and not model.shared[j] else ()
            names = [f"{name}[{label}]" for label in apart] or [name]
            found |= {text: parameter(model, c, j) for c, text in enumerate(names)}
        return found

    def listing(self, values: Array) -> Array:
        """From an array that ends in the shape of `theta`, the entries for `parameters`."""
        return values[..., *np.transpose([one.place for one in self.parameters.values()])]

    def named(self, which: Array) -> str:
        which = np.where(self.model.shared, which.any(axis=0), which)
        return listed(np.array(list(self.parameters))[self.listing(which)])

    def in_data_order(self, values: list[Array]) -> Array:
        """Join a value for each observation of each estimate, in the order of the user's rows."""
        rows = np.concatenate([estimate.sample.row for estimate in self.estimates])
        return np.concatenate(values)[np.argsort(rows)]

    def find(self, condition: int) -> tuple[Any, int]:
        """The part that holds a condition, and its number there."""
        return (self.parts[0], condition) if len(self.parts) == 1 else (self.parts[condition], 0)

    def split(self, conditions: Sequence[int]) -> list[tuple[Any, list[int], slice]]:
        """The parts that hold these conditions, their numbers there, and their place here."""
        if len(self.parts) == 1:
            return [(self.parts[0], list(conditions), slice(None))]
        return [(self.parts[c], [0], slice(i, i + 1)) for i, c in enumerate(conditions)]

    def gather(self, attribute: str, conditions: Any = None) -> Array:
        """An attribute of the estimates, with a row for each of these conditions, or for all."""
        parts = self.split(range(len(self.theta)) if conditions is None else conditions)
        return np.vstack([getattr(part.estimate, attribute)[own] for part, own, _ in parts])

    def value(self, wanted: Quantity) -> float:
        return float(wanted(self.theta[wanted.conditions]))

    def slope(self, wanted: Quantity) -> Array:
        """The gradient of a quantity, or of the working parameter that it is, as a stack of one."""
        return (self.gradient(wanted) if wanted.column is None else 1.0 * wanted.moves[None])[None]

    def gradient(self, wanted: Quantity, theta: Any = None) -> Array:
        """A quantity's derivatives, at the estimate or at other values of its parameters."""
        best, stride = self.theta[wanted.conditions], self.gather("stride", wanted.conditions)
        theta = best if theta is None else theta
        # The stride of an estimate that has run off is no guide to how fast a function of it bends.
        stride = np.where(self.gather("unidentifiable", wanted.conditions), np.abs(best), stride)
        ratio = finite_or(np.abs(theta / best), 1) + (theta == 0)
        steps = np.where(ratio < 1, stride * ratio, stride + np.abs(theta - best) / 100)
        return wanted.gradient(theta, GRADIENT_STEP * steps + 4 * np.spacing(np.abs(theta)))
