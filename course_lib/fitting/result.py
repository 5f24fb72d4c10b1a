"""What every fit reports. Its members only present what the other modules compute."""

from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError, listed
from . import prediction
from .arrays import Array, finite_or, quietly
from .bootstrap import Bootstrap
from .data import Data, label_text, observe
from .display import estimates_table
from .goodness import GoodnessOfFit, goodness_of_fit
from .intervals import derived_interval, intervals
from .inverse import inverse
from .model import Model
from .notes import notes
from .quantities import Quantity
from .simulation import simulate
from .solution import Solution
from .solve import solve_all
from .summaries import Summaries, checked_level
from .uncertainty import error_vectors
from .wording import Interval, Note


class Result(Summaries):
    """A fitted model, as numbers. `course_lib.Fit` documents the attributes and adds `plot`."""

    def __init__(self, model: Model, data: Data) -> None:
        self._solution = solution = Solution(model, data, solve_all(model, data))
        self.model, self.noise, self.n = model.name, model.family.name, data.n
        self.conditions, self.titles = data.design.conditions, dict(data.titles)
        self.k, self.loglik = solution.criteria
        estimates = solution.listing(model.natural(solution.theta))
        self.params = pd.Series(estimates, list(solution.parameters))
        self.aic = -2 * self.loglik + 2 * self.k
        self.bic = -2 * self.loglik + self.k * float(np.log(self.n))
        room = self.n - self.k - 1
        self.aicc = self.aic + 2 * self.k * (self.k + 1) / room if room > 0 else np.inf

    @property
    def data(self) -> pd.DataFrame:
        """The rows that were fitted: `y`, and a column for each other argument that was given."""
        return self._solution.data.table()

    @property
    def definition(self) -> dict[str, Any]:
        """Facts about the model, for a figure or a methods paragraph."""
        model = self._solution.model
        names, family = np.array(model.names), model.family
        return {
            "formula": model.curve.formula if model.curve else family.formula,
            "parameters": names[model.shown].tolist(),
            "shared": names[model.shared & model.shown].tolist(),
            "fixed": names[~model.free & model.shown].tolist(),
            "support": family.support,
            "axis": model.curve and model.curve.axis,
        }

    @cached_property
    @quietly
    def se(self) -> pd.Series:
        errors = (error_vectors(self._solution, one) for one in self._solution.parameters.values())
        sizes = [factor * np.linalg.norm(np.r_[common, own]) for factor, common, own in errors]
        return pd.Series(finite_or(np.array(sizes), np.inf), self.params.index)

    @property
    @quietly
    def cov(self) -> pd.DataFrame:
        wanted = self._solution.parameters.values()
        errors = zip(*(error_vectors(self._solution, one) for one in wanted), strict=True)
        factor, common, own = (finite_or(np.array(part)) for part in errors)
        together = np.equal.outer(*[[one.place[0] for one in wanted]] * 2)
        products = (common @ common.T + together * (own @ own.T)) * np.outer(factor, factor)
        np.fill_diagonal(products, self.se**2)
        return pd.DataFrame(products, self.params.index, self.params.index)

    @quietly
    def bootstrap(
        self, n_resamples: int = 2000, method: str = "rows", rng: Any = None
    ) -> Bootstrap:
        """Refit many resampled data sets.

        Parameters
        ----------
        n_resamples : int
            More resamples steady the answer. Only more data narrow it.
        method : {"rows", "residuals", "parametric"}
            Draw whole rows (whole groups, if there are groups) with replacement; add drawn
            residuals to the fitted curve; or simulate from the fitted model.
        rng : int or Generator, optional
            A seed, to get the same resamples again.

        Examples
        --------
        >>> import course_lib as cl
        >>> fit = cl.fit_distribution("normal", range(50))
        >>> round(float(fit.bootstrap(2000, rng=1).se["mean"]))
        2
        """
        return Bootstrap(self._solution, n_resamples, method, np.random.default_rng(rng))

    @quietly
    def simulate(self, rng: Any = None) -> Array:
        """One new data set from the fitted model, with the same x, trials and censoring scheme."""
        rng = np.random.default_rng(rng)
        return self._solution.in_data_order(
            [simulate(p, 1, rng).y[0] for p in self._solution.parts]
        )

    @quietly
    def goodness_of_fit(self, n_simulations: int = 1000, rng: Any = None) -> GoodnessOfFit:
        """Do the data lie further from their fit than data simulated from the fit lie from theirs?

        Examples
        --------
        >>> import course_lib as cl
        >>> fit = cl.fit_distribution("exponential", range(50, 100))
        >>> fit.goodness_of_fit(999, rng=1).p_value
        0.001
        """
        return goodness_of_fit(self._solution, n_simulations, np.random.default_rng(rng))

    @property
    @quietly
    def notes(self) -> list[Note]:
        return notes(self._solution, dict(zip(self.params.index, self._intervals_95, strict=True)))

    @cached_property
    @quietly
    def replicates(self) -> pd.DataFrame:
        """With groups: each replicate's own estimates, a row each. NaN where it has none alone."""
        solution, model, rows = self._solution, self._solution.model, {}
        if not solution.grouped:
            raise DataError("This fit has no replicates. Fit with groups= to name each row's.")
        for c, label in enumerate(self.conditions or [""]):
            part, own = solution.find(c)
            for cell in np.flatnonzero(part.cells[1] == own):
                key = label, solution.data.design.groups[part.cells[0][cell]]
                rows[key] = model.natural(part.own[cell])
        table = pd.DataFrame(rows, model.names)[model.shown].T.rename_axis(
            ["condition", "replicate"]
        )
        return table if self.conditions else table.droplevel("condition")

    @property
    def distribution(self) -> Any:
        """The fitted distribution as SciPy has it, with `.pdf` or `.pmf`, `.cdf` and `.rvs`.

        With `by`, a dict of them by condition.
        """
        solution, model = self._solution, self._solution.model
        if model.curve is not None or model.family.support is None:
            raise DataError("Only a fit of a built-in distribution has a distribution.")
        sample, frozen = solution.data.sample, []
        for rows, params in zip(sample.slices, model.natural(solution.theta), strict=True):
            sizes = sample.exposure[rows]
            frozen.append(model.family.frozen(sizes if np.ptp(sizes) else sizes[0], *params))
        return dict(zip(self.conditions, frozen, strict=True)) if self.conditions else frozen[0]

    @quietly
    def evaluate(self, x: Any, condition: object = None, replicate: object = None) -> Array:
        """The fitted curve at x, or one replicate's own; for your own likelihood, its density."""
        solution, design, x = self._solution, self._solution.data.design, np.asarray(x, float)
        c = 0 if condition is None and not self.conditions else design.find(condition)
        theta, (part, own) = solution.theta[c][None], solution.find(c)
        if solution.model.family.support is None:
            return np.exp(solution.model.family.function(x, list(theta.T[:, :, None]))[0])
        if replicate is not None:
            table = self.replicates.loc[self.conditions[c]] if self.conditions else self.replicates
            if label_text(replicate) not in table.index:
                raise DataError(
                    f"{replicate!r} is not one of these replicates: {listed(table.index)}."
                )
            theta = part.own[part.cells[1] == own][table.index == label_text(replicate)]
        return prediction.curve(self._curve, x, c, theta)[0]

    @quietly
    def predict(self, x: Any, level: float = 0.95, condition: object = None) -> pd.DataFrame:
        """The curve at each x, with two bands.

        `lower` and `upper` bound the curve itself at that x. `prediction_lower` and
        `prediction_upper` bound one new measurement there: with groups, in a new group; for counts,
        as a rate or fraction at the median exposure or trials. For a curve, both rest on a
        straight-line approximation in the parameters. With `by`, name a `condition`, or get all.

        Examples
        --------
        >>> import course_lib as cl
        >>> fit = cl.fit_line([1, 2, 3, 4, 5], [2.1, 3.9, 6.2, 7.8, 10.0])
        >>> fit.predict([3]).round(2)
             x  fit  lower  upper  prediction_lower  prediction_upper
        0  3.0  6.0   5.75   6.25              5.39              6.61
        """
        at = observe(x, "x")
        if at.notes:
            raise DataError("x has missing values, where nothing can be predicted.")

        def table(c: int) -> pd.DataFrame:
            undefined = ~np.isfinite(prediction.curve(self._curve, at.y, c)[0])
            at.refuse(undefined, "outside the model's range", "Drop them.", "x")
            rows = prediction.bands(self._curve, at.y, c, checked_level(level))
            return pd.DataFrame(np.c_[at.y, rows.T], at.index, ["x", *prediction.BANDS])

        return self._each_condition(table, condition)

    @quietly
    def inverse(
        self, y: Any, readings: float = 1, level: float = 0.95, condition: object = None
    ) -> pd.DataFrame:
        """Read unknowns off a standard curve: the x for each y, with its interval.

        The interval allows for the doubt about the curve and for the unknown's own noise. A column
        `note` appears if a reading is beyond the standards, or past a plateau and so has no x.

        Parameters
        ----------
        y : number or column
            On the scale of the curve: for counts, a rate or a fraction.
        readings : number
            How many measurements were averaged into each y. `np.inf` takes y as exact, as for the
            dose that kills half.

        Examples
        --------
        >>> import course_lib as cl
        >>> fit = cl.fit_line([1, 2, 3, 4, 5], [2.1, 3.9, 6.2, 7.8, 10.0])
        >>> fit.inverse([5.0], readings=2).round(2)
             y  estimate  lower  upper
        0  5.0      2.49   2.25   2.73
        """
        if not isinstance(readings, Real) or not float(readings) >= 1:
            raise DataError(f"readings must be one number, 1 or more, not {readings!r:.40}.")
        given, level = pd.DataFrame(y if np.ndim(y) else [y]), checked_level(level)
        at = observe(given.reset_index(drop=True), "y")

        def table(c: int) -> pd.DataFrame:  # a missing reading keeps its row
            found = pd.DataFrame(inverse(self._curve, at.y, c, level, readings), at.index)
            return found.reindex(range(len(given))).set_axis(given.index).fillna({"note": ""})

        found = self._each_condition(table, condition)
        return found if (found["note"] != "").any() else found.drop(columns="note")

    @property
    def fitted(self) -> pd.Series:
        """The curve at each row: for counts, times its exposure or trials, to compare with y."""
        return self._each_row(lambda part: part.curve * part.estimate.sample.exposure)

    @property
    def residuals(self) -> pd.Series:
        return self._curve.data.y - self.fitted

    @property
    def standardised_residuals(self) -> pd.Series:
        """Each residual in its own SDs; from a replicate's own curve, where each has one."""
        return self._each_row(
            lambda part: part.own_residuals if part.averaged else part.studentised
        )

    @property
    def leverage(self) -> pd.Series:
        return self._each_row(lambda part: part.leverage)

    @property
    def residual_sd(self) -> float:
        model = self._curve.model
        spare = self.n - model.count(model.free & ~model.spread, len(self._curve.theta))
        return float(np.sqrt(np.sum(self.residuals**2) / max(spare, 1)))

    @property
    def r_squared(self) -> float:
        data = self._curve.data
        weights = data.numbers.get("sigma", np.ones(self.n)) ** -2
        total = weights @ (data.y - np.average(data.y, weights=weights)) ** 2
        return float(1 - weights @ self.residuals.to_numpy() ** 2 / total)

    @property
    def _curve(self) -> Solution:
        if self._solution.model.curve is None:
            raise DataError("That is only for a line or a curve, and this is a distribution.")
        return self._solution

    @cached_property
    def _intervals_95(self) -> list[Interval]:
        """The parameters' 95% intervals, which the table and the notes both need."""
        return intervals(self._solution, list(self._solution.parameters.values()), 0.95)

    def _intervals_for(self, wanted: list[Quantity], level: float, method: Any) -> list[Interval]:
        if method is not None:
            raise DataError("A fit chooses its own method. To pick one, use fit.bootstrap().")
        if wanted != list(self._solution.parameters.values()):
            return [derived_interval(self._solution, one, level) for one in wanted]
        return self._intervals_95 if level == 0.95 else intervals(self._solution, wanted, level)

    @quietly
    def _each_row(self, values: Any) -> pd.Series:
        joined = self._curve.in_data_order([values(part) for part in self._curve.parts])
        return pd.Series(joined, self._curve.data.index)

    def _each_condition(self, table: Any, condition: object) -> pd.DataFrame:
        if condition is not None or not self.conditions:
            return table(0 if condition is None else self._solution.data.design.find(condition))
        tables = [table(c).assign(condition=label) for c, label in enumerate(self.conditions)]
        return pd.concat(tables, ignore_index=True)

    def _summary(self) -> tuple[str, pd.DataFrame, list[Note]]:
        """What is printed: a heading, a table of `params`, `se` and `confint()`, and the notes."""
        named = self._solution.model.curve is not None and self.noise != "normal"
        heading = (
            f"Fit of {self.model}{f' with {self.noise} noise' * named}: n = {self.n}, "
            f"K = {self.k}, log-likelihood = {self.loglik:.2f}, AIC = {self.aic:.2f}"
        )
        return heading, estimates_table(self._table(self._solution.parameters), self.se), self.notes
