"""Split a text file into cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
from bs4 import UnicodeDammit

from course_lib.errors import DataError
from course_lib.tables.cells import is_number, is_word, opens_comment, plain
from course_lib.tables.files import NOT_A_TABLE
from course_lib.tables.grid import HEAD_ROWS, Grid, check_cell_count

_OPEN_QUOTE = 'A quotation mark (") is left open {}. Remove it, or save the table as xlsx.'


def read_text(raw: bytes, encoding: str | None, sep: str | None, decimal: str | None) -> Grid:
    """Return the cells of a CSV or TSV file, all as text."""
    if sep is not None and not re.fullmatch(r"[\t !#-~]", str(sep)):
        raise DataError(f'sep must be one character, such as ";" or "\\t", not {sep!r}.')
    text = plain(_decode(raw, encoding)).replace("\r\n", "\n").replace("\r", "\n")
    if hint := re.match(r'"?sep=([\t -~])"?[,;\t]*(?=\n)', text):
        sep, text = sep or hint[1], text[hint.end() :]
    # The empty line that is added is missing from the rows only if a quotation has swallowed it.
    data = f"{text}\n\n".encode()
    sep = sep or _choose_separator(data, decimal)
    lines = data.count(b"\n")
    check_cell_count(lines, text.count(sep) // lines + 1)

    widths: list[int] = []
    flat: list[str] = []
    for row in _rows(data, sep):
        widths.append(len(row))
        flat += row
    # Two ditto marks make one cell of the rows between them.
    swallowed = re.compile(r"\n.*(?:\d{0}(?! )|{0}\d)".format(re.escape(sep))).search
    for number, row in enumerate(_rows(data, sep) if widths[-1] or len(widths) < lines else (), 1):
        if any(map(swallowed, row)) or row and number == len(widths):
            raise DataError(_OPEN_QUOTE.format(f"in row {number}"))
    check_cell_count(len(widths), max(widths))
    cells = np.full((len(widths), max(widths)), "", object)
    cells[np.arange(max(widths)) < np.c_[widths]] = np.fromiter(map(str.strip, flat), object)
    return Grid(cells, sep=sep, widths=widths)


def _decode(raw: bytes, encoding: str | None) -> str:
    try:
        if encoding is None:
            # A table has too few words for a statistical guess at its code page.
            text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
        else:
            text = raw.decode(encoding)
    except (LookupError, UnicodeError):
        raise DataError(f"The file is not text in encoding={encoding!r}. Try without it.") from None
    if "\0" in text:
        raise DataError(
            f"This is not text in a usual encoding. {NOT_A_TABLE} "
            'If it is text, name the encoding, such as encoding="utf-16-le".'
        )
    return text


def _rows(data: bytes, sep: str, trim: bool = True) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=trim)
    try:
        yield from reader
    except csv.Error:  # The cell is longer than the csv module allows.
        raise DataError(_OPEN_QUOTE.format(f"above line {reader.line_num}")) from None


def _choose_separator(data: bytes, decimal: str | None) -> str:
    """Prefer a tab or semicolon that is in every row, then whatever lays bare most digits."""
    scores = {}
    for sep in "\t;,":
        rows = [r for r in islice(_rows(data, sep), HEAD_ROWS) if r and not opens_comment(r[0])]
        split = [row for row in rows if len(row) > 1]
        if sep != "," and split and len(split) == len(rows):
            return sep
        numbers = "".join(cell for row in split for cell in row if is_number(cell.strip()))
        scores[sep] = sum(map(str.isdigit, numbers)), len(split)
    best = max(scores, key=scores.__getitem__)
    if best == "," and _commas_are_in_numbers(data, decimal):
        return ";" if scores[";"][0] else "\t"
    return best


def _commas_are_in_numbers(data: bytes, decimal: str | None) -> bool:
    """Whether lines such as "1,5" are a single column of numbers, under a single name."""
    rows = filter(None, islice(_rows(data, ",", trim=False), HEAD_ROWS))
    lines = [",".join(row).strip() for row in rows if not opens_comment(row[0])]
    first = next((i for i, line in enumerate(lines) if is_number(line)), None)
    with_comma = [line for line in lines[first:] if "," in line]
    if first is None or sum(map(is_number, with_comma)) < len(with_comma) / 2:
        return False
    *_, name = ",", *(x for x in lines[:first] if is_word(x) and not re.match(r"\d+,\d", x))
    if decimal == "," or "," not in name:
        return True
    # "Length, mm" is one name with its unit, or two names.
    if re.fullmatch(r"[^,]+, [^,]+", name) and with_comma and all(map(is_number, with_comma)):
        raise DataError(
            f"{with_comma[0]!r} could be one number or two. "
            'Pass decimal="," for one column, or sep="," for two.'
        )
    return False
