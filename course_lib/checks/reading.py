"""Get numbers out of whatever a learner hands in, or say plainly why that cannot be done."""

import copy
import traceback
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd


class NotYet(Exception):
    """The answer is wrong. The message gives the likely cause."""


class NotAttempted(Exception):
    """The answer still has a blank in it."""

    def __str__(self) -> str:
        return "Replace each ... with your answer, then run the cell again."


def is_blank(answer: Any) -> bool:
    """Tell whether an answer, or any part of it, is still the scaffold's ``...``."""
    if isinstance(answer, Mapping):
        answer = list(answer.values())
    if isinstance(answer, list | tuple):
        return any(is_blank(part) for part in answer)
    code = answer if isinstance(answer, CodeType) else getattr(answer, "__code__", None)
    if isinstance(code, CodeType):
        return is_blank(code.co_consts)
    return answer is ...


def as_numbers(value: Any, subject: str, parts: Sequence[str] = ()) -> np.ndarray:
    """Return a value as an array of floats. Lists, arrays and Series are all alike here.

    `subject` begins any complaint, as in "Your answer is". A dict or Series labelled with the
    names in `parts` is put in their order.
    """
    if isinstance(value, Mapping) and "x" in value and "fun" in value:
        raise NotYet(
            f"{subject} the optimiser's whole result. "
            "The best parameters are in its .x, and the lowest value that it found is its .fun."
        )
    if parts and isinstance(value, Mapping | pd.Series) and set(value.keys()) == set(parts):
        value = [value[part] for part in parts]
    pieces = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(piece, pd.DataFrame) and "method" in piece for piece in pieces):
        raise NotYet(f'{subject} a whole table. Take one number from it: table["lower"].iloc[0].')
    if isinstance(value, str):
        raise NotYet(f"{subject} text, {describe(value)}. Give a number, without quotes.")
    try:
        if isinstance(value, list | tuple):
            value = [np.squeeze(part) for part in value]
        array = np.squeeze(np.asarray(value))
        if array.dtype.kind in "biuf" or all(isinstance(item, Real) for item in array.flat):
            return array.astype(float)
    except (TypeError, ValueError, OverflowError):
        pass
    raise NotYet(f"{subject} {describe(value)}, which cannot be read as numbers.")


def call(function: Callable[..., Any], arguments: tuple, parts: Sequence[str] = ()) -> np.ndarray:
    """Run a learner's function on a copy of the arguments and return its result as numbers."""
    shown = describe_call(function, arguments)
    try:
        result = function(*copy.deepcopy(arguments))
    except (Exception, SystemExit) as error:
        raise NotYet(_explain_error(error, function, shown)) from error
    if result is None:
        raise NotYet(f"{shown} returned nothing. End the function with return, not print.")
    if is_blank(result):
        raise NotAttempted
    return as_numbers(result, f"{shown} returned", parts)


def _explain_error(error: BaseException, function: Callable[..., Any], shown: str) -> str:
    lines = [f"Your function stopped with an error when it was called as {shown}."]
    file = getattr(getattr(function, "__code__", None), "co_filename", None)
    theirs = [f.line for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    if theirs and theirs[-1]:
        lines.append(f"    {theirs[-1]}")
    lines.append(f"    {type(error).__name__}: {error}")
    if "ellipsis" in str(error).lower():
        lines.append("It seems to use an earlier answer that is still blank (...).")
    return "\n".join(lines)


def describe_call(function: Callable[..., Any], arguments: tuple) -> str:
    """Write a call much as the learner would type it."""
    name = getattr(function, "__name__", "")
    name = name if name.isidentifier() else "your_function"
    return f"{name}({', '.join(describe(argument) for argument in arguments)})"


def describe(value: Any) -> str:
    """Write a value briefly, and the same way in every version of NumPy."""
    if isinstance(value, pd.Series | np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        shown = [describe(item) for item in value[: 8 if len(value) <= 8 else 4]]
        rest = [f"and {len(value) - len(shown)} more"] if len(value) > 8 else []
        return f"[{', '.join(shown + rest)}]"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str):
        return repr(value if len(value) <= 40 else value[:40] + "...")
    if value is None or isinstance(value, int | complex):
        return str(value)
    if isinstance(value, np.random.Generator):
        return "rng"
    return f"<{type(value).__name__}>"
