"""What lesson 6's explorers read and draw, against answers worked out another way."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower

from tests.readings import explorer, read

from . import explorers as lesson06


@pytest.mark.parametrize(("gap", "n"), [(0.0, 3), (8.0, 25), (30.0, 4), (5.0, 100)])
def test_interval_is_welchs_for_the_points_drawn(gap, n):
    lower, upper, p = read(lesson06.OverlappingBars, ": # to # days; p = #", gap=gap, n=n)
    control, treated = explorer(lesson06.OverlappingBars).points.get_ydata().reshape(2, n)
    test = stats.ttest_ind(treated, control, equal_var=False)
    assert [lower, upper] == pytest.approx(test.confidence_interval(), abs=0.051)
    assert p == pytest.approx(test.pvalue, abs=0.00051)


@pytest.mark.parametrize(
    ("bars", "half"),
    [
        ("SD", lambda values: values.std(ddof=1)),
        ("SE", stats.sem),
        (
            "95% interval",
            lambda values: np.ptp(stats.ttest_1samp(values, 0).confidence_interval()) / 2,
        ),
    ],
)
@pytest.mark.parametrize("gap", [2.0, 12.0, 29.0])
def test_bars_have_their_stated_length_and_overlap_when_said_to(bars, half, gap):
    shown = explorer(lesson06.OverlappingBars)
    reading = shown.render(gap=gap, n=10, bars=bars).reading
    upper_bar, lower_bar = (line.get_ydata() for line in shown.bars)
    assert np.ptp(upper_bar) / 2 == pytest.approx(half(shown.points.get_ydata()[:10]))
    assert ("overlap" in reading) == (max(lower_bar) > min(upper_bar))


def test_touching_se_bars_are_far_from_significant():
    (p,) = read(lesson06.OverlappingBars, "just touch.*p = #", gap=6.0, n=25, bars="SE")
    assert p == pytest.approx(2 * stats.t.sf(np.sqrt(2), 48), abs=0.001)


@pytest.mark.parametrize(
    ("cells", "dishes", "dish_sd"), [(20, 3, 5.0), (1, 4, 5.0), (10, 10, 0.0), (100, 2, 10.0)]
)
def test_false_positives_match_a_simulation_of_every_cell(cells, dishes, dish_sd):
    settings = {"cells": cells, "dishes": dishes, "dish_sd": dish_sd}
    shown = read(lesson06.CellsInDishes, "#% with .* cells, #% with", **settings)
    rng = np.random.default_rng(5)
    values = rng.normal(rng.normal(0, dish_sd, (2, 4000, dishes, 1)), 10, (2, 4000, dishes, cells))
    for rate, units in zip(shown, [values.reshape(2, 4000, -1), values.mean(axis=3)], strict=True):
        share = np.mean(stats.ttest_ind(*units, axis=1, equal_var=False).pvalue < 0.05)
        noise = np.sqrt(2 * share * (1 - share) / 4000)
        assert rate / 100 == pytest.approx(share, abs=0.005 + 3 * noise)


@pytest.mark.parametrize(
    ("litters", "pups", "loss", "litter_sd"),
    [(10, 12, 0.3, 0.5), (48, 12, 0.3, 0.5), (20, 1, 0.5, 0.1), (80, 4, 0.0, 0.7)],
)
def test_power_and_width_match_the_t_distribution(litters, pups, loss, litter_sd):
    settings = {"litters": litters, "pups": pups, "loss": loss, "litter_sd": litter_sd}
    power, margin = read(lesson06.PlanLitters, "#% of .*±# g", **settings)
    sd, df = np.hypot(litter_sd, 0.45 / np.sqrt(pups)), 2 * litters - 2
    assert power / 100 == pytest.approx(TTestIndPower().power(loss / sd, litters, 0.05), abs=0.025)
    typical_sd = sd * np.sqrt(stats.chi2.median(df) / df)
    expected = stats.t.ppf(0.975, df) * typical_sd * np.sqrt(2 / litters)
    assert margin == pytest.approx(expected, abs=0.012)


def test_coloured_intervals_are_those_that_exclude_zero():
    shown = explorer(lesson06.PlanLitters)
    shown.render(litters=25)
    excludes = np.array([ends[0, 1] * ends[1, 1] > 0 for ends in shown.intervals.get_segments()])
    painted = shown.intervals.get_colors()
    assert 0 < excludes.sum() < len(excludes)
    assert np.array_equal((painted == painted[excludes.argmax()]).all(axis=1), excludes)
