"""Feedback on the exercises: `check` judges an answer and `hint` helps towards one."""

import contextlib
import io
import textwrap
import warnings
from collections import Counter
from typing import Any

import numpy as np

from course_lib.checks.catalogue import find_exercise
from course_lib.checks.kinds import Choice, Exercise, Function, Number, Recipe, Simulation
from course_lib.checks.reading import NotAttempted, NotYet, call

__all__ = [
    "Choice",
    "Exercise",
    "Function",
    "NotYet",
    "Number",
    "Recipe",
    "Simulation",
    "call",
    "check",
    "hint",
]

_hints_shown: Counter[str] = Counter()


def check(name: str, answer: Any = ...) -> None:
    """Say whether an answer to an exercise is right and, if it is not, the likely reason.

    Prints "Not attempted yet", "Not yet" or "Correct". It never raises an error, and you can
    try as often as you like.

    Parameters
    ----------
    name : str
        The exercise's name, as written in its notebook.
    answer : number, sequence of numbers, function or letter
        Your answer. Give a function by its name alone, without brackets: it is tried on
        several inputs, and whatever it prints meanwhile is hidden.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.check("seed_probability", ...)
    Not attempted yet. Replace each ... with your answer, then run the cell again.
    For a hint, run cl.hint("seed_probability") in a new cell.
    """
    try:
        exercise = find_exercise(name)
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            remark = exercise.judge(answer)
    except (NotAttempted, NotYet) as outcome:
        _say(f"{outcome.heading}. {outcome}")
        print(f'For a hint, run cl.hint("{name}") in a new cell.')
    except Exception as error:
        _say(f"Not checked. {error}")
    else:
        _say(f"Correct. {remark}")


def hint(name: str) -> None:
    """Show one more hint each time it is run, from a nudge to nearly the answer.

    Parameters
    ----------
    name : str
        The exercise's name, as written in its notebook.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.hint("seed_probability")  # doctest: +ELLIPSIS
    Hint 1 of 3. ...
    """
    try:
        hints = find_exercise(name).hints
    except Exception as error:
        _say(f"No hint. {error}")
        return
    _hints_shown[name] += 1
    for step, text in enumerate(hints[: _hints_shown[name]], start=1):
        _say(f"Hint {step} of {len(hints)}. {text}")
    if _hints_shown[name] < len(hints):
        print("Run this cell again for the next hint.")
    else:
        print("That was the last hint.")


def _say(message: str) -> None:
    for line in message.splitlines():
        print(textwrap.fill(line, 96, break_long_words=False, break_on_hyphens=False))
