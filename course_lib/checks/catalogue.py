"""Find exercises by name. Each ``checks*.py`` of a lesson lists its own in EXERCISES."""

import difflib

from course_lib.checks.kinds import Exercise
from course_lib.lessons import Found, find


def find_exercises() -> Found:
    return find("checks", lambda module: module.EXERCISES)


def find_exercise(name: str) -> Exercise:
    """Return the exercise with this name, or raise a LookupError that suggests similar names."""
    if not isinstance(name, str):
        raise LookupError("The exercise's name comes first, in quotes, as in its notebook.")
    found = find_exercises()
    if name in found.items:
        return found.items[name]
    similar = " or ".join(f'"{other}"' for other in difflib.get_close_matches(name, found.items))
    advice = f"Did you mean {similar}?" if similar else "Copy the name from its notebook."
    raise LookupError(" ".join([f'There is no exercise called "{name}".', advice, *found.problems]))
