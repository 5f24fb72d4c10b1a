"""The library's imports point one way, and only `fitting` looks inside a fit."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

import course_lib

LIBRARY = Path(course_lib.__file__).parent
LAYERS = {"fitting": 1, "plots": 2, "api": 3, "explorers": 3, "checks": 3, "report": 4}


def name_of(path):
    parts = path.relative_to(LIBRARY.parent).with_suffix("").parts
    return ".".join(parts[:-1] if parts[-1] == "__init__" else parts)


MODULES = {name_of(path): path for path in LIBRARY.rglob("*.py")}


def imports(path):
    """The library's modules that a file imports, at its top or inside a function."""
    package, found = name_of(path.with_name("__init__.py")), set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            members = (f"{source}.{alias.name}" for alias in node.names)
            found |= {member if member in MODULES else source for member in members}
    return found & MODULES.keys() - {"course_lib"}


GRAPH = {name: imports(path) for name, path in MODULES.items()}


def test_there_is_no_import_cycle():
    assert "course_lib.plots.diagnostics" in GRAPH["course_lib.api"]  # late imports are seen
    assert set(graphlib.TopologicalSorter(GRAPH).static_order()) == set(MODULES)


def test_imports_point_one_way():
    def layer(name):
        return LAYERS.get(name.split(".")[1] if "." in name else "")

    pairs = [(a, b) for a in GRAPH for b in GRAPH[a] if layer(a) and layer(b)]
    assert [(a, b) for a, b in pairs if layer(a) < layer(b)] == []


def test_nothing_else_reaches_inside_a_fit():
    outside = [name for name in MODULES if not name.startswith("course_lib.fitting")]
    assert [n for n in outside if any(m.startswith("course_lib.fitting.") for m in GRAPH[n])] == []
    assert [n for n in outside if "._solution" in MODULES[n].read_text(encoding="utf-8")] == []
