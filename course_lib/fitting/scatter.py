"""How far the errors of one estimate can be trusted, when its rows are independent.

The model gives each quantity a variance. Here is the factor by which that falls short, and the
degrees of freedom with which it is known: first taking the model at its word, then checking its
noise against the residuals.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special, stats

from .arrays import Array, finite_or
from .estimate import Estimate
from .likelihood import gram
from .newton import FLAT, invert
from .wording import Allowance

# One-sided p-values. Intervals turn robust when the spread is probably uneven, and a note says so
# when it clearly is. A small experiment can rarely show either, so there a hint is enough to widen.
CLEARLY, PROBABLY, HINTED, SMALL_DF = 0.005, 0.025, 0.2, 25
HINTED_DF = 2  # a mere hint does not earn the t of 12.7 that one degree of freedom brings
ALONE = 1 - 1e-8  # the leverage of a row or group that the fit must pass through
HIGH_LEVERAGE = [0.35, 0.6]
AS_KNOWN = 30  # error bars as steady as SDs with this many degrees of freedom are taken as known
EXACT = 100  # residuals within this many rounding errors are nothing else


def satterthwaite(variances: Array, df: Array) -> Array:
    """The degrees of freedom of a sum of independent variances (axis 0), as in Welch's t test."""
    shares = finite_or(variances / variances.sum(axis=0), 1 / len(variances))
    return 1 / np.sum(np.where(shares > 0, shares**2 / df, 0), axis=0)


@dataclass(frozen=True, eq=False)
class Scatter:
    estimate: Estimate

    @property
    def averaged(self) -> bool:
        """Only `Replicates` are averaged, and have `logs`."""
        return False

    @property
    def logs(self) -> Array:
        return np.zeros(self.theta.shape[1], bool)

    @property
    def theta(self) -> Array:
        """The working parameters to report."""
        return self.estimate.theta

    @property
    def curve(self) -> Array:
        """At each row: the curve, or the mean of counts."""
        model, sample, theta = self.estimate.model, self.estimate.sample, self.theta[None]
        return (model.predictor(theta, sample) if model.curve else sample.per_row(theta[..., 0]))[0]

    @property
    def counted(self) -> bool:
        """Whether the rows are counts whose noise the family itself states."""
        return self.estimate.model.family.support == "count" and not self.judged

    @property
    def judged(self) -> bool:
        """Whether the size of the noise was estimated, and so is uncertain."""
        model = self.estimate.model
        return bool(model.free @ model.spread if model.family.support else model.free.sum() > 1)

    @cached_property
    def size(self) -> tuple[Array, Array]:
        """The n and degrees of freedom behind each estimate of the noise: one, or one a condition.

        Only measured values count. Other families are treated like a normal sample of this size.
        """
        model, sample = self.estimate.model, self.estimate.sample
        n, fitted = sample.totals(sample.seen)[0], model.free & ~model.spread
        if (model.spread & model.free & ~model.shared).any():
            df = n - fitted.sum()
        else:  # in a learner's likelihood, one parameter is taken to be the noise's
            df = n.sum(keepdims=True) - model.count(fitted, len(n)) + (not model.family.support)
            n = n.sum(keepdims=True)
        if model.squares_curve(sample) or not self.judged:
            return n, np.maximum(df, 0)
        return np.maximum(n, 2), np.maximum(df, 1)

    @property
    def df(self) -> float:
        return float(self.size[1].sum())

    @cached_property
    def correction(self) -> Array:
        """n / df: maximum likelihood makes a variance too small by this factor."""
        return np.divide(*self.size) if self.judged else np.ones(1)

    def usual(self, conditions: list[int], gradient: Array) -> tuple[Any, Any]:
        """The inflation and its df, for gradients shaped (quantities, conditions, parameters)."""
        df = self.size[1] if self.judged else np.array([np.inf])
        if len(df) == 1:
            return self.correction[0], df[0]
        # Each condition is weighted by its own noisy spread, which adds error (Meier's formula).
        moves = self.response(conditions, gradient)
        shares = np.abs(np.einsum("qci,cij,qcj->cq", moves, self.estimate.hessian, moves))
        shares = finite_or(shares / shares.sum(axis=0), 1 / len(shares))
        weighted = (gradient * self.estimate.model.shared).any(axis=(1, 2))
        parts = shares * self.correction[:, None] * (1 + 4 * weighted * (1 - shares) / df[:, None])
        return parts.sum(axis=0), satterthwaite(parts, df[:, None])

    def checked(self, conditions: list[int], gradient: Array) -> tuple[Any, Any]:
        """The same from the residuals, as `allowance` says."""
        if self.allowance is Allowance.NONE:
            return self.usual(conditions, gradient)
        inflation, df = zip(*(self._from_rows(conditions, one) for one in gradient), strict=True)
        return np.array(inflation), np.array(df)

    def _from_rows(self, conditions: list[int], gradient: Array) -> tuple[float, float]:
        shares, leverage = self.influence(conditions, gradient) ** 2, self.leverage
        shares = finite_or(shares / shares.sum(), 1 / len(shares))
        if self.allowance is Allowance.SCATTER:
            # Where replicates differ by a factor, large counts take more than their share of it.
            sample, family = self.estimate.sample, self.estimate.model.family
            sizes = (
                sample.exposure - 1 if family.takes == "trials" else self.curve * sample.exposure
            )
            weight = finite_or(shares @ sizes / (sizes @ (1 - leverage) / self.df), 1)
            return max(self.dispersion, 1 + (self.dispersion - 1) * weight.clip(1)), self.df
        if self.allowance is Allowance.SIGMA:  # an error bar that is small by luck has too much say
            return shares @ self._smoothed_over_given, len(np.unique(self.estimate.sample.sigma))
        # HC2: each row reports its own variance, if it can. The df are Bell and McCaffrey's. A row
        # of high leverage hides its noise among quieter ones, so there HC2 gives way to HC3.
        seen, own = leverage < ALONE, len(gradient.T)
        squares = self.studentised**2 / (1 - leverage) ** np.interp(leverage, HIGH_LEVERAGE, [0, 1])
        inflation = shares @ np.where(seen, squares, 1) * self.correction[0]
        weights = np.where(seen, shares / (1 - leverage), 0)
        squares = gram(self.estimate.sample, self.estimate.jacobian.T[None], weights[None])[0]
        overlap = self._roots.mT @ squares @ self._roots
        shared = overlap[:, own:, own:]
        spread = np.sum(overlap**2) - np.sum(shared**2) + np.sum(shared.sum(axis=0) ** 2)
        df = shares[seen].sum() ** 2 / (spread + weights**2 @ (1 - 2 * leverage))
        df = df if shares[seen].sum() > 1 - ALONE else self.df
        return inflation, df if self.uneven(PROBABLY) else max(df, HINTED_DF)

    @cached_property
    def allowance(self) -> Allowance:
        model, sample = self.estimate.model, self.estimate.sample
        if model.family.support == "count":  # one trial a row can scatter in only one way
            binary = model.family.takes == "trials" and sample.exposure.max() == 1
            return Allowance.NONE if self.judged or binary or not self.df else Allowance.SCATTER
        if sample.sigma is not None:
            return Allowance.SIGMA if self.sigma_df < AS_KNOWN else Allowance.NONE
        hinted = self.df < SMALL_DF and self.trends[:2].min() < HINTED
        return Allowance.UNEVEN if hinted or self.uneven(PROBABLY) else Allowance.NONE

    @property
    def may_narrow(self) -> bool:
        """Whether there are enough residuals to overrule the model with a smaller error."""
        return self.allowance is Allowance.UNEVEN and self.df >= SMALL_DF

    def response(self, conditions: list[int], gradient: Array) -> Array:
        """The covariance of each quantity with every parameter."""
        full = np.zeros((len(gradient), *self.estimate.theta.shape))
        full[:, conditions] = gradient
        return self.estimate.covariance.times(full)

    def influence(self, conditions: list[int], gradient: Array) -> Array:
        """How far one quantity moves when each row rises by one SD."""
        moves = self.response(conditions, gradient[None])[0]
        return np.einsum("np,np->n", self.estimate.jacobian, moves[self.estimate.sample.condition])

    def new_reading(self, c: int, x: Array) -> tuple[Any, float]:
        """By what factor a new reading's variance exceeds the fitted noise's, and its df."""
        sample = self.estimate.sample
        if self.allowance is Allowance.SCATTER and self.dispersion > 1:
            return self.dispersion, self.df
        if sample.sigma is None and not self.uneven():
            return self.correction[0], self.df if self.judged else np.inf
        rows = sample.slices[c]
        known, place, counts = np.unique(sample.x[rows], return_inverse=True, return_counts=True)
        if sample.sigma is not None:
            return np.interp(x, known, np.bincount(place, sample.sigma[rows]) / counts) ** 2, np.inf
        # The mean square of the nearest residuals, in a window that grows slowly with the data.
        window = min(max(6, int(len(place) ** 0.6)), len(place))
        squares = np.bincount(place, self.studentised[rows] ** 2) / counts
        sums = np.c_[[0, 0], np.array([known - known[0], squares]).repeat(counts, 1).cumsum(1)]
        local = np.interp(x - known[0], *(sums[:, window:] - sums[:, :-window]) / window)
        return self.correction[0] * local, window

    @cached_property
    def _roots(self) -> Array:
        """For each condition, what turns its rows of the Jacobian into orthonormal columns."""
        estimate, model, rows = self.estimate, self.estimate.model, self.estimate.jacobian
        squares = gram(estimate.sample, rows.T[None], np.ones((1, len(rows))))[0]
        free = model.free & ~model.spread & ~estimate.on_bound
        inverse = invert(squares, free, model.shared, flat=FLAT)
        return np.dstack([inverse.own, inverse.common])

    @cached_property
    def leverage(self) -> Array:
        rows, parts = (
            self.estimate.jacobian,
            zip(self.estimate.sample.slices, self._roots, strict=True),
        )
        return np.concatenate([np.sum((rows[own] @ r) ** 2, axis=1) for own, r in parts]).clip(0, 1)

    @cached_property
    def dispersion(self) -> float:
        """Pearson's chi-squared over its degrees of freedom: 1 if the noise is as stated."""
        return float(np.sum(self.estimate.residuals**2) / self.df)

    @cached_property
    def studentised(self) -> Array:
        """Residuals in units of their own standard deviation; 0 where the fit must pass through."""
        room = np.where(self.leverage < ALONE, 1 - self.leverage, np.inf)
        return self.estimate.residuals / np.sqrt(room * self.correction[0])

    @property
    def exact(self) -> bool:
        """Whether a curve's residuals are nothing but rounding error."""
        model = self.estimate.model
        return self.judged and np.exp(self.estimate.theta[0, -1]) < EXACT * model.least_sd

    @cached_property
    def trends(self) -> Array:
        """The p-values that the spread grows with x, the curve or leverage, or by condition."""
        model, sample = self.estimate.model, self.estimate.sample
        testable = model.squares_curve(sample) and self.judged
        if not testable or self.df < 3 or self.exact:
            return np.array([0.5])
        sizes, ranks = np.abs(self.studentised), np.unique(sample.x, return_inverse=True)[1]
        found = [_trend(sizes, clue) for clue in (ranks, self.curve - self.curve[0], self.leverage)]
        if (extra := len(sample.firsts) - 1) > 0:  # an analysis of variance, as in Levene's test
            means = sample.per_row(sample.totals(sizes[None]) / np.bincount(sample.condition))
            ratio = means.var() / extra / ((sizes - means).var() / (sample.n - extra - 1))
            found.append(np.fmin(special.fdtrc(extra, sample.n - extra - 1, ratio), 1) / 2)
        return np.array(found)

    def uneven(self, evidence: float = CLEARLY) -> bool:
        return bool(np.abs(self.trends - 0.5).max() > 0.5 - evidence)

    @cached_property
    def _smoothed_over_given(self) -> Array:
        """Each row's variance on a smooth trend through sigma, over the square of its own sigma."""
        sample = self.estimate.sample
        trend = np.c_[np.ones(sample.n), stats.rankdata(np.abs(self.curve))]
        ratios = (
            np.exp(2 * trend @ np.linalg.lstsq(trend, np.log(sample.sigma))[0]) / sample.sigma**2
        )
        return ratios * np.mean(1 / ratios)

    @cached_property
    def sigma_df(self) -> float:
        """The degrees of freedom that would make SDs as ragged as the given sigma.

        A calibrated sigma follows x or y smoothly, or takes a few set values. The log of an SD
        that was estimated with df degrees of freedom has a variance of about 1 / (2 df).
        """
        sample = self.estimate.sample
        keys = np.c_[sample.condition, sample.x, sample.sigma]
        points, first = np.unique(keys, axis=0, return_index=True)
        logs = np.log(points[:, 2])
        if len(logs) < 4 or len(np.unique(logs)) <= len(logs) / 2:
            return np.inf
        orders = (slice(None), np.argsort(np.abs(sample.y[0, first])))
        return float(min(1e6, 3 / min(np.mean(np.diff(logs[order], 2) ** 2) for order in orders)))


def _trend(sizes: Array, clue: Array) -> float:
    """The one-sided p-value that the residuals' sizes grow with the clue; near 1 if they shrink."""
    if (
        np.ptp(clue) <= 1e-6 * np.abs(clue).max() or np.ptp(sizes) <= 1e-9
    ):  # all alike but for rounding
        return 0.5
    a, b, df = sizes - sizes.mean(), clue - clue.mean(), len(sizes) - 2
    r = np.clip(a @ b / np.sqrt((a @ a) * (b @ b)), -1, 1)
    return float(special.stdtr(df, -r * np.sqrt(df / (1 - r**2))))
