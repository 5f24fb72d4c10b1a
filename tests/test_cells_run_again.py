"""Any cell, run again at any time, shows what it showed.

Two rules make that so in every order: a name that passes between cells is set in only one, and no
cell changes another's values in place. Running the cells again catches what those rules miss.
"""

import random
import re

import nbformat
import pytest

from tests.cell_names import names_with_two_meanings
from tests.cells import NOTEBOOKS, ROOT, code_cells, run, run_all

MEANT_TO_MOVE_ON = re.compile(r"^cl\.(hint|progress)\(", re.MULTILINE)
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda p: str(p.relative_to(ROOT)))


def changes_when_run_again(path):
    """Run every cell again from the bottom up, then half of them at random, and list changes."""
    notebook = run_all(path)
    numbers = [n for n, source in notebook.cells.items() if not MEANT_TO_MOVE_ON.search(source)]
    order = numbers[::-1] + random.Random(0).sample(numbers, len(numbers) // 2)
    names, changes = dict(notebook.names), {}
    with notebook.kernel():
        for number in order:
            try:
                again = run(notebook.cells[number], names)
            except Exception as error:
                changes[number] = f"raises {error!r}"
                continue
            first = notebook.shown[number]
            if again.text != first.text:
                changes[number] = f"prints {again.text!r} in place of {first.text!r}"
            elif again != first:
                changes[number] = "draws another picture"
    return changes


@each_notebook
def test_a_name_that_passes_between_cells_is_set_in_one(path):
    assert names_with_two_meanings(code_cells(path)) == {}


@each_notebook
def test_no_cell_changes_the_values_or_draws_on_the_generator_of_another(path):
    assert run_all(path).altered == []


@each_notebook
def test_cells_show_the_same_when_run_again(path):
    assert changes_when_run_again(path) == {}


def notebook_of(folder, *sources):
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "lesson.ipynb")
    return folder / "lesson.ipynb"


IMPORTS = "import matplotlib.pyplot as plt\nimport numpy as np\nimport pandas as pd"


@pytest.mark.parametrize(
    ("sources", "names"),
    [
        (["x = 1", "print(x)", "x = 2"], ["x"]),
        (["x = 1", "print([x for _ in 'ab'])", "for x in [2]: pass"], ["x"]),
        (["x = 1", "x = x + 1"], ["x"]),
        (["x = 1", "x += 1"], ["x"]),
        (["x = 1\ndef f(): return x", "x = 2", "f()"], ["x"]),
        (["x = 1\nprint(x)", "x = 2\nprint(x)"], []),
        (["x = 1", "print(x)", "[x for x in [2]]", "def f(x): return x"], []),
    ],
)
def test_a_second_meaning_is_noticed_and_a_cells_own_names_are_free(sources, names):
    assert list(names_with_two_meanings(dict(enumerate(sources)))) == names


@pytest.mark.parametrize(
    ("made", "changed"),
    [
        ("x = np.array([2, 1])", "x.sort()"),
        ("x = {'a': []}", "x['a'].append(1)"),
        ("x = pd.DataFrame({'a': [1]})", "x['b'] = 2"),
        ("x = np.random.default_rng(1)", "x.normal()"),
    ],
)
def test_a_change_in_place_is_noticed(tmp_path, made, changed):
    assert run_all(notebook_of(tmp_path, IMPORTS, made, changed)).altered == ["cell 3 changes x"]


@pytest.mark.parametrize(
    ("reader", "change"),
    [
        ("print(x)", "prints '2"),
        ("1 / (x - 2)", "raises ZeroDivisionError"),
        ("_ = plt.plot([0, x, 3])", "draws another picture"),
        ("_ = plt.title(x)", "draws another picture"),
    ],
)
def test_other_text_an_error_and_another_picture_are_noticed(tmp_path, reader, change):
    changes = changes_when_run_again(notebook_of(tmp_path, IMPORTS, "x = 1", reader, "x = 2"))
    assert list(changes) == [3] and changes[3].startswith(change)
