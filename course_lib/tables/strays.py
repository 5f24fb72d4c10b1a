"""Notice rows under the header that are not data: units, notes, summaries or another table.

Nothing here drops a row. `frame` is the table's part of the grid, from the header down.
"""

import re

import numpy as np
import pandas as pd

from course_lib.errors import DataError
from course_lib.tables.cells import is_number, is_word
from course_lib.tables.grid import block_from, cells_argument

_FOOT_ROWS = 6
_AVERAGE = r"mean|average|avg|subtotal|mittelwert|moyenne"
_SUMMARY = rf"(?:{_AVERAGE})(?: .+)?|(?:grand )?totals?|sum|summe|median"
_SUMMARY += r"|sd|sem|std|st(?:d|andard)?\.? ?dev\w*"
_BESIDE_SUMMARY = _SUMMARY + r"|n|count|min|max|se|%?cv"


def refuse_headings(
    table: pd.DataFrame, frame: pd.DataFrame, header: int, after_gap: np.ndarray, guessed: bool
) -> None:
    """Raise if a row starts something else. Unless the header was `guessed`, that takes a gap."""
    number, word, recurs, coded = np.stack([_kinds(c) for _, c in table.items()], axis=2)
    cells, novel, numeric = frame.loc[table.index].to_numpy(), word & ~recurs, number.any(axis=0)
    names = frame.loc[header].to_numpy() if header else table.columns.to_numpy()
    # A row of new words is a heading, but "wt, lost" and "A7, lost" are a label and a remark.
    heading = (novel == (cells != "")).all(axis=1) & numeric.any()
    is_data = (number | word & recurs | coded & ~numeric).any(axis=1)
    touching = (word & numeric).any(axis=1) & ~is_data & guessed
    touching[1:] &= word[1:, 0] & (len(names) > 1)
    widens = (number & (names == "") & (number.cumsum(axis=0) == 1)).any(axis=1)
    unlike = heading | widens | novel[:, 0] & number[0, 0] | _first_blank(table)
    stray = touching | after_gap & unlike | (cells == names).all(axis=1)
    # Under a name that spans columns, a row of 1, 2, 3 numbers the replicates.
    replicates = table.columns.str.extract(r" #(\d+)$", expand=False).astype(float)
    first = pd.to_numeric(table.iloc[0], errors="coerce").to_numpy(float)
    if replicates.notna().any():
        stray[0] |= np.array_equal(first, replicates, equal_nan=True) or _first_blank(table)[0]
    if stray.any():
        # Of several headings at the top, the one nearest to the numbers has the names.
        row = table.index[max(stray.argmax(), number.any(axis=1).argmax() - 1)]
        above = (
            f"{cells_argument(frame.loc[: row - 1])} for what is above it, "
            if row > table.index[0]
            else ""
        )
        raise DataError(
            f"Row {row} looks like a heading, units or a note. Pass {above}header_row={row} or "
            f"{cells_argument(block_from(frame, row))} if a table starts there, "
            f"skip_rows=[{row}] to leave it out, or keep_summaries=True if it is data."
        )


def _first_blank(table: pd.DataFrame) -> np.ndarray:
    """Mark the row where the first column is empty for the first time."""
    blank = table.iloc[:, 0].isna().to_numpy()
    return blank & (blank.cumsum() == 1)


def _kinds(column: pd.Series) -> np.ndarray:
    """Say which cells are numbers, are words, occur again, and are codes such as "A1"."""
    if column.dtype.kind in "if":
        return np.outer([True, False, False, False], column.notna())
    positions, distinct = pd.factorize(column.astype(object).where(column.notna(), ""))
    cells = zip(map(str, distinct), np.bincount(positions) > 1, strict=True)
    kinds = [(is_number(c), is_word(c), again, bool(re.search(r"[#\d]", c))) for c, again in cells]
    return np.array(kinds).T[:, positions]


def refuse_summaries(table: pd.DataFrame, frame: pd.DataFrame, after_gap: np.ndarray) -> None:
    """Raise if some rows seem to sum up others."""
    rows = _unlabelled(table, after_gap)
    for i, (_, column) in enumerate(table.items()):
        found = [] if column.dtype.kind in "ifb" else _labelled(column)
        # Under a table, a mean is in a column of data. Beside one, it has a column to itself.
        data_beside = table.iloc[:, i + 1 : i + 2][column.isna()].notna().any(axis=None)
        rest = frame.iloc[:, :i] if i else frame.iloc[:, 2:]
        if found and column.hasnans and not data_beside and not rest.empty:
            raise DataError(
                f"{column[found[0]]!r} in row {found[0]} looks like a summary beside the table. "
                f"Pass {cells_argument(rest)} to leave it out, or keep_summaries=True to read it."
            )
        rows = sorted({*rows, *found})
    if rows:
        raise DataError(
            f"Row {rows[0]} looks like a summary, such as a total or a mean. Pass "
            f"skip_rows={rows if len(rows) <= 30 else '[...]'} to leave such rows out, "
            "cells= to read only a range, or keep_summaries=True if they are data."
        )


def _labelled(column: pd.Series) -> list[int]:
    words = _matching(_BESIDE_SUMMARY, [c for c in column.unique().tolist() if isinstance(c, str)])
    # "total" or "SD" that recurs, or is far from the end, is the name of a condition.
    closing = _matching(_SUMMARY, [c for c in column.tail(_FOOT_ROWS) if c in words])
    found = _matching(_AVERAGE, words) or any(column.eq(word).sum() == 1 for word in closing)
    return column.index[column.isin(words)].tolist() if found else []


def _matching(pattern: str, cells: list[str]) -> list[str]:
    return list(filter(re.compile(rf"(?:{pattern})[ :.]*(?:\(.*\))?", re.I).fullmatch, cells))


@np.errstate(all="ignore")
def _unlabelled(table: pd.DataFrame, after_gap: np.ndarray) -> list[int]:
    """Look at the last few rows, if an empty row or the first empty label sets them apart."""
    apart, labels = np.flatnonzero(after_gap | _first_blank(table)), table.iloc[:, 0]
    for start in apart[apart >= max(2, len(table) - _FOOT_ROWS)]:
        if isinstance(label := labels.iloc[start], str) and labels.eq(label).sum() > 1:
            continue  # The gap is between two conditions.
        numbers = table.apply(pd.to_numeric, errors="coerce").astype(float)
        above, foot = numbers.iloc[:start], numbers.iloc[start:]
        # A value often equals a rounded mean by chance, so rounding is allowed only under a gap.
        digits = sum(~np.isclose(foot.round(d), foot, rtol=1e-9, atol=0) for d in range(15))
        rounding = 0.5 * 10.0**-digits * after_gap[start]
        exact = above.agg(["mean", "sum", "std"]).to_numpy()[:, None]
        agree = np.isclose(foot, exact, rtol=1e-4, atol=rounding)
        telling = agree & (above.nunique() > 1).to_numpy()
        mean, total, sd = telling.any(axis=2) & (agree | foot.isna().to_numpy()).all(axis=2)
        if mean[0] or total[0] or mean.any() and sd.any():
            return foot.index.tolist()
    return []
