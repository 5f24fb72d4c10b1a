"""The explorer mechanism: controls, painting, widgets, the registry and the manual's example."""

import asyncio
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import matplotlib as mpl
import nbformat
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbclient import NotebookClient
from PIL import Image

from course_lib import lessons
from course_lib.explorers import Choice, Explorer, Slider, explore
from course_lib.explorers.view import SHARPEN_AFTER_SECONDS, WIDGET_MIME, View
from tools.build_notebooks import main as build_notebooks

MANUAL = Path(__file__).parent.parent / "docs" / "explorers.md"
EXAMPLE = re.search(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]


class Ramp(Explorer):
    alt = 'A <b>"ramp"</b>.'
    size = (4, 3)
    controls = [Slider("slope", 0.0, 1.0, value=0.5), Choice("extra", ["none", "fill", "fail"])]

    def setup(self, figure):
        self.ax = figure.subplots()
        self.ax.set(xlim=(-1, 2), ylim=(-1, 2))
        self.noise = self.rng.normal()
        (self.line,) = self.ax.plot([], [])
        self.title = self.ax.set_title("slope")
        return [self.line, self.title]

    def update(self, slope, extra):
        if extra == "fail":
            raise ArithmeticError("<no>")
        if extra == "fill":
            self.ax.fill_between([0, 1], [0, slope])
            self.ax.bar([1.5], [slope], width=0.2)
        self.fresh = self.rng.normal()
        self.line.set_data([0, 1], [0, slope])
        self.title.set_text(f"slope {slope}")
        return f"slope <i>{slope}"


@pytest.mark.parametrize("extra", ["none", "fill"])
def test_painting_gives_the_pixels_of_a_full_redraw(extra):
    ramp = Ramp()
    ramp.render(slope=1.0, extra="fill")
    painted, _ = ramp.snapshot(slope=0.2, extra=extra)
    sent = Image.open(BytesIO(ramp.render(slope=0.2, extra=extra).picture))
    ramp.figure.canvas.draw()
    redrawn = np.asarray(ramp.figure.canvas.buffer_rgba())[..., :3]
    assert np.array_equal(painted, redrawn)
    assert np.abs(np.asarray(sent, dtype=float) - redrawn).mean() < 1


def test_passing_artists_neither_pile_up_nor_change_colour():
    ramp = Ramp()
    first = ramp.render(extra="fill")
    count = len(ramp.ax.get_children())
    assert ramp.render(extra="fill") == first
    assert len(ramp.ax.get_children()) == count


def test_update_has_its_own_repeatable_noise():
    ramp = Ramp()
    ramp.render()
    first = ramp.fresh
    ramp.render()
    assert ramp.fresh == first != ramp.noise


def test_the_course_style_applies_without_being_left_on():
    mpl.rcdefaults()
    assert not Ramp().ax.spines["top"].get_visible()
    assert mpl.rcParams["axes.spines.top"]


def test_changing_the_limits_is_an_error():
    class Zoom(Ramp):
        def update(self, slope, extra):
            self.ax.set_ylim(0, slope)
            return "zoomed"

    with pytest.raises(ValueError, match="Set them in setup"):
        Zoom().render()


def test_an_error_shows_as_text_and_clears():
    view = View(Ramp())
    view.wanted = {"slope": 0.5, "extra": 2}
    assert view.frame["failed"] and "ArithmeticError: <no>" in view.frame["reading"]
    view.wanted = {"slope": 0.5, "extra": 0}
    assert "failed" not in view.frame and view.frame["reading"] == "slope <i>0.5"
    view.close()


def test_a_view_keeps_the_readers_settings_unless_the_cell_asks_for_another_start():
    first = View(Ramp())
    first.wanted = {"slope": 1, "extra": 1}  # as the page sends 1.0
    left = (first.plan, first.wanted)
    same, other = View(Ramp(), left), View(Ramp(slope=0.123), left)
    assert same.frame["picture"] == Ramp().render(slope=1.0, extra="fill").picture
    assert other.frame["reading"] == "slope <i>0.123"
    assert 0.123 in other.plan["controls"][0]["stops"]
    for view in (first, same, other):
        view.close()


def test_points_and_stairs_beyond_the_axes_get_arrowheads():
    class Strays(Ramp):
        def update(self, slope, extra):
            self.ax.plot([0.5, 0.5, 9, -9, 2, np.nan], [9, -9, 0.5, 0.5, 2, 9], "o")
            self.ax.plot([0, 1], [0, 9])
            self.ax.stairs([0, 1, 7], [-9, 0, 1, 1.5])
            return "strays"

    strays = Strays()
    assert strays.render() == strays.render()
    heads = [line for line in strays.ax.lines if line.get_gid() == "arrowheads"]
    assert [line.get_marker() for line in heads] == ["^", "v", ">", "<", "^"]
    places = np.concatenate([line.get_xydata() for line in heads])
    assert np.allclose(places, [(0.5, 1), (0.5, 0), (1, 0.5), (0, 0.5), (0.75, 1)])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Ramp(slop=1), "no setting 'slop'. Use slope, extra"),
        (lambda: Ramp(slope=2), "from 0 to 1"),
        (lambda: Ramp(slope="high"), "from 0 to 1"),
        (lambda: Ramp(slope=float("nan")), "from 0 to 1"),
        (lambda: Ramp(extra="x"), "Use one of"),
        (lambda: Explorer(), "needs alt"),
        (lambda: Slider("n", 1, 9, value=2.5), "whole number"),
        (lambda: Slider("n", values=[1, 3], value=2), "Use one of"),
        (lambda: Slider("n", 5, 1), "low < high"),
        (lambda: Slider("n", 0, 9, log=True), "low > 0"),
        (lambda: Slider("n", 0, 9, step=0), "positive step"),
        (lambda: Choice("c", ["only"]), "at least two"),
    ],
)
def test_bad_settings_are_explained(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 500), st.integers(1, 500), st.sampled_from([1, 0.1, 1e-7]), st.booleans())
def test_stops_rise_from_end_to_end(start, width, unit, log):
    low, high = start * unit, (start + width) * unit
    values = Slider("x", low, high, log=log).values
    assert (values[0], values[-1]) == (low, high)
    assert np.all(np.diff(values) > 1e-9 * unit)
    assert {type(value) for value in values} == {type(unit)}


def test_stops_are_round_numbers():
    assert Slider("x", -0.3, 0.3, step=0.1).values == (-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3)


def test_a_new_file_is_found_and_a_broken_one_is_named(tmp_path, monkeypatch, capsys):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo/explorers_broken.py").write_text("def half_written(", encoding="utf-8")
    (tmp_path / "demo/explorers.py").write_text(EXAMPLE, encoding="utf-8")
    monkeypatch.setattr(lessons, "FOLDER", tmp_path)
    monkeypatch.setattr(lessons, "__path__", [str(tmp_path)])
    try:
        explore("noisy_decay", rate=2.0, n=5)
        assert capsys.readouterr().out.count("5 measurements, half-life 0.35 h") == 1
        with pytest.raises(
            ValueError, match=r"are: noisy_decay.\ndemo/explorers_broken.py failed to load"
        ):
            explore("noisy")
    finally:
        sys.modules.pop("course_lib.lessons.demo.explorers", None)


def notebook_of(*sources):
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])


def test_running_a_cell_again_leaks_nothing_and_spares_other_cells():
    count = (
        "import gc; from ipywidgets.widgets.widget import _instances; gc.collect()\n"
        "print(len(_instances), sum(type(o) is NoisyDecay for o in gc.get_objects()))"
    )
    two = "display(NoisyDecay(), NoisyDecay(n=5))"
    notebook = notebook_of(EXAMPLE, two, count, two, two, count)
    NotebookClient(notebook, store_widget_state=False).execute()
    first, last = (notebook.cells[i].outputs[0].text for i in (2, 5))
    assert first == last
    assert first.split()[1] == "3"
    assert sum(WIDGET_MIME in output.data for output in notebook.cells[1].outputs) == 2


def test_building_saves_one_picture_and_twice_changes_nothing(tmp_path):
    path = tmp_path / "a lesson.ipynb"
    figure = "import matplotlib.pyplot as plt\nfig, ax = plt.subplots()\n"
    last_value = "from course_lib.plots import as_picture\nas_picture(fig, 'Axes.')"
    printing = "print(1, flush=True)\nprint(2)"
    sources = [EXAMPLE, figure + "cl.show(fig, 'Axes.')", figure + last_value, printing, printing]
    nbformat.write(notebook_of(*sources), path)
    assert build_notebooks([str(path)]) == 0
    saved = path.read_bytes()
    assert build_notebooks([str(tmp_path)]) == 0
    assert path.read_bytes() == saved
    cells = nbformat.reads(saved.decode(), 4).cells
    assert [len(cell.outputs) for cell in cells] == [2, 2, 2, 1, 1]
    assert len({cell.id for cell in cells}) == 5
    assert saved.count(b'"image/png": "iVBOR') == 3
    assert b"jupyter.widget" not in saved


def test_a_failing_notebook_is_left_unchanged(tmp_path):
    path = tmp_path / "broken.ipynb"
    nbformat.write(notebook_of("print(1)", "1 / 0"), path)
    before = path.read_bytes()
    assert build_notebooks([str(path)]) == 1
    assert path.read_bytes() == before


def test_nbval_forgives_other_pixels_but_no_other_digit(tmp_path):
    pixels, digit = tmp_path / "pixels.ipynb", tmp_path / "digit.ipynb"
    nbformat.write(notebook_of(EXAMPLE), pixels)
    build_notebooks([str(pixels)])
    saved = pixels.read_text("utf-8")
    pixels.write_text(saved.replace("iVBOR", "iVBORAAAA"), "utf-8")
    digit.write_text(saved.replace("half-life 0.69", "half-life 0.68"), "utf-8")
    command = [sys.executable, "-m", "pytest", "-q", "-c", "pyproject.toml", pixels, digit]
    report = subprocess.run(command, cwd=MANUAL.parent.parent, capture_output=True).stdout
    assert b"1 failed, 1 passed" in report
    assert report.startswith(b".F")


def test_a_moving_slider_gets_a_draft_and_then_the_sharp_picture():
    async def widths():
        view = View(Ramp())
        view.wanted = view.wanted | {"slope": 0.0}
        draft = Image.open(BytesIO(view.frame["picture"])).width
        await asyncio.sleep(2 * SHARPEN_AFTER_SECONDS)
        assert view.frame["picture"] == Ramp().render(slope=0.0).picture
        return draft, Image.open(BytesIO(view.frame["picture"])).width

    with ThreadPoolExecutor(1) as thread:  # a browser test may have left a loop in this thread
        draft, sharp = thread.submit(asyncio.run, widths()).result()
    assert sharp == 2 * draft
