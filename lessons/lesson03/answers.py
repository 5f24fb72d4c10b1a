"""Answers to exercises 3 as learners might write them, right and wrong."""

import math

import numpy as np
import statsmodels.api as sm
from scipy import stats

import course_lib as cl

COLONIES = np.array([41, 58, 47, 63, 39, 52, 66, 44])


def ols(x, y, degree):
    return sm.OLS(y, np.vander(x, degree + 1)).fit()


def polynomial_aic(extra=2, ddof=0, sign=-2, spread=np.std):
    def aic(x, y, degree):
        misses = y - np.polyval(np.polyfit(x, y, degree), x)
        log_likelihood = stats.norm.logpdf(misses, 0, spread(misses, ddof=ddof)).sum()
        return sign * log_likelihood + 2 * (degree + extra)

    return aic


def errors(train, test):
    curves = [
        np.polynomial.Polynomial.fit(train.body_mass_kg, train.heart_mass_g, d) for d in (1, 6)
    ]
    return [math.sqrt(((test.heart_mass_g - f(test.body_mass_kg)) ** 2).mean()) for f in curves]


def weights(factor=-0.5, shift=min):
    def akaike_weights(aics):
        support = np.exp(factor * (aics - shift(aics)))
        return list(support / support.sum())

    return akaike_weights


def colony_p(draw, ddof=1):
    plates = draw((10_000, 8))
    ratios = plates.var(axis=1, ddof=1) / plates.mean(axis=1)
    return np.mean(ratios >= COLONIES.var(ddof=ddof) / COLONIES.mean())


def yeast_answers():
    observed = np.array([20, 43, 53, 86, 70, 54, 37, 18, 10, 9])
    expected = 400 * np.diff([0, *stats.poisson.cdf(range(1, 10), 4.68), 1])
    no_tails = 400 * stats.poisson.pmf(range(1, 11), 4.68)
    above_ten = np.append(expected[:-1], 400 * stats.poisson.sf(10, 4.68))
    from_tallies = 400 * np.diff([0, *stats.poisson.cdf(range(1, 10), observed.mean()), 1])

    def test(expected, divisor, df=8):
        statistic = sum((observed - expected) ** 2 / divisor)
        return [statistic, df, 1 - stats.chi2.cdf(statistic, df)]

    ready_made = stats.chisquare(observed, expected, ddof=1)
    return {
        "right": [test(expected, expected), (ready_made.statistic, 8, ready_made.pvalue)],
        "wrong": {
            "one more degree of freedom": test(expected, expected, df=9),
            "use sf(9)": test(above_ten, above_ten),
            "mean of the tallies": test(from_tallies, from_tallies),
            "whole tails": test(no_tails, no_tails),
            "not the observed one": test(expected, observed),
        },
    }


def answers():
    times = cl.load("microtubule_lifetimes").query("tubulin_uM == 9")["lifetime_s"]
    fits = [cl.fit_distribution(name, times) for name in ("exponential", "gamma")]
    loglik, k = np.array([fit.loglik for fit in fits]), np.array([1, 2])
    cats = cl.load("cats")
    seen, unseen = cats[::8], cats.drop(cats.index[::8])
    heart = cats["heart_mass_g"]
    raw, logged = (cl.fit_distribution("normal", y).aic for y in (heart, np.log(heart)))
    lognormal = cl.fit_distribution("lognormal", heart).aic
    rng = np.random.default_rng(11)
    days = cl.load("fruit_flies")["lifespan_days"]
    names = ["weibull", "normal", "gamma", "lognormal", "exponential"]
    aicc = np.array([cl.fit_distribution(name, days).aicc for name in names])

    def poisson(size):
        return rng.poisson(COLONIES.mean(), size)

    return {
        "lifetime_aics": {
            "right": [[fit.aic for fit in fits], (3429.8, 3324.5)],
            "wrong": {
                "add the price": -2 * loglik,
                "costs 2, not 1": -2 * loglik + k,
                "so it pays 4": -2 * loglik + 2,
                "minus sign": 2 * loglik + 2 * k,
                "must be doubled": -loglik + 2 * k,
            },
        },
        "polynomial_aic": {
            "right": [polynomial_aic(), lambda *args: round(ols(*args).aic + 2, 1)],
            "wrong": {
                "sigma, is fitted too": lambda *args: ols(*args).aic,
                "K is not the degree": polynomial_aic(extra=0),
                "no price": lambda *args: -2 * ols(*args).llf,
                "divides by n": polynomial_aic(ddof=1),
                "minus sign": polynomial_aic(sign=2),
                "must be doubled": polynomial_aic(sign=-1),
                "the variance": polynomial_aic(spread=np.var),
                "drops a constant": lambda x, y, d: (
                    len(y) * math.log(ols(x, y, d).ssr / len(y)) + 2 * (d + 2)
                ),
            },
        },
        "cat_held_out_errors": {
            "right": [errors(seen, unseen), np.round(errors(seen, unseen), 2)],
            "wrong": {
                "training errors": errors(seen, seen),
                "fitted to the held-out cats": errors(unseen, unseen),
                "none was held out": errors(cats, unseen),
                "all 144": errors(seen, cats),
                "square root": np.square(errors(seen, unseen)),
            },
        },
        "akaike_weights": {
            "right": [weights(), weights(shift=np.mean)],
            "wrong": {
                "halved": weights(factor=-1),
                "minus sign": weights(factor=0.5),
                "add up to 1": lambda aics: np.exp(-(aics - min(aics)) / 2),
                "underflows": weights(shift=lambda aics: 0),
            },
        },
        "heart_log_improvement": {
            "right": [round(raw - lognormal, 1), raw - logged - 2 * np.log(heart).sum()],
            "wrong": {
                "colleague's difference": raw - logged,
                "size is right": lognormal - raw,
                "new model's AIC": lognormal,
                "adds 2 * sum": raw - logged - np.log(heart).sum(),
            },
        },
        "bend_verdicts": {
            "right": [[-1.03, 1.9398], [-1.0, 1.9]],
            "wrong": {
                "other way round": [1.03, -1.94],
                "natural log": [-1.03, math.log10(144) - 3.03],
                "subtract it from the price": [5.03, 8.0],
            },
        },
        "bend_p_value": {
            "right": [0.082, math.erfc(math.sqrt(3.03 / 2))],
            "wrong": {"extra parameters": math.exp(-3.03 / 2), "not cdf": 0.918},
        },
        "colony_p_value": {
            "right": [
                colony_p(poisson),
                stats.chi2.sf(7 * COLONIES.var(ddof=1) / COLONIES.mean(), 7),
            ],
            "wrong": {
                "smaller statistic": 1 - colony_p(poisson),
                "That is the statistic": COLONIES.var(ddof=1) / COLONIES.mean(),
                "resample your own": colony_p(lambda size: rng.choice(COLONIES, size)),
                "same ddof": colony_p(poisson, ddof=0),
            },
        },
        "yeast_chi_squared": yeast_answers(),
        "fly_top_weight": {
            "right": [weights()(aicc)[0], 0.65],
            "wrong": {
                "runner-up": weights()(aicc)[1],
                "including the normal": weights()(np.delete(aicc, 1))[0],
            },
        },
    }
