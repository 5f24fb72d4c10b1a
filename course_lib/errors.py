"""The one error that the course raises about data, and help with wording it."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


class DataError(ValueError):
    """The data cannot be used as asked. The message names the cause, the rows and the remedy.

    Examples
    --------
    >>> import course_lib as cl
    >>> try:
    ...     cl.fit_distribution("poisson", [3, 1.5, 4])
    ... except cl.DataError as error:
    ...     print(str(error)[:48])
    1 of 3 values is not a whole number of 0 or more
    """


def listed(items: Iterable[object], most: int = 6) -> str:
    """Join items as a sentence does: "4, 17 and 20"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def chosen(name: object, options: Mapping[str, T], what: str) -> T:
    """Look up an option by name, in any letter case and with spaces or hyphens."""
    key = re.sub(r"[\s-]+", "_", str(name).strip().lower())
    if key not in options:
        raise DataError(f"{name!r:.40} is not a built-in {what}. There are {listed(options, 20)}.")
    return options[key]
