"""A report's numbers against SciPy and statsmodels, its wording, and its files."""

import csv
import re

import numpy as np
import pandas as pd
import pytest
import scipy
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

import course_lib as cl
from course_lib.report import Report, estimates, export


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
    assert "chosen by the analyst, from 5 candidates" in str(report.methods())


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
    assert "could not fit lognormal, gamma, Weibull and exponential" in str(report.methods())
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
        ("counts", {"censored": "day"}, 'censored is for question="measurements" or "curve"'),
        ("counts", {"noise": "poisson"}, "Counts against x are a curve"),
        ("curve", {"x": "x", "unknowns": "strain"}, "No row is an unknown"),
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
    with pytest.raises(cl.DataError, match=r"<0.5.*\(row 1 of the table\)"):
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
    figure = report.figure().figure
    texts = figure.legends[0].get_texts() if curve else figure.axes[0].get_xticklabels()
    assert [text.get_text().replace("\\", "") for text in texts] == labels

    saved = pd.read_csv(report.save(tmp_path / "a")[2])
    assert set(saved["y"]) == {f"'{y}"} and saved["condition"][0] == f"'{labels[0]}"
    assert saved["estimate"].to_numpy() == pytest.approx(report.results["estimate"], rel=0.005)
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


def test_colonies_in_triplicate_are_judged_by_their_own_scatter():
    table = pd.DataFrame({"n": [152, 201, 118, 187, 240, 165], "drug": list("aaabbb")})
    report = Report(table, "counts", "n", condition="drug")
    glm = smf.glm("n ~ drug", table, family=sm.families.Poisson()).fit(scale="X2", use_t=True)
    expected = np.exp([glm.params.iloc[1], *glm.conf_int().iloc[1]])
    assert row(report, "mean ratio", "b / a") == pytest.approx(expected, rel=0.05)
    assert "found evidence of misfit" in report.verdict and "widened" in report.verdict


@pytest.mark.parametrize("activity", [5, 1])
def test_a_weak_mutants_difference_is_saved_with_both_limits(tmp_path, activity):
    rng, x = np.random.default_rng(2), np.tile([1.0, 2, 5, 10, 20, 50, 100], 4)
    top = np.repeat([100, activity], 14)
    y = top * (x / (8 + x) + rng.normal(0, 0.02, 28))
    table = pd.DataFrame({"x": x, "y": y, "c": np.repeat(["wt", "mut"], 14)})
    report = Report(table, "curve", "y", x="x", condition="c", models="michaelis_menten")
    saved = pd.read_csv(report.save(tmp_path / "a")[2], index_col="quantity").loc["Vmax difference"]
    assert activity - 106 < saved["lower"] < activity - 100 < saved["upper"] < activity - 94
    assert len(str(saved["estimate"])) <= 6


def test_dead_out_of_total_is_logistic_regression_on_the_log_dose():
    table = pd.DataFrame({"dose": [1, 2, 4, 8, 16], "dead": [1, 4, 9, 13, 18]})
    options = {"models": "dose_response", "fixed": {"bottom": 0, "top": 1}, "trials": 20}
    report = Report(table, "curve", "dead", x="dose", y_label="Fraction dead", **options)
    a, b = smf.glm("I(dead / 20) ~ np.log(dose)", table, family=sm.families.Binomial()).fit().params
    assert [row(report, "ec50")[0], row(report, "hill")[0]] == pytest.approx([np.exp(-a / b), b])
    assert "binomial noise. We held bottom at 0 and top at 1" in str(report.methods())
    assert report.figure().figure.axes[0].get_ylabel() == "Fraction dead"


def test_counts_with_an_exposure_are_rates(table):
    report = Report(table, "counts", "count", exposure="time", models="poisson")
    assert row(report, "mean")[0] == pytest.approx(table["count"].sum() / table["time"].sum())
    report = Report(table, "curve", "count", x="x", exposure="time", models="power_law")
    glm = smf.glm("count ~ np.log(x)", table, family=sm.families.Poisson(), exposure=table["time"])
    assert row(report, "exponent")[0] == pytest.approx(glm.fit().params.iloc[1], rel=1e-4)


def test_unknowns_get_fiellers_interval_for_the_mean_of_their_readings():
    x, y = np.arange(1.0, 7), np.array([2.1, 3.9, 6.2, 7.8, 10.0, 12.3])
    samples = pd.DataFrame({"y": [5, 30, 5.4], "name": ["a", "far", "a"]})
    table = pd.concat([pd.DataFrame({"x": x, "y": y, "name": "standard"}), samples])
    report = Report(table, "curve", "y", x="x", models="line", unknowns="name")
    ols, found = sm.OLS(y, sm.add_constant(x)).fit(), row(report, "x", "a")
    at = ols.get_prediction(sm.add_constant(found))
    t = (at.predicted_mean - 5.2) / np.sqrt(at.se_mean**2 + ols.scale / 2)
    assert t == pytest.approx(stats.t.ppf([0.5, 0.025, 0.975], 4), abs=1e-4)
    assert "beyond the standards" in repr(report.intervals())
    assert report.fit.n == 6 and "left out" not in str(report.methods()).lower()


def test_limits_typed_in_the_readings_lead_to_censored_and_below():
    measured = [1.5, 2.5, 7, 12, 30, 3.1]
    table = pd.DataFrame({"y": [*measured, "<0,5", "< 1", ">100"]})
    with pytest.raises(cl.DataError, match='set censored=">"'):
        Report(table, "measurements", "y")
    with pytest.raises(cl.DataError, match='set below="<"'):
        Report(table, "measurements", "y", censored=">")
    report = Report(table, "measurements", "y", censored=">", below="<", use="lognormal")
    logs = stats.CensoredData(np.log(measured), left=np.log([0.5, 1]), right=np.log([100]))
    assert row(report, "median")[0] == pytest.approx(np.exp(stats.norm.fit(logs)[0]), rel=1e-3)
    assert report.summary().table.loc["all", ["censored", "below"]].tolist() == [1, 2]
    with pytest.raises(cl.DataError, match="thousands"):
        Report(table.replace(">100", ">1,000"), "measurements", "y", censored=">", below="<")


def test_the_advice_for_a_column_of_words_works(table):
    table["status"] = ["alive"] * 4 + ["dead"] * 26
    with pytest.raises(cl.DataError) as error:
        Report(table, "measurements", "time", censored="status")
    code, column = re.search(r'put (.*) above .* censored="(.*)"', str(error.value)).groups()
    exec(code, {"table": table})
    assert "(4 of 30)" in repr(Report(table, "measurements", "time", censored=column).summary())


@pytest.mark.parametrize("yes", ["Yes ", 1, True])
def test_blanks_mean_no_only_where_no_was_never_typed(table, yes):
    table["lost"] = [yes] * 4 + [None] * 26
    fit = Report(table, "measurements", "time", censored="lost", models="gamma").fit
    assert (fit.n, fit.data["censored"].sum()) == (30, 4)
    table["lost"] = [yes] * 4 + ["no"] + [None] * 25
    with pytest.raises(cl.DataError, match="25 of 30"):
        Report(table, "measurements", "time", censored="lost")


def noisy(x, curve, sd, seed):
    return pd.DataFrame({"x": x, "y": curve + np.random.default_rng(seed).normal(0, sd, len(x))})


@pytest.mark.parametrize("seed", range(3))
def test_growth_above_a_blank_is_never_given_an_ec50(seed):
    hours = np.linspace(0, 24, 25)
    table = noisy(hours, 0.2 + 1 / (1 + np.exp(5 - hours / 2)), 0.02, seed)
    report = Report(table, "curve", "y", x="x")
    assert report.ranking.index[0] == "dose_response"
    assert repr(report.comparison()).startswith("No model to report")
    with pytest.raises(cl.DataError, match="Name the curve"):
        report.methods()
    named = Report(table, "curve", "y", x="x", use="logistic_growth")
    assert "dose_response fits clearly better" in repr(named.comparison())


def test_a_listed_curve_gives_way_only_to_a_clear_and_sensible_rival():
    x = np.repeat([1.0, 2, 5, 10, 20, 50, 100], 2)
    table = noisy(x, 50 * x / (8 + x), 2.5, 3)

    def report(*models):
        return Report(table, "curve", "y", x="x", models=models)

    for pair in [
        ("michaelis_menten", "exponential_decay"),
        ("exponential_decay", "michaelis_menten"),
    ]:
        assert report(*pair).ranking["dAICc"].max() < 4 and report(*pair).chosen == pair[0]
    assert report("line", "michaelis_menten").chosen == "michaelis_menten"
    table = noisy(x, 100 + 20 * np.log(x), 1, 0)  # no plateau in sight
    with pytest.raises(cl.DataError, match="no limit or make no sense"):
        report("line", "dose_response").intervals()


def test_every_saved_file_names_its_source_and_the_methods_the_skipped_rows(tmp_path):
    values = pd.DataFrame({"n": [3, 5, 99, 98, 4, 6, 97, 2]})
    values.to_excel(tmp_path / "assay.xlsx", sheet_name="Day 2", index=False)
    table = cl.read_table(tmp_path / "assay.xlsx", skip_rows=[4, 5, 8])
    paths = Report(table, "counts", "n").save(tmp_path / "a")
    assert all(b"assay.xlsx" in (text := p.read_bytes()) and b"Day 2" in text for p in paths)
    assert "rows 4 to 5 and 8 of the file" in paths[3].read_text("utf-8")


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6), st.integers(-12, 6))
def test_rounding_moves_nothing_by_much_of_the_interval(centre, half, power):
    values = np.array([centre, centre - half, centre + 3 * half]) * 10.0**power
    rounded = estimates.rounded(pd.DataFrame([values], columns=estimates.NUMBERS)).to_numpy()[0]
    assert np.abs(rounded - values).max() <= 0.051 * half * 10.0**power
    assert (rounded != 0)[np.abs(values) > 1e-9 * half * 10.0**power].all()


def test_an_infinite_estimate_is_shown_without_a_warning():
    report = Report(pd.DataFrame({"n": [4, 5, 5, 6]}), "counts", "n", use="negative_binomial")
    assert report.intervals().table.loc["size", "estimate"] == "inf"
