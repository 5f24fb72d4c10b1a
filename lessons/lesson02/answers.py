"""Answers to exercises 2 as learners might write them, right and wrong."""

import math

import numpy as np
from scipy import optimize, stats

import course_lib as cl

BOUND = np.array([7.0, 18, 31, 49, 60, 60, 60, 60, 60, 60])


def exponential_nll(rate, times):
    return -stats.expon.logpdf(times, scale=1 / rate).sum()


def curvature_se(times, h):
    rate = 1 / times.mean()
    left, bottom, right = (exponential_nll(rate + step, times) for step in (-h, 0, h))
    return h / math.sqrt(left - 2 * bottom + right)


def gamma_hessian(times, steps):
    best = cl.fit_distribution("gamma", times).params.to_numpy()

    def nll(step):
        shape, rate = best + step
        return -stats.gamma.logpdf(times, shape, scale=1 / rate).sum()

    def entry(a, b):
        return (nll(a + b) + nll(-a - b) - nll(a - b) - nll(b - a)) / (4 * a.sum() * b.sum())

    return np.array([[entry(a, b) for b in np.diag(steps)] for a in np.diag(steps)])


def gamma_by_optimiser(times):
    def nll(logs):
        return -stats.gamma.logpdf(times, np.exp(logs[0]), scale=np.exp(-logs[1])).sum()

    return np.exp(optimize.minimize(nll, [0, -5], method="Nelder-Mead").x)


def censored_nll(seen="logpdf", unseen="logsf", sign=-1, power=-1):
    def nll(parameters, times, censored):
        model = stats.gamma(parameters[0], scale=parameters[1] ** power)
        total = getattr(model, seen)(times[~censored]).sum()
        return sign * (total + (getattr(model, unseen)(times[censored]).sum() if unseen else 0))

    return nll


def censored_nll_by_loop(parameters, times, censored):
    model = stats.gamma(parameters[0], scale=1 / parameters[1])
    pairs = zip(model.pdf(times), 1 - model.cdf(times), censored, strict=True)
    return -sum(math.log(longer if cut else density) for density, longer, cut in pairs)


def censored_twice(parameters, times, censored):
    model = stats.gamma(parameters[0], scale=1 / parameters[1])
    return -model.logpdf(times).sum() - model.logsf(times[censored]).sum()


def censored_without_brackets(parameters, times, censored):
    model = stats.gamma(parameters[0], scale=1 / parameters[1])
    return -model.logpdf(times[~censored]).sum() + model.logsf(times[censored]).sum()


def interval(times, censored, rise=1.92, grid=(0.001, 0.12, 4000)):
    rates = np.linspace(*grid)
    model = stats.expon(scale=1 / rates[:, None])
    curve = -np.where(censored, model.logsf(times), model.logpdf(times)).sum(axis=1)
    return rates[curve - curve.min() <= rise][[0, -1]]


def proportions():
    def binomial_upper(**options):
        return stats.binomtest(0, 25).proportion_ci(**options).high

    return {
        "coin_estimates": {
            "right": [
                lambda p, n, m, rng: rng.binomial(n, p, m) / n,
                lambda p, n, m, rng: [np.mean(rng.random(n) < p) for _ in range(m)],
            ],
            "wrong": {
                "one estimate for each": lambda p, n, m, rng: rng.binomial(m, p, n) / m,
                "cannot exceed 1": lambda p, n, m, rng: n / rng.binomial(n, p, m),
                "same estimate": lambda p, n, m, rng: [rng.binomial(n, p) / n] * m,
                "do not centre": lambda p, n, m, rng: 1 - rng.binomial(n, p, m) / n,
                "the scatter": lambda p, n, m, rng: rng.binomial(1, p, m),
            },
        },
        "cells_for_margin": {
            "right": [683, 4 * 0.16 / 0.03**2],
            "wrong": {"makes the SE": 178, "worst case": 1068, "squared too": 349},
        },
        "no_malformed_embryos": {
            "right": [binomial_upper(), 0.137],
            "wrong": {
                "Wald limit": 0,
                "Wilson's": binomial_upper(method="wilson"),
                "5% in one tail": binomial_upper(confidence_level=0.9),
                "rule of three": 0.12,
                "percentage": 13.7,
            },
        },
    }


def answers():
    tubulin = cl.load("microtubule_lifetimes").groupby("tubulin_uM")["lifetime_s"]
    kinesins = cl.load("kinesin_lifetimes").groupby("kinesin")["lifetime_s"]
    at_12, at_14 = (tubulin.get_group(key).to_numpy() for key in (12, 14))
    mcak, kip3 = (kinesins.get_group(key).to_numpy() for key in ("MCAK", "Kip3"))
    one_step, kip3_fit = cl.fit_distribution("exponential", at_12), gamma_by_optimiser(kip3)
    rate, se = one_step.params["rate"], one_step.se["rate"]
    early = np.array([1 - math.exp(-30 / mcak.mean()), sum(mcak < 30) / len(mcak)])
    fine, coarse = (gamma_hessian(at_14, [0.001, step]) for step in (1e-5, 1e-3))
    cut = BOUND == 60
    unbinding = cl.fit_distribution("exponential", BOUND, censored=cut)
    flies = cl.load("fruit_flies")
    days = flies.query("companions == 'none'")["lifespan_days"]
    alone, pooled = (cl.fit_distribution("weibull", x) for x in (days, flies["lifespan_days"]))
    shape, scale = alone.params
    return proportions() | {
        "exponential_nll": {
            "right": [exponential_nll, lambda r, ts: sum(r * t - math.log(r) for t in ts)],
            "wrong": {
                "minus sign": lambda r, t: -exponential_nll(r, t),
                "used as a scale": lambda r, t: -stats.expon.logpdf(t, scale=r).sum(),
                "shift in time": lambda r, t: -stats.expon.logpdf(t, r).sum(),
                "1 / rate unnamed": lambda r, t: -stats.expon.logpdf(t, 1 / r).sum(),
                "once for each time": lambda r, t: -(np.log(r) - r * t.sum()),
                "underflows": lambda r, t: -np.log(stats.expon.pdf(t, scale=1 / r).prod()),
            },
        },
        "catastrophe_rate": {
            "right": [[rate, se], (1 / at_12.mean(), curvature_se(at_12, 1e-6))],
            "wrong": {
                "mean lifetime": [at_12.mean(), at_12.mean() / math.sqrt(692)],
                "SE of its log": [rate, se / rate],
                "not 1 / H": [rate, se**2],
                "Undo the log": [math.log(rate), se / rate],
                "cannot be negative": [-1034.0, math.nan],
                "your bound": [0.01, 0.01 / math.sqrt(692)],
                "use a step": [rate, curvature_se(at_12, 0.001)],
            },
        },
        "mcak_early_catastrophes": {
            "right": [early, [float(f"{share:.3g}") for share in early]],
            "wrong": {
                "the density": [math.exp(-30 / mcak.mean()) / mcak.mean(), early[1]],
                "last longer": 1 - early,
                "percentages": 100 * early,
            },
        },
        "gamma_hessian_step": {
            "right": [np.diag(np.linalg.inv(fine)) ** 0.5, cl.fit_distribution("gamma", at_14).se],
            "wrong": {
                "ignore the tilt": 1 / np.sqrt(np.diag(fine)),
                "too tiny": [math.nan, math.nan],
                "Rounding error": [0.3844, 0.000884],
                "too small": np.diag(np.linalg.inv(coarse)) ** 0.5,
            },
        },
        "kip3_gamma_fit": {
            "right": [kip3_fit, cl.fit_distribution("gamma", kip3).params],
            "wrong": {
                "the scale": [kip3_fit[0], 1 / kip3_fit[1]],
                "MCAK": gamma_by_optimiser(mcak),
            },
        },
        "censored_gamma_nll": {
            "right": [censored_nll(), censored_nll_by_loop],
            "wrong": {
                "left out": censored_nll(unseen=None),
                "last frame": censored_nll(unseen="logpdf"),
                "before that time": censored_nll(unseen="logcdf"),
                "counted twice": censored_twice,
                "only the events": censored_without_brackets,
                "need its log": censored_nll(unseen="sf"),
                "swapped": censored_nll("logsf", "logpdf"),
                "minus sign": censored_nll(sign=1),
                "used as a scale": censored_nll(power=1),
            },
        },
        "unbinding_interval": {
            "right": [interval(BOUND, cut), list(unbinding.confint().iloc[0, :2])],
            "wrong": {
                "Wald": unbinding.params["rate"] + np.array([-1.96, 1.96]) * unbinding.se["rate"],
                "all ten": interval(BOUND, False),
                "leaves out": interval(BOUND[~cut], False),
                "too coarse": interval(BOUND, cut, grid=(0.0001, 0.05, 200)),
                "Nearly": interval(BOUND, cut, grid=(0.001, 1, 1000)),
                "extend the grid": interval(BOUND, cut, grid=(0.001, 0.015, 1000)),
                "3.84": interval(BOUND, cut, rise=3.84),
            },
        },
        "fly_weibull_fit": {
            "right": [
                [shape, alone.distribution.median()],
                (round(shape, 2), scale * math.log(2) ** (1 / shape)),
            ],
            "wrong": {
                "the scale": [shape, scale],
                "exponential's median": [shape, scale * math.log(2)],
                "all 125": [pooled.params["shape"], pooled.distribution.median()],
                "not a summary": [shape, days.median()],
            },
        },
    }
