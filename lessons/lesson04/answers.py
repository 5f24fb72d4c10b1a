"""Answers to exercises 4 as learners might write them, right and wrong."""

import numpy as np
import statsmodels.api as sm
from scipy import stats

import course_lib as cl


def line(x, y):
    result = stats.linregress(x, y)
    return [result.intercept, result.slope]


def fitted(x, y):
    intercept, slope = line(x, y)
    return intercept + slope * x


def with_polyfit_misread(x, y):
    intercept, slope = np.polyfit(x, y, 1)
    return y - (intercept + slope * x)


def by_rows(draw):
    def resample(x, y, rng):
        rows = draw(len(x), rng)
        return x[rows], y[rows]

    return resample


def by_table(x, y, rng):
    return rng.choice(np.column_stack([x, y]), size=len(x)).T


def by_residuals(draw, base=fitted):
    return lambda x, y, rng: (x, base(x, y) + draw(y - fitted(x, y), rng))


def with_replacement(values, rng):
    return rng.choice(values, len(values))


def by_residual_rows(x, y, rng):
    fit = cl.fit_line(x, y)
    return x, fit.fitted + fit.residuals.to_numpy()[rng.integers(len(x), size=len(x))]


def bill_slopes(birds, x="bill_length_mm", y="bill_depth_mm"):
    sets = [birds] + [birds[birds.species == name] for name in ["Adelie", "Chinstrap", "Gentoo"]]
    return [cl.fit_line(rows[x], rows[y]).params["slope"] for rows in sets]


def answers():
    droplets, penguins = cl.load("spindles"), cl.load("penguins")
    x, y = droplets.query("droplet_diameter_um < 80").to_numpy().T
    ols = sm.OLS(y, sm.add_constant(x)).fit()
    at_70 = ols.get_prediction([1, 70])
    slipped = cl.fit_line([0, 1, 3, 10, 30, 100], [0, 1, 3, 10, 30, 105])
    return {
        "spindle_line": {
            "right": [line(x, y), cl.fit_line(x, y).params, (21.0, 0.204)],
            "wrong": {
                "all the droplets": line(*droplets.to_numpy().T),
                "diameter from length": line(y, x),
                "wrong order": np.polyfit(x, y, 1),
            },
        },
        "line_rss": {
            "right": [
                lambda p, x, y: sum((b - p[0] - p[1] * a) ** 2 for a, b in zip(x, y, strict=True)),
                lambda p, x, y: np.linalg.norm(np.polyval(p[::-1], x) - y) ** 2,
            ],
            "wrong": {
                "still being added": lambda p, x, y: np.sum((y - p[1] * x + p[0]) ** 2),
                "squares the sum": lambda p, x, y: np.sum(y - (p[0] + p[1] * x)) ** 2,
                "mean of the squares": lambda p, x, y: np.mean((y - (p[0] + p[1] * x)) ** 2),
            },
        },
        "line_from_summaries": {
            "right": [[1.8, 0.065], {"slope": 0.065, "intercept": 1.8}],
            "wrong": {
                "upside down": [-1113.6, 9.36],
                "perfect correlation": [-0.4, 0.08333],
                "not its square": [3.516, 0.0507],
                "the reverse": [30.14, 9.36],
                "wrong order": [0.065, 1.8],
            },
        },
        "rate_from_summary": {
            "right": [stats.t.interval(0.95, 4, 1.84, 0.21), [1.26, 2.42]],
            "wrong": {
                "needs many points": stats.norm.interval(0.95, 1.84, 0.21),
                "about 2": [1.84 - 2 * 0.21, 1.84 + 2 * 0.21],
                "number of points": stats.t.interval(0.95, 6, 1.84, 0.21),
                "single points": stats.t.interval(0.95, 4, 1.84, 1.757),
                "one SE": [1.63, 2.05],
                "not five": stats.t.interval(0.95, 5, 1.84, 0.21),
                "90% interval": stats.t.interval(0.9, 4, 1.84, 0.21),
                "not the multiplier": [1.84 - 8.76 * 0.21, 1.84 + 8.76 * 0.21],
            },
        },
        "line_residuals": {
            "right": [lambda x, y: y - fitted(x, y), lambda x, y: cl.fit_line(x, y).residuals],
            "wrong": {
                "reversed": lambda x, y: fitted(x, y) - y,
                "Keep the signs": lambda x, y: abs(y - fitted(x, y)),
                "fitted values": fitted,
                "changed places": with_polyfit_misread,
                "brackets": lambda x, y: y - line(x, y)[1] * x + line(x, y)[0],
            },
        },
        "dilution_leverage": {
            "right": [[slipped.leverage[5], slipped.residuals[5]], [0.931, 5 * (1 - 0.931)]],
            "wrong": {
                "first term": [0.7646, 1.177],
                "how far the line rises": [0.931, 4.66],
                "5 is the error": [0.931, 5],
            },
        },
        "resample_rows": {
            "right": [by_rows(lambda n, rng: rng.choice(n, n)), by_table],
            "wrong": {
                "as long as": by_rows(lambda n, rng: rng.choice(n, n // 2)),
                "values from x": lambda x, y, rng: by_table(y, x, rng),
                "apart": lambda x, y, rng: (rng.choice(x, len(x)), rng.choice(y, len(y))),
                "exactly once": by_rows(lambda n, rng: rng.permutation(n)),
                "Too few": by_rows(lambda n, rng: rng.integers(10, size=n)),
                "same resample": lambda x, y, rng: by_table(x, y, np.random.default_rng(3)),
                "never drawn": by_rows(lambda n, rng: rng.integers(0, n - 1, n)),
                "start at 0": by_rows(lambda n, rng: rng.integers(1, n, n)),
            },
        },
        "resample_residuals": {
            "right": [by_residuals(with_replacement), by_residual_rows],
            "wrong": {
                "two arrays": lambda x, y, rng: by_residual_rows(x, y, rng)[1],
                "x stays": by_table,
                "residuals alone": by_residuals(with_replacement, base=lambda x, y: 0),
                "add to y": by_residuals(with_replacement, base=lambda x, y: y),
                "draw from y": lambda x, y, rng: (x, with_replacement(y, rng)),
                "exactly once": by_residuals(lambda e, rng: rng.permutation(e)),
                "Too few": by_residuals(lambda e, rng: rng.choice(e)),
                "same resample": lambda x, y, _: by_residual_rows(x, y, np.random.default_rng(3)),
                "never drawn": by_residuals(lambda e, rng: rng.choice(e[1:], len(e))),
            },
        },
        "one_new_spindle": {
            "right": [at_70.conf_int(obs=True), 35.307 + np.array([-1.96, 1.96]) * 3.637],
            "wrong": {
                "for the mean": at_70.conf_int(),
                "droplet of 41": ols.get_prediction([1, 41]).conf_int(obs=True),
                "one SD": [35.307 - 3.637, 35.307 + 3.637],
            },
        },
        "penguin_bill_slopes": {
            "right": [bill_slopes(penguins), [-0.085, 0.179, 0.222, 0.205]],
            "wrong": {
                "length against depth": bill_slopes(penguins, "bill_depth_mm", "bill_length_mm"),
                "Drop them first": [np.nan, np.nan, 0.222, np.nan],
                "sex is unknown": bill_slopes(penguins.dropna()),
            },
        },
    }
