"""Turn a learner's columns into checked arrays, or say what is wrong with them and where."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..errors import DataError
from .arrays import Array, Sample

T = TypeVar("T")
MAX_ROWS = 10_000_000
MAX_CONDITIONS = 50
_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def listed(items: Iterable[object], most: int = 6) -> str:
    """Join items as a sentence does: "4, 17 and 20"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


@dataclass(frozen=True)
class Rows:
    """The labels of a table's rows, to point at them in messages."""

    labels: pd.Index

    def name(self, which: Array) -> str:
        labels = self.labels[which]
        word = "row" if len(labels) == 1 else "rows"
        return f"{word} {listed(labels)}"

    def refuse(self, which: Array, fault: str, remedy: str, what: str = "values") -> None:
        """Raise a DataError if any row has the fault."""
        if count := int(which.sum()):
            verb = "is" if count == 1 else "are"
            raise DataError(
                f"{count} of {len(which)} {what} {verb} {fault} ({self.name(which)}). {remedy}"
            )


@dataclass(frozen=True)
class Observations:
    """The complete rows of a learner's data."""

    numbers: dict[str, Array]  # y, and whichever of x, sigma, censored and trials were given
    titles: dict[str, str]  # the names of the columns that they came from
    group: Array | None  # each row's replicate, numbered from 0
    condition: Array  # each row's position in `levels`
    levels: tuple[str, ...]  # the conditions; empty without `by`
    rows: Rows
    notes: tuple[str, ...]

    @property
    def y(self) -> Array:
        return self.numbers["y"]

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def censored(self) -> Array:
        return self.numbers.get("censored", np.zeros(self.n, bool))

    @property
    def groups_per_condition(self) -> Array:
        assert self.group is not None
        return np.array([len(np.unique(self.group[rows])) for rows in self.by_condition()])

    @property
    def paired(self) -> bool:
        """Whether any group has rows in more than one condition."""
        return self.group is not None and self.groups_per_condition.sum() > self.group.max() + 1

    @property
    def sample(self) -> Sample:
        extras = {k: self.numbers[k][None] for k in ("censored", "trials") if k in self.numbers}
        return Sample(self.y[None], np.ones((1, self.n)), **extras)

    def by_condition(self) -> list[Any]:
        """An index to the rows of each condition."""
        rows = [np.flatnonzero(self.condition == c) for c in range(len(self.levels))]
        return rows or [slice(None)]


def observe(y: Any, y_name: str, **others: Any) -> Observations:
    """Check the columns of a fit, pair them by position and drop the incomplete rows."""
    main = _column(y, y_name)
    if not 0 < len(main) <= MAX_ROWS:
        raise DataError(f"{y_name} has {len(main):,} rows. A fit takes from 1 to {MAX_ROWS:,}.")
    columns = {"y": main}
    for name, given in others.items():
        if name in ("sigma", "trials", "censored") and isinstance(given, int | float | np.number):
            columns[name] = pd.Series(given, index=main.index)
        elif given is not None or name == "x":
            columns[name] = _column(given, name)
            if len(columns[name]) != len(main):
                raise DataError(
                    f"{name} has {len(columns[name])} rows but {y_name} has {len(main)}. Pass "
                    "whole columns of one table: incomplete rows are dropped for you."
                )

    rows = Rows(main.index)
    titles = {k: str(v.name) for k, v in columns.items() if v.name is not None}
    labels = {k: _labels(columns[k]) for k in ("groups", "by") if k in columns}
    numbers = {
        k: _numbers(v, y_name if k == "y" else k, rows)
        for k, v in columns.items()
        if k not in labels
    }
    missing = np.any([pd.isna(v) for v in (numbers | labels).values()], axis=0)
    if missing.all():
        raise DataError("Every row has a missing value, so there is nothing to fit.")

    notes = []
    if missing.any():
        notes.append(
            f"Left out for a missing value: {missing.sum()} of {len(main)} rows "
            f"({rows.name(missing)})."
        )
        rows = Rows(main.index[~missing])
        numbers = {k: v[~missing] for k, v in numbers.items()}
        labels = {k: v[~missing] for k, v in labels.items()}
    indexes = [v.index for v in (y, *others.values()) if isinstance(v, pd.Series)]
    if not all(index.equals(indexes[0]) for index in indexes):
        notes.append("The columns have different row labels. They were paired by position.")
    if "censored" in numbers:
        flags = numbers.pop("censored")
        remedy = "Use True where the event had not yet happened and False where it was seen."
        rows.refuse((flags != 0) & (flags != 1), "not True or False", remedy, "censored flags")
        if flags.any():
            numbers["censored"] = flags == 1

    group, condition, levels = None, np.zeros(len(rows.labels), int), ()
    if "groups" in labels:
        group, names = pd.factorize(labels["groups"], sort=True)
        notes += _lookalikes(names, "groups")
        if len(names) < 2:
            raise DataError(
                "groups names a single replicate, which cannot show how replicates vary. Repeat "
                "the experiment, or leave groups out and speak of this one replicate only."
            )
    if "by" in labels:
        condition, names = pd.factorize(labels["by"])
        if isinstance(columns["by"].dtype, pd.CategoricalDtype):
            order = pd.Index(map(label_text, columns["by"].cat.categories)).intersection(names)
            condition, names = order.get_indexer(labels["by"]), order.to_numpy()
        levels = tuple(names)
        notes += _lookalikes(names, "by")
        if len(levels) > MAX_CONDITIONS:
            raise DataError(
                f"by names {len(levels)} conditions, and the limit is {MAX_CONDITIONS}. If these "
                "are replicates (dishes, litters), pass them as groups."
            )
    return Observations(numbers, titles, group, condition, levels, rows, tuple(notes))


def chosen(name: object, options: dict[str, T], what: str) -> T:
    """Look up a model by name, in any letter case and with spaces or hyphens."""
    key = re.sub(r"[\s-]+", "_", str(name).strip().lower())
    if key not in options:
        raise DataError(f"{name!r:.40} is not a built-in {what}. There are {listed(options, 20)}.")
    return options[key]


def label_text(label: object) -> str:
    """A label as text. A blank cell turns a column's 12 into 12.0, which is still "12"."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()


def _column(given: Any, name: str) -> pd.Series:
    if given is None or isinstance(given, str | set | dict):
        raise DataError(f'{name} must be a column, such as table["length"], not {given!r:.40}.')
    if isinstance(given, pd.DataFrame | np.ndarray) and given.ndim > 1:
        if given.shape[1:] != (1,):
            raise DataError(f"{name} must be one column, but it has shape {given.shape}.")
        given = given.iloc[:, 0] if isinstance(given, pd.DataFrame) else given[:, 0]
    return given if isinstance(given, pd.Series) else pd.Series(given)


def _numbers(column: pd.Series, name: str, rows: Rows) -> Array:
    what = "values" if name == "values" else f"{name} values"
    if column.dtype.kind in "mMc":
        raise DataError(
            f"The {what} have type {column.dtype}, but a fit needs real numbers. For dates and "
            "times, use the time elapsed: (t - t.min()).dt.total_seconds()."
        )
    if column.dtype.kind not in "fiub":
        cells = column.astype("string").str.strip().replace("", None)
        column = pd.to_numeric(cells, errors="coerce")
        if name == "censored":
            column = column.astype("Float64").fillna(cells.str.lower().map(_FLAGS))
        text = (column.isna() & cells.notna()).to_numpy()
        remedy = (
            "Move units into the header; cl.read_table reads decimal commas and NA. A reading "
            "beyond a detection limit is neither the limit nor missing: decide how to treat it, "
            "change the cell, and report what you did."
            if name != "censored"
            else 'Pass True and False, as in censored=table["status"] == "alive".'
        )
        shown = listed(f"{cell!r:.30}" for cell in cells[text].unique()[:3])
        rows.refuse(text, f"text such as {shown}, not a number", remedy, what)
    values = column.to_numpy(float, na_value=np.nan, copy=True)
    remedy = "Look for a division by zero or the log of zero."
    rows.refuse(np.isinf(values), "infinite", remedy, what)
    return values


def _labels(column: pd.Series) -> Array:
    codes, names = pd.factorize(column)
    return np.array([*(label_text(name) or None for name in names), None], object)[codes]


def _lookalikes(names: Array, argument: str) -> list[str]:
    alike = names[pd.Index([name.casefold() for name in names]).duplicated(keep=False)]
    note = f"In {argument}, {listed(alike)} differ only by letter case. They were kept apart."
    return [note] if len(alike) else []
