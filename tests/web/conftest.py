import subprocess

import pytest
from starlette.testclient import TestClient

from automemory.web.app import create_app


@pytest.fixture
def stranger(home):
    """A client of the page of `home` that has not shown the token, which is "secret"."""
    return TestClient(create_app(home.root, "secret"), base_url="http://127.0.0.1:8421")


@pytest.fixture
def owner(stranger):
    """A client that has the cookie. It follows redirects, as a browser does."""
    assert stranger.get("/?token=secret", follow_redirects=False).status_code == 303
    return stranger


@pytest.fixture
def serve():
    """Runs `automemory ui` on a home, and returns the address that it printed."""
    processes = []

    def start(home):
        command = home.command("ui", "--port", 0, "--no-open")
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return processes[-1].stdout.readline().strip()

    yield start
    for process in processes:
        process.terminate()
        process.communicate(timeout=60)
