"""The explorer on the start page."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from course_lib import load
from course_lib.explorers import Explorer, Slider
from course_lib.plots import colors

TOP, BOTTOM = 7.8, 0.5  # the plateaus of the best fit, in cm, so that two sliders can match it


def _root_length(dose: np.ndarray, halfway: float, steepness: float) -> np.ndarray:
    return BOTTOM + (TOP - BOTTOM) / (1 + (dose / halfway) ** steepness)


class FirstCurve(Explorer):
    """Move a dose-response curve through the ryegrass roots by hand."""

    name = "first_curve"
    alt = "Root length falls with dose. Grey lines join each point to a curve that you can move."
    controls = [
        Slider("halfway", 0.5, 15.0, value=10.0, step=0.1, label="halfway dose (mM)"),
        Slider("steepness", 0.5, 8.0, value=1.0, step=0.1, label="steepness"),
    ]

    def setup(self, figure: Figure) -> Iterable[Any]:
        roots = load("ryegrass")
        self.dose = roots["ferulic_acid_mM"].to_numpy()
        self.length = roots["root_length_cm"].to_numpy()
        self.grid = np.r_[0, np.geomspace(0.01, 32, 200)]
        ax = figure.subplots()
        self.misses = LineCollection([], color=colors.muted, linewidth=1.2, label="misses")
        ax.plot(self.dose, self.length, "o", color=colors.data, label="measured roots")
        (self.curve,) = ax.plot([], [], color=colors.fit, label="your curve")
        ax.add_collection(self.misses)
        ax.set_xscale("symlog", linthresh=1, linscale=0.4)
        ax.set_xticks([0, 1, 2, 4, 8, 16, 32], ["0", "1", "2", "4", "8", "16", "32"])
        ax.set_xticks([], minor=True)
        ax.set(xlim=(-0.1, 35), ylim=(0, 9), xlabel="Ferulic acid (mM)", ylabel="Root length (cm)")
        ax.legend(loc="lower left")
        return [self.misses, self.curve]

    def update(self, halfway: float, steepness: float) -> str:
        expected = _root_length(self.dose, halfway, steepness)
        self.curve.set_data(self.grid, _root_length(self.grid, halfway, steepness))
        ends = np.c_[self.dose, self.length, self.dose, expected]
        self.misses.set_segments(list(ends.reshape(-1, 2, 2)))
        miss = np.sqrt(np.mean((self.length - expected) ** 2))
        return f"Your curve typically misses a root by {miss:.2f} cm."
