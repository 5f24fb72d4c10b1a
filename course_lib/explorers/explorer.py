"""The class from which every explorer is made. It draws; `view.py` puts it on the page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from course_lib.explorers.controls import Control
from course_lib.explorers.painter import Painter
from course_lib.explorers.view import show_explorer
from course_lib.plots.picture import DENSITY, PIXELS_PER_INCH
from course_lib.plots.style import course_style


@dataclass(frozen=True)
class Frame:
    """What an explorer shows at one setting: a JPEG `picture` and a one-line `reading`."""

    picture: bytes
    reading: str


class Explorer:
    """A figure that follows its sliders. Subclass it, and write `setup` and `update`.

    The axes and all else that stays still are drawn once. A move of a slider paints only the
    moving parts over them, which is why the picture keeps up with the hand.

    Parameters
    ----------
    **start
        Settings to start on, in place of the controls' own.

    Attributes
    ----------
    name : str
        What `explore` calls it.
    alt : str
        What the picture shows, for a reader who cannot see it.
    controls : list of Slider or Choice
        One for each argument of `update`.
    size : (float, float)
        Width and height in inches. The default fits a 1280 by 720 projector.
    rng : numpy.random.Generator
        Restarted from `seed` before each `update`, so that a setting always gives one picture.

    Examples
    --------
    >>> from course_lib.explorers import Slider
    >>> class Line(Explorer):
    ...     alt = "A line through the origin."
    ...     controls = [Slider("slope", 0.0, 2.0, value=1.0)]
    ...
    ...     def setup(self, figure):
    ...         ax = figure.subplots()
    ...         ax.set(xlim=(0, 1), ylim=(0, 2), xlabel="x", ylabel="y")
    ...         (self.line,) = ax.plot([], [])
    ...         return [self.line]
    ...
    ...     def update(self, slope):
    ...         self.line.set_data([0, 1], [0, slope])
    ...         return f"The line rises by {slope:.2f}."
    >>> Line().render(slope=0.5).reading
    'The line rises by 0.50.'
    """

    name: str = ""
    alt: str = ""
    controls: Sequence[Control] = ()
    size: tuple[float, float] = (9.0, 3.6)
    seed: int = 1

    def setup(self, figure: Figure) -> Iterable[Any] | None:
        """Draw what stays still, fix the axis limits, and return the artists that will move."""
        raise NotImplementedError(f"{type(self).__name__} needs a method setup(self, figure).")

    def update(self, *args: Any, **settings: Any) -> str:
        """Move the artists to suit the settings, and return a one-line reading of the numbers.

        Anything newly drawn on the axes here, such as a ``fill_between``, lasts for one picture.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method update(self, ...).")

    def __init__(self, **start: Any) -> None:
        if not self.alt.strip():
            raise ValueError(f"{type(self).__name__} needs alt: a sentence on what it shows.")
        self.start = {control.name: control.value for control in self.controls}
        self.start = self._complete(start)
        with course_style():
            self.figure = Figure(figsize=self.size, dpi=PIXELS_PER_INCH * DENSITY)
            self._restart_rng("setup")
            self._painter = Painter(self.figure, self.setup(self.figure) or [])

    def render(self, **settings: Any) -> Frame:
        """Return the picture and reading, with no notebook. Settings left out are at the start."""
        reading = self.paint_for(settings)
        return Frame(self.jpeg(), reading)

    def jpeg(self, draft: bool = False) -> bytes:
        """Return the picture last drawn. A draft has one pixel for each pixel of the page."""
        pixels, jpeg = self._painter.pixels(), BytesIO()
        (pixels.reduce(DENSITY) if draft else pixels).save(jpeg, "JPEG", quality=90, subsampling=0)
        return jpeg.getvalue()

    def snapshot(self, **settings: Any) -> tuple[Image.Image, str]:
        """Return the picture as an uncompressed Pillow image, and the reading."""
        reading = self.paint_for(settings)
        return self._painter.pixels().convert("RGB"), reading

    def _ipython_display_(self) -> None:
        show_explorer(self)

    def _complete(self, settings: dict[str, Any]) -> dict[str, Any]:
        controls = {control.name: control for control in self.controls}
        for name in settings:
            if name not in controls:
                raise ValueError(f"There is no setting {name!r}. Use {', '.join(controls)}.")
        return self.start | {name: controls[name].accept(v) for name, v in settings.items()}

    def _restart_rng(self, stage: str) -> None:
        # Two streams, or the "fresh" noise of update would repeat the noise drawn in setup.
        self.rng = np.random.default_rng(self.seed if stage == "setup" else [self.seed, 1])

    def paint_for(self, settings: dict[str, Any]) -> str:
        """Paint the figure for these settings, and return the reading."""
        self._restart_rng("update")
        with course_style():
            self._painter.discard_passing()
            reading = self.update(**self._complete(settings))
            self._painter.paint()
        if not isinstance(reading, str):
            raise TypeError(f"{type(self).__name__}.update must return its reading as a string.")
        return reading
