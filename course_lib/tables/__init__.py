"""Read a learner's own CSV, TSV, Excel or OpenDocument file."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from course_lib.errors import DataError
from course_lib.tables import columns, delimited, files, layout, strays, workbook
from course_lib.tables.header import find_header


class _Rows(tuple[int, ...]):
    """Row numbers that pandas need not copy, as it does with attrs on every operation."""

    def __deepcopy__(self, memo: object) -> "_Rows":
        return self


def read_table(
    path: str | os.PathLike[str],
    sheet: str | None = None,
    *,
    cells: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    names: Iterable[str] | None = None,
    skip_rows: int | Iterable[int] | None = None,
    keep_summaries: bool = False,
    missing: str | Iterable[str] = (),
    text: str | Iterable[str] = (),
    numbers: str | Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or OpenDocument file as a lab computer saved it.

    Most files need only `path`. When one can be read in two ways, the error names the
    argument that settles it. Rows count from 1, as a spreadsheet shows them.

    Parameters
    ----------
    path : str or path
        A file on this computer, of at most 100 MB.
    sheet : str, optional
        The name of the sheet, if a workbook has data on several.
    cells : str, optional
        The range to read, such as "B12:M19", with the column names in its first row.
    sep : str, optional
        The character between the cells of a text file.
    decimal : {".", ","}, optional
        The decimal mark. The other one then separates thousands.
    encoding : str, optional
        The encoding of a text file that is not Unicode or Western Windows, such as "cp1251".
    header_row : int, optional
        The row that holds the column names. Rows above it are left out.
    names : list of str, optional
        Column names for a file that has none. With `header_row`, they replace that row's.
    skip_rows : int or list of int, optional
        Rows to leave out, such as units or totals.
    keep_summaries : bool, optional
        Read rows that look like totals, averages, notes or another table as data.
    missing : str or list of str, optional
        Further spellings of a missing value, such as "-999".
    text, numbers : str or list of str, optional
        Columns to keep as typed, and columns to read as numbers although they look like labels.

    Returns
    -------
    pandas.DataFrame
        A cell such as "<0.5" among numbers stays as typed. Times such as 0:14:16 become
        minutes, or the unit that ends the column's name; ``attrs["units"]`` says which.
        ``attrs["source"]`` records the "file", "sheet" and "cells" that were read, and the
        rows that were "left_out".

    Raises
    ------
    DataError
        If the file cannot be read, or can be read in more than one way.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import course_lib as cl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "assay.csv")
    ...     _ = file.write_text("Plate 3\\n\\nwell;rate\\n007;1,5\\n008;2,25\\n")
    ...     table = cl.read_table(file)
    >>> table.to_dict("list")
    {'well': ['007', '008'], 'rate': [1.5, 2.25]}
    """
    if not isinstance(path, str | os.PathLike):
        raise DataError('read_table needs the name of a file, such as "assay.csv".')
    try:
        if decimal not in (None, ".", ","):
            raise DataError(f'decimal must be "." or ",", not {decimal!r}.')
        skip = _row_numbers("skip_rows", skip_rows)
        header = max(_row_numbers("header_row", header_row), default=0)
        given = None if names is None else _strings(names)
        cells = None if cells is None else str(cells).upper().replace("$", "").replace(" ", "")

        raw = files.read_bytes(path)
        if raw.startswith(workbook.SIGNATURES):
            grid = workbook.read_sheet(raw, sheet)
        elif sheet is None:
            grid = delimited.read_text(raw, encoding, sep, decimal)
        else:
            raise DataError("This is a text file, which has no sheets. Leave out sheet=.")
        frame = grid.select(cells)
        filled = frame.index[(frame.to_numpy() != "").any(axis=1)]
        if skip.issuperset(filled):
            raise DataError(layout.NO_DATA)
        empty, frame = frame.index.difference(filled), frame[~frame.index.isin(skip)]

        guessed = not header and given is None
        header = find_header(frame, is_range=bool(cells)) if guessed else header
        body = layout.data_rows(frame, header)
        named = layout.name_columns(frame, body, header, given)
        part, typed = frame.loc[header:, list(named)], body[list(named)].rename(columns=named)
        table = columns.convert(typed, grid.sep, decimal, *map(_strings, (missing, text, numbers)))
        if not keep_summaries:
            after_gap = layout.after_gaps(header, body.index, empty)
            strays.refuse_summaries(table, part, after_gap)
            strays.refuse_headings(table, part, header, after_gap, guessed)
        if grid.sep and not cells:
            layout.check_split(grid, frame, body, header)
    except DataError as error:
        raise DataError(f"{Path(path).name or path}: {error}") from None

    for name, unit in table.attrs["units"].items():
        print(f"The times in column {name!r} were read as {unit}.")
    rows = body.index.to_numpy()
    unread = (grid.cells != "").any(axis=1)
    unread[(np.r_[rows, header] if header else rows) - 1] = False
    left_out = _Rows((np.flatnonzero(unread) + 1).tolist())
    skipped = _Rows(np.repeat(np.arange(1, len(rows)), np.diff(rows) - 1).tolist())
    source = {"file": Path(path).name, "sheet": grid.sheet, "cells": cells, "left_out": left_out}
    table.attrs.update(source=source, first_row=int(rows[0]), skipped_rows=skipped)
    return table.reset_index(drop=True)


def _strings(value: object) -> list[str]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return [str(item) for item in value] if several else [str(value)]  # type: ignore[attr-defined]


def _row_numbers(argument: str, value: object) -> set[int]:
    rows = [] if value is None else _strings(value)
    if not all(row.isdecimal() and int(row) > 0 for row in rows):
        raise DataError(
            f"{argument} counts rows from 1, as a spreadsheet does; it cannot be {value!r}."
        )
    return {int(row) for row in rows}
