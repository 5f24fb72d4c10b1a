"""Missing, impossible and oddly stored data."""

import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import course_lib as cl

X, Y = [1, 2, 3, 4, 5], [2.1, 3.9, 6.2, 7.8, 10.0]
fit = cl.fit_distribution


def ramp(x, a):
    return a * x


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit("gamma", [3, 0, 5, 0]), r"2 of 4 values are zero \(rows 1 and 3\)"),
        (lambda: fit("weibull", pd.Series([3, -1], ["a", "b"])), r"negative \(row b\)"),
        (lambda: fit("poisson", [1, 2.5]), "whole number"),
        (lambda: fit("binomial", [3, 12], trials=10), "more than the number of trials"),
        (lambda: fit("binomial", [3]), "trials"),
        (lambda: fit("normal", [1, "<0.5", 3]), r"'<0.5', not a number \(row 1\)"),
        (lambda: fit("normal", [1, np.inf, 3]), "infinite"),
        (lambda: fit("normal", [7, 7, 7]), "identical"),
        (lambda: fit("normal", [None, np.nan]), "Every row"),
        (lambda: fit("normal", []), "0 rows"),
        (lambda: fit("normal", "length"), "must be a column"),
        (lambda: fit("normal", np.ones((3, 2))), "one column"),
        (lambda: fit("normal", pd.date_range("2020", periods=3)), "time elapsed"),
        (lambda: fit("normal", Y, groups=["a"] * 5), "single replicate"),
        (lambda: fit("normal", Y, shared=["sd"]), "needs by"),
        (lambda: fit("weibull", [5, 6], censored=[True, True]), "All 2 values are censored"),
        (lambda: fit("weibull", [5, 6, 7], censored=[0, 1, 2]), "not True or False"),
        (lambda: fit("poisson", [5, 6], censored=[False, True]), "not to counts"),
        (lambda: fit("gaussian", Y), "There are binomial, poisson"),
        (lambda: fit("normal", Y).confint(95), "such as 0.95"),
        (lambda: fit("normal", Y).derive(lambda mu: mu), "has mean and sd"),
        (lambda: fit("normal", Y).bootstrap(method="residuals"), "Only lines and curves"),
        (lambda: cl.fit_line(X, Y[1:]), "x has 5 rows but y has 4"),
        (lambda: cl.fit_line([2] * 5, Y), "x values are the same"),
        (lambda: cl.fit_line(X[:2], Y[:2]), "too few"),
        (lambda: cl.fit_line(X, Y, sigma=[1, 0, 1, 1, 1]), r"sigma values is zero.*row 1"),
        (lambda: cl.fit_curve("power_law", [-1, 1, 2, 3, 4], Y), "not its logarithm"),
        (
            lambda: cl.fit_curve("exponential_decay", np.add(X, 1e9), [9, 5, 3, 2.1, 1.4]),
            "since the start",
        ),
        (lambda: cl.fit_curve(ramp, X, Y, {"b": 1}), "model's parameters, a"),
        (lambda: cl.fit_curve(ramp, X, Y, {"a": -1}, {"a": (0, None)}), "from 0 to inf"),
        (lambda: cl.fit_curve(ramp, X, Y, bounds={"a": (2, 1)}), "lower < upper"),
        (lambda: cl.fit_curve(lambda x, a: a * np.log(x - 1), X, Y), r"compute \(row 0\)"),
        (lambda: cl.fit_likelihood(lambda v, m: np.sum(-((v - m) ** 2)), Y, [1]), "their sum"),
        (
            lambda: cl.fit_likelihood(lambda v, m, s: -stats.norm.logpdf(v, m, s), Y, [1, 1]),
            "no minus sign",
        ),
    ],
)
def test_impossible_data_are_refused_with_the_cause(call, message):
    with pytest.raises(cl.DataError, match=message):
        call()


@pytest.mark.parametrize(
    "values",
    [
        [1, None, 4, 7],
        ["1", " ", "4 ", "7"],
        pd.Series([1, pd.NA, 4, 7], dtype="Int8"),
        pd.DataFrame({"a": [1, np.nan, 4, 7]}),
        np.ma.masked_equal([1, 99, 4, 7], 99),
    ],
)
def test_a_missing_value_is_dropped_and_noted(values):
    result = fit("Normal", values)
    assert (result.n, result.params["mean"]) == (3, 4)
    assert "1 of 4 rows (row 1)" in result.notes[0]


def test_missing_values_are_dropped_by_whole_rows():
    result = cl.fit_line([*X, np.nan, 9], [*Y, 4, None])
    assert result.params.equals(cl.fit_line(X, Y).params)
    assert list(result.residuals.index) == [0, 1, 2, 3, 4]


def test_a_bad_cell_is_reported_with_its_value_and_row_label(tmp_path):
    path = tmp_path / "assay.csv"
    path.write_text("Assay of 3 May\n\ndose,signal\n1,2.5\n\n2,<0.5\n3,4.5\n")
    with pytest.raises(cl.DataError, match=r"'<0.5'.*\(row 1 of the table, not the file\)"):
        fit("normal", cl.read_table(path)["signal"])


def test_later_edits_to_the_data_do_not_change_a_fit():
    y = np.array(Y)
    result = cl.fit_line(X, y)
    y[:] = 0
    assert result.confint().equals(cl.fit_line(X, Y).confint())


def test_labels_stay_text():
    result = fit("poisson", [1, 2, 3, 4], by=["<b>$a", "<b>$a", "$x^{$", "$x^{$"])
    assert "<b>$a" not in result._repr_html_() and "&lt;b&gt;$a" in result._repr_html_()
    assert result.plot()._repr_png_()  # typesetting $x^{$ would raise


@pytest.mark.parametrize(
    ("make", "panels"),
    [
        (lambda: fit("gamma", Y), 2),
        (lambda: fit("weibull", Y, censored=[0, 0, 1, 0, 1]), 2),
        (lambda: fit("binomial", X, trials=[5, 6, 7, 8, 9]), 2),
        (lambda: fit("negative_binomial", [0, 0, 0]), 2),
        (lambda: cl.fit_likelihood(lambda v, s: stats.rayleigh.logpdf(v, 0, s), Y, [1]), 2),
        (lambda: cl.fit_line(X, Y, sigma=0.2), 3),
        (lambda: cl.fit_curve("dose_response", [0, 1, 3, 10, 30], Y), 3),
    ],
)
def test_every_kind_of_fit_draws_labelled_panels(make, panels):
    picture = make().plot()
    assert len(picture.figure.axes) == panels
    assert all(ax.get_xlabel() and ax.get_ylabel() and ax.lines for ax in picture.figure.axes)
    assert picture.alt.startswith("The data and the fit of") and picture._repr_png_()


def test_fitting_needs_no_plots_or_widgets():
    code = (
        "import sys, course_lib as cl; print(cl.fit_line([1, 2, 3], [2, 4, 7])); "
        "sys.exit('matplotlib' in sys.modules or 'ipywidgets' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize("call", [cl.fit_curve, cl.fit_line, cl.fit_likelihood, fit])
def test_the_signature_that_shift_tab_shows_has_no_type_hints(call):
    assert ":" not in str(inspect.signature(call)) and "Examples" in call.__doc__
