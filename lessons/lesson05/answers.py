"""Answers to exercises 5 as learners might write them, right and wrong."""

import math

import numpy as np
import statsmodels.api as sm
from scipy import optimize, stats

import course_lib as cl


def power(x, a, b):
    return a * x**b


def saturating(x, Vmax, Km):
    return Vmax * x / (Km + x)


def with_se(curve, x, y, start, which=-1):
    estimates, covariance = optimize.curve_fit(curve, x, y, start)
    return [estimates[which], math.sqrt(covariance[which, which])]


def aic(residuals, k=3):
    return -2 * stats.norm.logpdf(residuals, 0, np.sqrt(np.mean(residuals**2))).sum() + 2 * k


def power_laws():
    everything = cl.load("spindles")
    x, y = everything[everything["droplet_diameter_um"] < 80].to_numpy().T
    b, se = with_se(power, x, y, [5, 0.5])
    helper, logs = cl.fit_curve("power_law", x, y), stats.linregress(np.log(x), np.log(y))
    misses = y - np.polyval(np.polyfit(x, y, 1), x), y - power(x, *helper.params)
    median = np.exp(logs.intercept) * x**logs.slope
    log_aic = aic(np.log(y / median))
    lognormal = -2 * stats.lognorm.logpdf(y, np.log(y / median).std(), scale=median).sum() + 6
    return {
        "mouse_against_horse": {
            "right": [11.9, (0.025**0.75 / 0.025) / (500**0.75 / 500)],
            "wrong": {
                "whole animals": 20_000**0.75,
                "whole mouse": 0.025**0.75 / 500**0.75,
                "Turn it over": 0.0841,
                "different units": 20**0.25,
            },
        },
        "spindle_exponent": {
            "right": [[b, se], (0.332, 0.0194)],
            "wrong": {
                "no prefactor": with_se(lambda x, b: x**b, x, y, [0.5]),
                "through the logs": [logs.slope, logs.stderr],
                "a variance": [b, se**2],
                "belong to the prefactor": with_se(power, x, y, [5, 0.5], which=0),
                "large droplets": with_se(power, *everything.to_numpy().T, [5, 0.5]),
            },
        },
        "spindle_power_against_line": {
            "right": [[aic(each) for each in misses], [3413.3, round(helper.aic, 1)]],
            "wrong": {
                "K is 3": [aic(each, k=2) for each in misses],
                "Only the line": [sm.OLS(y, sm.add_constant(x)).fit().aic, helper.aic],
                "Add 2K": [aic(each, k=0) for each in misses],
                "log length": [3413.3, log_aic],
            },
        },
        "spindle_log_aic": {
            "right": [lognormal, round(log_aic + 2 * np.log(y).sum(), 1)],
            "wrong": {
                "still the score": log_aic,
                "counts twice": log_aic + np.log(y).sum(),
                "wrong sign": log_aic - 2 * np.log(y).sum(),
                "not those of x": log_aic + 2 * np.log(x).sum(),
                "natural logs": log_aic + 2 * np.log10(y).sum(),
            },
        },
    }


def first_past_half(x, y):
    return max(y), min(x[y > max(y) / 2])


def interpolated(x, y):
    plateau = np.sort(y)[-2:].mean()
    return [plateau, np.interp(plateau / 2, np.sort(y), np.sort(x))]


def rss(x, y, Vmax, Km):
    return sum((y - saturating(x, Vmax, Km)) ** 2)


def both_fitted(x, y):
    return optimize.curve_fit(saturating, x, y, first_past_half(x, y))[0]


def profile_by_search(Km, x, y):
    (Vmax,), _ = optimize.curve_fit(lambda x, Vmax: saturating(x, Vmax, Km), x, y, [y.max()])
    return rss(x, y, Vmax, Km)


def enzymes():
    standards = cl.load("dnase").query("run == 1")
    x, y = standards["dnase_ng_per_ml"], standards["optical_density"]
    fit = cl.fit_curve("michaelis_menten", x, y)
    (Vmax_low, Vmax_high), (Km_low, Km_high) = fit.confint()[["lower", "upper"]].to_numpy()
    # The same curve, written with the unknown concentration as a parameter.
    at, se = with_se(lambda x, Km, at: saturating(x, 1.5 * (Km + at) / at, Km), x, y, [4, 8])
    derived = fit.derive(lambda Vmax, Km: Km / (Vmax / 1.5 - 1)).iloc[0]
    return {
        "michaelis_menten_start": {
            "right": [first_past_half, interpolated],
            "wrong": {
                "two numbers": lambda x, y: y.max(),
                "wrong order": lambda x, y: first_past_half(x, y)[::-1],
                "from the plateau": lambda x, y: (200, 0.06),
                "It is a concentration": lambda x, y: (y.max(), y.max() / 2),
                "rows may come in any order": lambda x, y: (max(y), np.interp(max(y) / 2, y, x)),
            },
        },
        "km_profile_rss": {
            "right": [profile_by_search, lambda Km, x, y: sm.OLS(y, x / (Km + x)).fit().ssr],
            "wrong": {
                "overall estimate": lambda Km, x, y: rss(x, y, both_fitted(x, y)[0], Km),
                "only a start": lambda Km, x, y: rss(x, y, y.max(), Km),
                "Hold Km fixed": lambda Km, x, y: rss(x, y, *both_fitted(x, y)),
                "their sum": lambda Km, x, y: profile_by_search(Km, x, y) / len(x),
            },
        },
        "dnase_unknown": {
            "right": [list(derived.iloc[:3]), [at, at - 2.14 * se, at + 2.14 * se]],
            "wrong": {
                "other way round": list(fit.predict([1.5]).iloc[0][["fit", "lower", "upper"]]),
                "prediction band": [7.95, 7.19, 8.96],
                "too narrow": [at, at - se, at + se],
                "too wide": [at, Km_low / (Vmax_high / 1.5 - 1), Km_high / (Vmax_low / 1.5 - 1)],
            },
        },
    }


def falling(x, bottom, top, ec50, steepness):
    return bottom + (top - bottom) / (1 + (x / ec50) ** steepness)


def effective_doses(pots, left):
    best, _ = optimize.curve_fit(
        falling, pots["dose_g_per_ha"], pots["dry_matter_g"], [1, 4, 50, 2]
    )
    return [best[2], optimize.brentq(lambda x: falling(x, 0, 1, *best[2:]) - left, 1, 1000)]


def two_phases(t, A, first, B, second):
    return A * np.exp(-first * t) + B * np.exp(-second * t)


def doses_and_decays():
    pots = cl.load("mustard").query("herbicide == 'glyphosate'")
    _, t, c = cl.load("indomethacin").query("subject == 1").to_numpy(dtype=float).T
    rate, _ = with_se(lambda t, a, k: a * np.exp(-k * t), 60 * t, c, [2, 0.02])
    one_line = math.log(2) / -stats.linregress(t, np.log(c)).slope
    start = [1, 3, 0.5, 0.3]
    on_logs = optimize.least_squares(
        lambda p: np.log(c / two_phases(t, *p)), start, bounds=(0, 9)
    ).x
    return {
        "glyphosate_ec90": {
            "right": [effective_doses(pots, 0.1), [62.1, 139]],
            "wrong": {
                "EC10": effective_doses(pots, 0.9),
                "controls": effective_doses(pots[pots["dose_g_per_ha"] > 0], 0.1),
                "in proportion": [62.1, 62.1 * 1.8],
                "never falls that low": [62.1, math.nan],
            },
        },
        "stuck_decay": {
            "right": [60 * math.log(2) / rate, 1840],
            "wrong": {
                "default start": 0.693,
                "in hours": math.log(2) / rate / 60,
                "1 / rate": 60 / rate,
                "through the logs": 3600 * one_line,
            },
        },
        "terminal_half_life": {
            "right": [math.log(2) / on_logs[3], 4.08],
            "wrong": {
                "raw fit": math.log(2) / with_se(two_phases, t, c, start)[0],
                "fast phase": math.log(2) / on_logs[1],
                "1 / rate": 1 / on_logs[3],
                "single phase": one_line,
                "last few logs": math.log(2) / -stats.linregress(t[-4:], np.log(c[-4:])).slope,
                "far too long": 35.4,
            },
        },
    }


def answers():
    return power_laws() | enzymes() | doses_and_decays()
