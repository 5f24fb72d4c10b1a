"""Refuse the values and options that a family cannot take, and say why."""

import numpy as np

from ..errors import DataError, listed
from .data import Data
from .families import FAMILIES, Family
from .parameters import Parameter

WHOLE = 1e-9  # 0.07 * 100 is not quite 7


def check_values(family: Family, data: Data) -> None:
    """Refuse the values and the options that this family cannot take."""
    y, given, needs = data.y, data.numbers, f"The {family.name} distribution needs"
    if family.takes == "trials" and "trials" not in given:
        raise DataError(
            f"{needs} trials: the number that each count is out of. For values that are 0 or 1, "
            "use trials=1."
        )
    for option in ("trials", "exposure"):
        if option in given and family.takes != option:
            takers = listed(name for name, other in FAMILIES.items() if other.takes == option)
            raise DataError(f"{option} is only for the {takers}, not the {family.name}.")
    if "sigma" in given:
        if family.name != "normal":
            raise DataError(f"sigma is the SD of normal noise, so it cannot go with {family.name}.")
        remedy = (
            "A sigma of zero claims a perfect measurement. If the others were normalised to that "
            "point, leave it out, or fit the raw values."
        )
        data.refuse(given["sigma"] <= 0, "zero or negative", remedy, "sigma")
    if family.support == "count":
        _check_counts(data, needs)
    elif family.support != "real":
        remedy = f"{needs} positive values. If a background was subtracted, try the normal."
        data.refuse(y < 0, "negative", remedy)
        remedy = (
            f"{needs} positive values. If these were too short or small to measure, enter the "
            "smallest value that you can measure, and mark their rows in below=."
        )
        impossible = (family.support == "positive") | given.get("below", False)
        data.refuse((y == 0) & impossible, "zero", remedy)


def _check_counts(data: Data, needs: str) -> None:
    y, given = data.y, data.numbers
    if "censored" in given or "below" in given:
        raise DataError("censored and below apply to continuous measurements, not to counts.")
    for counts in (y, given.get("trials", y)):
        np.copyto(counts, counts.round(), where=np.isclose(counts, counts.round(), WHOLE, 0))
    remedy = f"{needs} raw counts, not normalised values, means or percentages."
    data.refuse((y < 0) | (y % 1 != 0), "not a whole number of 0 or more", remedy)
    if (trials := given.get("trials")) is not None:
        fault = "not a whole number of 1 or more"
        data.refuse((trials < 1) | (trials % 1 != 0), fault, "Remove empty rows.", "trials")
        data.refuse(y > trials, "more than the number of trials", "Are the two columns swapped?")
    if (exposure := given.get("exposure")) is not None:
        remedy = "Give the volume, area or library size itself, not its log."
        data.refuse(exposure <= 0, "zero or negative", remedy, "exposure")


def check_scatter(
    family: Family, parameters: tuple[Parameter, ...], shared: bool, data: Data
) -> None:
    """Refuse the measurements for which the likelihood has no maximum."""
    alike, neither = [], np.zeros(data.n, bool)
    above, below = (data.numbers.get(flag, neither) for flag in ("censored", "below"))
    for rows, label in zip(data.design.rows, data.design.conditions or [None], strict=True):
        y, where = data.y[rows], "" if label is None else f" for {label}"
        if (above | below)[rows].all():
            bound = family.name == "exponential" and above[rows].all() and y.any()
            raise DataError(
                f"All {len(y)} values{where} are censored or below a limit. With none measured "
                "there is no best fit."
                + (f" The rate is below about 3 / total time = {3 / y.sum():.3g}." if bound else "")
            )
        if not y.any() and family.support != "real":
            raise DataError(f"All values{where} are zero, so the rate would be infinite.")
        if (
            any(p.spread and p.lower < p.upper for p in parameters)
            and y[~above[rows]].min() >= y[~below[rows]].max()
        ):
            alike.append(where)
    if alike and (not shared or len(alike) == len(data.design.rows)):
        raise DataError(
            f"The values{alike[0]} are identical, or there is only one, so their spread cannot be "
            "fitted. Check for a saturated detector or heavy rounding."
        )
