"""What must not change a fit, and how often its intervals hold the truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import course_lib as cl

quick = settings(max_examples=12, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 10**6)
units = st.integers(-12, 12).map(lambda power: 10.0**power)


def summary(fit):
    """A row per parameter: the estimate, its SE and its limits."""
    return np.c_[fit.params, fit.se, fit.confint()[["lower", "upper"]]]


@pytest.mark.parametrize(
    ("name", "powers"),
    [("gamma", [0, -1]), ("weibull", [0, 1]), ("normal", [1, 1]), ("exponential", [-1])],
)
@quick
@given(seeds, units, st.booleans())
def test_distributions_do_not_depend_on_units(name, powers, seed, unit, censor):
    times = np.random.default_rng(seed).gamma(3, 1, 25)
    stop = np.quantile(times, 0.7) if censor else np.inf
    plain, scaled = (
        cl.fit_distribution(name, np.minimum(times, stop) * u, censored=times > stop)
        for u in (1, unit)
    )
    assert summary(scaled) / unit ** np.c_[powers] == pytest.approx(summary(plain), rel=1e-4)
    assert scaled.loglik == pytest.approx(plain.loglik - np.sum(times <= stop) * np.log(unit))


@pytest.mark.parametrize(
    "model", ["exponential_decay", lambda x, a, k, c: a * np.exp(-k * x) + c], ids=["built", "own"]
)
@quick
@given(seeds, units, units)
def test_curves_do_not_depend_on_units(model, seed, x_unit, y_unit):
    x = np.linspace(0, 10, 15)
    y = 5 * np.exp(-x / 2) + 1 + np.random.default_rng(seed).normal(0, 0.1, 15)
    scaled = summary(cl.fit_curve(model, x * x_unit, y * y_unit))
    expected = summary(cl.fit_curve(model, x, y))
    assert scaled / np.c_[[y_unit, 1 / x_unit, y_unit]] == pytest.approx(expected, rel=1e-4)


@quick
@given(seeds, st.sampled_from([-1e3, 1e6, 1.7e9]))
def test_offsets_move_only_the_location(seed, offset):
    x, noise = np.arange(16.0), np.random.default_rng(seed).normal(0, 0.1, 16)
    y = 5 / (1 + np.exp(7 - x)) + noise
    for fit, unmoved in [
        (lambda shift: cl.fit_line(x + shift, y + shift), [1]),
        (lambda shift: cl.fit_curve("logistic_growth", x + shift, y), [0, 1]),
        (lambda shift: cl.fit_distribution("normal", y + shift, censored=x > 12), [1]),
    ]:
        assert summary(fit(offset))[unmoved] == pytest.approx(summary(fit(0))[unmoved], rel=1e-3)


@quick
@given(seeds, st.sampled_from(["uint8", "Int64", "float32", "object", "str"]))
def test_row_order_type_and_index_do_not_matter(seed, dtype):
    rng = np.random.default_rng(seed)
    x, dish = np.repeat([1, 2, 5, 10, 30, 90], 4), np.tile(list("abcd"), 6)
    y = np.round(200 * x / (6 + x) + rng.normal(0, 5, 24)).astype(int)
    order, index = rng.permutation(24), rng.integers(5, size=24)

    def stored(values):
        return pd.Series(values[order], index).astype(dtype)

    for fit in [
        lambda x, y, dish: cl.fit_curve("michaelis_menten", x, y),
        lambda x, y, dish: cl.fit_line(x, y, groups=dish),
        lambda x, y, dish: cl.fit_distribution("negative_binomial", y, groups=dish),
    ]:
        shuffled = fit(stored(x), stored(y), dish[order])
        assert summary(shuffled) == pytest.approx(summary(fit(x, y, dish)), rel=1e-5)


DISH = np.repeat(np.arange(5), [5, 30, 12, 20, 8])
DOSE = np.geomspace(1, 30, 24)
EXPERIMENTS = {
    "five weibull values": lambda rng: cl.fit_distribution("weibull", rng.weibull(1, 5)),
    "unequal dishes": lambda rng: cl.fit_distribution(
        "normal", rng.normal(1, 1, 5)[DISH] + rng.normal(size=75), groups=DISH
    ),
    "spread grows with x": lambda rng: cl.fit_curve(
        lambda x, slope: slope * x, DOSE, DOSE * rng.normal(1, 0.2, 24)
    ),
}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_default_intervals_cover_in_awkward_experiments(name):
    rng = np.random.default_rng(0)
    limits = np.array([EXPERIMENTS[name](rng).confint().iloc[0, :2] for _ in range(250)], float)
    assert 0.9 <= np.mean((limits[:, 0] <= 1) & (limits[:, 1] >= 1)) <= 0.985
