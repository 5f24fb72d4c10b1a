"""Checks for exercises 3, parts B and C: weights, p-values and goodness of fit."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special, stats

from course_lib import compare, fit_distribution, load
from course_lib.checks import Choice, Function, Number

_GAIN = 514.12 - 511.09
_CATS = 144
_COLONIES = np.array([41, 58, 47, 63, 39, 52, 66, 44])


def _log_hearts() -> np.ndarray:
    return np.log(load("cats")["heart_mass_g"].to_numpy())


def _unfair_improvement() -> float:
    logs = _log_hearts()
    return 2 * len(logs) * np.log(np.exp(logs).std() / logs.std())


def _improvement() -> float:
    return _unfair_improvement() - 2 * _log_hearts().sum()


def _verdicts(bic_price: float = np.log(_CATS), gain: float = _GAIN) -> np.ndarray:
    return np.array([2, bic_price]) - gain


@cache
def _colony_p(null: str = "poisson") -> float:
    rng, size = np.random.default_rng(0), (400_000, len(_COLONIES))
    plates = (
        rng.poisson(_COLONIES.mean(), size) if null == "poisson" else rng.choice(_COLONIES, size)
    )
    ratios = plates.var(axis=1) / plates.mean(axis=1)
    return float(np.mean(ratios >= _COLONIES.var() / _COLONIES.mean()))


def _yeast_test(
    df: int = 8,
    tails: bool = True,
    divide_by_observed: bool = False,
    last_above: int = 9,
    fit_tallies: bool = False,
) -> list[float]:
    cells = load("yeast_cells").query("sample == 'D'")["cells"].to_numpy()
    observed = np.bincount(np.clip(cells, 1, 10))[1:]
    model = stats.poisson((observed if fit_tallies else cells).mean())
    shares = model.pmf(np.arange(1, 11))
    if tails:
        shares[[0, -1]] = model.cdf(1), model.sf(last_above)
    expected = len(cells) * shares
    statistic = np.sum((observed - expected) ** 2 / (observed if divide_by_observed else expected))
    return [statistic, df, stats.chi2.sf(statistic, df)]


@cache
def _fly_weights() -> pd.Series:
    days = load("fruit_flies")["lifespan_days"]
    names = ["exponential", "gamma", "weibull", "lognormal", "normal"]
    return compare({name: fit_distribution(name, days) for name in names})["weight_AICc"]


EXERCISES = [
    Function(
        "akaike_weights",
        expected=lambda aics: special.softmax(-aics / 2),
        inputs=lambda: [(np.array([12.0, 10.0, 15.0]),), (np.array([9278.3, 9281.0]),)],
        atol=0.0005,
        mistakes={
            "The differences must be halved: the support is exp(-delta / 2).": (
                lambda aics: special.softmax(-aics)
            ),
            "The worst model has the most weight. The exponent needs a minus sign.": (
                lambda aics: special.softmax(aics / 2)
            ),
            "Divide by the total, so that the weights add up to 1.": (
                lambda aics: np.exp((aics.min() - aics) / 2)
            ),
        },
        symptoms={
            "With large AICs, exp underflows to zero. Subtract the lowest AIC first.": (
                lambda weights, aics: np.isnan(weights).any()
            ),
        },
        hints=[
            "Start from each model's distance above the lowest AIC.",
            "With delta = aics - aics.min(), the support is np.exp(-delta / 2).",
            "Return the support divided by its sum.",
        ],
    ),
    Number(
        "heart_log_improvement",
        expected=_improvement,
        rtol=0,
        atol=0.15,
        mistakes={
            "That is the colleague's difference, between a fit to masses and a fit to logs. Both "
            "models must describe the same column.": _unfair_improvement,
            "That is the new model's AIC. Subtract it from the normal's.": (
                lambda: fit_distribution("lognormal", load("cats")["heart_mass_g"]).aic
            ),
            "AIC doubles the log-likelihood, so the conversion adds 2 * sum(log y).": (
                lambda: _unfair_improvement() - _log_hearts().sum()
            ),
            "The size is right. Give the normal's AIC minus the new one.": lambda: -_improvement(),
        },
        hints=[
            "The two AICs describe different numbers. cl.compare would refuse them.",
            "Which distribution says that the logarithm of a value is normal?",
            'Fit "lognormal" to heart itself, and subtract its AIC from raw.aic.',
        ],
        remark="A real improvement, but no miracle.",
    ),
    Number(
        "bend_verdicts",
        parts=("AIC change", "BIC change"),
        expected=_verdicts,
        rtol=0,
        atol=0.05,
        mistakes={
            "Subtract the other way round: degree 2 minus the line.": lambda: -_verdicts(),
            "BIC uses the natural log of n, np.log, not log10.": (
                lambda: _verdicts(bic_price=np.log10(_CATS))
            ),
            "The gain lowers the score, so subtract it from the price.": (
                lambda: _verdicts(gain=-_GAIN)
            ),
        },
        hints=[
            "Degree 2 has one more parameter than the line. What does each criterion charge?",
            "Each change is the price minus the gain. AIC charges 2 and BIC charges log n.",
        ],
        remark="They disagree.",
    ),
    Number(
        "bend_p_value",
        expected=lambda: stats.chi2.sf(_GAIN, 1),
        atol=0.0005,
        mistakes={
            "The df is the number of extra parameters, which is 1, and not the degree.": (
                lambda: stats.chi2.sf(_GAIN, 2)
            ),
            "The gain is in -2 log L, so it is the statistic as it stands. Do not halve it.": (
                lambda: stats.chi2.sf(_GAIN / 2, 1)
            ),
            "The p-value is the area to the right of the gain: use sf, not cdf.": (
                lambda: stats.chi2.cdf(_GAIN, 1)
            ),
        },
        hints=[
            "The test statistic is the gain. How many extra parameters does degree 2 have?",
            "The p-value is stats.chi2.sf(gain, df=1).",
        ],
        remark="One gain, three different bars to clear.",
    ),
    Number(
        "colony_p_value",
        expected=_colony_p,
        mc_error=lambda: np.sqrt(_colony_p() * (1 - _colony_p()) / 10_000),
        mistakes={
            "That is the share with a smaller statistic. Count those at least as large.": (
                lambda: 1 - _colony_p()
            ),
            "That is the statistic. Now find how often Poisson counts give one as large.": (
                lambda: _COLONIES.var(ddof=1) / _COLONIES.mean()
            ),
        },
        symptoms={
            "Did you resample your own plates? They carry your pipetting with them. Simulate "
            "from the null hypothesis, with rng.poisson.": (
                lambda p: abs(p - _colony_p("resampled")) < 0.03
            ),
            "Compute the statistic in the same way for real and simulated plates. Check that "
            "both use the same ddof, and eight plates.": lambda p: 0.01 < p < 0.12,
        },
        hints=[
            "Fit the null model, simulate from it, compute the statistic each time, and count.",
            "rng.poisson(colonies.mean(), size=(10_000, 8)) has one experiment in each row.",
            "Use .var(axis=1, ddof=1) / .mean(axis=1), and find the share of those that reach "
            "the same ratio for colonies.",
        ],
        remark="You needed no table and no named test.",
    ),
    Choice(
        "p_value_wording",
        answer="d",
        reasons={
            "a": "The p-value assumes the exponential, so it cannot be the chance of it.",
            "b": "That depends on the true shape. The p-value is worked out for shape 1 only.",
            "c": "The test compares two models. Both could fit badly.",
            "d": "It is a statement about the data, supposing that the null hypothesis is true.",
        },
        hints=[
            "Think of how the lesson made a p-value. What was simulated, and what was counted?",
            "Every simulation came from the exponential. We counted the large gains.",
        ],
    ),
    Number(
        "yeast_chi_squared",
        parts=("chi-squared", "df", "p-value"),
        expected=_yeast_test,
        rtol=0.01,
        mistakes={
            "The mean was fitted to these counts, which costs one more degree of freedom.": (
                lambda: _yeast_test(df=9)
            ),
            "The end classes need whole tails: 1 or fewer, and 10 or more. Your expected counts "
            "do not add up to 400.": lambda: _yeast_test(tails=False),
            "sf(10) is the chance of more than 10. For 10 or more, use sf(9).": (
                lambda: _yeast_test(last_above=10)
            ),
            "Fit the Poisson with the mean of cells, not the mean of the tallies.": (
                lambda: _yeast_test(fit_tallies=True)
            ),
            "Divide each squared miss by the expected count, not the observed one.": (
                lambda: _yeast_test(divide_by_observed=True)
            ),
        },
        hints=[
            "The fitted model is stats.poisson(cells.mean()). Expected = 400 times a probability.",
            "Use model.cdf(1) for the first class, model.pmf for 2 to 9, and model.sf(9), the "
            "chance of more than 9, for the last.",
            "Add up (observed - expected) ** 2 / expected. df = classes - 1 - fitted parameters, "
            "and stats.chi2.sf gives the p-value.",
        ],
        remark="No sign of misfit.",
    ),
    Choice(
        "kind_test_mistake",
        answer="a",
        reasons={
            "a": "They were fitted, which shrinks the gap, so this p-value is far too large.",
            "b": "With 144 cats that changes the SD by 0.35%, and the p-value very little.",
            "c": "SciPy sorts them itself. Both tests found the same gap.",
            "d": "It does, but ties enlarge the gap, and so could not make p too large.",
        },
        hints=[
            "Both tests measure the same gap. They differ in what they compare it with.",
            "What does goodness_of_fit do to each simulation before it measures the gap?",
        ],
    ),
    Number(
        "fly_top_weight",
        expected=lambda: _fly_weights().iloc[0],
        rtol=0,
        atol=0.003,
        mistakes={
            "That is the runner-up's weight. The winner has the lowest AICc.": (
                lambda: _fly_weights().iloc[1]
            ),
        },
        symptoms={
            "The winner has a close rival. Did you fit all five, including the normal?": (
                lambda weight: 0.95 < weight <= 1
            ),
        },
        hints=[
            'Make a dict of five fits to flies["lifespan_days"], one for each name.',
            "cl.compare(fits) returns a table with the best model first.",
            'Take the largest value in its "weight_AICc" column.',
        ],
        remark="A lead, but not a decisive one.",
    ),
]
