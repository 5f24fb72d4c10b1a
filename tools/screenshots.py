"""Photograph a notebook in real JupyterLab: every page, and each explorer at its slider ends.

Usage: ``python -m tools.screenshots NOTEBOOK OUT_DIR [--dark] [--presentation] [--saved]``.
"""

import argparse
import signal
import sys
from pathlib import Path

from playwright.sync_api import Page

from tools.browser import PROJECTOR, cell_errors, drag, open_notebook, run_all, settle

PAGE_HEIGHT = 1800
OVERLAP = 60
_SCROLLER = ".jp-NotebookPanel .jp-WindowedPanel-outer"


def photograph_explorers(page: Page, folder: Path) -> list[str]:
    """Save a projector's view of each explorer at three settings; return what was wrong."""
    problems = []
    room = page.locator(_SCROLLER).evaluate("e => e.clientHeight")
    for number, explorer in enumerate(page.locator(".cl-explorer").all(), start=1):
        for setting, end in {"default": None, "lowest": 0, "highest": 1}.items():
            explorer.evaluate("e => e.scrollIntoView({block: 'center'})")
            if end is not None:
                for slider in explorer.get_by_role("slider").all():
                    drag(page, slider, end)
            name = f"explorer{number:02d}_{setting}"
            page.screenshot(path=folder / f"{name}.png")
            if explorer.get_attribute("data-state") != "live":
                problems.append(f"{name}: {explorer.inner_text()}")
            if (height := explorer.evaluate("e => e.offsetHeight")) > room:
                problems.append(f"{name}: {height} px tall, but a projector has room for {room}")
        explorer.get_by_role("button", name="Reset", exact=True).click()
        settle(page)
    return problems


def photograph_pages(page: Page, folder: Path) -> None:
    """Save the whole notebook as tall pages that overlap a little."""
    page.set_viewport_size({"width": PROJECTOR[0], "height": PAGE_HEIGHT})
    page.wait_for_timeout(1000)
    scroller = page.locator(_SCROLLER)
    top, number = 0, 1
    while True:
        scroller.evaluate("(e, top) => { e.scrollTop = top; }", top)
        page.wait_for_timeout(400)
        scroller.screenshot(path=folder / f"page{number:02d}.png")
        below = scroller.evaluate(
            """e => [...e.querySelectorAll('.jp-Cell')].at(-1).getBoundingClientRect().bottom
                - e.getBoundingClientRect().bottom"""
        )
        if below <= 1:
            return
        top += scroller.evaluate("e => e.clientHeight") - OVERLAP
        number += 1


def main(arguments: list[str] | None = None) -> int:
    """Take the screenshots; return 1 if a cell or an explorer went wrong."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebook", type=Path)
    parser.add_argument("out_dir", type=Path, help="earlier screenshots here are replaced")
    parser.add_argument("--dark", action="store_true", help="use the dark theme")
    parser.add_argument("--presentation", action="store_true", help="use presentation mode")
    parser.add_argument("--saved", action="store_true", help="show the saved outputs; run nothing")
    options = parser.parse_args(arguments)
    if not options.notebook.is_file():
        parser.error(f"{options.notebook} is not a file")
    folder = options.out_dir
    folder.mkdir(parents=True, exist_ok=True)
    with open_notebook(options.notebook, options.dark, options.presentation) as page:
        for pattern in ("page[0-9][0-9].png", "explorer[0-9][0-9]_*.png"):
            for stale in folder.glob(pattern):
                stale.unlink()
        if not options.saved:
            run_all(page)
        problems = cell_errors(page) + photograph_explorers(page, folder)
        photograph_pages(page, folder)
    print(*sorted(folder.glob("*.png")), *problems, sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    # Leave by an exception when told to stop, so that the server and browser are closed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
