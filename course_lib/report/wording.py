"""The methods paragraph and the verdict on a fit, put together from what was done."""

import ast
import inspect
import platform
import textwrap
from importlib.metadata import version

import numpy as np
import pandas as pd

from course_lib.api import Fit
from course_lib.errors import listed
from course_lib.plots.points import paired, split
from course_lib.report.candidates import Candidates, Model
from course_lib.report.columns import MEANINGS, Inputs

MOST_ROWS_TO_SIMULATE = 5000
_PROPER = {"michaelis_menten": "Michaelis-Menten", "weibull": "Weibull", "poisson": "Poisson"}
_PROPER["student_t"] = "Student's t (4 degrees of freedom)"


def _words(name: str) -> str:
    return _PROPER.get(name, name.replace("_", " "))


def model_name(fit: Fit) -> str:
    return f"{_words(fit.model)} {'model' if 'x' in fit.data else 'distribution'}"


def source(inputs: Inputs) -> list[str]:
    """Where the table came from, and which of the file's rows it lacks."""
    if not inputs.origin:
        return []
    said, rows = [f"The data were read from {inputs.origin}."], np.array(inputs.source["left_out"])
    if len(rows):
        runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
        spans = listed((f"{run[0]}" + f" to {run[-1]}" * (len(run) > 1) for run in runs), 50)
        said += [f"Left out on reading: {'rows' if len(rows) > 1 else 'row'} {spans} of the file."]
    return said


def design(inputs: Inputs) -> list[str]:
    """What was taken to be only a limit, to be an unknown, and to be independent."""
    data, said = inputs.data, []
    for flag in (flag for flag in MEANINGS if flag in inputs.arguments):
        count = np.sum(data.get(flag, 0))
        side = "Right" if flag == "censored" else "Left"
        limits = f"{side}-censored values ({count} of {len(data)})"
        said += [f"{limits} were taken to mean that {MEANINGS[flag]}."]
    if inputs.unknowns is not None:
        said += [
            f"Another {len(inputs.unknowns)} readings had no x and were taken as unknowns: each "
            "sample's were averaged, and read off the curve."
        ]
    if "replicate" not in data:
        return [*said, "Every row was treated as an independent observation."]
    count = data["replicate"].nunique()
    text = f"The independent replicates were the {count} values of {inputs.titles['groups']}"
    if paired(data):
        text += "; rows with the same value were treated as paired across conditions"
    elif "condition" in data:
        text += ", each in a single condition"
    return [*said, f"{text}."]


def rows(inputs: Inputs) -> list[str]:
    data, titles, given = inputs.data, inputs.titles, len(inputs.arguments["y"])
    against = f" against {titles['x']} (x)" if "x" in titles else ""
    said = [f"We analysed n = {len(data)} values of {titles['y']} (y){against}."]
    if "condition" in data:
        sizes = (f"{level} (n = {len(part)})" for level, part in split(data).items())
        said += [f"The conditions were {listed(sizes, 20)}."]
    if lost := given - len(data):
        said += [f"We left out {lost} of the table's {given} rows for a missing value."]
    if "trials" in data:
        said += [f"The values count successes, out of {data['trials'].sum():.0f} trials."]
    if "exposure" in data:
        said += [f"The counts were modelled as rates, with {titles['exposure']} as the exposure."]
    return said


def model(fit: Fit, given: Model) -> list[str]:
    codes, definition, curve = {note.code for note in fit.notes}, fit.definition, "x" in fit.data
    how = "maximum likelihood"
    if "sigma" in fit.data:
        how = "least squares, weighted by the given standard deviation of each y"
        how += ", taken as known" * ("sigma_noisy" not in codes)
    elif curve and fit.noise == "normal" and not codes & set(MEANINGS):
        how = "unweighted least squares on the scale of y"
    elif curve:
        how += f", with {_words(fit.noise)} noise"
    formula = "y = " * curve + definition["formula"] if isinstance(given, str) else _formula(given)
    said = [f"We fitted the {model_name(fit)} ({formula}) by {how}."]
    if held := [f"{name} at {fit.params[name]:g}" for name in definition["fixed"]]:
        said += [f"We held {listed(held, 50)}."]
    if shared := definition["shared"]:
        if curve and fit.noise == "normal" and "sigma" not in fit.data:
            shared = [*shared, "the SD of the noise"]
        said += [f"The conditions shared {listed(shared, 50)}; any other parameter was separate."]
    elif len(fit.conditions) > 1:
        said += ["Each condition was fitted separately."]
    if "averaged" in codes:
        said += [
            "Each replicate was fitted alone, and their estimates were averaged, as logs for "
            "parameters that are scales."
        ]
    return said + ["One curve was fitted to all the replicates together."] * ("pooled" in codes)


def _formula(function: Model) -> str:
    """A learner's curve in symbols, read from its code so that the two cannot disagree."""
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]  # type: ignore[arg-type]
    except (OSError, TypeError):
        return "[write its formula here]"
    assert isinstance(definition, ast.FunctionDef)
    steps = definition.body[ast.get_docstring(definition) is not None :]
    text = "; ".join(" ".join(ast.unparse(step).split()) for step in steps)
    return text.replace("return ", "y = ").replace(" ** ", "^").replace("np.", "")


def choice(candidates: Candidates) -> list[str]:
    fits, ranking, why = candidates.fits, candidates.ranking, candidates.choice[1]
    if len(fits) == 1:
        said = ["No other model was fitted."]
    elif candidates.too_few_to_rank or np.isinf(ranking["AICc"]).all():
        said = [
            f"The model was chosen {why}, from the {listed(map(model_name, fits.values()), 50)}."
        ]
    else:
        gaps = listed(
            (f"{model_name(fits[n])} {gap:.1f}" for n, gap in ranking["dAICc"].items()), 50
        )
        said = [
            f"The model was chosen {why}, from {len(fits)} candidates (AICc above the lowest: "
            f"{gaps.replace(' inf', ' undefined')}). The intervals do not allow for that choice."
        ]
        if any("replicate" in fit.data for fit in fits.values()):
            said += ["The ranking counts rows as independent, and so overstates the evidence."]
    if candidates.skipped:
        said += [f"We could not fit {listed(map(_words, candidates.skipped), 50)} to these data."]
    return said


def verdict(fit: Fit) -> str:
    """The outcome of checking a fit by simulation, or why it was not checked."""
    if "replicate" in fit.data:
        return "Goodness of fit was not tested, as rows within a replicate are not independent."
    if fit.n > MOST_ROWS_TO_SIMULATE:
        return f"Goodness of fit was not tested, as there are over {MOST_ROWS_TO_SIMULATE} rows."
    if fit.n <= fit.k:
        return "Goodness of fit was not tested, as there are no more values than parameters."
    test = fit.goodness_of_fit(999, rng=1)
    found = "evidence of misfit" if test.p_value < 0.05 else "no evidence of misfit"
    widened = any(note.code in ("overdispersed", "widened") for note in fit.notes)
    return (
        f"A goodness-of-fit test ({test.measure}) against {len(test.simulated)} refitted "
        f"simulations found {found} (p = {test.p_value:.2g})."
    ) + " The intervals were widened to follow the scatter between rows." * widened


def intervals(fit: Fit, results: pd.DataFrame) -> list[str]:
    estimated = results[~results["quantity"].isin(fit.definition["fixed"])]
    by_method = estimated.groupby("method", sort=False)["quantity"].unique()
    each = "; ".join(f"{method} for {listed(names, 50)}" for method, names in by_method.items())
    said = [f"The 95% confidence intervals were found as follows: {each}."]
    if "profile" in each:
        said += ["Profile cut-offs used Student's t wherever the noise was judged from the data."]
    if results["quantity"].str.endswith((" difference", "geometric mean ratio")).sum() > 1:
        said += ["No adjustment was made for multiple comparisons."]
    return said


def software(versions: bool) -> str:
    names = ["Python", "NumPy", "SciPy", "pandas", "likelihood-course"]
    if versions:
        numbers = [platform.python_version(), *map(version, names[1:])]
        names = [f"{name} {number}" for name, number in zip(names, numbers, strict=True)]
    return f"The analysis used {listed(names)}."
