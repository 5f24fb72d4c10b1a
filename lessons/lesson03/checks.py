"""Checks for exercises 3, part A: AIC and held-out data."""

import numpy as np
from scipy import stats

from course_lib import load
from course_lib.checks import Choice, Function, Number


def _lifetime_scores() -> np.ndarray:
    """Return -2 log L of the exponential and of the gamma, at 9 µM."""
    times = load("microtubule_lifetimes").query("tubulin_uM == 9")["lifetime_s"].to_numpy()
    families = (stats.expon, stats.gamma)
    return np.array([2 * family.nnlf(family.fit(times, floc=0), times) for family in families])


def _cats() -> tuple[np.ndarray, np.ndarray]:
    cats = load("cats")
    return cats["body_mass_kg"].to_numpy(), cats["heart_mass_g"].to_numpy()


def _score(x: np.ndarray, y: np.ndarray, degree: int, ddof: int = 0, power: int = 1) -> float:
    misses = y - np.polyval(np.polyfit(x, y, degree), x)
    return -2 * stats.norm.logpdf(misses, 0, misses.std(ddof=ddof) ** power).sum()


def _polynomial_inputs() -> list[tuple]:
    body, heart = _cats()
    # Dividing by n - 1 changes the AIC by enough to see only among a handful of cats.
    few = (body[::30], heart[::30], 1)
    return [(body, heart, 1), (body, heart, 2), (body[::12], heart[::12], 3), few]


def _errors(fit_to: str = "seen", judge_on: str = "unseen") -> np.ndarray:
    body, heart = _cats()
    seen = np.arange(len(body)) % 8 == 0
    rows = {"seen": seen, "unseen": ~seen, "all": seen | ~seen}
    train, test = rows[fit_to], rows[judge_on]
    curves = [np.polyval(np.polyfit(body[train], heart[train], d), body[test]) for d in (1, 6)]
    return np.sqrt(np.mean((heart[test] - np.array(curves)) ** 2, axis=1))


EXERCISES = [
    Number(
        "lifetime_aics",
        parts=("exponential", "gamma"),
        expected=lambda: _lifetime_scores() + [2, 4],
        rtol=0,
        atol=0.1,
        mistakes={
            "Those are the scores, -2 log L. Now add the price of the parameters.": (
                _lifetime_scores
            ),
            "Each parameter costs 2, not 1.": lambda: _lifetime_scores() + [1, 2],
            "The gamma has two fitted parameters, shape and rate, so it pays 4.": (
                lambda: _lifetime_scores() + 2
            ),
            "The minus sign is lost: AIC starts with -2 times the log-likelihood.": (
                lambda: [2, 4] - _lifetime_scores()
            ),
            "The log-likelihood must be doubled: AIC starts with -2 log L.": (
                lambda: _lifetime_scores() / 2 + [2, 4]
            ),
        },
        hints=[
            "AIC is a score for the fit, plus a price for each fitted parameter.",
            "AIC = -2 log L + 2K. The exponential fits a rate; the gamma a shape and a rate.",
            "For the first, -2 * exponential.loglik + 2 * 1.",
        ],
        remark="The lower one wins.",
    ),
    Function(
        "polynomial_aic",
        expected=lambda x, y, degree: _score(x, y, degree) + 2 * (degree + 2),
        inputs=_polynomial_inputs,
        rtol=0,
        atol=0.06,
        mistakes={
            "You are one parameter short. The SD of the noise, sigma, is fitted too, so it "
            "counts in K along with the degree + 1 coefficients.": (
                lambda x, y, degree: _score(x, y, degree) + 2 * (degree + 1)
            ),
            "K is not the degree. Count the constant term and sigma as well.": (
                lambda x, y, degree: _score(x, y, degree) + 2 * degree
            ),
            "That is the score, -2 log L, with no price for the parameters.": _score,
            "The maximum likelihood sigma divides by n, not n - 1: use the RMS error.": (
                lambda x, y, degree: _score(x, y, degree, ddof=1) + 2 * (degree + 2)
            ),
            "n * log(RSS / n) + 2K drops a constant. That is harmless within one program, but "
            "keep it here: use the full normal log-density.": (
                lambda x, y, degree: (
                    _score(x, y, degree) - len(y) * np.log(2 * np.pi * np.e) + 2 * (degree + 2)
                )
            ),
            "The log-likelihood must be doubled: the score is -2 log L.": (
                lambda x, y, degree: _score(x, y, degree) / 2 + 2 * (degree + 2)
            ),
            "Your sigma is the variance. Take its square root.": (
                lambda x, y, degree: _score(x, y, degree, power=2) + 2 * (degree + 2)
            ),
            "The minus sign is lost: the score is -2 times the log-likelihood.": (
                lambda x, y, degree: 2 * (degree + 2) - _score(x, y, degree)
            ),
        },
        hints=[
            "Three steps: estimate sigma, find -2 log L, and add 2K.",
            "sigma is np.sqrt(np.mean((y - curve) ** 2)), and stats.norm.logpdf(y, curve, sigma) "
            "gives each point's log-density.",
            "A line has two coefficients and sigma, so K = 3. In general K = degree + 2.",
        ],
        remark="You counted sigma, which is easy to forget.",
    ),
    Choice(
        "tomcat_mistake",
        answer="b",
        reasons={
            "a": "AIC uses the maximum likelihood sigma, which divides by n, as misses.std() does.",
            "b": "The line was charged for sigma and the curve was not. Its K is 4, not 3.",
            "c": "AIC compares any models fitted to the same data, nested or not.",
            "d": "A miss about zero has the same density as its mass about the curve.",
        },
        hints=[
            "Run polynomial_aic(x, y, 1) and polynomial_aic(x, y, 2). Which number disagrees?",
            "It is out by exactly 2. List everything that was estimated from the data.",
        ],
    ),
    Number(
        "cat_held_out_errors",
        parts=("degree 1", "degree 6"),
        expected=_errors,
        rtol=0,
        atol=0.0051,  # three significant digits, and no more room: n - 1 is only 0.4% away
        mistakes={
            "Nothing was fitted to the held-out cats, so divide by all 126, not by n - 1.": (
                lambda: _errors() * np.sqrt(126 / 125)
            ),
            "Those are the training errors. Judge each curve on body[~seen] and heart[~seen].": (
                lambda: _errors(judge_on="seen")
            ),
            "The curves were fitted to the held-out cats. Fit them to the 18 in seen.": (
                lambda: _errors(fit_to="unseen")
            ),
            "The curves were fitted to all the cats, so none was held out.": (
                lambda: _errors(fit_to="all")
            ),
            "That scores all 144 cats, including the 18 that were fitted. Use only ~seen.": (
                lambda: _errors(judge_on="all")
            ),
            "Those are mean squared errors. Take the square root.": lambda: _errors() ** 2,
        },
        hints=[
            "Fit with one set of cats, and measure the misses with the other.",
            "np.polyfit(body[seen], heart[seen], degree) gives the coefficients.",
            "The misses are heart[~seen] - np.polyval(coefficients, body[~seen]). Square them, "
            "average, and take the root.",
        ],
        remark="The more flexible curve is the worse predictor.",
    ),
]
