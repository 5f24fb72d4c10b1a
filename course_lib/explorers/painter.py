"""Redraw a figure quickly, by painting only what moves over the kept pixels of what does not."""

from collections.abc import Iterable
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cbook import flatten
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from course_lib.explorers.overflow import draw_arrowheads


class Painter:
    """Paints a figure's `moving` artists, and passing ones added later, over all the rest."""

    def __init__(self, figure: Figure, moving: Iterable[Any]) -> None:
        self.figure = figure
        self.canvas = FigureCanvasAgg(figure)
        self.moving: list[Artist] = list(flatten([moving], lambda a: isinstance(a, Artist)))
        # Lay out once, with everything in place, and then freeze the axes.
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        self.limits = self._limits()
        for ax in figure.axes:
            ax.set_autoscale_on(False)
        self.lasting = {artist for ax in figure.axes for artist in ax.get_children()}
        self.draw_background()

    def draw_background(self) -> None:
        """Draw the artists that stay still, and keep their pixels."""
        shown = [artist for artist in self.moving + self._passing() if artist.get_visible()]
        # Matplotlib misplaces a title that is hidden while its axes are drawn.
        places = {text: text.get_position() for text in self.moving if isinstance(text, Text)}
        for artist in shown:
            artist.set_visible(False)
        self.canvas.draw()
        for artist in shown:
            artist.set_visible(True)
        for text, place in places.items():
            text.set_position(place)
        self.background = self.canvas.copy_from_bbox(self.figure.bbox)
        self.legends = [
            self.canvas.copy_from_bbox(legend.get_window_extent())
            for legend in (ax.get_legend() for ax in self.figure.axes)
            if legend and legend.get_frame_on() and legend not in self.moving
        ]

    def _limits(self) -> list[tuple[Any, ...]]:
        return [
            (ax.get_xlim(), ax.get_ylim(), ax.get_xscale(), ax.get_yscale())
            for ax in self.figure.axes
        ]

    def _passing(self) -> list[Artist]:
        return [a for ax in self.figure.axes for a in ax.get_children() if a not in self.lasting]

    def discard_passing(self) -> None:
        """Remove the artists that were added for the last picture."""
        for artist in self._passing():
            artist.remove()
        for ax in self.figure.axes:
            ax.containers.clear()
            ax.set_prop_cycle(None)

    def paint(self) -> None:
        """Bring the pixels up to date with the artists."""
        if self._limits() != self.limits:
            raise ValueError(
                "update changed the limits or scale of an axis, but axes are drawn only once. "
                "Set them in setup, wide enough for every setting."
            )
        for artist in self.moving + self._passing():
            draw_arrowheads(artist)
        self.canvas.restore_region(self.background)
        for artist in sorted(self.moving + self._passing(), key=Artist.get_zorder):
            self.figure.draw_artist(artist)
        for legend in self.legends:
            self.canvas.restore_region(legend)

    def pixels(self) -> Image.Image:
        """Return the picture without copying it. The next `paint` overwrites it."""
        size = self.canvas.get_width_height(physical=True)
        return Image.frombuffer("RGBX", size, self.canvas.buffer_rgba(), "raw", "RGBX", 0, 1)
