"""One analysis of one table, a step at a time."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from course_lib.api import Fit
from course_lib.errors import DataError, chosen, listed
from course_lib.fitting import label_text
from course_lib.plots import Picture
from course_lib.plots.points import LIMITS, heights, paired, split
from course_lib.report import estimates, export, figures, wording
from course_lib.report.candidates import CLEAR, QUESTIONS, Candidates, check_scatter, named_models
from course_lib.report.columns import gather
from course_lib.report.outdated import watch_notebook
from course_lib.report.pages import Paragraphs, Table

_CHOOSE = (
    "Name the curve that your experiment implies, as in "
    'use="michaelis_menten" for an enzyme or use="dose_response" for a drug.'
)


class Report:
    """The steps of the notebook "Your own data", from a table to the files for a paper.

    Parameters
    ----------
    table : DataFrame
        One observation in each row, as from `cl.read_table`.
    question : {"measurements", "counts", "curve"}
        The distribution of one column of measurements or of counts, or y against x.
    y, x, condition, replicate : str
        Names of columns. `condition` is the `by` of the fitting functions, and `replicate` their
        `groups`.
    censored, below : str
        A column that is TRUE where the true value is larger, or smaller, than y. Or ">" and "<",
        if y itself holds readings such as >100 and <0.5.
    trials, exposure, sigma : str or number
        A column's name, or one number for all rows.
    noise : str, optional
        Around a curve, as in `cl.fit_curve`. Otherwise it is binomial with `trials`, Poisson with
        `exposure`, and normal without.
    fixed : dict, optional
        Parameters to hold at known values.
    unknowns : str, optional
        A column of sample names. Rows with a name and no x are read off the curve.
    models : list, optional
        Names of built-in models and, for a curve, functions `model(x, a=1, b=2)` whose defaults
        are the starting values. Otherwise every built-in model for the question is tried.
    use : str, optional
        The candidate to report. Otherwise a distribution is chosen by AICc, and a curve is the
        first in `models` unless another is clearly better. Name the curve that your experiment
        implies: without `models`, one is reported only if the data leave no doubt.
    shared : list of str, optional
        Parameters that are the same in all conditions.
    control : str, optional
        The condition that the others are compared with. Otherwise it is the first in the table.
    x_label, y_label : str, optional
        What to call x and y. Otherwise they keep the names of their columns.

    Attributes
    ----------
    fits, skipped : dict
        Each candidate's fit, or the reason that it has none.
    fit : Fit
        The chosen one.
    results : DataFrame
        The estimates and 95% intervals, unrounded.

    Examples
    --------
    >>> import course_lib as cl
    >>> report = cl.Report(cl.load("yeast_cells"), "counts", y="cells", models=["poisson"])
    >>> report.results["quantity"].tolist()
    ['mean']
    """

    def __init__(
        self,
        table: pd.DataFrame,
        question: str,
        y: str,
        *,
        x: str | None = None,
        condition: str | None = None,
        replicate: str | None = None,
        censored: str | None = None,
        below: str | None = None,
        trials: str | int | None = None,
        exposure: str | float | None = None,
        sigma: str | float | None = None,
        noise: str | None = None,
        fixed: dict[str, float] | None = None,
        unknowns: str | None = None,
        models: Any = None,
        use: Any = None,
        shared: list[str] | None = None,
        control: object = None,
        x_label: str | None = None,
        y_label: str | None = None,
    ) -> None:
        watch_notebook()
        if not isinstance(table, pd.DataFrame):
            raise DataError('The first argument is a table, as from cl.read_table("assay.csv").')
        self.question = question = chosen(question, {name: name for name in QUESTIONS}, "question")
        names = {"x": x, "censored": censored, "below": below, "unknowns": unknowns}
        numbers = {"trials": trials, "exposure": exposure, "sigma": sigma}
        _check_settings(question, names | numbers | {"noise": noise})
        roles = names | numbers | {"condition": condition, "replicate": replicate}
        given = {"y": y} | {role: name for role, name in roles.items() if name is not None}
        self.table, self._inputs = table, gather(table, given, {"x": x_label, "y": y_label})

        self._options: dict[str, Any] = {"vouched": bool(models), "shared": shared, "fixed": fixed}
        if question == "curve":
            counted = "binomial" if trials else "poisson" if exposure else None
            self._options["noise"] = noise or counted or "normal"
            if use and not models and (fixed or shared):  # no other curve has those parameters
                models = [use]
        self.models = named_models(question, models, trials is not None)
        self.use = getattr(use, "__name__", use)
        if use is not None and self.use not in self.models:
            raise DataError(
                f"use must be None or one of the candidates: {listed(self.models, 50)}."
            )
        levels = list(split(self._inputs.data))
        if condition is None and (shared or control is not None):
            raise DataError("shared and control need a condition column. Set them to None.")
        self.control = levels[0] if control is None else label_text(control)
        if self.control not in levels:
            raise DataError(f"control must be one of the conditions: {listed(levels, 50)}.")

    def preview(self) -> Table:
        """The first and last rows of the table, as they were read."""
        size = len(self.table)
        ends = self.table.iloc[np.unique(np.clip([0, 1, 2, size - 2, size - 1], 0, size - 1))]
        cells = ends.astype(object).map(lambda cell: "(missing)" if pd.isna(cell) else str(cell))
        return Table(f"The first and last of {size} rows", cells, [])

    def summary(self) -> Table:
        """Where the data came from, how many values each condition has, and what was left out."""
        inputs = self._inputs
        rows: dict[str, Any] = {}
        flags = [flag for flag in LIMITS if flag in inputs.arguments]
        # With limits among them, the recorded values misplace the median.
        shares = {"smallest": 0} | ({} if flags else {"median": 0.5}) | {"largest": 1}
        for level, part in split(inputs.data).items():
            row = rows.setdefault(level or "all", {"n": len(part)})
            if "replicate" in part:
                row["replicates"] = part["replicate"].nunique()
            row |= {flag: np.sum(part.get(flag, 0)) for flag in flags}
            row |= {name: f"{np.quantile(heights(part), q):.6g}" for name, q in shares.items()}
        notes = [*wording.source(inputs), *inputs.notes, *wording.design(inputs)]
        return Table(inputs.y_title, pd.DataFrame(rows).T, notes)

    def plot_data(self) -> Picture:
        """Draw the data with no model."""
        return figures.plot_data(self._inputs)

    @cached_property
    def _candidates(self) -> Candidates:
        if self.question == "measurements" and not (
            self._options["shared"] or self._options["fixed"]
        ):
            check_scatter(self._inputs.data)
        return Candidates.fit(self.models, self.use, **self._options, **self._inputs.arguments)

    @property
    def fits(self) -> dict[str, Fit]:
        return self._candidates.fits

    @property
    def skipped(self) -> dict[str, str]:
        return self._candidates.skipped

    @property
    def ranking(self) -> pd.DataFrame:
        return self._candidates.ranking

    @property
    def too_few_to_rank(self) -> bool:
        """For triplicates, AICc's penalty would pick the exponential however badly it fitted."""
        return self._candidates.too_few_to_rank

    @property
    def chosen(self) -> str:
        name, why = self._candidates.choice
        if name is None:
            raise DataError(f"No curve was chosen, as {why}. {_CHOOSE}")
        return name

    @property
    def fit(self) -> Fit:
        return self.fits[self.chosen]

    def plot_candidates(self) -> Picture:
        """Draw every candidate that could be fitted."""
        return figures.plot_candidates(self.fits)

    def comparison(self) -> Table:
        """Rank the candidates by AICc, say which is to be reported, and why any was skipped."""
        ranking, (name, why) = self.ranking, self._candidates.choice
        formats = {"K": "{}", "AICc": "{:z.1f}", "dAICc": "{:.1f}", "weight_AICc": "{:.2f}"}
        table = pd.DataFrame({c: ranking[c].map(form.format) for c, form in formats.items()})
        notes = [f"Skipped {model}: {reason}" for model, reason in self.skipped.items()]
        if self.too_few_to_rank and len(ranking) > 1:
            notes.append("With so few values, ignore this ranking: it favours the smallest K.")
        elif len(close := ranking.index[ranking["dAICc"] < 2]) > 1:
            notes.append(f"These data do not choose between {listed(close)}.")
        if np.isinf(ranking["AICc"]).any():
            notes.append("An AICc of inf means too few values to rank. use= can still name it.")
        if "replicate" in self._inputs.data and len(ranking) > 1:
            notes.append("AICc counts rows, not replicates, so it overstates the evidence.")
        if self.use and not self.too_few_to_rank and CLEAR <= ranking["dAICc"][self.use] < np.inf:
            notes.append(f"{ranking.index[0]} fits clearly better. What does {name} leave out?")
        if name is None:
            return Table(f"No model to report yet, as {why}", table, [_CHOOSE, *notes])
        return Table(f"Model to report: {name} (chosen {why})", table, notes)

    @cached_property
    def verdict(self) -> str:
        """The outcome of checking the chosen fit by simulation, or why it was not checked."""
        return wording.verdict(self.fit)

    def diagnosis(self) -> Paragraphs:
        """The check by simulation, and the chosen fit's notes."""
        return Paragraphs({"Check by simulation": self.verdict, "Notes on the fit": self._notes})

    @property
    def _notes(self) -> str:
        return " ".join(self.fit.notes) or "None."

    @cached_property
    def results(self) -> pd.DataFrame:
        return estimates.estimates(self.fit, self.control, self._inputs.unknowns)

    def intervals(self) -> Table:
        """The estimates with their 95% intervals, and each condition against the control."""
        notes, data = [], self._inputs.data
        could_take_logs = self.question == "measurements" and (data["y"] > 0).all()
        if could_take_logs and paired(data) and self.chosen != "lognormal":
            notes.append(
                "Your replicates are paired. If each scales all its values up or down, as a "
                'blot\'s exposure does, set use="lognormal" and read the geometric mean ratio.'
            )
        return Table(f"Estimates from {self.chosen}", estimates.as_text(self.results), notes)

    def figure(self) -> Picture:
        """The figure for a paper. It is drawn once, so changes to its `.figure` are saved too."""
        return self._picture

    @cached_property
    def _picture(self) -> Picture:
        name = wording.model_name(self.fit)
        return figures.plot_for_paper(self.fit, name, self.results)

    def methods(self, versions: bool = True) -> Paragraphs:
        """What was done, the figure's caption, and the fit's notes."""
        sentences = [
            *wording.source(self._inputs),
            *wording.rows(self._inputs),
            *wording.design(self._inputs),
            *wording.model(self.fit, self.models[self.chosen]),
            *wording.choice(self._candidates),
            self.verdict,
            *wording.intervals(self.fit, self.results),
            wording.software(versions),
        ]
        texts = {"Methods": " ".join(sentences), "Caption": self.figure().alt}
        return Paragraphs(texts | {"Notes on the fit": self._notes})

    def save(self, name: str | os.PathLike[str]) -> list[Path]:
        """Write NAME_01_figure.pdf, _figure.png, _results.csv and _methods.txt, and list them.

        No file is ever replaced: the next set is NAME_02.
        """
        inputs = self._inputs
        about = {"y": inputs.titles["y"], "model": self.chosen, "rows_fitted": self.fit.n}
        about |= {part: inputs.source.get(part) for part in ("file", "sheet", "cells")}
        contents = {
            "figure.pdf": export.figure_bytes(self.figure(), "pdf", inputs.origin),
            "figure.png": export.figure_bytes(self.figure(), "png", inputs.origin),
            "results.csv": export.csv_bytes(estimates.rounded(self.results).assign(**about)),
            "methods.txt": f"{self.methods()}\n".encode(),
        }
        return export.write_set(name, contents)


def _check_settings(question: str, given: dict[str, Any]) -> None:
    for role, name in given.items():
        if name is not None and role not in QUESTIONS[question][1]:
            homes = " or ".join(f'"{q}"' for q, (_, roles) in QUESTIONS.items() if role in roles)
            counted = question == "counts" and role in ("x", "noise")
            raise DataError(
                f'{role} is for question={homes}. Set {role}=None for "{question}".'
                + ' Counts against x are a curve, with trials or noise="poisson".' * counted
            )
    if question == "curve" and given["x"] is None:
        raise DataError('question="curve" needs x, the name of the column that y depends on.')
