"""What one cell says. A cell is text as typed, or a float that is already known to be a number."""

import math
import re
import unicodedata

Cell = str | float

# No one names a group with these, so they are missing in any column.
ALWAYS_MISSING = frozenset(
    ["", "n/a", "nan", "<na>", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!"]
    + ["#null!", "#spill!", "#calc!", "#nv", "#wert!", "#zahl!", "#valeur!", "#n/d", "#¡div/0!"]
)
# These can be labels (NA is neuraminidase): missing only among numbers.
MISSING = ALWAYS_MISSING | {"na", "n.a.", "null", "missing", ".", "?"}
# These are missing among measurements, but among doses they name the control.
NOTHING = frozenset(["none", "-", "--", "–", "—"])

OTHER_MARK = {".": ",", ",": "."}
SIGN = "[-+−–]?"
_GAPS = " \u00a0\u202f\u2009'’"
NUMBER = {
    mark: re.compile(
        rf"{SIGN}(?:(?:\d++(?:[{mark}]\d*+)?|[{mark}]\d++)(?:[eE]{SIGN}\d+)?|[Ii]nf(?:inity)?"
        rf"|[1-9]\d{{0,2}}(?:[{other}{_GAPS}]\d{{3}})+(?:[{mark}]\d*)?)"
    )
    for mark, other in OTHER_MARK.items()
}
_EITHER = re.compile("|".join(rule.pattern for rule in NUMBER.values()))
_FOR_PYTHON = {m: str.maketrans(m + "−–", ".--", other + _GAPS) for m, other in OTHER_MARK.items()}
DATE = r"(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})"
# What stands where a number would: a limit, a time, a date or "not detected".
_READING = re.compile(rf"[<>≤≥~≈]=? ?{SIGN}[.,]?\d.*|\d+:[\d:.,]+|{DATE}.*|n\.? ?d\.?")
_FULL_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ．－]")  # as East Asian keyboards type them
# One word with a digit, such as "# 1" or "#A1", labels a mouse or a clone.
_COMMENT = re.compile(r"```|#(?! *[^\s\d]*\d\S*$)")


def plain(text: str) -> str:
    """Remove differences that cannot be seen, so that labels that look the same are the same."""
    text = _FULL_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return unicodedata.normalize("NFC", text.replace("\u200b", "").replace("\ufeff", ""))


def value(cell: Cell, mark: str) -> Cell:
    """Return the number that a cell spells with this decimal mark, NaN if missing, or the cell."""
    if isinstance(cell, str) and NUMBER[mark].fullmatch(cell):
        return float(cell.translate(_FOR_PYTHON[mark]))
    return math.nan if str(cell).lower() in MISSING else cell


def is_number(cell: Cell) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return not isinstance(cell, str) or _EITHER.fullmatch(cell) is not None


def is_word(cell: Cell) -> bool:
    """Whether the cell could be a name, such as "rate", "53BP1 foci" or "260/280"."""
    text = str(cell).lower()
    return not (text in MISSING or text in NOTHING or is_number(cell) or _READING.fullmatch(text))


def opens_comment(cell: Cell) -> bool:
    """Whether a row that starts with this cell could be a comment."""
    return bool(_COMMENT.match(str(cell))) and is_word(cell)


def as_text(cell: Cell) -> str:
    """Spell a cell as a spreadsheet shows it: 7, not 7.0."""
    return cell if isinstance(cell, str) else f"{cell:.15g}"
