"""One analysis of one table, a step at a time."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from course_lib.api import Fit
from course_lib.errors import DataError, chosen, listed
from course_lib.fitting import compare, label_text, observe
from course_lib.plots import Picture
from course_lib.report import export, figures, wording
from course_lib.report.candidates import QUESTIONS, fit_model, named_models
from course_lib.report.estimates import as_text, estimates
from course_lib.report.pages import Paragraphs, Table

MOST_ROWS_TO_SIMULATE = 5000
_ARGUMENTS = {"condition": "by", "replicate": "groups"}  # what the fitting functions call them


class Report:
    """The steps of the notebook "Your own data", from a table to the files for a paper.

    Parameters
    ----------
    table : DataFrame
        One observation in each row, as from `cl.read_table`.
    question : {"measurements", "counts", "curve"}
        The distribution of one column of measurements or of counts, or y against x.
    y, x, condition, replicate, censored : str
        Names of columns. `condition` is the `by` of the fitting functions, and `replicate` their
        `groups`.
    trials, sigma : str or number
        A column's name, or one number for all rows.
    models : list, optional
        Names of built-in models and, for a curve, functions `model(x, a=1, b=2)` whose defaults
        are the starting values. Otherwise every built-in model for the question is tried.
    use : str, optional
        The candidate to report. Otherwise it is the one with the lowest AICc or, for fewer than
        five measurements a condition, the first one listed.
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
        trials: str | int | None = None,
        sigma: str | float | None = None,
        models: Any = None,
        use: Any = None,
        shared: list[str] | None = None,
        control: object = None,
        x_label: str | None = None,
        y_label: str | None = None,
    ) -> None:
        if not isinstance(table, pd.DataFrame):
            raise DataError('The first argument is a table, as from cl.read_table("assay.csv").')
        self.question = question = chosen(question, {name: name for name in QUESTIONS}, "question")
        particular = {"x": x, "censored": censored, "trials": trials, "sigma": sigma}
        _check_roles(question, particular)
        names = {"condition": condition, "replicate": replicate} | particular
        given = {"y": y} | {role: name for role, name in names.items() if name is not None}
        columns = {_ARGUMENTS.get(r, r): _column(table, r, name) for r, name in given.items()}
        for role, label in {"x": x_label, "y": y_label}.items():
            if label and role in columns:
                columns[role] = columns[role].rename(label)

        self.table, self._columns, self._shared = table, columns, shared
        checked = observe(y_name="y", **columns)
        self.data, self.titles, self._data_notes = checked.table(), checked.titles, checked.notes
        self.models = named_models(question, models, trials is not None)
        self.use = getattr(use, "__name__", use)
        if use is not None and self.use not in self.models:
            raise DataError(f"use must be one of the candidates: {listed(self.models, 50)}.")
        levels = self._levels = [level for level in _by_condition(self.data) if level]
        if not levels and (shared or control is not None):
            raise DataError("shared and control need a condition column. Set them to None.")
        self.control = (levels or ("",))[0] if control is None else label_text(control)
        if levels and self.control not in levels:
            raise DataError(f"control must be one of the conditions: {listed(levels, 50)}.")

    def preview(self) -> Table:
        """The first and last rows of the table, as they were read."""
        size = len(self.table)
        ends = self.table.iloc[np.unique(np.clip([0, 1, 2, size - 2, size - 1], 0, size - 1))]
        cells = ends.astype(object).map(lambda cell: "(missing)" if pd.isna(cell) else str(cell))
        return Table(f"The first and last of {size} rows", cells, [])

    def summary(self) -> Table:
        """How many values each condition has, their range, and which rows were left out."""
        data, rows = self.data, []
        for part in _by_condition(data).values():
            row: dict[str, Any] = {"n": len(part)}
            if "replicate" in data:
                row["replicates"] = part["replicate"].nunique()
            if "censored" in data:
                row["censored"] = part["censored"].sum()
            spread = (f"{value:.6g}" for value in np.quantile(part["y"], [0, 0.5, 1]))
            rows.append(row | dict(zip(["smallest", "median", "largest"], spread, strict=True)))
        table = pd.DataFrame(rows, self._levels or ["all"])
        if "censored" in data:  # the recorded values understate it
            del table["median"]
        notes = [*self._data_notes, wording.replicates(data, self.titles)]
        return Table(self.titles["y"], table, notes)

    def plot_data(self) -> Picture:
        """Draw the data with no model."""
        return figures.plot_data(self.data, self.titles)

    @cached_property
    def _attempts(self) -> tuple[dict[str, Fit], dict[str, str]]:
        if self.question == "measurements" and not self._shared:
            _check_scatter(self.data)
        fits, skipped = {}, {}
        for name, model in self.models.items():
            try:
                fits[name] = fit_model(model, self._columns, self._shared)
            except DataError as reason:
                skipped[name] = str(reason)
        if not fits or self.use in skipped:
            needed = [self.use] if fits else skipped
            raise DataError(
                "\n".join(f"{name} cannot be fitted. {skipped[name]}" for name in needed)
            )
        return fits, skipped

    @property
    def fits(self) -> dict[str, Fit]:
        return self._attempts[0]

    @property
    def skipped(self) -> dict[str, str]:
        return self._attempts[1]

    @cached_property
    def ranking(self) -> pd.DataFrame:
        return compare(self.fits)

    @property
    def too_few_to_rank(self) -> bool:
        """For triplicates, AICc's penalty would pick the exponential however badly it fitted."""
        return self.question == "measurements" and len(self.data) < 5 * (len(self._levels) or 1)

    @property
    def chosen(self) -> str:
        return self.use or next(iter(self.fits if self.too_few_to_rank else self.ranking.index))

    @property
    def fit(self) -> Fit:
        return self.fits[self.chosen]

    def plot_candidates(self) -> Picture:
        """Draw every candidate that could be fitted."""
        return figures.plot_candidates(self.fits)

    def comparison(self) -> Table:
        """Rank the candidates by AICc, and say why any was skipped."""
        ranking = self.ranking
        formats = {"K": "{}", "AICc": "{:z.1f}", "dAICc": "{:.1f}", "weight_AICc": "{:.2f}"}
        table = pd.DataFrame({c: ranking[c].map(form.format) for c, form in formats.items()})
        notes = [f"Skipped {name}: {reason}" for name, reason in self.skipped.items()]
        if self.too_few_to_rank and len(ranking) > 1:
            notes.append("With so few values, ignore this ranking: it favours the smallest K.")
        elif len(close := ranking.index[ranking["dAICc"] < 2]) > 1:
            notes.append(f"These data do not choose between {listed(close)}.")
        if np.isinf(ranking["AICc"]).any():
            notes.append(
                "An AICc of inf means too few values to rank a model. use= can still name it."
            )
        if "replicate" in self.data:
            notes.append("AICc counts rows, not replicates, so it overstates the evidence.")
        why = "first listed: too few values to rank" if self.too_few_to_rank else "ranked first"
        why = "your choice" if self.use else why
        return Table(f"Model to report: {self.chosen} ({why})", table, notes)

    @cached_property
    def verdict(self) -> str:
        """The outcome of checking the chosen fit by simulation, or why it was not checked."""
        if "replicate" in self.data:
            return "Goodness of fit was not tested, as rows within a replicate are not independent."
        if len(self.data) > MOST_ROWS_TO_SIMULATE:
            return (
                f"Goodness of fit was not tested, as there are over {MOST_ROWS_TO_SIMULATE} rows."
            )
        test = self.fit.goodness_of_fit(999, rng=1)
        found = "evidence of misfit" if test.p_value < 0.05 else "no evidence of misfit"
        return (
            f"A goodness-of-fit test ({test.measure}) against {len(test.simulated)} refitted "
            f"simulations found {found} (p = {test.p_value:.2g})."
        )

    def diagnosis(self) -> Paragraphs:
        """The check by simulation, and the chosen fit's notes."""
        return Paragraphs({"Check by simulation": self.verdict, "Notes on the fit": self._notes})

    @property
    def _notes(self) -> str:
        return " ".join(self.fit.notes) or "None."

    @cached_property
    def results(self) -> pd.DataFrame:
        return estimates(self.fit, self.control)

    def intervals(self) -> Table:
        """The estimates with their 95% intervals, and each condition against the control."""
        notes = []
        could_take_logs = self.question == "measurements" and (self.data["y"] > 0).all()
        if could_take_logs and wording.paired(self.data) and self.chosen != "lognormal":
            notes.append(
                "Your replicates are paired. If each scales all its values up or down, as a "
                'blot\'s exposure does, set use="lognormal" and read the geometric mean ratio.'
            )
        return Table(f"Estimates from {self.chosen}", as_text(self.results), notes)

    def figure(self) -> Picture:
        """The figure for a paper. It is drawn once, so changes to its `.figure` are saved too."""
        return self._picture

    @cached_property
    def _picture(self) -> Picture:
        return figures.plot_for_paper(self.fit, wording.caption(self.fit))

    def methods(self, versions: bool = True) -> Paragraphs:
        """What was done, the figure's caption, and the fit's notes."""
        text, caption = wording.methods(self, versions), wording.caption(self.fit)
        return Paragraphs({"Methods": text, "Caption": caption, "Notes on the fit": self._notes})

    def save(self, name: str | os.PathLike[str]) -> list[Path]:
        """Write NAME_01_figure.pdf, _figure.png, _results.csv and _methods.txt, and list them.

        No file is ever replaced: the next set is NAME_02.
        """
        about = {"y": self.titles["y"], "model": self.chosen, "rows_fitted": len(self.data)}
        contents = {
            "figure.pdf": export.figure_bytes(self.figure(), "pdf"),
            "figure.png": export.figure_bytes(self.figure(), "png"),
            "results.csv": export.csv_bytes(self.results.assign(**about)),
            "methods.txt": f"{self.methods()}\n".encode(),
        }
        return export.write_set(name, contents)


def _by_condition(data: pd.DataFrame) -> dict[str, pd.DataFrame]:
    if "condition" not in data:
        return {"": data}
    return {str(level): rows for level, rows in data.groupby("condition", observed=True)}


def _check_roles(question: str, given: dict[str, Any]) -> None:
    for role, name in given.items():
        if name is not None and role not in QUESTIONS[question][1]:
            home = next(other for other, (_, roles) in QUESTIONS.items() if role in roles)
            raise DataError(f'{role} is for question="{home}". Set {role}=None for "{question}".')
    if question == "curve" and given["x"] is None:
        raise DataError('question="curve" needs x, the name of the column that y depends on.')


def _check_scatter(data: pd.DataFrame) -> None:
    """Only the exponential would fit a condition with no scatter, and it would win by default."""
    if "censored" in data:
        return
    for level, part in _by_condition(data).items():
        y = part["y"].to_numpy()
        if len(y) > 1 and np.ptp(y) <= 1e-12 * abs(y[0]):
            raise DataError(
                f"Every value in {level or 'the table'} is {y[0]:g}, so there is no scatter "
                "to fit. If you "
                "normalised to the control, give the values from before that step, with "
                'replicate= naming the day or blot, and use="lognormal". Otherwise check for a '
                "saturated detector or heavy rounding."
            )


def _column(table: pd.DataFrame, role: str, name: Any) -> Any:
    if role in ("trials", "sigma") and isinstance(name, int | float):
        return name
    if role in _ARGUMENTS and isinstance(name, list | tuple):
        raise DataError(
            f"{role} takes one column. Join several into a new one, as in "
            'table["Both"] = table["Genotype"] + ", " + table["Drug"].'
        )
    if not isinstance(name, str | int) or name not in table.columns:
        raise DataError(
            f"{role}={name!r:.60} is not the name of a column. The columns are "
            f"{listed(map(repr, table.columns), 100)}."
        )
    return table[name]
