"""Checks for exercises 1, part C: models with two parameters, and the yeast counts."""

from functools import cache

import numpy as np
from scipy import optimize, special, stats

from course_lib import load
from course_lib.checks import Choice, Function, Number


def _diameters() -> np.ndarray:
    return np.random.default_rng(7).normal(12, 2, size=60)


def _fit_normal(values: np.ndarray) -> np.ndarray:
    return np.array([values.mean(), values.std()])


def _hessian_errors() -> np.ndarray:
    values = _diameters()
    return values.std() / np.sqrt([values.size, 2 * values.size])


@cache
def _bootstrap_errors() -> np.ndarray:
    values = _diameters()
    resamples = np.random.default_rng(1).choice(values, size=(20_000, values.size))
    return np.array([resamples.mean(axis=1).std(), resamples.std(axis=1).std()])


def _fit_counts(counts: np.ndarray) -> np.ndarray:
    """Fit a negative binomial. Its best mean is the sample mean, which leaves one equation."""
    mean = counts.mean()

    def slope(size: float) -> float:
        gain = special.digamma(counts + size) - special.digamma(size)
        return gain.mean() + np.log(size / (size + mean))

    return np.array([mean, optimize.brentq(slope, 0.01, 1000)])


def _read_counts() -> list[tuple]:
    rng = np.random.default_rng(3)
    settings = [(100, 5), (30, 1.5), (60, 12), (1500, 5)]
    return [(rng.negative_binomial(size, size / (size + mean), 200),) for mean, size in settings]


def _size(counts: np.ndarray) -> float:
    return _fit_counts(counts)[1]


def _yeast() -> list[np.ndarray]:
    return [cells.to_numpy() for _, cells in load("yeast_cells").groupby("sample")["cells"]]


def _dispersions() -> np.ndarray:
    return np.array([cells.var(ddof=1) / cells.mean() for cells in _yeast()])


def _most_dispersed() -> np.ndarray:
    return _yeast()[np.abs(_dispersions() - 1).argmax()]


def _mean_and_error(cells: np.ndarray) -> np.ndarray:
    return np.array([cells.mean(), stats.sem(cells, ddof=0)])


EXERCISES = [
    Function(
        "fit_normal_by_hand",
        expected=_fit_normal,
        inputs=lambda: [
            (np.array([9.0, 12, 10, 15, 11, 14]),),
            (_diameters(),),
            (_diameters() * 2,),
        ],
        parts=("mean", "sd"),
        rtol=0.003,
        mistakes={
            "Your second number is the variance. stats.norm takes the standard deviation.": (
                lambda values: [values.mean(), values.var()]
            ),
            "Your sd divides by n - 1. That is a fine estimate, but it is not where the "
            "likelihood peaks. Let the optimiser find it.": (
                lambda values: [values.mean(), values.std(ddof=1)]
            ),
            "Your second number is the log of the sd. Undo the log before you return it.": (
                lambda values: [values.mean(), np.log(values.std())]
            ),
        },
        symptoms={
            "The optimiser has run far from the data. Is the minus sign in normal_nll, and is it "
            "a sum of logpdf?": (
                lambda fit, values: abs(fit[0] - values.mean()) > 100 * values.std()
            ),
        },
        hints=[
            "normal_nll is germination_nll with another distribution. Measurements have a "
            "density, so use stats.norm.logpdf(values, mean, sd).",
            "optimize.minimize(normal_nll, start, args=(values,), ...) passes values on to your "
            "function. The best parameters are in the result's .x.",
            'Add method="Nelder-Mead" and bounds=[(None, None), (1e-6, None)], which keeps the '
            "sd positive, then return result.x.",
        ],
    ),
    Function(
        "repair_standard_errors",
        expected=lambda hessian: np.sqrt(np.diag(np.linalg.inv(hessian))),
        inputs=lambda: [
            (np.array([[50.0, 30], [30, 25]]),),
            (np.array([[4.0, -1, 0], [-1, 9, 2], [0, 2, 16]]),),
        ],
        mistakes={
            "That is the square root of the whole matrix. Only its diagonal holds variances.": (
                lambda hessian: np.sqrt(np.linalg.inv(hessian))
            ),
            "Invert the matrix first, then take the diagonal. 1 / sqrt(diagonal) treats the "
            "other parameters as known, so its errors are too small when estimates are "
            "correlated.": lambda hessian: np.diag(hessian) ** -0.5,
            "That hides the nan but keeps four numbers. Only the diagonal holds variances.": (
                lambda hessian: np.sqrt(np.abs(np.linalg.inv(hessian)))
            ),
            "Those are the variances. Take their square roots.": (
                lambda hessian: np.diag(np.linalg.inv(hessian))
            ),
        },
        hints=[
            "Print np.linalg.inv(example). What does each of its four entries mean?",
            "The inverse is the covariance matrix. Variances lie on its diagonal. The other "
            "entries are covariances, which may be negative.",
            "Use np.linalg.inv, then np.diag, then np.sqrt.",
        ],
    ),
    Number(
        "normal_errors_two_ways",
        expected=lambda: [_hessian_errors(), _bootstrap_errors()],
        parts=(
            "Hessian SE of the mean",
            "Hessian SE of the sd",
            "bootstrap SE of the mean",
            "bootstrap SE of the sd",
        ),
        mc_error=lambda: [np.zeros(2), _bootstrap_errors() / np.sqrt(2 * 200)],
        mistakes={
            "The Hessian pair are variances. Take their square roots.": (
                lambda: [_hessian_errors() ** 2, _bootstrap_errors()]
            ),
            "The first pair divides by n - 1, as the textbook formulas do. That is sound, but "
            "here take it from the Hessian.": (
                lambda: [_hessian_errors() * np.sqrt(60 / 59), _bootstrap_errors()]
            ),
        },
        symptoms={
            "Your bootstrap estimates hardly vary. Resample with replacement, and fit the "
            "resample, not the original data.": lambda errors: (errors[1] < 0.001).all(),
        },
        hints=[
            "For the Hessian pair, chain three functions: fit_normal, hessian_at, standard_errors.",
            "For the bootstrap pair, call fit_normal on 200 resamples of diameters and keep the "
            "results in a list.",
            "hessian_at(normal_nll, fit_normal(diameters), diameters) is the matrix. "
            "np.std(estimates, axis=0) gives one standard deviation for each parameter.",
        ],
    ),
    Function(
        "fit_read_counts",
        expected=_fit_counts,
        inputs=_read_counts,
        parts=("mean", "size"),
        rtol=0.02,
        mistakes={
            "Your second number is 1 / size, which RNA-seq software calls the dispersion.": (
                lambda counts: [counts.mean(), 1 / _size(counts)]
            ),
            "Those are the logs of the parameters. Apply np.exp before you return them.": (
                lambda counts: np.log(_fit_counts(counts))
            ),
            "The size is right, but SciPy's p is size / (size + mean). You seem to have used "
            "mean / (size + mean).": (
                lambda counts: [_size(counts) ** 2 / counts.mean(), _size(counts)]
            ),
            "That size comes from matching the sample variance. It makes a good start, but it is "
            "not where the likelihood peaks.": (
                lambda counts: [counts.mean(), counts.mean() ** 2 / (counts.var() - counts.mean())]
            ),
            "The two numbers are right, but return the mean first.": (
                lambda counts: _fit_counts(counts)[::-1]
            ),
        },
        symptoms={
            "Your mean has stopped at 1,000, and a gene can have more reads than that. Only the "
            "size needs an upper bound.": lambda fit, counts: np.isclose(fit[0], 1000),
            "That is far from the peak. Check the conversion: stats.nbinom.logpmf takes the "
            "counts, the size, and size / (size + mean), never the mean itself. If you have "
            "that, start the search at the sample mean.": (
                lambda fit, counts: not np.allclose(fit, _fit_counts(counts), rtol=0.3)
            ),
        },
        hints=[
            "Follow fit_normal: an NLL of two parameters, a start, and optimize.minimize.",
            "The log-probabilities are stats.nbinom.logpmf(counts, size, size / (size + mean)).",
            'Start at [np.mean(counts), 1], with method="Nelder-Mead" and '
            "bounds=[(1e-6, None), (1e-6, 1000)]. Return the result's .x.",
        ],
    ),
    Choice(
        "recover_read_counts",
        answer="d",
        reasons={
            "a": "With six replicates, how many times larger is the largest size than the "
            "smallest? Ask the same of the means.",
            "b": "The means stay within a factor of two of 100, even with six replicates. Do "
            "the sizes stay that near to 5?",
            "c": "With 600 replicates the sizes gather closely around 5, so size can be "
            "recovered. It takes more data.",
            "d": "Size describes the spread, and a handful of counts says much less about their "
            "spread than about their average.",
        },
        hints=[
            "One experiment is fit_read_counts(simulate_reads(100, 5, n_replicates, rng)).",
            "Collect 20 of those in an array, for each n_replicates in [6, 60, 600].",
            "Print fits.min(axis=0) and fits.max(axis=0), and compare them with [100, 5].",
        ],
    ),
    Choice(
        "normal_as_wrong_model",
        answer="b",
        reasons={
            "a": "Try it: the optimiser converges as usual. Nothing in a fit asks whether the "
            "family of distributions was a good choice.",
            "b": "Whatever the shape of the data, the normal likelihood peaks at their mean and "
            "their standard deviation (with divisor n).",
            "c": "Compare the fitted mean with both np.mean(waits) and np.median(waits). In "
            "skewed data they are well apart.",
            "d": "Look at the skewed sample again, and compare the fit with np.mean(waits) and "
            "np.std(waits).",
        },
        hints=[
            "Call fit_normal on each sample, and print the result.",
            "Next to each fit, print np.mean, np.median and np.std of that sample.",
            "Two of those three summaries match the fit almost exactly, in both samples.",
        ],
    ),
    Number(
        "yeast_dispersion",
        expected=_dispersions,
        parts=("A", "B", "C", "D"),
        rtol=0.01,
        mistakes={
            "Those use the standard deviation. For Poisson counts it is the variance that "
            "equals the mean.": lambda: [cells.std() / cells.mean() for cells in _yeast()],
            "Those ratios are upside down. Divide the variance by the mean.": (
                lambda: 1 / _dispersions()
            ),
            "That pools four samples of different density, which inflates the variance. Treat "
            "each by itself.": lambda: np.var(_yeast()) / np.mean(_yeast()),
        },
        hints=[
            'yeast[yeast["sample"] == "A"]["cells"] picks out the 400 counts of one sample.',
            'yeast.groupby("sample")["cells"] handles all four at once.',
            "Divide the .var() of those groups by their .mean().",
        ],
    ),
    Number(
        "yeast_density",
        expected=lambda: _mean_and_error(_most_dispersed()),
        parts=("mean", "standard error"),
        mc_error=lambda: _mean_and_error(_most_dispersed()) * [0, 1 / np.sqrt(2 * 5000)],
        mistakes={
            "That standard error assumes Poisson scatter, which is what this sample puts in "
            "doubt. Let the counts speak for themselves, by resampling them.": (
                lambda: [_most_dispersed().mean(), np.sqrt(_most_dispersed().mean() / 400)]
            ),
        },
        symptoms={
            "Your second number is the spread of single squares, not the error of their mean.": (
                lambda answer: np.isclose(answer[1], _most_dispersed().std(), rtol=0.01)
            ),
            "That is the mean of another sample. Whose variance / mean is furthest from 1?": (
                lambda answer: any(
                    np.isclose(answer[0], cells.mean(), rtol=0.01)
                    for cells in _yeast()
                    if not np.array_equal(cells, _most_dispersed())
                )
            ),
        },
        hints=[
            "Choose the sample whose ratio in the last exercise is furthest from 1.",
            "The bootstrap assumes no particular distribution, and you wrote one in part B.",
            "With that sample's counts in cells, use cells.mean() and "
            "bootstrap_se(cells, 5000, rng).",
        ],
    ),
]
