"""Labels, scales and legends that stay legible whatever a learner's names and numbers are."""

import textwrap
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

Array = NDArray[Any]
Side = Literal["x", "y"]

LETTER = 0.58  # the width of an average letter, as a share of the font's size
BUNCHED = 20  # x is a dilution series if half of its values lie in this small a part of its range


def literal(text: str, width: float = 1000) -> str:
    """Wrap a label, and keep Matplotlib from reading its dollar signs as mathematics."""
    return textwrap.fill(text, max(int(width), 8)).replace("$", r"\$")


def letters(inches: float) -> float:
    """How many letters fit in a length."""
    return inches * 72 / (LETTER * mpl.rcParams["font.size"])


def room(ax: Axes, side: Side) -> float:
    """How many letters fit along an axis."""
    return letters((ax.bbox.width if side == "x" else ax.bbox.height) / ax.figure.dpi)


def label(ax: Axes, **titles: str) -> None:
    """Set the labels `x` and `y`, on as many lines as they need."""
    for side in ("x", "y"):
        if side in titles:
            getattr(ax, f"set_{side}label")(literal(titles[side], room(ax, side)))


def log_axis(ax: Axes, side: Side, values: Any) -> None:
    """Make an axis logarithmic, with as many round ticks as fit. A zero gets a place of its own."""
    axis, positive = getattr(ax, f"{side}axis"), values[values > 0]
    low, high = positive.min() / 1.05, positive.max() * 1.05
    powers = 10 ** np.arange(np.floor(np.log10(low)), np.log10(high))
    plain = powers[0] >= 1e-3 and high < 1e5
    most = max(int(room(ax, side) / (6 if side == "x" else 4)), 3)
    for steps in ([1, 2, 5], [1, 3], [1]):
        ticks = np.outer(powers, steps).ravel()
        if len(ticks := ticks[(low <= ticks) & (ticks <= high)]) <= most:
            break
    if len(ticks) < 3 and high < 10 * low:
        ticks = np.array(MaxNLocator(4, steps=[1, 2, 5], min_n_ticks=3).tick_values(low, high))
        ticks = ticks[(low <= ticks) & (ticks <= high)]
    ticks = ticks[:: -(-len(ticks) // most)]
    texts = [f"{tick:g}" if plain else _power_of_ten(tick) for tick in ticks]
    if len(positive) == len(values):
        ax.set(**{f"{side}scale": "log"})
    else:
        gap = max(np.log10(high / low) / most, 0.3)
        getattr(ax, f"set_{side}scale")("symlog", linthresh=positive.min(), linscale=gap)
        ticks, texts = np.r_[0, ticks], ["0", *texts]
    axis.set_ticks(ticks, texts)
    axis.set_ticks([], minor=True)


def _power_of_ten(value: float) -> str:
    digits, power = f"{value:e}".split("e")
    return f"${float(digits):g}{{\\times}}10^{{{int(power)}}}$".replace(r"$1{\times}", "$")


def x_axis(ax: Axes, x: Any, spacing: str) -> Array:
    """Scale the x axis as a curve's `axis` asks, and return a grid of x along it."""
    x = np.unique(x)
    positive = x[x > 0]
    could_log = x[0] >= 0 and len(positive) > 1 and spacing != "linear"
    if not (could_log and (spacing == "log" or np.median(positive) < x[-1] / BUNCHED)):
        ax.locator_params(axis="x", nbins=4, min_n_ticks=3)
        return np.linspace(x[0], x[-1], 150)
    log_axis(ax, "x", x)
    return np.union1d(np.linspace(x[0], positive[0], 20), np.geomspace(positive[0], x[-1], 150))


def add_legend(ax: Axes, entries: dict[str, Any]) -> None:
    """Name everything under the panels, clear of the points and of any title. A figure gets one."""
    figure: Any = ax.figure
    if figure.legends or not entries:
        return
    width, height = figure.get_size_inches()
    names = [literal(name, letters(width) - 10) for name in entries]
    longest = max(len(line) for name in names for line in name.splitlines())
    across = max(int(letters(width) / (longest + 7)), 1)
    style = {"columnspacing": 1, "handletextpad": 0.4, "borderpad": 0}
    figure.legend(entries.values(), names, loc="outside lower center", ncols=across, **style)
    lines = np.ceil(sum(name.count("\n") + 1 for name in names) / across)
    figure.set_figheight(height + lines * 1.5 * mpl.rcParams["font.size"] / 72)
