"""Lines and curves against statsmodels, SciPy and R's published output."""

import math

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import integrate, optimize, stats

import course_lib as cl
from course_lib.fitting import CURVES

X = np.linspace(1, 12, 24)
NOISE = np.random.default_rng(2).normal(size=24)


def limits(fit):
    return fit.confint()[["lower", "upper"]].to_numpy()


def notes(fit):
    return " ".join(fit.notes)


def test_a_line_matches_statsmodels():
    y = 3 + 0.5 * X + NOISE
    fit, ols = cl.fit_line(X, y), sm.OLS(y, sm.add_constant(X)).fit()
    assert fit.params.to_numpy() == pytest.approx(ols.params)
    assert fit.cov.to_numpy() == pytest.approx(ols.cov_params())
    assert limits(fit) == pytest.approx(ols.conf_int())
    assert fit.aic == pytest.approx(ols.aic + 2)  # statsmodels does not count the noise SD
    assert (fit.r_squared, fit.residual_sd**2) == pytest.approx((ols.rsquared, ols.scale))
    assert fit.leverage.to_numpy() == pytest.approx(ols.get_influence().hat_matrix_diag)
    expected = ols.get_prediction([[1, 2], [1, 20]]).summary_frame().drop(columns="mean_se")
    assert fit.predict([2, 20]).iloc[:, 1:].to_numpy() == pytest.approx(expected.to_numpy())
    assert fit.notes == []


def test_michaelis_menten_matches_r():
    treated = cl.load("puromycin").query("state == 'treated'")
    fit = cl.fit_curve("michaelis_menten", treated["substrate_ppm"], treated["rate_cpm_per_min"])
    assert list(fit.params) == pytest.approx([212.6837, 0.064121], rel=1e-5)
    assert list(fit.se) == pytest.approx([6.947, 0.008281], rel=1e-4)
    assert limits(fit).ravel() == pytest.approx([197.30, 229.29, 0.04692, 0.08616], rel=1e-4)
    assert fit.aic == pytest.approx(95.27, abs=0.005)


def test_a_line_has_one_answer_whichever_call_fits_it():
    y = 3 + 0.5 * X + NOISE
    line, curve = cl.fit_line(X, y), cl.fit_curve(lambda x, a, b: a + b * x, X, y)
    assert curve.aic == pytest.approx(line.aic)
    assert limits(curve) == pytest.approx(limits(line), rel=1e-5)


def test_known_sigma_is_not_rescaled_by_the_scatter():
    def model(x, a, k):
        return a * np.exp(-k * x)

    sigma = 0.02 * X
    y = model(X, 5, 0.2) + 3 * sigma * NOISE
    fit = cl.fit_curve(model, X, y, sigma=sigma)
    params, cov = optimize.curve_fit(model, X, y, [5, 0.2], sigma, absolute_sigma=True)
    assert fit.cov.to_numpy() == pytest.approx(cov, rel=1e-4)
    assert fit.aic == pytest.approx(4 - 2 * stats.norm.logpdf(y, model(X, *params), sigma).sum())
    assert "more than sigma allows" in notes(fit)


@pytest.mark.parametrize(
    ("name", "truth"),
    [
        ("power_law", [6, -0.7]),
        ("michaelis_menten", [7, 3]),
        ("dose_response", [1, 6, 4, -3]),
        ("dose_response", [1, 6, 4, 2]),
        ("exponential_decay", [-5, 0.4, 6]),
        ("logistic_growth", [6, 0.9, 5]),
    ],
)
def test_builtin_curves_find_their_own_start(name, truth):
    model = CURVES[name].function
    y = model(X, *truth) + 0.1 * NOISE
    params, cov = optimize.curve_fit(model, X, y, truth, xtol=1e-13, ftol=1e-13)
    fit = cl.fit_curve(name, X, y)
    assert fit.params.to_numpy() == pytest.approx(params, rel=1e-5)
    assert fit.se.to_numpy() == pytest.approx(np.sqrt(np.diag(cov)), rel=1e-3)


def test_a_poor_start_is_left_behind_and_noted():
    def rhythm(t, height, period):
        return height * np.sin(2 * np.pi * t / period)

    t = np.arange(0, 144, 4.0)
    y = rhythm(t, 3, 31) + np.random.default_rng(1).normal(0, 0.5, len(t))
    assert abs(optimize.curve_fit(rhythm, t, y, [3, 22])[0][1] - 31) > 3
    fit = cl.fit_curve(rhythm, t, y, {"height": 3, "period": 22})
    assert fit.params["period"] == pytest.approx(31, abs=0.5)
    assert "worse fit" in notes(fit)


@pytest.mark.parametrize("bend", [-0.002, 0.003])
@pytest.mark.parametrize("model", ["michaelis_menten", lambda x, Vmax, Km: Vmax * x / (Km + x)])
def test_no_saturation_sets_no_upper_limit(model, bend):
    fit = cl.fit_curve(model, X, X + bend * X**2 + 0.3 * NOISE, {"Vmax": 20, "Km": 10})
    lower, upper = limits(fit)[1]
    assert 12 < lower < upper == np.inf
    assert "no upper limit on Vmax and Km" in notes(fit)


def test_half_a_dose_response_sets_no_limit_on_its_far_end():
    low = cl.load("ryegrass").query("ferulic_acid_mM < 5")
    table = cl.fit_curve("dose_response", low["ferulic_acid_mM"], low["root_length_cm"]).confint()
    assert table.loc["ec50", "upper"] == -table.loc["bottom", "lower"] == np.inf
    assert np.isfinite(table.loc["top", "upper"])


def test_tangled_parameters_are_named_and_the_rest_keep_their_errors():
    y = 5 * np.exp(-X / 4) + 0.1 * NOISE
    fit = cl.fit_curve(lambda x, gain, dose, k: gain * dose * np.exp(-k * x), X, y)
    sound = cl.fit_curve(lambda x, a, k: a * np.exp(-k * x), X, y)
    assert "cannot tell gain and dose apart" in notes(fit)
    assert list(fit.se) == pytest.approx([np.inf, np.inf, sound.se["k"]], rel=0.03)
    with pytest.raises(cl.DataError, match="gain and dose"):
        fit.bootstrap()


def test_an_estimate_on_a_bound_is_the_simpler_models():
    y = 5 * np.exp(-X / 4) - 0.4 + 0.1 * NOISE
    fit = cl.fit_curve("exponential_decay", X, y, bounds={"baseline": (0, None)})
    expected = optimize.curve_fit(lambda x, a, k: a * np.exp(-k * x), X, y, [5, 0.3])[0]
    assert list(fit.params) == pytest.approx([*expected, 0], rel=1e-4)
    assert limits(fit)[2, 0] == 0 < limits(fit)[2, 1] and "boundary" in notes(fit)


def test_a_half_life_inherits_the_interval_of_its_rate():
    fit = cl.fit_curve("exponential_decay", X, 5 * np.exp(-X / 4) + 0.1 * NOISE)
    half_life = fit.derive(lambda rate: math.log(2) / rate)
    assert list(half_life.iloc[0, 1:3]) == pytest.approx(np.log(2) / limits(fit)[1, ::-1])


def test_a_rate_that_may_be_zero_gives_an_unlimited_half_life():
    fit = cl.fit_curve(lambda x, a, k: a * np.exp(-k * x), X, 9 - 0.05 * X + NOISE)
    assert limits(fit)[1, 0] < 0 < fit.params["k"]
    assert fit.derive(lambda k: np.log(2) / k).iloc[0, 2] == np.inf


def test_a_ratio_of_coefficients_gets_fiellers_interval():
    fit = cl.fit_line(X, 3 + 0.5 * X + NOISE)
    for ratio in fit.derive(lambda intercept, slope: intercept / slope).iloc[0, 1:3]:
        contrast = np.array([1, -ratio])
        t = abs(contrast @ fit.params) / np.sqrt(contrast @ fit.cov @ contrast)
        assert t == pytest.approx(stats.t.ppf(0.975, 22), rel=1e-4)


def test_uneven_spread_gives_hc2_limits_and_a_band_that_follows_it():
    x = np.linspace(1, 10, 400)
    y = x + 0.1 * x**2 * np.random.default_rng(0).normal(size=400)
    fit, robust = cl.fit_line(x, y), sm.OLS(y, sm.add_constant(x)).fit(cov_type="HC2")
    assert np.diff(limits(fit))[:, 0] / 2 == pytest.approx(1.98 * robust.bse, rel=0.01)
    assert "uneven" in notes(fit)
    band = fit.predict([3, 9])
    assert list(band["prediction_upper"] - band["fit"]) == pytest.approx([1.8, 16], rel=0.3)


def test_groups_give_the_regression_on_group_means():
    rng, dish = np.random.default_rng(3), np.repeat(np.arange(6), 10)
    dose = (dish >= 3) * 1.0
    y = dose + rng.normal(size=6)[dish] + rng.normal(size=60)
    means = y.reshape(6, 10).mean(axis=1)
    expected = stats.ttest_ind(means[3:], means[:3]).confidence_interval()
    assert limits(cl.fit_line(dose, y, groups=dish))[1] == pytest.approx(list(expected))
    assert np.isinf(limits(cl.fit_line(dose, y, groups=dose))).all()


def test_a_shared_slope_is_an_analysis_of_covariance():
    mutant = np.arange(24) % 2
    y = 3 + 0.5 * X + 2 * mutant + NOISE
    fit = cl.fit_line(X, y, by=np.where(mutant, "mutant", "wild"), shared=["slope"])
    ols = sm.OLS(y, np.c_[np.ones(24), mutant, X]).fit()
    row = fit.difference("intercept", "mutant", "wild").iloc[0]
    assert list(row.iloc[:3]) == pytest.approx([ols.params[1], *ols.conf_int()[1]])


def one_x_at_a_time(x, a, k):
    return a * math.exp(-k * x)


def branches_on_a_parameter(x, a, k):
    return a * np.exp(-k * x) if k > 0 else a + 0 * x


def mixes_rows_if_broadcast(x, a, k):
    curve = np.exp(-k * x)
    return a * curve / curve.max() * np.exp(-k * x.min())


def changes_its_input(x, a, k):
    x *= -k
    return a * np.exp(x)


def solves_an_equation(x, a, k):
    return integrate.odeint(lambda y, _: -k * y, a, np.r_[0, x], rtol=1e-11, atol=1e-11)[1:, 0]


@pytest.mark.parametrize(
    "model",
    [
        one_x_at_a_time,
        branches_on_a_parameter,
        mixes_rows_if_broadcast,
        changes_its_input,
        solves_an_equation,
    ],
)
def test_a_function_that_does_not_broadcast_gives_the_same_answers(model):
    y = 5 * np.exp(-X / 4) + 0.1 * NOISE
    fit, plain = (
        cl.fit_curve(f, X, y, [4, 0.3]) for f in (model, lambda x, a, k: a * np.exp(-k * x))
    )
    assert list(fit.params) == pytest.approx(list(plain.params), rel=1e-5)
    samples = [f.bootstrap(40, rng=1).samples.to_numpy() for f in (fit, plain)]
    assert samples[0] == pytest.approx(samples[1], rel=1e-4)


def test_a_narrow_peak_among_many_rows_is_found():
    def peak(x, height, centre, width):
        return height * np.exp(-(((x - centre) / width) ** 2))

    x = np.linspace(400, 700, 3000)
    fit = cl.fit_curve(peak, x, peak(x, 4, 611, 5) + np.random.default_rng(0).normal(0, 0.3, 3000))
    assert list(fit.params) == pytest.approx([4, 611, 5], rel=0.03)


def test_the_wrong_shape_and_a_slip_are_noted():
    assert "wrong shape" in notes(cl.fit_line(X, X**2 + NOISE))
    assert "Unusually far from the fit: row 11" in notes(
        cl.fit_line(X, X + NOISE + 9 * (X[11] == X))
    )


def test_every_row_counts_although_the_search_used_a_sample():
    rng, model = np.random.default_rng(0), CURVES["michaelis_menten"].function
    x = rng.uniform(1, 50, 30_000)
    y = model(x, 9, 4) + rng.normal(size=len(x))
    expected = optimize.curve_fit(model, x, y, [9, 4])[0]
    assert list(cl.fit_curve(model, x, y).params) == pytest.approx(expected, rel=1e-6)
