"""The bootstrap, and checking a fit by simulation."""

import os
import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
import pytest
from scipy import stats
from tqdm import tqdm

import course_lib as cl
from course_lib import waiting

RNG = np.random.default_rng(0)
TIMES = RNG.gamma(3, 10, 40)
X = np.linspace(1, 12, 40)
Y = 8 * X / (3 + X) + RNG.normal(0, 0.3, 40)

FITS = {
    "gamma": lambda rows: cl.fit_distribution("gamma", TIMES[rows]),
    "censored": lambda rows: cl.fit_distribution(
        "weibull", np.minimum(TIMES, 40)[rows], censored=TIMES[rows] > 40
    ),
    "counts": lambda rows: cl.fit_distribution("negative_binomial", TIMES[rows].round()),
    "own": lambda rows: cl.fit_likelihood(
        lambda t, m, s: stats.logistic.logpdf(t, m, s), TIMES[rows], [30, 9]
    ),
    "line": lambda rows: cl.fit_line(X[rows], Y[rows]),
    "curve": lambda rows: cl.fit_curve("michaelis_menten", X[rows], Y[rows]),
}


@pytest.mark.parametrize("kind", FITS)
def test_each_resample_gets_the_estimate_of_a_fresh_fit(kind):
    fit = FITS[kind](np.arange(40))
    drawn = np.random.default_rng(1).integers(40, size=(4, 40))
    fresh = np.array([FITS[kind](rows).params for rows in drawn])
    samples = fit.bootstrap(4, rng=1).samples.to_numpy()
    assert (np.abs(samples - fresh) < 2e-3 * fit.se.to_numpy()).all()


@pytest.mark.parametrize("method", ["percentile", "bca"])
def test_intervals_match_scipy(method):
    values = np.random.default_rng(2).lognormal(0, 1, 30)
    ours = cl.fit_distribution("normal", values).bootstrap(40_000, rng=1)
    theirs = stats.bootstrap([values], np.mean, n_resamples=40_000, method=method, rng=2)
    limits = list(ours.confint(method=method).iloc[0, :2])
    assert limits == pytest.approx(list(theirs.confidence_interval), rel=0.01)
    assert ours.se["mean"] == pytest.approx(theirs.standard_error, rel=0.02)


@pytest.mark.parametrize("method", ["rows", "residuals", "parametric"])
def test_every_method_finds_the_textbook_error_and_repeats(method):
    fit = FITS["curve"](np.arange(40))
    boot = fit.bootstrap(2000, method, rng=1)
    assert list(boot.se) == pytest.approx(list(fit.se), rel=0.3 if method == "rows" else 0.06)
    assert boot.samples.equals(fit.bootstrap(2000, method, np.random.default_rng(1)).samples)
    assert not boot.samples.equals(fit.bootstrap(2000, method, rng=2).samples)


@pytest.mark.parametrize("method", ["rows", "residuals"])
def test_whole_groups_are_resampled(method):
    rng, dish = np.random.default_rng(3), np.repeat(np.arange(30), 20)
    y = rng.normal(size=30)[dish] + 0.1 * rng.normal(size=600)
    grouped, alone = cl.fit_line(dish, y, groups=dish), cl.fit_line(dish, y)
    se = grouped.bootstrap(method=method, rng=1).se["slope"]
    assert se == pytest.approx(grouped.se["slope"], rel=0.15)
    assert se > 3 * alone.se["slope"]


def test_conditions_keep_their_sizes():
    fit = cl.fit_distribution("poisson", [100, 0, 3, 200, 0], by=list("abbab"))
    samples = fit.bootstrap(500, rng=1).samples
    assert set(samples["mean[a]"]) == {100, 150, 200}
    assert set(samples["mean[b]"]) == {0, 1, 2, 3}


def test_simulated_experiments_are_censored_like_the_real_one():
    fit = FITS["censored"](np.arange(40))
    simulated = np.concatenate([fit.simulate(seed) for seed in range(100)])
    assert simulated.max() == 40
    assert np.mean(simulated == 40) == pytest.approx(fit.distribution.sf(40), abs=0.02)


@pytest.mark.parametrize("model", [cl.fit_line, lambda *xy: cl.fit_curve("power_law", *xy)])
def test_resamples_with_one_x_are_counted_and_reported(model):
    boot = model([1, 1, 4, 4], [2.0, 2.2, 5.1, 4.7]).bootstrap(4000, rng=1)
    assert boot.n_failed == pytest.approx(4000 / 8, rel=0.15)
    assert len(boot.samples) == 4000 - boot.n_failed
    assert f"{boot.n_failed} of 4000 resamples" in boot.notes[0]


def test_a_bootstrap_of_zeros_admits_that_it_failed():
    assert "failure" in cl.fit_distribution("poisson", [0] * 30).bootstrap(rng=1).notes[0]


def test_a_derived_interval_comes_from_the_resampled_values():
    boot = FITS["gamma"](np.arange(40)).bootstrap(rng=1)
    row = boot.derive(lambda shape, rate: shape / rate, method="percentile").iloc[0]
    means = boot.samples["shape"] / boot.samples["rate"]
    assert list(row.iloc[:3]) == pytest.approx([TIMES.mean(), *means.quantile([0.025, 0.975])])


def test_memory_does_not_grow_with_rows_times_resamples():
    fit = cl.fit_distribution("gamma", np.random.default_rng(0).gamma(2, 1, 20_000))
    tracemalloc.start()
    fit.bootstrap(1000, rng=1).confint()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 1000 * 8 / 10


@pytest.mark.parametrize("count", [10**9, 0, 2.5, "many"])
def test_absurd_requests_are_refused(count):
    with pytest.raises(cl.DataError, match="whole number from 2 to 1,000,000"):
        FITS["gamma"](np.arange(40)).bootstrap(count)


def test_goodness_of_fit_matches_scipy():
    ours = cl.fit_distribution("normal", TIMES).goodness_of_fit(4000, rng=1)
    frozen = stats.norm(TIMES.mean(), TIMES.std())
    theirs = stats.goodness_of_fit(stats.norm, TIMES, statistic="ks", n_mc_samples=4000, rng=1)
    assert ours.statistic == pytest.approx(stats.kstest(TIMES, frozen.cdf).statistic)
    assert ours.p_value == pytest.approx(theirs.pvalue, abs=0.04)


def test_the_gap_for_counts_is_that_between_the_two_staircases():
    counts = np.random.default_rng(1).negative_binomial(2, 0.3, 80)
    check = cl.fit_distribution("poisson", counts).goodness_of_fit(200, rng=1)
    grid = np.arange(60)
    gaps = (counts <= grid[:, None]).mean(axis=1) - stats.poisson.cdf(grid, counts.mean())
    assert check.statistic == pytest.approx(np.abs(gaps).max(), abs=1e-6)
    assert check.p_value < 0.01


def test_goodness_of_fit_tells_a_line_from_a_curve():
    line, curve = (FITS[kind](np.arange(40)).goodness_of_fit(rng=1) for kind in ("line", "curve"))
    assert line.p_value < 0.01 < curve.p_value
    known = cl.fit_curve("michaelis_menten", X, Y, sigma=0.3).goodness_of_fit(4000, rng=1)
    assert known.p_value == pytest.approx(stats.chi2.sf(known.statistic, 38), abs=0.03)


def test_only_long_work_shows_a_progress_bar():
    code = """
import course_lib as cl
from course_lib import waiting
fit = cl.fit_distribution("normal", range(50))
for waiting.DELAY_SECONDS in (1000, 0):
    print(waiting.DELAY_SECONDS, "seconds:", end="")
    fit.bootstrap(100)
"""
    env = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"}
    printed = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True).stdout
    assert printed.startswith(b"1000 seconds:0 seconds:") and b"Refitting" in printed


def test_an_interrupt_is_one_line_and_leaves_no_progress_bar_behind(monkeypatch):
    monkeypatch.setattr(waiting, "tqdm", partial(tqdm, disable=False))

    def interrupted(x, a):
        if np.size(a) > 400:
            raise KeyboardInterrupt
        return x**a

    with pytest.raises(KeyboardInterrupt) as caught:
        cl.fit_curve(interrupted, X, Y, [1]).bootstrap(500, "residuals")
    assert caught.value._render_traceback_() == ["Refitting was interrupted."]
    assert not tqdm._instances
