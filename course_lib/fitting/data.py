"""Turn a learner's columns into checked arrays, or say what is wrong with them and where."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError, listed
from .arrays import Array, positions
from .sample import Sample
from .wording import Note, note

MAX_ROWS = 10_000_000
MAX_CONDITIONS = 1536  # the wells of the densest common plate
_LABELS, _FLAGS = ("groups", "by"), ("censored", "below")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


@dataclass(frozen=True, eq=False)
class Design:
    """Which condition and which replicate each row belongs to."""

    condition: Array  # each row's position in `conditions`
    conditions: tuple[str, ...]  # empty without `by`
    group: Any  # each row's position in `groups`, or None
    groups: tuple[str, ...]

    @cached_property
    def rows(self) -> list[Array]:
        """The rows of each condition."""
        return positions(self.condition)

    @cached_property
    def members(self) -> list[Array]:
        """The groups of each condition."""
        return [np.unique(self.group[rows]) for rows in self.rows]

    @cached_property
    def paired(self) -> bool:
        """Whether any group has rows in more than one condition."""
        return bool(self.groups) and sum(map(len, self.members)) > len(self.groups)

    def find(self, label: object) -> int:
        if not self.conditions:
            raise DataError("This fit has no conditions. Fit with by= to name each row's.")
        if label_text(label) not in self.conditions:
            known = listed(self.conditions, 20)
            raise DataError(f"{label!r} is not a condition. There are {known}.")
        return self.conditions.index(label_text(label))


@dataclass(frozen=True, eq=False)
class Data:
    """The complete rows of a learner's data, in the order given."""

    numbers: dict[str, Array]  # y, and whichever other columns of numbers or flags were given
    titles: dict[str, str]  # the names of the columns that they came from
    index: pd.Index
    rows: pd.Index  # the same for messages, named with the words that follow a row's number
    design: Design
    all_x: Array
    notes: tuple[Note, ...]

    @property
    def y(self) -> Array:
        return self.numbers["y"]

    @property
    def n(self) -> int:
        return len(self.y)

    @cached_property
    def sample(self) -> Sample:
        given, design = self.numbers, self.design
        beyond = np.zeros((1, self.n), np.int8) + given.get("censored", 0) - given.get("below", 0)
        return Sample(
            y=self.y[None],
            weights=np.ones((1, self.n)),
            beyond=beyond if beyond.any() else None,
            condition=design.condition,
            row=np.arange(self.n),
            exposure=given.get("trials", given.get("exposure", np.ones(self.n))),
            x=given.get("x"),
            sigma=given.get("sigma"),
            group=design.group,
            all_x=self.all_x,
        ).take(np.concatenate(design.rows) if design.conditions else slice(None))

    def refuse(self, rows: Array, fault: str, remedy: str, column: str = "y") -> None:
        """Raise a DataError if any row has the fault. `rows` is a mask, or their positions."""
        _refuse(self.rows, rows, "values" if column == "y" else f"{column} values", fault, remedy)

    def table(self) -> pd.DataFrame:
        """The rows, with a column for each argument that was given."""
        design, table = self.design, pd.DataFrame(self.numbers, self.index)
        if design.conditions:
            table["condition"] = pd.Categorical.from_codes(design.condition, design.conditions)
        if design.groups:
            table["replicate"] = pd.Categorical.from_codes(design.group, design.groups)
        return table


def observe(y: Any, y_name: str, **others: Any) -> Data:
    """Check the columns of a fit, line them up and drop the incomplete rows."""
    columns = _aligned(y, y_name, others)
    # A table that came from a file has other row numbers there, and melting it changes them again.
    where = " of the table, not the file" if "source" in columns["y"].attrs else ""
    given = columns["y"].index
    index = given.to_flat_index().rename(where)
    titles = {key: str(column.name) for key, column in columns.items() if column.name is not None}
    labels = {key: _labels(columns.pop(key)) for key in _LABELS if key in columns}
    numbers = {k: _numbers(v, y_name if k == "y" else k, index) for k, v in columns.items()}

    # A blank label or flag is usually "as above" or "no", so dropping its row would lose data.
    kept = ~np.any([np.isnan(v) for key, v in numbers.items() if key not in _FLAGS], axis=0)
    if not kept.any():
        raise DataError("Every row has a missing value, so there is nothing to fit.")
    for key, (codes, _) in labels.items():
        remedy = "Label them or drop those rows. If each label was typed once, use column.ffill()."
        _refuse(index, kept & (codes < 0), f"{key} labels", "blank", remedy)
    lacking = np.isnan(numbers.get("x", 0)) & ~np.isnan(numbers["y"])
    if lacking.sum() >= max(2, kept.sum() / 2):  # too many to be slips
        remedy = "Drop those rows or, if each x was typed once, use column.ffill()."
        _refuse(index, lacking, "x values", "blank", remedy)
    for key in (key for key in _FLAGS if key in numbers):
        remedy = 'Fill in every row. If a blank means no, compare with the rest: column == "yes".'
        unclear = kept & (numbers[key] != 0) & (numbers[key] != 1)
        _refuse(index, unclear, f"{key} flags", "not True or False", remedy)
        if (flags := numbers.pop(key) == 1)[kept].any():
            numbers[key] = flags
    if "censored" in numbers and "below" in numbers:
        both = kept & numbers["censored"] & numbers["below"]
        _refuse(index, both, "values", "both censored and below", "A value can be only one.")

    design, x = _design(labels, kept), numbers.get("x", np.zeros(0))
    notes = []
    if not kept.all():
        rows_lost = name_rows(index[~kept])
        notes.append(note("missing", count=np.sum(~kept), total=len(kept), rows=rows_lost))
    for key, names in {"by": design.conditions, "groups": design.groups}.items():
        alike = pd.Index(names)[pd.Index([name.casefold() for name in names]).duplicated(False)]
        notes += [note("letter_case", argument=key, labels=listed(alike))] if len(alike) else []
    numbers = {key: values[kept] for key, values in numbers.items()}
    return Data(numbers, titles, given[kept], index[kept], design, x[~np.isnan(x)], tuple(notes))


def name_rows(labels: pd.Index) -> str:
    return f"{'row' if len(labels) == 1 else 'rows'} {listed(labels)}{labels.name}"


def label_text(label: object) -> str:
    """A label as text. A blank cell turns a column's 12 into 12.0, which is still "12"."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()


def _refuse(index: pd.Index, which: Array, what: str, fault: str, remedy: str) -> None:
    if count := len(index[which]):
        verb, rows = "is" if count == 1 else "are", name_rows(index[which])
        raise DataError(f"{count} of {len(index)} {what} {verb} {fault} ({rows}). {remedy}")


def _aligned(y: Any, y_name: str, others: dict[str, Any]) -> dict[str, pd.Series]:
    """Every argument as a column in y's order. Series are paired by their row labels."""
    columns = {"y": _column(y, y_name)}
    size, labelled = len(columns["y"]), isinstance(y, pd.Series | pd.DataFrame)
    if not 0 < size <= MAX_ROWS:
        raise DataError(f"{y_name} has {size:,} rows. A fit takes from 1 to {MAX_ROWS:,}.")
    index = columns["y"].index if labelled else None
    for name, given in others.items():
        if isinstance(given, Real | np.bool_) and name not in ("x", *_LABELS):
            given = np.full(size, given)
        if given is None and name != "x":
            continue
        columns[name] = column = _column(given, name)
        if len(column) != size:
            raise DataError(
                f"{name} has {len(column)} rows but {y_name} has {size}. Pass whole columns of "
                "one table: incomplete rows are dropped for you."
            )
        if not isinstance(given, pd.Series | pd.DataFrame):
            continue
        index = column.index if index is None else index
        if not column.index.equals(index):
            # Two slices of one table share no label, and can only be meant side by side.
            common = column.index.isin(index)
            if labelled and common.all() and index.is_unique and column.index.is_unique:
                columns[name] = column.reindex(index)
            elif common.any():
                raise DataError(
                    f"The row labels of {name} differ from the other columns', so it is unclear "
                    "which rows go together. Pass columns of one table or, to pair them by "
                    "position, add .to_numpy() to each."
                )
    return columns


def _column(given: Any, name: str) -> pd.Series:
    if given is None or isinstance(given, str | set | dict):
        raise DataError(f'{name} must be a column, such as table["length"], not {given!r:.40}.')
    if isinstance(given, pd.DataFrame | np.ndarray) and given.ndim > 1:
        if given.shape[1:] != (1,):
            raise DataError(f"{name} must be one column, but it has shape {given.shape}.")
        given = given.iloc[:, 0] if isinstance(given, pd.DataFrame) else given[:, 0]
    return given if isinstance(given, pd.Series) else pd.Series(given)


def _numbers(column: pd.Series, name: str, index: pd.Index) -> Array:
    what = "values" if name == "values" else f"{name} values"
    if column.dtype.kind in "mMc":
        raise DataError(
            f"The {what} have type {column.dtype}, but a fit needs real numbers. For dates and "
            "times, use the time elapsed: (t - t.min()).dt.total_seconds()."
        )
    if column.dtype.kind not in "fiub":
        cells = column.astype("string").str.strip().replace("", None)
        column = pd.to_numeric(cells, errors="coerce")
        remedy = (
            'Move units into the header. cl.read_table reads decimal commas and missing=["-"]. '
            "For one such as <0.5 or >100, give the number and mark it in below= or censored=."
        )
        if name in _FLAGS:
            column = column.astype("Float64").fillna(cells.str.lower().map(_TRUTH))
            remedy = f'Make a column of True and False, as in table["{name}"] = status == "alive".'
        text = (column.isna() & cells.notna()).to_numpy()
        shown = listed(f"{cell!r:.30}" for cell in cells[text].unique()[:3])
        _refuse(index, text, what, f"text such as {shown}, not a number", remedy)
    values = column.to_numpy(float, na_value=np.nan, copy=True)
    remedy = "Look for a division by zero or the log of zero."
    _refuse(index, np.isinf(values), what, "infinite", remedy)
    return values


def _labels(column: pd.Series) -> tuple[Array, Any]:
    """Each row's label as a number (-1 if blank), and the labels, in a category's own order."""
    codes, given = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    merged, names = pd.factorize(np.array([label_text(name) or None for name in given], object))
    return np.r_[merged, -1][codes], names


def _design(labels: dict[str, tuple[Array, Any]], kept: Array) -> Design:
    used: dict[str, Any] = {"by": (np.zeros(kept.sum(), int), ()), "groups": (None, ())}
    for key, (codes, names) in labels.items():
        present, codes = np.unique(codes[kept], return_inverse=True)
        used[key] = codes, tuple(names[present])
    design = Design(*used["by"], *used["groups"])
    if len(design.groups) == 1:
        raise DataError(
            "groups names a single replicate, which cannot show how replicates vary. Repeat "
            "the experiment, or leave groups out and speak of this one replicate only."
        )
    if len(design.conditions) > MAX_CONDITIONS:
        raise DataError(
            f"by names {len(design.conditions):,} conditions, and the limit is {MAX_CONDITIONS:,}. "
            "If these are replicates (dishes, litters), pass them as groups."
        )
    return design
