"""Comparing fits, and refusing to when it would mean nothing."""

import numpy as np
import pytest
from scipy import stats

import course_lib as cl

RNG = np.random.default_rng(0)
X = np.linspace(1, 9, 20)
Y = 4 * X**0.6 + RNG.normal(0, 0.4, 20)
COUNTS = RNG.negative_binomial(3, 0.3, 20)
fit = cl.fit_distribution


def test_the_table_follows_the_definitions():
    table = cl.compare({"line": cl.fit_line(X, Y), "power": cl.fit_curve("power_law", X, Y)})
    rss = np.polyfit(X, Y, 1, full=True)[1][0]
    aic = 20 * (np.log(2 * np.pi * rss / 20) + 1) + 6
    assert list(table.loc["line", ["K", "AIC", "AICc"]]) == pytest.approx([3, aic, aic + 24 / 16])
    assert list(table.index) == ["power", "line"] and table["dAIC"].iloc[0] == 0
    assert table["weight_AIC"].iloc[0] == pytest.approx(
        1 / (1 + np.exp(-table["dAIC"].iloc[1] / 2))
    )


def test_other_row_orders_and_predictors_are_the_same_data():
    fits = {
        "a": cl.fit_line(X, Y),
        "b": cl.fit_line(np.log(X[::-1]), Y[::-1]),
        "c": fit("gamma", Y),
    }
    assert cl.compare(fits).index[-1] == "c"


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (lambda: cl.fit_line(X, Y), lambda: cl.fit_line(X, np.log10(Y)), "log y"),
        (lambda: cl.fit_line(X, Y), lambda: cl.fit_line(X[1:], Y[1:]), "different rows"),
        (lambda: fit("gamma", Y[1:]), lambda: fit("gamma", Y[:-1]), "values differ"),
        (lambda: fit("gamma", Y * 1e-12), lambda: fit("gamma", Y * 1e-15), "units"),
        (lambda: fit("gamma", Y), lambda: fit("gamma", Y, censored=Y > 12), "censored"),
        (lambda: fit("poisson", COUNTS), lambda: fit("normal", COUNTS), "mass function"),
        (
            lambda: cl.fit_likelihood(lambda k, m: stats.poisson.logpmf(k, m), COUNTS, [1]),
            lambda: fit("normal", COUNTS),
            "mass function",
        ),
    ],
)
def test_fits_to_different_data_are_refused(first, second, reason):
    with pytest.raises(cl.DataError, match=reason):
        cl.compare({"first": first(), "second": second()})


def test_the_test_of_normal_means_is_the_analysis_of_variance():
    label = np.arange(20) // 7
    test = cl.likelihood_ratio_test(
        fit("normal", COUNTS), fit("normal", COUNTS, by=label, shared="sd")
    )
    assert test.p_value == pytest.approx(
        stats.f_oneway(*(COUNTS[label == c] for c in range(3))).pvalue
    )
    assert test.chi2_p_value == pytest.approx(stats.chi2.sf(test.statistic, 2))


def test_the_test_of_a_slope_is_the_t_test():
    test = cl.likelihood_ratio_test(cl.fit_curve(lambda x, c: c, X, COUNTS), cl.fit_line(X, COUNTS))
    assert test.p_value == pytest.approx(stats.linregress(X, COUNTS).pvalue)


def test_the_p_value_is_halved_on_a_boundary():
    test = cl.likelihood_ratio_test(fit("poisson", COUNTS), fit("negative_binomial", COUNTS))
    assert test.p_value == pytest.approx(stats.chi2.sf(test.statistic, 1) / 2)


@pytest.mark.parametrize(
    ("simple", "full", "reason"),
    [
        (lambda: fit("gamma", Y), lambda: fit("exponential", Y), "fewer parameters"),
        (
            lambda: fit("exponential", Y),
            lambda: fit("gamma", Y, by=X > 5, fixed={"shape": 3}),
            "not a special case",
        ),
        (lambda: fit("exponential", Y), lambda: fit("lognormal", Y), "not a special case"),
        (lambda: cl.fit_line(X, Y), lambda: cl.fit_curve("logistic_growth", X, Y), "special case"),
        (lambda: fit("exponential", Y), lambda: fit("gamma", Y, groups=X // 2), "groups"),
        (
            lambda: fit("normal", Y, by=COUNTS > 5),
            lambda: fit("normal", Y, by=X // 3.1),
            "not a special case",
        ),
    ],
)
def test_a_test_that_does_not_apply_is_refused(simple, full, reason):
    with pytest.raises(cl.DataError, match=reason):
        cl.likelihood_ratio_test(simple(), full())
