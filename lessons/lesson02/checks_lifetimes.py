"""Checks for exercises 2, parts B and C: lifetimes."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy import optimize, special, stats

from course_lib import load
from course_lib.checks import Choice, Function, Number

# Several optimisers stop within 0.0001 or so of a minimum, which is 2% of so small a rate.
_RATE_RTOL = 0.025
_SECONDS_BOUND = 465.0
_SECONDS_BOUND_IF_SEEN_TO_LEAVE = 105.0

_FREE_START = (
    "SciPy has also fitted a third parameter, loc, which shifts the start of time. Lifetimes begin "
    "at zero, so pass floc=0."
)


@cache
def _times(condition: int | str) -> np.ndarray:
    """Return the lifetimes at one tubulin concentration, or with one kinesin."""
    if isinstance(condition, int):
        table, column = load("microtubule_lifetimes"), "tubulin_uM"
    else:
        table, column = load("kinesin_lifetimes"), "kinesin"
    return table.loc[table[column] == condition, "lifetime_s"].to_numpy()


def _exponential_nll(rate: float, times: np.ndarray) -> float:
    return rate * times.sum() - len(times) * np.log(rate)


def _rate_and_se() -> np.ndarray:
    return np.array([1, len(_times(12)) ** -0.5]) / _times(12).mean()


def _early_shares() -> np.ndarray:
    times = _times("MCAK")
    return np.array([stats.expon.cdf(30, scale=times.mean()), np.mean(times <= 30)])


def _gamma_fit(condition: int | str) -> np.ndarray:
    shape, _, scale = stats.gamma.fit(_times(condition), floc=0)
    return np.array([shape, 1 / scale])


def _has_free_start(shape: float, family: Any, times: np.ndarray) -> bool:
    """Tell whether a shape comes from SciPy's fit with its third parameter, loc, left free."""
    return bool(np.isclose(shape, family.fit(times)[0], rtol=0.005))


def _gamma_hessian() -> np.ndarray:
    shape, rate = _gamma_fit(14)
    each = [[special.polygamma(1, shape), -1 / rate], [-1 / rate, shape / rate**2]]
    return len(_times(14)) * np.array(each)


def _gamma_se() -> np.ndarray:
    return np.sqrt(np.diag(np.linalg.inv(_gamma_hessian())))


def _censored_nll(parameters: np.ndarray, times: np.ndarray, censored: np.ndarray) -> float:
    shape, rate = parameters
    model = stats.gamma(shape, scale=1 / rate)
    return -np.where(censored, model.logsf(times), model.logpdf(times)).sum()


def _censored_slip(term: Callable[[Any, np.ndarray], np.ndarray]) -> Callable[..., Any]:
    """Return an NLL in which the censored times contribute `term` in place of logsf."""

    def nll(parameters: np.ndarray, times: np.ndarray, censored: np.ndarray) -> float:
        model = stats.gamma(parameters[0], scale=1 / parameters[1])
        return -np.where(censored, term(model, times), model.logpdf(times)).sum()

    return nll


def _is_round_and_far(rate: float) -> bool:
    """Tell whether a rate looks typed in, as a bound or a start is, and is not the answer."""
    is_round = np.isclose(rate, float(f"{rate:.0e}"))
    return bool(is_round and abs(rate / _rate_and_se()[0] - 1) > 0.2)


def _censored_inputs() -> list[tuple]:
    return [
        (np.array([2.0, 0.5]), np.array([1.0, 3.0, 6.0]), np.array([False, False, True])),
        (np.array([3.0, 0.008]), np.minimum(_times(12), 400), _times(12) > 400),
    ]


def _rate_interval(
    events: int = 4, seconds: float = _SECONDS_BOUND, rise: float = 1.92
) -> np.ndarray:
    def excess(ratio: float) -> float:
        return events * (ratio - 1 - np.log(ratio)) - rise

    ratios = [optimize.brentq(excess, 1, far) for far in (1e-6, 100)]
    return np.array(ratios) * events / seconds


def _rises(rates: np.ndarray) -> np.ndarray:
    """Return how far above its minimum the NLL of the four events is, at each rate."""
    ratios = rates * _SECONDS_BOUND / 4
    return 4 * (ratios - 1 - np.log(ratios))


def _lifespans(everyone: bool = False) -> np.ndarray:
    flies = load("fruit_flies")
    return flies.loc[(flies["companions"] == "none") | everyone, "lifespan_days"].to_numpy()


def _fly_fit(everyone: bool = False) -> tuple[float, float, float]:
    """Return the Weibull's shape, median and scale."""
    shape, _, scale = stats.weibull_min.fit(_lifespans(everyone), floc=0)
    return shape, scale * np.log(2) ** (1 / shape), scale


EXERCISES = [
    Function(
        "exponential_nll",
        expected=_exponential_nll,
        inputs=lambda: [(0.5, np.array([1.0, 3.0, 8.0])), (0.004, _times(12))],
        mistakes={
            "That is the log-likelihood. The minus sign is missing.": (
                lambda rate, times: -_exponential_nll(rate, times)
            ),
            "The rate is being used as a scale. SciPy wants scale=1 / rate.": (
                lambda rate, times: _exponential_nll(1 / rate, times)
            ),
            "SciPy has read your second argument as a shift in time. Name it: scale=1 / rate.": (
                lambda rate, times: -stats.expon.logpdf(times, rate).sum()
            ),
            "That is infinite. Did you pass 1 / rate unnamed? SciPy reads it as a shift in time, "
            "so write scale=1 / rate.": (
                lambda rate, times: -stats.expon.logpdf(times, 1 / rate).sum()
            ),
            "The log of the rate should be counted once for each time, not once in all.": (
                lambda rate, times: rate * times.sum() - np.log(rate)
            ),
            "The product of the densities underflows to zero. Add up their logs instead.": (
                lambda rate, times: -np.log(np.prod(rate * np.exp(-rate * times)))
            ),
        },
        hints=[
            "The three steps are as ever: log-densities, sum, minus.",
            "The log of rate * exp(-rate * t) is log(rate) - rate * t.",
            "Work out np.log(rate) - rate * times, add it up with .sum(), and change the sign.",
        ],
    ),
    Number(
        "catastrophe_rate",
        expected=_rate_and_se,
        parts=("rate", "SE"),
        rtol=_RATE_RTOL,
        mistakes={
            "Those are the mean lifetime and its SE. The rate is 1 / mean.": (
                lambda: _rate_and_se() * _times(12).mean() ** 2
            ),
            "The rate is right, but that is the SE of its log. Measure the curvature against "
            "the rate itself.": lambda: _rate_and_se() * [1, _times(12).mean()],
            "The rate is right, but the SE is 1 / sqrt(H), not 1 / H.": (
                lambda: _rate_and_se() ** [1, 2]
            ),
        },
        symptoms={
            "The rate is right. For the SE, use a step that is tiny beside it, such as "
            "0.001 * rate.": lambda got: np.isclose(got[0], _rate_and_se()[0], rtol=_RATE_RTOL),
            "That is the log of the rate. Undo the log with np.exp.": (
                lambda got: np.isclose(got[0], np.log(_rate_and_se()[0]), rtol=0.005)
            ),
            "A rate cannot be negative, so the search has run off. Search over its log.": (
                lambda got: got[0] < 0
            ),
            "That rate looks like your bound or your start, so the search got stuck. The answer "
            "is small: search over its log.": lambda got: _is_round_and_far(got[0]),
        },
        hints=[
            "Search over the log of the rate, as the lesson does, and undo the log afterwards.",
            "optimize.minimize(lambda logs: exponential_nll(np.exp(logs[0]), lifetimes), "
            'np.log([0.1]), method="Nelder-Mead") finds the log of the rate.',
            "With h = 0.001 * rate, the curvature H is (NLL(rate - h) - 2 * NLL(rate) + "
            "NLL(rate + h)) / h**2, and the SE is 1 / sqrt(H).",
        ],
        remark="The rate is 1 / mean, and its SE is the rate / sqrt(n).",
    ),
    Number(
        "mcak_early_catastrophes",
        expected=_early_shares,
        parts=("predicted", "observed"),
        mistakes={
            "The first number is the density at 30 s. A share is an area, so use the CDF.": (
                lambda: [stats.expon.pdf(30, scale=_times("MCAK").mean()), _early_shares()[1]]
            ),
            "Those are the shares that last longer than 30 s.": lambda: 1 - _early_shares(),
            "Those are percentages. Give fractions, between 0 and 1.": (
                lambda: 100 * _early_shares()
            ),
        },
        hints=[
            "The fitted rate is 1 / mean, so SciPy's scale is the mean itself.",
            "The predicted share is the model's CDF at 30 s. The observed share is the ECDF there.",
            "Use stats.expon(scale=mcak.mean()).cdf(30) and np.mean(mcak <= 30).",
        ],
    ),
    Number(
        "gamma_hessian_step",
        expected=_gamma_se,
        parts=("shape", "rate"),
        mistakes={
            "Those ignore the tilt of the valley. Invert the whole Hessian first.": (
                lambda: np.diag(_gamma_hessian()) ** -0.5
            ),
        },
        symptoms={
            "Those are still a little too small. Compare each step with its own parameter.": (
                lambda got: (got < 0.98 * _gamma_se()).all() and (got > 0.7 * _gamma_se()).all()
            ),
            "Are your steps too tiny? Rounding error then swamps the change in the NLL. About "
            "0.1% of each parameter is safe.": (
                lambda got: np.isnan(got).any() or np.allclose(got, _gamma_se(), rtol=0.3, atol=0)
            ),
        },
        hints=[
            "The function standard_errors is sound. Look at what is passed to it.",
            "A step should be tiny beside its parameter. What fraction of the rate is 0.001?",
            "Make each step 0.1% of its estimate: 0.001 * estimate.",
        ],
        remark="A step is only small by comparison with its parameter.",
    ),
    Number(
        "kip3_gamma_fit",
        expected=lambda: _gamma_fit("Kip3"),
        parts=("shape", "rate"),
        mistakes={
            "The second number is the scale. The rate is 1 / scale.": (
                lambda: _gamma_fit("Kip3") ** [1, -1]
            ),
            "That is the fit to the MCAK lifetimes. Use kip3.": lambda: _gamma_fit("MCAK"),
            "Those match the sample's mean and variance. They make a good start, but are not "
            "where the likelihood peaks.": (
                lambda: _times("Kip3").mean() ** np.array([2, 1]) / _times("Kip3").var()
            ),
        },
        symptoms={_FREE_START: lambda got: _has_free_start(got[0], stats.gamma, _times("Kip3"))},
        hints=[
            "Minimise a gamma NLL over the logs of the parameters, or use the helper.",
            'fit = cl.fit_distribution("gamma", kip3). Display fit to see the intervals.',
            'The estimates are fit.params["shape"] and fit.params["rate"].',
        ],
    ),
    Choice(
        "kip3_mechanism",
        answer="c",
        reasons={
            "a": "The mean is shape / rate, so it can halve in two ways. Which parameter moved?",
            "b": "The shape is higher by less than its SE, so chance could easily explain that.",
            "c": "The rate is far outside the old interval, and the shape is well inside it.",
            "d": "Rates are per second, so a higher one is faster. Compare yours with 0.0077.",
        },
        hints=[
            "Compare the shape and the rate separately, each with its interval.",
            "Which of your two estimates lies outside the interval for tubulin alone?",
        ],
    ),
    Function(
        "censored_gamma_nll",
        expected=_censored_nll,
        inputs=_censored_inputs,
        mistakes={
            "The censored times are still left out. Each should add its log survival, logsf.": (
                lambda pair, times, cut: _censored_nll(pair, times[~cut], cut[~cut])
            ),
            "This counts the last frame as a catastrophe. A censored time needs logsf.": (
                lambda pair, times, cut: _censored_nll(pair, times, np.zeros_like(cut))
            ),
            "The two groups are swapped. censored is True where no catastrophe was seen.": (
                lambda pair, times, cut: _censored_nll(pair, times, ~cut)
            ),
            "logcdf is for a catastrophe before that time. A censored one comes after: logsf.": (
                _censored_slip(lambda model, times: model.logcdf(times))
            ),
            "The censored times are counted twice. Give logpdf only times[~censored].": (
                _censored_slip(lambda model, times: model.logpdf(times) + model.logsf(times))
            ),
            "The minus sign reaches only the events. It must apply to the logsf sum too.": (
                _censored_slip(lambda model, times: -model.logsf(times))
            ),
            "The censored times add sf, a probability. They need its log, logsf.": (
                _censored_slip(lambda model, times: model.sf(times))
            ),
            "That is the log-likelihood. The minus sign is missing.": (
                lambda *case: -_censored_nll(*case)
            ),
            "The rate is being used as a scale. SciPy wants scale=1 / rate.": (
                lambda pair, times, cut: _censored_nll(pair ** [1, -1], times, cut)
            ),
        },
        hints=[
            "What did you see of a microtubule that was still growing? How probable is that?",
            "Events contribute logpdf, and censored times contribute logsf.",
            "With model = stats.gamma(shape, scale=1 / rate), add up model.logpdf(times[~censored])"
            " and model.logsf(times[censored]), and change the sign.",
        ],
        remark="Now minimise it, over the logs of the parameters.",
    ),
    Number(
        "unbinding_interval",
        expected=_rate_interval,
        parts=("lowest", "highest"),
        rtol=0.0025,  # rounding 0.0200 to three digits
        atol=0.00001,  # one step of the grid that the question asks for
        mistakes={
            "That is the Wald interval. Follow the NLL itself, which is lopsided here.": (
                lambda: 4 / _SECONDS_BOUND * (1 + np.array([-1.96, 1.96]) / np.sqrt(4))
            ),
            "That counts all ten as events. Six were still bound, so they need logsf.": (
                lambda: _rate_interval(events=10)
            ),
            "That leaves out the six that stayed bound. Their time counts too.": (
                lambda: _rate_interval(seconds=_SECONDS_BOUND_IF_SEEN_TO_LEAVE)
            ),
            "That is a rise of 1.96, which is a width in SEs. The NLL should rise by 1.92.": (
                lambda: _rate_interval(rise=1.96)
            ),
            "That is a rise of 3.84. The NLL itself should rise by 1.92.": (
                lambda: _rate_interval(rise=3.84)
            ),
        },
        symptoms={
            "Your NLL is right, but look at your cut-off. Both ends should be exactly 1.92 above "
            "the minimum, and yours are level at another height.": lambda got: (
                got[0] < 4 / _SECONDS_BOUND < got[1]
                and np.isclose(_rises(got[0]), _rises(got[1]), rtol=0.01)
                and not np.allclose(got, got.round(4))  # a coarse grid may end level by chance
            ),
            # A grid can only fall short of each end.
            "Nearly. If you used a grid, it is too coarse: use steps of 0.00001. Give three "
            "significant digits.": lambda got: (
                (_rises(got) < 1.925).all() and np.allclose(got, _rate_interval(), atol=0.0011)
            ),
            "One end is right, and the other stops short. If that is where your grid ends, "
            "extend the grid.": lambda got: (
                np.isclose(got, _rate_interval(), rtol=0.1).any()
                and _rises(got).min() < 1.8
                and got[0] < got[1]
            ),
        },
        hints=[
            "Write the censored exponential NLL, and work it out on a fine grid of rates.",
            "The estimate is 4 events / 465 s, so try np.arange(0.001, 0.04, 0.00001).",
            "kept = rates[curve - curve.min() <= 1.92] holds the interval. Take its min and max.",
        ],
        remark="Four events leave the rate uncertain by a factor of seven from end to end.",
    ),
    Number(
        "fly_weibull_fit",
        expected=lambda: _fly_fit()[:2],
        parts=("shape", "median"),
        mistakes={
            "The second number is the scale, the age by which 63% have died. We want 50%.": (
                lambda: _fly_fit()[::2]
            ),
            "scale * log(2) is the exponential's median. For the Weibull, raise log(2) to the "
            "power 1 / shape.": lambda: [_fly_fit()[0], _fly_fit()[2] * np.log(2)],
            "That is the fit to all 125 flies. Keep only those with no companions.": (
                lambda: _fly_fit(everyone=True)[:2]
            ),
        },
        symptoms={
            _FREE_START: lambda got: _has_free_start(got[0], stats.weibull_min, _lifespans()),
            "The shape is right. We want the median of the fitted distribution, not a summary of "
            "the sample or a mean.": lambda got: np.isclose(got[0], _fly_fit()[0], rtol=0.005),
        },
        hints=[
            'Select the lifespans with flies.loc[flies["companions"] == "none", "lifespan_days"].',
            'Fit them with cl.fit_distribution("weibull", ...).',
            'Use fit.params["shape"] and fit.distribution.median().',
        ],
    ),
]
