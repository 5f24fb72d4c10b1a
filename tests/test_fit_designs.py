"""Replicates, conditions and plates: the intervals that a textbook would give for each design."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats

import course_lib as cl

R = np.random.default_rng
X = np.repeat([1.0, 2, 5, 10, 20, 50], 2)


def saturating(x, Vmax, Km):
    return Vmax * x / (Km + x)


def limits(table):
    return np.asarray(table[["lower", "upper"]], float).ravel()


def codes(fit):
    return [note.code for note in fit.notes]


def t_limits(values):
    return np.array(stats.ttest_1samp(values, 0).confidence_interval())


def runs(count, seed=0):
    """Curves that differ from run to run, and each run's own estimates by SciPy."""
    rng = R(seed)
    y = rng.normal(saturating(X, *rng.lognormal([[2.5], [1.5]], 0.3, (2, count))[..., None]), 0.2)
    own = np.array([optimize.curve_fit(saturating, X, row, [10, 5])[0] for row in y])
    return np.tile(X, count), y.ravel(), np.repeat(np.arange(count), len(X)), own


@pytest.mark.parametrize("model", ["michaelis_menten", saturating])
def test_days_are_fitted_alone_and_get_a_t_interval(model):
    x, y, day, own = runs(3)
    fit = cl.fit_curve(model, x, y, groups=day)
    assert fit.replicates.to_numpy() == pytest.approx(own, rel=1e-5)
    assert fit.params["Km"] == pytest.approx(stats.gmean(own[:, 1]), rel=1e-5)
    assert limits(fit.confint().loc["Km"]) == pytest.approx(
        np.exp(t_limits(np.log(own[:, 1]))), 1e-4
    )
    assert fit.evaluate([5], replicate=1.0) == pytest.approx(saturating(5, *own[1]), rel=1e-5)


@pytest.mark.parametrize("paired", [True, False])
def test_conditions_are_paired_where_they_share_labels(paired):
    x, y, run, own = runs(8)
    fit = cl.fit_curve("michaelis_menten", x, y, by=run // 4, groups=run % 4 if paired else run)
    a, b = np.log(own[4:, 1]), np.log(own[:4, 1])
    test = stats.ttest_rel(a, b) if paired else stats.ttest_ind(a, b, equal_var=False)
    assert limits(fit.ratio("Km", 1, 0)) == pytest.approx(np.exp(test.confidence_interval()), 1e-4)


def test_a_failed_day_is_named_and_the_rest_are_pooled():
    x, y, day, _ = runs(4)
    fit = cl.fit_curve("michaelis_menten", x, y * (day < 3), groups=np.array(list("ABCD"))[day])
    assert "Look at D" in " ".join(fit.notes) and fit.replicates.loc["D"].isna().all()
    assert np.isfinite(limits(fit.confint())).all()


def test_the_mean_curve_runs_among_the_replicates():
    t = np.tile(np.arange(0, 31.0, 2), 3)
    y = 0.9 / (1 + np.exp(-0.35 * (t - 15))) + R(1).normal(0, 0.02, len(t))
    fit = cl.fit_curve("exponential_decay", t, y, groups=np.arange(len(t)) // 16)
    assert fit.evaluate([30])[0] == pytest.approx(1, abs=0.1)


def test_a_ratio_of_means_that_may_change_sign_gets_fiellers_interval():
    a, b = np.array([-1.0, 2, 0.5, 3, 1]), np.array([4.0, 5, 7, 6, 5.5])
    fit = cl.fit_distribution(
        "normal", np.r_[a, b], by=np.arange(10) // 5, groups=np.arange(10) % 5
    )
    for ratio in limits(fit.ratio("mean", 0, 1)):
        assert stats.ttest_1samp(a - ratio * b, 0).pvalue == pytest.approx(0.05, rel=1e-4)
    assert list(limits(fit.ratio("mean", 1, 0))) == [-np.inf, np.inf]


def test_a_denominator_that_may_be_zero_sets_no_limit():
    fit = cl.fit_distribution("normal", [-0.4, 0.9, 0.2, 5, 6, 8], by=list("aaabbb"))
    assert list(limits(fit.ratio("mean", "b", "a"))) == [-np.inf, np.inf]


def test_conditions_that_share_nothing_are_separate_fits():
    x, y, run, _ = runs(2)
    y = y * np.where(run, 0.01, 1)
    fit = cl.fit_curve("michaelis_menten", x, y, by=run)
    a, b = (cl.fit_curve("michaelis_menten", X, y[run == c]) for c in (0, 1))
    assert limits(fit.confint().loc["Km[1]"]) == pytest.approx(limits(b.confint().loc["Km"]))
    assert fit.se["Vmax[1]"] == pytest.approx(b.se["Vmax"])
    expected = b.params["Vmax"] - limits(a.confint().loc["Vmax"])[::-1]
    assert limits(fit.difference("Vmax", 1, 0)) == pytest.approx(expected, rel=2e-3)
    # The criteria keep one SD, so that they can be compared with a fit that shares a parameter.
    rss = np.sum(fit.residuals**2)
    assert (fit.k, fit.loglik) == pytest.approx((5, -12 * (np.log(2 * np.pi * rss / 24) + 1)))


def test_an_sd_shared_by_duplicates_is_chi_squared():
    y = R(2).normal(np.arange(12)[:, None], 1, (12, 2))
    fit = cl.fit_distribution("normal", y.ravel(), by=np.arange(24) // 2, shared="sd")
    expected = np.sqrt(y.var(axis=1, ddof=1).sum() / stats.chi2.ppf([0.975, 0.025], 12))
    assert limits(fit.confint().loc["sd"]) == pytest.approx(expected)
    assert f"{np.sqrt(y.var(axis=1, ddof=1).mean()):.4g}" in " ".join(fit.notes)


@pytest.mark.parametrize(("name", "scale"), [("normal", np.positive), ("lognormal", np.log)])
def test_the_error_of_a_mean_is_the_sem(name, scale):
    assert cl.fit_distribution(name, [2, 3, 9]).se.iloc[0] == pytest.approx(
        stats.sem(scale([2, 3, 9]))
    )


def test_counts_that_scatter_get_the_quasi_likelihood_interval():
    counts = np.array([310, 420, 255, 388])
    lower, upper, method = cl.fit_distribution("poisson", counts).confint().iloc[0]
    allowed = stats.t.ppf(0.975, 3) ** 2 * counts.var(ddof=1) / counts.mean()
    for mean in (lower, upper):
        lost = stats.poisson.logpmf(counts, counts.mean()) - stats.poisson.logpmf(counts, mean)
        assert 2 * lost.sum() == pytest.approx(allowed, rel=1e-4)
    assert "widened" in method


def test_a_difference_from_no_counts_can_pass_zero():
    fit = cl.fit_distribution("poisson", [0, 0, 0, 1, 3, 14], by=list("aaabbb"))
    assert fit.difference("mean", "b", "a")["lower"].item() < -0.1


@pytest.mark.parametrize("shared", [None, "Km"])
@pytest.mark.parametrize("flat", [0.0, 0.1])
def test_a_flat_well_leaves_the_others_alone(shared, flat):
    x, well = np.tile(X, 12), np.repeat(np.arange(12), len(X))
    y = np.where(well == 4, R(3).normal(0, flat, len(x)), R(4).normal(saturating(x, 9, 5), 0.1))
    whole, rest = (
        cl.fit_curve("michaelis_menten", x[rows], y[rows], by=well[rows], shared=shared)
        for rows in (well >= 0, well != 4)
    )
    ours, theirs = (limits(fit.confint().loc["Vmax[7]"]) for fit in (whole, rest))
    assert ours == pytest.approx(theirs, rel=3e-3 if shared else 1e-9)
    assert shared or "[4]" in " ".join(whole.notes)


def test_with_many_conditions_a_profile_is_as_good_as_exact():
    x, well = np.tile(X, 10), np.repeat(np.arange(10), len(X))
    y = R(5).normal(saturating(x, 5 + well, 5), 0.3)
    fit = cl.fit_curve("michaelis_menten", x, y, by=well, shared="Km")
    lower, _, method = fit.confint().loc["Vmax[0]"]
    best = optimize.least_squares(
        lambda p: saturating(x, np.r_[lower, p[1:]][well], p[0]) - y, np.r_[5, 6:15]
    )
    t = np.sqrt(2 * best.cost / fit.residual_sd**2 - 109)
    assert (method, t) == ("profile likelihood", pytest.approx(stats.t.ppf(0.975, 109), rel=5e-3))


def test_a_plate_is_allowed_and_more_is_refused():
    by = np.repeat(np.arange(1537), 2)
    assert len(cl.fit_distribution("poisson", by[:-2], by=by[:-2]).params) == 1536
    with pytest.raises(cl.DataError, match="1,536"):
        cl.fit_distribution("poisson", by, by=by)


def test_series_are_paired_by_their_labels():
    table = pd.DataFrame({"x": X, "y": X + R(6).normal(size=12)})
    shuffled = cl.fit_line(table["x"], table["y"].sample(frac=1, random_state=0))
    assert list(shuffled.params) == pytest.approx(np.polyfit(X, table["y"], 1)[::-1])
    with pytest.raises(cl.DataError, match="row labels"):
        cl.fit_line(table["x"][1:], table["y"][:-1])


def test_a_label_typed_once_is_not_taken_for_missing():
    with pytest.raises(cl.DataError, match="ffill"):
        cl.fit_distribution("normal", [1, 2, 3, 4], by=["a", None, "b", None])
    with pytest.raises(cl.DataError, match="ffill"):
        cl.fit_line([1, None, 2, None, 3, None], [1, 1.2, 2, 2.1, 3, 3.3])


@pytest.mark.parametrize("year", [1900, 3])
def test_a_decay_does_not_depend_on_where_x_starts(year):
    t = np.arange(0, 120.0, 5)
    y = 1 + 5 * np.exp(-0.05 * t) + R(7).normal(0, 0.05, len(t))
    near, far = (cl.fit_curve("exponential_decay", t + shift, y) for shift in (0, year))
    assert limits(far.confint())[2:] == pytest.approx(limits(near.confint())[2:], rel=1e-4)
    assert far.se["rate"] == pytest.approx(near.se["rate"], rel=1e-4)
    expected = near.derive(lambda amplitude, rate: amplitude * np.exp(rate * year))
    assert limits(far.confint())[:2] == pytest.approx(limits(expected), rel=1e-2)


def decay(t, first, rate):
    return integrate.odeint(lambda y, _: -rate * y, first, t, rtol=1e-10, atol=1e-10)[:, 0]


@pytest.mark.parametrize("how", ["missing", "absent"])
def test_an_integrated_curve_starts_where_the_experiment_does(how):
    t, by = np.tile(np.arange(8.0), 2), np.arange(16) // 8
    y = np.where(np.arange(16) == 8, np.nan, 100 * np.exp(-0.3 * t) + R(8).normal(0, 0.5, 16))
    rows = ~np.isnan(y) | (how == "missing")
    fit, exact = (
        cl.fit_curve(model, t[rows], y[rows], [90, 0.2], by=by[rows])
        for model in (decay, lambda t, first, rate: first * np.exp(-rate * t))
    )
    assert list(fit.params) == pytest.approx(list(exact.params), rel=1e-5)
    ours, theirs = (one.predict([2.5], condition=1).to_numpy() for one in (fit, exact))
    assert ours == pytest.approx(theirs, rel=1e-4)
    with pytest.raises(cl.DataError, match="odeint"):
        fit.predict([-1])


def test_no_answer_depends_on_an_earlier_question():
    y = X + 0.001 * X**2 + R(9).normal(0, 0.5, 12)
    fresh, used = (cl.fit_curve("michaelis_menten", X, y) for _ in range(2))
    used.confint(0.99), used.derive(lambda Vmax, Km: Vmax / Km), used.notes.clear()
    assert used.predict([20, 1e4]).equals(fresh.predict([20, 1e4])) and used.notes == fresh.notes


def test_a_function_is_vectorised_whatever_its_error_says():
    def fussy(x, a):
        if np.ndim(x):
            raise TypeError("one at a time, please")
        return a * x

    assert cl.fit_curve(fussy, X, 2 * X + R(0).normal(0, 0.1, 12)).params["a"] == pytest.approx(
        2, 0.01
    )


def _unequal_libraries(rng):
    size = np.tile([1, 1, 1, 20], 2)
    reads = rng.negative_binomial(10, 10 / (10 + 50 * size))
    return cl.fit_distribution(
        "poisson", reads, by=np.arange(8) // 4, exposure=size
    ).confint().iloc[0], 50


def _sems_as_sigma(rng):
    y = rng.normal(np.arange(8.0), 1, (3, 8))
    return cl.fit_line(range(8), y.mean(axis=0), stats.sem(y)).confint().loc["slope"], 1


def _bootstrap_of_three_dishes(rng):
    dish = np.repeat(np.arange(6), 5)
    fit = cl.fit_distribution(
        "normal", rng.normal(rng.normal(size=6)[dish]), groups=dish, by=dish > 2
    )
    return fit.bootstrap(200, rng=rng).difference("mean", True, False), 0


def _shared_mean(rng):
    by = np.repeat(np.arange(5), 3)
    return cl.fit_distribution("normal", rng.normal(size=15), by=by, shared="mean").confint().loc[
        "mean"
    ], 0


@pytest.mark.parametrize(
    "experiment", [_unequal_libraries, _sems_as_sigma, _bootstrap_of_three_dishes, _shared_mean]
)
def test_designs_that_a_naive_interval_misses_a_fifth_of_the_time_are_covered(experiment):
    rng = R(0)
    outcomes = [experiment(rng) for _ in range(150)]
    assert np.mean([limits(row)[0] <= truth <= limits(row)[1] for row, truth in outcomes]) > 0.89


def test_a_band_over_days_stays_between_the_plateaus():
    x, day = np.tile(np.geomspace(0.03, 200, 16), 3), np.arange(48) // 16
    y = R(0).normal(100 / (1 + (np.array([1.5, 3, 5])[day] / x) ** 1.4), 1)
    band = cl.fit_curve("dose_response", x, y, groups=day).predict(x[:16])
    assert band["lower"].min() > -5 and band["upper"].max() < 105
    assert (band["upper"] - band["lower"]).max() > 50


def test_a_profile_does_not_cross_to_the_same_curve_upside_down():
    treated = cl.load("puromycin").query("state == 'treated'")
    fit = cl.fit_curve("dose_response", treated["substrate_ppm"], treated["rate_cpm_per_min"])
    assert fit.confint().loc["hill", "lower"] >= 0
