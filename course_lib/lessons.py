"""Find what the folders of `lessons/` declare, such as their explorers and their exercises."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any

from course_lib.locations import MATERIALS

FOLDER = MATERIALS / "lessons"
# With a __path__ this module is a package, so the lessons need no top-level name of their own.
__path__ = [str(FOLDER)]


@dataclass(frozen=True)
class Found:
    """The `items` by name, the folder or `lesson` of each, and a sentence on each problem met."""

    items: dict[str, Any] = field(default_factory=dict)
    lesson: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def find(stem: str, declared_in: Callable[[ModuleType], Iterable[Any]]) -> Found:
    """Gather the named items that `declared_in` sees in each file ``lessons/*/STEM*.py``.

    A file that cannot be imported does not stop the others from working.
    """
    found = Found()
    for path in sorted(FOLDER.glob(f"*/{stem}*.py")):
        lesson = path.parent.name
        where = f"{lesson}/{path.name}"
        try:
            for item in declared_in(import_module(f"{__name__}.{lesson}.{path.stem}")):
                if found.items.setdefault(item.name, item) is not item:
                    found.problems.append(f"{where} uses the name {item.name!r} again.")
                found.lesson.setdefault(item.name, lesson)
        except Exception as error:
            found.problems.append(f"{where} failed to load: {type(error).__name__}: {error}")
    return found
