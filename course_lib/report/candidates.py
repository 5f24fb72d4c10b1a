"""The models that suit each kind of question, and how to state each in a paper."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from course_lib.api import Fit, fit_curve, fit_distribution
from course_lib.errors import DataError, chosen
from course_lib.fitting import CURVES

Model = str | Callable[..., Any]

# For each question: its usual candidates, and the optional columns that belong to it.
QUESTIONS = {
    "measurements": (["normal", "lognormal", "gamma", "weibull", "exponential"], ["censored"]),
    "counts": (["poisson", "negative_binomial"], ["trials"]),
    "curve": (list(CURVES), ["x", "sigma"]),
}


def named_models(question: str, models: Any, has_trials: bool) -> dict[str, Model]:
    """The candidates by name: those asked for, or else the usual ones for the question."""
    usual = ["binomial"] if has_trials else QUESTIONS[question][0]
    named: dict[str, Model] = {}
    for model in [models] if isinstance(models, str) or callable(models) else models or usual:
        if not callable(model):
            name = chosen(model, {name: name for name in usual}, f"model for these {question}")
            named[name] = name
        elif question != "curve":
            raise DataError(
                'A function of your own needs question="curve". For a distribution of your own, '
                "use cl.fit_likelihood."
            )
        else:
            name = getattr(model, "__name__", "<lambda>")
            if name == "<lambda>" or name in named or name in usual:
                raise DataError("Write each model with def, and give it a name that no other has.")
            named[name] = model
    return named


def fit_model(model: Model, columns: dict[str, Any], shared: Any) -> Fit:
    """Fit one candidate. `columns` holds y, and the other arguments under their own names."""
    if "x" in columns:
        return fit_curve(model, **columns, shared=shared)
    others = {role: column for role, column in columns.items() if role != "y"}
    return fit_distribution(str(model), columns["y"], **others, shared=shared)


def typical_value(fit: Fit) -> str:
    """The quantity by which to compare a distribution between conditions."""
    if fit.model == "binomial":
        return "p"
    # With censoring, a skewed distribution's mean would rest on a tail that nobody saw.
    return "median" if "censored" in fit.data and fit.model != "normal" else "mean"


def formula(fit: Fit, model: Model) -> str:
    """A model in symbols. A learner's is read from its code, so that the two cannot disagree."""
    if isinstance(model, str):
        return "y = " * ("x" in fit.data) + fit.definition["formula"]
    try:
        definition: Any = ast.parse(textwrap.dedent(inspect.getsource(model))).body[0]
    except (OSError, TypeError):
        return "[write its formula here]"
    steps = definition.body[ast.get_docstring(definition) is not None :]
    text = "; ".join(" ".join(ast.unparse(step).split()) for step in steps)
    return text.replace("return ", "y = ").replace(" ** ", "^").replace("np.", "")
