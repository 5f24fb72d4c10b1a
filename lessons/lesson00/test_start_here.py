"""The start page: its installation check, its explorer, its demonstration and its map."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import nbformat
import numpy as np
import pytest
from scipy import optimize

import course_lib as cl
from course_lib.locations import MATERIALS

from .explorers import FirstCurve

CELLS = nbformat.read(MATERIALS / "notebooks" / "00_start_here.ipynb", 4).cells
CODE = [cell for cell in CELLS if cell.cell_type == "code"]


def first_cell_says(folder, before="", flags=()):
    command = [sys.executable, "-I", *flags, "-c", f"import sys\n{before}\n{CODE[0].source}"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def test_a_healthy_kernel_gets_one_plain_line(tmp_path):
    assert first_cell_says(tmp_path) == "All is well. Go on to the next cell.\n"


def test_a_python_without_the_course_is_the_wrong_kernel(tmp_path):
    said = first_cell_says(tmp_path, flags=["-S"])  # no site-packages: the standard library alone
    assert "wrong kernel" in said and "Change Kernel" in said and "uv run" in said
    assert "All is well" not in said


def test_an_old_python_is_named(tmp_path):
    assert "too old" in first_cell_says(tmp_path, "sys.version_info = (3, 10, 9)")


def test_every_dependency_is_named_when_it_is_missing(tmp_path):
    project = tomllib.loads((MATERIALS / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    wanted.remove("jupyterlab")  # it can live apart from the kernel
    modules = [
        module
        for module, names in packages_distributions().items()
        if wanted & {name.lower().replace("_", "-") for name in names}
    ]
    said = first_cell_says(tmp_path, f"sys.modules.update(dict.fromkeys({modules}))")
    named = said.splitlines()[0].partition("lacks: ")[2].split(", ")
    assert len(named) == len(wanted) and set(named) <= set(modules)


def test_the_explorer_can_come_close_to_the_best_fit():
    dose, length = cl.load("ryegrass").to_numpy().T

    def curve(x, bottom, top, halfway, steepness):
        return bottom + (top - bottom) / (1 + (x / halfway) ** steepness)

    best = optimize.curve_fit(curve, dose, length, [0, 8, 3, 3])[0]
    reading = FirstCurve().render(halfway=round(best[2], 1), steepness=round(best[3], 1)).reading
    miss = float(re.search(r"\d\.\d+", reading)[0])
    assert miss == pytest.approx(np.std(length - curve(dose, *best)), abs=0.01)
    assert miss < 0.5  # the target that the page sets


def test_all_three_verdicts_are_on_show():
    checks = [cell.outputs[0].text for cell in CODE if "cl.check(" in cell.source]
    verdicts = [re.search(r"[✔✘○] ([^.]+)", text)[1] for text in checks]
    assert verdicts == ["Not attempted yet", "Not yet", "Correct", "Not attempted yet"]


def test_the_map_links_to_all_that_a_learner_has_and_no_more():
    links = re.findall(r"\]\((?!https:)([^)]+)\)", "\n".join(cell.source for cell in CELLS))
    linked = {(MATERIALS / "notebooks" / link).resolve() for link in links}
    pages = [*MATERIALS.glob("notebooks/0[1-9]*.ipynb"), *MATERIALS.glob("exercises/*.ipynb")]
    assert linked == {page.resolve() for page in pages}
