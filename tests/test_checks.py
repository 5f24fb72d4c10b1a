"""The checking mechanism, tried on small exercises of its own."""

import sys
import warnings
from collections import Counter
from fractions import Fraction

import nbformat
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import course_lib as cl
from course_lib.checks import Choice, Function, Number, catalogue, feedback
from course_lib.checks.reading import NotAttempted, NotYet, as_numbers

HINTS = ["A nudge.", "Nearly the answer."]
VALUES = np.array([1.0, 2.0, 6.0])
THIRD = Number("third", expected=lambda: 1 / 3, mistakes={"Inverted.": lambda: 3}, hints=HINTS)
PAIR = Number("pair", expected=lambda: [2.5, 0.125], parts=("shape", "rate"), hints=HINTS)
MEAN = Function("mean", expected=np.mean, inputs=lambda: [(VALUES,), (-VALUES,)], hints=HINTS)
PICK = Choice("pick", answer="b", reasons={"a": "Too low.", "b": "Just so."}, hints=HINTS)
AIC = Number(
    "aic",
    expected=lambda: 3413.3,
    alternatives=[lambda: 3500],
    mistakes={"Count σ.": lambda: 3411.3},
    rtol=0,
    atol=0.5,
    hints=HINTS,
)
BROKEN = Number("broken", expected=lambda: 1 / 0, hints=HINTS)


@pytest.fixture(autouse=True)
def small_course(monkeypatch):
    items = {exercise.name: exercise for exercise in [THIRD, PAIR, MEAN, PICK, AIC, BROKEN]}
    monkeypatch.setattr(catalogue, "find_exercises", lambda: (items, []))
    monkeypatch.setattr(feedback, "_hints_shown", Counter())
    monkeypatch.setattr(feedback, "_verdicts", {})


@pytest.fixture
def verdict(capsys):
    def run(*args):
        assert cl.check(*args) is None
        captured = capsys.readouterr()
        assert captured.err == ""
        return " ".join(captured.out.split())

    return run


def scaffold(values):
    total = ...
    return total / len(values)


def noisy_and_destructive(values):
    print("debugging")
    warnings.warn("careful", stacklevel=1)
    np.log(-1.0)
    mean = values.mean()
    values[:] = 0
    return mean


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("third", ...),
        ("third", None),
        ("pair", [2.5, ...]),
        ("pair", {"shape": ..., "rate": ...}),
        ("mean", ...),
        ("mean", lambda values: ...),
        ("mean", scaffold),
        ("pick", ...),
        ("pick", ""),
    ],
)
def test_blanks_are_not_attempted(verdict, name, answer):
    assert verdict(name, answer).startswith("Not attempted yet.")


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("third", 0.333),
        ("third", Fraction(1, 3)),
        ("third", np.array([1 / 3])),
        ("third", pd.Series({"p": 1 / 3})),
        ("pair", (2.5, np.array([0.125]))),
        ("pair", {"rate": 0.125, "shape": 2.5}),
        ("pair", pd.Series({"rate": 0.125, "shape": 2.5})),
        ("mean", lambda values: [sum(values) / 3]),
        ("mean", lambda values: values[...].mean()),
        ("pick", " (B) "),
        ("aic", 3413),
        ("aic", 3500),
    ],
)
def test_any_form_of_the_right_answer_passes(verdict, name, answer):
    assert verdict(name, answer).startswith("Correct.")


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("third", 3, "Inverted."),
        ("third", 0.34, "too high"),
        ("third", 0.3, "rounded too far"),
        ("third", np.nan, "nan or inf"),
        ("third", "0.333", "without quotes"),
        ("third", [1 / 3, 1 / 3], "one number, and you gave 2"),
        ("third", 1 / 3 + 1j, "cannot be read as numbers"),
        ("third", np.mean, "not a function"),
        ("third", optimize.OptimizeResult(x=[1 / 3], fun=0), "whole result"),
        ("pair", [0.125, 2.5], "wrong order"),
        ("pair", [2.5, 8], "Look again at rate (8)"),
        ("pair", [[1, 2], 3], "cannot be read as numbers"),
        ("aic", 3411.3, "Count σ."),
        ("mean", 3.0, "without brackets"),
        ("mean", lambda values: 3.0, "same result for every input"),
        ("mean", np.median, "median([1, 2, 6]) returned 2, but it should return 3"),
        ("mean", lambda values: values, "should return one number"),
        ("mean", lambda values: print(values.mean()), "return, not print"),
        ("mean", lambda: 3, "TypeError"),
        ("mean", lambda values: sys.exit(), "SystemExit"),
        ("pick", "a", "Too low."),
        ("pick", 2, 'one letter, in quotes: "a", "b"'),
    ],
)
def test_a_wrong_answer_is_told_why(verdict, name, answer, words):
    said = verdict(name, answer)
    assert said.startswith("Not yet.")
    assert words in said
    assert f'cl.hint("{name}")' in said


def test_an_exception_is_shown_as_the_learners_with_its_input(verdict):
    def my_mean(values):
        return values.avg()

    said = verdict("mean", my_mean)
    assert "Your function stopped with an error when it was called as my_mean([1, 2, 6])" in said
    assert "return values.avg() AttributeError" in said


def test_a_function_may_print_warn_and_change_its_input(verdict):
    assert verdict("mean", noisy_and_destructive) == "Correct."
    assert VALUES.tolist() == [1, 2, 6]


def test_a_check_that_cannot_be_made_does_not_blame_the_answer(verdict):
    assert verdict("thrid", 1).endswith('no exercise called "thrid". Did you mean "third"?')
    assert verdict(0.333, "third").startswith("Not checked. The exercise's name comes first")
    assert verdict("broken", 1).startswith("Not checked.")


def test_hints_come_one_more_at_a_time(capsys):
    shown = []
    for _ in range(3):
        cl.hint("third")
        shown.append(capsys.readouterr().out)
    assert HINTS[0] in shown[0] and HINTS[1] not in shown[0]
    assert HINTS[0] in shown[1] and HINTS[1] in shown[1]
    assert shown[2] == shown[1]
    cl.hint("thrid")
    assert 'Did you mean "third"?' in capsys.readouterr().out


def save_notebook(path, *sources):
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)


@pytest.mark.parametrize("solved", ["third", "third_of_another", None])
def test_only_the_last_hint_points_to_a_solution_that_is_there(
    solved, tmp_path, monkeypatch, capsys
):
    (tmp_path / "exercises").mkdir()
    monkeypatch.chdir(tmp_path / "exercises")
    if solved:
        save_notebook(tmp_path / "solutions/09_demo.ipynb", f'x = 1\ncl.check("{solved}", x)')
    cl.hint("third")
    assert "solution" not in capsys.readouterr().out
    cl.hint("third")
    assert ("solutions/09_demo.ipynb" in capsys.readouterr().out) == (solved == "third")


def test_progress_lists_one_notebook_with_each_latest_verdict(tmp_path, monkeypatch, capsys):
    def listed():
        capsys.readouterr()
        cl.progress()
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    monkeypatch.setattr(feedback, "MATERIALS", tmp_path)
    for file, names in {"a": ["aic", "mean"], "b": ["pick", "third", "pair"]}.items():
        save_notebook(tmp_path / f"exercises/{file}.ipynb", *(f'cl.check("{n}", x)' for n in names))
    assert "Run All" in listed()[0]
    for name, answer in [("third", 3), ("pick", "b"), ("third", 1 / 3), ("pick", "a"), ("typo", 1)]:
        cl.check(name, answer)
    assert listed() == [
        "1 of 3 done, 1 not yet, 1 not attempted.",
        "pick Not yet.",
        "third Correct.",
        "pair Not attempted yet.",
    ]


def test_in_a_notebook_each_verdict_has_its_own_mark_and_colour(verdict, monkeypatch):
    monkeypatch.setattr(feedback, "get_ipython", object)
    colours, marks = zip(*(verdict("third", x).split()[:2] for x in (1 / 3, 3, ...)), strict=True)
    assert marks == ("✔", "✘", "○")
    assert len(set(colours)) == 3


def test_monte_carlo_error_sets_the_tolerance():
    exercise = Number("se", expected=lambda: 1, mc_error=lambda: 0.02, hints=HINTS)
    for answer in np.random.default_rng(1).normal(1, 0.02, size=2000):
        exercise.judge(answer)
    with pytest.raises(NotYet):
        exercise.judge(1.12)


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(1e-12, 1e12), st.sampled_from([-1, 1]))
def test_three_significant_digits_pass_and_two_per_cent_off_fails(size, sign):
    exercise = Number("any", expected=lambda: sign * size, hints=HINTS)
    exercise.judge(float(f"{sign * size:.3g}"))
    with pytest.raises(NotYet):
        exercise.judge(1.02 * sign * size)


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4) | st.binary(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, database=None)
@given(ANYTHING)
def test_any_value_gets_one_of_the_three_outcomes(value):
    for exercise, answer in [(THIRD, value), (PAIR, value), (PICK, value), (MEAN, lambda _: value)]:
        try:
            with np.errstate(all="ignore"):
                message = exercise.judge(answer)
        except (NotAttempted, NotYet) as outcome:
            message = str(outcome)
        assert isinstance(message, str)


def test_a_whole_interval_table_is_named_as_such():
    table = cl.fit_distribution("poisson", [3, 4]).confint()
    with pytest.raises(NotYet, match="a whole table"):
        as_numbers([table, 2.0], "Your answer is")
