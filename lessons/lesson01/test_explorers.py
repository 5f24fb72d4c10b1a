"""What lesson 1's explorers read and draw, against answers worked out another way."""

import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.genmod import families

import course_lib as cl
from tests.readings import explorer
from tests.readings import read as read_all

from . import explorers as lesson01


def read(kind, pattern, **settings):
    numbers = read_all(kind, pattern, **settings)
    return numbers[0] if len(numbers) == 1 else numbers


@pytest.fixture(scope="module")
def ticks():
    return cl.load("grouse_ticks").drop_duplicates("brood")["ticks"].to_numpy()


@pytest.mark.parametrize("p", [0.0, 0.1, 0.5, 0.9, 1.0])
def test_simulation_averages_trials_times_p(p):
    simulated, data = read(lesson01.MatchSimulation, "averages # .* average #", p=p)
    assert simulated == pytest.approx(100 * p, abs=4 * math.sqrt(p * (1 - p)))
    assert data == 49.7
    drawn = explorer(lesson01.MatchSimulation).outline.get_data().values
    assert drawn.sum() == 100
    assert np.average(range(101), weights=drawn) == pytest.approx(simulated, abs=0.051)


def test_simulation_runs_scatter_by_the_binomial_standard_error():
    means = [read(lesson01.MatchSimulation, "averages #", p=0.5, run=run) for run in range(1, 21)]
    assert np.std(means, ddof=1) == pytest.approx(0.5, rel=0.4)


@pytest.mark.parametrize("n", [10, 25, 100])
def test_bootstrap_se_approaches_its_closed_form(n):
    shares = cl.load("binomial_counts")["successes"].to_numpy()[:n] / 100
    se = read(lesson01.BootstrapBuilder, r"estimates\): #", resamples=2000, n=n)
    assert se == pytest.approx(shares.std() / math.sqrt(n), rel=0.06)


def test_bootstrap_keeps_earlier_resamples_as_it_adds_more():
    estimates = [read(lesson01.BootstrapBuilder, "p = #", resamples=b) for b in range(1, 7)]
    se = read(lesson01.BootstrapBuilder, r"estimates\): #", resamples=6)
    assert se == pytest.approx(np.std(estimates, ddof=1), abs=5e-5)
    drawn = explorer(lesson01.BootstrapBuilder).resample.get_data().values
    assert np.average(range(101), weights=drawn) / 100 == pytest.approx(estimates[-1])


def test_one_resample_gives_no_se():
    assert "at least two" in explorer(lesson01.BootstrapBuilder).render(resamples=1).reading


@pytest.mark.parametrize("n", [1, 25, 100, 400, 1600])
def test_likelihood_peak_and_width_match_the_normal_approximation(n):
    pattern = "# purines in # .* p = #; width at half height #"
    purines, bases, peak, width = read(lesson01.LikelihoodWidth, pattern, n=n)
    assert bases == 100 * n
    assert peak == pytest.approx(purines / bases, abs=5.1e-5)
    se = math.sqrt(peak * (1 - peak) / bases)
    assert width == pytest.approx(2 * math.sqrt(2 * math.log(2)) * se, rel=0.005, abs=6e-5)
    p, height = explorer(lesson01.LikelihoodWidth).curve.get_data()
    expected = stats.binom.pmf(purines, bases, p) / stats.binom.pmf(purines, bases, purines / bases)
    np.testing.assert_allclose(height, expected, atol=1e-8)


@pytest.mark.parametrize(("mean", "size"), [(0.5, 0.1), (5.25, 0.38), (5.0, 3.0), (15.0, 100.0)])
def test_negative_binomial_reading_matches_statsmodels(ticks, mean, size):
    pattern = "NLL = #. Model variance #. .*: # expected, # seen"
    nll, variance, zeros, seen = read(lesson01.NegativeBinomial, pattern, mean=mean, size=size)
    family = families.NegativeBinomial(alpha=1 / size)
    assert nll == pytest.approx(-family.loglike(ticks, np.full(118, mean)), abs=0.051)
    distribution = stats.nbinom(size, size / (size + mean))
    assert variance == pytest.approx(distribution.var(), abs=0.051)
    assert zeros == round(118 * distribution.pmf(0))
    assert seen == 39
    drawn = explorer(lesson01.NegativeBinomial).model.get_ydata()
    assert drawn[0] == pytest.approx(118 * distribution.pmf(0))
    assert drawn[-1] == pytest.approx(118 * distribution.sf(24), abs=1e-9)


def test_no_mean_rescues_a_large_size():
    best = read(lesson01.NegativeBinomial, "NLL = #", mean=5.25, size=0.38)
    for mean in [0.5, 3.0, 5.25, 8.0, 15.0]:
        assert read(lesson01.NegativeBinomial, "NLL = #", mean=mean, size=100.0) > best + 400
