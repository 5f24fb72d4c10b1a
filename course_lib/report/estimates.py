"""The numbers to report: parameters, the typical value, and contrasts between conditions."""

import numpy as np
import pandas as pd

from course_lib.api import Fit
from course_lib.fitting import rounded
from course_lib.report.candidates import typical_value


def estimates(fit: Fit, control: str) -> pd.DataFrame:
    """A row for each quantity in each condition, then each condition against the control."""
    own, definition = fit.confint().assign(estimate=fit.params), fit.definition
    levels, shared, curve = fit.conditions or ("",), definition["shared"], "x" in fit.data
    base = own.index.str.partition("[").get_level_values(0)
    tables = {name: own[base == name] for name in definition["parameters"]}
    compared = [name for name in tables if name not in shared]
    if not curve:
        name = typical_value(fit)
        # Between paired replicates that differ several-fold, only the ratio is well defined.
        paired = any(note.code == "paired" for note in fit.notes)
        if fit.model == "lognormal" and paired:
            name = ""
        elif name not in tables:
            tables[name] = fit.derive(name)
        compared = [name] if name and compared and name not in shared else []

    rows = []
    for name, table in tables.items():
        if name in shared:
            rows.append(table[:1].assign(quantity=name, condition="all (shared)"))
        else:
            rows.append(table.assign(quantity=name, condition=levels))
    for name in compared:
        positive = dict(zip(levels, tables[name]["lower"] > 0, strict=True))
        for level in (level for level in levels if level != control):
            difference = fit.difference(name, level, control)
            rows.append(
                difference.assign(quantity=f"{name} difference", condition=f"{level} - {control}")
            )
            # A fold change means nothing unless its denominator is clear of zero.
            if positive[control] and tables[name]["estimate"].iloc[levels.index(level)] >= 0:
                ratio = fit.ratio(name, level, control)
                rows.append(
                    ratio.assign(quantity=f"{name} ratio", condition=f"{level} / {control}")
                )
    if "meanlog" in tables and not curve and "median" not in compared:
        rows += _geometric_means(fit, tables["meanlog"], control)
    columns = ["quantity", "condition", "estimate", "lower", "upper", "method"]
    return pd.concat(rows, ignore_index=True)[columns]


def _geometric_means(fit: Fit, meanlog: pd.DataFrame, control: str) -> list[pd.DataFrame]:
    """A lognormal's meanlog, and its differences between conditions, with the log undone."""
    levels = fit.conditions or ("",)
    logs = [meanlog.assign(quantity="geometric mean", condition=levels)]
    if "meanlog" not in fit.definition["shared"]:
        logs += [
            fit.difference("meanlog", level, control).assign(
                quantity="geometric mean ratio", condition=f"{level} / {control}"
            )
            for level in levels
            if level != control
        ]
    return [log.assign(**np.exp(log[["estimate", "lower", "upper"]])) for log in logs]


def as_text(results: pd.DataFrame) -> pd.DataFrame:
    """The results rounded for reading, with a row name that includes the condition."""
    rows, names = [], []
    for quantity, condition, estimate, lower, upper, method in results.to_numpy():
        error = (upper - lower) / 4
        ends = ["no limit" if np.isinf(end) else rounded(end, error) for end in (lower, upper)]
        interval = "no limits" if set(ends) == {"no limit"} else " to ".join(ends)
        rows.append([rounded(estimate, error), interval, method])
        names.append(f"{quantity}: {condition}" if condition else quantity)
    return pd.DataFrame(rows, names, ["estimate", "95% interval", "method"])
