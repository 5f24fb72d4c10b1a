"""Drive a private JupyterLab in headless Chromium, for screenshots, tests and benchmarks."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from playwright.sync_api import Locator, Page, sync_playwright

PROJECTOR = (1280, 720)
_CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_HANDLE_PIXELS = 16
_PANEL = "window.jupyterapp.shell.currentWidget"


def find_chromium() -> str | None:
    """Return the path of Chromium or Chrome, if one is on PATH."""
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def _write_settings(folder: Path, dark: bool) -> None:
    settings = {
        "apputils-extension/themes": {"theme": f"JupyterLab {'Dark' if dark else 'Light'}"},
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        # By default only the cells in view are on the page.
        "notebook-extension/tracker": {"windowingMode": "none"},
    }
    for plugin, values in settings.items():
        path = folder / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values), encoding="utf-8")


@contextmanager
def _server(home: Path, root: Path) -> Iterator[str]:
    """Serve `root` on a free loopback port, and yield a URL in which to put a notebook's name."""
    token = secrets.token_hex(16)
    folders = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    environment = os.environ | {key: str(home / name) for key, name in folders.items()}
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", "--port=0", f"--ServerApp.root_dir={root}"),
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LanguageServerManager.autodetect=False",
    ]
    log = home / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            command, env=environment | {"JUPYTER_TOKEN": token}, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 180
        # The server writes its "open" page after the file that gives its port.
        while not list(home.glob("runtime/jpserver-*-open.html")):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{log.read_text('utf-8')}")
            time.sleep(0.2)
        port = json.loads(next(home.glob("runtime/jpserver-*.json")).read_bytes())["port"]
        yield f"http://127.0.0.1:{port}/lab/tree/{{}}?token={token}"
    finally:
        server.terminate()
        try:
            server.wait(30)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


@contextmanager
def open_notebook(notebook: Path, dark: bool = False, presentation: bool = False) -> Iterator[Page]:
    """Open a temporary copy of a notebook in JupyterLab at projector size, and yield the page."""
    chromium = find_chromium()
    if chromium is None:
        raise RuntimeError("Chromium is not on PATH. Install it, for example: apt install chromium")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        root = home / "course"
        root.mkdir()
        shutil.copy(notebook, root)
        if (examples := notebook.with_name("examples")).is_dir():
            shutil.copytree(examples, root / "examples")
        _write_settings(home / "settings", dark)
        with _server(home, root) as url, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=_CHROMIUM_FLAGS)
            try:
                page = browser.new_page(viewport={"width": PROJECTOR[0], "height": PROJECTOR[1]})
                page.set_default_timeout(180_000)
                page.goto(url.format(quote(notebook.name)))
                wait_until_ready(page)
                if page.evaluate("!window.jupyterapp.shell.leftCollapsed"):
                    command(page, "application:toggle-left-area")
                if presentation:
                    command(page, "application:toggle-presentation-mode")
                yield page
            finally:
                browser.close()


def wait_until_ready(page: Page) -> None:
    """Wait until the notebook is on the page and its kernel is idle."""
    page.wait_for_function(
        """() => {
            const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
            return kernel?.status === 'idle' && kernel.connectionStatus === 'connected'
                && !document.getElementById('jupyterlab-splash');
        }""",
        polling=250,
    )


def command(page: Page, name: str, **arguments: Any) -> None:
    """Run a JupyterLab command, such as ``docmanager:save``, and wait for it."""
    page.evaluate(
        "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args); }",
        [name, arguments],
    )


def run_all(page: Page) -> None:
    """Run every cell, and wait until each explorer has come alive."""
    command(page, "notebook:run-all-cells")
    wait_until_ready(page)
    page.wait_for_function(
        """() => [...document.querySelectorAll('.cl-explorer img')].filter(i => i.naturalWidth)
            .length >= document.querySelectorAll('.cl-still').length""",
        polling=250,
    )


def cell_errors(page: Page) -> list[str]:
    """Return the text of every error and warning that the cells show."""
    errors = page.locator('.jp-OutputArea [data-mime-type="application/vnd.jupyter.stderr"]')
    return errors.all_inner_texts()


def settle(page: Page) -> None:
    """Wait until the kernel has been silent for a moment, so that no slider move is pending."""
    page.evaluate(
        f"""async () => {{
            const kernel = {_PANEL}.sessionContext.session.kernel;
            let last = performance.now();
            const heard = () => {{ last = performance.now(); }};
            kernel.anyMessage.connect(heard);
            await kernel.requestKernelInfo();
            while (kernel.status === 'busy' || performance.now() - last < 400)
                await new Promise(resolve => setTimeout(resolve, 50));
            kernel.anyMessage.disconnect(heard);
        }}"""
    )


def drag(page: Page, slider: Locator, fraction: float, steps: int = 1) -> None:
    """Drag a slider's handle to a fraction of its track, and wait for the picture."""
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    assert box is not None
    left, length = box["x"] + _HANDLE_PIXELS / 2, box["width"] - _HANDLE_PIXELS
    middle = box["y"] + box["height"] / 2
    page.mouse.move(left + length * slider.evaluate("e => e.value / e.max"), middle)
    page.mouse.down()
    page.mouse.move(left + length * fraction, middle, steps=steps)
    page.mouse.up()
    settle(page)
