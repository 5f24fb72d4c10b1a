"""Every file becomes a grid of cells first, with "" in the empty ones, and is then read alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from course_lib.errors import DataError

MAX_CELLS = 20_000_000
HEAD_ROWS = 300  # how far to look for the separator and the column names


@dataclass(frozen=True)
class Grid:
    """A text file or a sheet."""

    cells: np.ndarray
    sheet: str | None = None
    sep: str = ""
    widths: Sequence[int] = ()  # how many cells each row of a text file was split into

    def select(self, cells: str | None) -> pd.DataFrame:
        """Return a range such as "B12:M19", or all. Rows and columns are labelled from 1."""
        height, width = self.cells.shape
        frame = pd.DataFrame(self.cells, range(1, height + 1), range(1, width + 1), dtype=object)
        if cells is None:
            return frame
        if not (match := re.fullmatch(r"([A-Z]{1,3})([1-9]\d*):([A-Z]{1,3})([1-9]\d*)", cells)):
            raise DataError(f'cells must name two corners, such as "B12:M19", not {cells!r}.')
        top, bottom = sorted(map(int, match.group(2, 4)))
        left, right = sorted(map(column_number, match.group(1, 3)))
        return frame.loc[top:bottom, left:right]


def column_number(letters: str) -> int:
    """Return 1 for column A and 27 for column AA."""
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters)))


def _letters(number: int) -> str:
    return _letters((number - 1) // 26) + chr(65 + (number - 1) % 26) if number else ""


def cells_argument(part: pd.DataFrame) -> str:
    """Spell the argument that reads what is filled in this part of a grid."""
    filled = part.ne("")
    rows, columns = part.index[filled.any(axis=1)], part.columns[filled.any()]
    return f'cells="{_letters(columns[0])}{rows[0]}:{_letters(columns[-1])}{rows[-1]}"'


def block_from(frame: pd.DataFrame, row: int) -> pd.DataFrame:
    """Return a row and those below it, as far as the next empty one."""
    below = frame.loc[row:]
    return below[below.ne("").any(axis=1).cummin()]


def check_cell_count(rows: int, columns: int) -> None:
    """Refuse a grid that would fill the memory, which even a small file can describe."""
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"The cells span {rows:,} rows by {columns:,} columns, past the limit of "
            f"{MAX_CELLS:,} cells. Copy the part that you need to a new file."
        )
