"""What lesson 2's explorers read and draw, against answers worked out another way."""

import re

import numpy as np
import pytest
from scipy import integrate, stats
from statsmodels.stats.proportion import proportion_confint

import course_lib as cl
from tests.readings import explorer

from .explorers import RULES, CoinFlips, HundredIntervals
from .explorers_lifetimes import GammaByHand, MovieEnd, StepsAndHazard


def numbers(kind, **settings):
    reading = explorer(kind).render(**settings).reading
    return [float(text) for text in re.findall(r"\d+(?:\.\d+)?", reading)]


@pytest.mark.parametrize(("p", "n"), [(0.0, 5), (1.0, 5), (0.6, 20), (0.4, 5000)])
def test_coin_likelihood_is_the_binomial_and_peaks_at_the_share_of_heads(p, n):
    k, flips, peak, miss = numbers(CoinFlips, p=p, n=n)
    assert flips == n
    assert k == pytest.approx(n * p, abs=4 * np.sqrt(n * p * (1 - p)))
    assert [peak, miss] == pytest.approx([k / n, abs(k / n - p)], abs=0.00051)
    grid, drawn = explorer(CoinFlips).curve.get_data()
    expected = stats.binom.pmf(k, n, grid) / stats.binom.pmf(k, n, k / n)
    assert drawn == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("rule", "method"), [("Wald", "normal"), ("Wilson", "wilson"), ("Clopper-Pearson", "beta")]
)
@pytest.mark.parametrize("n", [5, 20, 500])
def test_interval_rules_agree_with_statsmodels(rule, method, n):
    k = np.arange(n + 1)
    expected = np.array(proportion_confint(k, n, method=method))
    assert np.clip(RULES[rule](k, n), 0, 1) == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize(("better", "method"), [("Wilson", "wilson"), ("Clopper-Pearson", "beta")])
@pytest.mark.parametrize(("p", "n"), [(0.5, 20), (0.95, 20), (0.01, 100)])
def test_coverage_matches_a_large_simulation_and_the_misses_drawn(better, method, p, n):
    read = np.reshape(numbers(HundredIntervals, p=p, n=n, better=better), (2, 2))
    heads = np.random.default_rng(0).binomial(n, p, 20_000)
    panels = explorer(HundredIntervals).panels
    for (caught, long_run), name, (_, misses, _) in zip(
        read, ["normal", method], panels, strict=True
    ):
        lower, upper = proportion_confint(heads, n, method=name)
        assert long_run == pytest.approx(100 * np.mean((lower <= p) & (p <= upper)), abs=1.2)
        assert caught == pytest.approx(long_run, abs=4 * np.sqrt(long_run * (1 - long_run / 100)))
        drawn = np.reshape(misses.get_xdata(), (-1, 3))
        assert len(drawn) == 100 - caught
        assert ((drawn[:, 0] > p) | (drawn[:, 1] < p)).all()


@pytest.mark.parametrize("steps", [1, 3, 8])
def test_equal_steps_give_a_gamma(steps):
    young, _, old, _, equal_steps = numbers(StepsAndHazard, steps=steps)
    model, view = stats.gamma(steps, scale=380 / steps), explorer(StepsAndHazard)
    assert [young, old] == pytest.approx(model.pdf([30, 600]) / model.sf([30, 600]), abs=5.1e-5)
    assert equal_steps == steps
    assert view.density.get_ydata() == pytest.approx(model.pdf(view.ages), abs=1e-10)


def test_one_slow_step_matches_a_convolution():
    *_, equal_steps = numbers(StepsAndHazard, steps=3, slower=10)
    slow, fast = stats.expon(scale=3800 / 12), stats.gamma(2, scale=380 / 12)
    expected, _ = integrate.quad(lambda t: slow.pdf(t) * fast.pdf(200 - t), 0, 200)
    assert np.interp(200, *explorer(StepsAndHazard).density.get_data()) == pytest.approx(expected)
    assert equal_steps == round(380**2 / (slow.var() + fast.var()), 1)


@pytest.mark.parametrize(("shape", "rate"), [(1.0, 0.0026), (2.9, 0.0076), (5.0, 0.001)])
def test_gamma_reading_is_the_sum_over_lifetimes(shape, rate):
    times = cl.load("microtubule_lifetimes").query("tubulin_uM == 12")["lifetime_s"]
    model, view = stats.gamma(shape, scale=1 / rate), explorer(GammaByHand)
    nll, rise, mean, data_mean = numbers(GammaByHand, shape=shape, rate=rate)
    assert nll == pytest.approx(-model.logpdf(times).sum(), abs=0.051)
    assert rise == pytest.approx(nll - 9274.349 / 2, abs=0.11)
    assert [mean, data_mean] == pytest.approx([model.mean(), times.mean()], abs=0.51)
    assert view.cdf.get_ydata() == pytest.approx(model.cdf(view.ages))


@pytest.mark.parametrize("end", [100, 400, 2000])
def test_only_the_censored_likelihood_recovers_the_mean(end):
    runs = np.array([numbers(MovieEnd, end=end, run=run) for run in range(1, 21)])
    censored, _, dropped, counted, proper = runs.mean(axis=0)
    truth = stats.expon(scale=380)
    assert censored == pytest.approx(1000 * truth.sf(end), abs=12)
    assert dropped == pytest.approx(truth.expect(ub=end, conditional=True), rel=0.05)
    assert counted == pytest.approx(integrate.quad(truth.sf, 0, end)[0], rel=0.05)
    assert proper == pytest.approx(380, rel=0.05)
