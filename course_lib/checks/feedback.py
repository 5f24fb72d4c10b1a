"""What a learner calls, and how the replies are shown."""

import io
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from textwrap import TextWrapper
from typing import Any
from warnings import catch_warnings

from IPython import get_ipython

from course_lib.locations import MATERIALS

from .catalogue import checked_in, find_exercise
from .reading import NotAttempted, NotYet

CORRECT, NOT_YET, NOT_ATTEMPTED = "Correct", "Not yet", "Not attempted yet"
# A mark for each verdict, after terminal codes for black on pale green, black on amber, and bold.
# Numbered colours are the same in every theme, whereas JupyterLab's named ones are too dark.
_BADGES = {
    CORRECT: "\x1b[38;5;16;48;5;157m ✔",
    NOT_YET: "\x1b[38;5;16;48;5;214m ✘",
    NOT_ATTEMPTED: "\x1b[1m ○",
}

# A notebook has a kernel to itself, so these hold what happened in one notebook.
_hints_shown: Counter[str] = Counter()
_verdicts: dict[str, str] = {}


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
    >>> check("?", 0.25)
    Not checked. There is no exercise called "?". Copy the name from its notebook.
    """
    try:
        hidden = io.StringIO()
        with catch_warnings(action="ignore"), redirect_stdout(hidden), redirect_stderr(hidden):
            verdict, reply = CORRECT, find_exercise(name).judge(answer)
    except (NotAttempted, NotYet) as outcome:
        verdict = NOT_YET if isinstance(outcome, NotYet) else NOT_ATTEMPTED
        reply = f'{outcome}\nFor a hint, run cl.hint("{name}") in a new cell.'
    except Exception as error:
        print(_wrap(f"Not checked. {error}"))
        return
    _verdicts[name] = verdict
    print(_wrap(f"{verdict}. {reply}").replace(f"{verdict}.", _badge(verdict), 1))


def hint(name: str) -> None:
    """Show one more hint each time it is run, from a nudge to nearly the answer.

    The last one says where the worked solution is, if your copy of the course has one.

    Parameters
    ----------
    name : str
        The exercise's name, as written in its notebook.

    Examples
    --------
    >>> hint("?")
    No hint. There is no exercise called "?". Copy the name from its notebook.
    """
    try:
        hints = find_exercise(name).hints
    except LookupError as error:
        print(_wrap(f"No hint. {error}"))
        return
    _hints_shown[name] += 1
    for step, text in enumerate(hints[: _hints_shown[name]], start=1):
        print(_wrap(f"Hint {step} of {len(hints)}. {text}"))
    if _hints_shown[name] < len(hints):
        print("Run this cell again for the next hint.")
        return
    print("That was the last hint.")
    # A kernel starts in its notebook's folder, and the learner's solutions lie beside that.
    for path in Path("..").glob("solutions/*.ipynb"):
        if name in checked_in(path):
            print(f"The worked solution is in solutions/{path.name}, in the file browser.")


def progress() -> None:
    """List this notebook's exercises, each with the verdict of its latest check.

    It knows only of the checks that have run since the kernel started, so after a break choose
    Run > Run All Cells first.

    Examples
    --------
    >>> progress()  # doctest: +SKIP
    1 of 12 done, 1 not yet, 10 not attempted.
    """
    if not _verdicts:
        print("No check has run since the kernel started. Choose Run > Run All Cells first.")
        return
    # The course's own copy of the notebook tells of the checks whose cells have not run.
    notebooks = map(checked_in, sorted(MATERIALS.glob("*/*.ipynb")))
    names = max([[], *notebooks], key=lambda names: len(_verdicts.keys() & names))
    verdicts = dict.fromkeys(names, NOT_ATTEMPTED) | _verdicts
    done, wrong, blank = (list(verdicts.values()).count(verdict) for verdict in _BADGES)
    print(f"{done} of {len(verdicts)} done, {wrong} not yet, {blank} not attempted.")
    for name, verdict in verdicts.items():
        print(f"{name:30} {_badge(verdict)}")


def _badge(verdict: str) -> str:
    """Mark a verdict in a notebook. A script's output may have no way to show the marks."""
    return f"{_BADGES[verdict]} {verdict}. \x1b[0m" if get_ipython() else f"{verdict}."


def _wrap(message: str) -> str:
    wrapper = TextWrapper(96, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, message.splitlines()))
