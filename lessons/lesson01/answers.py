"""Answers to exercises 1 as learners might write them, right and wrong."""

import math
import statistics

import numpy as np
from scipy import optimize, stats

import course_lib as cl

PLATES = np.array([15, 13, 17, 14, 16, 12, 15, 18, 13, 14, 16, 13])


def nll(p, counts=PLATES, n=20):
    return -sum(math.log(math.comb(n, int(k)) * p**k * (1 - p) ** (n - k)) for k in counts)


def bootstrap(statistic=np.mean, summary=np.std, replace=True):
    def bootstrap_se(values, n_resamples, rng):
        resamples = [rng.choice(values, len(values), replace=replace) for _ in range(n_resamples)]
        return summary([statistic(resample) for resample in resamples])

    return bootstrap_se


def scipy_bootstrap(values, n_resamples, rng):
    options = {"n_resamples": n_resamples, "method": "percentile", "rng": rng}
    return stats.bootstrap([values], np.mean, **options).standard_error


def normal_by_optimiser(values, sign=-1):
    def objective(params):
        return sign * stats.norm.logpdf(values, *params).sum()

    return optimize.minimize(objective, [10, 1], bounds=[(None, None), (0.01, None)]).x


def counts_on_log_scale(counts, p=lambda mean, size: size / (size + mean)):
    def objective(logs):
        mean, size = np.exp(logs)
        return -stats.nbinom.logpmf(counts, size, p(mean, size)).sum()

    return np.exp(optimize.minimize(objective, [3, 1], method="Nelder-Mead").x)


def counts_as_in_the_lesson(counts, highest_mean=None):
    def objective(params):
        mean, size = params
        return -stats.nbinom.logpmf(counts, size, size / (size + mean)).sum()

    bounds = [(0.01, highest_mean), (0.01, 1000)]
    return optimize.minimize(objective, [3, 1], method="L-BFGS-B", bounds=bounds).x


def counts_by_size_alone(counts):
    mean = counts.mean()
    best = optimize.minimize_scalar(
        lambda size: -stats.nbinom.logpmf(counts, size, size / (size + mean)).sum(),
        bounds=(0.1, 100),
    )
    return {"size": best.x, "mean": mean}


def answers():
    rng = np.random.default_rng(11)
    p = 176 / 240
    se = math.sqrt(p * (1 - p) / 240)
    diameters = np.random.default_rng(7).normal(12, 2, size=60)
    hessian_se = diameters.std() / np.sqrt([60, 120])
    resampled = [stats.norm.fit(rng.choice(diameters, 60)) for _ in range(200)]
    shuffled = [stats.norm.fit(rng.permutation(diameters)) for _ in range(200)]
    yeast = cl.load("yeast_cells")
    groups = yeast.groupby("sample")["cells"]
    a, d = groups.get_group("A").to_numpy(), groups.get_group("D").to_numpy()
    return {
        "seed_probability": {
            "right": [math.comb(20, 17) * 0.8**17 * 0.2**3, 0.205],
            "wrong": {
                "percentage": 20.5,
                "calculate it exactly": 0.2076,
                "17 or fewer": stats.binom.cdf(17, 20, 0.8),
                "one particular set": 0.8**17 * 0.2**3,
                "log of the probability": stats.binom.logpmf(17, 20, 0.8),
                "count comes first": stats.binom.pmf(20, 17, 0.8),
            },
        },
        "simulate_plates": {
            "right": [
                lambda p, n, plates, rng: (rng.random((plates, n)) < p).sum(axis=1),
                lambda p, n, plates, rng: stats.binom.rvs(n, p, size=plates, random_state=rng),
            ],
            "wrong": {
                "one count for each plate": lambda p, n, plates, rng: rng.binomial(plates, p, n),
                "handed in": lambda p, n, plates, rng: stats.binom.rvs(n, p, size=plates),
                "whole numbers": lambda p, n, plates, rng: rng.binomial(n, p, plates) / n,
                "same count": lambda p, n, plates, rng: [rng.binomial(n, p)] * plates,
                "should average": lambda p, n, plates, rng: rng.binomial(n, 0.8, plates),
                "spread": lambda p, n, plates, rng: rng.poisson(n * p, plates),
            },
        },
        "germination_nll": {
            "right": [nll, lambda p, k, n: -np.sum(np.log(stats.binom(n, p).pmf(k)))],
            "wrong": {
                "minus sign": lambda p, k, n: -nll(p, k, n),
                "underflows": lambda p, k, n: -np.log(np.prod(stats.binom.pmf(k, n, p))),
                "adding probabilities": lambda p, k, n: -sum(stats.binom.pmf(k, n, p)),
                "for each plate": lambda p, k, n: -stats.binom.logpmf(k, n, p),
                "average": lambda p, k, n: -stats.binom.logpmf(k, n, p).mean(),
                "base 10": lambda p, k, n: -np.log10(stats.binom.pmf(k, n, p)).sum(),
                "coefficient": lambda p, k, n: -np.log(p**k * (1 - p) ** (n - k)).sum(),
            },
        },
        "germination_mle": {
            "right": [optimize.minimize_scalar(nll, bounds=(0.01, 0.99)).x, p, 0.73],
            "wrong": {
                "upside down": 240 / 176,
                "position in the grid": 732,
                "mean count": PLATES.mean(),
                "height of the curve": nll(0.733),
                "edge of the range": max(np.linspace(0.001, 0.999, 99), key=nll),
            },
        },
        "supplier_likelihood_ratio": {
            "right": [
                np.prod(stats.binom.pmf(PLATES, 20, p) / stats.binom.pmf(PLATES, 20, 0.8)),
                22,
            ],
            "wrong": {
                "difference between the logs": nll(0.8) - nll(0.733),
                "not of 10": 10 ** (nll(0.8) - nll(0.733)),
                "wrong way up": math.exp(nll(0.733) - nll(0.8)),
                "divided the logs": nll(0.8) / nll(0.733),
            },
        },
        "repair_bootstrap": {
            "right": [bootstrap(summary=statistics.stdev), scipy_bootstrap],
            "wrong": {
                "without replacement": bootstrap(replace=False),
                "random draws": lambda values, b, rng: stats.sem(values),
                "new generator": lambda values, b, rng: bootstrap()(
                    values, b, np.random.default_rng(3)
                ),
                "seems to be fixed": lambda values, b, rng: bootstrap()(values, 2000, rng),
                "single flies": bootstrap(statistic=np.std, summary=np.mean),
                "Do not divide": bootstrap(summary=stats.sem),
                "variance": bootstrap(summary=np.var),
            },
        },
        "germination_se": {
            "right": [se, 0.0286],
            "wrong": {
                "the curvature H": 176 / p**2 + 64 / (1 - p) ** 2,
                "the variance": se**2,
                "one over it": 1 / se,
                "plates' shares": 0.0264,
                "12 seeds": math.sqrt(p * (1 - p) / 12),
                "negative curvature": np.nan,
            },
        },
        "plates_needed": {
            "right": [math.ceil(p * (1 - p) / 0.01**2 / 20), 12 * 2.9**2],
            "wrong": {
                "four times": 12 * se / 0.01,
                "number of seeds": p * (1 - p) / 0.01**2,
                "extra plates": 86,
                "supplier's 0.8": 80,
            },
        },
        "fit_normal_by_hand": {
            "right": [stats.norm.fit, normal_by_optimiser],
            "wrong": {
                "the variance": lambda x: (x.mean(), statistics.pvariance(x)),
                "n - 1": lambda x: (x.mean(), statistics.stdev(x)),
                "log of the sd": lambda x: (x.mean(), np.log(x.std())),
                "minus sign": lambda x: normal_by_optimiser(x, sign=1),
            },
        },
        "repair_standard_errors": {
            "right": [
                lambda h: np.linalg.solve(h, np.eye(len(h))).diagonal() ** 0.5,
                lambda h: [math.sqrt(np.linalg.pinv(h)[i, i]) for i in range(len(h))],
            ],
            "wrong": {
                "hides the nan": lambda h: abs(np.linalg.inv(h)) ** 0.5,
                "whole matrix": lambda h: np.linalg.inv(h) ** 0.5,
                "Invert the matrix first": lambda h: 1 / np.sqrt(h.diagonal()),
                "the variances": lambda h: np.linalg.inv(h).diagonal(),
            },
        },
        "normal_errors_two_ways": {
            "right": [[hessian_se, np.std(resampled, axis=0)], [(0.227, 0.161), (0.24, 0.15)]],
            "wrong": {
                "are variances": [hessian_se**2, np.std(resampled, axis=0)],
                "hardly vary": [hessian_se, np.std(shuffled, axis=0)],
            },
        },
        "fit_read_counts": {
            "right": [counts_on_log_scale, counts_by_size_alone, counts_as_in_the_lesson],
            "wrong": {
                "mean first": lambda k: counts_on_log_scale(k)[::-1],
                "stopped at 1,000": lambda k: counts_as_in_the_lesson(k, highest_mean=1000),
                "Check the conversion": lambda k: (k.mean(), 1),
                "dispersion": lambda k: counts_on_log_scale(k) ** [1, -1],
                "the logs": lambda k: np.log(counts_on_log_scale(k)),
                "SciPy's p": lambda k: counts_on_log_scale(k, lambda m, size: m / (size + m)),
                "sample variance": lambda k: (k.mean(), k.mean() ** 2 / (k.var(ddof=1) - k.mean())),
            },
        },
        "yeast_dispersion": {
            "right": [
                {name: np.var(k) / np.mean(k) for name, k in groups},
                (1.19, 0.973, 1.09, 0.955),
            ],
            "wrong": {
                "standard deviation": groups.std() / groups.mean(),
                "upside down": groups.mean() / groups.var(),
                "pools": yeast["cells"].var() / yeast["cells"].mean(),
            },
        },
        "yeast_density": {
            "right": [[a.mean(), scipy_bootstrap(a, 5000, rng)], (0.682, stats.sem(a))],
            "wrong": {
                "assumes Poisson": [a.mean(), math.sqrt(a.sum()) / 400],
                "single squares": [a.mean(), a.std(ddof=1)],
                "another sample": [d.mean(), stats.sem(d)],
            },
        },
    }
