"""Turn elapsed times such as 0:14:16 into numbers."""

import re

import pandas as pd

from course_lib.tables.cells import DATE, Cell, is_number

_CLOCK = r"\d{1,5}:[0-5]\d:[0-5]\d(?:[.,]\d+)?"
# Past 24 hours, Excel makes a time into a date at the start of its calendar.
_ELAPSED = re.compile(rf"(?:-?\d{{1,4}} days?,? |-)?{_CLOCK}|190[04]-\d\d-\d\d(?: {_CLOCK})?")
_UNITS = {"seconds": "s|secs?|seconds?", "hours": "h|hrs?|hours?", "days": "d|days?"}


def holds_times(cells: list[Cell]) -> bool:
    """Whether a column has times, and no dates or plain numbers whose unit would differ."""
    if any(is_number(cell) and cell not in ("0", 0) for cell in cells):
        return False
    others = [str(cell) for cell in cells if not _ELAPSED.fullmatch(str(cell))]
    return len(others) < len(cells) and not any(re.match(DATE, cell) for cell in others)


def unit_for(name: str) -> str:
    """Return minutes, unless the column's name ends in another unit, as "Time (h)" does."""
    word = re.split(r"[\s(\[_/]", name.lower().rstrip(")]"))[-1]
    return next((unit for unit, spelt in _UNITS.items() if re.fullmatch(spelt, word)), "minutes")


def in_unit(cell: Cell, unit: str) -> Cell:
    """Return the time as a number. Anything else is left as it is."""
    if not isinstance(cell, str) or not _ELAPSED.fullmatch(cell):
        return cell
    if re.match(DATE, cell):
        # Excel's day 1 is 1 January 1900, and it counts a 29 February that never was.
        zero = "1904-01-01" if cell > "1904" else "1899-12-30" if cell > "1900-03" else "1899-12-31"
        time = pd.to_datetime(cell, errors="coerce") - pd.Timestamp(zero)
        return cell if pd.isna(time) else time / pd.Timedelta(1, unit)
    return pd.Timedelta(re.sub(r",(?=\d)", ".", cell)) / pd.Timedelta(1, unit)
