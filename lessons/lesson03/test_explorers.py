"""What lesson 3's explorers read and draw, against answers worked out another way."""

import numpy as np
import pytest
import statsmodels.api as sm
from matplotlib.colors import to_rgba
from scipy import stats

import course_lib as cl
from tests.readings import explorer, read

from . import explorers as lesson03


def chosen_degrees(**settings):
    return read(lesson03.PolynomialDegree, "AIC #, AICc #, BIC #", **settings)


def success(shape, n):
    return read(lesson03.FindTrueModel, "in #%, BIC in #%", shape=shape, n=n)


@pytest.mark.parametrize(("degree", "n", "run"), [(0, 20, 1), (12, 20, 4), (5, 200, 7)])
def test_polynomial_errors_and_choices_match_statsmodels(degree, n, run):
    settings = {"degree": degree, "n": n, "run": run}
    errors = read(lesson03.PolynomialDegree, "training error #, held-out error #", **settings)
    shown = explorer(lesson03.PolynomialDegree)
    (x, y), new = shown.training.get_data(), shown.held_out.get_ydata()
    fits = [sm.OLS(y, np.vander(x, d + 1)).fit() for d in range(13)]
    expected = [np.sqrt(np.mean((v - fits[degree].fittedvalues) ** 2)) for v in (y, new)]
    assert errors == pytest.approx(expected, abs=0.0051)
    grid, curve = shown.curve.get_data()
    assert curve == pytest.approx(np.polyval(fits[degree].params, grid), abs=1e-6)

    tools = sm.tools.eval_measures
    picks = []
    for label, criterion in [("AIC", tools.aic), ("AICc", tools.aicc), ("BIC", tools.bic)]:
        values = np.array([criterion(fit.llf, n, len(fit.params) + 1) for fit in fits])
        assert shown.criteria[label].get_ydata() == pytest.approx(values - values.min(), abs=1e-6)
        picks.append(values.argmin())
    assert chosen_degrees(**settings) == picks


def test_the_runs_show_what_the_lesson_says_of_them():
    aic, aicc, bic = np.array([chosen_degrees(n=20, run=run) for run in range(1, 21)]).T
    assert np.sum(aic[:10] >= 8) == 7
    assert set(aicc) <= {2, 3, 4}
    assert bic.max() >= 8
    aic, _, bic = np.array([chosen_degrees(n=200, run=run) for run in range(1, 21)]).T
    assert np.mean(bic == 2) >= 0.9 > np.mean(aic == 2)


@pytest.mark.parametrize("shape", [1.0, 1.3, 2.9])
@pytest.mark.parametrize("n", [5, 50, 692])
def test_the_quick_gain_matches_scipy(shape, n):
    for times in np.random.default_rng(n).gamma(shape, 300, size=(5, n)):
        simple, full = (f.nnlf(f.fit(times, floc=0), times) for f in (stats.expon, stats.gamma))
        gain = lesson03.gamma_gain(n, times.mean(), np.log(times).mean())
        assert gain == pytest.approx(2 * (simple - full), abs=1e-3)


def test_success_under_the_exponential_follows_chi_squared():
    aic, bic = success(1.0, 692)
    assert aic == pytest.approx(100 * stats.chi2.cdf(2, 1), abs=3)
    assert bic == pytest.approx(100 * stats.chi2.cdf(np.log(692), 1), abs=1.5)


def test_success_under_a_gamma_matches_fits_made_one_by_one():
    samples = np.random.default_rng(5).gamma(1.5, size=(600, 20))
    nll = [[f.nnlf(f.fit(t, floc=0), t) for t in samples] for f in (stats.expon, stats.gamma)]
    gains = 2 * np.subtract(*nll)
    expected = [100 * np.mean(gains > price) for price in (2, np.log(20))]
    assert success(1.5, 20) == pytest.approx(expected, abs=7)


@pytest.mark.parametrize(("birds", "count"), [("all species", 342), ("Chinstrap only", 68)])
def test_the_panel_named_is_the_measured_one(birds, count):
    table = cl.load("penguins")
    rows = table if birds == "all species" else table.query("species == 'Chinstrap'")
    tally, _ = np.histogram(rows["flipper_length_mm"].dropna(), lesson03.LineUp.edges)
    places = set()
    for deal in range(1, 7):
        settings = {"birds": birds, "deal": deal}
        place, n = read(lesson03.LineUp, "panel # holds the #", answer="shown", **settings)
        panels = explorer(lesson03.LineUp).panels
        heights = [panel.get_data().values for panel in panels]
        real = [i + 1 for i, h in enumerate(heights) if np.allclose(h / h.sum(), tally / count)]
        blue = [i + 1 for i, p in enumerate(panels) if p.get_facecolor() == to_rgba(cl.colors.data)]
        assert (real, blue, n) == ([place], [place], count)
        places.add(place)

        explorer(lesson03.LineUp).render(answer="hidden", **settings)
        assert np.array_equal([panel.get_data().values for panel in panels], heights)
        assert len({panel.get_facecolor() for panel in panels}) == 1
    assert len(places) > 2
