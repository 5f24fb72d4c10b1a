"""Settings for every test: figures need no screen, and nothing reaches beyond this machine."""

import os
import socket

import matplotlib
import pytest

matplotlib.use("Agg")
# On a slow machine a progress bar would otherwise appear in output that is compared.
os.environ["TQDM_DISABLE"] = "1"

LOOPBACK = {None, "", "localhost", "127.0.0.1", "::1"}


@pytest.fixture(autouse=True)
def _no_network(monkeypatch):
    """Refuse to look up any host but this one, which is how HTTP clients start a connection."""
    look_up = socket.getaddrinfo

    def local_only(host, *args, **kwargs):
        if host not in LOOPBACK:
            pytest.fail(f"Tests must work offline, but this one looked up {host!r}.")
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", local_only)


@pytest.fixture(autouse=True)
def _own_matplotlib_settings():
    with matplotlib.rc_context():
        yield
