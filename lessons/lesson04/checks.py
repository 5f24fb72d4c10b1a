"""Checks for exercises 4: lines, their residuals, and the bootstrap."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from course_lib import load
from course_lib.checks import Choice, Function, NotYet, Number, Simulation, call

_STANDARDS = np.array([0, 1, 3, 10, 30, 100])
_SIDES = np.array([-1, 1])


def _line(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the intercept and the slope."""
    return np.polyfit(x, y, 1)[::-1]


def _residuals(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    intercept, slope = _line(x, y)
    return y - (intercept + slope * x)


def _sxx(x: np.ndarray) -> float:
    return float(np.sum((x - x.mean()) ** 2))


def _leverage(x: np.ndarray, at: Any) -> Any:
    return 1 / x.size + (at - x.mean()) ** 2 / _sxx(x)


def _spindles(below: float = 80) -> tuple[np.ndarray, np.ndarray]:
    table = load("spindles")
    table = table[table["droplet_diameter_um"] < below]
    return table["droplet_diameter_um"].to_numpy(), table["spindle_length_um"].to_numpy()


def _nuclear_line(slope: float) -> list[float]:
    return [9.6 - slope * 120, slope]


def _rate_interval(multiplier: float, se: float = 0.21) -> np.ndarray:
    return 1.84 + _SIDES * multiplier * se


def _small_sets() -> list[tuple]:
    return [
        (np.array([1.0, 2.0, 3.0, 4.0]), np.array([5.0, 8.0, 8.0, 13.0])),
        (np.array([7.0, 0.0, 2.0, 10.0, 5.0]), np.array([1.5, 9.0, 6.0, -2.0, 5.5])),
    ]


def _top_standard(leverage: float) -> list[float]:
    return [leverage, 5 * (1 - leverage)]


def _distinct_rows() -> list[tuple]:
    """Return tables in which each drawn value reveals its row.

    The residuals are a whole unit apart, so that they can be told apart even when the learner's
    line comes from an optimiser. No sum of two of them is a third.
    """
    rng, tables = np.random.default_rng(1), []
    for n in (40, 60):
        residuals, x = rng.permutation(n) - (n - 1) / 2, rng.uniform(1, 9, n)
        x -= residuals * (x @ residuals) / (residuals @ residuals)  # the line cannot absorb them
        tables.append((x, 100 + 7 * x + residuals, rng))
    return tables


def _breaks_pairs(drawn: np.ndarray, x: np.ndarray, y: np.ndarray, _: object) -> bool:
    return not set(zip(*drawn, strict=True)) <= set(zip(x, y, strict=True))


def _residual_rows(drawn: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the row that each new residual came from, or just -1 if any came from none."""
    residuals = _residuals(x, y)
    # Some books first stretch the residuals, to make up for what the fit has absorbed.
    for shrinkage in (0, 2 / x.size, _leverage(x, x)):
        gaps = np.abs((drawn[1] - (y - residuals))[:, None] - residuals / np.sqrt(1 - shrinkage))
        if gaps.min(axis=1).max() < 0.1:
            return gaps.argmin(axis=1)
    return np.array([-1])


@dataclass(frozen=True, kw_only=True)
class _Resampler(Simulation):
    """A bootstrap resample, also tried many times over for faults that one call cannot show.

    `sources(drawn, x, y)` returns a label for the row that each draw came from.
    """

    sources: Callable[..., Any]

    def inspect(self, function: Callable[..., Any]) -> None:
        super().inspect(function)
        x, y, _ = self.inputs()[0]
        # A fair draw misses a given row in all 30 resamples once in 10**13 tries.
        draws = [call(function, (x, y, np.random.default_rng(seed))) for seed in range(30)]
        if all(np.array_equal(drawn, draws[0]) for drawn in draws):
            raise NotYet(
                "Every call gives the same resample. Use the rng that is passed in, and do not "
                "make a new one inside the function."
            )
        if np.unique([self.sources(drawn, x, y) for drawn in draws]).size < x.size:
            raise NotYet(
                "Some rows are never drawn. Row numbers start at 0, and rng.integers(n) already "
                "stops at n - 1."
            )


def _spindle_range(own_noise: float, in_errors: float | None = None, at: float = 70) -> np.ndarray:
    x, y = _spindles()
    sd = _residuals(x, y).std(ddof=2) * np.sqrt(own_noise + _leverage(x, at))
    return _line(x, y) @ [1, at] + _SIDES * sd * (in_errors or stats.t.ppf(0.975, x.size - 2))


def _spindle_range_by_counting() -> np.ndarray:
    x, y = _spindles()
    return _line(x, y) @ [1, 70] + np.percentile(_residuals(x, y), [2.5, 97.5])


def _bill_slopes(x: str, y: str, needed: tuple[str, ...] = ()) -> list[float]:
    birds = load("penguins").dropna(subset=[x, y, *needed])
    sets: list[pd.DataFrame] = [birds, *(rows for _, rows in birds.groupby("species"))]
    return [_line(rows[x].to_numpy(), rows[y].to_numpy())[1] for rows in sets]


EXERCISES = [
    Number(
        "spindle_line",
        expected=lambda: _line(*_spindles()),
        parts=("intercept", "slope"),
        mistakes={
            "That is the line through all the droplets. Keep only those below 80 µm first.": (
                lambda: _line(*_spindles(np.inf))
            ),
            "That line predicts diameter from length. The diameter is x, and it comes first.": (
                lambda: _line(*_spindles()[::-1])
            ),
        },
        hints=[
            "There are two steps: choose the rows, and then fit.",
            'droplets[droplets["droplet_diameter_um"] < 80] keeps the rows that you want.',
            "cl.fit_line(diameters, lengths).params holds the intercept and then the slope.",
        ],
        remark="Each extra 10 µm of droplet goes with about 2 µm more spindle, in this range.",
    ),
    Function(
        "line_rss",
        expected=lambda line, x, y: np.sum((y - line[0] - line[1] * x) ** 2),
        inputs=lambda: [
            (np.array(line), *points)
            for line, points in zip([(2.0, 3.0), (8.0, -0.5)], _small_sets(), strict=True)
        ],
        mistakes={
            "The intercept is still being added. The whole line must be subtracted from y.": (
                lambda line, x, y: np.sum((y + line[0] - line[1] * x) ** 2)
            ),
            "This squares the sum. Square each residual first, or their signs will cancel.": (
                lambda line, x, y: np.sum(y - line[0] - line[1] * x) ** 2
            ),
            "That is the mean of the squares. It has the same minimum, but we want the sum.": (
                lambda line, x, y: np.mean((y - line[0] - line[1] * x) ** 2)
            ),
        },
        hints=[
            "Only the sign of the intercept is wrong. Where does it enter the residual?",
            "Work out y - slope * x + intercept for a point on the line. It should be zero.",
            "Put brackets round the fitted value: y - (intercept + slope * x).",
        ],
        remark="A residual is y minus the whole line.",
    ),
    Number(
        "line_from_summaries",
        expected=lambda: _nuclear_line(0.78 * 2.5 / 30),
        parts=("intercept", "slope"),
        mistakes={
            "The ratio of SDs is upside down. A slope is in units of y per unit of x.": (
                lambda: _nuclear_line(0.78 * 30 / 2.5)
            ),
            "That slope would need a perfect correlation. Multiply it by r.": (
                lambda: _nuclear_line(2.5 / 30)
            ),
            "The slope uses r itself, not its square.": lambda: _nuclear_line(0.78**2 * 2.5 / 30),
            "That line predicts cell volume from nuclear volume. We want the reverse.": (
                lambda: [120 - 0.78 * 30 / 2.5 * 9.6, 0.78 * 30 / 2.5]
            ),
        },
        hints=[
            "Cell volume is x and nuclear volume is y. Find the slope first.",
            "One SD to the right takes the line up by r SDs, and it passes through both means.",
            "slope = r * SD of y / SD of x, and intercept = mean of y - slope * mean of x.",
        ],
        remark="Two means, two SDs and a correlation are all that least squares sees.",
    ),
    Number(
        "rate_from_summary",
        expected=lambda: _rate_interval(stats.t.ppf(0.975, 4)),
        parts=("lower", "upper"),
        mistakes={
            "A multiplier of about 2 needs many points. With six, use the t distribution.": (
                lambda: _rate_interval(1.98)  # within tolerance of both 1.96 and 2
            ),
            "Six is the number of points. The summary gives the degrees of freedom.": (
                lambda: _rate_interval(stats.t.ppf(0.975, 6))
            ),
            "The residual standard error is the scatter of single points. The slope's own SE is "
            "in its row of the table.": lambda: _rate_interval(stats.t.ppf(0.975, 4), se=1.757),
            "That is one SE each way, which is far less than 95%.": lambda: _rate_interval(1),
            "A line uses up two degrees of freedom, so six points leave four, not five.": (
                lambda: _rate_interval(stats.t.ppf(0.975, 5))
            ),
            "That is a 90% interval. Leave 2.5% in each tail, so ask for the 0.975 point.": (
                lambda: _rate_interval(stats.t.ppf(0.95, 4))
            ),
            "The t in the table is the estimate over its SE. It is not the multiplier.": (
                lambda: _rate_interval(8.76)
            ),
        },
        hints=[
            "The rate is the slope, in the row called minutes.",
            "The interval is the estimate plus or minus a multiplier times its SE.",
            "The multiplier is stats.t.ppf(0.975, df), and the summary tells you df.",
        ],
        remark="It includes 1.35. The printed p-value compares the rate with zero, not with that.",
    ),
    Function(
        "line_residuals",
        expected=_residuals,
        inputs=_small_sets,
        atol=0.005,  # room for a line found by an optimiser
        mistakes={
            "The signs are reversed. A residual is observed minus fitted.": (
                lambda x, y: -_residuals(x, y)
            ),
            "Keep the signs: they show on which side of the line each point lies.": (
                lambda x, y: np.abs(_residuals(x, y))
            ),
            "Those are the fitted values. Subtract them from y.": (
                lambda x, y: y - _residuals(x, y)
            ),
            "The slope and intercept have changed places. np.polyfit returns the slope first.": (
                lambda x, y: y - np.polyval(_line(x, y), x)
            ),
            "The intercept is being added. Put brackets round the whole line.": (
                lambda x, y: _residuals(x, y) + 2 * _line(x, y)[0]
            ),
        },
        hints=[
            "Fit the line inside the function, from the x and y that it is given.",
            "slope, intercept = np.polyfit(x, y, 1) is one way. The lesson's formula is another.",
            "Return y - (intercept + slope * x).",
        ],
        remark="Now you can look at what any line has missed.",
    ),
    Choice(
        "spindle_residual_plots",
        answer="c",
        reasons={
            "a": "The residuals of any least-squares line with an intercept average zero. Look at "
            "the mean within narrow strips instead.",
            "b": "Look at the largest fitted values. Those residuals are not just spread out: "
            "they are all on one side of zero.",
            "c": "The mean residual changes along the line through all the droplets, so its shape "
            "is wrong. The other plot is a level band.",
            "d": "The first half is right. But where did this table come from?",
        },
        hints=[
            "Plot y - residuals across and the residuals up, and draw a line at zero.",
            "Slide a narrow strip along each plot. Does the mean in it stay near zero?",
            "One plot bends. For the other, remember that the table is a synthetic stand-in.",
        ],
    ),
    Number(
        "dilution_leverage",
        expected=lambda: _top_standard(_leverage(_STANDARDS, 100)),
        parts=("leverage", "residual"),
        atol=0.002,  # allows for a residual worked out from a rounded leverage
        mistakes={
            "The leverage is missing its first term, 1 / n.": (
                lambda: _top_standard(_leverage(_STANDARDS, 100) - 1 / _STANDARDS.size)
            ),
            "The leverage is right, but that is how far the line rises. The residual is the part "
            "of the 5 units that it does not follow.": (
                lambda: np.array([1, 5]) * _leverage(_STANDARDS, 100)
            ),
            "The leverage is right, but 5 is the error, measured from the true line. The fitted "
            "line moves towards the point.": lambda: [_leverage(_STANDARDS, 100), 5],
        },
        hints=[
            "Leverage needs only the x values. Its formula is in section 5 of the lesson.",
            "h = 1 / n + (x - mean) ** 2 / Sxx, where Sxx adds up (x - mean) ** 2 for all six.",
            "The line rises by h times the slip, so the residual is the remaining (1 - h) * 5.",
        ],
        remark="The top standard can be badly wrong and still look fine.",
    ),
    Choice(
        "three_proofs_of_a_line",
        answer="b",
        reasons={
            "a": "R² is high for any steady rise, but areas in a random order would bring it down.",
            "b": "Least squares makes the mean residual zero, and s is defined so that the sum is "
            "n - 2. Neither can fail.",
            "c": "That one cannot fail, but it is not alone. Where did s come from?",
            "d": "That one cannot fail, but it is not alone. Can a least-squares line be too high "
            "on average?",
        },
        hints=[
            "For each number, ask what it would have been if the areas were pure noise.",
            "Change a few of the areas to wild values, and run the cell again.",
            "The line and s were both worked out from these areas. What does each of them force?",
        ],
    ),
    _Resampler(
        "resample_rows",
        inputs=_distinct_rows,
        sources=lambda drawn, *_: drawn[0],
        symptoms={
            "Return two arrays, x and then y, each as long as the original.": (
                lambda drawn, x, *_: drawn.shape != (2, x.size)
            ),
            "The first array should hold values from x, and the second values from y.": (
                lambda drawn, x, y, _: not (set(drawn[0]) <= set(x) and set(drawn[1]) <= set(y))
            ),
            "x and y were resampled apart, so each x has lost its own y. Draw the row numbers "
            "once, and use them for both.": _breaks_pairs,
            "Every row appears exactly once, so the line would never change. Draw with "
            "replacement.": lambda drawn, x, *_: np.unique(drawn[0]).size == x.size,
            "Too few different rows appear. Each draw should be free to pick any row.": (
                lambda drawn, x, *_: np.unique(drawn[0]).size < 0.35 * x.size
            ),
        },
        hints=[
            "In their resample, whose heart does the first cat get?",
            "Resample the cats, not the columns: draw row numbers.",
            "rows = rng.integers(len(x), size=len(x)), and then index both arrays with rows.",
        ],
        remark="Every cat keeps its own heart.",
    ),
    _Resampler(
        "resample_residuals",
        inputs=_distinct_rows,
        sources=_residual_rows,
        symptoms={
            "Return two arrays, x and then the new y, each as long as the original.": (
                lambda drawn, x, *_: drawn.shape != (2, x.size)
            ),
            "Here x stays as it is, and comes first. Only the residuals are drawn.": (
                lambda drawn, x, *_: not np.array_equal(drawn[0], x)
            ),
            "Those are residuals alone. Add them to the fitted values.": (
                lambda drawn, x, y, _: abs(drawn[1].mean()) < y.mean() / 2
            ),
            "Each new y should be its fitted value plus one of the line's residuals. Do not draw "
            "from y, or add to y, which has its noise already.": (
                lambda drawn, x, y, _: _residual_rows(drawn, x, y).min() < 0
            ),
            "Every residual appears exactly once. Draw with replacement.": (
                lambda drawn, x, y, _: np.unique(_residual_rows(drawn, x, y)).size == x.size
            ),
            "Too few different residuals appear. Draw one for each point, with size=len(x).": (
                lambda drawn, x, y, _: np.unique(_residual_rows(drawn, x, y)).size < 0.35 * x.size
            ),
        },
        hints=[
            "Split each y into two parts: its fitted value and its residual.",
            "The fitted values are y - residuals. They stay put, and each gets a new residual.",
            "The new y is fitted + rng.choice(residuals, size=len(x), replace=True).",
        ],
        remark="Remember what it assumes: the same noise at every x.",
    ),
    Number(
        "one_new_spindle",
        expected=lambda: _spindle_range(own_noise=1),
        alternatives=[_spindle_range_by_counting],
        parts=("shortest", "longest"),
        mistakes={
            "That is for a droplet of 41 µm. Predict at the droplet's diameter, 70 µm.": (
                lambda: _spindle_range(own_noise=1, at=41)
            ),
            "That is the confidence interval for the mean length. One spindle also has scatter of "
            "its own.": lambda: _spindle_range(own_noise=0),
            "That range holds 90%. Leave 2.5% in each tail.": (
                lambda: _spindle_range(own_noise=1, in_errors=1.645)
            ),
            "That is one SD each way, which holds only about two spindles in three.": (
                lambda: _spindle_range(own_noise=1, in_errors=1)
            ),
        },
        hints=[
            "Is this a question about the mean, or about one new observation?",
            "Fit the line as in A1, and call its predict method with [70].",
            "You want the columns prediction_lower and prediction_upper.",
        ],
        remark="A length of 41 µm is on the long side, but within the ordinary range.",
    ),
    Number(
        "penguin_bill_slopes",
        expected=lambda: _bill_slopes("bill_length_mm", "bill_depth_mm"),
        parts=("pooled", "Adelie", "Chinstrap", "Gentoo"),
        mistakes={
            "Those are slopes of length against depth. Length is x, and it comes first.": (
                lambda: _bill_slopes("bill_depth_mm", "bill_length_mm")
            ),
            "You have also dropped the birds whose sex is unknown, though their bills were "
            "measured. Give dropna a subset= of the two bill columns.": (
                lambda: _bill_slopes("bill_length_mm", "bill_depth_mm", needed=("sex",))
            ),
        },
        symptoms={
            "A slope is nan, because two birds have no measurements. Drop them first.": (
                lambda slopes: np.isnan(slopes).any()
            ),
        },
        hints=[
            "cl.fit_line leaves out rows with a missing x or y for you. np.polyfit does not.",
            'penguins[penguins["species"] == "Adelie"] picks one species.',
            'cl.fit_line(rows["bill_length_mm"], rows["bill_depth_mm"]).params["slope"], 4 times.',
        ],
        remark="One slope is negative and three are positive. Draw the birds to see why.",
    ),
]
