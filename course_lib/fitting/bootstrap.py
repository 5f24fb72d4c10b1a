"""The bootstrap: refit resampled data, and read the uncertainty off the spread of the estimates."""

from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..errors import DataError, listed
from ..waiting import progress
from .arrays import SIDES, Array, finite_or, quietly
from .display import estimates_table
from .intervals import intervals
from .quantities import Quantity
from .resampling import blocks, checked_count, jackknife
from .simulation import redraw_residuals, simulate
from .solution import Solution
from .solve import refit
from .summaries import Summaries
from .uncertainty import pulls, reach
from .wording import Allowance, Interval, Method, Note, note

FEW = 20  # with fewer rows or groups than this to draw from, resamples vary too little
TIE = 1e-7  # of the resamples' spread: any nearer to the estimate is the same value


class Bootstrap(Summaries):
    """The result of `fit.bootstrap`.

    Attributes
    ----------
    samples : DataFrame
        The estimates: a row for each resample that could be fitted, a column per parameter.
    se : Series
        Their standard deviations.
    n_failed : int
        The resamples that had no estimate and were left out.
    notes : list of str
    """

    def __init__(self, solution: Solution, count: int, method: str, rng: Any) -> None:
        self._solution, self.method = solution, method
        self.n_resamples = count = checked_count(count, solution.data.n)
        self._fewest = _checked_units(solution, method)
        # Paired conditions must draw the same groups, so each gets a copy of the generator.
        rngs = [deepcopy(rng) if solution.units.paired else rng for _ in solution.parts[1:]] + [rng]
        with progress("Refitting", count * solution.data.n) as done:
            each = zip(solution.parts, rngs, strict=True)
            found = [_resample(solution, *pair, method, count, done) for pair in each]
        theta, settled = np.hstack([f[0] for f in found]), np.all([f[1] for f in found], axis=0)
        fitted = ~np.isnan(theta).any(axis=(1, 2))
        self.n_failed, self._unsettled = int(np.sum(~fitted)), int(np.sum(fitted & ~settled))
        if fitted.sum() < 2:
            raise DataError("Hardly any resample could be fitted. Use fit.confint() instead.")
        self._theta = theta[fitted]
        params = solution.listing(solution.model.natural(self._theta))
        self.samples = pd.DataFrame(params, columns=list(solution.parameters))
        self.se = pd.Series(finite_or(params.std(axis=0, ddof=1), np.inf), self.samples.columns)

    @cached_property
    @quietly
    def notes(self) -> list[Note]:
        solution, total, samples = self._solution, self.n_resamples, self.samples.to_numpy()
        counts = {"failed": self.n_failed, "ran_off": self._unsettled}
        found = [note(code, count=count, total=total) for code, count in counts.items() if count]
        free = solution.listing(np.broadcast_to(solution.model.free, solution.theta.shape))
        marked = {
            "infinite": np.isinf(samples).any(0),
            "constant": free & (np.ptp(samples, 0) == 0),
        }
        if solution.model.curve is not None:
            limits = intervals(solution, list(solution.parameters.values()), 0.95)
            marked["missed_limit"] = np.isinf([limit.limits for limit in limits]).any(axis=1)
        found += [note(k, names=listed(self.se.index[v])) for k, v in marked.items() if v.any()]
        if self._fewest < FEW:
            found.append(
                note("few", count=self._fewest, units="groups" if solution.grouped else "rows")
            )
        uneven = self.method != "rows" and any(part.uneven() for part in solution.parts)
        return found + [note("ignores_spread")] * uneven

    def _intervals_for(self, wanted: list, level: float, method: Any) -> list[Interval]:
        method = method or "bca"
        if str(method).lower() not in ("bca", "percentile"):
            raise DataError(f'method must be "bca" or "percentile", not {method!r}.')
        return [self._interval(one, level, method.lower() == "bca") for one in wanted]

    def _interval(self, wanted: Quantity, level: float, bca: bool) -> Interval:
        values, estimate = wanted(self._theta[:, wanted.conditions]), self._solution.value(wanted)
        if not wanted.moves.any():
            return Interval((estimate, estimate), Method.FIXED)
        if undefined := np.isnan(values).sum():
            raise DataError(f"That quantity is undefined in {undefined} of the resamples.")
        tails, method = (1 + SIDES * level) / 2, Method.PERCENTILE
        width = finite_or(np.ptp(np.quantile(values, [0.1, 0.9])))
        tied = np.isclose(values, estimate, rtol=1e-14, atol=TIE * width)
        bias = special.ndtri(np.mean((values < estimate) & ~tied) + np.mean(tied) / 2)
        if bca and np.isfinite(bias):
            z = bias + special.ndtri(tails)
            room = np.maximum(1 - self._acceleration(wanted) * z, TIE)
            tails, method = special.ndtr(bias + z / room), Method.BCA
        ends = np.quantile(values, tails)  # which is NaN next to an infinite value
        ends = np.where(np.isnan(ends), np.quantile(values, tails, method="nearest"), ends)
        if self._fewest >= FEW or not np.isfinite(estimate):
            return Interval(ends, method)
        stretch = self._stretch(wanted, (1 + level) / 2)
        if (wanted.range[0] == 0 or wanted.is_ratio) and (ends / estimate > 0).all():
            return Interval((estimate * (ends / estimate) ** stretch), method, Allowance.FEW)
        ends = np.clip(estimate + stretch * (ends - estimate), *wanted.range)
        return Interval(ends, method, Allowance.FEW)

    def _stretch(self, wanted: Quantity, tail: float) -> float:
        """From a normal interval with divisor n, which is what resamples give, to Student's."""
        solution, gradient = self._solution, self._solution.gradient(wanted)[None]
        df, inflation = self._fewest - 1, np.divide(self._fewest, self._fewest - 1)
        if solution.grouped:
            df = pulls(solution, wanted.conditions, gradient)[1][0]
        elif solution.parts[0].judged:
            _, (inflation,), (df,), *_ = reach(solution, wanted.conditions, gradient, 0.95, False)
            scaled_up = self.method != "rows" and solution.model.curve is not None
            inflation = 1 if scaled_up else inflation
        return np.sqrt(inflation) * special.stdtrit(df, tail) / special.ndtri(tail)

    def _acceleration(self, wanted: Quantity) -> Array:
        """How fast the SE changes with the true value, from the skew of the jackknife."""
        solution, gradient = self._solution, self._solution.gradient(wanted)
        if solution.grouped:
            each = pulls(solution, wanted.conditions, gradient[None])[0][0]
        else:
            parts = solution.split(wanted.conditions)
            found = [self._pulls[part][:, own] * gradient[at] for part, own, at in parts]
            each = finite_or(np.concatenate([one.sum(axis=(1, 2)) for one in found]))
        each = each / np.abs(each).max()
        return finite_or(np.sum(each**3) / (6 * np.sum(each**2) ** 1.5))

    @cached_property
    def _pulls(self) -> dict[Any, Array]:
        return {
            part: jackknife(part.estimate, self._solution.units)[1] for part in self._solution.parts
        }

    def _summary(self) -> tuple[str, pd.DataFrame, list[Note]]:
        table = estimates_table(self._table(self._solution.parameters), self.se)
        return f"Bootstrap ({self.method}): {self.n_resamples} resamples", table, self.notes


def _checked_units(solution: Solution, method: str) -> float:
    """Refuse what cannot be resampled. Return how many rows or groups the noise is judged from."""
    fewest, loose = min(map(len, solution.units.members)), solution.gather("unidentifiable")
    if method not in ("rows", "residuals", "parametric"):
        raise DataError(f'method must be "rows", "residuals" or "parametric", not {method!r}.')
    if method == "parametric" and solution.grouped:
        raise DataError('The model does not say how groups differ. Use method="rows".')
    plain = solution.model.family.support != "count" and solution.data.sample.beyond is None
    if method == "residuals" and not (plain and solution.model.curve):
        raise DataError(
            "Only lines and curves through plain measurements have residuals that can be swapped "
            'between rows. Use "rows" or "parametric".'
        )
    if method == "rows" and fewest < 2:
        raise DataError(
            "A single row or group can only be resampled as itself. Use fit.confint(), or for "
            'one binomial count, method="parametric".'
        )
    if loose.any() and not all(part.averaged for part in solution.parts):
        raise DataError(
            f"These data do not determine {solution.named(loose)}, and resampling them cannot "
            "either. fit.confint() shows which limits they do set."
        )
    return np.inf if method == "parametric" and not solution.parts[0].judged else fewest


def _resample(solution: Solution, part: Any, rng: Any, method: str, count: int, done: Any) -> Any:
    """One estimate's resamples, and which of them settled."""
    sample, found = part.estimate.sample, []
    draw = solution.units.drawer(
        part.cells[0] if part.averaged else solution.units.of_row[sample.row]
    )
    for size in map(len, blocks(count, sample.n, done)):
        if part.averaged:  # the replicates' own estimates are the data
            found.append((part.average(draw(size, rng)), np.ones(size, bool)))
        elif method == "rows":
            found.append(refit(part.estimate, replace(sample, weights=draw(size, rng))))
        else:
            make = simulate if method == "parametric" else redraw_residuals
            found.append(refit(part.estimate, make(part, size, rng)))
    return [np.concatenate(pieces) for pieces in zip(*found, strict=True)]
