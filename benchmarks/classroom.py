"""What a class waits for: importing, reading a file, checking an answer and Run All."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import nbformat
import numpy as np
import pandas as pd

import course_lib as cl
from benchmarks.timing import PEAK_MB, python, side_by_side
from tests.answers import ANSWERS, answer
from tools.build_notebooks import ROOT, cell_seconds, run

STACK = "import numpy, scipy.stats, pandas, matplotlib, ipywidgets"


def start_up() -> Iterator[dict]:
    """Importing, in a fresh interpreter. Each part of course_lib loads when it is first used."""
    for work, code in {
        "import course_lib": "import course_lib",
        "import course_lib and all its parts": "from course_lib import *",
    }.items():
        yield side_by_side(work, partial(python, code), "its libraries", partial(python, STACK))


def files() -> Iterator[dict]:
    """Synthetic tables with a label, a whole number and two decimals in each row."""
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        for n, suffix in [(100, "csv"), (1_000_000, "csv"), (100, "xlsx"), (20_000, "xlsx")]:
            columns = {"strain": rng.choice(["wild", "mutant"], n), "count": rng.poisson(9, n)}
            table = pd.DataFrame(columns | {k: rng.normal(9, 1, n).round(4) for k in "xy"})
            path = Path(folder) / f"table.{suffix}"
            (table.to_csv if suffix == "csv" else table.to_excel)(path, index=False)
            rival = partial(pd.read_csv if suffix == "csv" else pd.read_excel, path)
            ours = partial(cl.read_table, path)
            yield side_by_side(f"read_table, {n:,} rows of {suffix}", ours, "pandas", rival)


def checks() -> Iterator[dict]:
    """cl.check on the worked answer to every exercise, including any first loading of data."""
    times = []
    for name in ANSWERS:
        given = answer(name)
        start = perf_counter()
        with redirect_stdout(io.StringIO()):
            cl.check(name, given)
        times.append(1000 * (perf_counter() - start))
    yield {"work": f"{len(times)} checks", "median_ms": np.median(times), "worst_ms": max(times)}


def notebooks() -> Iterator[dict]:
    """Run All in a fresh kernel. The first cell, which imports, is timed apart."""
    for path in sorted([*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("solutions/*.ipynb")]):
        notebook = nbformat.read(path, as_version=4)
        notebook.cells.append(nbformat.v4.new_code_cell(f"print({PEAK_MB})"))
        run(notebook, path.parent)
        first, *rest = (cell_seconds(c) for c in notebook.cells if c.cell_type == "code")
        yield {
            "work": f"{path.parent.name}/{path.stem}",
            "total_s": first + sum(rest),
            "first_cell_s": first,
            "slowest_other_s": max(rest),
            "peak_MB": float(notebook.cells[-1].outputs[0].text),
        }
