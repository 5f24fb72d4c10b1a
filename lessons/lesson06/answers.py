"""Answers to exercises 6 as learners might write them, right and wrong."""

import math
import statistics

import numpy as np
import pandas as pd
from scipy import optimize, stats
from statsmodels.formula.api import ols

import course_lib as cl


def difference(combine=math.hypot, spread=stats.sem, sign=1):
    return lambda a, b: (sign * (np.mean(a) - np.mean(b)), combine(spread(a), spread(b)))


def pooled_difference(a, b):
    variance = (len(a) * np.var(a) + len(b) * np.var(b)) / (len(a) + len(b) - 2)
    return np.mean(a) - np.mean(b), math.sqrt(variance * (1 / len(a) + 1 / len(b)))


def t_interval(values):
    return np.array([np.mean(values), *stats.ttest_1samp(values, 0).confidence_interval()])


def two_sample(a, b, equal_var=False):
    return list(stats.ttest_ind(a, b, equal_var=equal_var).confidence_interval())


def simulated_power(count_cells=False, dishes_vary=True, cells_vary=True, scale=1, pooled=False):
    def imaging_power(n_dishes, n_cells, effect, dish_sd, cell_sd, rng):
        cells = rng.normal(0, cell_sd * cells_vary, (2, 2000, n_dishes, n_cells))
        cells += rng.normal(0, dish_sd * dishes_vary, (2, 2000, n_dishes, 1))
        cells[1] += effect
        units = cells.reshape(2, 2000, -1) if count_cells else cells.mean(axis=3)
        return scale * np.mean(stats.ttest_ind(*units, axis=1, equal_var=pooled).pvalue < 0.05)

    return imaging_power


def power_from_dish_means(n_dishes, n_cells, effect, dish_sd, cell_sd, rng):
    sd = math.sqrt(dish_sd**2 + cell_sd**2 / n_cells)
    drug, vehicle = (rng.normal(mean, sd, (n_dishes, 50_000)) for mean in (effect, 0))
    return np.mean(stats.ttest_ind(drug, vehicle, equal_var=False).pvalue < 0.05)


def gentoo_answers():
    birds = cl.load("penguins").query("species == 'Gentoo'").dropna(subset="sex")
    male, female = (birds.loc[birds["sex"] == sex, "body_mass_g"] for sex in ("male", "female"))
    fit = cl.fit_distribution("normal", birds["body_mass_g"], by=birds["sex"])
    rng = np.random.default_rng(3)
    top, bottom = (rng.choice(mass, (5000, len(mass))).mean(axis=1) for mass in (male, female))
    ratios, ratio = top / bottom, male.mean() / female.mean()
    return {
        "right": [
            list(fit.ratio("mean", "male", "female").iloc[0, :3]),
            [ratio, *np.percentile(ratios, [2.5, 97.5])],
            [1.17, 1.15, 1.20],
        ],
        "wrong": {
            "female over male": list(fit.ratio("mean", "female", "male").iloc[0, :3]),
            "divided the ends": t_interval(male) / t_interval(female)[[0, 2, 1]],
            "90% interval": [ratio, *np.percentile(ratios, [5, 95])],
            "one SE": [ratio, ratio - ratios.std(), ratio + ratios.std()],
        },
    }


def cat_answers():
    cats = cl.load("cats")

    def gain(simpler):
        full, simple = (
            ols(f"heart_mass_g ~ {terms}", cats).fit() for terms in ("body_mass_kg * sex", simpler)
        )
        return full.llf - simple.llf

    slope = gain("body_mass_kg + sex")
    return {
        "right": [[2 * slope, 1], (round(2 * slope, 2), 1)],
        "wrong": {
            "twice the gain": [slope, 1],
            "other way round": [-2 * slope, 1],
            "one line for all": [2 * gain("body_mass_kg"), 2],
            "shared the intercept": [2 * gain("body_mass_kg:sex"), 1],
            "left for the noise": [2 * slope, 140],
            "only the extra": [2 * slope, 2],
        },
    }


def kip3_answers():
    tubulin = cl.load("microtubule_lifetimes").query("tubulin_uM == 12")["lifetime_s"]
    kip3 = cl.load("kinesin_lifetimes").query("kinesin == 'Kip3'")["lifetime_s"]

    def aic(times):
        return 4 - 2 * stats.gamma.logpdf(times, *stats.gamma.fit(times, floc=0)).sum()

    gain = aic(pd.concat([tubulin, kip3])) - aic(tubulin) - aic(kip3)
    return {
        "right": [gain, round(gain, 1), round(gain)],
        "wrong": {
            "colleague's number": aic(tubulin) - aic(kip3),
            "sign is reversed": -gain,
            "likelihood ratio statistic": gain + 4,
        },
    }


def pup_answers():
    pups = cl.load("rat_pups")
    means = pups.groupby(["treatment", "litter"])["weight_g"].mean()
    high, control = means["high"], means["control"]
    weights = pups.set_index("treatment")["weight_g"]
    from_means = cl.fit_distribution(
        "normal", means.to_numpy(), by=means.reset_index()["treatment"]
    )
    gap, se = difference()(high, control)
    fit = cl.fit_distribution(
        "normal", pups["weight_g"], by=pups["treatment"], groups=pups["litter"]
    )
    return {
        "right": [
            two_sample(high, control),
            list(from_means.difference("mean", "high", "control").iloc[0, 1:3]),
        ],
        "wrong": {
            "every pup": two_sample(weights["high"], weights["control"]),
            "1.96 SEs": [gap - 1.96 * se, gap + 1.96 * se],
            "lowers the degrees": stats.t.interval(0.95, 15, gap, se),
            "assumes equal SDs": two_sample(high, control, equal_var=True),
            "Reverse the order": two_sample(control, high),
            "sound repair": list(fit.difference("mean", "high", "control").iloc[0, 1:3]),
        },
    }


def blot_answers():
    control = np.array([1210, 4630, 820, 2950, 7400])
    treated = np.array([1930, 6110, 1420, 4010, 11900])
    logs = np.log(treated / control)

    def fold(df, se):
        return np.exp([logs.mean(), *stats.t.interval(0.95, df, logs.mean(), se)])

    return {
        "right": [np.exp(t_interval(logs)), 2 ** t_interval(np.log2(treated / control))],
        "wrong": {
            "Those are logs": t_interval(logs),
            "ignored the pairs": np.exp([logs.mean(), *two_sample(*np.log([treated, control]))]),
            "4 degrees": np.exp(logs.mean() + np.array([0, -1.96, 1.96]) * stats.sem(logs)),
            "Turn it over": np.exp(t_interval(np.log(control / treated))),
            "log2": np.exp(t_interval(np.log2(treated / control))),
            "not 5": fold(5, stats.sem(logs)),
            "not ten values": fold(8, stats.sem(logs)),
            "ddof=1": fold(4, np.std(logs) / math.sqrt(5)),
            "averaged the ratios": t_interval(treated / control),
            "differences in intensity": t_interval(treated - control),
        },
    }


def mustard_answers():
    pots = cl.load("mustard")
    dose, growth = pots["dose_g_per_ha"].to_numpy(), pots["dry_matter_g"]
    glyphosate = (pots["herbicide"] == "glyphosate").to_numpy()

    def curves(x, bottom, top, ec50, ratio, hill, other_hill):
        scaled = x / np.where(glyphosate, ratio * ec50, ec50)
        return bottom + (top - bottom) / (1 + scaled ** np.where(glyphosate, hill, other_hill))

    def with_helper(*shared):
        fit = cl.fit_curve("dose_response", dose, growth, by=pots["herbicide"], shared=list(shared))
        return fit.params["ec50[glyphosate]"] / fit.params["ec50[bentazone]"]

    ratio = optimize.curve_fit(curves, dose, growth, [0.7, 4, 30, 2, 2, 4])[0][3]
    return {
        "right": [ratio, round(with_helper("top", "bottom"), 2)],
        "wrong": {
            "Turn it over": 1 / ratio,
            "its own plateaus": with_helper(),
            "steepness too": with_helper("top", "bottom", "hill"),
        },
    }


def answers():
    return {
        "difference_and_se": {
            "right": [
                difference(),
                difference(spread=lambda x: statistics.stdev(x) / math.sqrt(len(x))),
            ],
            "wrong": {
                "added the two SEs": difference(combine=lambda a, b: a + b),
                "combines the SDs": difference(spread=statistics.stdev),
                "variance of the difference": difference(combine=lambda a, b: a**2 + b**2),
                "ddof=1": difference(spread=lambda x: np.std(x) / math.sqrt(len(x))),
                "pools the two": pooled_difference,
                "sign is reversed": difference(sign=-1),
            },
        },
        "gentoo_mass_ratio": gentoo_answers(),
        "receptor_interaction": {
            "right": [[5, math.sqrt(57)], (12 - 7, math.hypot(5, 5.66)), [5, 7.55]],
            "wrong": {
                "wild type alone": [12, 5],
                "two drug groups": [7, 5.66],
                "SEs do not add": [5, 15],
                "square root": [5, 57],
                "added the two": [5, 10.66],
                "sign is reversed": [-5, 7.55],
            },
        },
        "cat_slopes_test": cat_answers(),
        "kip3_against_tubulin_aic": kip3_answers(),
        "high_dose_interval": pup_answers(),
        "blot_fold_change": blot_answers(),
        "imaging_power": {
            "right": [simulated_power(), power_from_dish_means],
            "wrong": {
                "dishes do not differ": simulated_power(dishes_vary=False),
                "noise of the cells": simulated_power(cells_vary=False),
                "assumes equal SDs": simulated_power(pooled=True),
                "not a percentage": simulated_power(scale=100),
                "count cells": simulated_power(count_cells=True),
            },
        },
        "herbicide_potency": mustard_answers(),
    }
