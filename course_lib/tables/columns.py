"""Decide whether each column holds numbers, times or labels, and convert it."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from course_lib.errors import DataError
from course_lib.tables import times
from course_lib.tables.cells import (
    ALWAYS_MISSING,
    NOTHING,
    Cell,
    as_text,
    is_number,
    is_word,
    value,
)
from course_lib.tables.grid import HEAD_ROWS
from course_lib.tables.marks import decimal_mark, lines, proofs

# 007, 2310009E13 and barcodes too long for a float would all be changed by reading them as numbers.
_IDENTIFIER = re.compile(r"\n(?:0\d+|\d++E\d+|\d{16,})\n")
_MEASURED = re.compile(r"[.,]\d|\d[eE][-+]\d")


def convert(
    body: pd.DataFrame,
    sep: str,
    decimal: str | None,
    missing: list[str],
    text: list[str],
    numbers: list[str],
) -> pd.DataFrame:
    """Return the table with its final types, and the units of any times in attrs["units"]."""
    if unknown := [name for name in text + numbers if name not in body.columns]:
        raise DataError(f"There is no column {unknown[0]!r}. The columns are {list(body.columns)}.")
    elsewhere = lines(body.head(HEAD_ROWS).to_numpy().flat)
    codes = [value(code, min(proofs(lines([code])), default=decimal or ".")) for code in missing]
    converted, units = {}, {}
    for name, column in body.items():
        if sep and name not in text and (plain := _plain_numbers(column, decimal)) is not None:
            converted[name] = _narrowed(plain.mask(plain.isin(codes)))
            continue
        positions, distinct = pd.factorize(column.to_numpy())
        cells = ["" if cell in missing else cell for cell in distinct]
        if name not in text and times.holds_times(cells):
            units[name] = times.unit_for(name)
            cells = [times.in_unit(cell, units[name]) for cell in cells]
        typed = lines(cells)
        wanted = name in numbers or name in units
        if wanted or name not in text and _holds_numbers(cells, positions, typed):
            mark = decimal or decimal_mark(column, typed, elsewhere, sep)
            values = pd.Series([value(cell, mark) for cell in cells], dtype=object)
            values = _narrowed(values.mask(values.isin(codes)) if codes else values)
        else:
            values = _labels(cells, name in text)
        converted[name] = values.take(positions).set_axis(body.index)
    table = pd.DataFrame(converted)
    for name in table.columns[table.dtypes == "object"].difference(text):
        table[name] = _without_dashes(table, name)
    table.attrs["units"] = units
    return table


def _plain_numbers(column: pd.Series, decimal: str | None) -> pd.Series | None:
    """Convert a column of typed measurements at once, if no cell needs a closer look."""
    mark = min(proofs(lines(column.head(HEAD_ROWS))), default="")
    typed = "|".join(column.tolist())
    if mark and decimal in (None, mark) and re.fullmatch(rf"[-+0-9e|{mark}]*", typed):
        with suppress(ValueError):
            cells = typed.replace(mark, ".").split("|")
            return pd.Series([float(cell or "nan") for cell in cells], column.index)
    return None


def _holds_numbers(cells: list[Cell], positions: np.ndarray, typed: str) -> bool:
    if any(_MEASURED.search(as_text(cell)) and is_number(cell) for cell in cells):
        return True
    if _IDENTIFIER.search(typed):
        return False
    if not any(map(is_number, cells)):
        return all(as_text(cell).lower() in ALWAYS_MISSING | {"na"} for cell in cells)
    votes = [-1 if is_word(c) and not str(c)[0].isdigit() else c != "" for c in cells]
    return bool(np.take(votes, positions).sum() >= 0)


def _narrowed(values: pd.Series) -> pd.Series:
    """Go by value, not spelling, so that a workbook and its CSV give the same types."""
    if values.dtype == object and str in set(map(type, values)):
        cells = [v if isinstance(v, str) or not _is_whole(v) else int(v) for v in values]
        return pd.Series(cells, values.index, dtype=object)
    return values.astype(np.int64 if all(map(_is_whole, values)) else float)


def _is_whole(number: float) -> bool:
    return abs(number) < 2**53 and number % 1 == 0


def _without_dashes(table: pd.DataFrame, name: str) -> pd.Series:
    """Make "-" and "none" missing among measurements, but not among doses."""
    column = table[name]
    dashes = column.isin([cell for cell in column.unique() if str(cell).lower() in NOTHING])
    numbers = column[column.map(type).isin([int, float])].dropna()
    if not dashes.any() or numbers.empty:
        return column
    # Doses were chosen, so they repeat or run in order, and something else was measured at each.
    repeat = 2 * numbers.nunique() <= column.count()
    if name == table.columns[-1]:
        doses = repeat and (table.select_dtypes("number").nunique() > column.nunique()).any()
    else:
        doses = repeat or numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    return column if doses else _narrowed(column.mask(dashes))


def _labels(cells: list[Cell], as_typed: bool) -> pd.Series:
    absent = {""} if as_typed else ALWAYS_MISSING
    labels: list[Any] = [np.nan if s.lower() in absent else s for s in map(as_text, cells)]
    truth = {"true": True, "false": False, "na": np.nan, "nan": np.nan}
    if not as_typed and all(str(label).lower() in truth for label in labels):
        labels = [truth[str(label).lower()] for label in labels]
    return pd.Series(labels, dtype=object).infer_objects()
