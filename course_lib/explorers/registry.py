"""Show a lesson's explorer by name."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any

from course_lib.explorers.explorer import Explorer
from course_lib.explorers.view import show_explorer
from course_lib.lessons import find


def _defined_in(module: ModuleType) -> Iterator[type[Explorer]]:
    for item in vars(module).values():
        is_explorer = isinstance(item, type) and issubclass(item, Explorer)
        if is_explorer and item.__module__ == module.__name__ and vars(item).get("name"):
            yield item


def find_explorers() -> tuple[dict[str, type[Explorer]], list[str]]:
    """Return the lessons' explorers by name, and a sentence on each problem met.

    Examples
    --------
    >>> explorers, problems = find_explorers()
    >>> problems
    []
    """
    return find("explorers", _defined_in)


def explore(name: str, /, **start: Any) -> None:
    """Show one of the lessons' explorers: a figure with sliders.

    Parameters
    ----------
    name
        Which explorer. An unknown name lists the known ones.
    **start
        Settings to start on, such as ``n=20``. Reset comes back to these.

    Examples
    --------
    >>> explore("?")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ValueError: There is no explorer called '?'. The explorers are: ...
    """
    explorers, problems = find_explorers()
    if name not in explorers:
        known = f"There is no explorer called {name!r}. The explorers are: {', '.join(explorers)}."
        raise ValueError("\n".join([known, *problems]))
    show_explorer(explorers[name](**start))
