"""Loading tables by name, and downloading the measured lifetimes from a loopback server."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pandas as pd
import pooch
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import course_lib as cl
from course_lib import catalogue
from course_lib.locations import MATERIALS

ENTRIES = catalogue._catalogue()

# Made-up numbers in the layout of the measured file: comments, then unsorted, ragged columns.
RAGGED = b"# Lifetimes, in seconds.\n#\n12 uM,7 uM,9 uM\n11,21,31\n12.5,22,\n13,,\n"


def test_every_file_has_an_entry_and_every_entry_a_file():
    assert {path.stem for path in (MATERIALS / "data").glob("*.csv")} == set(cl.datasets().index)


@pytest.mark.parametrize("name", ENTRIES)
def test_entry_describes_its_table(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    entry = ENTRIES[name]
    assert list(cl.load(name).columns) == list(entry["columns"])
    assert entry["kind"] in {"measured", "simulated", "stand-in", "constructed"}
    assert all(entry[field] for field in ["title", "citation", "origin", "terms"])
    if entry["kind"] in {"simulated", "stand-in"}:
        assert "synthetic" in entry["title"].lower()


def test_changing_a_loaded_table_does_not_change_the_next():
    table = cl.load("binomial_counts")
    table["successes"] = 0
    assert cl.load("binomial_counts")["successes"].sum() == 4969


def test_a_notebook_shows_citations_whole():
    assert ENTRIES["spindles"]["citation"] in cl.datasets("spindles")._repr_html_()
    assert ENTRIES["spindles"]["title"] in cl.datasets()._repr_html_()


@pytest.mark.parametrize("call", [cl.load, cl.datasets])
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("spindle", "spindles"),
        ("SPINDLES", "spindles"),
        ("power_law.csv", "power_law"),
        ("microtubule", "microtubule_lifetimes"),
    ],
)
def test_a_near_miss_gets_a_suggestion(call, typed, meant):
    with pytest.raises(cl.DataError, match=f"Did you mean '{meant}'"):
        call(typed)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.text() | st.sampled_from(["../data/spindles", None, 3, ["spindles"]]))
def test_an_unknown_name_lists_the_known_ones(name):
    assume(name not in list(ENTRIES))
    with pytest.raises(cl.DataError) as caught:
        cl.load(name)
    assert all(known in str(caught.value) for known in ENTRIES)


def test_measured_changes_nothing_for_a_measured_table():
    pd.testing.assert_frame_equal(cl.load("grouse_ticks", measured=True), cl.load("grouse_ticks"))


@pytest.mark.parametrize("name", ["spindles", "power_law"])
def test_synthetic_data_are_never_passed_off_as_measured(name):
    with pytest.raises(cl.DataError, match="synthetic.*measured=False"):
        cl.load(name, measured=True)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Point the download at a loopback server, and the cache at an empty folder."""
    served, cache = tmp_path / "lifetimes.csv", tmp_path / "a cache"
    served.write_bytes(RAGGED)

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *args):
            pass

    server = HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def stop():
        server.shutdown()
        server.server_close()

    download = {
        "url": f"http://127.0.0.1:{server.server_port}/{served.name}",
        "sha256": hashlib.sha256(RAGGED).hexdigest(),
    }
    entry = ENTRIES["microtubule_lifetimes"]
    assert download.keys() == entry["download"].keys()
    local = {"microtubule_lifetimes": entry | {"download": download}}
    monkeypatch.setattr(catalogue, "_catalogue", lambda: local)
    monkeypatch.setenv("LIKELIHOOD_COURSE_CACHE", str(cache))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield SimpleNamespace(served=served, cache=cache, stop=stop)
    stop()


def load_measured():
    return cl.load("microtubule_lifetimes", measured=True)


def test_download_has_the_columns_of_the_stand_in(site):
    table = load_measured()
    expected = {"tubulin_uM": [7, 7, 9, 12, 12, 12], "lifetime_s": [21, 22, 31, 11, 12.5, 13]}
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected))
    pd.testing.assert_series_equal(table.dtypes, cl.load("microtubule_lifetimes").dtypes)


def test_download_logs_nothing_to_the_notebook(site, monkeypatch):
    records = []
    monkeypatch.setattr(pooch.get_logger(), "handle", records.append)
    load_measured()
    assert records == []
    pooch.get_logger().info("Other users of pooch still get their messages.")
    assert len(records) == 1


def test_second_load_works_offline(site):
    first = load_measured()
    site.stop()
    pd.testing.assert_frame_equal(load_measured(), first)


def test_damaged_cache_is_downloaded_again(site):
    first = load_measured()
    (cached,) = site.cache.iterdir()
    cached.write_bytes(RAGGED[:-5])
    pd.testing.assert_frame_equal(load_measured(), first)


def test_offline_message_names_the_folder_and_the_way_on(site):
    site.stop()
    with pytest.raises(cl.DataError, match="not be downloaded.*set MEASURED = False") as caught:
        load_measured()
    assert str(site.cache) in str(caught.value)


def test_file_gone_from_the_server(site):
    site.served.unlink()
    with pytest.raises(cl.DataError, match="could not be downloaded"):
        load_measured()


def test_wrong_bytes_are_refused_and_not_kept(site):
    site.served.write_bytes(RAGGED.replace(b"11", b"99"))
    with pytest.raises(cl.DataError, match="checksum"):
        load_measured()
    assert list(site.cache.iterdir()) == []
