"""Find an exercise by its name, and the notebooks that set it."""

import difflib
import re
from pathlib import Path

from course_lib.lessons import find

from .kinds import Exercise


def find_exercises() -> tuple[dict[str, Exercise], list[str]]:
    """Gather the list EXERCISES of each lesson's ``checks*.py``, and any problems met."""
    return find("checks", lambda module: module.EXERCISES)


def find_exercise(name: str) -> Exercise:
    """Return the exercise with this name, or raise a LookupError that suggests similar names."""
    if not isinstance(name, str):
        raise LookupError("The exercise's name comes first, in quotes, as in its notebook.")
    exercises, problems = find_exercises()
    if name in exercises:
        return exercises[name]
    similar = " or ".join(f'"{other}"' for other in difflib.get_close_matches(name, exercises))
    advice = f"Did you mean {similar}?" if similar else "Copy the name from its notebook."
    raise LookupError(" ".join([f'There is no exercise called "{name}".', advice, *problems]))


def checked_in(notebook: Path) -> list[str]:
    """Return the names that a saved notebook checks, in order.

    The file is JSON, in which each line of a cell opens with a quote, and its own are escaped.
    """
    return re.findall(r'"cl\.check\(\\"(\w+)', notebook.read_text("utf-8", errors="replace"))
