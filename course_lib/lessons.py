"""Find what the folders of `lessons/` declare, such as their explorers and their exercises."""

from collections.abc import Callable, Iterable
from importlib import import_module
from types import ModuleType
from typing import Any

from course_lib.locations import MATERIALS

FOLDER = MATERIALS / "lessons"
# With a __path__ this module is a package, so the lessons need no top-level name of their own.
__path__ = [str(FOLDER)]


def find(stem: str, declared_in: Callable[[ModuleType], Iterable[Any]]) -> tuple[dict, list[str]]:
    """Gather by name the items that `declared_in` sees in each file ``lessons/*/STEM*.py``.

    Also returns a sentence on each problem met. A file that cannot be imported does not stop the
    others from working.
    """
    items: dict[str, Any] = {}
    problems = []
    for path in sorted(FOLDER.glob(f"*/{stem}*.py")):
        where = f"{path.parent.name}/{path.name}"
        try:
            for item in declared_in(import_module(f"{__name__}.{path.parent.name}.{path.stem}")):
                if items.setdefault(item.name, item) is not item:
                    problems.append(f"{where} uses the name {item.name!r} again.")
        except Exception as error:
            problems.append(f"{where} failed to load: {type(error).__name__}: {error}")
    return items, problems
