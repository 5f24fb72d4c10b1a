"""A progress bar that appears only when work has already lasted a while."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

DELAY_SECONDS = 2.0


@contextmanager
def progress(doing: str, total: int) -> Iterator[Callable[[int], Any]]:
    """Yield a function to call with each amount of work done. Ctrl-C ends it with one line."""
    layout = "{desc}: {percentage:3.0f}% |{bar:30}| {remaining} left"
    options = {"delay": DELAY_SECONDS, "leave": False, "bar_format": layout, "file": sys.stdout}
    try:
        with tqdm(desc=doing, total=total, **options) as bar:
            yield bar.update
    except KeyboardInterrupt as interrupt:
        # IPython shows these lines in place of a traceback through the library.
        interrupt._render_traceback_ = lambda: [f"{doing} was interrupted."]  # type: ignore
        raise
