"""Errors from the scatter between true replicates, for a fit with `groups`.

Where each replicate has a curve of its own, the estimate is the mean of theirs: one curve through
them all would be flatter than any. Otherwise all rows are fitted together, and each group's pull
on that fit comes from a sandwich or a jackknife. In every case the squared pulls sum to a variance.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import DataError
from .arrays import Array, finite_or, positions
from .estimate import Estimate
from .resampling import Units, jackknife
from .scatter import ALONE, Scatter, satterthwaite
from .solve import solve
from .wording import Method

WALL = 3  # how much more a change of sign must distort a curve than tripling does, for a scale


@dataclass(frozen=True, eq=False)
class Replicates(Scatter):
    """An estimate with groups. A cell is one group's rows in one condition."""

    units: Units

    @cached_property
    def cells(self) -> tuple[Array, Array, Array]:
        """Each cell's group and condition, and each row's cell."""
        sample = self.estimate.sample
        pairs = sample.group * len(sample.firsts) + sample.condition
        keys, of_row = np.unique(pairs, return_inverse=True)
        return *np.divmod(keys, len(sample.firsts)), of_row

    @cached_property
    def own(self) -> Array:
        """The working parameters of each cell, from its group alone; NaN if that has no fit."""
        group = np.unique(self.estimate.sample.group, return_inverse=True)[1]
        return np.vstack([self._alone(rows) for rows in positions(group)])

    def _alone(self, rows: Array) -> Array:
        model, sample = self.estimate.model, self.estimate.sample.take(rows)
        failed = np.full((len(sample.firsts), len(model.names)), np.nan)
        if model.curve is not None and not model.curve.name:
            if not model.function.resizable:
                return failed
            # Starting from the pooled fit keeps them on the same one of any equivalent forms.
            model = replace(
                model, start=self.estimate.theta[self.estimate.sample.condition[rows[0]]]
            )
        try:
            alone = solve(model, sample)
        except DataError:
            return failed
        if not alone.settled or model.curve is not None and alone.unidentifiable.any():
            return failed
        if model.curve is not None and model.parameters[-1].transform == "log":  # divisor df, not n
            return alone.theta + model.spread * finite_or(np.log(Scatter(alone).correction)) / 2
        return alone.theta

    @cached_property
    def averaged(self) -> bool:
        """Whether each replicate has a curve, and their mean parameters give one among them.

        They do not if each is so poorly determined that its parameters cancel one another.
        """
        if not self._apart:
            return False
        model, sample = self.estimate.model, self.estimate.sample
        mean = self.average(np.ones((1, len(self.own))))[0]
        noise = np.std(
            sample.y / sample.exposure - model.predictor(self.estimate.theta[None], sample)
        )
        for c, (rows, cells) in enumerate(
            zip(sample.slices, positions(self.cells[1]), strict=True)
        ):
            at = sample.at(np.quantile(sample.x[rows], np.linspace(0, 1, 9), method="lower"))
            middle, *own = model.predictor(np.vstack([mean[c], self.own[cells]])[:, None], at)
            if (np.abs(middle - np.clip(middle, np.min(own, 0), np.max(own, 0))) > noise).any():
                return False
        return True

    @cached_property
    def spanning(self) -> bool:
        """Whether it is a curve, and every replicate spans the middle of x."""
        sample, (_, condition, cell) = self.estimate.sample, self.cells
        if self.estimate.model.curve is None:
            return False
        middle = np.array([np.median(sample.x[rows]) for rows in sample.slices])[condition[cell]]
        return all(np.bincount(cell, sample.x <= middle) * np.bincount(cell, sample.x >= middle))

    @property
    def _apart(self) -> bool:
        return self.spanning and bool(np.isfinite(self.own).all())

    @property
    def method(self) -> Method:
        if self.averaged:
            return Method.REPLICATES
        return Method.SANDWICH if self.estimate.likelihood.scoring else Method.JACKKNIFE

    @cached_property
    def logs(self) -> Array:
        """The parameters that vary between replicates by a factor, and are averaged as logs."""
        model, theta = self.estimate.model, self.estimate.theta
        values = self.own if self._apart else theta
        possible = (np.abs(np.sign(values).sum(axis=0)) == len(values)) & model.free & ~model.spread
        if model.curve is None or model.curve.name:
            return possible & np.isin(model.names, model.curve.scales if model.curve else ())
        # In a learner's curve, a scale is bounded at zero or, like Km, ruins the curve beyond it.
        moves = 2 * np.eye(len(model.names))[:, None] * theta
        points = np.vstack([theta[None], theta - moves, theta + moves])
        here, *others = model.predictor(points, self.estimate.sample)
        flipped, tripled = np.split(np.abs(others - here).max(axis=1), 2)
        return possible & (~(flipped <= WALL * tripled) | (model.bounds[0] >= 0))

    @cached_property
    def _values(self) -> Array:
        """Each cell's estimates, on the scale for averaging."""
        return np.where(self.logs, np.log(np.abs(self.own)), self.own)

    def average(self, weights: Array) -> Array:
        """The mean of the replicates' estimates, for each row of weights on the cells."""
        model, (group, condition, _) = self.estimate.model, self.cells

        def mean(cells: Array) -> Array:
            return weights[:, cells] @ self._values[cells] / weights[:, cells].sum(axis=1)[:, None]

        own = np.stack([mean(cells) for cells in positions(condition)], axis=1)
        means = np.where(model.shared, mean(np.diff(group, prepend=-1) > 0)[:, None], own)
        return np.clip(
            np.where(self.logs, np.sign(self.own[0]) * np.exp(means), means), *model.bounds
        )

    @cached_property
    def theta(self) -> Array:
        return (
            self.average(np.ones((1, len(self.own))))[0] if self.averaged else self.estimate.theta
        )

    def pulls(self, conditions: list[int], gradient: Array) -> tuple[Array, Array]:
        """Each group's pull on each quantity, shaped (quantities, groups), and their df."""
        pulls, shared = (
            np.zeros((len(gradient), len(self.units.stratum))),
            self.estimate.model.shared,
        )
        if self.method is Method.SANDWICH:
            each, df = zip(*(self._sandwich(conditions, one) for one in gradient), strict=True)
            return np.array(each), np.array(df)
        if self.averaged:
            (group, condition, _), slopes = (
                self.cells,
                gradient * np.where(self.logs, self.theta[conditions], 1),
            )
            # A shared parameter is the mean over all groups, and any other over its condition's.
            sources = [(np.diff(group, prepend=-1) > 0, slopes.sum(axis=1) * shared)]
            sources += [(condition == c, slopes[:, i] * ~shared) for i, c in enumerate(conditions)]
            for cells, slope in sources:
                pulls[:, group[cells]] += slope @ self._about_mean(cells).T
        else:
            units, shifts = self._jackknife
            pulls[:, units] = np.einsum("qcp,ucp->qu", gradient, shifts[:, conditions])
        # A condition with one group has an effect of its own that nothing replicates.
        own, df = gradient * ~shared, np.maximum(self._counts - 1, 1)
        pulls[own[:, self._counts[conditions] == 1].any(axis=(1, 2))] = np.nan
        if self.units.paired or len(df) == 1:
            return pulls, np.full(len(pulls), df[conditions].min() if own.any() else df.max())
        parts = np.transpose([np.bincount(self.units.stratum, row**2) for row in pulls])
        return pulls, satterthwaite(parts, df[:, None])

    def _about_mean(self, cells: Array) -> Array:
        values = self._values[cells]
        return (values - values.mean(axis=0)) / np.sqrt(max(len(values) * (len(values) - 1), 1))

    @cached_property
    def _counts(self) -> Array:
        """How many groups each condition has. Fitted together, large groups outvote the rest."""
        _, condition, cell = self.cells
        rows = np.ones(len(condition)) if self.averaged else np.bincount(cell)
        return np.bincount(condition, rows) ** 2 / np.bincount(condition, rows**2)

    @cached_property
    def _jackknife(self) -> tuple[Array, Array]:
        return jackknife(self.estimate, self.units)

    def _sandwich(self, conditions: list[int], gradient: Array) -> tuple[Array, Any]:
        """A fit bends towards each group and shrinks its residuals: its leverage undoes that."""
        estimate, (group, condition, cell) = self.estimate, self.cells
        influence = self.influence(conditions, gradient)

        def sums(labels: Array, values: Array, count: int = len(self.units.stratum)) -> Array:
            return np.array([np.bincount(labels, column, count) for column in values.T]).T

        pulls, weight = sums(
            estimate.sample.group, np.c_[estimate.residuals, influence] * influence[:, None]
        ).T
        bends = sums(cell, influence[:, None] * estimate.jacobian, 0)[:, None]
        roots = estimate.covariance.take(condition)
        absorbed = sums(group, (bends @ roots.own)[:, 0] ** 2).sum(axis=1)
        absorbed += np.sum(sums(group, (bends @ roots.common)[:, 0]) ** 2, axis=-1)
        # A group that has next to no say in this quantity needs no replicate.
        leverage = np.where(weight > (1 - ALONE) * weight.sum(), absorbed / weight, 0)
        room = np.where(leverage < ALONE, 1 - leverage, np.nan)
        return pulls / np.sqrt(room), np.fmax(satterthwaite(weight, room), 1)

    def new_reading(self, c: int, x: Array) -> tuple[Any, float]:
        """Of the noise within a group. A band adds what lies between them."""
        estimate, cell = self.estimate, self.cells[2]
        if not (self.judged and estimate.model.least_squares(estimate.sample)) or self.averaged:
            return (1, self.df) if self.judged else super().new_reading(c, x)
        means = np.bincount(cell, estimate.residuals) / np.bincount(cell)
        df = max(len(cell) - len(means), 1)
        return np.sum((estimate.residuals - means[cell]) ** 2) / df, df

    @property
    def own_residuals(self) -> Array:
        """Each row's distance from its own replicate's curve, in SDs of the noise."""
        model, sample, (_, condition, cell) = self.estimate.model, self.estimate.sample, self.cells
        theta, found = np.where(model.spread, self.theta[condition], self.own), np.empty(sample.n)
        for own, rows in zip(theta, positions(cell), strict=True):
            found[rows] = Estimate(model, sample.take(rows), own[None]).residuals
        return found
