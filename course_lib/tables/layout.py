"""Take the rows of data from under the header, and name their columns."""

import re
from collections import Counter
from itertools import groupby

import numpy as np
import pandas as pd

from course_lib.errors import DataError
from course_lib.tables.cells import as_text, is_number, opens_comment
from course_lib.tables.grid import HEAD_ROWS, Grid, cells_argument

NO_DATA = "There are no rows of data. Check that the export finished, and any sheet= or cells=."


def data_rows(frame: pd.DataFrame, header: int) -> pd.DataFrame:
    """Return the rows under the header, less the empty ones and comments."""
    filled = frame.to_numpy() != ""
    keep = filled.any(axis=1) & (frame.index > header)
    first = frame.iloc[:, 0]
    marks = [cell for cell in first[keep].unique() if str(cell)[:1] in "#`" and opens_comment(cell)]
    marked = keep & first.isin(marks).to_numpy()
    # A comment is alone in its row, or is prose whose commas take it past the table's edge.
    outside = ~filled[~marked & (frame.index >= header)].any(axis=0)
    comments = (filled[marked].sum(axis=1) == 1) | filled[marked][:, outside].any(axis=1)
    if comments.all() and not any(map(is_number, frame[marked].to_numpy().flat)):
        keep &= ~marked  # Otherwise labels in this table start with #, and no such row is dropped.
    if not keep.any():
        raise DataError(NO_DATA)
    return frame[keep]


def after_gaps(header: int, rows: pd.Index, empty: pd.Index) -> np.ndarray:
    """Say which rows an empty row sets apart. In a double-spaced file, none does."""
    gaps = np.diff(empty.searchsorted(np.r_[header or rows[0], rows])) > 0
    return gaps & (len(gaps) < 3 or not gaps[1:].all())


def check_split(grid: Grid, frame: pd.DataFrame, body: pd.DataFrame, header: int) -> None:
    """Refuse rows of a text file that were split in the wrong places."""
    width = grid.widths[header - 1] if header else body.shape[1]
    surplus = body.iloc[:, width:].ne("").any(axis=1)
    if surplus.any():
        raise DataError(
            f"Row {surplus.idxmax()} has more cells than the header in row {header}. Look there "
            f"for a stray {grid.sep!r} or a missing name, or pass sep= or header_row=. To leave "
            f"out notes beside the table, pass {cells_argument(frame.loc[header:, :width])}."
        )
    if width == 1 and grid.sep != " ":
        first, *rest = (re.split(r"[ |]+", c) for c in frame.loc[header:, 1].head(HEAD_ROWS) if c)
        if len(first) > 1 and all(sum(map(is_number, row)) > 1 for row in rest or [first]):
            raise DataError(
                f"Row {body.index[0]} holds several numbers in one cell. Say what separates them, "
                f'such as sep=" ", or pass {cells_argument(frame.loc[header:])} for one column.'
            )


def name_columns(
    frame: pd.DataFrame, body: pd.DataFrame, header: int, given: list[str] | None
) -> dict[int, str]:
    """Name the columns by position, and leave out those that have neither a name nor a value."""
    if header and (header not in frame.index or frame.loc[header].eq("").all()):
        raise DataError(f"header_row={header} is empty, skipped or outside cells=.")
    row = frame.loc[header] if header else pd.Series("", frame.columns)
    typed = {i: " ".join(as_text(cell).split()) for i, cell in row.items()}
    typed = {i: name for i, name in typed.items() if name or (body[i].to_numpy() != "").any()}
    if typed.get(1, "").startswith("# ") and all(map(is_number, body.iloc[0][list(typed)])):
        typed[1] = typed[1].removeprefix("# ")
    names = _with_replicates(typed, body) if given is None else given
    if len(names) != len(typed):
        raise DataError(
            f"The table has {len(typed)} columns, but names= has {len(names)}. If the columns were "
            "split wrongly, pass sep= or decimal=; to leave out a title, pass skip_rows=."
        )
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        above = f" If conditions are named above, pass header_row={header - 1}, skip_rows={header}."
        raise DataError(
            f"{count} columns are called {name!r}. Pass cells= for one block of columns, or "
            f"{f'header_row={header} with ' * bool(header)}names=[...] listing {len(typed)} "
            f"different names.{above * (header > 1)}"
        )
    return dict(zip(typed, names, strict=True))


def _with_replicates(typed: dict[int, str], body: pd.DataFrame) -> list[str]:
    """Turn Control,,,Treated,, or a merged name into "Control #1", "Control #2" and so on."""
    spread, numeric = dict(typed), body.head(HEAD_ROWS).map(is_number).any()
    for i in typed:
        if not typed[i] and spread.get(i - 1) and numeric[i - 1] and numeric[i]:
            spread[i] = spread[i - 1]
    # One nameless column is as likely to be an afterthought as a replicate.
    names = spread if sum(spread[i] != typed[i] for i in typed) > 1 else typed
    runs = [list(run) for _, run in groupby(name or f"column_{i}" for i, name in names.items())]
    return [f"{name} #{i}" if run[1:] else name for run in runs for i, name in enumerate(run, 1)]
