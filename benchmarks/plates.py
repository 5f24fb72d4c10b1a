"""Plates of dose-response curves with their intervals, and curves through counts."""

import warnings
from collections.abc import Iterator
from functools import partial
from time import perf_counter
from typing import Any

import lmfit
import numpy as np
import statsmodels.api as sm

import course_lib as cl
from benchmarks.timing import side_by_side

DOSES = np.repeat([0.01, 0.1, 0.3, 1, 3, 10, 30, 300], 2)
RESAMPLES = 2000


def sigmoid(x: Any, bottom: Any, top: Any, ec50: Any, hill: Any) -> Any:
    return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)


def _plate(wells: int) -> tuple[Any, Any, Any]:
    rng, well = np.random.default_rng(wells), np.repeat(np.arange(wells), len(DOSES))
    x, ec50 = np.tile(DOSES, wells), rng.lognormal(0.5, 0.6, wells)[well]
    return x, rng.normal(sigmoid(x, 0, 100, ec50, 1.3), 3), well


def _ours(model: Any, x: Any, y: Any, well: Any, shared: Any = None) -> Any:
    return cl.fit_curve(model, x, y, by=well, shared=shared).confint()


def _lmfit(y: Any) -> None:
    model = lmfit.Model(sigmoid)
    model.set_param_hint("ec50", min=1e-9)
    for row in y.reshape(-1, len(DOSES)):
        with warnings.catch_warnings(action="ignore"):
            fit = model.fit(row, x=DOSES, bottom=row.min(), top=row.max(), ec50=2, hill=1)
            fit.conf_interval(sigmas=[0.95])


def plates() -> Iterator[dict]:
    """lmfit gets a start near the answer. It finds 95% limits for 8 wells, and is scaled up."""
    for wells in (8, 96):
        x, y, well = _plate(wells)
        rival = partial(_lmfit, y[well < 8])
        for name, model in {"built-in": "dose_response", "own": sigmoid}.items():
            ours = partial(_ours, model, x, y, well)
            yield side_by_side(f"{wells} {name} curves", ours, "lmfit", rival, 8 / wells)


def wells() -> Iterator[dict]:
    """The time for each curve, with its intervals, as the plate grows."""
    for count in (96, 384, 1536):
        for shared in (None, "hill"):
            began = perf_counter()
            _ours("dose_response", *_plate(count), shared)
            each = 1000 * (perf_counter() - began) / count
            yield {"work": f"{count} curves, shared: {shared}", "ms_per_curve": each}


def counts() -> Iterator[dict]:
    """2,000 resamples of the rows. statsmodels does 100, from the full fit, and is scaled up."""
    rng = np.random.default_rng(0)
    for n in (18, 200, 5000):
        x = np.geomspace(0.5, 30, n)
        dead = rng.binomial(30, sigmoid(x, 0, 1, 4, 1.5))
        options = {"noise": "binomial", "trials": 30, "fixed": {"bottom": 0, "top": 1}}
        fit = cl.fit_curve("dose_response", x, dead, **options)
        yield _beside_glm(fit, np.c_[dead, 30 - dead], np.log(x), sm.families.Binomial())
        colonies = rng.poisson(80 * np.exp(-0.1 * x))
        fit = cl.fit_curve(lambda x, a, b: a * np.exp(b * x), x, colonies, noise="poisson")
        yield _beside_glm(fit, colonies, x, sm.families.Poisson())


def _beside_glm(fit: cl.Fit, y: Any, x: Any, family: Any) -> dict:
    design = sm.add_constant(x)
    start = sm.GLM(y, design, family).fit().params

    def ours() -> Any:
        return fit.bootstrap(RESAMPLES, rng=1).confint(method="percentile")

    def rival() -> Any:
        draws = np.random.default_rng(1).integers(len(x), size=(100, len(x)))
        return [sm.GLM(y[rows], design[rows], family).fit(start).params for rows in draws]

    work = f"{fit.noise} curve, n = {len(x):,}"
    return side_by_side(work, ours, "statsmodels", rival, 100 / RESAMPLES)
