"""Keep a notebook from showing and saving its last analysis after new settings have failed.

When `report = cl.Report(...)` stops on a mistake, Python leaves the old report under that name,
and the cells below would run on with it. No code in the cell can prevent that, since a cell with a
missing comma does not run at all. So the notebook is asked to say when such a cell fails.
"""

import re
from functools import cache
from typing import Any

from IPython.core.getipython import get_ipython

from course_lib.errors import DataError

_MAKES_A_REPORT = re.compile(r"^(\w+)\s*=\s*(?:\w+\.)?Report\b", re.MULTILINE)


class Outdated:
    """Stands in for a report whose settings failed."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # the notebook asks how to display it
            raise AttributeError(name)
        raise DataError(
            "The cell with your settings stopped with an error, so there is no report. Mend that "
            "cell and run it again."
        )


@cache
def watch_notebook() -> None:
    if (shell := get_ipython()) is None:
        return
    before: dict[str, Any] = {}

    def note(cell: Any) -> None:
        before.update({n: shell.user_ns.get(n) for n in _MAKES_A_REPORT.findall(cell.raw_cell)})

    def check(result: Any) -> None:
        while before:
            name, old = before.popitem()
            if not (result and result.success) and shell.user_ns.get(name) is old:
                shell.user_ns[name] = Outdated()

    shell.events.register("pre_run_cell", note)
    shell.events.register("post_run_cell", check)
