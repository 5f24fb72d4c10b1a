"""What lesson 4's explorers read and draw, against answers worked out another way."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from tests.readings import explorer

from . import explorers as lesson04


def read(kind, **settings):
    """Every number in the explorer's reading."""
    reading = explorer(kind).render(**settings).reading
    return [float(text) for text in re.findall(r"-?\d+(?:\.\d+)?", reading)]


def ols(x, y):
    return sm.OLS(y, sm.add_constant(x)).fit()


@pytest.mark.parametrize(("slope", "intercept"), [(0.1, 4.0), (0.64, 2.3), (1.4, -2.0)])
def test_drawn_squares_have_the_area_that_is_read(slope, intercept):
    total, ratio = read(lesson04.LineByHand, slope=slope, intercept=intercept)
    x, y = lesson04.practice_points()
    rss = np.linalg.norm(y - np.polyval([slope, intercept], x)) ** 2
    sides = [
        np.ptp(path.vertices, axis=0) for path in explorer(lesson04.LineByHand).squares.get_paths()
    ]
    assert all(width == pytest.approx(height) for width, height in sides)
    assert np.prod(sides, axis=1).sum() == pytest.approx(rss)
    assert total == pytest.approx(rss, abs=0.05)
    assert ratio == pytest.approx(rss / ols(x, y).ssr, abs=0.005)


def test_the_sliders_can_reach_the_target_that_the_lesson_sets():
    assert read(lesson04.LineByHand, slope=0.64, intercept=2.3)[1] < 1.02


@pytest.mark.parametrize(("at", "error"), [(5.5, 8.0), (15.0, 8.0), (40.0, -10.0), (0.0, 0.0)])
def test_stray_point_matches_statsmodels(at, error):
    leverage, residual, after, before = read(lesson04.OutlierLeverage, x=at, offset=error)
    x, y = lesson04.practice_points()
    without = ols(x, y)
    fit = ols(np.r_[x, at], np.r_[y, without.params @ [1, at] + error])
    h = fit.get_influence().hat_matrix_diag[-1]
    assert [leverage, after, before] == pytest.approx(
        [h, fit.params[1], without.params[1]], abs=0.005
    )
    assert residual == pytest.approx((1 - h) * error, abs=0.05)


@pytest.mark.parametrize("flaw", ["bend", "fan", "drift", "skew", "noisy x"])
def test_a_flaw_of_no_strength_keeps_the_promised_coverage(flaw):
    _, average, caught, *_ = read(lesson04.BrokenAssumptions, flaw=flaw, strength=0.0)
    assert average == 0.6
    assert caught == pytest.approx(95, abs=2)


@pytest.mark.parametrize(
    ("flaw", "claimed"), [("fan", 85), ("drift", 33), ("skew", 95), ("noisy x", 7)]
)
def test_coverage_matches_scipy_and_the_lesson(flaw, claimed):
    here, _, caught, *_ = read(lesson04.BrokenAssumptions, flaw=flaw, strength=1.0, run=3)
    x, y = np.broadcast_arrays(*explorer(lesson04.BrokenAssumptions).experiments(flaw, 1.0))
    r = stats.pearsonr(x, y - 0.6 * x, axis=1)  # no trend is left if the slope is 0.6
    assert caught == pytest.approx(100 * np.mean(r.pvalue > 0.05), abs=0.51)
    assert caught == pytest.approx(claimed, abs=2)
    assert here == pytest.approx(stats.linregress(x[2], y[2]).slope, abs=0.0005)


@pytest.mark.parametrize("flaw", ["fan", "drift", "skew"])
def test_flawed_errors_keep_their_mean_and_size(flaw):
    x, y = explorer(lesson04.BrokenAssumptions).experiments(flaw, 1.0)
    errors = y - (2 + 0.6 * x)
    assert [errors.mean(), errors.std()] == pytest.approx([0, 1], abs=0.05)


def test_noisy_x_dilutes_the_slope_as_theory_says():
    variance = np.linspace(0, 10, 60).var()
    average = read(lesson04.BrokenAssumptions, flaw="noisy x", strength=1.0)[1]
    assert average == pytest.approx(0.6 * variance / (variance + 2**2), abs=0.015)


def test_a_bend_reports_the_slopes_at_its_ends():
    *_, first, last = read(lesson04.BrokenAssumptions, flaw="bend", strength=1.0)
    x, y = explorer(lesson04.BrokenAssumptions).experiments("bend", 1.0)
    curve = np.polynomial.Polynomial.fit(x, y.mean(axis=0), 2)
    assert [first, last] == pytest.approx(curve.deriv()(np.array([0, 10])), abs=0.06)


@pytest.mark.parametrize(("n", "at"), [(5, 0.0), (10, 20.0), (100, 5.0), (1600, 7.5)])
def test_bands_match_statsmodels(n, at):
    _, height, mean, single = read(lesson04.TwoBands, n=n, x=at)
    drawn = explorer(lesson04.TwoBands)
    prediction = ols(*drawn.points.get_data()).get_prediction([1, at])
    assert height == pytest.approx(prediction.predicted_mean[0], abs=0.005)
    for band, reach, is_new in [(drawn.inner, mean, False), (drawn.outer, single, True)]:
        limits = prediction.conf_int(obs=is_new)[0]
        assert reach == pytest.approx(np.ptp(limits) / 2, abs=0.005)
        outline = band.get_xy()
        assert outline[outline[:, 0] == at, 1] == pytest.approx(limits)
