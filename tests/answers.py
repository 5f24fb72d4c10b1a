"""Try a check on variations of its worked solution, as listed in lessons/*/answers.toml.

The notebook holds the data and a right answer, so a variation says only what differs. Each of its
lines is either an edit to the solution's cell, ``old => new``, or code to run just before the
cell's ``cl.check``. One that holds the word METHOD is tried with each of the OPTIMISERS.
"""

import contextlib
import io
import re
import tomllib
import warnings
from functools import cache

import nbformat

from course_lib.checks.catalogue import checked_in
from course_lib.lessons import FOLDER
from course_lib.locations import MATERIALS

OPTIMISERS = ["Nelder-Mead", "Powell", "L-BFGS-B"]
NOTEBOOK_OF = {
    name: path
    for path in sorted(MATERIALS.glob("*/*.ipynb"))
    if path.parent.name != "exercises"
    for name in checked_in(path)
}
ANSWERS = {
    name: listed
    for path in sorted(FOLDER.glob("*/answers.toml"))
    for name, listed in tomllib.loads(path.read_text("utf-8")).items()
}


def run(source, names):
    """Run code among the given names, and return what it prints as one line."""
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()) as out:
        exec(source, names)
    return " ".join(out.getvalue().split())


@cache
def worked(path):
    """The names that a notebook sets, and the last cell to make each check."""
    names, cells = {}, {}
    for cell in nbformat.read(path, 4).cells:
        checked = re.findall(r'^cl\.check\("(\w+)"', cell.source, re.MULTILINE)
        only_shows = "solution" in cell.metadata.get("tags", []) or "cl.show(" in cell.source
        if cell.cell_type == "code" and (checked or not only_shows):
            run(cell.source.replace("cl.check(", "slice("), names)
            cells |= dict.fromkeys(checked, cell.source)
    return names, cells


def answer(name, variation=""):
    """The answer that the solution hands to cl.check, after this variation."""
    names, cells = worked(NOTEBOOK_OF[name])
    code, added = cells[name], []
    for line in variation.splitlines():
        if " => " in line:
            old, new = line.split(" => ")
            assert old in code, f"the solution of {name} has no {old!r} to edit"
            code = code.replace(old, new)
        else:
            added.append(line)
    names = names.copy()
    run(code.replace("cl.check(", "\n".join([*added, "_, handed_in = ("])), names)
    return names["handed_in"]


def variations(listed):
    """Expand one variation, or a list of them, over the optimisers."""
    for text in [listed] if isinstance(listed, str) else listed:
        yield from dict.fromkeys(text.replace("METHOD", f'"{method}"') for method in OPTIMISERS)
