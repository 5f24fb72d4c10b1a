"""Checks for exercises 5, parts B and C: curves that level off or decay."""

from functools import cache, partial

import numpy as np
from scipy import optimize, stats

from course_lib import Fit, fit_curve, load
from course_lib.checks import Choice, Function, Number, Simulation

from .curves import michaelis_menten

_OD = 1.5


def _assays() -> list[tuple[np.ndarray, np.ndarray]]:
    """The lesson's enzyme, and synthetic assays in other units: two shuffled, one descending."""
    treated = load("puromycin").query("state == 'treated'")
    assays = [(treated["substrate_ppm"].to_numpy(), treated["rate_cpm_per_min"].to_numpy())]
    rng = np.random.default_rng(1)
    for vmax, km, highest in [(0.04, 350.0, 16), (9000.0, 2e-6, 256)]:
        x = rng.permutation(km * np.geomspace(1 / 8, highest, 14))
        assays.append((x, rng.normal(michaelis_menten(x, vmax, km), 0.02 * vmax)))
    dilutions = np.geomspace(64, 1 / 16, 11)
    return [*assays, (dilutions, michaelis_menten(dilutions, 5, 1))]


def _best(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return fit_curve("michaelis_menten", x, y).params.to_numpy()


def _is_near(start: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    ratios, allowed = start / _best(x, y), np.array([1.5, 3])
    return (ratios >= 1 / allowed) & (ratios <= allowed)


def _rss(km: float, x: np.ndarray, y: np.ndarray, vmax: float | None = None) -> float:
    shape = michaelis_menten(x, 1, km)
    height = shape @ y / (shape @ shape) if vmax is None else vmax
    return float(np.sum((y - height * shape) ** 2))


@cache
def _standard_curve() -> Fit:
    standards = load("dnase").query("run == 1")
    return fit_curve("michaelis_menten", standards["dnase_ng_per_ml"], standards["optical_density"])


@cache
def _unknown() -> np.ndarray:
    row = _standard_curve().derive(lambda Vmax, Km: Km * _OD / (Vmax - _OD))
    return row[["estimate", "lower", "upper"]].to_numpy()[0]


@cache
def _unknown_with_even_noise() -> np.ndarray:
    """Rewrite the curve with the unknown as a parameter, and use its usual SE."""
    standards = load("dnase").query("run == 1")
    x, y = standards["dnase_ng_per_ml"], standards["optical_density"]
    (_, at), covariance = optimize.curve_fit(
        lambda x, km, at: michaelis_menten(x, _OD * (km + at) / at, km), x, y, p0=[4, 8]
    )
    return np.array([at, *stats.t.interval(0.95, len(x) - 2, at, covariance[1, 1] ** 0.5)])


def _between(lower: float, upper: float) -> np.ndarray:
    """Sound methods put each limit between those that do and do not allow for uneven noise."""
    return _unknown() + [0, lower, upper] * (_unknown_with_even_noise() - _unknown())


def _from_prediction_band() -> list[float]:
    band = _standard_curve().predict(np.linspace(6, 11, 21))
    edges = ["fit", "prediction_upper", "prediction_lower"]
    return [np.interp(_OD, band[edge], band["x"]) for edge in edges]


def _relative_width(got: np.ndarray) -> float:
    """The width of an interval over the right one's, or nan if the estimate itself is wrong."""
    right = _unknown()
    return abs(got[2] - got[1]) / np.ptp(right) if abs(got[0] / right[0] - 1) < 0.01 else np.nan


@cache
def _effective_doses(odds: float = 9, lowest: float = 0) -> list[float]:
    pots = load("mustard").query(f"herbicide == 'glyphosate' and dose_g_per_ha >= {lowest}")
    best = fit_curve("dose_response", pots["dose_g_per_ha"], pots["dry_matter_g"]).params
    return [best["ec50"], best["ec50"] * odds ** (-1 / best["hill"])]


def _plasma() -> tuple[np.ndarray, np.ndarray]:
    first = load("indomethacin").query("subject == 1")
    return first["time_h"].to_numpy(), first["concentration_ug_per_ml"].to_numpy()


@cache
def _single_rate() -> float:
    """The rate, per hour, of one decay fitted on the raw scale."""
    return optimize.curve_fit(lambda t, a, k: a * np.exp(-k * t), *_plasma(), p0=[2, 1])[0][1]


def _single_rate_from_logs(last: int = 11) -> float:
    hours, drug = _plasma()
    return -np.polyfit(hours[-last:], np.log(drug[-last:]), 1)[0]


@cache
def _two_rates(on_logs: bool = True) -> np.ndarray:
    """The slow and the fast rate, per hour."""
    hours, drug = _plasma()
    scale = np.log if on_logs else np.positive

    def curve(t: np.ndarray, a: float, slow: float, b: float, fast: float) -> np.ndarray:
        return scale(a * np.exp(-slow * t) + b * np.exp(-fast * t))

    return optimize.curve_fit(curve, hours, scale(drug), p0=[0.2, 0.2, 2, 2])[0][1::2]


EXERCISES = [
    Simulation(
        "michaelis_menten_start",
        inputs=_assays,
        symptoms={
            "Return two numbers: Vmax, then Km.": lambda start, x, y: start.shape != (2,),
            "The two values are in the wrong order. Vmax comes first.": (
                lambda start, x, y: _is_near(start[::-1], x, y).all()
            ),
            "Vmax is too far from the plateau. Read it from the rates, which come in any order.": (
                lambda start, x, y: not _is_near(start, x, y)[0]
            ),
            "Km is too far out. It is a concentration: the one where the rate is half of Vmax. "
            "The rows may come in any order.": lambda start, x, y: not _is_near(start, x, y)[1],
        },
        remark="A start that is read from the data follows their units.",
        hints=[
            "Section 4 of the lesson reads both values off a plot. Do the same with arrays.",
            "Take the largest rate as Vmax. Which row's rate is nearest to half of that?",
            "np.argmin(np.abs(rate - Vmax / 2)) is that row. Return its substrate as Km.",
        ],
    ),
    Function(
        "km_profile_rss",
        expected=_rss,
        inputs=lambda: (
            [(km, *_assays()[0]) for km in (0.03, 0.064, 0.2)] + [(900.0, *_assays()[1])]
        ),
        mistakes={
            "Vmax is held at its overall estimate. A profile refits it for each Km.": (
                lambda km, x, y: _rss(km, x, y, vmax=_best(x, y)[0])
            ),
            "The largest rate is only a start. Find the Vmax that fits best with this Km.": (
                lambda km, x, y: _rss(km, x, y, vmax=y.max())
            ),
            "Km was refitted too, so every answer is the overall minimum. Hold Km fixed.": (
                lambda km, x, y: _rss(_best(x, y)[1], x, y)
            ),
            "That is the mean of the squared residuals. The RSS is their sum.": (
                lambda km, x, y: _rss(km, x, y) / len(x)
            ),
        },
        remark="Holding Vmax fixed would have made the valley, and the interval, too narrow.",
        hints=[
            "With Km fixed, the curve is Vmax times shape = substrate / (Km + substrate).",
            "Fit Vmax alone: with curve_fit, as in section 5 of the lesson, or by a formula.",
            "Vmax = np.sum(shape * rate) / np.sum(shape**2). Then sum (rate - Vmax * shape)**2.",
        ],
    ),
    Number(
        "dnase_unknown",
        expected=_unknown,
        parts=("estimate", "lower", "upper"),
        alternatives=[partial(_between, a, b) for a in (0, 0.5, 1) for b in (0, 0.5, 1)],
        rtol=(0.005, 0.012, 0.012),
        mistakes={
            "That is the OD at a concentration of 1.5. Solve the curve the other way round.": (
                lambda: _standard_curve().predict([_OD])[["fit", "lower", "upper"]].to_numpy()
            ),
            "That inverts the prediction band, which is right for one noisy reading. Here, treat "
            "1.5 as exact and allow only for the curve.": _from_prediction_band,
        },
        symptoms={
            "The estimate is right, but the interval is too wide. Did you combine the limits of "
            "Vmax and Km by hand? Their errors are correlated, so use derive.": (
                lambda got: _relative_width(got) > 1
            ),
            "The estimate is right, but the interval is too narrow. Is it a 95% interval, with "
            "both parameters free to vary?": lambda got: _relative_width(got) < 1,
        },
        remark="About 8 ng/ml. An OD nearer the plateau would give a far wider interval.",
        hints=[
            "Multiply out y = Vmax * x / (Km + x), and collect the terms in x.",
            "x = Km * y / (Vmax - y). With y = 1.5, that is a derived quantity (section 5).",
            'Fit with cl.fit_curve("michaelis_menten", dnase, density), then read the row that '
            "fit.derive(lambda Vmax, Km: Km * 1.5 / (Vmax - 1.5)) returns.",
        ],
    ),
    Choice(
        "next_enzyme_experiment",
        answer="b",
        reasons={
            "a": "That sharpens the slope, Vmax / Km, but the curve hardly bends at these doses, "
            "so it says little more about Km.",
            "b": "Km is somewhere above the pilot's range, and a wide series can find the bend.",
            "c": "The interval says that the estimate could be far too low, and one concentration "
            "cannot show you that you have reached the plateau.",
            "d": "Those doses all lie below the interval for Km, where the curve is nearly "
            "straight. They would measure Vmax / Km again.",
        },
        hints=[
            "Read the interval for Km, and compare it with the highest concentration tried.",
            "Try the highest-dose explorer in section 5 of the lesson.",
        ],
    ),
    Number(
        "glyphosate_ec90",
        expected=_effective_doses,
        parts=("EC50", "EC90"),
        mistakes={
            "The second is the EC10. The response falls, so 90% of the effect needs a higher dose "
            "than the EC50.": lambda: _effective_doses(odds=1 / 9),
            "That fit leaves out the controls. Keep the zero doses: they fix the top.": (
                lambda: _effective_doses(lowest=1)
            ),
            "The EC90 is not in proportion to the EC50. It depends on the Hill slope too.": (
                lambda: np.multiply(_effective_doses()[0], [1, 90 / 50])
            ),
        },
        symptoms={
            "The curve never falls that low. The EC90 is 90% of the way from the top to the "
            "bottom, and not to zero.": lambda got: np.isfinite(got[0]) and np.isnan(got[1]),
        },
        remark="It takes more than twice the EC50 to get 90% of the effect.",
        hints=[
            'Fit with cl.fit_curve("dose_response", dose, dry_matter), and read .params.',
            "Section 6 solves the curve for the dose. At the EC90 a falling curve is 10% of the "
            "way up from bottom to top.",
            "The EC90 is ec50 * (0.1 / 0.9) ** (1 / hill).",
        ],
    ),
    Number(
        "stuck_decay",
        expected=lambda: 3600 * np.log(2) / _single_rate(),
        mistakes={
            "The rate is still 1, its default start. Give curve_fit a p0 that suits seconds.": (
                lambda: np.log(2)
            ),
            "That is in hours. Give it in seconds.": lambda: np.log(2) / _single_rate(),
            "That is 1 / rate. The half-life is log(2) / rate.": lambda: 3600 / _single_rate(),
            "That comes from a line through the logs. Keep the raw scale for now.": (
                lambda: 3600 * np.log(2) / _single_rate_from_logs()
            ),
        },
        remark="About half an hour. Estimates equal to the start show that a search never moved.",
        hints=[
            "Both estimates are exactly 1. Where does curve_fit start when you give it no p0?",
            "Plot drug against seconds. The rate is roughly 1 over the time taken to halve.",
            "Pass p0=[2, 1 / 2000], then take np.log(2) / rate.",
        ],
    ),
    Number(
        "terminal_half_life",
        expected=lambda: np.log(2) / _two_rates()[0],
        mistakes={
            "That is the raw fit, which the early, high values dominate. Take logs of both the "
            "data and the curve.": lambda: np.log(2) / _two_rates(on_logs=False)[0],
            "That is the fast phase. The search can swap the names, so take the smaller rate.": (
                lambda: np.log(2) / _two_rates()[1]
            ),
            "That is 1 / rate. The half-life is log(2) / rate.": lambda: 1 / _two_rates()[0],
            "That is one line through all the logs, which is a single phase.": (
                lambda: np.log(2) / _single_rate_from_logs()
            ),
        },
        symptoms={
            "That is a line through the last few logs: a fair estimate, but it depends on where "
            "you cut. Fit both phases to all the points.": lambda got: any(
                abs(got * _single_rate_from_logs(last) / np.log(2) - 1) < 0.005
                for last in range(3, 8)
            ),
            "That is far too long. The function returns logs, so did you fit it to np.log(drug)?": (
                lambda got: got > 20
            ),
        },
        remark="About 4 hours: the drug lingers far longer than a single decay suggests.",
        hints=[
            "Multiplicative noise calls for a log fit: the log of the curve against np.log(drug).",
            "For a start, plot log concentration against time. The late points have slope -slow "
            "and intercept log B. The early ones fall about ten times faster.",
            'Try cl.fit_curve(log_two_phases, hours, np.log(drug), start={"A": 2, "fast": 2, '
            '"B": 0.3, "slow": 0.2}), then divide np.log(2) by the smaller rate.',
        ],
    ),
]
