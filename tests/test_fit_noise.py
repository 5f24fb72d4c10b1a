"""Curves with every kind of noise, fixed parameters, detection limits and standard curves."""

import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

import course_lib as cl
from course_lib.fitting import FAMILIES

R = np.random.default_rng
X = np.repeat([1.0, 2, 4, 8, 16, 32], 3)
EVEN = np.tile([-1, 0.2, 0.9], 6)  # noise with no hint of a trend in its size
FRACTION = {"bottom": 0, "top": 1}
NOISES = [name for name, family in FAMILIES.items() if family.on_curves]


def limits(table):
    return table[["lower", "upper"]].to_numpy()


def codes(fit):
    return [note.code for note in fit.notes]


def kill(dead, **options):
    return cl.fit_curve(
        "dose_response", X[::3], dead, noise="binomial", trials=20, fixed=FRACTION, **options
    )


def test_a_binomial_dose_response_is_logistic_regression_on_log_dose():
    dead = R(0).binomial(30, 1 / (1 + (6 / X) ** 1.5))
    fit = cl.fit_curve("dose_response", X, dead, noise="binomial", trials=30, fixed=FRACTION)
    glm = sm.GLM(np.c_[dead, 30 - dead], sm.add_constant(np.log(X)), sm.families.Binomial()).fit()
    a, b = glm.params
    assert list(fit.params) == pytest.approx([0, 1, np.exp(-a / b), b], rel=1e-6)
    assert (fit.se["hill"], fit.aic, fit.k) == pytest.approx((glm.bse[1], glm.aic, 2), rel=1e-5)
    assert fit.fitted.to_numpy() == pytest.approx(30 * glm.fittedvalues, rel=1e-6)
    assert (fit.se["top"], fit.confint().loc["top", "method"]) == (0, "fixed")


def test_exposure_is_an_offset():
    volume = R(1).uniform(0.2, 2, len(X))
    counts = R(2).poisson(volume * 90 * np.exp(-0.1 * X))
    fit = cl.fit_curve(
        lambda x, a, b: np.exp(a + b * x), X, counts, noise="poisson", exposure=volume
    )
    glm = sm.GLM(counts, sm.add_constant(X), sm.families.Poisson(), exposure=volume).fit()
    assert np.r_[fit.params, fit.se] == pytest.approx(np.r_[glm.params, glm.bse], rel=1e-5)


def test_lognormal_noise_is_least_squares_on_logs_with_the_likelihood_of_y():
    y = 3 * X**0.7 * R(3).lognormal(0, 0.2, len(X))
    fit, logs = (
        cl.fit_curve("power_law", X, y, noise="lognormal"),
        cl.fit_line(np.log(X), np.log(y)),
    )
    assert fit.se["exponent"] == pytest.approx(logs.se["slope"], rel=1e-6)
    assert limits(fit.confint())[1] == pytest.approx(limits(logs.confint())[1], rel=1e-4)
    assert fit.aic == pytest.approx(logs.aic + 2 * np.log(y).sum())
    band = fit.predict([5]).iloc[0, 1:]
    assert list(band) == pytest.approx(list(np.exp(logs.predict([np.log(5)]).iloc[0, 1:])), 1e-5)


@pytest.mark.parametrize(
    ("noise", "model", "limit"),
    [
        ("student_t", lambda mean, s: stats.t(4, mean, s), 0),
        ("student_t", lambda mean, s: stats.t(4, mean, s), 12),
        ("normal", stats.norm, 12),
        ("lognormal", lambda mean, s: stats.lognorm(s, scale=mean), 12),
        ("negative_binomial", lambda mean, s: stats.nbinom(s, s / (s + mean)), 0),
    ],
)
def test_other_noises_and_detection_limits_match_a_fit_by_hand(noise, model, limit):
    y = R(4).negative_binomial(8, 8 / (8 + 50 * X / (4 + X))).astype(float)
    below, y = y < limit, np.maximum(y, limit)

    def nll(logs):
        vmax, km, spread = np.exp(logs)
        each = model(vmax * X / (km + X), spread)
        seen = each.logpmf(y) if noise == "negative_binomial" else each.logpdf(y)
        return -np.where(below, each.logcdf(y), seen).sum()

    best = optimize.minimize(nll, np.log([50, 4, 3]), method="Nelder-Mead", tol=1e-9)
    fit = cl.fit_curve("michaelis_menten", X, y, noise=noise, below=below)
    assert below.any() == bool(limit)
    assert [*fit.params[:2], fit.loglik] == pytest.approx([*np.exp(best.x[:2]), -best.fun], 1e-4)


@pytest.mark.parametrize("name", ["exponential", "normal", "lognormal", "gamma", "weibull"])
def test_values_beyond_both_limits_count_by_their_tails(name):
    values = R(5).gamma(3, 1, 60)
    below, above, y = values < 1.5, values > 5, values.clip(1.5, 5)
    fit = cl.fit_distribution(name, y, censored=above, below=below)
    scipy_name = {"exponential": "expon", "normal": "norm", "lognormal": "lognorm"}.get(name, name)
    family = getattr(stats, scipy_name.replace("weibull", "weibull_min"))
    data = stats.CensoredData(y[~below & ~above], left=y[below], right=y[above])
    expected = family(*family.fit(data, **({} if name == "normal" else {"floc": 0})))
    assert fit.distribution.ppf([0.2, 0.8]) == pytest.approx(expected.ppf([0.2, 0.8]), rel=1e-3)
    assert (fit.simulate(1).min(), fit.simulate(1).max()) == (1.5, 5)


def test_a_fixed_parameter_gives_the_simpler_model():
    times = R(6).exponential(5, 30)
    held, simple = (
        cl.fit_distribution("gamma", times, fixed={"shape": 1}),
        cl.fit_distribution("exponential", times),
    )
    assert (held.params["rate"], held.aic) == pytest.approx((simple.params["rate"], simple.aic))
    through_zero = cl.fit_line(X, X + EVEN, fixed={"intercept": 0})
    ols = sm.OLS(through_zero.data["y"], X).fit()
    assert limits(through_zero.confint())[1] == pytest.approx(ols.conf_int().to_numpy()[0])


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("design", ["alone", "by", "shared", "groups"])
def test_every_noise_works_with_every_design(noise, design):
    x, run = np.tile(X, 4), np.repeat(np.arange(4), len(X))
    y = R(8).binomial(200, 0.8 * x / (4 + x)) / (
        1 if "binomial" in noise or "poi" in noise else 200
    )
    options = {"binomial": {"trials": 200}, "poisson": {"exposure": 200}}.get(noise, {})
    options |= {"exposure": 200} if noise == "negative_binomial" else {}
    options |= {} if design == "alone" else {"by": run % 2}
    options |= {"shared": ["Km"]} if design == "shared" else {}
    options |= {"groups": run // 2} if design == "groups" else {}
    fit = pickle.loads(pickle.dumps(cl.fit_curve("michaelis_menten", x, y, noise=noise, **options)))
    tables = [fit.derive(lambda Vmax, Km: Vmax / Km), fit.inverse([0.4], readings=3)]
    tables.append(fit.bootstrap(100, rng=1).derive(lambda Km: Km))
    for table, truth in zip(tables, [0.2, 4, 4], strict=True):
        assert table["estimate"].to_numpy() == pytest.approx(truth, rel=0.15)
        assert ((table["lower"] < table["estimate"]) & (table["estimate"] < table["upper"])).all()
    band = fit.predict([4]).iloc[0]
    assert band["prediction_lower"] < band["lower"] < band["fit"] < band["upper"]
    assert "nan" not in repr(fit) and fit.plot().figure.axes
    if design != "groups":
        assert fit.goodness_of_fit(50, rng=1).n_failed == 0


@pytest.mark.parametrize("noise", [name for name in NOISES if FAMILIES[name].support != "count"])
def test_resampled_residuals_have_the_size_of_the_noise(noise):
    y = 10 * X / (4 + X) * R(9).lognormal(0, 0.03, len(X))
    fit = cl.fit_curve("michaelis_menten", X, y, noise=noise)
    residuals, simulated = (
        fit.bootstrap(500, how, 1).se["Km"] for how in ("residuals", "parametric")
    )
    assert residuals == pytest.approx(simulated, rel=0.25)


def test_complete_separation_leaves_the_ld50_between_two_doses():
    fit = kill([0, 0, 0, 20, 20, 20])
    assert limits(fit.confint())[2] == pytest.approx([4, 8], rel=0.01)
    assert fit.confint().loc["hill", "upper"] == np.inf and "separation" in codes(fit)


def test_one_partial_kill_is_separation_too():
    fit = kill([0, 0, 9, 20, 20, 20])
    assert "separation" in codes(fit) and np.isinf(fit.se["hill"])
    assert fit.predict([1])["upper"].item() < 0.01
    with pytest.raises(cl.DataError, match="do not determine"):
        fit.bootstrap(method="parametric")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kill([0, 1, 2.5, 9, 15, 20]), "whole number"),
        (lambda: kill([0, 1, 5, 9, 15, 21]), "more than the number of trials"),
        (lambda: kill([20] * 6), "no relation"),
        (lambda: kill([0, 1, 5, 9, 15, 20], exposure=2), "exposure is only for"),
        (lambda: kill([0, 1, 5, 9, 15, 20], below=[1, 0, 0, 0, 0, 0]), "not to counts"),
        (lambda: kill([0, 1, 5, 9, 15, 20]).bootstrap(method="residuals"), "plain measurements"),
        (lambda: cl.fit_line(X[::3], [30, 22, 12, 2, 0, 0], noise="poisson"), "go negative"),
        (lambda: cl.fit_line(X[::3], [30, 22, 9, 2, 0, 0], noise="negative_binomial"), "negative"),
        (lambda: cl.fit_line(X, X - 1, noise="lognormal"), "zero"),
        (lambda: cl.fit_line(X, X, noise="gamma"), "There are binomial"),
        (lambda: cl.fit_line(X, X, noise="poisson", sigma=1), "normal noise"),
        (lambda: cl.fit_line(X, X, fixed={"offset": 0}), "intercept"),
        (lambda: cl.fit_distribution("gamma", X, fixed={"shape": -1}), "fixed value"),
        (lambda: cl.fit_distribution("normal", [5] * 4, fixed={"mean": 5}), "identical"),
        (lambda: cl.fit_distribution("normal", X).inverse([3]), "only for a line or a curve"),
        (
            lambda: cl.fit_curve(lambda x, a, b: a + b * (x - 9) ** 2, X, (X - 9) ** 2).inverse(3),
            "turn",
        ),
    ],
)
def test_what_has_no_meaning_is_refused(call, message):
    with pytest.raises(cl.DataError, match=message):
        call()


@pytest.mark.parametrize("slope", [0.05, -0.05])
@pytest.mark.parametrize("readings", [1, 3])
def test_an_unknown_gets_fiellers_interval(slope, readings):
    fit = cl.fit_line(X, 2 + slope * X + 0.05 * EVEN)
    row = fit.inverse([2 + 12 * slope], readings).iloc[0]
    assert list(row.index) == ["y", "estimate", "lower", "upper"] and row["lower"] < row["upper"]
    for x in (row["lower"], row["upper"]):
        at = np.array([1, x])
        se = np.sqrt(at @ fit.cov @ at + fit.residual_sd**2 / readings)
        assert abs(at @ fit.params - row["y"]) / se == pytest.approx(stats.t.ppf(0.975, 16))


def test_readings_beyond_the_standards_are_said_to_be_so():
    fit = cl.fit_curve("michaelis_menten", X, 10 * X / (4 + X) + R(11).normal(0, 0.05, len(X)))
    table = fit.inverse([5, 9.4, 12, None])
    assert table["note"][0] == "" and "extrapolated" in table["note"][1]
    assert table["estimate"][1] > 32 and "plateau" in table["note"][2]
    assert table["estimate"][2:].isna().all()


def test_a_reading_in_mid_curve_has_limits_however_the_band_grows_far_away():
    x = np.repeat([0, 1, 3, 10, 30, 100, 300.0], 2)
    y = (0.03 + 2 / (1 + x / 22)) * R(12).lognormal(0, 0.08, 14)
    lower, upper = limits(cl.fit_curve("dose_response", x, y, noise="lognormal").inverse(1))[0]
    assert 10 < lower < 23 < upper < 50
