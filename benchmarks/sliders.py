"""Time every slider beside ``ipywidgets.interact`` drawing the same figure with pyplot.

Usage: ``python -m benchmarks.sliders [NAMES] [--moves N] [--only kernel|browser]``.

The rival runs the explorer's own ``setup`` and ``update`` on a new pyplot figure, with JupyterLab's
default inline settings. That gives as many pixels as the draft that our moving slider gets; the
rival never pays for a sharp picture. ``setup`` makes the axes, which ``interact`` must do for every
move, but it may also hold computing that a sensible user would do once. So the truth lies between
`speed_up`, which charges the rival for none of it, and `speed_up_with_setup`, which charges all.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import ipywidgets as widgets
import nbformat
import numpy as np
import pandas as pd
from jupyter_client.manager import run_kernel

from course_lib.explorers import Choice, Explorer, Slider, find_explorers
from course_lib.explorers.controls import Control
from course_lib.explorers.view import View
from course_lib.plots import use_style
from course_lib.plots.picture import DENSITY
from tools import browser
from tools.build_notebooks import METADATA, ROOT

_PREAMBLE = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
%matplotlib inline
import course_lib as cl
from benchmarks import sliders
"""

# Presses an arrow key, and returns the milliseconds until the new picture is decoded and the
# browser starts the frame that shows it; or null if that step does not change the picture.
_MOVE = """async (box, [index, key, patience]) => {
    const pause = ms => new Promise(resolve => setTimeout(resolve, ms, null));
    box.scrollIntoView({block: 'center'});
    await pause(400);  // The scroll must be painted before the clock starts.
    const old = box.querySelector('img').src;
    let watcher;
    const changed = new Promise(resolve => {
        watcher = new MutationObserver(() => {
            const image = box.querySelector('img');
            if (image?.src && image.src !== old) resolve(image);
        });
        watcher.observe(box, {subtree: true, childList: true, attributes: true});
    });
    const start = performance.now();
    const slider = box.querySelectorAll('.noUi-handle, input[type=range]')[index];
    if (slider.type === 'range') {  // The browser's own slider ignores a key that a script sends.
        slider.stepUp(key === 'ArrowRight' ? 1 : -1);
        slider.dispatchEvent(new Event('input'));
    } else slider.dispatchEvent(new KeyboardEvent('keydown', {key}));
    const image = await Promise.race([changed, pause(patience)]);
    watcher.disconnect();
    if (!image) return null;
    await image.decode();
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""
_PIXELS = "async i => { await i.decode(); return [i.naturalWidth, i.naturalHeight]; }"


def _sliders(kind: type[Explorer]) -> list[Slider]:
    return [control for control in kind.controls if isinstance(control, Slider)]


def _kinds(names: Sequence[str]) -> list[type[Explorer]]:
    explorers, problems = find_explorers()
    if unknown := set(names) - set(explorers):
        raise ValueError(f"Unknown: {sorted(unknown)}. Known: {list(explorers)}. {problems or ''}")
    return [explorers[name] for name in names or explorers]


def _rival_input(control: Control) -> widgets.ValueWidget:
    kind = widgets.ToggleButtons if isinstance(control, Choice) else widgets.SelectionSlider
    return kind(
        options=sorted({*control.values, control.value}),
        value=control.value,
        description=control.label,
    )


def rival(name: str) -> widgets.interactive:
    """Return the named explorer as ``interact`` would have it. Its result is the ms in setup."""
    from matplotlib import pyplot

    (kind,) = _kinds([name])
    use_style()

    def draw(**settings: Any) -> float:
        explorer = kind.__new__(kind)
        explorer.start = settings
        explorer.figure = pyplot.figure(figsize=kind.size)
        explorer._restart_rng("setup")
        start = perf_counter()
        explorer.setup(explorer.figure)
        setup_ms = 1000 * (perf_counter() - start)
        explorer._restart_rng("update")
        print(f"{explorer.update(**settings)} setup_ms={setup_ms:.2f}")
        pyplot.show()
        return setup_ms

    inputs = {control.name: _rival_input(control) for control in kind.controls}
    return widgets.interactive(draw, **inputs).add_class("rival")


def _timed_move(widget: widgets.Widget, trait: str, value: Any) -> float:
    start = perf_counter()
    setattr(widget, trait, value)
    return 1000 * (perf_counter() - start)


def record_kernel_moves(name: str, moves: int, path: str) -> None:
    """Inside a kernel, move each slider across its range in both versions, and save the times."""
    (kind,) = _kinds([name])
    ours, theirs = View(kind()), rival(name)
    rows = []
    for control in _sliders(kind):
        start, other = ours.wanted, theirs.children[kind.controls.index(control)]
        for index in np.linspace(0, len(control.values) - 1, moves).round().astype(int):
            if control.values[index] == other.value:
                index = (index + 1) % len(control.values)
            our_ms = _timed_move(ours, "wanted", start | {control.name: control.values[index]})
            their_ms = _timed_move(other, "value", control.values[index])
            if theirs.result is None or "failed" in ours.frame:
                raise RuntimeError(f"{name} failed at {control.name} = {control.values[index]}.")
            rows.append([name, control.name, our_ms, their_ms, theirs.result])
        ours.wanted, other.value = start, control.value
    ours.close()
    Path(path).write_text(json.dumps(rows), encoding="utf-8")


def _medians(rows: list[list[Any]]) -> pd.DataFrame:
    columns = ["explorer", "slider", "explorer_ms", "interact_with_setup_ms", "setup_ms"]
    moves = pd.DataFrame(rows, columns=columns)
    moves.insert(3, "interact_ms", moves.interact_with_setup_ms - moves.pop("setup_ms"))
    groups = moves.groupby(["explorer", "slider"], sort=False)
    table = groups.median().assign(moves=groups.size())
    table["speed_up"] = table.interact_ms / table.explorer_ms
    table["speed_up_with_setup"] = table.interact_with_setup_ms / table.explorer_ms
    return table


def kernel_times(names: Sequence[str] = (), moves: int = 9) -> pd.DataFrame:
    """Return, for each slider, the median time from a new value to the picture being sent."""
    rows = []
    kernel: Any
    with (
        TemporaryDirectory() as folder,
        run_kernel(extra_arguments=["--log-level=ERROR"]) as kernel,
    ):
        path = Path(folder) / "times.json"
        for kind in _kinds(names):
            code = f"{_PREAMBLE}sliders.record_kernel_moves({kind.name!r}, {moves}, {str(path)!r})"
            reply = kernel.execute_interactive(code, output_hook=lambda message: None)["content"]
            if reply["status"] != "ok":
                raise RuntimeError("\n".join(reply["traceback"]))
            rows += json.loads(path.read_bytes())
    return _medians(rows)


def browser_times(names: Sequence[str] = (), moves: int = 9) -> pd.DataFrame:
    """Return, for each slider, the median time from a key press to its picture in JupyterLab."""
    kinds = _kinds(names)
    sources = [_PREAMBLE]
    for kind in kinds:
        sources += [f"cl.explore({kind.name!r})", f"sliders.rival({kind.name!r})"]
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    rows = []
    with TemporaryDirectory() as folder:
        path = Path(folder) / "sliders.ipynb"
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=METADATA), path)
        with browser.open_notebook(path) as page:
            browser.run_all(page)
            for number, kind in enumerate(kinds):
                ours, theirs = (page.locator(css).nth(number) for css in (".cl-explorer", ".rival"))
                theirs.locator("img").wait_for()
                sizes = [box.locator("img").evaluate(_PIXELS) for box in (ours, theirs)]
                if not np.allclose(np.divide(sizes[0], DENSITY), sizes[1], rtol=0.05):
                    raise RuntimeError(f"The two pictures of {kind.name} differ in size: {sizes}.")
                for index, control in enumerate(_sliders(kind)):
                    keys = ["ArrowRight", "ArrowLeft"]
                    if control.value == control.values[-1]:
                        keys.reverse()
                    for move in range(moves):
                        our_ms = ours.evaluate(_MOVE, [index, keys[move % 2], 2000])
                        patience = 20_000 if our_ms else 2000
                        their_ms = theirs.evaluate(_MOVE, [index, keys[move % 2], patience])
                        if our_ms and their_ms:
                            setup_ms = float(theirs.inner_text().rpartition("setup_ms=")[2])
                            rows.append([kind.name, control.name, our_ms, their_ms, setup_ms])
    return _medians(rows)


def summary(table: pd.DataFrame) -> str:
    """Return one line on a table from `kernel_times` or `browser_times`."""
    return (
        f"{len(table)} sliders: median {table.explorer_ms.median():.0f} ms against "
        f"{table.interact_ms.median():.0f} ms for interact; {table.speed_up.median():.1f} times "
        f"faster at the median and {table.speed_up.min():.1f} at worst "
        f"({table.speed_up_with_setup.median():.1f} and {table.speed_up_with_setup.min():.1f} "
        "if interact is charged for setup)"
    )


def main(arguments: list[str] | None = None) -> None:
    """Print both tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="explorers to time (default: all)")
    parser.add_argument("--moves", type=int, default=9, help="moves of each slider")
    parser.add_argument("--only", choices=["kernel", "browser"])
    options = parser.parse_args(arguments)
    for place, measure in {"kernel": kernel_times, "browser": browser_times}.items():
        if options.only in (None, place):
            table = measure(options.names, options.moves)
            print(f"{table.round(1).to_string()}\nIn the {place}, {summary(table)}\n", flush=True)


if __name__ == "__main__":
    main()
