"""The course style, pictures with alt text, and the two figure kinds."""

from base64 import b64decode
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image
from scipy import stats

import course_lib as cl
from course_lib.plots import as_picture


@pytest.fixture
def outputs(monkeypatch):
    """The data and metadata of each output that a picture sends to the notebook."""
    sent = []
    monkeypatch.setattr(
        "course_lib.plots.picture.display",
        lambda data, raw, metadata=None: sent.append((data, metadata)),
    )
    return sent


def test_alt_text_stays_text(outputs):
    alt = "Rate < 2 & \"size\" > 'one' <script>"
    as_picture(Figure(), alt)._ipython_display_()
    (_, metadata), (description, _) = outputs
    assert metadata["image/png"]["alt"] == alt
    assert BeautifulSoup(description["text/html"], "html.parser").text == alt


def test_a_picture_is_sharp_small_faithful_and_on_white(outputs):
    cl.use_style()
    figure = Figure()
    figure.subplots().hist(np.random.default_rng(1).normal(size=500), bins=30, alpha=0.6)
    picture = as_picture(figure, "A histogram.")
    picture._ipython_display_()
    data, metadata = outputs[0]
    image = Image.open(BytesIO(b64decode(data["image/png"]))).convert("RGBA")
    assert (metadata["image/png"]["width"], image.size) == (800, (1600, 720))
    assert image.getpixel((0, 0)) == (255, 255, 255, 255)
    assert len(data["image/png"]) < 40_000
    exact = BytesIO()
    picture.savefig(exact, format="png")
    assert np.abs(np.asarray(image, dtype=float) - np.asarray(Image.open(exact))).mean() < 1


def test_show_displays_once_and_closes_the_figure(capsys):
    figure, _ = plt.subplots()
    assert cl.show(figure, "Empty\n    axes.") is None
    assert capsys.readouterr().out == "Figure: Empty axes.\n"
    assert not plt.fignum_exists(figure.number)


def test_show_explains_bad_arguments():
    with pytest.raises(ValueError, match="alt text is missing"):
        cl.show(Figure(), " ")
    with pytest.raises(TypeError, match="not Axes"):
        cl.show(Figure().subplots(), "Axes.")


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.integers(-3, 12), min_size=1), st.booleans())
def test_bars_are_centred_on_the_counted_numbers(values, density):
    ax = Figure().subplots()
    bars = cl.plot_counts(ax, values, density=density)
    drawn = {round(bar.get_center()[0], 9): bar.get_height() for bar in bars}
    total = len(values) if density else 1
    assert drawn == pytest.approx({value: values.count(value) / total for value in values})
    assert all(tick == round(tick) for tick in ax.get_xticks())


def test_the_ecdf_agrees_with_scipy():
    values = np.random.default_rng(2).poisson(5, 40)
    line = cl.plot_ecdf(Figure().subplots(), values, c="red")
    reference = stats.ecdf(values).cdf
    assert line.get_drawstyle() == "steps-post"
    tops = dict(line.get_xydata())
    assert tops == pytest.approx(
        dict(zip(reference.quantiles, reference.probabilities, strict=True))
    )


@pytest.mark.parametrize(
    ("plot", "values", "message"),
    [
        (cl.plot_counts, [1, 2.5], "position 1 holds 2.5"),
        (cl.plot_counts, [], "one column"),
        (cl.plot_ecdf, [[1, 2], [3, 4]], "one column"),
        (cl.plot_ecdf, [1, np.nan, 3], "1 of 3 values are missing"),
    ],
)
def test_bad_values_are_explained(plot, values, message):
    with pytest.raises(cl.DataError, match=message):
        plot(Figure().subplots(), values)
