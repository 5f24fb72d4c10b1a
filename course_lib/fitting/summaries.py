"""What a fit and its bootstrap both offer: tables of quantities with their intervals."""

from abc import abstractmethod
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError
from .arrays import quietly
from .display import Displayed
from .quantities import Quantity, What, contrast, quantity
from .solution import Solution
from .wording import Interval


def checked_level(level: float) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise DataError(f"level must lie between 0 and 1, such as 0.95 for 95%, not {level!r}.")
    return level


class Summaries(Displayed):
    """A bootstrap's calls take a `method` after the `level`."""

    _solution: Solution

    @abstractmethod
    def _intervals_for(self, wanted: list[Quantity], level: float, method: Any) -> list[Interval]:
        """The interval of each quantity."""

    def confint(self, level: float = 0.95, method: Any = None) -> pd.DataFrame:
        """Confidence intervals: columns `lower`, `upper` and `method`, a row per parameter.

        A fit's are exact where possible, and otherwise from the profile likelihood or, with groups,
        from the scatter between them. A limit that the data do not set is infinite. A bootstrap's
        are by `method="bca"`, or by `method="percentile"`.

        Examples
        --------
        >>> import course_lib as cl
        >>> cl.fit_distribution("binomial", [5], trials=5).confint().round(3)
           lower  upper                   method
        p  0.478    1.0  exact (Clopper-Pearson)
        """
        return self._table(self._solution.parameters, level, method).iloc[:, 1:]

    def derive(
        self, function: What, name: str = "value", level: float = 0.95, method: Any = None
    ) -> pd.DataFrame:
        """The estimate and interval of a function of the parameters, a row per condition.

        Name the function's arguments after the parameters that it needs. For a distribution,
        "mean" or "median" will do in its place. `level` and `method` are as in `confint`.

        Examples
        --------
        >>> import course_lib as cl
        >>> fit = cl.fit_distribution("exponential", [12, 3, 40, 25, 7, 33])
        >>> fit.derive(lambda rate: 1 / rate, "mean").round(1)
              estimate  lower  upper               method
        mean      20.0   10.3   54.5  exact (chi-squared)
        """
        model, labels = self._solution.model, self._solution.data.design.conditions
        names = [f"{name}[{label}]" for label in labels] or [name]
        wanted = {text: quantity(model, c, function) for c, text in enumerate(names)}
        return self._table(wanted, level, method)

    def difference(
        self, what: What, first: Any, second: Any, level: float = 0.95, method: Any = None
    ) -> Any:
        """A parameter, or a function as in `derive`, in the first condition minus the second.

        `level` and `method` are as in `confint`.

        Examples
        --------
        >>> import course_lib as cl
        >>> fit = cl.fit_distribution("normal", [5, 7, 6, 1, 3, 2], by=list("aaabbb"))
        >>> fit.difference("mean", "a", "b").round(2)
                     estimate  lower  upper     method
        mean: a - b       4.0   1.73   6.27  t (Welch)
        """
        return self._table(self._contrast(what, first, "-", second), level, method)

    def ratio(
        self, what: What, first: Any, second: Any, level: float = 0.95, method: Any = None
    ) -> Any:
        """A parameter, or a function as in `derive`, in the first condition over the second.

        `level` and `method` are as in `confint`.

        Examples
        --------
        >>> import course_lib as cl
        >>> fit = cl.fit_distribution("poisson", [64, 32], by=["a", "b"])
        >>> fit.ratio("mean", "a", "b").round(2)
                     estimate  lower  upper              method
        mean: a / b       2.0   1.32   3.09  profile likelihood
        """
        return self._table(self._contrast(what, first, "/", second), level, method)

    def _contrast(self, what: What, a: object, sign: str, b: object) -> dict[str, Quantity]:
        model, name = self._solution.model, what if isinstance(what, str) else "value"
        first, second = (quantity(model, self._solution.data.design.find(c), what) for c in (a, b))
        if first.conditions == second.conditions or (model.shared | ~model.free)[first.uses].all():
            raise DataError(f"The fit has the same {name} in {a} and {b}, so it cannot differ.")
        return {f"{name}: {a} {sign} {b}": contrast(first, second, sign == "/")}

    @quietly
    def _table(self, wanted: dict, level: float = 0.95, method: Any = None) -> pd.DataFrame:
        values = [self._solution.value(one) for one in wanted.values()]
        if np.isnan(values).any() and wanted is not self._solution.parameters:
            raise DataError("That quantity is undefined at the estimates, as 0 / 0 or log(-1) is.")
        found = self._intervals_for(list(wanted.values()), checked_level(level), method)
        pairs = zip(values, found, strict=True)
        rows = [
            (value, *map(float, one.limits), one.method + one.allowance) for value, one in pairs
        ]
        return pd.DataFrame(rows, list(wanted), ["estimate", "lower", "upper", "method"])
