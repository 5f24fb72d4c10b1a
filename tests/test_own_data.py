"""Run the real notebook "Your own data", with its one cell replaced as a learner would."""

import ast
import re
import shutil
import warnings
from pathlib import Path

import matplotlib as mpl
import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import course_lib as cl
from course_lib.locations import MATERIALS
from course_lib.plots import Picture

PATH = MATERIALS / "notebooks" / "07_your_own_data.ipynb"
CELLS = nbformat.read(PATH, 4).cells
PROSE = "\n".join(cell.source for cell in CELLS if cell.cell_type == "markdown")
CODE = [cell.source for cell in CELLS if cell.cell_type == "code"]
(EXAMPLE,) = (source for source in CODE if "THE ONE CELL" in source)
RECIPES = re.findall(r"```python\n(.*?)```", PROSE, re.DOTALL)
BLOTS, MITOSIS, FOCI, POSITIVE, DOSES, LINES, DAYS, PLATE, FLIES, OWN_CURVE, CLEARANCE = RECIPES


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(PATH.parent / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def cells_with(settings):
    return [settings if source == EXAMPLE else source for source in CODE]


def run_here(sources):
    """Run cells without the cost of starting a kernel. Return their names and what they show."""
    shown = []
    names = {"print": lambda *parts: shown.extend(map(str, parts))}
    with warnings.catch_warnings(action="error"), mpl.rc_context():
        warnings.simplefilter("ignore", DeprecationWarning)  # a kernel does not show a library's
        for source in sources:
            tree = ast.parse(source)
            last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, "<cell>", "exec"), names)
            if last and (value := eval(ast.unparse(last), names)) is not None:
                assert value._repr_png_() if isinstance(value, Picture) else value._repr_html_()
                shown.append(repr(value))
    return names, " ".join(" ".join(shown).split())


def in_process(settings):
    return run_here(cells_with(settings))[1]


def in_a_kernel(settings):
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source) for source in cells_with(settings)]
    )
    NotebookClient(notebook, resources={"metadata": {"path": Path.cwd()}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.outputs]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    return " ".join(" ".join(o.get("text") or o.data["text/plain"] for o in outputs).split())


def report_from(settings):
    return run_here([CODE[0], settings])[0]["report"]


def interval(settings, quantity):
    row = report_from(settings).results.set_index("quantity").loc[quantity]
    return row["lower"], row["upper"]


def test_as_it_stands_it_writes_nothing(tmp_path):
    assert "Model to report: michaelis_menten" in in_process(EXAMPLE)
    assert [path.name for path in tmp_path.iterdir()] == ["examples"]


@pytest.mark.parametrize(
    ("run", "settings", "said", "quantity", "truth"),
    [
        (in_process, BLOTS, "treated as paired", "geometric mean ratio", 2),
        (in_process, MITOSIS, "Right-censored values", "median ratio", 1.5),
        (in_process, FOCI, "replicates were the 10 values of Dish", "mean ratio", 2),
        (in_a_kernel, OWN_CURVE, "The conditions shared Vmax", "Km ratio", 2.5),
    ],
    ids=["paired", "measurements", "counts", "curve"],
)
def test_each_path_saves_an_interval_round_the_truth(run, settings, said, quantity, truth):
    shown = run(settings.replace("save_as = None", 'save_as = "out/µ 1.5"'))
    assert said in shown and shown.count("Saved out") == 4
    assert said in Path("out/µ 1.5_01_methods.txt").read_text(encoding="utf-8")
    row = pd.read_csv("out/µ 1.5_01_results.csv", index_col="quantity").loc[quantity]
    assert 1 < row["lower"] < truth < row["upper"]


@pytest.mark.parametrize(
    ("settings", "quantity", "value"),
    [
        (POSITIVE, "p ratio", (131 / 305) / (59 / 294)),
        (DOSES, "ec50", 3.058),  # as published for drc in R
        (LINES, "ec50 ratio", 4),
        (DAYS, "ec50", 0.3),
        (FLIES, "ec50", 4.7),
        (CLEARANCE, "rate", 0.4),
    ],
    ids=["trials", "doses", "lines", "days", "flies", "clearance"],
)
def test_the_other_settings_find_what_they_should(settings, quantity, value):
    lower, upper = interval(settings, quantity)
    assert value / 10 < lower < value < upper < value * 10


def test_ignoring_the_dishes_misses_the_true_ratio():
    assert interval(FOCI.replace('replicate="Dish",', ""), "mean ratio")[1] < 2


def test_the_wrong_model_is_shown_to_be_wrong():
    assert "found evidence of misfit" in in_process(
        EXAMPLE.replace('use="michaelis_menten"', 'use="line"')
    )


def test_a_wrong_column_name_lists_the_real_ones():
    with pytest.raises(cl.DataError, match=r"The columns are 'Tube', 'Enzyme', 'Substrate"):
        in_process(EXAMPLE.replace('y="Synthetic rate (nmol/min)"', 'y="rate"'))


def test_the_plates_unknowns_are_found_and_its_source_is_kept():
    report = report_from(PLATE)
    sera = report.results.query("quantity == 'ng/mL'")
    truth = [3, 12, 25, 100]
    assert ((sera["lower"] < truth) & (sera["upper"] > truth)).all()
    assert [bool(note) for note in sera["note"]] == [False, False, False, True]
    assert 'file "synthetic_plate.csv", cells "A3:E11"' in str(report.methods())


def test_after_a_mistake_in_the_settings_the_last_analysis_is_not_shown_or_saved():
    good = POSITIVE.replace("save_as = None", 'save_as = "out"')
    mistakes = [
        good.replace(*change) for change in [('y="Positive"', 'y="P"'), ("table,", "table")]
    ]
    sources = [CODE[0]]
    for mistake in mistakes:
        sources += [good, mistake, "report.intervals()", CODE[-1]]
    sources += [f"{good}\n1 / 0", "report.intervals()"]  # this report was made, so it stands
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, allow_errors=True).execute()
    errors = [" ".join(o.get("evalue", "") for o in cell.outputs) for cell in notebook.cells]
    assert [i for i, text in enumerate(errors) if "there is no report" in text] == [3, 4, 7, 8]
    assert not errors[-1] and not list(Path().glob("out*"))


def test_the_example_is_clear_enough_to_run_with_no_curve_named():
    unnamed = EXAMPLE.replace('use="michaelis_menten"', "use=None")
    assert report_from(unnamed).chosen == "michaelis_menten"
