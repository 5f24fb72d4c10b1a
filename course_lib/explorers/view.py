"""Put an explorer on the page: a widget while the kernel runs, a still picture otherwise."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any, Protocol

import traitlets
from anywidget import AnyWidget
from IPython import get_ipython
from IPython.display import display
from PIL import Image

from course_lib.explorers.controls import Control, Slider
from course_lib.plots.picture import PIXELS_PER_INCH, compact_png, display_png

WIDGET_MIME = "application/vnd.jupyter.widget-view+json"
SHARPEN_AFTER_SECONDS = 0.25
STILL_ADVICE = (
    "This is a still picture. For the sliders, click it in JupyterLab and press Shift+Enter. "
    "To carry on with the lesson from here, first choose Run > Run All Above Selected Cell."
)
_HERE = Path(__file__).parent
Memory = tuple[dict[str, Any], dict[str, Any]]
"""The `plan` of a view that has been closed, and what was `wanted` of it last."""


class Drawing(Protocol):
    """What the page needs of an `Explorer`."""

    alt: str
    controls: Sequence[Control]
    size: tuple[float, float]
    start: dict[str, Any]

    def paint_for(self, settings: dict[str, Any]) -> str: ...
    def jpeg(self, draft: bool = False) -> bytes: ...
    def snapshot(self) -> tuple[Image.Image, str]: ...


def _describe(control: Control, start: Any) -> dict[str, Any]:
    """Return what view.js needs to make a control. It knows a choice by its position."""
    common = {"name": control.name, "label": control.label}
    if isinstance(control, Slider):
        whole = isinstance(control.values[0], int)
        stops = control.values if control.listed else sorted({*control.values, start})
        return common | {"start": start, "stops": stops, "listed": control.listed, "whole": whole}
    options = [str(value) for value in control.values]
    return common | {"start": control.values.index(start), "options": options}


class View(AnyWidget):
    """One live explorer. The page sets `wanted`, and the kernel answers with a `frame`.

    A frame holds a picture, its reading and the settings that they are for, so the page can always
    tell whether its controls match its picture.

    The browser holds back a slider's next value until the kernel has dealt with the last, and
    then sends only the newest. So a fast drag builds no backlog and ends on the right picture.

    Most of the wait for a picture is the browser decoding it. So a moving slider gets drafts with
    a quarter of the pixels, and the sharp picture follows once it rests.
    """

    _esm = (_HERE / "view.js").read_text("utf-8")
    _css = (_HERE / "view.css").read_text("utf-8")
    plan = traitlets.Dict().tag(sync=True)
    wanted = traitlets.Dict().tag(sync=True, echo_update=False)
    frame = traitlets.Dict().tag(sync=True)
    _sharpening: asyncio.TimerHandle | None = None

    def __init__(self, explorer: Drawing, earlier: Memory | None = None) -> None:
        """Start where the reader left an `earlier` view, if it has the same controls and start."""
        self.explorer = explorer
        controls = [_describe(c, explorer.start[c.name]) for c in explorer.controls]
        width = explorer.size[0] * PIXELS_PER_INCH
        plan = {"alt": explorer.alt, "width": width, "controls": controls}
        start = {control["name"]: control["start"] for control in controls}
        wanted = earlier[1] if earlier and earlier[0] == plan else start
        super().__init__(plan=plan, wanted=wanted)
        self._refresh()
        self.observe(self._refresh, "wanted")

    def _refresh(self, change: object = None) -> None:
        self._cancel_sharpening()
        wanted = self.wanted
        settings = {
            c.name: wanted[c.name] if isinstance(c, Slider) else c.values[wanted[c.name]]
            for c in self.explorer.controls
        }
        try:
            reading = self.explorer.paint_for(settings)
        except Exception as error:
            # JupyterLab shows nothing on the page when a callback raises.
            reading = f"This setting could not be drawn. {type(error).__name__}: {error}"
            self.frame = self.frame | {"settings": wanted, "reading": reading, "failed": True}
        else:
            self._send_frame({"settings": wanted, "reading": reading}, moving=change is not None)

    def _send_frame(self, frame: dict[str, Any], moving: bool = False) -> None:
        if moving:
            try:
                loop = asyncio.get_running_loop()
                self._sharpening = loop.call_later(SHARPEN_AFTER_SECONDS, self._send_frame, frame)
            except RuntimeError:  # outside a kernel there is no later
                moving = False
        self.frame = frame | {"picture": self.explorer.jpeg(draft=moving)}

    def _cancel_sharpening(self) -> None:
        if self._sharpening is not None:
            self._sharpening.cancel()

    def close(self) -> None:
        """Release the widget, which ipywidgets would otherwise keep until the kernel stops."""
        self._cancel_sharpening()
        self.layout.close()
        super().close()


@dataclass
class _Run:
    """One run of a cell: its views, and how the reader left those of the run before."""

    name: str = ""
    views: list[View] = field(default_factory=list)
    earlier: list[Memory] = field(default_factory=list)


_last_runs: dict[str, _Run] = {}


def _view_for_cell(explorer: Drawing, request: dict[str, Any]) -> View:
    """Return a view that takes over from the one in its place when this cell was last run."""
    cell = request.get("metadata", {}).get("cellId") or request.get("content", {}).get("code", "")
    name = request.get("header", {}).get("msg_id", "")
    run = _last_runs.setdefault(cell, _Run())
    if run.name != name:
        for view in run.views:
            view.close()
        run = _last_runs[cell] = _Run(name, earlier=[(v.plan, v.wanted) for v in run.views])
    run.views.append(View(explorer, run.earlier.pop(0) if run.earlier else None))
    return run.views[-1]


def show_explorer(explorer: Drawing) -> None:
    """Display an explorer. If its cell has been run before, it keeps the reader's settings."""
    image, reading = explorer.snapshot()
    text = f"Explorer: {explorer.alt}\n{reading}"
    kernel = getattr(get_ipython(), "kernel", None)
    if kernel is None:
        print(text)
        return
    view = _view_for_cell(explorer, kernel.get_parent("shell"))
    # An export prints any tag that is not on its short list, which has no <p> or <br>.
    caption = (
        f'<div class="cl-still mathjax_ignore"><div><b>{escape(reading)}</b></div>'
        f"<i>{escape(STILL_ADVICE)}</i></div>"
    )
    css = (_HERE / "still.css").read_text("utf-8")
    display_png(compact_png(image), explorer.alt, text, caption, css)
    display({WIDGET_MIME: view.get_view_spec()}, raw=True)
