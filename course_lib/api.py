"""The four calls that fit a model, and the `Fit` that they return.

They stand above `fitting` and `plots`, so that a fit can draw itself and fitting needs no plotting.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import fitting
from course_lib.fitting import observe


class Fit(fitting.Result):
    """A fitted model. Display it to see the estimates, their intervals and the notes.

    Attributes
    ----------
    params, se : Series
        The estimates and their standard errors. An SE that does not exist is infinite.
    cov : DataFrame
        The covariance of the estimates.
    n, k : int
        The numbers of observations and of fitted parameters.
    loglik, aic, aicc, bic : float
        The maximised log-likelihood, with every constant kept, and the criteria built on it.
    notes : list of str
        What was left out, and what these data cannot tell.
    fitted, residuals, leverage : Series
        Of a curve, for each row: the curve, y minus the curve, and the row's pull on its own fit.
    residual_sd, r_squared : float
        Of a curve: the SD of the residuals, and the share of the variance of y that the curve
        accounts for, which is no test of fit.
    """

    def plot(self) -> Any:
        """Draw the data, the fit and the diagnostics that suit it."""
        from course_lib.plots.diagnostics import plot_fit  # Matplotlib loads only when needed

        return plot_fit(self)


def _for_learners(function: Callable[..., Fit]) -> Callable[..., Fit]:
    """Keep the type hints out of Shift-Tab, and NumPy's warnings about the search out of sight."""
    function.__annotations__ = {}
    return np.errstate(all="ignore")(function)


@_for_learners
def fit_distribution(
    name: str,
    values: Any,
    censored: Any = None,
    trials: Any = None,
    groups: Any = None,
    by: Any = None,
    shared: Any = None,
    exposure: Any = None,
    fixed: Any = None,
    below: Any = None,
) -> Fit:
    """Fit a distribution by maximum likelihood.

    Parameters
    ----------
    name : str
        "binomial" (p), "poisson" (mean), "negative_binomial" (mean, size), "exponential" (rate),
        "normal" (mean, sd), "lognormal" (meanlog, sdlog), "student_t" (centre, scale), "gamma"
        (shape, rate) or "weibull" (shape, scale).
    values : column of numbers
        Rows with a missing value are left out, and a note says so.
    censored, below : column of True and False, optional
        True where the value is only a bound: `censored` if the event had not yet happened when
        watching stopped, and `below` if the value is a detection limit that was not reached.
    trials : number or column, optional
        For the binomial: how many trials each count is out of.
    exposure : number or column, optional
        For other counts: the volume, area or library size. The mean is then for one unit of it.
    groups : column of labels, optional
        Each row's true replicate (dish, litter, day). Rows with one label are one replicate, even
        in different conditions.
    by : column of labels, optional
        Each row's condition. Every condition gets its own parameters, such as "rate[mutant]".
    shared : list of str, optional
        With `by`: the parameters that are the same in all conditions.
    fixed : dict, optional
        Parameters to hold at known values, such as `{"shape": 3}`. AIC does not count them.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.fit_distribution("poisson", [2, 1, 3, 2, 2])
    Fit of poisson: n = 5, K = 1, log-likelihood = -6.94, AIC = 15.88
         estimate      SE     95% interval           method
    mean    2.000  0.6325  0.9591 to 3.678  exact (Garwood)
    """
    columns = {"trials": trials, "exposure": exposure, "censored": censored, "below": below}
    data = observe(values, "values", groups=groups, by=by, **columns)
    return Fit(fitting.distribution_model(name, data, fixed, shared), data)


@_for_learners
def fit_likelihood(
    log_density: Any,
    values: Any,
    start: Any,
    bounds: Any = None,
    groups: Any = None,
    by: Any = None,
    shared: Any = None,
    fixed: Any = None,
) -> Fit:
    """Fit a model of your own by maximum likelihood.

    Parameters
    ----------
    log_density : function
        `log_density(values, a, b, ...)` returns the log-density (or log-probability) of each
        value. Keep every constant in it, or its AIC cannot be compared with another model's.
    values : column of numbers
    start : dict
        A rough value for each parameter.
    bounds : dict, optional
        `(lower, upper)` for any parameter, with None for no limit.
    groups, by, shared, fixed : optional
        As in `fit_distribution`.

    Examples
    --------
    >>> import numpy as np, course_lib as cl
    >>> def after_dead_time(t, rate):  # events shorter than 2 s are never seen
    ...     return np.log(rate) - rate * (t - 2)
    >>> fit = cl.fit_likelihood(after_dead_time, [3, 4, 9, 8], {"rate": 1})
    >>> round(float(fit.params["rate"]), 4)
    0.25
    """
    data = observe(values, "values", groups=groups, by=by)
    model = fitting.likelihood_model(log_density, data, start, bounds, fixed, shared)
    return Fit(model, data)


@_for_learners
def fit_line(
    x: Any,
    y: Any,
    sigma: Any = None,
    groups: Any = None,
    by: Any = None,
    shared: Any = None,
    **options: Any,
) -> Fit:
    """Fit y = intercept + slope * x: by least squares, unless you name another `noise`.

    It takes the options of `fit_curve`: `noise`, `trials`, `exposure`, `fixed`, `below` and so on.

    Examples
    --------
    >>> import course_lib as cl
    >>> cl.fit_line([1, 2, 3, 4, 5], [2.1, 3.9, 6.2, 7.8, 10.0]).params.round(2).to_dict()
    {'intercept': 0.09, 'slope': 1.97}
    """
    return fit_curve("line", x, y, sigma=sigma, groups=groups, by=by, shared=shared, **options)


@_for_learners
def fit_curve(
    model: Any,
    x: Any,
    y: Any,
    start: Any = None,
    bounds: Any = None,
    sigma: Any = None,
    groups: Any = None,
    by: Any = None,
    shared: Any = None,
    noise: str = "normal",
    trials: Any = None,
    exposure: Any = None,
    fixed: Any = None,
    below: Any = None,
    censored: Any = None,
) -> Fit:
    """Fit a curve and the noise around it, searching widely for the best fit.

    Parameters
    ----------
    model : function or str
        `model(x, a, b, ...)`, or the name of a built-in:

        - "power_law": a * x**exponent
        - "michaelis_menten": Vmax * x / (Km + x)
        - "dose_response": bottom + (top - bottom) / (1 + (ec50 / x)**hill)
        - "exponential_decay": baseline + amplitude * exp(-rate * x)
        - "logistic_growth": capacity / (1 + exp(-rate * (x - midpoint)))
    x, y : columns of numbers
        Rows with a missing value are left out, and a note says so.
    start : dict, optional
        A rough value for any of the parameters. An argument's default serves as its start too:
        it is still fitted.
    bounds : dict, optional
        `(lower, upper)` for any parameter, with None for no limit.
    sigma : number or column, optional
        The known standard deviation of each y. Without it, the noise is estimated from the
        residuals and counts as a parameter in AIC.
    noise : str
        - "normal": the curve is the mean, and the fit is least squares
        - "lognormal": the curve is the median, and the noise is in proportion to y
        - "student_t": as normal, but a bad well does little harm
        - "poisson", "negative_binomial": the curve is the mean count for one unit of `exposure`
        - "binomial": the curve is a probability, and y counts successes out of `trials`
    groups : column of labels, optional
        Each row's true replicate. If each has a whole curve, each is fitted and they are averaged.
    by, shared : optional
        Conditions that share nothing are separate fits, each with its own noise. If they share any
        parameter, they share the size of the noise too.
    trials, exposure, fixed, below, censored : optional
        As in `fit_distribution`.

    Examples
    --------
    >>> import course_lib as cl
    >>> x, y = [1, 2, 5, 10, 20, 50], [17, 28, 51, 66, 81, 90]
    >>> cl.fit_curve("michaelis_menten", x, y).params.round(1).to_dict()
    {'Vmax': 99.5, 'Km': 4.9}
    >>> dose, dead, plateaus = [1, 2, 4, 8, 16], [1, 4, 9, 13, 18], {"bottom": 0, "top": 1}
    >>> fit = cl.fit_curve("dose_response", dose, dead, noise="binomial", trials=20, fixed=plateaus)
    >>> round(float(fit.params["ec50"]), 1)
    4.8
    """
    columns = {"trials": trials, "exposure": exposure, "censored": censored, "below": below}
    data = observe(y, "y", x=x, sigma=sigma, groups=groups, by=by, **columns)
    return Fit(fitting.curve_model(model, noise, data, start, bounds, fixed, shared), data)
