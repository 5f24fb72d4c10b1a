"""The models that suit each kind of question, and which of them to report."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from course_lib.api import Fit, fit_curve, fit_distribution
from course_lib.errors import DataError, chosen, listed
from course_lib.fitting import CURVES, compare
from course_lib.plots.points import limited, split

Model = str | Callable[..., Any]

# For each question: its usual candidates, and the settings that are particular to it.
QUESTIONS = {
    "measurements": (
        ["normal", "lognormal", "gamma", "weibull", "exponential"],
        ["censored", "below"],
    ),
    "counts": (["poisson", "negative_binomial"], ["trials", "exposure"]),
    "curve": (
        list(CURVES),
        ["x", "noise", "sigma", "unknowns", "censored", "below", "trials", "exposure"],
    ),
}
CLEAR = 4  # a lead in AICc that is odds of 7 to 1
DECISIVE = 10  # one that puts a rival out of the running
FEWEST_TO_RANK = 5  # values a condition: with fewer, AICc picks the exponential however it fits
_UNSOUND = {"unsettled", "unidentifiable", "no_effect", "no_limit", "boundary", "better_rival"}


def named_models(question: str, models: Any, has_trials: bool) -> dict[str, Model]:
    """The candidates by name: those asked for, or else the usual ones for the question."""
    usual = ["binomial"] if has_trials and question == "counts" else QUESTIONS[question][0]
    known = {name: name for name in usual + ["student_t"] * (question == "measurements")}
    named: dict[str, Model] = {}
    for model in [models] if isinstance(models, str) or callable(models) else models or usual:
        if not callable(model):
            name = chosen(model, known, f'model for question="{question}"')
            named[name] = name
        elif question != "curve":
            raise DataError(
                'A function of your own needs question="curve". For a distribution of your own, '
                "use cl.fit_likelihood."
            )
        else:
            name = getattr(model, "__name__", "<lambda>")
            if name == "<lambda>" or name in named or name in usual:
                raise DataError("Write each model with def, and give it a name that no other has.")
            named[name] = model
    return named


@dataclass(frozen=True, eq=False)
class Candidates:
    fits: dict[str, Fit]
    skipped: dict[str, str]  # the reason for each
    use: str | None
    vouched: bool  # whether the analyst listed them, and so holds that each could be right

    @classmethod
    def fit(
        cls, models: dict[str, Model], use: str | None, vouched: bool, **arguments: Any
    ) -> "Candidates":
        fits, skipped, y = {}, {}, arguments.pop("y")
        for name, model in models.items():
            try:
                if "x" in arguments:
                    fits[name] = fit_curve(model, y=y, **arguments)
                else:
                    fits[name] = fit_distribution(name, y, **arguments)
            except DataError as reason:
                skipped[name] = str(reason)
        if not fits or use in skipped:
            needed = [str(use)] if fits else skipped
            raise DataError("\n".join(f"{n} cannot be fitted. {skipped[n]}" for n in needed))
        return cls(fits, skipped, use, vouched)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        return compare(self.fits)

    @property
    def too_few_to_rank(self) -> bool:
        fit = next(iter(self.fits.values()))
        measured = "x" not in fit.data and fit.definition["support"] != "count"
        return measured and fit.n < FEWEST_TO_RANK * (len(fit.conditions) or 1)

    @cached_property
    def choice(self) -> tuple[str | None, str]:
        """The model to report and how it was chosen, or None and why there is none."""
        first, best = next(iter(self.fits)), self.ranking.index[0]
        if self.use or self.vouched and len(self.fits) + len(self.skipped) == 1:
            return self.use or first, "by the analyst"
        if "x" in self.fits[first].data:
            return self._curve()
        if self.too_few_to_rank:
            return first, "by default, with too few values to rank"
        return (
            best,
            f"for having the lowest {'AIC' if np.isinf(self.ranking['AICc']).all() else 'AICc'}",
        )

    def _curve(self) -> tuple[str | None, str]:
        """A curve's parameters are a claim about mechanism, which a good fit alone cannot back."""
        ranking = self.ranking
        # A more flexible rival can copy the leader, so it never trails by much. Any other must.
        flexible = ranking["K"] > ranking["K"].iloc[0]
        near = ranking["dAICc"] < np.where(flexible | self.vouched, CLEAR, DECISIVE)
        close = [name for name in self.fits if near[name]]
        if len(close) > 1 and not self.vouched:
            return None, f"these data do not clearly choose between {listed(close)}"
        if not _sensible(self.fits[close[0]]):
            return None, f"some estimates from {close[0]} have no limit or make no sense"
        if self.vouched:
            return close[0], "as the first listed that was not clearly beaten"
        # A curve that beats only stiffer ones may just bend more easily. Beating a more flexible
        # one is evidence that it leaves nothing out.
        if not np.isfinite(ranking["AICc"][flexible]).any():
            return None, f"{close[0]} ranks first, but it is flexible enough to mimic other curves"
        return close[0], "by its shape alone, for a clear lead in AICc"


def _sensible(fit: Fit) -> bool:
    """Whether the data pin down every parameter, at a value that it could really have."""
    if any(note.code in _UNSOUND for note in fit.notes):
        return False
    if (curve := CURVES.get(fit.model)) is None:
        return True
    names = fit.params.index.str.partition("[").get_level_values(0)
    # A plateau can be below zero, when no reading is, only by as much as the noise.
    lowest = -fit.residuals.abs().max() if fit.data["y"].min() >= 0 else -np.inf
    return bool((fit.params[names.isin(curve.heights)] >= lowest).all())


def check_scatter(data: pd.DataFrame) -> None:
    """Only the exponential would fit a condition with no scatter, and it would win by default."""
    if limited(data):
        return
    for level, rows in split(data).items():
        y = rows["y"].to_numpy()
        if len(y) > 1 and np.ptp(y) <= 1e-12 * abs(y[0]):
            raise DataError(
                f"Every value in {level or 'the table'} is {y[0]:g}, so there is no scatter to "
                "fit. If you normalised to the control, give the values from before that step, "
                'with replicate= naming the day or blot, and use="lognormal". Otherwise check '
                "for a saturated detector or heavy rounding."
            )
