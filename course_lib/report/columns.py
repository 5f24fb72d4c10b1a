"""From a table and the names of its columns to the checked rows of one analysis."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from course_lib.errors import DataError, listed
from course_lib.fitting import label_text, observe
from course_lib.plots.points import y_title

_ARGUMENTS = {"condition": "by", "replicate": "groups"}  # what the fitting functions call them
_SIGNS = {"censored": (">", "≥"), "below": ("<", "≤")}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
MEANINGS = {
    "censored": "the true value is larger, as when the event had not yet happened",
    "below": "the true value is smaller, as under a detection limit",
}


@dataclass(frozen=True, eq=False)
class Inputs:
    """What is known before any model is fitted."""

    arguments: dict[str, Any]  # the columns, under the fitting functions' names for them
    data: pd.DataFrame  # their complete rows, as in `fit.data`
    titles: dict[str, str]
    notes: list[str]
    unknowns: pd.DataFrame | None  # the readings that have no x, with a column `sample`
    y_title: str  # of y as it is drawn: a count as a fraction or a rate
    source: dict[str, Any]  # as `read_table` records it; empty for any other table

    @property
    def origin(self) -> str:
        """The file, sheet and cells, in words."""
        parts = (part for part in ("file", "sheet", "cells") if self.source.get(part))
        return ", ".join(f'{part} "{self.source[part]}"' for part in parts)


def gather(table: pd.DataFrame, names: dict[str, Any], labels: dict[str, str | None]) -> Inputs:
    """Look up and check the column that `names` gives for each role."""
    signed = [
        flag for flag in _SIGNS if isinstance(names.get(flag), str) and names[flag] in _SIGNS[flag]
    ]
    columns = {
        role: _column(table, role, name) for role, name in names.items() if role not in signed
    }
    for flag in _SIGNS:
        if flag in columns:
            columns[flag] = _flags(columns[flag], flag)
        columns |= _limits(columns["y"], flag, flag in signed)
    for role, label in labels.items():
        if label and role in columns:
            columns[role] = columns[role].rename(label)
    arguments = {_ARGUMENTS.get(role, role): column for role, column in columns.items()}
    unknowns = None
    if (samples := arguments.pop("unknowns", None)) is not None:
        asked = (arguments["x"].isna() & samples.notna() & arguments["y"].notna()).to_numpy()
        unknowns = _unknowns({k: v[asked] for k, v in arguments.items()}, samples[asked])
        arguments = {name: column[~asked] for name, column in arguments.items()}
    rows = observe(y_name="y", **arguments)
    for size in {"trials", "exposure"} & set(arguments) if labels["y"] else ():
        arguments[size] = arguments[size].rename("")  # the label is for the fraction or the rate
    title = labels["y"] or y_title(rows.table(), rows.titles)
    source = dict(table.attrs.get("source", {}))
    return Inputs(
        arguments, rows.table(), dict(rows.titles), list(rows.notes), unknowns, title, source
    )


def _column(table: pd.DataFrame, role: str, name: Any) -> pd.Series:
    if role in ("trials", "exposure", "sigma") and isinstance(name, Real):
        return pd.Series(name, table.index, name=f"{name:g}")
    if role in _ARGUMENTS and isinstance(name, list | tuple):
        raise DataError(
            f"{role} takes one column. Join several into a new one, as in "
            'table["Both"] = table["Genotype"] + ", " + table["Drug"].'
        )
    if not isinstance(name, str | int) or list(table.columns).count(name) != 1:
        given = f"{name!r:.60}" if np.ndim(name) == 0 else "..."
        raise DataError(
            f"{role}={given} is not the name of a column. The columns are "
            f"{listed(map(repr, table.columns), 100)}."
        )
    return table[name]


def _flags(column: pd.Series, flag: str) -> pd.Series:
    """A column of TRUE and FALSE, yes and no, or 1 and 0, as truth values."""
    cells = column.astype("string").str.strip().replace("", None)
    truth = cells.str.lower().str.removesuffix(".0").map(_TRUTH)
    if (truth.isna() & cells.notna()).any():
        values = sorted(column.dropna().unique().tolist(), key=str)
        raise DataError(
            f"{flag} needs TRUE or FALSE, but {column.name!r} holds {listed(map(repr, values))}. "
            f"Find the one which means that {MEANINGS[flag]}. If that is {values[0]!r}, put "
            f'table["{flag}"] = table[{column.name!r}].dropna() == {values[0]!r} above '
            f'cl.Report, and set {flag}="{flag}".'
        )
    # Where only the yeses were typed, a blank is a no. Beside a typed no, it is an unknown.
    return truth.notna() if truth.dropna().all() else truth


def _limits(y: pd.Series, flag: str, wanted: bool) -> dict[str, pd.Series]:
    """Split readings such as "<0.5" into a number and a flag, if that was asked for."""
    if y.dtype.kind in "fiub":
        return {flag: pd.Series(False, y.index)} if wanted else {}
    cells = y.astype("string").str.strip()
    marked = cells.str.startswith(_SIGNS[flag], na=False).astype(bool)
    if marked.any() and not wanted:
        raise DataError(
            f"{y.name!r} holds limits such as {cells[marked].iloc[0]!r:.30} (row "
            f"{y.index[marked][0]} of the table). If they mean that {MEANINGS[flag]}, set "
            f'{flag}="{_SIGNS[flag][0]}".'
        )
    numbers = cells.str[1:].str.lstrip("= ")
    if (unclear := marked & numbers.str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", na=False)).any():
        raise DataError(
            f"The mark in {cells[unclear].iloc[0]!r} could be a decimal mark or separate "
            "thousands. Type the limit with no separator, or with more or fewer decimals."
        )
    values = y.astype(object).mask(marked, numbers.str.replace(",", "."))
    return {"y": values, flag: marked} if wanted else {}


def _unknowns(arguments: dict[str, pd.Series], samples: pd.Series) -> pd.DataFrame:
    if samples.empty:
        raise DataError(
            f"No row is an unknown: one with a reading, a name in {samples.name!r} and an empty x."
        )
    needed = {name: v for name, v in arguments.items() if name not in ("x", "sigma", "groups")}
    rows = observe(y_name="y", **needed).table()
    if len(rows) < len(samples) or _SIGNS.keys() & set(rows):
        raise DataError(
            "An unknown's reading is only a limit, or has no trials or exposure, so it cannot be "
            "read off the curve. Leave that sample out, and report it as out of range."
        )
    return rows.assign(sample=samples.map(label_text).to_numpy())
