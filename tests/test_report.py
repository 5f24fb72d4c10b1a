"""A report's numbers against SciPy and statsmodels, its wording, and its files."""

import csv
import re

import numpy as np
import pandas as pd
import pytest
import scipy
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

import course_lib as cl
from course_lib.report import Report, export


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    x = np.tile(np.arange(1.0, 16), 2)
    return pd.DataFrame(
        {
            "x": x,
            "y": 40 - np.repeat([1, 2], 15) * x + rng.normal(0, 1, 30),
            "time": rng.gamma(3, 5, 30),
            "count": rng.poisson(4, 30),
            "strain": np.repeat(["a", "b"], 15),
            "day": np.tile(np.arange(5), 6),
        }
    )


def row(report, quantity, condition=""):
    found = report.results.set_index(["quantity", "condition"]).loc[quantity, condition]
    return found[["estimate", "lower", "upper"]].to_numpy(float)


def test_a_difference_of_slopes_is_welchs_from_two_regressions(table):
    report = Report(table, "curve", "y", x="x", condition="strain", models=["line"])
    a, b = (smf.ols("y ~ x", rows).fit() for _, rows in table.groupby("strain"))
    variances = np.array([a.bse["x"], b.bse["x"]]) ** 2
    df = variances.sum() ** 2 / (variances**2 / 13).sum()
    change = b.params["x"] - a.params["x"]
    expected = [change, *stats.t.interval(0.95, df, change, np.sqrt(variances.sum()))]
    assert row(report, "slope difference", "b - a") == pytest.approx(expected)
    assert "slope ratio" not in set(report.results["quantity"])  # the slopes are negative


def test_a_difference_of_means_is_welchs_and_follows_the_control(table):
    report = Report(table, "measurements", "time", condition="strain", use="normal", control="b")
    a, b = table["time"][:15], table["time"][15:]
    expected = [a.mean() - b.mean(), *stats.ttest_ind(a, b, equal_var=False).confidence_interval()]
    assert row(report, "mean difference", "a - b") == pytest.approx(expected)
    assert "chosen by the analyst from 5 candidates" in str(report.methods())


@pytest.mark.parametrize("model", ["lognormal", "gamma", "weibull", "exponential"])
def test_the_typical_value_is_scipys_mean_or_with_censoring_its_median(table, model):
    report = Report(table, "measurements", "time", models=model)
    assert row(report, "mean")[0] == pytest.approx(report.fit.distribution.mean())
    cut = table.assign(cut=table["time"] > 20, time=table["time"].clip(upper=20))
    report = Report(cut, "measurements", "time", censored="cut", models=model)
    assert row(report, "median")[0] == pytest.approx(report.fit.distribution.median())
    assert f"censored values ({cut['cut'].sum()} of 30)" in str(report.methods())


def test_triplicates_are_not_called_exponential():
    table = pd.DataFrame({"y": [9, 10, 11, 12, 14, 15], "strain": list("aaabbb")})
    report = Report(table, "measurements", "y", condition="strain")
    assert report.ranking.index[0] == "exponential" and report.chosen == "normal"
    assert "chosen by default" in str(report.methods())


def test_paired_fold_changes_get_the_paired_t_interval_of_the_logs():
    control, drug = np.array([100, 310, 52]), np.array([205, 590, 110])
    table = pd.DataFrame({"y": [*control, *drug], "c": list("aaabbb"), "day": [1, 2, 3] * 2})
    options = {"condition": "c", "replicate": "day"}
    assert 'use="lognormal"' in repr(Report(table, "measurements", "y", **options).intervals())
    report = Report(table, "measurements", "y", use="lognormal", **options)
    interval = stats.ttest_rel(np.log(drug), np.log(control)).confidence_interval()
    expected = [stats.gmean(drug / control), *np.exp(interval)]
    assert row(report, "geometric mean ratio", "b / a") == pytest.approx(expected, rel=1e-4)
    assert row(report, "geometric mean", "b")[0] == pytest.approx(stats.gmean(drug))


@pytest.mark.parametrize("unit", [1, 100])
def test_values_normalised_to_the_control_are_refused(unit):
    table = pd.DataFrame({"y": unit * np.array([1, 1, 1, 2.05, 1.9, 2.1]), "c": list("aaabbb")})
    with pytest.raises(cl.DataError, match=f"Every value in a is {unit},.* normalised"):
        Report(table, "measurements", "y", condition="c").intervals()


def test_counts_out_of_trials_get_the_exact_binomial_interval():
    exact = stats.binomtest(7, 20)
    report = Report(pd.DataFrame({"count": [7]}), "counts", "count", trials=20)
    assert row(report, "p") == pytest.approx([exact.statistic, *exact.proportion_ci()])


def test_a_candidate_that_cannot_apply_is_skipped_with_its_reason(table):
    table.loc[4, "time"] = -1
    report = Report(table, "measurements", "time")
    assert list(report.fits) == ["normal"]
    assert "Skipped gamma: 1 of 30 values is negative (row 4)" in repr(report.comparison())
    assert "could not fit lognormal, gamma, weibull and exponential" in str(report.methods())
    with pytest.raises(cl.DataError, match="gamma cannot be fitted. .* negative"):
        Report(table, "measurements", "time", use="gamma").comparison()
    with pytest.raises(cl.DataError, match="raw counts"):
        Report(table, "counts", "time").comparison()


@pytest.mark.parametrize(
    ("question", "options", "message"),
    [
        ("curve", {"x": "X"}, "x='X' is not the name of a column. The columns are 'x', 'y', "),
        ("curve", {}, "needs x"),
        ("counts", {"x": "x"}, "Set x=None"),
        ("curve", {"x": "x", "censored": "day"}, 'censored is for question="measurements"'),
        ("lifetimes", {}, "measurements, counts and curve"),
        ("measurements", {"models": ["poisson"]}, "normal, lognormal"),
        ("measurements", {"models": [np.exp]}, "fit_likelihood"),
        ("curve", {"x": "x", "models": [lambda x, a: a * x]}, "with def"),
        ("measurements", {"use": "line"}, "one of the candidates"),
        ("measurements", {"condition": "strain", "control": "c"}, "conditions: a and b"),
        ("measurements", {"condition": ["strain", "day"]}, "Join several"),
        ("measurements", {"shared": ["sd"]}, "need a condition"),
    ],
)
def test_a_wrong_setting_is_explained_at_once(table, question, options, message):
    with pytest.raises(cl.DataError, match=message):
        Report(table, question, "y", **options)


def test_text_among_numbers_is_reported_with_its_row(tmp_path):
    (tmp_path / "a.csv").write_text("Plate 1\n\nwell,level\nA,1.5\nB,<0.5\nC,2.5\nD,3.5\n")
    with pytest.raises(cl.DataError, match=r"<0.5.*\(row 1\)"):
        Report(cl.read_table(tmp_path / "a.csv"), "measurements", "level", y_label="Level")


def test_the_methods_state_what_was_done(table):
    def bend(x, a=1, b=1):
        """Not the formula."""
        return a - b * np.sqrt(x) ** 3

    table.loc[[2, 3], "x"] = np.nan
    options = {"condition": "strain", "replicate": "day", "shared": ["a"], "sigma": 1.0}
    text = str(Report(table, "curve", "y", x="x", models=[bend], **options).methods())
    for words in [
        "n = 28 values",
        "a (n = 13) and b (n = 15)",
        "left out 2 of the table's 30 rows",
        "rows 2 and 3",
        "the 5 values of day; rows with the same value were treated as paired",
        "(y = a - b * sqrt(x)^3)",
        "taken as known",
        "shared a;",
        "No other model was fitted",
        "Goodness of fit was not tested",
        "t on the replicates' own fits",
        f"SciPy {scipy.__version__}",
    ]:
        assert words in text
    assert "censored" not in text and "AICc" not in text


@pytest.mark.parametrize("curve", [True, False])
def test_awkward_labels_stay_text_everywhere(table, tmp_path, curve):
    x, y, labels = r"$\oops$ <b>x", "=cost in $ or ^^$", ["+$_$<b>", "_@<i>"]
    table = table.assign(strain=np.repeat(labels, 15)).rename(columns={"x": x, "y": y})
    options = {"x": x, "models": "line"} if curve else {"models": "normal"}
    report = Report(table, "curve" if curve else "measurements", y, condition="strain", **options)
    for page in [report.preview(), report.summary(), report.intervals(), report.methods()]:
        html = page._repr_html_()
        assert "mathjax_ignore" in html.partition(">")[0]
        assert "+$_$&lt;b&gt;" in html and "@<i>" not in html and "<b>x" not in html
    for picture in [report.plot_data(), report.plot_candidates(), report.figure()]:
        assert picture._repr_png_()  # drawing would fail on these as mathematics
    legend = report.figure().figure.axes[0].get_legend()
    assert [text.get_text().replace("\\", "") for text in legend.get_texts()] == labels

    saved = pd.read_csv(report.save(tmp_path / "a")[2])
    assert set(saved["y"]) == {f"'{y}"} and saved["condition"][0] == f"'{labels[0]}"
    assert saved["estimate"].to_numpy() == pytest.approx(report.results["estimate"].to_numpy())
    assert (saved["estimate"] < 0).any()


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text('=+-@ \t\r\n",a1µ', min_size=1), st.floats(allow_nan=False))
def test_no_csv_cell_is_a_formula(label, number):
    data = export.csv_bytes(pd.DataFrame({"c": [label], "lower": [number], "upper": [1.0]}))
    _, (text, lower, _) = csv.reader(data.decode("utf-8-sig").splitlines(keepends=True))
    assert text.removeprefix("'") == label and not re.match(r"\s*[=+@-]", text)
    assert lower == "no limit" if np.isinf(number) else float(lower) == number


def test_saving_never_replaces_a_file_and_keeps_a_set_together(table, tmp_path):
    report = Report(table, "counts", "count")
    (tmp_path / "run_02_results.csv").write_text("mine")
    first = {path: path.read_bytes() for path in report.save(tmp_path / "run")}
    pdf, png, *_ = second = report.save(tmp_path / "run")
    assert {path.name[:6] for path in second} == {"run_03"}
    assert all(path.read_bytes() == content for path, content in first.items())
    assert [path.read_text() for path in tmp_path.glob("run_02*")] == ["mine"]
    assert b"/FontFile2" in pdf.read_bytes()  # embedded TrueType
    with Image.open(png) as image:
        assert image.width / image.info["dpi"][0] * 25.4 == pytest.approx(89, abs=0.1)
    with pytest.raises(cl.DataError, match="Nothing was saved"):
        report.save(pdf / "inside a file")


def test_many_rows_are_all_fitted_but_not_all_drawn(tmp_path):
    rng = np.random.default_rng(1)
    x = rng.random(100_000)
    table = pd.DataFrame({"x": x, "y": x + rng.normal(size=len(x))})
    report = Report(table, "curve", "y", x="x", models="line")
    assert row(report, "slope")[0] == pytest.approx(stats.linregress(x, table["y"]).slope)
    assert all(path.stat().st_size < 1e6 for path in report.save(tmp_path / "big"))
    assert "all were fitted" in str(report.methods()) and "not tested" in report.verdict
    assert max(len(line.get_xdata()) for line in report.plot_data().figure.axes[0].lines) < 6000
