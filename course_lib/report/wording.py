"""The methods paragraph and the figure's caption, put together from what was done."""

import platform
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from course_lib.api import Fit
from course_lib.errors import listed
from course_lib.plots.diagnostics import MOST_POINTS
from course_lib.report.candidates import formula


def methods(report: Any, versions: bool) -> str:
    parts = [_data(report), _model(report), _choice(report), [report.verdict], _intervals(report)]
    software = ["Python", "NumPy", "SciPy", "pandas", "likelihood-course"]
    if versions:
        numbers = [platform.python_version(), *map(version, software[1:])]
        software = [f"{name} {number}" for name, number in zip(software, numbers, strict=True)]
    return " ".join([*sum(parts, []), f"The analysis used {listed(software)}."])


def paired(data: pd.DataFrame) -> bool:
    """Whether any replicate has rows in more than one condition."""
    if "condition" not in data or "replicate" not in data:
        return False
    return bool(data.groupby("replicate", observed=True)["condition"].nunique().max() > 1)


def replicates(data: pd.DataFrame, titles: dict[str, str]) -> str:
    """What was taken to be independent."""
    if "replicate" not in data:
        return "Every row was treated as an independent observation."
    count = data["replicate"].nunique()
    text = f"The independent replicates were the {count} values of {titles['groups']}"
    if "condition" not in data:
        return f"{text}."
    if not paired(data):
        return f"{text}, each in a single condition."
    return f"{text}; rows with the same value were treated as paired across conditions."


def _data(report: Any) -> list[str]:
    data, titles = report.data, report.titles
    against = f" against {titles['x']} (x)" if "x" in titles else ""
    said = [f"We analysed n = {len(data)} values of {titles['y']} (y){against}."]
    if "condition" in data:
        sizes = data["condition"].value_counts(sort=False).items()
        said += [f"The conditions were {listed((f'{c} (n = {n})' for c, n in sizes), 50)}."]
    if lost := len(report.table) - len(data):
        said += [f"We left out {lost} of the table's {len(report.table)} rows for a missing value."]
    else:
        said += ["No row of the table was left out."]
    if "trials" in data:
        said += [f"The values count successes, out of {data['trials'].sum():.0f} trials."]
    if "censored" in data:
        said += [
            f"Right-censored values ({data['censored'].sum()} of {len(data)}) entered the "
            "likelihood as the probability of exceeding the recorded value."
        ]
    return [*said, replicates(data, titles)]


def _model(report: Any) -> list[str]:
    fit, data = report.fit, report.data
    if "x" not in data:
        how = "maximum likelihood"
    elif "sigma" in data:
        how = "least squares, weighted by the given standard deviation of each y, taken as known"
    else:
        how = "unweighted least squares on the scale of y"
        if not report.results["method"].str.contains("robust").any():
            how += ", with one noise SD for all rows"
    said = [f"We fitted the {_name(fit)} ({formula(fit, report.models[report.chosen])}) by {how}."]
    if shared := sorted(fit.definition["shared"]):
        said += [f"The conditions shared {listed(shared, 50)}; any other parameter was separate."]
    elif len(fit.conditions) > 1:
        said += ["Each condition had its own parameters."]
    return said


def _name(fit: Fit) -> str:
    name = fit.model.replace("_", " ").replace("michaelis menten", "Michaelis-Menten")
    name = name.replace("weibull", "Weibull").replace("poisson", "Poisson")
    return f"{name} {'model' if 'x' in fit.data else 'distribution'}"


def _choice(report: Any) -> list[str]:
    gaps = report.ranking["dAICc"]
    ranked = listed((f"{_name(report.fits[name])} {gap:.1f}" for name, gap in gaps.items()), 50)
    if len(gaps) == 1:
        said = ["No other model was fitted."]
    elif report.too_few_to_rank or np.isinf(report.ranking["AICc"]).all():
        by = "the analyst" if report.use else "default" if report.too_few_to_rank else "AIC"
        tried = listed(map(_name, report.fits.values()), 50)
        said = [f"The model was chosen by {by} from the {tried}, with too few values for AICc."]
    else:
        by = "by the analyst" if report.use else "for having the lowest AICc"
        said = [
            f"The model was chosen {by} from {len(gaps)} candidates (AICc above the lowest: "
            f"{ranked.replace(' inf', ' undefined')})."
        ]
    if len(gaps) > 1 and "replicate" in report.data:
        said += ["The ranking counts rows as independent, and so overstates the evidence."]
    if report.skipped:
        said += [f"We could not fit {listed(report.skipped, 50).replace('_', ' ')} to these data."]
    return said


def _intervals(report: Any) -> list[str]:
    by_method = report.results.groupby("method", sort=False)["quantity"].unique()
    each = "; ".join(f"{method} for {listed(names, 50)}" for method, names in by_method.items())
    said = [f"The 95% confidence intervals were found as follows: {each}."]
    spread_fitted = "x" in report.data or len(report.fit.definition["parameters"]) > 1
    if "profile" in each and spread_fitted and "sigma" not in report.data:
        said += ["Profile cut-offs were based on Student's t."]
    if len(report.fits) > 1 and (report.use or not report.too_few_to_rank):
        said += ["The intervals do not allow for the choice of model."]
    if report.results["quantity"].str.endswith((" difference", "geometric mean ratio")).sum() > 1:
        said += ["No adjustment was made for multiple comparisons."]
    return said


def caption(fit: Fit) -> str:
    data, titles = fit.data, fit.titles
    if "x" in fit.data:
        text = f"Points: data. Line: the fitted {_name(fit)}. Band: its pointwise 95% CI."
        sizes = data["condition"].value_counts() if fit.conditions else np.array([fit.n])
        if "sigma" in data and sizes.min() <= 200:
            text += " Error bars: the given standard deviations."
        if sizes.max() > MOST_POINTS:
            text += f" About {MOST_POINTS} points a condition are drawn; all were fitted."
    elif "censored" in data:
        text = f"Steps: Kaplan-Meier estimate. Smooth line: the fitted {_name(fit)}."
    elif "condition" in data:
        text = f"Solid steps: cumulative fraction of the data. Dashed: the fitted {_name(fit)}."
    else:
        text = f"Shaded: histogram of the data. Line: the fitted {_name(fit)}."
    against = f" against {titles['x']}" if "x" in titles else ""
    return f"{titles['y']}{against}, n = {len(data)}. {text}"
