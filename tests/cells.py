"""Run a notebook's cells in any order, and note what each one shows.

The cells run in this process and their figures are drawn small, which is several times quicker
than a kernel for each notebook.
"""

import ast
import contextlib
import io
import pickle
import re
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from unittest import mock

import matplotlib
import nbformat
import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure

from course_lib.plots.picture import Picture
from tests.cell_names import Names

ROOT = Path(__file__).parent.parent
FOLDERS = ["notebooks", "solutions", "exercises"]
NOTEBOOKS = sorted(
    path
    for folder in FOLDERS
    for path in (ROOT / folder).rglob("*.ipynb")
    if ".ipynb_checkpoints" not in path.parts
)
DOTS_PER_INCH = 40
EXPLORER_ALONE = re.compile(r'import course_lib as cl\s+cl\.explore\("\w+"\)')


@dataclass(frozen=True)
class Shown:
    """What a cell printed (alt text included), the words on its figures, and their pixels."""

    text: str
    labels: tuple[str, ...]
    pictures: tuple[str, ...]


class Canvas(RendererAgg):
    """Draws a figure's marks, and lists its words with their places in place of drawing them."""

    def __init__(self, figure):
        figure.set_layout_engine("none")
        figure.set_dpi(DOTS_PER_INCH)
        super().__init__(*map(int, figure.bbox.size), DOTS_PER_INCH)
        self.words = []
        figure.draw(self)

    def get_text_width_height_descent(self, text, font, ismath):
        return len(text), 1, 0

    def draw_text(self, gc, x, y, text, *args, **kwargs):
        self.words.append((text, round(x), round(y)))

    def digest(self):
        return sha256(bytes(self.buffer_rgba()) + repr(self.words).encode()).hexdigest()


def code_cells(path):
    """The source of each code cell, by its number among all the cells, counted from 1.

    A cell that only opens an explorer is left out: it uses none of the notebook's values.
    """
    return {
        number: cell.source
        for number, cell in enumerate(nbformat.read(path, 4).cells, start=1)
        if cell.cell_type == "code" and not EXPLORER_ALONE.fullmatch(cell.source)
    }


def run(source, names):
    """Run one cell among the given names, as a kernel would, and return what it shows."""
    statements = ast.parse(source).body
    last = statements.pop() if statements and isinstance(statements[-1], ast.Expr) else None
    figures, make = [], Figure.__init__

    def make_and_note(figure, *args, **kwargs):
        make(figure, *args, **kwargs)
        figures.append(figure)

    with (
        mock.patch.object(Figure, "__init__", make_and_note),
        contextlib.redirect_stdout(io.StringIO()) as printed,
    ):
        exec(compile(ast.Module(statements, []), "<cell>", "exec"), names)
        value = last and eval(compile(ast.Expression(last.value), "<cell>", "eval"), names)
        if value is not None:
            print(repr(value))
    if isinstance(value, Picture) and value.figure not in figures:
        figures.append(value.figure)  # drawn on an earlier run, and shown again
    canvases = [Canvas(figure) for figure in figures]
    pyplot.close("all")
    labels = tuple(word[0] for canvas in canvases for word in canvas.words)
    return Shown(printed.getvalue(), labels, tuple(canvas.digest() for canvas in canvases))


def contents(value):
    """A value's data, in a form that differs once they are changed in place."""
    if isinstance(value, dict):
        return [(key, contents(item)) for key, item in value.items()]
    if isinstance(value, (list, tuple, set)):
        return [contents(item) for item in value]
    if isinstance(value, (pd.DataFrame, pd.Series)):
        return value.to_csv()  # pandas rearranges its insides when they are merely read
    return (
        pickle.dumps(value) if isinstance(value, (np.ndarray, np.random.Generator)) else id(value)
    )


class RunAll:
    """A notebook after Run All: its `cells`, what each has `shown`, and the `names` they left.

    `altered` lists each cell that changed, in place, a value that it took from another.
    """

    def __init__(self, path):
        self.cells, self.names, self.shown, self.altered = code_cells(path), {}, {}, []
        self.path, self.style = path, {}
        with self.kernel():
            for number, source in self.cells.items():
                taken = {name: self.names.get(name) for name in Names(source).takes}
                before = {name: contents(value) for name, value in taken.items()}
                self.shown[number] = run(source, self.names)
                self.altered += [
                    f"cell {number} changes {name}"
                    for name, value in taken.items()
                    if contents(value) != before[name]
                ]
            self.style = matplotlib.rcParams.copy()

    @contextlib.contextmanager
    def kernel(self):
        """Work in a copy of the notebook's folder, with the figure style that its cells set."""
        with tempfile.TemporaryDirectory() as folder, matplotlib.rc_context(self.style):
            others = shutil.ignore_patterns("*.ipynb")
            shutil.copytree(self.path.parent, folder, ignore=others, dirs_exist_ok=True)
            with contextlib.chdir(folder):
                yield


run_all = cache(RunAll)
