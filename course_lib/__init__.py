"""Helpers for the course on fitting models to experimental data: `import course_lib as cl`.

Each part loads when it is first used, so a script that only fits never imports plots or widgets.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "errors": ["DataError"],
    "catalogue": ["load", "datasets"],
    "tables": ["read_table"],
    "api": ["fit_distribution", "fit_likelihood", "fit_line", "fit_curve", "Fit"],
    "fitting": ["compare", "likelihood_ratio_test"],
    "plots": ["use_style", "colors", "show", "plot_counts", "plot_ecdf"],
    "explorers": ["Explorer", "Slider", "Choice", "explore"],
    "checks.feedback": ["check", "hint", "progress"],
    "report": ["Report"],
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"course_lib.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'course_lib' has no attribute {name!r}", name=name)


def __dir__() -> list[str]:
    return list(__all__)
