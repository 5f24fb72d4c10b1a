"""Show a figure in a notebook as a compact picture with alt text."""

import json
from base64 import b64encode
from dataclasses import dataclass
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any

from IPython.display import display
from matplotlib.figure import Figure
from PIL import Image

PIXELS_PER_INCH = 100
"""Size on the page. Pictures hold `DENSITY` times as many pixels each way, to stay sharp."""
DENSITY = 2

_SET_ALT = Path(__file__).with_suffix(".js").read_text("utf-8").strip()
# Text for screen readers alone, in the few styles that an untrusted notebook may use.
_UNSEEN = "height: 1px; overflow: hidden; opacity: 0"


def compact_png(image: Image.Image) -> bytes:
    """Return an image as a PNG of at most 256 colours."""
    rgb = image.convert("RGB")
    small = rgb.quantize(256, method=Image.Quantize.FASTOCTREE)
    # Quantising averages the background with its near shades, which turns white faintly grey.
    palette = small.getpalette() or []
    start = 3 * small.crop((0, 0, 1, 1)).tobytes()[0]
    palette[start : start + 3] = rgb.crop((0, 0, 1, 1)).tobytes()
    small.putpalette(palette)
    png = BytesIO()
    small.save(png, "PNG")
    return png.getvalue()


def display_png(png: bytes, alt: str, text: str, caption: str = "", css: str = "") -> None:
    """Display a picture, and then an output that describes it.

    A plain PNG is the only picture that survives every export, but JupyterLab gives it no alt
    text. So the second output is a script that sets it. Where scripts do not run, as in an export
    or an untrusted notebook, that output is the same words as HTML.

    `text` stands in where pictures cannot be shown. `caption` is HTML to show below the picture.
    `css` goes only with the script, because an export would print it.
    """
    details = {"width": Image.open(BytesIO(png)).width // DENSITY, "alt": alt}
    picture = {"image/png": b64encode(png).decode(), "text/plain": text}
    display(picture, metadata={"image/png": details}, raw=True)
    styled = f"<style>{css}</style>{caption}" if css else caption
    words = f'<div class="cl-alt mathjax_ignore" style="{_UNSEEN}">{escape(alt)}</div>'
    description = {
        "text/javascript": f"({_SET_ALT})(element, {json.dumps(alt)}, {json.dumps(styled)})",
        "text/html": words + caption,
        "text/plain": "",
    }
    display(description, raw=True)


@dataclass(frozen=True, repr=False)
class Picture:
    """A Matplotlib `figure` that displays with its `alt` text. Made by `as_picture`."""

    figure: Figure
    alt: str

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Write the figure to a file, as `matplotlib.figure.Figure.savefig` does."""
        self.figure.savefig(*args, **kwargs)

    def __repr__(self) -> str:
        return f"Figure: {self.alt}"

    def _ipython_display_(self) -> None:
        display_png(self._repr_png_(), self.alt, repr(self))

    def _repr_png_(self) -> bytes:
        png = BytesIO()
        self.figure.savefig(
            png,
            format="png",
            dpi=PIXELS_PER_INCH * DENSITY,
            transparent=False,
            pil_kwargs={"compress_level": 0},
        )
        return compact_png(Image.open(png))


def as_picture(figure: Figure, alt: str) -> Picture:
    """Wrap a figure so that it displays once, with alt text, as the last value of a cell.

    Parameters
    ----------
    figure
        The finished figure. It is taken out of pyplot's hands, but can still be edited and saved.
    alt
        What the figure shows, for a reader who cannot see it.

    Examples
    --------
    >>> as_picture(Figure(), "An empty figure.")
    Figure: An empty figure.
    """
    if not isinstance(figure, Figure):
        raise TypeError(
            f"The first argument must be a Matplotlib figure, not {type(figure).__name__}. "
            "Pass the fig of `fig, ax = plt.subplots()`."
        )
    if not isinstance(alt, str) or not alt.strip():
        raise ValueError("The alt text is missing. Give a sentence on what the figure shows.")
    if figure.canvas.manager is not None:
        from matplotlib import pyplot

        # Otherwise pyplot shows it a second time when the cell ends.
        pyplot.close(figure)
    return Picture(figure, " ".join(alt.split()))


def show(figure: Figure, alt: str) -> None:
    """Display a figure once, with alt text, and close it.

    Parameters
    ----------
    figure
        The finished figure.
    alt
        What the figure shows, for a reader who cannot see it.

    Examples
    --------
    >>> figure = Figure()
    >>> lines = figure.subplots().plot([0, 1], [0, 2])
    >>> show(figure, "A line that rises from 0 to 2.")
    Figure: A line that rises from 0 to 2.
    """
    display(as_picture(figure, alt))
