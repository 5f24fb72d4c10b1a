"""Distribution fits against SciPy, statsmodels and closed forms."""

import numpy as np
import pytest
from scipy import optimize, stats
from statsmodels.tools.numdiff import approx_hess

import course_lib as cl

# Each distribution as SciPy has it, and the truth to simulate from.
MODELS = {
    "poisson": (stats.poisson, [4.2]),
    "negative_binomial": (lambda m, s: stats.nbinom(s, s / (s + m)), [900, 3]),
    "exponential": (lambda r: stats.expon(scale=1 / r), [0.3]),
    "normal": (stats.norm, [5, 2]),
    "lognormal": (lambda m, s: stats.lognorm(s, scale=np.exp(m)), [1.5, 0.6]),
    "gamma": (lambda a, r: stats.gamma(a, scale=1 / r), [2.5, 0.4]),
    "weibull": (lambda k, s: stats.weibull_min(k, scale=s), [1.7, 6]),
}
COUNTS = ["poisson", "negative_binomial"]
CASES = [(name, False) for name in MODELS] + [(n, True) for n in MODELS if n not in COUNTS]


def experiment(name, censor, n=60):
    model, truth = MODELS[name]
    values = model(*truth).rvs(n, random_state=np.random.default_rng(3))
    stop = model(*truth).ppf(0.7) if censor else np.inf
    values, censored = np.minimum(values, stop), values > stop

    def nll(params):
        frozen = model(*params)
        seen = frozen.logpmf(values) if name in COUNTS else frozen.logpdf(values)
        return -np.where(censored, frozen.logsf(values), seen).sum()

    return cl.fit_distribution(name, values, censored=censored), nll, np.array(truth, float)


@pytest.mark.parametrize(("name", "censor"), CASES)
def test_estimates_errors_and_likelihood_match_a_fit_by_hand(name, censor):
    fit, nll, truth = experiment(name, censor)
    options = {"xatol": 1e-7, "fatol": 1e-10}
    found = optimize.minimize(
        lambda z: nll(z * truth), np.ones(len(truth)), method="Nelder-Mead", options=options
    )
    hessian = approx_hess(found.x, lambda z: nll(z * truth))
    assert fit.params.to_numpy() == pytest.approx(found.x * truth, rel=1e-5)
    cov = np.linalg.inv(hessian) * np.outer(truth, truth)
    if "normal" in name and not censor:  # the mean's SE is the SEM, with divisor n - 1
        cov[0, 0] *= 60 / 59
    assert fit.cov.to_numpy() == pytest.approx(cov, rel=1e-3, abs=1e-4 * fit.se.prod())
    assert fit.aic == pytest.approx(2 * found.fun + 2 * len(truth))
    assert fit.bic == pytest.approx(2 * found.fun + np.log(60) * len(truth))
    assert fit.distribution.mean() == pytest.approx(MODELS[name][0](*fit.params).mean())


@pytest.mark.parametrize("name", ["gamma", "weibull", "negative_binomial"])
def test_profile_limits_lose_the_stated_amount_of_likelihood(name):
    fit, nll, _ = experiment(name, False)
    allowed = 60 * np.log1p(stats.t.ppf(0.975, 59) ** 2 / 59) / 2
    other = fit.params.iloc[1]
    for limit in fit.confint().iloc[0, :2]:
        best = optimize.minimize_scalar(lambda z, a=limit: nll([a, other * np.exp(z)]), (-0.1, 0.1))
        assert best.fun + fit.loglik == pytest.approx(allowed, abs=1e-4)


@pytest.mark.parametrize("k", [0, 3, 25])
def test_the_binomial_interval_is_clopper_pearson(k):
    fit = cl.fit_distribution("binomial", [k], trials=25)
    expected = stats.binomtest(k, 25).proportion_ci(0.9)
    assert list(fit.confint(0.9).iloc[0, :2]) == pytest.approx(list(expected))
    assert fit.loglik == pytest.approx(stats.binom.logpmf(k, 25, k / 25))
    assert ("boundary" in " ".join(fit.notes)) == (k != 3) == np.isinf(fit.se["p"])


def test_no_counts_at_all_give_the_rule_of_three():
    upper = cl.fit_distribution("poisson", [0] * 10).confint(0.9).loc["mean", "upper"]
    assert upper == pytest.approx(-np.log(0.05) / 10)


def test_normal_intervals_are_students_and_welchs():
    a, b = [4.1, 5.3, 3.8, 6.0], [1.0, 9.2, 4.4, 12.5, 7.7, 8.1, 3.0]
    fit = cl.fit_distribution("normal", a + b, by=["a"] * 4 + ["b"] * 7)
    pooled = cl.fit_distribution("normal", a + b, by=["a"] * 4 + ["b"] * 7, shared=["sd"])
    for table, expected in [
        (fit.confint(), stats.ttest_1samp(a, 0)),
        (fit.difference("mean", "a", "b"), stats.ttest_ind(a, b, equal_var=False)),
        (pooled.difference("mean", "a", "b"), stats.ttest_ind(a, b)),
    ]:
        limits = list(table.iloc[0][["lower", "upper"]])
        assert limits == pytest.approx(list(expected.confidence_interval()), rel=1e-5)


def test_balanced_groups_give_the_t_interval_of_their_means():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(5, 1)) + rng.normal(size=(5, 12))
    fit = cl.fit_distribution("normal", values.ravel(), groups=np.repeat(list("abcde"), 12))
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    assert list(fit.confint().iloc[0, :2]) == pytest.approx(list(expected))
    assert fit.se["mean"] == pytest.approx(stats.sem(values.mean(axis=1)))


def test_groups_that_span_conditions_give_the_paired_interval():
    rng = np.random.default_rng(1)
    values = 5 * rng.normal(size=(6, 1)) + rng.normal(size=(6, 2))
    fit = cl.fit_distribution("normal", values.ravel(), groups=np.arange(12) // 2, by=[0, 1] * 6)
    expected = stats.ttest_rel(*values.T).confidence_interval()
    assert list(fit.difference("mean", 0, 1).iloc[0, 1:3]) == pytest.approx(list(expected))


def test_one_dish_per_condition_sets_no_limits():
    dish = list("aaabbb")
    fit = cl.fit_distribution("normal", [1, 2, 3, 7, 8, 10], groups=dish, by=dish)
    assert list(fit.difference("mean", "a", "b").iloc[0, 1:3]) == [-np.inf, np.inf]
    assert "only one group" in " ".join(fit.notes)


def test_regular_counts_give_a_poisson_and_say_so():
    counts = [11, 9, 10, 12, 10, 8, 10]
    fit, poisson = (cl.fit_distribution(name, counts) for name in reversed(COUNTS))
    assert fit.params["size"] == fit.confint().loc["size", "upper"] == np.inf
    assert fit.loglik == pytest.approx(poisson.loglik)
    assert fit.se["mean"] == pytest.approx(poisson.se["mean"], rel=1e-5)
    assert "Poisson" in fit.notes[0]


def test_a_silent_gene_is_noted_and_holds_no_nan():
    fit = cl.fit_distribution("negative_binomial", [0] * 8)
    assert "all zero" in fit.notes[0]
    assert not fit.cov.isna().any().any() and "nan" not in repr(fit)


def test_overdispersed_counts_are_noted():
    assert "widened" in cl.fit_distribution("poisson", [0, 40, 3, 90, 7, 1]).notes[0]
    assert cl.fit_distribution("poisson", [3, 5, 4, 6, 3, 4]).notes == []


def test_a_derived_interval_equals_the_profile_in_that_parameter():
    values = np.random.default_rng(2).gamma(3, 40, 25)

    def by_mean(t, mean, shape):
        return stats.gamma.logpdf(t, shape, scale=mean / shape)

    derived = cl.fit_distribution("gamma", values).derive(lambda shape, rate: shape / rate)
    direct = cl.fit_likelihood(by_mean, values, {"mean": 1, "shape": 1})
    assert derived.iloc[0, 0] == pytest.approx(values.mean())
    assert list(derived.iloc[0, 1:3]) == pytest.approx(list(direct.confint().iloc[0, :2]), rel=1e-4)


def test_a_ratio_to_zero_events_has_no_upper_limit():
    fit = cl.fit_distribution("poisson", [9, 0], by=["mutant", "wild"])
    estimate, lower, upper, _ = fit.ratio("mean", "mutant", "wild").iloc[0]
    # Given 9 events in all, the chance that all are the mutant's is (ratio / (1 + ratio)) ** 9.
    assert -2 * 9 * np.log(lower / (1 + lower)) == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-4)
    assert estimate == upper == np.inf


def test_own_likelihood_leaves_a_poor_start_for_the_best_mixture():
    rng = np.random.default_rng(4)
    values = np.r_[rng.normal(0, 1, 70), rng.normal(9, 1, 30)]

    def mixture(v, a, b):
        return np.log(0.7 * stats.norm.pdf(v, a) + 0.3 * stats.norm.pdf(v, b))

    fit = cl.fit_likelihood(mixture, values, {"a": 9, "b": 0})
    assert list(fit.params) == pytest.approx([values[:70].mean(), values[70:].mean()], abs=1e-4)
    assert "worse fit" in fit.notes[0]


def test_own_likelihood_with_a_corner_gives_no_standard_error():
    values = np.random.default_rng(5).laplace(3, 1, 41)
    fit = cl.fit_likelihood(lambda v, m, b: -abs(v - m) / b - np.log(2 * b), values, [1, 1])
    assert fit.params["m"] == pytest.approx(np.median(values), abs=1e-4)
    assert fit.se["m"] == np.inf and "not smooth" in fit.notes[0]
