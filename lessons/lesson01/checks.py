"""Checks for exercises 1, parts A and B: one parameter, and how sure we can be of it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from course_lib import load
from course_lib.checks import Choice, Function, NotYet, Number, Simulation, call

_GERMINATED = np.array([15, 13, 17, 14, 16, 12, 15, 18, 13, 14, 16, 13])
_SEEDS = 20
_CLAIM = 0.8


def _nll(p: float, counts: np.ndarray = _GERMINATED, n_seeds: int = _SEEDS) -> float:
    return -stats.binom.logpmf(counts, n_seeds, p).sum()


def _p_hat() -> float:
    return _GERMINATED.mean() / _SEEDS


def _log_ratio() -> float:
    return _nll(_CLAIM) - _nll(_p_hat())


def _curvature() -> float:
    return _GERMINATED.size * _SEEDS / (_p_hat() * (1 - _p_hat()))


def _se_over_target() -> float:
    return _curvature() ** -0.5 / 0.01


def _se_of_mean(values: np.ndarray, *_: object) -> float:
    """Return what the bootstrap's standard error of a mean tends to, given endless resamples."""
    return values.std() / np.sqrt(values.size)


def _bootstrap_inputs() -> list[tuple]:
    flies = load("fruit_flies")
    alone = flies.loc[flies["companions"] == "none", "lifespan_days"].to_numpy()
    # Among four values, a resample that is one short or never holds an end value stands out.
    samples = [alone, np.array([20, 55, 60, 97])]
    return [(sample, 2000, np.random.default_rng(1)) for sample in samples]


def _has_wrong_mean(counts: np.ndarray, p: float, n_seeds: int, n_plates: int, _: object) -> bool:
    model = stats.binom(n_seeds, p)
    return abs(counts.mean() - model.mean()) > 6 * model.std() / np.sqrt(n_plates)


def _has_wrong_spread(counts: np.ndarray, p: float, n_seeds: int, n_plates: int, _: object) -> bool:
    return abs(counts.std() / stats.binom.std(n_seeds, p) - 1) > 6 / np.sqrt(2 * n_plates)


def _require_rng(function: Callable[..., Any], *arguments: object) -> None:
    """The result must follow the generator that is handed in, and nothing else."""
    first, again, other = (
        call(function, (*arguments, np.random.default_rng(seed))) for seed in (1, 1, 2)
    )
    if not np.array_equal(first, again) or np.array_equal(first, other):
        raise NotYet(
            "The size of the result is right, but it must come from random draws made with the "
            "rng that is handed in. Do not make a new generator inside the function. SciPy's "
            "rvs takes random_state=rng."
        )


class _Plates(Simulation):
    def inspect(self, function: Callable[..., Any]) -> None:
        super().inspect(function)
        _require_rng(function, 0.8, _SEEDS, 50)


class _Bootstrap(Function):
    """The next exercise studies this function's wobble, so the right value is not enough."""

    def inspect(self, function: Callable[..., Any]) -> None:
        values = self.inputs()[0][0]
        if np.allclose(call(function, (values, 10, np.random.default_rng(1))), stats.sem(values)):
            raise NotYet("That is the formula for the standard error. Here, find it by resampling.")
        super().inspect(function)
        _require_rng(function, values, 10)
        runs = [call(function, (values, 10, np.random.default_rng(seed))) for seed in range(20)]
        if np.std(runs) < 0.07 * np.mean(runs):  # ten resamples wobble by about 24%
            raise NotYet("The number of resamples seems to be fixed. Loop n_resamples times.")


EXERCISES = [
    Number(
        "seed_probability",
        expected=lambda: stats.binom.pmf(17, _SEEDS, _CLAIM),
        mistakes={
            "That is the chance of 17 or fewer. For exactly 17, use the mass function, pmf.": (
                lambda: stats.binom.cdf(17, _SEEDS, _CLAIM)
            ),
            "That is the chance of 17 or more. For exactly 17, use the mass function, pmf.": (
                lambda: stats.binom.sf(16, _SEEDS, _CLAIM)
            ),
            "That is the chance that one particular set of 17 seeds germinates. Any 17 of the 20 "
            "will do, and the binomial mass function counts all the ways.": (
                lambda: _CLAIM**17 * (1 - _CLAIM) ** 3
            ),
            "That is the log of the probability. Here we want the probability itself.": (
                lambda: stats.binom.logpmf(17, _SEEDS, _CLAIM)
            ),
            "That is the chance of 20 successes in 17 trials. The count comes first, then the "
            "number of trials.": lambda: stats.binom.pmf(_SEEDS, 17, _CLAIM),
            "That is a percentage. Give the probability, between 0 and 1.": (
                lambda: 100 * stats.binom.pmf(17, _SEEDS, _CLAIM)
            ),
        },
        symptoms={
            "That is close. If you simulated or rounded it, calculate it exactly with pmf.": (
                lambda chance: np.isclose(chance, stats.binom.pmf(17, _SEEDS, _CLAIM), rtol=0.05)
            ),
        },
        hints=[
            "Each seed is a trial that succeeds or fails. Which distribution counts successes?",
            "You want a probability, not a random draw: the mass function of stats.binom.",
            "stats.binom.pmf takes the count, the number of trials and p, in that order.",
        ],
        remark="Even the supplier's own model gives this plate only about one chance in five.",
    ),
    _Plates(
        "simulate_plates",
        inputs=lambda: [
            (0.8, 20, 2000, np.random.default_rng(1)),
            (0.3, 50, 3000, np.random.default_rng(2)),
        ],
        symptoms={
            "There should be one count for each plate, so n_plates numbers in all.": (
                lambda counts, p, n_seeds, n_plates, rng: counts.shape != (n_plates,)
            ),
            "Return whole numbers of seeds, not fractions.": (
                lambda counts, *_: (counts != counts.round()).any()
            ),
            "Every plate has the same count. Each needs a random draw of its own.": (
                lambda counts, *_: np.ptp(counts) == 0
            ),
            "A plate cannot have more seedlings than seeds. Draw from the binomial.": (
                lambda counts, p, n_seeds, *_: (counts > n_seeds).any()
            ),
            "The counts should average about n_seeds * p. Does your function use both?": (
                _has_wrong_mean
            ),
            "The average is right, but the spread is not that of a binomial count.": (
                _has_wrong_spread
            ),
        },
        hints=[
            "This time you want random draws, so use rng and not stats.binom.pmf.",
            "rng.binomial needs the trials behind each count, p, and how many counts to draw.",
            "The trials are the seeds on one plate, and size= is the number of plates.",
        ],
        remark="You can now make data whose true p you know.",
    ),
    Function(
        "germination_nll",
        expected=_nll,
        inputs=lambda: [
            (0.7, np.array([15, 13, 17]), 20),
            (0.25, np.array([0, 4, 2, 3]), 10),
            (0.8, np.tile(_GERMINATED, 100), 20),
        ],
        mistakes={
            "The minus sign is missing: this is the log-likelihood. A minimiser would take it "
            "to the worst value of p.": lambda *args: -_nll(*args),
            "This works for a few plates, but with 1,200 the product underflows to zero before "
            "you take its log. Add up log-probabilities instead.": (
                lambda p, counts, n: -np.log(stats.binom.pmf(counts, n, p).prod())
            ),
            "You are adding probabilities. It is their logs that add: use logpmf.": (
                lambda p, counts, n: -stats.binom.pmf(counts, n, p).sum()
            ),
            "That is one number for each plate. Add them up to score the whole experiment.": (
                lambda p, counts, n: -stats.binom.logpmf(counts, n, p)
            ),
            "That is the average over plates. Use the sum, so that more plates count as more "
            "evidence.": lambda p, counts, n: _nll(p, counts, n) / counts.size,
            "Those logs are to base 10. Likelihoods use natural logs.": (
                lambda *args: _nll(*args) / np.log(10)
            ),
            "You have left out the binomial coefficient. The best p would be the same, but keep "
            "it, so that your values can be compared with other people's.": (
                lambda p, counts, n: -(counts * np.log(p) + (n - counts) * np.log(1 - p)).sum()
            ),
        },
        hints=[
            "Independent plates multiply their probabilities, so their log-probabilities add.",
            "stats.binom.logpmf accepts the whole array of counts and returns one value a plate.",
            "Sum stats.binom.logpmf(counts, n_seeds, p), and put a minus sign in front.",
        ],
        remark="It also survived 1,200 plates, where a product would have underflowed.",
    ),
    Number(
        "germination_mle",
        expected=_p_hat,
        rtol=0.007,  # half a step of a grid with 100 points
        mistakes={
            "That is seeds sown over seeds germinated, which is upside down. A probability "
            "cannot exceed 1.": lambda: 1 / _p_hat(),
            "That is the mean count on a plate. We want the chance for one seed.": (
                lambda: _GERMINATED.mean()
            ),
            "That is the height of the curve at its lowest point. We want the p at which that "
            "happens.": lambda: _nll(_p_hat()),
        },
        symptoms={
            "That is at the edge of the range, where the fit is worst. The best p has the "
            "smallest negative log-likelihood.": lambda p: 0 <= p <= 0.05 or 0.99 <= p <= 1,
            "That looks like a position in the grid. The estimate is grid[position].": (
                lambda p: p > 1 and p % 1 == 0
            ),
            "A probability lies between 0 and 1. If an optimiser gave that, it has run off: "
            'try method="Nelder-Mead" with bounds=[(0.01, 0.99)].': lambda p: p < 0 or p > 1,
        },
        hints=[
            "Score many candidate values of p with germination_nll, and keep the best.",
            "grid = np.linspace(0.001, 0.999, 999) makes the candidates. Lower scores are better.",
            "With scores = [germination_nll(p, germinated, 20) for p in grid], np.argmin(scores) "
            "is the position in the grid of the best one.",
        ],
        remark="That is below the supplier's 0.8. The next exercise asks whether it matters.",
    ),
    Number(
        "supplier_likelihood_ratio",
        expected=lambda: np.exp(_log_ratio()),
        rtol=0.02,
        mistakes={
            "That is the difference between the logs. Undo the log to get a ratio.": _log_ratio,
            "The logs are natural, so one unit is a factor of e = 2.718, not of 10.": (
                lambda: 10 ** _log_ratio()
            ),
            "That ratio is the wrong way up. No p makes the data more probable than the MLE "
            "does, so the answer is at least 1.": lambda: np.exp(-_log_ratio()),
            "You divided the logs. A ratio of likelihoods is a difference of their logs.": (
                lambda: _nll(_CLAIM) / _nll(_p_hat())
            ),
        },
        hints=[
            "Work out germination_nll twice: at 0.8 and at your estimate.",
            "The log of a ratio is a difference of logs. Subtract the smaller from the larger.",
            "Apply np.exp to (NLL at 0.8) minus (NLL at p_hat).",
        ],
    ),
    Choice(
        "seed_bank_mistake",
        answer="c",
        reasons={
            "a": "The grid runs from 0.001 to 0.999 in steps of 0.001, so it has a point very "
            "near any answer. Look at the values in likelihoods.",
            "b": "argmin would be right for a negative log-likelihood. These are likelihoods, "
            "and larger is better. Look at their values.",
            "c": "Every product is too small for the computer and has become exactly 0. With "
            "all 999 tied, argmax returns the first.",
            "d": "These counts were drawn from a binomial. And even a wrong model would have a "
            "best p near the share that germinated. Look at the values in likelihoods.",
        },
        hints=[
            "0.001 is the very first point of the grid. Why might argmax return the first?",
            "Run print(max(likelihoods)) in a new cell.",
            "A thousand probabilities near 0.1 multiply to about 1e-1000. The smallest positive "
            "number that NumPy's usual floats can hold is about 5e-324.",
        ],
    ),
    _Bootstrap(
        "repair_bootstrap",
        expected=_se_of_mean,
        inputs=_bootstrap_inputs,
        mc_error=lambda values, n_resamples, rng: _se_of_mean(values) / np.sqrt(2 * n_resamples),
        mistakes={
            "Each resample is one short. It needs as many values as the sample has.": (
                lambda values, *_: stats.sem(values)
            ),
        },
        symptoms={
            "That is the spread of single flies. We want the spread of the resamples' means.": (
                lambda se, values, *_: np.isclose(se, values.std(), rtol=0.1)
            ),
            "Every resample has the same mean. Drawing without replacement only shuffles the "
            "same flies. If you already have replace=True, is return inside the loop?": (
                lambda se, *_: abs(se) < 1e-9
            ),
            "Do not divide by the square root of n_resamples. The standard deviation of the "
            "estimates is already the standard error. (Resamples of size n_resamples, and not "
            "len(values), have the same effect.)": (
                lambda se, values, n_resamples, rng: any(
                    np.isclose(se, spread / np.sqrt(n_resamples), rtol=0.1)
                    for spread in (values.std(), _se_of_mean(values))
                )
            ),
            "That is the variance of the estimates. The standard error is its square root.": (
                lambda se, values, *_: np.isclose(se, _se_of_mean(values) ** 2, rtol=0.2)
            ),
        },
        hints=[
            "Try the colleague's rng.choice line on np.arange(5) a few times. What never changes?",
            "A resample should be able to hold one fly twice and miss another altogether.",
            "Copy the colleague's function, and change the replace= argument.",
        ],
    ),
    Choice(
        "number_of_resamples",
        answer="a",
        reasons={
            "a": "The five runs scatter around the same value every time, and the scatter "
            "shrinks as the number of resamples grows.",
            "b": "Compare the middle of each row. Resampling the same 25 flies more often tells "
            "you nothing new about flies.",
            "c": "The estimate is the mean of the real data, and is worked out before any "
            "resampling. The bootstrap only puts an error bar on it.",
            "d": "Compare the smallest and largest value within each row.",
        },
        hints=[
            "Use one loop over [20, 200, 2000], and inside it call bootstrap_se five times.",
            "[bootstrap_se(lifespans, n_resamples, rng) for run in range(5)] makes one row.",
            "Look at two things in each row: where its middle is, and how well its values agree.",
        ],
    ),
    Number(
        "germination_se",
        expected=lambda: _curvature() ** -0.5,
        rtol=0.015,  # room for any p_hat that passed
        mistakes={
            "That is the curvature H. A sharper curve means a smaller error: SE = 1 / sqrt(H).": (
                _curvature
            ),
            "That is 1 / H, the variance. Take its square root.": lambda: 1 / _curvature(),
            "That is sqrt(H). The standard error is one over it.": lambda: _curvature() ** 0.5,
            "That is the curvature at the supplier's 0.8. Measure it at your estimate.": (
                lambda: (
                    (
                        _GERMINATED.sum() / _CLAIM**2
                        + (_SEEDS - _GERMINATED).sum() / (1 - _CLAIM) ** 2
                    )
                    ** -0.5
                )
            ),
            "That would be the error from 12 seeds. There are 12 plates of 20.": (
                lambda: np.sqrt(_SEEDS / _curvature())
            ),
            "That is the standard error of the twelve plates' shares: a sound error bar, and "
            "close to this one. Here, get it from the curvature.": (
                lambda: stats.sem(_GERMINATED / _SEEDS)
            ),
        },
        symptoms={
            "A nan here is usually the square root of a negative curvature. Use the negative "
            "log-likelihood, which curves upwards at the estimate.": np.isnan,
        },
        hints=[
            "Evaluate germination_nll at p_hat and a small step, such as 0.0001, to each side.",
            "H is the sum of the two rises, over step**2. It should be a little over 1,000.",
            "The standard error is 1 / np.sqrt(H).",
        ],
    ),
    Number(
        "plates_needed",
        expected=lambda: _GERMINATED.size * _se_over_target() ** 2,
        rtol=0.033,  # room for a standard error rounded to 0.029
        mistakes={
            "That assumes that twice the plates halve the error. It takes four times as many.": (
                lambda: _GERMINATED.size * _se_over_target()
            ),
            "That is the number of seeds. How many plates of 20 is it?": (
                lambda: _GERMINATED.size * _SEEDS * _se_over_target() ** 2
            ),
            "That is the number of extra plates. Add the twelve that you have.": (
                lambda: _GERMINATED.size * (_se_over_target() ** 2 - 1)
            ),
            "That would do if p were the supplier's 0.8. Plan with your own estimate.": (
                lambda: _CLAIM * (1 - _CLAIM) / 0.01**2 / _SEEDS
            ),
        },
        hints=[
            "Each plate adds its own term to the NLL, so twice the plates give twice the "
            "curvature. What does that do to 1 / sqrt(H)?",
            "To make the error k times smaller you need k squared times the data.",
            "k is your standard error divided by 0.01, and you began with 12 plates.",
        ],
    ),
]
