"""What lesson 5's explorers read and draw, against answers worked out another way."""

import re

import numpy as np
import pytest
from scipy import optimize, stats

import course_lib as cl
from tests.readings import explorer

from .explorers import (
    DoseResponseKnobs,
    HighestDose,
    NoiseAndScale,
    OptimiserPath,
)


def reading(kind, **settings):
    return explorer(kind).render(**settings).reading


def decimals(text):
    return [float(number) for number in re.findall(r"-?\d+\.\d+", text)]


def saturating(x, Vmax, Km):
    return Vmax * x / (Km + x)


@pytest.mark.parametrize("noise", ["additive", "multiplicative"])
@pytest.mark.parametrize(("percent", "run"), [(5, 1), (15, 7), (30, 2), (30, 20)])
def test_both_exponents_are_scipys_for_the_points_drawn(noise, percent, run):
    text = reading(NoiseAndScale, noise=noise, percent=percent, run=run)
    x, y = explorer(NoiseAndScale).points[0].get_data()
    (_, raw), _ = optimize.curve_fit(lambda x, a, b: a * x**b, x, y, [1, 0.5])
    log = stats.linregress(np.log(x[y > 0]), np.log(y[y > 0])).slope
    assert decimals(text)[:2] == pytest.approx([raw, log], abs=0.0011)
    assert (f"({np.sum(y <= 0)} left out" in text) == (y <= 0).any()


def test_the_fit_that_suits_the_noise_scatters_as_theory_says_and_wins():
    x = NoiseAndScale.x
    raw, log = decimals(reading(NoiseAndScale, noise="multiplicative", percent=20))[2:]
    assert log == pytest.approx(0.2 / np.sqrt(len(x) * np.log(x).var()), rel=0.15)
    assert raw > 2 * log

    raw, log = decimals(reading(NoiseAndScale, noise="additive", percent=20))[2:]
    slopes = np.column_stack([x**0.55, x**0.55 * np.log(x)])
    sd = 0.2 * stats.gmean(x**0.55)
    assert raw == pytest.approx(sd * np.linalg.inv(slopes.T @ slopes)[1, 1] ** 0.5, rel=0.15)
    assert log > 2 * raw


def test_the_first_step_is_a_full_gauss_newton_step():
    path = explorer(OptimiserPath)
    path.render(vmax=100, km=0.01, steps=1)
    start = np.array([100, 0.01])
    slopes = optimize.approx_fprime(start, lambda p: saturating(path.x, *p), 1e-9)
    step = np.linalg.pinv(slopes) @ (path.y - saturating(path.x, *start))
    assert path.here.get_xydata()[0, ::-1] == pytest.approx(start + step, rel=1e-3)


@pytest.mark.parametrize("vmax", [25, 100, 400])
@pytest.mark.parametrize("km", [0.005, 0.1, 0.5, 1.0])
def test_a_bounded_search_goes_downhill_to_the_published_fit(vmax, km):
    text = reading(OptimiserPath, vmax=vmax, km=km, steps=30, bounds="Km > 0")
    assert "Vmax = 212.7, Km = 0.0641, RSS = 1,195. This is the best fit" in text
    path = explorer(OptimiserPath)
    rss = [np.sum((path.y - saturating(path.x, v, k)) ** 2) for k, v in path.trail.get_xydata()]
    assert np.diff(rss).max() <= 1e-6


def test_the_start_that_the_lesson_names_ends_in_a_true_local_minimum():
    text = reading(OptimiserPath, vmax=25, km=0.5, steps=30)
    path, stuck = explorer(OptimiserPath), decimals(text)
    assert "Stuck" in text and stuck[1] < 0
    assert optimize.curve_fit(saturating, path.x, path.y, stuck)[0] == pytest.approx(
        stuck, rel=0.01
    )


def test_a_search_that_runs_away_says_so():
    assert "off the map" in reading(OptimiserPath, vmax=25, km=1.0, steps=30)


@pytest.mark.parametrize(("highest", "replicates"), [(1, 2), (5, 2), (20, 8), (0.5, 16)])
def test_km_limits_are_where_the_f_test_reaches_five_per_cent(highest, replicates):
    limits = decimals(reading(HighestDose, highest=highest, replicates=replicates))[:2]
    x, y = explorer(HighestDose).points.get_data()
    assert (x.max(), len(x)) == (highest, 6 * replicates)
    best, _ = optimize.curve_fit(saturating, x, y, [100, 1])
    lowest, df = np.sum((y - saturating(x, *best)) ** 2), len(x) - 2

    def excess(Km):
        rss = np.linalg.lstsq(saturating(x, 1, Km)[:, None], y)[1][0]
        return (rss - lowest) / (lowest / df) - stats.f.ppf(0.95, 1, df)

    exact = [optimize.brentq(excess, end, best[1]) for end in (0.01, 100)]
    assert limits == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize(("highest", "side"), [(0.1, "upper"), (1000, "lower")])
def test_doses_on_one_side_of_km_usually_leave_a_limit_open(highest, side):
    texts = [reading(HighestDose, highest=highest, run=run) for run in range(1, 21)]
    assert sum(f"no {side} limit" in text for text in texts) >= 14


def test_twelve_well_placed_tubes_beat_ninety_six_badly_placed_in_every_run():
    for run in range(1, 21):
        good = decimals(reading(HighestDose, highest=10, run=run))
        bad = decimals(reading(HighestDose, highest=0.1, replicates=16, run=run))
        assert len(bad) == 1 or bad[2] > good[2]


@pytest.mark.parametrize("hill", [-3.0, 0.0, 2.0])
def test_knobs_score_the_hill_curve(hill):
    yours, lowest = decimals(reading(DoseResponseKnobs, bottom=0.5, top=7.8, ec50=3.1, hill=hill))
    dose, length = cl.load("ryegrass").to_numpy().T
    curve = 0.5 + 7.3 * stats.logistic.cdf(hill * np.log(np.maximum(dose, 1e-30) / 3.1))
    assert yours == pytest.approx(np.sum((length - curve) ** 2), abs=0.051)
    assert lowest == 5.4
