"""Explorers and figures in real JupyterLab, in headless Chromium.

The tests share one server and run in order: the last ones stop its kernel.
"""

import os
import re
from hashlib import sha256
from io import BytesIO
from pathlib import Path

import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from playwright.sync_api import expect

from course_lib.explorers import find_explorers
from tools import browser
from tools.build_notebooks import build

ROOT = Path(__file__).parent.parent
EXPLORERS = find_explorers()[0]
GAMMA, INTERVALS = EXPLORERS["gamma_by_hand"], EXPLORERS["hundred_intervals"]
ALT = 'Empty axes, for <b>$5 & "$6"</b> </script>.'
pytestmark = pytest.mark.skipif(
    browser.find_chromium() is None and not os.environ.get("CI"), reason="Chromium is not on PATH"
)
expect.set_options(timeout=60_000)


def lesson_cell(name):
    """The cell that shows an explorer, as the lesson has it."""
    cells = nbformat.read(next(ROOT.glob("notebooks/02_*.ipynb")), 4).cells
    return nbformat.v4.new_code_cell(next(c.source for c in cells if f'("{name}"' in c.source))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("browser") / "lesson.ipynb"
    figure = "import matplotlib.pyplot as plt\nimport course_lib as cl\n"
    cells = [
        nbformat.v4.new_code_cell(f"{figure}cl.show(plt.subplots()[0], {ALT!r})"),
        nbformat.v4.new_markdown_cell("## A section that can be folded away"),
        lesson_cell(GAMMA.name),
        lesson_cell(INTERVALS.name),
        nbformat.v4.new_code_cell("pass"),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    build(path)
    with browser.open_notebook(path, presentation=True) as page:
        page.set_default_timeout(60_000)
        yield page


def alive(page, number):
    if page.locator(".cl-explorer[data-state=live]").count() < 2:
        browser.run_all(page)
    explorer = page.locator(".cl-explorer").nth(number)
    explorer.get_by_role("button", name="Reset").click()
    browser.settle(page)
    return explorer


@pytest.fixture
def gamma(page):
    return alive(page, 0)


@pytest.fixture
def intervals(page):
    return alive(page, 1)


def numbers(explorer):
    return [float(box.input_value()) for box in explorer.get_by_role("textbox").all()]


def type_in(explorer, number, text, key="Enter"):
    explorer.get_by_role("textbox").nth(number).click()
    explorer.page.keyboard.press("ControlOrMeta+a")
    explorer.page.keyboard.press("Delete")
    explorer.page.keyboard.type(text)
    explorer.page.keyboard.press(key)


def assert_shows(explorer, kind, **settings):
    """The reading, the boxes and every byte of the sharp picture are those of the settings."""
    drawing = kind(**settings)
    expected = drawing.render()
    expect(explorer.get_by_role("status")).to_have_text(expected.reading)
    expect(explorer).to_have_attribute("data-state", "live")
    assert numbers(explorer) == [v for v in drawing.start.values() if not isinstance(v, str)]
    image = explorer.locator("img")
    explorer.page.wait_for_function(
        "img => img.complete && img.naturalWidth > 1.5 * img.width", arg=image.element_handle()
    )
    data = image.evaluate(
        "async img => [...new Uint8Array(await (await fetch(img.src)).arrayBuffer())].join()"
    )
    assert sha256(bytes(map(int, data.split(",")))).digest() == sha256(expected.picture).digest()


def assert_only_still_pictures(page):
    expect(page.locator(".jp-RenderedImage img:visible")).to_have_count(3)
    expect(page.locator(".cl-still:visible")).to_have_count(2)
    assert page.locator(".jp-OutputArea .jupyter-widgets:visible").count() == 0
    assert "model not found" not in page.locator(".jp-Notebook").inner_text()


def in_session(page, action):
    page.evaluate(f"async () => {{ await jupyterapp.shell.currentWidget.sessionContext.{action} }}")


def test_an_untrusted_notebook_has_its_pictures_and_describes_them_unseen(page):
    assert_only_still_pictures(page)
    descriptions = page.locator(".cl-alt")
    assert descriptions.all_text_contents() == [ALT, GAMMA.alt, INTERVALS.alt]
    assert descriptions.evaluate_all("all => all.map(e => e.offsetHeight)") == [1, 1, 1]
    assert "Empty axes" in page.locator(".jp-OutputArea").first.aria_snapshot()


def test_a_still_picture_comes_alive_as_its_caption_says_with_nothing_else_run(page):
    page.locator(".jp-RenderedImage img").nth(1).click()
    page.keyboard.press("Shift+Enter")
    assert_shows(page.locator(".cl-explorer"), GAMMA)
    assert browser.cell_errors(page) == []


def test_each_picture_shows_once_with_its_alt_text(page, gamma):
    pictures = page.locator(".jp-OutputArea img:visible")
    assert pictures.evaluate_all("all => all.map(e => e.alt)") == [ALT, GAMMA.alt, INTERVALS.alt]
    assert page.locator(".cl-still:visible").count() == 0


def test_typed_numbers_take_effect_and_reset_clears_them(gamma):
    type_in(gamma, 0, "2.9")
    type_in(gamma, 1, "0.0076", key="Tab")
    assert_shows(gamma, GAMMA, shape=2.9, rate=0.0076)
    type_in(gamma, 1, " 7.654e-3")  # between two stops
    assert_shows(gamma, GAMMA, shape=2.9, rate=0.007654)
    gamma.get_by_role("button", name="Reset").press("Enter")
    assert_shows(gamma, GAMMA)


@pytest.mark.parametrize(
    ("box", "text", "settings", "remark"),
    [
        (0, "7", {"p": 0.99}, "no 7, so it is at the nearest: 0.99"),
        (1, "47", {"n": 50}, "nearest: 50"),
        (2, "2.7", {"run": 3}, "nearest: 3"),
        (0, "0,3", {}, "Type a number such as 0.5"),
        (0, "", {}, "was not used"),
        (0, "<b>x", {}, '"<b>x" was not used'),
    ],
)
def test_a_number_that_cannot_be_used_never_stays_in_its_box(
    intervals, box, text, settings, remark
):
    type_in(intervals, box, text)
    expect(intervals.locator(".cl-remark")).to_contain_text(remark)
    assert_shows(intervals, INTERVALS, **settings)


def test_after_a_click_the_keys_work_the_control_and_not_the_notebook(page, intervals):
    intervals.get_by_role("slider").first.click(position={"x": 150, "y": 12})
    p = numbers(intervals)[0]
    for key in ["ArrowLeft", "ArrowLeft", "ArrowDown", "ArrowRight", "x", "m", "2", "d", "d"]:
        page.keyboard.press(key)
    assert_shows(intervals, INTERVALS, p=round(p - 0.02, 2))
    intervals.get_by_role("slider").first.press("Home")
    intervals.get_by_text("Clopper-Pearson", exact=True).click()
    assert_shows(intervals, INTERVALS, p=0.01, better="Clopper-Pearson")
    page.keyboard.press("ArrowLeft")
    assert_shows(intervals, INTERVALS, p=0.01, better="Wilson")
    expect(page.locator(".jp-CodeCell:visible")).to_have_count(4)


def test_a_fast_drag_ends_on_the_picture_of_the_last_value(page, gamma):
    browser.drag(page, gamma.get_by_role("slider").first, 1, steps=40)
    browser.drag(page, gamma.get_by_role("slider").first, 0.3, steps=40)
    assert_shows(gamma, GAMMA, shape=2.2)


def test_a_screen_reader_gets_each_sliders_name_and_value(page, gamma, intervals):
    slider = intervals.get_by_role("slider", name="flips, n", exact=True)
    slider.press("ArrowRight")
    expect(slider).to_have_attribute("aria-valuetext", "30")
    nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    sliders = [node for node in nodes if node.get("role", {}).get("value") == "slider"]
    assert {node["name"]["value"]: node["value"]["value"] for node in sliders} == pytest.approx(
        {"shape": 1, "rate (per s)": 0.0026, "true p": 0.5, "flips, n": 30, "simulation run": 1}
    )
    expect(intervals.get_by_role("radiogroup", name="right panel")).to_be_visible()


@pytest.mark.parametrize("theme", ["Dark", "Light"])
def test_a_handle_stands_out_from_the_page(page, gamma, theme):
    browser.command(page, "apputils:change-theme", theme=f"JupyterLab {theme}")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
    browser.wait_until_ready(page)
    shot = Image.open(BytesIO(gamma.get_by_role("slider").first.screenshot())).convert("RGB")
    light = (np.asarray(shot) / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722] + 0.05
    handle, background = light[len(light) // 2, 8], light[0, -1]
    assert max(handle / background, background / handle) >= 3  # WCAG's contrast for controls


def test_the_tallest_explorer_fits_a_projector_with_whole_labels(page, intervals):
    assert len(INTERVALS.controls) == max(len(kind.controls) for kind in EXPLORERS.values())
    room = page.locator(".jp-WindowedPanel-outer").evaluate("e => e.clientHeight")
    assert intervals.evaluate("e => e.offsetHeight") <= room
    cut_off = "a => a.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML)"
    assert page.locator(".cl-controls > *").evaluate_all(cut_off) == []


def test_running_the_cell_again_keeps_the_settings_and_replaces_the_widget(page, gamma):
    open_widgets = """async () => {
        const kernel = window.jupyterapp.shell.currentWidget.sessionContext.session.kernel;
        return Object.keys((await kernel.requestCommInfo({})).content.comms);
    }"""
    before = set(page.evaluate(open_widgets))
    browser.drag(page, gamma.get_by_role("slider").first, 0.5)
    page.keyboard.press("Shift+Enter")
    browser.settle(page)
    after = set(page.evaluate(open_widgets))
    assert after != before and len(after) == len(before)
    expect(page.locator(".cl-explorer")).to_have_count(2)
    assert_shows(gamma, GAMMA, shape=3.0)
    type_in(gamma, 1, "0.008", key="Shift+Enter")
    browser.settle(page)
    expect(page.locator(".cl-explorer")).to_have_count(2)
    assert_shows(gamma, GAMMA, shape=3.0, rate=0.008)
    gamma.get_by_role("button", name="Reset").click()
    assert_shows(gamma, GAMMA)


def test_a_picture_that_lags_behind_its_controls_says_so(page, gamma):
    # Holding the interpreter's lock stalls the widgets' thread too, as a long computation can.
    code = (
        "import sys, time; usual = sys.getswitchinterval(); sys.setswitchinterval(9)\n"
        "time.sleep(0.1); end = time.monotonic() + 4\n"
        "while time.monotonic() < end: pass\n"
        "sys.setswitchinterval(usual)"
    )
    in_session(page, f"session.kernel.requestExecute({{code: {code!r}}})")
    page.wait_for_timeout(1000)
    gamma.get_by_role("slider").first.press("End")
    expect(gamma.locator(".cl-notice")).to_contain_text("has not caught up")
    assert_shows(gamma, GAMMA, shape=5.0)


def test_a_lost_connection_stops_the_controls_until_it_is_back(page, gamma):
    meanwhile = gamma.evaluate(
        """async explorer => {
            const back = jupyterapp.shell.currentWidget.sessionContext.session.kernel.reconnect();
            const seen = [explorer.innerText, explorer.querySelectorAll("input:enabled").length];
            await back;
            return seen;
        }"""
    )
    assert "lost touch with the kernel" in meanwhile[0] and meanwhile[1] == 0
    type_in(gamma, 0, "4")
    assert_shows(gamma, GAMMA, shape=4.0)


def test_an_export_with_the_dialogs_defaults_keeps_every_picture(page, gamma):
    browser.command(page, "docmanager:save")
    page.evaluate("() => { window.open = address => { window.exported = address } }")
    page.evaluate(
        "() => { jupyterapp.commands.execute('notebook:export-to-format', {format: 'html'}) }"
    )
    page.locator(".jp-Dialog .jp-mod-accept").click()
    address = page.wait_for_function("window.exported").json_value()
    assert "sanitize_html=true" in address
    html = page.evaluate("async address => (await fetch(address)).text()", address)
    outputs = BeautifulSoup(html, "html.parser").select(".jp-OutputArea")
    for output, alt in zip(outputs, [ALT, GAMMA.alt, INTERVALS.alt], strict=True):
        (image,) = output.select("img")
        assert image["src"].startswith("data:image/png;base64,iVBOR")
        assert alt in output.text
        assert not re.search(r"base64|[<{]", output.text.replace(alt, ""))


def test_reloading_the_page_keeps_a_live_explorer_as_it_was(page, gamma):
    type_in(gamma, 0, "2.5")
    browser.command(page, "docmanager:save")
    page.reload()
    browser.wait_until_ready(page)
    expect(page.locator(".cl-explorer")).to_have_count(2)
    assert_shows(gamma, GAMMA, shape=2.5)


@pytest.mark.parametrize(
    "ending",
    [
        "restartKernel()",
        "session.kernel.requestExecute({code: 'import os; os._exit(1)'})",
        "shutdown()",
    ],
    ids=["restart", "crash", "shutdown"],
)
def test_a_dead_explorer_looks_dead_and_says_what_to_do(page, gamma, ending):
    type_in(gamma, 0, "2")
    assert_shows(gamma, GAMMA, shape=2.0)
    in_session(page, ending)
    for explorer in page.locator(".cl-explorer").all():
        expect(explorer.locator(".cl-notice")).to_contain_text("press Shift+Enter")
        expect(explorer.locator("img")).to_have_css("filter", "grayscale(1)")
        assert explorer.locator(":is(input, button):enabled").count() == 0
    if "exit" in ending:
        page.locator(".jp-Dialog .jp-mod-accept").click()
    gamma.get_by_role("slider").first.click(force=True)
    assert numbers(gamma) == [2, 0.0026]
    if ending != "shutdown()":
        browser.wait_until_ready(page)
    gamma.locator("img").click(position={"x": 20, "y": 20})
    page.keyboard.press("Shift+Enter")
    assert_shows(gamma, GAMMA)


def test_a_learners_saved_copy_reopens_as_pictures_with_alt_text(page, gamma):
    browser.command(page, "docmanager:save")
    in_session(page, "shutdown()")
    page.reload()
    browser.wait_until_ready(page)
    # The widget manager gives up on the dead widgets only once it has asked the new kernel.
    page.get_by_text("model not found").first.wait_for(state="attached")
    assert_only_still_pictures(page)
    pictures = page.locator(".jp-OutputArea img")
    assert pictures.evaluate_all("all => all.map(e => e.alt)") == [ALT, GAMMA.alt, INTERVALS.alt]
