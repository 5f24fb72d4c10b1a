"""The numbers to report: parameters, the typical value, contrasts and unknowns."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from course_lib.api import Fit
from course_lib.errors import DataError
from course_lib.fitting import FAMILIES
from course_lib.plots.points import limited, paired, sizes, split
from course_lib.waiting import progress

NUMBERS = ["estimate", "lower", "upper"]
ROUNDING_ERROR = 1e-12  # of the interval's width
_TYPICAL = {"binomial": "p", "student_t": "centre", "lognormal": "geometric mean"}


def typical_value(fit: Fit) -> str:
    """The quantity that stands for a distribution in a figure."""
    if limited(fit.data) and fit.definition["support"] != "real":
        return "median"  # the mean would rest on a tail that nobody saw
    return _TYPICAL.get(fit.model, "mean")


def estimates(fit: Fit, control: str, unknowns: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each quantity in each condition, each contrast with the control, each unknown."""
    own, definition = fit.confint().assign(estimate=fit.params), fit.definition
    names = own.index.str.partition("[").get_level_values(0)
    tables = {name: own[names == name] for name in definition["parameters"]}
    if "x" in fit.data:  # the noise's own parameter comes last, unless it is an SD
        noisy = fit.noise != "normal" and len(FAMILIES[fit.noise].parameters) > 1
        compared = list(tables)[: len(tables) - noisy]
    elif (typical := typical_value(fit)) == "geometric mean":
        # Between paired replicates that differ several-fold, only the ratio is well defined.
        compared = [] if paired(fit.data) else ["mean"]
    else:
        compared = [typical]
    tables |= {name: fit.derive(name) for name in compared if name not in tables}

    rows = [_each(fit, name, table) for name, table in tables.items()]
    with progress("Comparing conditions", len(compared)) as done:
        for name in compared:
            rows += _contrasts(fit, name, tables[name], control)
            done(1)
    if "x" not in fit.data and typical == "geometric mean":
        logs = [_each(fit, "meanlog", tables["meanlog"]).assign(quantity=typical)]
        logs += _contrasts(fit, "meanlog", tables["meanlog"], control)
        rows += [row.assign(**np.exp(row[NUMBERS])) for row in logs]
    if unknowns is not None:
        rows += _read_off(fit, unknowns)
    results = pd.concat(rows, ignore_index=True)
    columns = results.filter(["quantity", "condition", *NUMBERS, "method", "note"])
    return columns.fillna({"note": ""})


def _each(fit: Fit, name: str, table: pd.DataFrame) -> pd.DataFrame:
    if len(table) < len(fit.conditions):
        common = "fixed" if name in fit.definition["fixed"] else "shared"
        return table.assign(quantity=name, condition=f"all ({common})")
    return table.assign(quantity=name, condition=fit.conditions or "")


def _contrasts(fit: Fit, name: str, table: pd.DataFrame, control: str) -> Iterator[pd.DataFrame]:
    """Each condition's difference from the control, and its ratio to it."""
    if len(table) < 2:
        return
    table = table.set_axis(list(fit.conditions))
    for level in (level for level in fit.conditions if level != control):
        minus, over = f"{level} - {control}", f"{level} / {control}"
        with suppress(DataError):  # the model holds them equal, or the result is 0 / 0
            row = fit.difference(name, level, control)
            if name == "meanlog" and "x" not in fit.data:
                yield row.assign(quantity="geometric mean ratio", condition=over)
                continue
            yield row.assign(quantity=f"{name} difference", condition=minus)
            # A fold change means nothing unless its denominator is clear of zero.
            if table["lower"][control] > 0 and table["estimate"][level] >= 0:
                row = fit.ratio(name, level, control)
                yield row.assign(quantity=f"{name} ratio", condition=over)


def _read_off(fit: Fit, unknowns: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The x of each sample, from the mean of its readings on its own condition's curve."""
    logs, usual = fit.noise == "lognormal", np.median(sizes(fit.data))
    if logs and (unknowns["y"] <= 0).any():
        raise DataError("An unknown has a reading of 0 or less, which lognormal noise cannot give.")
    for level, part in split(unknowns).items():
        part = part.assign(y=np.log(part["y"]) if logs else part["y"], size=sizes(part))
        totals = part.groupby("sample", sort=False)[["y", "size"]].sum()
        means = (np.exp if logs else pd.Series)(totals["y"] / totals["size"])
        readings = (totals["size"] / usual).clip(lower=1)  # of the standards' usual size
        found = [fit.inverse(y, n, condition=level or None) for n, y in means.groupby(readings)]
        table = pd.concat(found).loc[means.index].assign(method="inverse prediction")
        names = [f"{sample} in {level}" if level else sample for sample in table.index]
        yield table.assign(quantity=fit.titles["x"], condition=names)


def _digits(results: pd.DataFrame) -> pd.DataFrame:
    """The numbers as text, to the second digit of the way from an estimate to its nearer limit."""
    rows = []
    for estimate, lower, upper in results[NUMBERS].to_numpy().tolist():
        gaps = [gap for gap in (estimate - lower, upper - estimate) if 0 < gap < np.inf]
        rows.append([_text(v, min(gaps, default=abs(v))) for v in (estimate, lower, upper)])
    return pd.DataFrame(rows, results.index, NUMBERS)


def _text(value: float, gap: float) -> str:
    """Three digits are always kept, so that a small limit is not shown as zero."""
    if abs(value) < ROUNDING_ERROR * gap:
        return "0"
    if not np.isfinite(value) or value == 0:
        return f"{value:zg}"
    size = int(np.floor(np.log10(abs(value))))
    digits = int(np.clip(size - np.floor(np.log10(gap)) + 2, 3, 12))
    text = f"{value:.{digits - 1}e}"
    return f"{float(text):.{max(digits - 1 - size, 0)}f}" if -5 < size < max(7, digits) else text


def rounded(results: pd.DataFrame) -> pd.DataFrame:
    """The results with only the digits that mean something."""
    return results.assign(**_digits(results).astype(float))


def as_text(results: pd.DataFrame) -> pd.DataFrame:
    """The results for reading, with a row name that includes the condition."""
    text = _digits(results).replace("nan", "none")
    ends = text.replace(["inf", "-inf"], "no limit")
    both = {"no limit to no limit": "no limits", "none to none": "none"}
    shown = {"estimate": text["estimate"], "95% interval": ends["lower"] + " to " + ends["upper"]}
    names = results["quantity"] + (": " + results["condition"]).replace(": ", "")
    table = pd.DataFrame(shown).replace(both).join(results.filter(["method", "note"]))
    return table.set_axis(list(names))
