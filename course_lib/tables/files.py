"""Open a file, or say in one line why not."""

import os
import re
from pathlib import Path

from course_lib.errors import DataError

MAX_BYTES = 100_000_000
NOT_A_TABLE = "Save the numbers as CSV or xlsx."
_OTHER_KIND = re.compile(rb"(?i)\x89PNG|\xff\xd8|%PDF|\x1f\x8b|<(!doctype|html|svg|\?xml)|{\\rtf")


def read_bytes(name: str | os.PathLike[str]) -> bytes:
    """Return the contents of a local file that could be a table."""
    if "://" in str(name):
        raise DataError("This is a web address. Download the file, then give its name.")
    path = Path(os.path.expanduser(name)).absolute()
    try:
        if path.is_dir():
            raise DataError("This is a folder. Give the name of a file inside it.")
        if not path.is_file():
            raise DataError(f"There is no such file in {path.parent}. Check the spelling.")
        if path.stat().st_size > MAX_BYTES:
            raise DataError(f"It is larger than the limit of {MAX_BYTES / 1e6:.0f} MB. Split it.")
        raw = path.read_bytes()
    except OSError as error:
        raise DataError(f"{error.strerror}. Close any program that is using the file.") from None
    if not raw:
        raise DataError("The file is empty. Save or export it again.")
    if _OTHER_KIND.match(raw):
        raise DataError(f"This is a picture, a document or an archive, not a table. {NOT_A_TABLE}")
    return raw
