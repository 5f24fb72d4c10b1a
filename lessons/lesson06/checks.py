"""Checks for exercises 6: differences, shared parameters, replicates and planning."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special, stats

from course_lib import fit_curve, fit_distribution, fit_line, load
from course_lib.checks import Choice, Function, Number

_CONTROL_BAND = np.array([1210, 4630, 820, 2950, 7400])
_TREATED_BAND = np.array([1930, 6110, 1420, 4010, 11900])
_AROUND = np.array([0, -1, 1])


def _gap(first: np.ndarray, second: np.ndarray) -> float:
    return first.mean() - second.mean()


def _gap_se(first: np.ndarray, second: np.ndarray, ddof: int = 1) -> float:
    return np.hypot(stats.sem(first, ddof=ddof), stats.sem(second, ddof=ddof))


def _pooled_se(first: np.ndarray, second: np.ndarray) -> float:
    return _gap(first, second) / stats.ttest_ind(first, second).statistic


def _limits(first: np.ndarray, second: np.ndarray, equal_var: bool = False) -> np.ndarray:
    return np.array(stats.ttest_ind(first, second, equal_var=equal_var).confidence_interval())


def _mean_and_limits(values: np.ndarray, multiplier: float | None = None) -> np.ndarray:
    multiplier = multiplier or stats.t.ppf(0.975, len(values) - 1)
    return values.mean() + _AROUND * multiplier * stats.sem(values)


def _gentoo(sex: str) -> np.ndarray:
    birds = load("penguins")
    return birds.loc[
        (birds["species"] == "Gentoo") & (birds["sex"] == sex), "body_mass_g"
    ].to_numpy()


def _mass_ratio(top: str, bottom: str, multiplier: float = 1.98) -> np.ndarray:
    """Return the ratio and its limits from the SE of its log, which suits samples this large."""
    first, second = _gentoo(top), _gentoo(bottom)
    se = _gap_se(first / first.mean(), second / second.mean())
    return first.mean() / second.mean() * np.exp(_AROUND * multiplier * se)


@cache
def _cat_gain(*shared: str) -> float:
    """Return the log-likelihood that two free lines gain over lines that share these parameters."""
    cats = load("cats")
    free, tied = (
        fit_line(cats["body_mass_kg"], cats["heart_mass_g"], by=cats["sex"], shared=list(names))
        for names in [(), shared]
    )
    return free.loglik - tied.loglik


@cache
def _gamma_aic(*conditions: str, **held: float) -> float:
    """Return the AIC of one gamma fitted to the lifetimes of all these conditions."""
    tables = {
        "tubulin": load("microtubule_lifetimes").query("tubulin_uM == 12"),
        "Kip3": load("kinesin_lifetimes").query("kinesin == 'Kip3'"),
    }
    times = np.concatenate([tables[name]["lifetime_s"] for name in conditions])
    return 2 * stats.gamma.nnlf(stats.gamma.fit(times, **held), times) + 4


def _aic_gain(**held: float) -> float:
    apart = _gamma_aic("tubulin", **held) + _gamma_aic("Kip3", **held)
    return _gamma_aic("tubulin", "Kip3", **held) - apart


def _litter_means(treatment: str) -> np.ndarray:
    return _pups(treatment).groupby("litter")["weight_g"].mean().to_numpy()


def _pups(treatment: str) -> pd.DataFrame:
    pups = load("rat_pups")
    return pups[pups["treatment"] == treatment]


def _high_dose_by_hand(multiplier: float) -> np.ndarray:
    high, control = _litter_means("high"), _litter_means("control")
    return _gap(high, control) + _AROUND[1:] * multiplier * _gap_se(high, control)


@cache
def _high_dose_grouped() -> np.ndarray:
    pups = load("rat_pups")
    fit = fit_distribution("normal", pups["weight_g"], by=pups["treatment"], groups=pups["litter"])
    return fit.difference("mean", "high", "control")[["lower", "upper"]].to_numpy()[0]


def _log_ratios() -> np.ndarray:
    return np.log(_TREATED_BAND / _CONTROL_BAND)


def _welch_power(n: int, effect: float, sd: float) -> float:
    """Return the power of Welch's test on two normal samples of n, without simulating."""
    # The first sample's share of the summed variances is beta distributed, and sets Welch's degrees
    # of freedom. It is independent of the statistic, which is a non-central t.
    share = special.betaincinv((n - 1) / 2, (n - 1) / 2, (np.arange(200) + 0.5) / 200)
    critical = stats.t.ppf(0.975, (n - 1) / (share**2 + (1 - share) ** 2))
    return stats.ncf.sf(critical**2, 1, 2 * n - 2, n / 2 * (effect / sd) ** 2 + 1e-9).mean()


def _power(n: int, m: int, effect: float, dish_sd: float, cell_sd: float, _: object) -> float:
    return round(_welch_power(n, effect, np.sqrt(dish_sd**2 + cell_sd**2 / m)), 3)


def _pooled_power(
    n: int, m: int, effect: float, dish_sd: float, cell_sd: float, _: object
) -> float:
    """Return the power of the t test that assumes equal SDs."""
    shift = n / 2 * effect**2 / (dish_sd**2 + cell_sd**2 / m)
    return stats.ncf.sf(stats.f.ppf(0.95, 1, 2 * n - 2), 1, 2 * n - 2, shift + 1e-9)


def _power_error(*arguments: float) -> float:
    power = _power(*arguments)  # type: ignore[arg-type]
    return np.sqrt(power * (1 - power) / 2000)


@cache
def _potency(*shared: str) -> float:
    pots = load("mustard")
    dose, growth = pots["dose_g_per_ha"], pots["dry_matter_g"]
    fit = fit_curve("dose_response", dose, growth, by=pots["herbicide"], shared=list(shared))
    return fit.params["ec50[glyphosate]"] / fit.params["ec50[bentazone]"]


EXERCISES = [
    Function(
        "difference_and_se",
        expected=lambda a, b: (_gap(a, b), _gap_se(a, b)),
        inputs=lambda: [
            (np.array([5.0, 7.0, 9.0]), np.array([1.0, 2.0, 4.0, 9.0])),
            (_litter_means("low"), _litter_means("control")),
            (_gentoo("male"), _gentoo("female")[:12]),
        ],
        parts=("difference", "SE"),
        mistakes={
            "You added the two SEs. Independent errors partly cancel: add their squares, then take "
            "the square root.": lambda a, b: (_gap(a, b), stats.sem(a) + stats.sem(b)),
            "That combines the SDs, which describe individuals. The SE of a mean is its SD divided "
            "by the square root of n.": (
                lambda a, b: (_gap(a, b), np.hypot(a.std(ddof=1), b.std(ddof=1)))
            ),
            "That is the variance of the difference. Take its square root.": (
                lambda a, b: (_gap(a, b), _gap_se(a, b) ** 2)
            ),
            "Nearly: np.std divides by n, which makes the SE of a small sample too small. Pass "
            "ddof=1, or use stats.sem.": lambda a, b: (_gap(a, b), _gap_se(a, b, ddof=0)),
            "That pools the two SDs, which assumes that they are equal. Give each mean its own "
            "SE.": lambda a, b: (_gap(a, b), _pooled_se(a, b)),
            "The sign is reversed. Subtract the second mean from the first.": (
                lambda a, b: (_gap(b, a), _gap_se(a, b))
            ),
        },
        hints=[
            "Find the SE of each mean first. How do independent errors combine?",
            "stats.sem(first) is one SE. They combine like the sides of a right-angled triangle.",
            "The SE is np.sqrt(stats.sem(first) ** 2 + ...). Return the difference, then the SE.",
        ],
    ),
    Number(
        "gentoo_mass_ratio",
        expected=lambda: _mass_ratio("male", "female"),
        parts=("ratio", "lower", "upper"),
        rtol=0,
        atol=0.003,
        mistakes={
            "That is female over male. Put the males on top.": lambda: _mass_ratio(
                "female", "male"
            ),
            "You divided the ends of two separate intervals, which pairs worst case with worst "
            "case. The ratio needs an interval of its own.": lambda: (
                _mean_and_limits(_gentoo("male")) / _mean_and_limits(_gentoo("female"))[[0, 2, 1]]
            ),
            "That is a 90% interval. Leave 2.5% in each tail.": (
                lambda: _mass_ratio("male", "female", multiplier=1.645)
            ),
            "That is a 99% interval. Leave 2.5% in each tail.": (
                lambda: _mass_ratio("male", "female", multiplier=2.62)
            ),
            "Those limits are one SE from the estimate. A 95% interval is about twice as wide.": (
                lambda: _mass_ratio("male", "female", multiplier=1)
            ),
        },
        hints=[
            "Section 2 of the lesson does this for flies, in two ways.",
            'Fit a normal distribution to body_mass_g with by=gentoo["sex"], then ask for a ratio.',
            'fit.ratio("mean", "male", "female") is a table, and .iloc[0, :3] takes its numbers.',
        ],
    ),
    Number(
        "receptor_interaction",
        expected=lambda: ((152 - 140) - (145 - 138), np.linalg.norm([3, 4, 4, 4])),
        parts=("estimate", "SE"),
        rtol=0.007,
        mistakes={
            "That is the drug's effect in the wild type alone. The claim is that the effect "
            "differs between the strains.": lambda: (152 - 140, np.hypot(3, 4)),
            "That compares the two drug groups, and ignores that the strains start from different "
            "baselines. Find each strain's effect first.": lambda: (152 - 145, np.hypot(4, 4)),
            "The estimate is right, but SEs do not add. Their squares do.": lambda: (5, 3 + 4 * 3),
            "That is the sum of the squared SEs. Take its square root.": lambda: (5, 9 + 16 * 3),
            "Each effect's SE is right, but you then added the two. Add their squares again.": (
                lambda: (5, np.hypot(3, 4) + np.hypot(4, 4))
            ),
            "The sign is reversed: take the knockout's effect from the wild type's.": (
                lambda: (-5, np.linalg.norm([3, 4, 4, 4]))
            ),
        },
        hints=[
            "Two p-values on either side of 0.05 do not show that two effects differ. What would?",
            "Find drug minus vehicle in each strain, each with its SE. Then compare those two.",
            "The estimate is (152 - 140) - (145 - 138). All four squared SEs add.",
        ],
        remark="The difference between the two effects is smaller than its own SE.",
    ),
    Number(
        "cat_slopes_test",
        expected=lambda: (2 * _cat_gain("slope"), 1),
        parts=("statistic", "degrees of freedom"),
        mistakes={
            "The statistic is twice the gain in log-likelihood.": lambda: (_cat_gain("slope"), 1),
            "Subtract the other way round: the model with separate slopes has the higher "
            "log-likelihood.": lambda: (-2 * _cat_gain("slope"), 1),
            "Your simpler model is one line for all cats, so it shares the intercept too. Share "
            "only the slope.": lambda: (2 * _cat_gain("intercept", "slope"), 2),
            "That is the F statistic, a close cousin. The likelihood ratio statistic is twice the "
            "gain in log-likelihood.": lambda: (140 * np.expm1(2 * _cat_gain("slope") / 144), 1),
            "You shared the intercept. The question is about the slope.": (
                lambda: (2 * _cat_gain("intercept"), 1)
            ),
            "The statistic is right. The degrees of freedom count only the extra parameters: two "
            "slopes in place of one.": lambda: (2 * _cat_gain("slope"), 2),
            "The statistic is right, but 140 is what is left for the noise. Count the parameters "
            "that sharing removes.": lambda: (2 * _cat_gain("slope"), 140),
        },
        hints=[
            "You need two fits, each to all 144 cats. cl.fit_line takes by= and shared=.",
            'Both fits have by=sex. The simpler one also has shared=["slope"].',
            "cl.likelihood_ratio_test(simpler, fuller) has .statistic and .df.",
        ],
        remark="That is only just past 3.84, the 5% point, so the evidence is slight.",
    ),
    Number(
        "kip3_against_tubulin_aic",
        expected=lambda: _aic_gain(floc=0),
        rtol=0,
        atol=0.5,
        mistakes={
            "That is your colleague's number. Those two fits describe different observations, so "
            "their AICs cannot be compared.": lambda: (
                _gamma_aic("tubulin", floc=0) - _gamma_aic("Kip3", floc=0)
            ),
            'The sign is reversed. Start from the AIC of "nothing differs".': lambda: (
                -_aic_gain(floc=0)
            ),
            "That is the likelihood ratio statistic. AIC also charges 2 for each of the two extra "
            "parameters.": lambda: _aic_gain(floc=0) + 4,
            "SciPy has also fitted a third parameter, loc, which shifts the start of time. "
            "Lifetimes begin at zero, so pass floc=0.": _aic_gain,
        },
        hints=[
            "How many lifetimes went into each of your colleague's fits?",
            "Both models must be fitted to all the rows of the table called both.",
            'Fit both["lifetime_s"] without by=, then with by=both["condition"]. Each has an .aic.',
        ],
        remark="AIC compares models of the same observations. Your colleague's two fits were of "
        "different ones.",
    ),
    Choice(
        "binding_unchanged",
        answer="c",
        reasons={
            "a": "The interval includes 1.2 as well. No experiment shows that a change is exactly "
            "zero.",
            "b": "A large p-value can also come from a noisy assay that would miss a big change.",
            "c": "The interval excludes every change that you had agreed would matter.",
            "d": "A 21% rise is possible. But how large a change did you agree would matter?",
        },
        hints=[
            "Which ratios do the data rule out? Which ratios would have mattered?",
            "Sketch the interval on the band of changes too small to matter, 0.67 to 1.5.",
            "The table at the end of section 3 has a row for an interval inside the band.",
        ],
    ),
    Number(
        "high_dose_interval",
        expected=lambda: _limits(_litter_means("high"), _litter_means("control")),
        alternatives=[_high_dose_grouped],
        parts=("lower", "upper"),
        rtol=0,
        atol=0.006,
        mistakes={
            "That still counts every pup as a replicate. The dose was given to the mothers.": (
                lambda: _limits(_pups("high")["weight_g"], _pups("control")["weight_g"])
            ),
            "Litters are the right unit, but with so few of them 1.96 SEs is too short. Use the "
            "t multiplier.": lambda: _high_dose_by_hand(1.96),
            "Litters are the right unit, and that is close. Welch's test also lowers the degrees "
            "of freedom below 15: let stats.ttest_ind do it, with equal_var=False.": (
                lambda: _high_dose_by_hand(stats.t.ppf(0.975, 15))
            ),
            "Litters are the right unit, but that interval assumes equal SDs. For Welch's, pass "
            "equal_var=False.": (
                lambda: _limits(_litter_means("high"), _litter_means("control"), equal_var=True)
            ),
            "That is control minus high dose. Reverse the order.": (
                lambda: _limits(_litter_means("control"), _litter_means("high"))
            ),
        },
        hints=[
            "The bootstrap assumes that what it resamples is independent. Who was given the dose?",
            'pups.groupby(["treatment", "litter"])["weight_g"].mean() gives one number a litter.',
            'Pass means["high"] and means["control"] to stats.ttest_ind with equal_var=False, and '
            "call .confidence_interval() on the result.",
        ],
        remark="With litters as the replicates, the interval includes zero. That does not clear "
        "the compound: try allowing for litter size, as in section 6.",
    ),
    Number(
        "blot_fold_change",
        expected=lambda: np.exp(_mean_and_limits(_log_ratios())),
        parts=("fold change", "lower", "upper"),
        mistakes={
            "Those are logs. Turn all three back into ratios with np.exp.": (
                lambda: _mean_and_limits(_log_ratios())
            ),
            "Logs are right, but you ignored the pairs. Take one difference for each blot.": (
                lambda: np.exp(
                    [_log_ratios().mean(), *_limits(np.log(_TREATED_BAND), np.log(_CONTROL_BAND))]
                )
            ),
            "Five blots give 4 degrees of freedom, so the multiplier is well above 1.96. Use "
            "stats.t.ppf.": lambda: np.exp(_mean_and_limits(_log_ratios(), 1.96)),
            "The pairing is right, but you averaged the ratios themselves. A doubling and a "
            "halving should cancel, so average their logs.": (
                lambda: _mean_and_limits(_TREATED_BAND / _CONTROL_BAND)
            ),
            "That is control over treated. Turn it over.": (
                lambda: np.exp(_mean_and_limits(-_log_ratios()))
            ),
            "np.exp undoes only the natural log. If you took log2, finish with 2 ** x.": (
                lambda: np.exp(_mean_and_limits(_log_ratios() / np.log(2)))
            ),
            "Slightly too narrow. Five differences leave 4 degrees of freedom, not 5.": (
                lambda: np.exp(_mean_and_limits(_log_ratios(), stats.t.ppf(0.975, 5)))
            ),
            "You have five differences, not ten values, so there are 4 degrees of freedom.": (
                lambda: np.exp(_mean_and_limits(_log_ratios(), stats.t.ppf(0.975, 8)))
            ),
            "Nearly: np.std divides by n. Pass ddof=1, or use stats.sem.": (
                lambda: np.exp(_mean_and_limits(_log_ratios(), stats.t.ppf(0.975, 4) * 0.8**0.5))
            ),
            "Those are differences in intensity, which depend on the exposure. Take logs first.": (
                lambda: _mean_and_limits(_TREATED_BAND - _CONTROL_BAND)
            ),
        },
        hints=[
            "Reduce each blot to one number that does not depend on its exposure.",
            "Take log(treated) - log(control) for each blot, and find a t interval for the mean.",
            "The margin is stats.t.ppf(0.975, 4) * stats.sem(log_ratios). Finish with np.exp.",
        ],
        remark="Pairs and logs together remove the exposure, and the interval is well clear of 1.",
    ),
    Function(
        "imaging_power",
        expected=_power,
        inputs=lambda: [
            (5, 20, 10.0, 5.0, 15.0, np.random.default_rng(1)),
            (6, 10, 0.0, 8.0, 10.0, np.random.default_rng(2)),
            (12, 3, 8.0, 3.0, 14.0, np.random.default_rng(3)),
            (3, 20, 14.0, 5.0, 15.0, np.random.default_rng(4)),
        ],
        mc_error=_power_error,
        mistakes={
            "The dishes do not differ in your simulation. Draw a true mean for each dish, and then "
            "its cells around that mean.": (
                lambda n, m, effect, dish_sd, cell_sd, rng: _power(n, m, effect, 0, cell_sd, rng)
            ),
            "With three dishes your power is too high, because the test assumes equal SDs. For "
            "Welch's, pass equal_var=False.": _pooled_power,
            "The noise of the cells is missing. Each dish's measured mean is the average of only "
            "n_cells noisy cells.": (
                lambda n, m, effect, dish_sd, cell_sd, rng: _power(n, m, effect, dish_sd, 0, rng)
            ),
        },
        symptoms={
            "Return a share between 0 and 1, not a percentage or a count.": (
                lambda share, *_: share > 1
            ),
            "Far too many experiments are significant. Does your test count cells? Average each "
            "dish first, and compare the dish means.": (
                lambda share, *arguments: share > _power(*arguments) + 0.2
            ),
        },
        hints=[
            "Follow the real experiment: draw dishes, draw their cells, average each dish, test.",
            "The power function in section 7 of the lesson has the same two levels.",
            "For each condition, draw true means with size (2000, n_dishes), and average n_cells "
            "draws around them. Then use stats.ttest_ind with axis=1 and equal_var=False.",
        ],
    ),
    Number(
        "herbicide_potency",
        expected=lambda: _potency("top", "bottom"),
        mistakes={
            "That is bentazone over glyphosate. Turn it over.": lambda: (
                1 / _potency("top", "bottom")
            ),
            "That fit gives each herbicide its own plateaus. Share top and bottom.": _potency,
            "That fit shares the steepness too. For now, share only top and bottom.": (
                lambda: _potency("top", "bottom", "hill")
            ),
        },
        hints=[
            "Fit both herbicides in one call to cl.fit_curve, as the lesson did for puromycin.",
            'Use by=herbicide and shared=["top", "bottom"].',
            'Read the estimate from fit.ratio("ec50", "glyphosate", "bentazone").',
        ],
        remark="Bentazone is the stronger. Now find out how far to trust that number.",
    ),
]
