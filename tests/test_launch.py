import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from course_lib import launch, locations

COURSE = [
    "exercises/01.ipynb",
    "notebooks/00_start_here.ipynb",
    "notebooks/examples/assay.xlsx",
    "solutions/01.ipynb",
]


@pytest.fixture
def materials(tmp_path, monkeypatch):
    root = tmp_path.resolve() / "originals"
    for name in [*COURSE, "notebooks/.ipynb_checkpoints/00.ipynb", "notebooks/__pycache__/a.pyc"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    monkeypatch.setattr(locations, "MATERIALS", root)
    return root


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my cours é"


def run(folder, *flags):
    return launch.main([str(folder), "--no-launch", *flags])


def files(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def test_copies_the_course_without_checkpoints(materials, folder):
    assert run(folder) == 0
    assert files(folder) == COURSE
    assert [(folder / name).read_text() for name in COURSE] == COURSE


def test_a_second_run_keeps_edits_and_restores_deleted_files(materials, folder, capsys):
    run(folder)
    (folder / COURSE[0]).write_text("my answer")
    (folder / COURSE[1]).unlink()
    assert run(folder) == 0
    assert (folder / COURSE[0]).read_text() == "my answer"
    assert files(folder) == COURSE
    assert "copied: 1. Already there, and kept as they are: 3." in capsys.readouterr().out


def test_no_solutions(materials, folder, capsys):
    run(folder, "--no-solutions")
    assert files(folder) == COURSE[:-1]
    run(folder)
    run(folder, "--no-solutions")
    assert files(folder) == COURSE
    assert "solutions folder was already there" in capsys.readouterr().out


def test_the_default_is_in_the_home_folder(materials, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    launch.main(["--no-launch"])
    assert files(folder / "likelihood-course") == COURSE


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("originals", "originals. Name another"),
        ("originals/notebooks/mine", "originals. Name another"),
        ("file", "is a file"),
        ("file/inside", "folder that you can write to"),
    ],
)
def test_unusable_folders(materials, tmp_path, capsys, target, message):
    (tmp_path / "file").write_text("mine")
    before = files(tmp_path)
    assert run(tmp_path / target) == 1
    assert message in capsys.readouterr().err
    assert files(tmp_path) == before


def test_jupyterlab_demands_its_token_and_stops_on_interrupt(materials, folder, tmp_path):
    settings = tmp_path / "jupyter"
    settings.mkdir()
    # A setting left over from other work must not turn the token off.
    config = {"IdentityProvider": {"token": ""}, "LabApp": {"open_browser": False}}
    config["ServerApp"] = {"open_browser": False, "ip": "127.0.0.1", "port": 0}
    (settings / "jupyter_server_config.json").write_text(json.dumps(config))
    environment = {k: v for k, v in os.environ.items() if not k.startswith("JUPYTER")}
    for kind in ("CONFIG", "DATA", "RUNTIME"):
        environment[f"JUPYTER_{kind}_DIR"] = str(settings)
    script = (
        "import pathlib, sys; from course_lib import launch, locations; "
        "locations.MATERIALS = pathlib.Path(sys.argv[1]); sys.exit(launch.main(sys.argv[2:]))"
    )
    log = tmp_path / "log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            [sys.executable, "-c", script, materials, folder],
            cwd=Path(launch.__file__).parent.parent,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        for _ in range(1200):
            if b"Control-C" in log.read_bytes() or server.poll() is not None:
                break
            time.sleep(0.1)
        assert server.poll() is None, log.read_text(errors="replace")
        info = json.loads(next(settings.glob("jpserver-*.json")).read_text())
        for _ in range(600):  # the server announces itself a moment before it listens
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", info["port"])) == 0:
                    break
            time.sleep(0.1)
        get = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
        with pytest.raises(urllib.error.HTTPError, match="403"):
            get(info["url"] + "api/contents", timeout=60)
        with get(f"{info['url']}api/contents?token={info['token']}", timeout=60) as reply:
            listed = {entry["name"] for entry in json.load(reply)["content"]}
        assert listed == {"notebooks", "exercises", "solutions"}
        assert f"{launch.START_PAGE}?token={info['token']}".encode() in log.read_bytes()
        if sys.platform != "win32":
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
            assert b"Traceback" not in log.read_bytes()
    finally:
        if server.poll() is None and sys.platform == "win32":
            # A virtual environment's python.exe is a launcher with the interpreter as its child.
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(server.pid)], check=False)
        server.kill()
        server.wait()
