"""Write a report's files as a numbered set, without ever replacing a file."""

import os
from io import BytesIO
from itertools import count
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd

from course_lib.errors import DataError
from course_lib.plots import Picture


def figure_bytes(picture: Picture, kind: str, origin: str) -> bytes:
    stream = BytesIO()
    with mpl.rc_context({"pdf.fonttype": 42}):  # TrueType, so that the text can be edited
        picture.savefig(stream, format=kind, dpi=600, metadata={"Subject": origin})
    return stream.getvalue()


def csv_bytes(results: pd.DataFrame) -> bytes:
    """The results for a spreadsheet, which would run "=A1", "+ drug" or "-inf" as a formula."""
    table = results.copy()
    for side in ("lower", "upper"):
        table[side] = table[side].astype(object).mask(np.isinf(table[side]), "no limit")
    # With this line end, a label that holds either of its characters is quoted.
    text = table.map(_as_text).to_csv(index=False, lineterminator="\r\n")
    return text.encode("utf-8-sig")  # Excel needs the mark to show µ


def _as_text(cell: object) -> object:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def write_set(name: str | os.PathLike[str], contents: dict[str, bytes]) -> list[Path]:
    """Write NAME_01_ENDING for each ending, with the first number that is free for them all."""
    stem = Path(os.path.expanduser(name))
    if not stem.name:
        raise DataError('Give the files a name, such as "results/enzyme".')
    try:
        stem.parent.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            paths = [stem.with_name(f"{stem.name}_{number:02}_{ending}") for ending in contents]
            if _create_all(dict(zip(paths, contents.values(), strict=True))):
                break
    except OSError as error:
        raise DataError(
            f"Nothing was saved as {stem}: {error.strerror}. Use a plain name in a folder that "
            "you can write to."
        ) from None
    return paths


def _create_all(files: dict[Path, bytes]) -> bool:
    """Create all of the files, or none. Return False if a name is taken."""
    made: list[Path] = []
    try:
        for path, content in files.items():
            with path.open("xb") as stream:
                made.append(path)
                stream.write(content)
    except BaseException as error:
        for path in made:
            path.unlink()
        if isinstance(error, FileExistsError):
            return False
        raise
    return True
