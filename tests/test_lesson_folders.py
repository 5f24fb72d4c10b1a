"""The finder, and the rules that let a lesson's folder work wherever it is installed."""

import ast
import sys
from importlib import import_module

import pytest

from course_lib import lessons
from course_lib.explorers import find_explorers

OURS = ("course_lib", "lessons", "tests", "tools")
PUBLIC = ["course_lib", "course_lib.checks", "course_lib.explorers", "course_lib.plots"]
SHIPPED = [
    path for path in sorted(lessons.FOLDER.glob("*/*.py")) if not path.name.startswith("test_")
]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_lesson_imports_only_public_names(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(a.name.startswith(("course_lib.", "lessons")) for a in node.names)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith(OURS):
            assert node.module in PUBLIC
            assert {a.name for a in node.names} <= set(import_module(node.module).__all__)


def test_each_explorer_is_in_its_lessons_plan():
    for name, kind in find_explorers()[0].items():
        lesson = kind.__module__.split(".")[-2]
        assert f"`{name}`" in (lessons.FOLDER / lesson / "plan.md").read_text("utf-8")


def test_any_folder_is_found_and_a_broken_file_spoils_no_other(tmp_path, monkeypatch):
    declare = "from types import SimpleNamespace\nITEMS = [SimpleNamespace(name={})]"
    files = {
        "a_topic/quiz.py": "from .words import NAME\n" + declare.format("NAME"),
        "a_topic/words.py": "NAME = 'first'",
        "b_topic/quiz.py": "1 / 0",
        "b_topic/quiz_again.py": declare.format("'first'"),
        "b_topic/quiz_more.py": declare.format("'second'"),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(lessons, "FOLDER", tmp_path)
    monkeypatch.setattr(lessons, "__path__", [str(tmp_path)])
    items, problems = lessons.find("quiz", lambda module: module.ITEMS)
    for name in [name for name in sys.modules if "_topic" in name]:
        del sys.modules[name]
    assert list(items) == ["first", "second"]
    assert problems == [
        "b_topic/quiz.py failed to load: ZeroDivisionError: division by zero",
        "b_topic/quiz_again.py uses the name 'first' again.",
    ]
