"""Try every lesson's checks on the answers in its folder. Select a set with -k 02_maximum."""

import numpy as np
import pytest

import course_lib as cl
from course_lib.checks import Choice, Function, Number, Simulation
from course_lib.checks.catalogue import find_exercises
from tests.answers import ANSWERS, NOTEBOOK_OF, answer, variations

EXERCISES, PROBLEMS = find_exercises()


def each(*kinds):
    chosen = [exercise for exercise in EXERCISES.values() if isinstance(exercise, kinds or object)]
    ids = [f"{getattr(NOTEBOOK_OF.get(e.name), 'stem', 'unused')}-{e.name}" for e in chosen]
    return pytest.mark.parametrize("exercise", chosen, ids=ids)


def one_line(text):
    return " ".join(text.split())


@pytest.fixture
def verdict(capsys):
    def run(exercise, given):
        capsys.readouterr()
        cl.check(exercise.name, given)
        return one_line(capsys.readouterr().out)

    return run


def test_every_file_loads_and_each_exercise_is_in_a_notebook():
    assert PROBLEMS == []
    assert set(ANSWERS) <= set(EXERCISES) == set(NOTEBOOK_OF)


def test_the_core_five_have_at_least_forty_exercises():
    assert sum(path.match("0[1-5]_*") for path in NOTEBOOK_OF.values()) >= 40


@each()
def test_hints_come_in_steps(exercise):
    assert not isinstance(exercise.hints, str)
    assert len(set(exercise.hints)) == len(exercise.hints) >= 2


@each(Number, Function, Simulation)
def test_other_sound_routes_pass(exercise, verdict):
    routes = variations(ANSWERS[exercise.name]["right"])
    said = {route: verdict(exercise, answer(exercise.name, route)) for route in routes}
    assert said
    assert {route: reply for route, reply in said.items() if not reply.startswith("Correct.")} == {}


@each(Number, Function, Simulation)
def test_each_mistake_gets_its_own_message(exercise, verdict):
    declared = [*getattr(exercise, "mistakes", {}), *exercise.symptoms]
    assert declared, "the exercise recognises no mistake"
    said = [
        (words, slip, verdict(exercise, answer(exercise.name, slip)))
        for words, listed in ANSWERS[exercise.name]["wrong"].items()
        for slip in variations(listed)
    ]
    assert [row for row in said if not (row[2].startswith("Not yet.") and row[0] in row[2])] == []
    assert [text for text in declared if not any(one_line(text) in row[2] for row in said)] == []


@each(Number)
def test_the_right_answer_may_be_rounded(exercise, verdict):
    # Where three significant digits are too few, the question asks for one decimal place.
    right = np.asarray(exercise.expected(), dtype=float)
    rounded = np.vectorize(lambda x: round(x, 1) if abs(x) > 1000 else float(f"{x:.3g}"))(right)
    assert verdict(exercise, rounded).startswith("Correct.")


@each(Function, Simulation)
def test_a_constant_cannot_pass(exercise, verdict):
    constant = answer(exercise.name)(*exercise.inputs()[0])
    assert verdict(exercise, lambda *args: constant).startswith("Not yet.")


@each(Number, Function, Simulation)
def test_nonsense_is_turned_down_calmly(exercise, verdict):
    for value in [np.nan, -1234567.0, "text", [], np.ones((7, 11)), object()]:
        given = value if isinstance(exercise, Number) else lambda *args, value=value: value
        assert verdict(exercise, given).startswith("Not yet."), value


@each(Number)
def test_each_part_of_an_answer_counts(exercise, verdict):
    right = np.asarray(exercise.expected(), dtype=float)
    for part in np.ndindex(right.shape):
        for factor in [np.nan, 0, -1, 1.5]:
            spoilt = right.copy()
            spoilt[part] *= factor
            assert verdict(exercise, spoilt).startswith("Not yet."), spoilt


@each(Choice)
def test_each_option_has_its_own_reason(exercise, verdict):
    assert exercise.answer in exercise.reasons
    assert len(set(exercise.reasons.values())) == len(exercise.reasons) >= 2
    for letter, reason in exercise.reasons.items():
        heading = "Correct." if letter == exercise.answer else "Not yet."
        assert verdict(exercise, letter).startswith(f"{heading} {one_line(reason)}")
