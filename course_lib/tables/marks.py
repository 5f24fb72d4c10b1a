"""Tell a decimal mark from a thousands separator. Raise rather than risk a factor of a thousand."""

import re
from collections.abc import Iterable

import pandas as pd

from course_lib.errors import DataError
from course_lib.tables.cells import NUMBER, OTHER_MARK, SIGN, Cell, value


def lines(cells: Iterable[Cell]) -> str:
    """Put each typed cell between line ends, so that one search covers a long column."""
    return "\n".join(["", *(c for c in cells if isinstance(c, str) and "\n" not in c), ""])


def _find(pattern: str, typed: str) -> str | None:
    match = re.search(rf"\n({pattern})\n", typed)
    return match[1] if match else None


def proofs(typed: str) -> dict[str, str]:
    """For each mark, return a cell that is a number under it alone: "0,5" but not "1,234"."""
    found = {
        mark: _find(rf"(?!{NUMBER[other].pattern}\n){NUMBER[mark].pattern}", typed)
        for mark, other in OTHER_MARK.items()
    }
    return {mark: cell for mark, cell in found.items() if cell}


def decimal_mark(column: pd.Series, typed: str, elsewhere: str, sep: str) -> str:
    """Return the decimal mark of a column, going by its own cells and then by the table's."""

    def where(cell: str) -> str:
        return f"{cell!r} in row {column.eq(cell).idxmax()}"

    proof = proofs(typed)
    if len(proof) == 2:
        raise DataError(
            f"Column {column.name!r} has both {where(proof['.'])} and {where(proof[','])}. "
            'Correct one, or say which is the decimal mark with decimal="." or decimal=",".'
        )
    known = list(proof or proofs(elsewhere))
    if len(known) == 1:
        mark, doubtful = known[0], OTHER_MARK[known[0]]
        # A cell such as 1.234,5 shows that this file does separate thousands.
        if _find(rf"{SIGN}\d+[{doubtful}]\d{{3}}[.,][\d.,]+", typed + elsewhere):
            return mark
    else:
        # A lone point is decimal, unless semicolons or values such as 987 beside 1.234 cast doubt.
        mark = "."
        doubtful = ".," if sep == ";" or sep != "," and _find(r"\d{3}", typed) else ","
    if cell := _find(rf"{SIGN}[1-9]\d{{0,2}}[{doubtful}]\d{{3}}", typed):
        raise DataError(
            f"{where(cell)} of column {column.name!r} could be {value(cell, '.'):g} or "
            f'{value(cell, ","):g}. Pass decimal="." for the first or decimal="," for the second.'
        )
    return mark
