"""Find the row of column names among titles, settings and comments. Rows count from 1."""

import re
from itertools import pairwise, takewhile

import pandas as pd

from course_lib.errors import DataError
from course_lib.tables.cells import Cell, as_text, is_number, is_word, opens_comment
from course_lib.tables.grid import HEAD_ROWS, block_from, cells_argument

Rows = dict[int, list[Cell]]


def find_header(frame: pd.DataFrame, is_range: bool) -> int:
    """Return the row of column names, or raise where a row of data could be mistaken for it."""
    rows = {n: row for n, *row in frame.head(HEAD_ROWS).itertuples() if _filled(row)}
    if not rows:
        raise DataError(f"The first {HEAD_ROWS} rows are empty. Pass header_row= or cells=.")
    headings = [n for n, below in pairwise(rows) if _is_heading(rows[n], rows[below])]
    header = min(rows)
    if not is_range:
        first_wide = next((n for n in rows if _width(rows[n]) > 1), header)
        # A table of labels has no values to go by, only its width.
        rivals = headings[::-1] or [max(rows, key=lambda n: _width(rows[n]))]
        # A row with numbers may be data, as "vehicle, 1.5" is, so it displaces no row of names.
        rivals = [n for n in rivals if not _numbers([rows[n]])]
        header = next((n for n in rivals if _ends_preamble(n, rows, headings)), first_wide)

    first, *rest = row = rows[header]
    # One name is no header for several columns, and a lone "12 uM" is a value.
    is_title = first != "" and not _filled(rest) and _width(rows.get(header + 1, [""])) > 1
    is_value = not _filled(rest) and re.fullmatch(r"[\d.,]+ \S+", str(first))
    # In a range, numbers are names if they have an empty corner or count a plate's columns.
    counts = re.fullmatch(r"(?!A,)(\D*,)?1,2,3(,\d+)*,*", ",".join(map(as_text, row)))
    tops_grid = is_range and (first == "" or counts)
    named = header in headings or all(map(is_word, _filled(row)))
    if tops_grid or named and not is_title and not is_value:
        return header
    plate = f"For a plate, pass {cells_argument(block_from(frame, header))}."
    raise DataError(
        f"Row {header} looks like data, and no column names are above it. Name the columns, as in "
        f'names=["dose", "response"], or pass header_row={header} if that row holds the names. '
        + ("cells= must start at the row of names." if is_range else plate)
    )


def _filled(row: list[Cell]) -> list[Cell]:
    return [cell for cell in row if cell != ""]


def _width(row: list[Cell]) -> int:
    """Count a row's cells. A comment is one, and so is a title that is merged across several."""
    cells = _filled(row)
    return 1 if opens_comment(row[0]) or len(set(cells)) == 1 and is_word(cells[0]) else len(cells)


def _numbers(rows: list[list[Cell]]) -> int:
    return sum(is_number(cell) for row in rows if not opens_comment(row[0]) for cell in row)


def _is_heading(row: list[Cell], below: list[Cell]) -> bool:
    """Whether words stand on top of values. Beside a label, as in "A7, lost", one is a remark."""
    is_label = is_word(below[0]) and (row[0] == below[0] or re.search(r"\d$", str(row[0])))
    if is_label or is_number(_filled(row)[0]):
        return False
    return any(is_word(a) and b != "" and not is_word(b) for a, b in zip(row, below, strict=True))


def _ends_preamble(number: int, rows: Rows, headings: list[int]) -> bool:
    """Whether all that is above a row is titles and settings, and is set apart from it."""
    above, below = [rows[n] for n in rows if n < number], [rows[n] for n in rows if n > number]
    width = len(_filled(rows[number]))
    touching = takewhile(rows.__contains__, range(number - 1, 0, -1))
    # Names with an empty corner may be the lower half of a header, so only a title may touch them.
    limit = max(2, width * (rows[number][0] != ""))
    limit = min(limit, max((len(_filled(row)) for row in below), default=0))
    if any(_width(rows[n]) >= limit and not opens_comment(rows[n][0]) for n in touching):
        return False
    for start in (n for n in headings if n < number and _width(rows.get(n - 1, [""])) < 2):
        block = [rows[n] for n in takewhile(rows.__contains__, range(start + 1, number))]
        measured = sum(_numbers([row]) > 0 for row in block)
        # Settings are pairs whose values are of several kinds. A column of numbers may be data.
        is_table = _numbers(block) > 1 and 3 * measured > 2 * len(block)
        same_names = set(_filled(rows[start][1:])) & set(rows[number][1:])
        if same_names and measured or is_table and _width(rows[start]) >= min(3, width):
            return False
    smaller = _numbers(above) < _numbers(below) or all(_width(r) < max(2, width) for r in above)
    return smaller and not any(
        is_number(_filled(r)[0]) and _width(r) >= min(2, width) for r in above
    )
