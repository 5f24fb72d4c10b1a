"""What `fit.plot()` and a report's figure draw, and that their words can be read."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import course_lib as cl

X = np.linspace(1, 20, 20)
NOISE = np.random.default_rng(0).normal(size=20)


def marks(ax, marker):
    return np.vstack([line.get_xydata() for line in ax.lines if line.get_marker() == marker])


def curves(ax):
    return [line for line in ax.lines if line.get_marker() == "None"]


@pytest.mark.parametrize(("noise", "size"), [("binomial", "trials"), ("poisson", "exposure")])
def test_counts_are_drawn_as_fractions_or_rates_with_no_qq_plot(noise, size):
    out_of = pd.Series(np.tile([20, 200], 10), name="n")
    y = (out_of * X / (X + 5) + NOISE).round().rename("dead")
    fit = cl.fit_curve("michaelis_menten", X, y, noise=noise, **{size: out_of})
    main, _ = fit.plot().figure.axes
    assert marks(main, "o")[:, 1] == pytest.approx(y / out_of)
    assert main.get_ylabel() == "dead / n"


def test_lognormal_noise_gets_a_log_axis_and_residuals_of_the_logs():
    y = 3 * X**2 * np.exp(NOISE / 5)
    main, along, _ = cl.fit_curve("power_law", X, y, noise="lognormal").plot().figure.axes
    logs = np.log(y) - np.polyval(np.polyfit(np.log(X), np.log(y), 1), np.log(X))
    assert main.get_yscale() == "log"
    assert np.corrcoef(marks(along, "o")[:, 1], logs)[0, 1] > 0.99


def test_limits_are_triangles_that_point_beyond():
    y = X + NOISE
    fit = cl.fit_line(X, y.clip(4, 17), below=y < 4, censored=y > 17)
    main, _ = fit.plot().figure.axes
    assert marks(main, "v")[:, 0] == pytest.approx(X[y < 4])
    assert marks(main, "^")[:, 0] == pytest.approx(X[y > 17])


def test_the_staircase_of_values_below_different_limits_is_scipys_from_the_top():
    below = np.arange(20) % 3 == 1
    steps = cl.fit_distribution("gamma", X, below=below).plot().figure.axes[0].lines[0]
    mirror = stats.ecdf(stats.CensoredData.right_censored(-X, below)).sf
    x, y = steps.get_xydata()[1:].T
    assert y == pytest.approx(mirror.evaluate(-x - 0.01))


def test_each_replicate_has_its_own_line():
    x, day = np.tile(X, 3), np.repeat([1, 2, 3], 20)
    y = day * x + np.tile(NOISE, 3)
    lines = curves(cl.fit_line(x, y, groups=day).plot().figure.axes[0])
    slopes = [np.polyfit(*line.get_data(), 1)[0] for line in lines]
    assert slopes == pytest.approx(np.array([1, 2, 3, 2]) + np.polyfit(X, NOISE, 1)[0])


def test_the_axis_does_not_depend_on_a_functions_name():
    def line(x, a=1, b=1):
        return a + b * np.log(x)

    x = np.geomspace(0.01, 100, 20)
    assert cl.fit_curve(line, x, X + NOISE).plot().figure.axes[0].get_xscale() == "log"
    assert cl.fit_line(x, X + NOISE).plot().figure.axes[0].get_xscale() == "linear"


def test_a_model_known_only_at_the_data_is_drawn_there():
    x, other = X.repeat(2), np.tile([0, 1], 20)
    fit = cl.fit_curve(lambda x, a, b: a * x + b * other, x, x + 5 * other + NOISE.repeat(2))
    picture = fit.plot()
    assert marks(picture.figure.axes[0], "_")[:, 1] == pytest.approx(fit.fitted)
    assert "Band" not in picture.alt


def conditions(count, x=X, **options):
    names = [f"compound {i}" for i in range(count)]
    y = np.concatenate([X + i + NOISE for i in range(count)]) + 5
    table = pd.DataFrame({"x": np.tile(x, count), "y": y, "c": np.repeat(names, 20)})
    options = {"x": "x", "models": "line"} | options
    question = "curve" if options["x"] else "measurements"
    figure = cl.Report(table, question, "y", condition="c", **options).figure().figure
    figure.draw_without_rendering()
    return figure, names


def apart(artists):
    boxes = [artist.get_window_extent() for artist in artists]
    return not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_sixteen_conditions_look_different_and_are_all_named_clear_of_the_data():
    figure, names = conditions(16, y_label="A very long label with its units " * 3)
    (legend,), (ax,) = figure.legends, figure.axes
    assert [text.get_text() for text in legend.get_texts()] == names
    assert len({(key.get_color(), key.get_marker()) for key in legend.legend_handles}) == 16
    assert apart([legend, ax])
    for part in (legend, ax.yaxis.label):
        assert all(figure.bbox.contains(*corner) for corner in part.get_window_extent().corners())


def test_a_plate_gets_a_named_panel_for_each_condition():
    figure, names = conditions(96)
    texts = figure.axes[0].texts
    assert [" ".join(text.get_text().split()) for text in texts] == names and apart(texts)
    tiles = np.floor(marks(figure.axes[0], "o"))
    assert np.unique(tiles, axis=0, return_counts=True)[1].tolist() == [20] * 96


@pytest.mark.parametrize("ends", [(110, 190), (2, 9), (0.3, 40), (1e-12, 1e-3), (1000, 1e7)])
@pytest.mark.parametrize("zero", [False, True])
def test_log_ticks_are_enough_and_apart(ends, zero):
    x = np.r_[0 if zero else ends[0], np.geomspace(*ends, 19)]
    ax = conditions(1, x, models="dose_response")[0].axes[0]
    assert len(ax.get_xticklabels()) >= 3 and apart(ax.get_xticklabels())


def test_conditions_are_compared_with_every_point_the_replicates_means_and_the_interval():
    table = pd.DataFrame(
        {"y": X + NOISE, "c": np.repeat(["a", "b"], 10), "dish": np.arange(20) // 2}
    )
    report = cl.Report(table, "measurements", "y", condition="c", replicate="dish", use="normal")
    ax, means = report.figure().figure.axes[0], table.groupby("dish")["y"].mean()
    assert marks(ax, "o")[:, 1] == pytest.approx(table["y"])
    assert marks(ax, "D")[:, 1] == pytest.approx(means)
    bar = ax.collections[-1].get_segments()[0][:, 1]
    assert bar == pytest.approx(stats.ttest_1samp(means[:5], 0).confidence_interval())
