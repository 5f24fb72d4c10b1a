"""Take the values from an OpenDocument spreadsheet.

python-calamine reports no merged cells in these files, and its conda-forge build (0.6) shifts the
cells of a table that has both an empty column to its left and an empty row in or above it.
"""

import re
from typing import IO
from xml.etree.ElementTree import Element, iterparse

import numpy as np

from course_lib.tables.cells import Cell, plain
from course_lib.tables.grid import check_cell_count

_TABLE, _OFFICE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "text")
)


def read_sheets(content: IO[bytes]) -> dict[str, np.ndarray]:
    """Return the cells of each sheet. One element can fill many, as a repeat or a merged cell."""
    areas: list[tuple[int, int, int, int, Cell]] = []
    sheets, top = {}, 0
    for _, node in iterparse(content):
        if node.tag == f"{_TABLE}table-row":
            left, rows = 0, _count(node, "rows-repeated")
            for cell in node:
                columns = _count(cell, "columns-repeated")
                if cell.tag == f"{_TABLE}table-cell" and (value := _value(cell)) != "":
                    bottom = top + max(rows, _count(cell, "rows-spanned"))
                    right = left + max(columns, _count(cell, "columns-spanned"))
                    areas.append((top, bottom, left, right, value))
                left += columns
            top += rows
            node.clear()
        elif node.tag == f"{_TABLE}table":
            height = max((area[1] for area in areas), default=0)
            width = max((area[3] for area in areas), default=0)
            check_cell_count(height, width)
            cells = sheets[node.get(f"{_TABLE}name", "")] = np.full((height, width), "", object)
            for top, bottom, left, right, value in areas:
                cells[top:bottom, left:right] = value
            areas, top = [], 0
    return sheets


def _count(node: Element, what: str) -> int:
    return int(node.get(f"{_TABLE}number-{what}", 1))


def _value(cell: Element) -> Cell:
    """Keep numbers. Spell dates, times and truth values as a CSV file would."""
    if number := cell.get(f"{_OFFICE}value"):
        return float(number)
    if time := cell.get(f"{_OFFICE}time-value"):
        return re.sub(r"PT(\d+)H(\d+)M(.+)S", r"\1:\2:\3", time)
    shown = "\n".join("".join(line.itertext()) for line in cell.findall(f"{_TEXT}p"))
    stored = cell.get(f"{_OFFICE}date-value") or cell.get(f"{_OFFICE}boolean-value")
    return stored.replace("T", " ") if stored else plain(shown).strip()
