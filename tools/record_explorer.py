"""Record the README's moving picture: a slider of one explorer, dragged in real JupyterLab.

Usage: ``python -m tools.record_explorer``. It replaces ``docs/explorer.gif``.
"""

import signal
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from PIL import Image
from playwright.sync_api import Page

from tools.browser import drag, open_notebook, run_all
from tools.build_notebooks import METADATA, ROOT

CELL = 'import course_lib as cl\n\ncl.explore("gamma_by_hand")'
# Which slider moves, and the fractions of its track at which a frame is taken.
MOVES = [
    (0, [0.05, 0.1, 0.15, 0.2]),
    (1, [0.17, 0.22, 0.27]),
    (0, [0.27, 0.34, 0.41, 0.475]),
    (1, [0.33, 0.39, 0.45, 0.508]),
]
FRAME_MS, PAUSE_MS = 260, 1800


def record(page: Page) -> list[Image.Image]:
    """Return a picture of the explorer at the start and after each move."""
    explorer = page.locator(".cl-explorer")
    shots = [explorer.screenshot()]
    for slider, fractions in MOVES:
        for fraction in fractions:
            drag(page, explorer.get_by_role("slider").nth(slider), fraction)
            shots.append(explorer.screenshot())
    return [Image.open(BytesIO(shot)).convert("RGB") for shot in shots]


def save_gif(frames: list[Image.Image], path: Path) -> None:
    """Write a looping GIF. With one palette, each frame stores only what changed."""
    palette = frames[-1].quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [PAUSE_MS, *[FRAME_MS] * (len(frames) - 2), PAUSE_MS]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


def main() -> None:
    """Run the explorer in a notebook of its own, and save the recording."""
    with TemporaryDirectory() as folder:
        notebook = Path(folder) / "explorer.ipynb"
        cells = [nbformat.v4.new_code_cell(CELL)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=METADATA), notebook)
        with open_notebook(notebook) as page:
            run_all(page)
            frames = record(page)
    path = ROOT / "docs" / "explorer.gif"
    save_gif(frames, path)
    print(f"{path}: {len(frames)} frames, {path.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    # Leave by an exception when told to stop, so that the server and browser are closed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
