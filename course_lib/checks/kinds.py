"""The kinds of exercise, and how each judges an answer."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from .reading import NotAttempted, NotYet, as_numbers, call, describe, describe_call, is_blank

# A right answer strays further than this many standard deviations once in two million tries.
MONTE_CARLO_SDS = 5


class Recipe(Protocol):
    """A function of the exercise's arguments, whatever they are."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...


Tolerance = float | tuple[float, ...]  # one for all the numbers, or one for each
Messages = Mapping[str, Recipe]


@dataclass(frozen=True)
class Exercise:
    """What every exercise has: a name, hints in steps, and a remark to follow "Correct"."""

    name: str
    hints: Sequence[str] = field(kw_only=True)
    remark: str = field(default="", kw_only=True)

    def judge(self, answer: Any) -> str:
        """Return the remark for a right answer. Otherwise raise NotAttempted or NotYet."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Choice(Exercise):
    """A multiple-choice question. `reasons` says for each letter why it is right or wrong."""

    answer: str
    reasons: Mapping[str, str]

    def judge(self, answer: Any) -> str:
        if answer is None or is_blank(answer):
            raise NotAttempted
        letter = answer.strip(" ().").lower() if isinstance(answer, str) else None
        if letter == "":
            raise NotAttempted
        if letter is None or letter not in self.reasons:
            letters = ", ".join(f'"{option}"' for option in self.reasons)
            raise NotYet(f"Answer with one letter, in quotes: {letters}.")
        if letter != self.answer:
            raise NotYet(self.reasons[letter])
        return f"{self.reasons[letter]} {self.remark}"


@dataclass(frozen=True, kw_only=True)
class _Compared(Exercise):
    """An exercise whose answer is compared with the right result and with known wrong ones."""

    expected: Recipe
    alternatives: Sequence[Recipe] = ()
    mistakes: Messages = field(default_factory=dict)
    symptoms: Messages = field(default_factory=dict)
    parts: Sequence[str] = ()
    rtol: Tolerance = 0.005  # the most that rounding to three significant digits can change
    atol: Tolerance = 1e-300
    mc_error: Recipe | None = None

    def _first_wrong(self, results: list[np.ndarray], cases: Sequence[tuple]) -> int | None:
        """Return the first wrong result's index, if any. Raise NotYet if the cause is known."""

        def misses(recipe: Recipe) -> np.ndarray:
            pairs = zip(results, cases, strict=True)
            return np.array([self._miss(got, recipe, case).max() for got, case in pairs])

        if any(misses(recipe).max() <= 1 for recipe in [self.expected, *self.alternatives]):
            return None
        known = {message: misses(recipe).max() for message, recipe in self.mistakes.items()}
        if min(known.values(), default=np.inf) <= 1:
            raise NotYet(min(known, key=known.__getitem__))
        wrong = int(np.argmax(misses(self.expected) > 1))
        fits = results[wrong].shape == _evaluate(self.expected, cases[wrong]).shape
        for message, shows in self.symptoms.items():
            if fits and shows(results[wrong], *cases[wrong]):
                raise NotYet(message)
        return wrong

    def _miss(self, got: np.ndarray, recipe: Recipe, case: tuple) -> np.ndarray:
        """Measure how far each number is from a recipe's, in tolerances: up to 1 is a match."""
        target = _evaluate(recipe, case)
        if got.shape != target.shape:
            return np.array(np.inf)
        tolerance = self.atol + np.abs(target) * self.rtol
        if self.mc_error:
            tolerance = tolerance + MONTE_CARLO_SDS * _evaluate(self.mc_error, case)
        same = (got == target) | (np.isnan(got) & np.isnan(target))
        return np.where(same, 0, np.nan_to_num(np.abs(got - target) / tolerance, nan=np.inf))


@dataclass(frozen=True, kw_only=True)
class Number(_Compared):
    """An exercise answered with a number, or with several, named in `parts`.

    `expected()` computes the answer, and each of `alternatives` what another sound method gives.
    `mistakes` maps a message to a function that computes what that mistake gives.
    `symptoms` maps a message to a test of a wrong answer, for mistakes with no single value.
    `mc_error()` is the standard deviation of a right answer from seed to seed.
    """

    def judge(self, answer: Any) -> str:
        if callable(answer):
            raise NotYet("This exercise asks for a value, not a function. Call yours to get it.")
        if answer is None or is_blank(answer):
            raise NotAttempted
        got = as_numbers(answer, "Your answer is", self.parts)
        if self._first_wrong([got], [()]) is None:
            return self.remark
        raise NotYet(self._compare(got, _evaluate(self.expected, ())))

    def _compare(self, got: np.ndarray, expected: np.ndarray) -> str:
        if got.shape != expected.shape:
            names = f" ({', '.join(self.parts)})" if self.parts else ""
            return f"This asks for {_count(expected)}{names}, and you gave {_count(got)}."
        if not np.isfinite(got).all():
            return f"Your answer is {describe(got)}.{_NOT_FINITE}"
        if any(np.array_equal(got, _rounded(expected, digits)) for digits in (1, 2)):
            return "That looks like the answer rounded too far. Give three significant digits."
        if got.ndim == 0:
            return f"{describe(got)} is too {'high' if got > expected else 'low'}."
        if got.size == 2 and self._miss(got[::-1], self.expected, ()).max() <= 1:
            return "The two numbers are right, but in the wrong order."
        names_of = self.parts or [f"value {index + 1}" for index in range(got.size)]
        off = np.flatnonzero(self._miss(got, self.expected, ()) > 1)
        listed = ", ".join(f"{names_of[i]} ({describe(got.flat[i])})" for i in off[:3])
        return f"You have {got.size - off.size} of {got.size} right. Look again at {listed}."


@dataclass(frozen=True, kw_only=True)
class _Called(Exercise):
    """An exercise answered with a function, which is tried on each tuple from `inputs()`."""

    inputs: Callable[[], Sequence[tuple]]

    def judge(self, answer: Any) -> str:
        try:
            if not callable(answer):
                raise NotYet("This exercise asks for a function. Give its name, without brackets.")
            self.inspect(answer)
        except NotYet:
            # A right answer may hold a ... of its own, so look for blanks only after a failure.
            if answer is None or is_blank(answer):
                raise NotAttempted from None
            raise
        return self.remark

    def inspect(self, function: Callable[..., Any]) -> None:
        """Raise NotYet if the function is wrong. A lesson may extend this with its own trials."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Function(_Called, _Compared):
    """An exercise answered with a function that has one right result for each input.

    As for `Number`, but `expected`, each mistake and `mc_error` take the function's arguments,
    and each symptom takes the result followed by the arguments.
    """

    rtol: Tolerance = 0.001
    atol: Tolerance = 1e-9

    def inspect(self, function: Callable[..., Any]) -> None:
        cases = self.inputs()
        results = [call(function, case, self.parts) for case in cases]
        wrong = self._first_wrong(results, cases)
        if wrong is None:
            return
        got, expected = results[wrong], _evaluate(self.expected, cases[wrong])
        message = f"{describe_call(function, cases[wrong])} returned {describe(got)}, "
        if got.shape != expected.shape:
            raise NotYet(f"{message}but it should return {_count(expected)}.")
        message += f"but it should return {'about ' if self.mc_error else ''}{describe(expected)}."
        if not np.isfinite(got).all():
            message += _NOT_FINITE
        elif all(np.array_equal(got, other) for other in results):
            message += " It gives the same result for every input: does it use its arguments?"
        raise NotYet(message)


@dataclass(frozen=True, kw_only=True)
class Simulation(_Called):
    """An exercise answered with a function that returns random data, so has no one right result.

    `symptoms` maps a message to a test that takes the result, then the arguments. The tests run
    in order, so put those of length first. A result that shows no symptom is right.
    """

    symptoms: Messages

    def inspect(self, function: Callable[..., Any]) -> None:
        results = [(np.atleast_1d(call(function, case)), case) for case in self.inputs()]
        for message, shows in {_NOT_FINITE.strip(): _any_not_finite, **self.symptoms}.items():
            for got, case in results:
                if shows(got, *case):
                    shown = describe_call(function, case)
                    raise NotYet(f"{message}\n{shown} returned {describe(got)}.")


_NOT_FINITE = (
    " A nan or inf usually comes from the log of zero or of a negative number, a division by zero,"
    " or a missing value."
)


def _evaluate(recipe: Recipe, case: tuple) -> np.ndarray:
    return np.squeeze(np.asarray(recipe(*copy.deepcopy(case)), dtype=float))


def _any_not_finite(result: np.ndarray, *_: Any) -> bool:
    return not np.isfinite(result).all()


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return np.reshape([float(f"{value:.{digits}g}") for value in values.flat], values.shape)


def _count(values: np.ndarray) -> str:
    if values.ndim > 1:
        return f"a table of {' by '.join(map(str, values.shape))} numbers"
    return "one number" if values.size == 1 else f"{values.size} numbers"
