"""The exercise generator, and every pair of solution and exercise notebooks."""

import re

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from course_lib.checks import Choice
from course_lib.checks.catalogue import checked_in, find_exercise
from course_lib.locations import MATERIALS
from tools.browser import cell_errors, find_chromium, open_notebook
from tools.exercises import blank_code, blank_notebook, write_exercises

SOLUTIONS = sorted((MATERIALS / "solutions").glob("*.ipynb"))


each_lesson = pytest.mark.parametrize("path", SOLUTIONS, ids=lambda path: path.stem)


def read(path, folder="solutions"):
    return nbformat.read(MATERIALS / folder / path.name, as_version=4)


def checked_names(cell):
    calls = r"""^cl\.check\(\s*["'](\w+)["']"""
    return re.findall(calls, cell.source, re.MULTILINE) if cell.cell_type == "code" else []


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


def is_solution_only(cell):
    return "solution" in cell.metadata.get("tags", [])


def test_every_solution_has_a_blank_copy():
    blanks = sorted(path.name for path in (MATERIALS / "exercises").glob("*.ipynb"))
    assert blanks == [path.name for path in SOLUTIONS]


@each_lesson
def test_each_exercise_is_checked_once_in_a_cell_of_its_own(path):
    for folder in ["solutions", "exercises"]:
        by_cell = [checked_names(cell) for cell in read(path, folder).cells]
        assert max(map(len, by_cell)) == 1
        names = [name for names in by_cell for name in names]
        assert names == list(dict.fromkeys(checked_in(path)))


@each_lesson
def test_every_solution_is_correct(path):
    # nbval holds the saved outputs to what the notebook prints when it runs.
    for cell in filter(checked_names, read(path).cells):
        assert "✔ Correct." in printed(cell), cell.source


@each_lesson
def test_every_answer_is_explained_before_the_next_check(path):
    unexplained = []
    for cell in read(path).cells:
        if names := checked_names(cell):
            assert not unexplained
            unexplained = names
        elif cell.cell_type == "markdown" and is_solution_only(cell):
            unexplained = []
    assert not unexplained


@each_lesson
def test_options_in_the_notebook_match_the_reasons(path):
    options = []
    for cell in read(path, "exercises").cells:
        options = re.findall(r"^- \*\*\(([a-z])\)\*\*", cell.source, re.MULTILINE) or options
        for exercise in map(find_exercise, checked_names(cell)):
            if isinstance(exercise, Choice):
                assert options == list(exercise.reasons), exercise.name
                options = []


@each_lesson
def test_exercises_have_not_drifted_from_solutions(path):
    remedy = f"run: python -m tools.build_notebooks solutions/{path.name}"
    assert read(path, "exercises") == blank_notebook(read(path)), remedy


@each_lesson
def test_no_answer_is_left_behind(path):
    blank = {cell.id: cell for cell in read(path, "exercises").cells}
    prose = "\n".join(cell.source for cell in blank.values() if cell.cell_type == "markdown")
    for cell in read(path).cells:
        if is_solution_only(cell):
            assert cell.id not in blank
        elif cell.cell_type == "code":
            assert not blank[cell.id].outputs
            assert not re.search(r"#\s*(begin |end )?solution", blank[cell.id].source)
            for answer in re.findall(r"^\s*(\S.{19,}?)  # solution", cell.source, re.MULTILINE):
                assert answer not in blank[cell.id].source + prose


@each_lesson
def test_a_blank_notebook_runs_and_nothing_is_attempted(path, tmp_path):
    notebook = read(path, "exercises")
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    for cell in filter(checked_names, notebook.cells):
        assert "○ Not attempted yet." in printed(cell), cell.source
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        assert output.output_type != "error" and output.get("name") != "stderr", output
    total = len(checked_in(path))
    summary = f"0 of {total} done, 0 not yet, {total} not attempted."
    assert any(summary in printed(cell) for cell in notebook.cells if cell.cell_type == "code")


@pytest.mark.skipif(not find_chromium(), reason="needs Chromium")
def test_in_jupyterlab_a_broken_answer_does_not_stop_run_all(tmp_path):
    notebook = read(SOLUTIONS[0], "exercises")
    first, second, *rest = filter(checked_names, notebook.cells)
    first.source = first.source.replace("...", "misspelt")
    second.source = second.source.replace("...", "(")
    choice = [cell for cell in rest if "choice = ..." in cell.source][-1]
    choice.source = choice.source.replace("...", repr(find_exercise(*checked_names(choice)).answer))
    nbformat.write(notebook, tmp_path / "broken.ipynb")
    with open_notebook(tmp_path / "broken.ipynb") as page:
        page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
        page.locator(".jp-OutputArea", has_text="0 not yet").wait_for()
        name_error, syntax_error = cell_errors(page)
        assert "NameError" in name_error and "SyntaxError" in syntax_error
        assert (
            page.locator(".jp-OutputArea span[style]", has_text="✔ Correct.").count() == 2
        )  # and in the list


@pytest.mark.parametrize(
    ("solution", "blank"),
    [
        ("x = 1 + 1  # solution", "x = ...  # your answer here"),
        ("x = 2  #Solution: in µm", "x = ...  # in µm"),
        ("a, b = f(\n    1,\n)  # solution: two\nc = 1", "a, b = ..., ...  # two\nc = 1"),
        ("def f():\n    return 2  # solution: hm", "def f():\n    return ...  # hm"),
        ("# begin solution: go\n# why\na = 1\nb = a\n# end solution", "b = ...  # go"),
        ("# begin solution: go\nfor a in b:\n    print(a)\n# end solution", "# go"),
        ("for a in b:\n    print(a)  # solution: go", "for a in b:\n    ...  # go"),
        (
            "def f(x):\n    # begin solution: go\n    if x:\n        return 1\n    # end solution",
            "def f(x):\n    return ...  # go",
        ),
        ('label = "# solution"', 'label = "# solution"'),
        ("%time x = 1", "%time x = 1"),
    ],
)
def test_markers_become_blanks(solution, blank):
    assert blank_code(solution) == blank


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("# begin solution\nx = 1", "has no '# end solution'"),
        ("x = 1\n# end solution", "must pair up"),
        ("# begin solution\n# begin solution\nx = 1\n# end solution", "must pair up"),
        ("# start solution\nx = 1", "looks like a marker"),
        ("x = 1  # solution here", "looks like a marker"),
        ("# solution\nx = 1", "must follow an assignment"),
        ("# begin solution\n# end solution", "no code"),
        ("# begin solution\ndef f():\n    return 1\n# end solution", "mark the body of f"),
    ],
)
def test_a_faulty_marker_is_refused_with_its_cell(source, complaint):
    with pytest.raises(ValueError, match=f"cell 2: .*{complaint}"):
        blank_notebook(new_notebook(cells=[new_markdown_cell("Title"), new_code_cell(source)]))


def test_writing_drops_answers_and_outputs_and_is_repeatable(tmp_path):
    cells = [
        new_markdown_cell("How long is 6 × 7 µm?"),
        new_code_cell("x = 42  # solution", outputs=[new_output("stream", text="forty-two")]),
        new_markdown_cell("Because forty-two.", metadata={"tags": ["solution"]}),
    ]
    source = tmp_path / "my course" / "solutions" / "09_demo.ipynb"
    source.parent.mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells), source)

    target = write_exercises(source)
    first = target.read_bytes()
    assert target == source.resolve().parent.parent / "exercises" / "09_demo.ipynb"
    assert write_exercises(source).read_bytes() == first
    assert b"forty-two" not in first
    sources = [cell.source for cell in nbformat.read(target, as_version=4).cells]
    assert sources == ["How long is 6 × 7 µm?", "x = ...  # your answer here"]
    with pytest.raises(ValueError, match="is generated"):
        write_exercises(target)
