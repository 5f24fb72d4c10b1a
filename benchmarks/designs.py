"""Synthetic experiments that cross noise, conditions, sharing, groups and censoring.

Each takes a generator, and returns the row of a table with `lower` and `upper`, and the truth.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

import course_lib as cl

Outcome = tuple[Any, float]
DESIGNS: dict[str, Callable[[Generator], Outcome]] = {}
DISH = np.repeat(np.arange(5), [5, 30, 12, 20, 8])
DOSE = np.repeat([0.03, 0.3, 1, 2, 4, 10, 30, 200], 2)
SUBSTRATE = np.repeat([1.0, 2, 5, 10, 20, 60], 2)
FRACTION = {"bottom": 0, "top": 1}
fit = cl.fit_distribution


def design(function: Callable[[Generator], Outcome]) -> Callable[[Generator], Outcome]:
    DESIGNS[function.__doc__ or ""] = function
    return function


def saturating(x: Any, vmax: Any, km: Any) -> Any:
    return vmax * x / (km + x)


def rising(x: Any, ec50: Any, hill: float = 1.4) -> Any:
    return 1 / (1 + (ec50 / x) ** hill)


def runs(count: int, x: Any) -> tuple[Any, Any]:
    """The same x in each of several runs, and each row's run."""
    return np.tile(x, count), np.repeat(np.arange(count), len(x))


@design
def rare_event(rng: Generator) -> Outcome:
    """25 trials at p = 0.02: p"""
    return fit("binomial", rng.binomial(25, 0.02), trials=25).confint().loc["p"], 0.02


@design
def few_gammas(rng: Generator) -> Outcome:
    """5 gamma values: shape"""
    return fit("gamma", rng.gamma(2, 1, 5)).confint().loc["shape"], 2


@design
def censored_weibull(rng: Generator) -> Outcome:
    """15 Weibull times, 42% censored: shape"""
    times = 30 * rng.weibull(2, 15)
    return fit("weibull", times.clip(0, 28), censored=times > 28).confint().loc["shape"], 2


@design
def narrow_gamma(rng: Generator) -> Outcome:
    """30 censored gamma values with a CV of 0.5%: shape"""
    values = rng.gamma(40_000, 1, 30)
    found = fit("gamma", values.clip(0, 40_100), censored=values > 40_100)
    return found.confint().loc["shape"], 40_000


@design
def few_counts(rng: Generator) -> Outcome:
    """5 negative binomial counts: mean"""
    return fit("negative_binomial", rng.negative_binomial(3, 3 / 103, 5)).confint().loc["mean"], 100


@design
def duplicate_plates(rng: Generator) -> Outcome:
    """2 plates against 2, with 4 times Poisson's variance: ratio"""
    counts = rng.negative_binomial([20, 20, 40, 40], 0.25)
    return fit("poisson", counts, by=[0, 0, 1, 1]).ratio("mean", 1, 0), 2


def _dishes(rng: Generator) -> Any:
    values = rng.normal(size=5)[DISH] + rng.normal(size=len(DISH))
    return fit("normal", values, groups=DISH).confint()


@design
def dishes_mean(rng: Generator) -> Outcome:
    """5 dishes of 5 to 30 cells: mean"""
    return _dishes(rng).loc["mean"], 0


@design
def dishes_sd(rng: Generator) -> Outcome:
    """The same dishes: sd"""
    return _dishes(rng).loc["sd"], 2**0.5


@design
def shared_mean(rng: Generator) -> Outcome:
    """10 quadruplicates of unequal quality: shared mean"""
    by = np.repeat(np.arange(10), 4)
    return fit("normal", rng.normal(0, 1 + by / 3), by=by, shared="mean").confint().loc["mean"], 0


@design
def shared_shape(rng: Generator) -> Outcome:
    """10 gamma triplicates: shared shape"""
    by = np.repeat(np.arange(10), 3)
    return fit("gamma", rng.gamma(8, 1 + by), by=by, shared="shape").confint().loc["shape"], 8


@design
def ratio_of_means(rng: Generator) -> Outcome:
    """3 values against 5, with unequal SDs: ratio of means"""
    by = np.repeat([0, 1], [3, 5])
    return fit("normal", rng.normal(10 + 10 * by, 2 + 3 * by), by=by).ratio("mean", 1, 0), 2


@design
def paired_blots(rng: Generator) -> Outcome:
    """3 paired blots that differ severalfold: ratio of means"""
    by, blot = runs(3, np.array([0, 1]))
    values = (1 + by) * rng.lognormal(0, 0.7, 3)[blot] * rng.lognormal(0, 0.1, 6)
    return fit("normal", values, by=by, groups=blot).ratio("mean", 1, 0), 2


@design
def vials_of_flies(rng: Generator) -> Outcome:
    """Censored Weibull times in 4 vials against 4, shared shape: ratio of scales"""
    _, vial = runs(8, np.arange(15))
    times = (20 + 10 * (vial > 3)) * rng.lognormal(0, 0.15, 8)[vial] * rng.weibull(3, 120)
    found = fit("weibull", times.clip(0, 35), times > 35, groups=vial, by=vial > 3, shared="shape")
    return found.ratio("scale", True, False), 1.5


@design
def paired_counts(rng: Generator) -> Outcome:
    """Poisson counts with exposure, paired over 4 days: ratio"""
    by, day = runs(4, np.repeat([0, 1], 2))
    volume = rng.uniform(0.5, 2, 16)
    rate = 40 * (1 + by) * rng.lognormal(0, 0.5, 4)[day] * rng.lognormal(0, 0.1, 8)[2 * day + by]
    found = fit("poisson", rng.poisson(rate * volume), exposure=volume, by=by, groups=day)
    return found.ratio("mean", 1, 0), 2


def _slope(x: Any, sd: Any, rng: Generator) -> Outcome:
    return cl.fit_line(x, rng.normal(x, sd)).confint().loc["slope"], 1


@design
def even_line(rng: Generator) -> Outcome:
    """Line, 10 points, even noise: slope"""
    return _slope(np.arange(1.0, 11), 1, rng)


@design
def fanning_line(rng: Generator) -> Outcome:
    """Line, 10 points, SD growing as x²: slope"""
    return _slope(np.arange(1.0, 11), np.arange(1, 11) ** 2, rng)


@design
def dilution_line(rng: Generator) -> Outcome:
    """Line, 12 points over a hundredfold range, 10% noise: slope"""
    return _slope(np.geomspace(1, 100, 12), np.geomspace(0.1, 10, 12), rng)


@design
def error_bars_from_triplicates(rng: Generator) -> Outcome:
    """Line through 8 means, with their SEMs as sigma: slope"""
    y = rng.normal(np.arange(8.0), 1, (3, 8))
    found = cl.fit_line(range(8), y.mean(axis=0), sigma=y.std(axis=0, ddof=1) / 3**0.5)
    return found.confint().loc["slope"], 1


@design
def triplicates_with_their_sd(rng: Generator) -> Outcome:
    """Michaelis-Menten through 6 triplicates, with their SDs as sigma: Km"""
    x = np.tile(SUBSTRATE[::2], (3, 1))
    y = rng.normal(saturating(x, 10, 6), 0.4)
    found = cl.fit_curve(
        "michaelis_menten", x.ravel(), y.ravel(), sigma=np.tile(y.std(0, ddof=1), 3)
    )
    return found.confint().loc["Km"], 6


@design
def enzyme(rng: Generator) -> Outcome:
    """Michaelis-Menten, 12 points, 10% noise taken as even: Km"""
    y = saturating(SUBSTRATE, 10, 6) * rng.normal(1, 0.1, 12)
    return cl.fit_curve("michaelis_menten", SUBSTRATE, y).confint().loc["Km"], 6


@design
def own_curve_on_days(rng: Generator) -> Outcome:
    """Your own Michaelis-Menten on 3 days: Vmax / Km"""
    x, day = runs(3, SUBSTRATE)
    vmax, km = rng.lognormal(np.log([[10], [5]]), [[0.2], [0.4]], (2, 3))[:, day]
    found = cl.fit_curve(saturating, x, rng.normal(saturating(x, vmax, km), 0.2), groups=day)
    return found.derive(lambda vmax, km: vmax / km), 2


@design
def lognormal_shared_days(rng: Generator) -> Outcome:
    """Lognormal noise, 2 conditions on 3 paired days, shared Km: ratio of Vmax"""
    x, run = runs(6, SUBSTRATE)
    vmax = (1 + run % 2) * rng.lognormal(0, 0.4, 3)[run // 2] * rng.lognormal(0, 0.1, 6)[run]
    y = saturating(x, vmax, 5) * rng.lognormal(0, 0.1, len(x))
    options = {"noise": "lognormal", "by": run % 2, "groups": run // 2, "shared": ["Km"]}
    return cl.fit_curve("michaelis_menten", x, y, **options).ratio("Vmax", 1, 0), 2


@design
def ec50_difference(rng: Generator) -> Outcome:
    """Dose-response, 3 animals against 3: difference of EC50"""
    x, animal = runs(6, DOSE)
    y = rng.normal(rising(x, (2 + 2 * (animal > 2)) * rng.lognormal(0, 0.3, 6)[animal]), 0.03)
    found = cl.fit_curve("dose_response", x, y, by=animal > 2, groups=animal, fixed=FRACTION)
    return found.difference("ec50", True, False), 2


@design
def one_dose_an_animal(rng: Generator) -> Outcome:
    """Dose-response, 16 animals with one dose and 4 readings each: EC50"""
    x, animal = DOSE.repeat(4), np.arange(16).repeat(4)
    y = rng.normal(rising(x, 3) + rng.normal(0, 0.05, 16)[animal], 0.03)
    return cl.fit_curve("dose_response", x, y, groups=animal).confint().loc["ec50"], 3


@design
def potency(rng: Generator) -> Outcome:
    """Dead of 20, 2 compounds, shared slope: relative potency"""
    x, by = runs(2, DOSE[2:-2])
    options = {"noise": "binomial", "trials": 20, "fixed": FRACTION, "by": by, "shared": ["hill"]}
    found = cl.fit_curve("dose_response", x, rng.binomial(20, rising(x, 2 + 2 * by)), **options)
    return found.ratio("ec50", 1, 0), 2


@design
def ld50_on_days(rng: Generator) -> Outcome:
    """Dead of 15 on 4 days: LD50"""
    x, day = runs(4, DOSE[::2])
    dead = rng.binomial(15, rising(x, rng.lognormal(np.log(3), 0.4, 4)[day]))
    options = {"noise": "binomial", "trials": 15, "fixed": FRACTION, "groups": day}
    return cl.fit_curve("dose_response", x, dead, **options).confint().loc["ec50"], 3


@design
def natural_deaths(rng: Generator) -> Outcome:
    """Dead of 30, with free plateaus at 5% and 100%: LD50"""
    dead = rng.binomial(30, 0.05 + 0.95 * rising(DOSE, 3))
    found = cl.fit_curve("dose_response", DOSE, dead, noise="binomial", trials=30)
    return found.confint().loc["ec50"], 3


@design
def overdispersed_curves(rng: Generator) -> Outcome:
    """Negative binomial power laws, 2 conditions, shared exponent: ratio"""
    x, by = runs(2, SUBSTRATE)
    counts = rng.negative_binomial(6, 6 / (6 + 5 * (1 + by) * x**0.7))
    found = cl.fit_curve(
        "power_law", x, counts, noise="negative_binomial", by=by, shared="exponent"
    )
    return found.ratio("a", 1, 0), 2


@design
def decay_below_detection(rng: Generator) -> Outcome:
    """Lognormal decay, a third below detection: half-life"""
    x = np.repeat(np.arange(9.0), 2)
    y = 100 * 0.5**x * rng.lognormal(0, 0.3, 18)
    options = {"noise": "lognormal", "below": y < 2, "fixed": {"baseline": 0}}
    found = cl.fit_curve("exponential_decay", x, y.clip(2), **options)
    return found.derive(lambda rate: np.log(2) / rate), 1


@design
def robust_lines_in_groups(rng: Generator) -> Outcome:
    """Student's t noise, 10 litters with one x each: slope"""
    x = np.arange(10.0).repeat(4)
    y = x + rng.normal(size=10).repeat(4) + rng.standard_t(4, 40)
    return cl.fit_line(x, y, noise="student_t", groups=x).confint().loc["slope"], 1


@design
def plate_with_shared_slope(rng: Generator) -> Outcome:
    """12 wells with a shared Hill slope: one EC50"""
    x, well = runs(12, DOSE[::2])
    y = rng.normal(rising(x, 1 + well / 2), 0.04)
    found = cl.fit_curve("dose_response", x, y, by=well, shared="hill", fixed=FRACTION)
    return found.derive(lambda ec50: ec50).iloc[4], 3


@design
def elisa(rng: Generator) -> Outcome:
    """An unknown in duplicate, off a dose-response curve with lognormal noise: its x"""
    y = (0.1 + 2 * rising(np.r_[DOSE, 5, 5], 3)) * rng.lognormal(0, 0.08, 18)
    found = cl.fit_curve("dose_response", DOSE, y[:-2], noise="lognormal")
    return found.inverse(y[-2:].mean(), readings=2), 5


@design
def new_day(rng: Generator) -> Outcome:
    """Michaelis-Menten on 4 days: a reading on a fifth"""
    x, day = runs(5, SUBSTRATE)
    y = rng.normal(saturating(x, rng.lognormal(2, 0.2, 5)[day], 5), 0.3)
    found = cl.fit_curve("michaelis_menten", x[:48], y[:48], groups=day[:48]).predict([x[55]])
    return {side: found[f"prediction_{side}"] for side in ("lower", "upper")}, y[55]


@design
def bootstrap_of_dishes(rng: Generator) -> Outcome:
    """Bootstrap of 3 dishes against 3: difference"""
    _, dish = runs(6, np.arange(10))
    found = fit("normal", rng.normal(rng.normal(size=6)[dish]), by=dish > 2, groups=dish)
    return found.bootstrap(500, rng=rng).difference("mean", True, False), 0


@design
def bootstrap_of_rows(rng: Generator) -> Outcome:
    """Bootstrap of 6 values: mean"""
    return fit("normal", rng.normal(size=6)).bootstrap(500, rng=rng).confint().loc["mean"], 0
