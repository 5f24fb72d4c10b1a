"""The two checks on the start page."""

import numpy as np

from course_lib import load
from course_lib.checks import Number


def _lengths(dose: float | None = None) -> np.ndarray:
    roots = load("ryegrass")
    chosen = roots if dose is None else roots[roots["ferulic_acid_mM"] == dose]
    return chosen["root_length_cm"].to_numpy()


EXERCISES = [
    Number(
        "untreated_root_length",
        expected=lambda: _lengths(0).mean(),
        rtol=0.001,  # the lowest dose does so little that counting it in changes the mean by 0.3%
        mistakes={
            "That is the mean of all the roots. Keep only those with a dose of 0.": lambda: (
                _lengths().mean()
            ),
        },
        hints=[
            "First pick out the untreated roots, then take their mean.",
            "length[dose == 0] keeps the lengths whose dose is 0. Add .mean() to it.",
        ],
    ),
    Number(
        "top_dose_root_length",
        expected=lambda: _lengths(30).mean(),
        mistakes={
            "That is the untreated mean. Change the dose inside the square brackets.": lambda: (
                _lengths(0).mean()
            ),
            "That is the total length. Use .mean() in place of .sum().": lambda: _lengths(30).sum(),
        },
        hints=[
            "Start from the line that was correct for the untreated roots.",
            "Only the dose has to change: length[dose == 30] holds the roots that you need.",
        ],
        remark="That is all there is to an exercise.",
    ),
]
