"""Every link in the notebooks and the manual. Web links are checked for form, and not fetched."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import mistune
import nbformat
import pytest
from bs4 import BeautifulSoup

from course_lib.launch import copy_course

ROOT = Path(__file__).resolve().parent.parent
PATTERNS = [
    "*.md",
    "docs/*.md",
    "lessons/*/*.md",
    "notebooks/*.ipynb",
    "exercises/*.ipynb",
    "solutions/*.ipynb",
]
PAGES = sorted(path.relative_to(ROOT) for pattern in PATTERNS for path in ROOT.glob(pattern))
DOI = r"10\.\d{4,9}/[^\s<>\"]*\w"
render = mistune.create_markdown(escape=False, plugins=["table", "url", "math"])


@cache
def parse(path):
    if path.suffix == ".ipynb":
        cells = nbformat.read(path, as_version=4).cells
        texts = [cell.source for cell in cells if cell.cell_type == "markdown"]
    else:
        texts = [path.read_text("utf-8")]
    return BeautifulSoup("".join(map(render, texts)), "html.parser")


def anchors(path):
    """JupyterLab turns a heading's spaces to hyphens. GitHub also drops case and punctuation."""
    titles = [h.get_text().replace(" ", "-") for h in parse(path).find_all(re.compile(r"^h\d$"))]
    return titles if path.suffix == ".ipynb" else [re.sub(r"[^\w-]", "", t.lower()) for t in titles]


@cache
def known_dois():
    sources = [ROOT / "docs" / "references.md", ROOT / "data" / "catalogue.toml"]
    return {doi for path in sources for doi in re.findall(DOI, path.read_text("utf-8"))}


def works(link, page, root):
    url = urlsplit(link)
    if url.scheme or url.netloc:
        if url.netloc.endswith("doi.org") and unquote(url.path[1:]) not in known_dois():
            return False
        return bool(re.fullmatch(r"https://([a-z0-9-]+\.)+[a-z]{2,}(/\S*)?", unquote(link)))
    target = (page.parent / unquote(url.path)).resolve() if url.path else page
    if not (target.exists() and target.is_relative_to(root)):
        return False
    return not url.fragment or unquote(url.fragment) in anchors(target)


def broken_links(page, root):
    links = [tag.get("href", tag.get("src")) for tag in parse(page).select("a[href], img[src]")]
    return [link for link in links if not works(link, page, root)]


@pytest.mark.parametrize("page", PAGES, ids=Path.as_posix)
def test_links_in_the_checkout(page):
    assert broken_links(ROOT / page, ROOT) == []


@pytest.mark.parametrize("solutions", [True, False])
def test_notebooks_link_only_to_what_a_learner_has(tmp_path, solutions):
    copy_course(tmp_path, solutions=solutions)
    broken = {page: broken_links(page, tmp_path) for page in tmp_path.rglob("*.ipynb")}
    assert broken
    assert {page: links for page, links in broken.items() if links} == {}


def test_each_kind_of_broken_link_is_caught(tmp_path):
    good = ["page.md", "#a-title", "https://numpy.org/doc/", "https://doi.org/10.1007/b97636"]
    bad = ["gone.md", "page.md#gone", "..", "https:/numpy.org", "https://doi.org/10.1007/b9763"]
    page = tmp_path / "page.md"
    links = " ".join(f"[text]({link})" for link in good + bad)
    page.write_text(f"# A title?\n\n{links} ![alt](gone.gif) `[code](skipped.md)`", "utf-8")
    assert broken_links(page, tmp_path) == [*bad, "gone.gif"]
