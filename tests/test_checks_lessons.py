"""Try every lesson's checks on the answers in its folder. Select a lesson with -k lesson01."""

import runpy
from collections import Counter
from functools import cache

import numpy as np
import pytest

import course_lib as cl
from course_lib.checks import Choice, Function, Number, Simulation
from course_lib.checks.catalogue import find_exercises
from course_lib.lessons import FOLDER

FOUND = find_exercises()
EXERCISES = [(FOUND.lesson[name], exercise) for name, exercise in FOUND.items.items()]


def each(*kinds):
    cases = [
        pytest.param(lesson, exercise, id=f"{lesson}-{exercise.name}")
        for lesson, exercise in EXERCISES
        if isinstance(exercise, kinds or object)
    ]
    return pytest.mark.parametrize(("lesson", "exercise"), cases)


@cache
def answers(lesson):
    found = {}
    for path in sorted((FOLDER / lesson).glob("answers*.py")):
        found |= runpy.run_path(str(path))["answers"]()
    return found


def one_line(text):
    return " ".join(text.split())


@pytest.fixture
def verdict(capsys):
    def run(exercise, answer):
        capsys.readouterr()
        cl.check(exercise.name, answer)
        return one_line(capsys.readouterr().out)

    return run


def test_names_are_unique():
    assert FOUND.problems == []


def test_the_core_five_have_at_least_forty_exercises():
    counts = Counter(lesson for lesson, _ in EXERCISES if "lesson01" <= lesson <= "lesson05")
    assert counts.total() >= 40


@each()
def test_hints_come_in_steps(lesson, exercise):
    assert not isinstance(exercise.hints, str)
    assert len(set(exercise.hints)) == len(exercise.hints) >= 2


@each(Number, Function, Simulation)
def test_different_right_answers_pass(lesson, exercise, verdict):
    right = answers(lesson)[exercise.name]["right"]
    assert len(right) >= 2
    for answer in right:
        assert verdict(exercise, answer).startswith("Correct.")


@each(Number, Function, Simulation)
def test_each_known_mistake_gets_its_own_message(lesson, exercise, verdict):
    declared = [*getattr(exercise, "mistakes", {}), *exercise.symptoms]
    assert declared, "the exercise recognises no mistake"
    said = []
    for words, answer in answers(lesson)[exercise.name]["wrong"].items():
        said.append(verdict(exercise, answer))
        assert said[-1].startswith("Not yet."), words
        assert one_line(words) in said[-1]
    untried = [message for message in declared if not any(one_line(message) in s for s in said)]
    assert untried == []


@each(Function, Simulation)
def test_a_constant_cannot_pass(lesson, exercise, verdict):
    right = answers(lesson)[exercise.name]["right"][0]
    with np.errstate(all="ignore"):
        constant = right(*exercise.inputs()[0])
    assert verdict(exercise, lambda *args: constant).startswith("Not yet.")


@each(Number, Function, Simulation)
def test_nonsense_is_turned_down_calmly(lesson, exercise, verdict):
    for value in [np.nan, -1234567.0, "text", [], np.ones((7, 11)), object()]:
        answer = value if isinstance(exercise, Number) else lambda *args, value=value: value
        assert verdict(exercise, answer).startswith("Not yet."), value


@each(Choice)
def test_each_option_has_its_own_reason(lesson, exercise, verdict):
    assert exercise.answer in exercise.reasons
    assert len(set(exercise.reasons.values())) == len(exercise.reasons) >= 2
    for letter, reason in exercise.reasons.items():
        heading = "Correct." if letter == exercise.answer else "Not yet."
        assert verdict(exercise, letter).startswith(f"{heading} {one_line(reason)}")
