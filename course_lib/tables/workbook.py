"""Take the cells from one sheet of an Excel or OpenDocument workbook."""

import io
import re
import zlib
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from course_lib.errors import DataError
from course_lib.tables import ods
from course_lib.tables.cells import Cell, plain
from course_lib.tables.files import NOT_A_TABLE
from course_lib.tables.grid import Grid, check_cell_count, column_number

MAX_UNPACKED_BYTES = 250_000_000
# Go by the first bytes, because instruments often give text files the ending .xls.
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_sheet(raw: bytes, name: str | None) -> Grid:
    """Return the cells of a sheet. A merged cell fills all the cells that it covers."""
    try:
        opened = _open_archive(ZipFile(io.BytesIO(raw))) if raw.startswith(b"PK") else {}
        sheet = _choose(CalamineWorkbook.from_filelike(io.BytesIO(raw)), name, bool(opened))
        if opened:
            return Grid(opened[sheet.name], sheet.name)
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, BadZipFile, ParseError, zlib.error, RuntimeError, EOFError):
        raise DataError(f"The workbook is damaged or has a password. {NOT_A_TABLE}") from None
    cells = np.array([list(map(_cell, row)) for row in rows], object, ndmin=2)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        covered = cells[top : bottom + 1, left : right + 1]
        covered[:] = covered[:1, :1]
    return Grid(cells, sheet.name)


def _cell(value: Any) -> Cell:
    """Keep numbers. Spell dates, times and truth values as a CSV file would."""
    return float(value) if type(value) in (int, float) else plain(str(value)).strip()


def _choose(book: CalamineWorkbook, name: str | None, is_ods: bool) -> Any:
    def load(name: str) -> Any:
        try:
            return book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        except TypeError:  # conda-forge's python-calamine lacks the argument, and always loads them
            return book.get_sheet_by_name(name)

    if name is not None:
        if name not in book.sheet_names:
            raise DataError(f"There is no sheet {name!r}. The sheets are {book.sheet_names}.")
        return load(name)
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    used = [sheet for sheet in map(load, shown) if sheet.height]
    if not used:
        raise DataError("The workbook is empty. Save or export it again.")
    if len(used) > 1:
        names = [sheet.name for sheet in used]
        raise DataError(f"Several sheets hold data: {names}. Choose one, as in sheet={names[0]!r}.")
    return used[0]


def _open_archive(archive: ZipFile) -> dict[str, np.ndarray]:
    """Check the size, and return the sheets if this is an ods file.

    Look before loading: the reader sets memory aside for every cell up to the farthest one.
    """
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES / 1e6:.0f} MB"
        raise DataError(f"It unpacks to more than the limit of {limit}. Save the sheet as CSV.")
    if "content.xml" in archive.namelist():
        return ods.read_sheets(archive.open("content.xml"))
    if "xl/workbook.xml" not in archive.namelist():
        raise DataError(f"This is an archive or a document, not a workbook. {NOT_A_TABLE}")
    # Cells that are only formatted close their own tag, and cost nothing.
    filled = re.compile(rb"""<(?:\w+:)?c\b[^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>/]*>(?!</)""")
    for part in (name for name in archive.namelist() if "worksheets/" in name):
        height, letters = 0, {b"A"}
        for cell in filled.finditer(archive.read(part)):
            height = max(height, int(cell[2]))
            letters.add(cell[1])
        check_cell_count(height, max(column_number(name.decode()) for name in letters))
    return {}
