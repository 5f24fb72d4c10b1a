"""What must hold for every explorer of every lesson, at the ends and corners of its controls."""

import gc
import re
import weakref
from itertools import product

import numpy as np
import pytest
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, StepPatch

from course_lib.explorers import Choice, Slider, find_explorers
from course_lib.explorers.view import View
from course_lib.plots import course_style

EXPLORERS, PROBLEMS = find_explorers()
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module", params=sorted(EXPLORERS))
def explorer(request):
    return EXPLORERS[request.param]()


def ends(control):
    return (
        control.values if isinstance(control, Choice) else control.values[:1] + control.values[-1:]
    )


def corners(explorer):
    names = [control.name for control in explorer.controls]
    return [dict(zip(names, v, strict=True)) for v in product(*map(ends, explorer.controls))]


def checked(explorer, **settings):
    frame = explorer.render(**settings)
    assert 0 < len(frame.reading) <= 200 and "\n" not in frame.reading, settings
    assert not re.search(r"\b(nan|inf)\b|np\.float", frame.reading), (settings, frame.reading)
    return frame


def test_every_lesson_file_loads_and_names_are_unique():
    assert PROBLEMS == []


def test_each_control_visibly_changes_the_starting_picture(explorer):
    start = np.asarray(explorer.snapshot()[0].convert("L"), dtype=int)
    for control in explorer.controls:
        for value in set(ends(control)) - {control.value}:
            moved = np.asarray(explorer.snapshot(**{control.name: value})[0].convert("L"))
            changed = np.sum(np.abs(moved - start) > 25)
            assert changed > 400, f"{control.name} = {value} changes only {changed} pixels"


def test_each_control_can_change_the_reading(explorer):
    for control in explorer.controls:
        assert any(
            len({checked(explorer, **base | {control.name: v}).reading for v in ends(control)}) > 1
            for base in [{}, *corners(explorer)]
        ), control.name


def extremes(explorer):
    """The start, each end alone, every corner, and some settings in between."""
    rng, controls = np.random.default_rng(0), explorer.controls
    alone = [{control.name: value} for control in controls for value in ends(control)]
    between = [{c.name: c.values[rng.integers(len(c.values))] for c in controls} for _ in range(20)]
    return [{}, *alone, *corners(explorer), *between]


def out_of_sight(artist):
    """Whether part of a point, bar, band or interval is beyond the axes. A curve may leave them."""
    if isinstance(artist, StepPatch):
        heights, edges, _ = artist.get_data()
        paths = [np.c_[(edges[1:] + edges[:-1]) / 2, heights][heights != 0]]
    elif isinstance(artist, Line2D | Patch):
        paths = [artist.get_path().vertices]
    else:
        paths = [path.vertices for path in getattr(artist, "get_paths", list)()]
    box = artist.axes.bbox.padded(1)
    filled = isinstance(artist, Patch | PolyCollection)
    marked = isinstance(artist, Line2D) and artist.get_marker() != "None"
    for path in paths:
        pixels = artist.get_transform().transform(path)
        beyond = ((pixels < box.min) | (pixels > box.max)).any(axis=1)
        if not (filled or marked):  # an interval is a stroke that runs along an axis
            beyond = (beyond[1:] | beyond[:-1]) & (np.diff(path, axis=0) == 0).any(axis=1)
        if beyond.any():
            return True
    return False


def test_no_mark_runs_off_the_axes_without_an_arrowhead(explorer):
    for setting in extremes(explorer):
        checked(explorer, **setting)
        passing = explorer._painter._passing()
        pointed = {artist.axes for artist in passing if artist.get_gid() == "arrowheads"}
        for artist in explorer._painter.moving + passing:
            if artist.axes not in {None, *pointed}:
                assert not out_of_sight(artist), (setting, artist)


def test_no_histogram_leaves_values_out(explorer, monkeypatch):
    histogram = np.histogram

    def whole(values, edges):
        counts, edges = histogram(values, edges)
        assert counts.sum() == len(values), (setting, min(values), max(values))
        return counts, edges

    monkeypatch.setattr(np, "histogram", whole)
    for setting in extremes(explorer):
        explorer._restart_rng("update")
        explorer.update(**explorer.start | setting)


def test_settings_between_the_ends_draw(explorer):
    for control in explorer.controls:
        values = [control.values[1], control.values[-2]]
        if isinstance(control, Slider) and not control.listed and isinstance(control.value, float):
            values.append(0.999 * control.values[0] + 0.001 * control.values[1])  # as if typed
        for value in values:
            checked(explorer, **{control.name: value})


def test_a_corner_gives_one_picture_whatever_came_before(explorer):
    settings = [{}, *corners(explorer)]
    forwards = [checked(explorer, **setting) for setting in settings]
    twin = type(explorer)()
    for setting, frame in reversed(list(zip(settings, forwards, strict=True))):
        assert twin.render(**setting) == frame, setting


def test_update_changes_only_artists_that_setup_returned(explorer):
    with course_style():
        explorer._painter.draw_background()
    for setting in (corners(explorer)[0], corners(explorer)[-1]):
        before = np.array(explorer._painter.background)
        explorer.render(**setting)
        with course_style():
            explorer._painter.draw_background()
        unchanged = np.array_equal(explorer._painter.background, before)
        assert unchanged, f"at {setting}, update changed an artist that setup did not return"


def test_widgets_follow_reset_and_leave_a_twin_alone(explorer):
    view, twin = View(explorer), View(type(explorer)())
    start = view.frame
    view.wanted = {
        c.name: len(c.values) - 1 if isinstance(c, Choice) else c.values[-1]
        for c in explorer.controls
    }
    assert view.frame["picture"] == explorer.render(**corners(explorer)[-1]).picture
    assert twin.frame == start
    assert twin.explorer.render().picture == start["picture"]
    view.wanted = {control["name"]: control["start"] for control in view.plan["controls"]}
    assert view.frame == start

    figure = weakref.ref(twin.explorer.figure)
    view.close()
    twin.close()
    del twin
    gc.collect()
    assert figure() is None, "something outside the explorer keeps its figure alive"


def test_axes_are_labelled_and_no_text_is_cut_off(explorer):
    explorer.render()
    figure = explorer.figure
    assert any(ax.get_xlabel() for ax in figure.axes)
    frame = figure.bbox.padded(2)
    for ax in filter(lambda ax: ax.axison, figure.axes):
        for part in (ax.title, ax.xaxis.label, ax.yaxis.label, ax.get_legend()):
            if part is not None and getattr(part, "get_text", lambda: True)():
                box = part.get_window_extent()
                assert frame.contains(*box.min) and frame.contains(*box.max), part
