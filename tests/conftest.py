import importlib
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings
from support import ROOT, Home, free_port, listens, wait_until

from automemory.service import control

os.environ.setdefault("HF_HOME", str(ROOT / ".cache" / "huggingface"))  # the model is fetched once, and not into ~

# If pydantic is first loaded while a test has frozen the clock, it never knows the real type of a date.
importlib.import_module("automemory.state.review_calls")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    for name in [
        name
        for name in os.environ
        if name.startswith(("AUTOMEMORY_", "OPENCLAW_", "DAYS_TO_KEEP", "CLAUDE_CONFIG", "CODEX_HOME"))
    ]:
        monkeypatch.delenv(name)
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))


@pytest.fixture
def new_home(tmp_path):
    homes = []

    def make(name):
        homes.append(Home(tmp_path / name))
        return homes[-1]

    yield make
    for made in homes:
        control.stop(str(made.root))


@pytest.fixture
def home(new_home):
    return new_home("home")


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move_to
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def hosted():
    """Stands in for a hosted API. `answer(path, body)` returns a JSON value, or a status and one."""
    servers = []

    def serve(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                server.requests.append((self.path, body, self.headers))
                reply = answer(self.path, body)
                status, reply = reply if isinstance(reply, tuple) else (200, reply)
                self.send_response(status)
                self.send_header(
                    "content-type", "text/event-stream" if isinstance(reply, bytes) else "application/json"
                )
                self.end_headers()
                self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.requests, server.url, server.handle_error = [], f"http://127.0.0.1:{server.server_port}", lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def spawn(tmp_path):
    """Starts a server, waits for its port, and ends it after the test."""
    processes = []

    def start(command, port, **options):
        with (tmp_path / f"server-{len(processes)}.log").open("wb") as log:
            processes.append(subprocess.Popen(command, stdout=log, stderr=log, cwd=tmp_path, **options))
        wait_until(lambda: listens(port), 180)
        return processes[-1]

    yield start
    for process in reversed(processes):
        process.terminate()
        process.wait(60)


@pytest.fixture
def chroma_url(spawn, tmp_path):
    port = free_port()
    spawn(
        [
            Path(sys.executable).with_name("chroma"),
            "run",
            "--path",
            tmp_path / "chroma",
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
        ],
        port,
    )
    return f"http://127.0.0.1:{port}"
