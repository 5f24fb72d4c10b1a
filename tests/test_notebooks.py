"""The notebooks as saved, which is how a reader first meets them."""

import re
from pathlib import Path

import nbformat
import pytest

from course_lib.explorers.view import WIDGET_MIME

ROOT = Path(__file__).parent.parent
SAVED = sorted([*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("solutions/*.ipynb")])
CORE = sorted(ROOT.glob("notebooks/0[1-5]_*.ipynb"))
each_notebook = pytest.mark.parametrize("path", SAVED, ids=lambda p: f"{p.parent.name}/{p.stem}")


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def outputs(path):
    return [output for cell in code_cells(path) for output in cell.outputs]


@each_notebook
def test_it_is_under_two_megabytes(path):
    assert path.stat().st_size < 2_000_000


@each_notebook
def test_it_was_run_from_top_to_bottom(path):
    counts = [cell.execution_count for cell in code_cells(path)]
    assert counts == list(range(1, len(counts) + 1))


@each_notebook
def test_it_holds_no_widgets_or_timestamps(path):
    remedy = "run python -m tools.build_notebooks"
    assert "widgets" not in nbformat.read(path, 4).metadata, remedy
    assert not any(WIDGET_MIME in output.get("data", {}) for output in outputs(path)), remedy
    assert not any("execution" in cell.metadata for cell in code_cells(path)), remedy


@each_notebook
def test_it_shows_no_errors_or_warnings(path):
    for output in outputs(path):
        assert output.output_type != "error", output.evalue
        assert output.get("name") != "stderr", output.text
        assert not re.search(r"\w+Warning:", output.get("text", "")), output.text


@each_notebook
def test_every_figure_has_alt_text(path):
    for cell in code_cells(path):
        for output in cell.outputs:
            for kind in filter(lambda kind: kind.startswith("image/"), output.get("data", {})):
                alt = output.metadata.get(kind, {}).get("alt", "")
                assert len(alt.split()) >= 4, f"no cl.show, or too little alt text:\n{cell.source}"


@each_notebook
def test_an_explorers_cell_runs_in_a_fresh_kernel(path):
    for cell in code_cells(path):
        if "cl.explore(" in cell.source:
            assert cell.source.startswith("import course_lib as cl"), cell.source


def test_the_core_lessons_have_forty_figures_and_fifteen_explorers():
    assert len(CORE) == 5
    texts = [o.data["text/plain"] for path in CORE for o in outputs(path) if "data" in o]
    assert sum(text.startswith("Figure: ") for text in texts) >= 40
    assert len({text.splitlines()[0] for text in texts if text.startswith("Explorer: ")}) >= 15
