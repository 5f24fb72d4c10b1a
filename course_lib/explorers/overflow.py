"""Arrowheads at the edge of the axes, so that no point or bar leaves a picture unremarked."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import StepPatch


def draw_arrowheads(artist: Artist) -> None:
    """Point to each of an artist's markers, or each top of its stairs, that is out of sight."""
    if isinstance(artist, Line2D) and artist.get_marker() not in ("None", "none", "", " "):
        points, colour = np.asarray(artist.get_xydata()), artist.get_color()
    elif isinstance(artist, StepPatch) and artist.orientation == "vertical":
        heights, edges, _ = artist.get_data()
        points = np.c_[(edges[:-1] + edges[1:]) / 2, heights][heights != 0]
        colour = artist.get_facecolor() if artist.get_fill() else artist.get_edgecolor()
    else:
        return
    ax = artist.axes
    if not (isinstance(ax, Axes) and artist.get_visible() and artist.get_clip_on()):
        return
    pixels = artist.get_transform().transform(points)
    at_edge = np.clip(pixels, ax.bbox.min, ax.bbox.max)
    across, up = (pixels - at_edge).round().T
    for marker, beyond in {"^": up > 0, "v": up < 0, ">": across > 0, "<": across < 0}.items():
        if beyond.any():
            x, y = ax.transAxes.inverted().transform(at_edge[beyond]).T
            heads = Line2D(x, y, ls="", marker=marker, ms=12, color=colour, mec="white", zorder=10)
            heads.set(transform=ax.transAxes, clip_on=False, gid="arrowheads")
            ax.add_artist(heads)
