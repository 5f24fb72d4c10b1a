"""Draw the rows of a fit's `data`: against x, as a strip for each condition, or as a plate.

Each `draw_` function here and in the modules above returns the words for a caption, so that a
caption cannot describe anything but what was drawn.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from course_lib.plots.axes import Array, add_legend, label, literal, log_axis, room
from course_lib.plots.style import colors

MOST_POINTS = 5000  # more than this only hide each other
MANY_POINTS = 200  # more than this are drawn small and faint, without error bars
MOST_OVERLAID = 16  # more conditions than this get a small panel each
PALETTE = [colors.data, colors.fit, colors.second, colors.third, *colors.cycle[4:]]
MARKERS = "osDPXph"  # seven, against six colours, so 42 pairs. Triangles are kept for limits.
LIMITS = {"censored": ("^", "at least"), "below": ("v", "at most")}


class Look(NamedTuple):
    color: str
    marker: str = "o"
    linestyle: str = "-"

    @classmethod
    def number(cls, i: int) -> "Look":
        lap, place = divmod(i, len(PALETTE))
        return cls(PALETTE[place], MARKERS[i % len(MARKERS)], ["-", "--", ":"][lap % 3])

    def key(self) -> Line2D:
        """Its entry in a legend."""
        return Line2D([], [], lw=1.2, **self._asdict())


def split(data: pd.DataFrame, by: str = "condition") -> dict[str, pd.DataFrame]:
    """The rows of each condition or replicate. If there are none, all the rows, called ""."""
    if by not in data:
        return {"": data}
    return {str(name): rows for name, rows in data.groupby(by, observed=True)}


def each(data: pd.DataFrame, by: str = "condition") -> Iterator[tuple[str, pd.DataFrame, Look]]:
    for i, (name, rows) in enumerate(split(data, by).items()):
        yield name, rows, Look.number(i)


def crowded(data: pd.DataFrame) -> bool:
    return "condition" in data and data["condition"].nunique() > MOST_OVERLAID


def limited(data: pd.DataFrame) -> bool:
    """Whether any value is only a limit."""
    return "censored" in data or "below" in data


def paired(data: pd.DataFrame) -> bool:
    """Whether any replicate has rows in more than one condition."""
    if "condition" not in data or "replicate" not in data:
        return False
    return bool(data.groupby("replicate", observed=True)["condition"].nunique().max() > 1)


def sizes(data: pd.DataFrame) -> Array:
    """What each row is out of: its trials, its exposure, or 1."""
    return np.asarray(data.get("trials", data.get("exposure", np.ones(len(data)))))


def heights(data: pd.DataFrame) -> Array:
    """y on the scale of the model: a count as a fraction of its trials, or as a rate."""
    return data["y"].to_numpy() / sizes(data)


def y_title(data: pd.DataFrame, titles: dict[str, str]) -> str:
    """The name of `heights`."""
    per = [titles.get(size, size) for size in ("trials", "exposure") if size in data]
    return " / ".join(filter(None, [titles.get("y", "y"), *per]))


def thinned(values: Array, most: int = MOST_POINTS) -> Array:
    """The places of all the values or, if they are too many, of a sample and both extremes."""
    if len(values) <= most:
        return np.arange(len(values))
    some = np.random.default_rng(0).choice(len(values), most, replace=False)
    return np.r_[some, values.argmin(), values.argmax()]


def scatter(ax: Axes, rows: pd.DataFrame, x: Any, y: Any, look: Look, **style: Any) -> None:
    """Draw a point for each row. One that is only a limit is an open triangle, pointing beyond."""
    x, y, marker = np.asarray(x), np.asarray(y), np.full(len(rows), look.marker)
    for flag in (flag for flag in LIMITS if flag in rows):
        marker[rows[flag].to_numpy()] = LIMITS[flag][0]
    if len(rows) > MANY_POINTS:
        style |= {"markersize": 0.6 * mpl.rcParams["lines.markersize"], "alpha": 0.4}
    few = thinned(y)
    for shape in np.unique(marker[few]):
        which = few[marker[few] == shape]
        edge: dict[str, Any] = {"mew": 0} if shape == look.marker else {"mfc": "none"}
        ax.plot(x[which], y[which], shape, color=look.color, **edge, **style)


def about_points(data: pd.DataFrame) -> str:
    said = [
        f"Open triangles pointing {'up' if shape == '^' else 'down'}: {meaning} this much."
        for flag, (shape, meaning) in LIMITS.items()
        if flag in data
    ]
    if max(map(len, split(data).values())) > MOST_POINTS:
        said.append(f"About {MOST_POINTS} points a condition are drawn; all were fitted.")
    return " ".join(["Points: data.", *said])


def series(data: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame, Look]]:
    """The sets of points that look alike, each with its condition and its replicate.

    Colour shows the condition and, while there are colours enough, shape shows the replicate.
    Without conditions, both show the replicate.
    """
    spare = len(split(data)) <= len(PALETTE)
    for name, rows, look in each(data):
        if "replicate" not in data or rows["replicate"].nunique() > MOST_OVERLAID:
            yield name, "", rows, look
            continue
        for replicate, own in split(rows, "replicate").items():
            its = Look.number(int(own["replicate"].cat.codes.iloc[0]))
            if name:
                its = look._replace(marker=its.marker) if spare else look
            yield name, replicate, own, its


def draw_points(ax: Axes, data: pd.DataFrame, titles: dict[str, str]) -> str:
    """Draw y against x, with a legend."""
    keys: dict[str, Line2D] = {}
    bars = "sigma" in data and len(data) <= MANY_POINTS
    for name, replicate, rows, look in series(data):
        if bars:
            ax.errorbar(rows["x"], rows["y"], rows["sigma"], fmt="none", color=look.color, lw=1)
        scatter(ax, rows, rows["x"], heights(rows), look, alpha=0.8)
        if name or replicate:
            keys.setdefault(name or f"{titles.get('groups', 'replicate')} {replicate}", look.key())
    label(ax, x=titles.get("x", "x"), y=y_title(data, titles))
    add_legend(ax, keys)
    return about_points(data) + " Error bars: the given standard deviations." * bars


def draw_strips(ax: Axes, data: pd.DataFrame, titles: dict[str, str], logs: bool = False) -> str:
    """Draw each condition's values as a strip at 0, 1, 2 and so on, with its replicates' means."""
    rng, cell = np.random.default_rng(0), data.filter(["condition", "replicate"])
    averaged = "replicate" in data and not limited(data)  # a limit has no mean
    repeats = averaged and bool(cell.duplicated().any())
    means: dict[str, list[Array]] = {}
    for place, (_, rows, look) in enumerate(each(data)):
        x, y = place + rng.uniform(-0.25, 0.1, len(rows)), heights(rows)
        if averaged:  # each replicate has a column of its own
            own, labels = pd.factorize(rows["replicate"], sort=True)
            middles = place - 0.3 + 0.45 * (np.arange(len(labels)) + 0.5) / len(labels)
            x = middles[own] + repeats * rng.uniform(-0.18, 0.18, len(rows)) / len(labels)
            totals = np.bincount(own, np.log(y) if logs else rows["y"])
            mean = (np.exp if logs else np.array)(totals / np.bincount(own, sizes(rows)))
            for name, point in zip(labels, np.c_[middles, mean], strict=True):
                means.setdefault(name, []).append(point)
            if repeats:
                ax.plot(middles, mean, "D", color=look.color, mec="black", mew=0.6, zorder=3)
        scatter(ax, rows, x, y, Look(look.color), alpha=0.35 if repeats else 0.8)
    ax.add_collection(LineCollection(list(means.values()), colors="0.7", lw=0.6, zorder=1), False)
    if logs:
        log_axis(ax, "y", heights(data))
    _name_strips(ax, list(split(data)))
    across = titles.get("by", "condition" if "condition" in data else "all rows")
    label(ax, x=across, y=y_title(data, titles))
    said = f" Diamonds: each replicate's {'geometric ' * logs}mean." * repeats
    return about_points(data) + said + " Grey lines join a replicate." * (averaged and paired(data))


def _name_strips(ax: Axes, names: list[str]) -> None:
    """Write the names level if their words fit, or else upright, and smaller if need be."""
    width, size = room(ax, "x") / len(names), mpl.rcParams["xtick.labelsize"]
    level = max(map(len, " ".join(names).split()), default=0) <= width
    step = int(np.ceil(0.8 / width))  # names cannot be read below about 40% of the usual size
    texts = [literal(name, width if level else 25 if width > 4 else 60) for name in names[::step]]
    style = {} if level else {"rotation": 90, "fontsize": size * min(1, width * step / 2)}
    ax.set_xticks(range(0, len(names), step), texts, **style)
    ax.set_xlim(-0.6, len(names) - 0.4)


def draw_panels(ax: Axes, panels: dict[str, tuple[Array, Array]], x: str, y: str) -> str:
    """Give each condition's (points, line) a small panel, in the shape of a plate.

    All have the scales that `ax` has now. They are tiles of this one Axes, as a hundred of
    Matplotlib's own would take many seconds.
    """
    across = int(np.ceil(np.sqrt(1.5 * len(panels))))
    down, every = -(-len(panels) // across), np.vstack([points for points, _ in panels.values()])
    scale: Any = ax.transScale.frozen()
    low, high = scale.transform([every.min(axis=0), every.max(axis=0)])
    titles = {}
    for side, title, values in zip("xy", (x, y), every.T, strict=True):
        log = ", log scale" * (getattr(ax, f"get_{side}scale")() != "linear")
        titles[side] = f"{title} (each panel: {values.min():.4g} to {values.max():.4g}{log})"

    def placed(xy: Array, corner: Array) -> Array:
        """Points in a tile's own square, with its top kept for the name."""
        inside = 0.1 + (scale.transform(xy) - low) / np.where(high > low, high - low, 1) * [
            0.8,
            0.6,
        ]
        return corner + np.where((inside > 0) & (inside < 1), inside, np.nan)

    ax.clear()
    width = room(ax, "x") / across
    shrink = min(0.75, width / 6)
    size, dots, lines = shrink * mpl.rcParams["font.size"], [], []
    for i, (name, (points, line)) in enumerate(panels.items()):
        corner, text = np.array([i % across, down - 1 - i // across]), literal(name, width / shrink)
        dots.append(placed(points[thinned(points[:, 1], MANY_POINTS)], corner))
        lines.append(placed(line, corner))
        ax.text(corner[0] + 0.05, corner[1] + 0.96, text, size=size, va="top", in_layout=False)
    ax.plot(*np.vstack(dots).T, "o", color=colors.data, mew=0, ms=size / 3.5)
    ax.add_collection(LineCollection(lines, colors=colors.fit, lw=size / 9))
    ax.vlines(range(across + 1), 0, down, "0.85", lw=0.5)
    ax.hlines(range(down + 1), 0, across, "0.85", lw=0.5)
    ax.set(xscale="linear", yscale="linear", xlim=(0, across), ylim=(0, down), xticks=[], yticks=[])
    label(ax, **titles)
    return "A panel for each condition, all on the same scales."
