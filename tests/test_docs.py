"""The manual keeps up with the product. Its `>>>` examples run as doctests."""

import re
import tomllib
from pathlib import Path

import pytest
from PIL import Image

import course_lib as cl

ROOT = Path(__file__).resolve().parent.parent


def read(name):
    return (ROOT / name).read_text("utf-8")


def missing_from_reference(prefix, names):
    text = read("docs/reference.md")
    public = [name for name in names if not name.startswith("_")]
    assert public
    return [name for name in public if not re.search(rf"`{prefix}\.{name}\b", text)]


def test_reference_has_every_public_name():
    assert missing_from_reference("cl", [*cl.__all__, "no_such_name"]) == ["no_such_name"]


def test_reference_has_every_member_of_a_result():
    values = [12, 3, 40, 25, 7, 33]
    simple, full = (cl.fit_distribution(name, values) for name in ("exponential", "gamma"))
    own = cl.fit_likelihood(lambda y, mean: -((y - mean) ** 2), values, {"mean": 10})
    curves = [cl.fit_line(range(6), values), cl.fit_curve("power_law", range(1, 7), values)]
    members = {
        "fit": {name for fit in [full, own, *curves] for name in dir(fit)},
        "boot": dir(simple.bootstrap(100, rng=1)),
        "test": dir(cl.likelihood_ratio_test(simple, full)),
        "goodness": dir(simple.goodness_of_fit(100, rng=1)),
        "report": dir(cl.Report),
    }
    missing = {prefix: missing_from_reference(prefix, names) for prefix, names in members.items()}
    assert not any(missing.values()), missing


def test_readme_lists_every_lesson_and_page():
    paths = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/*.md")]
    names = [path.relative_to(ROOT).as_posix() for path in paths]
    assert [name for name in names if f"]({name})" not in read("README.md")] == []


def test_changelog_and_readme_name_this_version():
    version = tomllib.loads(read("pyproject.toml"))["project"]["version"]
    assert re.findall(r"^## (\d\S+)", read("CHANGELOG.md"), re.M)[0] == version
    assert f"likelihood_course-{version}-" in read("README.md")


def test_moving_picture_moves_and_is_small():
    path = ROOT / "docs" / "explorer.gif"
    with Image.open(path) as picture:
        assert picture.n_frames > 5
    assert path.stat().st_size < 1_000_000


def test_instructor_guide_links_to_every_plan():
    plans = [path.relative_to(ROOT).as_posix() for path in ROOT.glob("lessons/*/plan.md")]
    assert plans
    assert [plan for plan in plans if f"](../{plan})" not in read("docs/instructors.md")] == []


@pytest.mark.parametrize("half", ["First", "Second"])
def test_workshop_times_add_up(half):
    table = read("docs/instructors.md").split(f"| {half} half |")[1].split("\n\n")[0]
    rows = re.findall(r"^\| (\d):(\d\d) \| (\d+) \|", table, re.M)
    clock = 0
    for hours, minutes, length in rows:
        assert 60 * int(hours) + int(minutes) == clock
        clock += int(length)
    assert clock == 240
