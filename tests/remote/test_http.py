import json
import socket
import socketserver
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from automemory.errors import UnavailableError
from automemory.index.vectors.qdrant import QdrantStore
from automemory.remote.http import RefusedError, post_json, request_json
from automemory.remote.proxies import proxy_for
from automemory.remote.refusals import MAX_SHOWN_CHARS, server_words
from automemory.text.plain import printable

ELSEWHERE = "http://memory.invalid"  # Only a proxy of these tests ever gets this name.


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"path": self.path, "headers": dict(self.headers)}).encode())

    def do_DELETE(self):
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


class Socks5(socketserver.StreamRequestHandler):
    """Accepts a connection to any name, and answers the request itself."""

    def read_target(self):
        _, methods = self.rfile.read(2)
        self.rfile.read(methods)
        self.wfile.write(b"\5\0")
        name_length = self.rfile.read(5)[-1]
        return f"{self.rfile.read(name_length).decode()}:{int.from_bytes(self.rfile.read(2))}"

    def handle(self):
        self.read_target()
        self.wfile.write(b"\5\0\0\1" + socket.inet_aton("127.0.0.1") + b"\0\0")
        Echo(self.request, self.client_address, self.server)


@pytest.fixture
def serve(monkeypatch):
    for name in ("all_proxy", "http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    servers = []

    def start(handler):
        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def get(url, **headers):
    return request_json("GET", url, headers=headers, timeout=30)


@pytest.mark.parametrize(
    "reply",
    [
        {"error": {"message": "Batch too large.", "code": "InvalidParameter"}},
        {"error": "Batch too large."},
        {"detail": "Batch too large."},
        {"code": 400, "message": "Batch too large.", "data": None},
        b"Batch\r\n\x1b[31mtoo large.",
    ],
)
def test_a_refusal_carries_the_status_and_the_servers_words(hosted, reply):
    server = hosted(lambda *_: (400, reply))
    with pytest.raises(RefusedError) as refused:
        post_json(f"{server.url}/v1?key=hidden", {}, "", 30)
    assert (refused.value.status, refused.value.said) == (400, "Batch too large.")
    assert str(refused.value) == f"{server.url}/v1 answered 400 Bad Request. It said: Batch too large."


@pytest.mark.parametrize("headers", [{"Authorization": "Token kiln-6"}, {"X-API-Key": "kiln-6"}])
def test_a_key_that_the_server_repeats_is_not_shown(hosted, headers):
    server = hosted(lambda *_: (401, {"detail": "We do not know kiln-6 here."}))
    with pytest.raises(RefusedError, match="We do not know") as refused:
        request_json("POST", server.url, body={}, headers=headers, timeout=30)
    assert "kiln-6" not in str(refused.value)


FIELDS = st.sampled_from(["error", "detail", "message", "other"])
REPLIES = st.recursive(
    st.none() | st.integers() | st.text().map(lambda text: text * 40),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner),
    max_leaves=5,
)


@given(REPLIES)
def test_any_reply_becomes_one_short_printable_line(reply):
    words = server_words(reply)
    assert len(words) <= MAX_SHOWN_CHARS
    assert printable(words).replace("\n", "") == words


def test_get_and_delete_send_only_the_given_key(serve):
    url = f"http://{serve(Echo)}"
    seen = get(f"{url}/memories?top_k=5", **{"X-API-Key": "k"})
    assert (seen["path"], seen["headers"]["X-API-Key"]) == ("/memories?top_k=5", "k")
    assert "Authorization" not in seen["headers"]
    assert request_json("DELETE", url, headers={}, timeout=30) is None


@pytest.mark.parametrize("scheme", ["socks5://", "socks://"])
def test_a_socks_proxy_is_used(serve, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", scheme + serve(Socks5))
    assert get(ELSEWHERE)["headers"]["Host"] == "memory.invalid"


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_an_http_proxy_is_used(serve, monkeypatch, scheme):
    monkeypatch.setenv("HTTP_PROXY", scheme + serve(Echo))
    assert get(f"{ELSEWHERE}/v1")["path"] == f"{ELSEWHERE}/v1"


def test_a_proxy_that_cannot_be_used_is_named_and_stops_only_its_own_requests(serve, monkeypatch):
    address = serve(Echo)
    monkeypatch.setenv("ALL_PROXY", f"socks4://ada:hunter2@{address}")
    with pytest.raises(UnavailableError, match=f"the proxy socks4://{address} cannot be used"):
        get(ELSEWHERE)
    assert get(f"http://{address}/v1")["path"] == "/v1"


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://memory.invalid", "memory.invalid:443"),
        ("https://memory.invalid:6333", "memory.invalid:6333"),
        ("http://memory.invalid", "memory.invalid:6333"),
        ("http://memory.invalid:80", "memory.invalid:80"),
    ],
)
def test_qdrant_is_asked_on_the_port_that_its_url_means(serve, monkeypatch, url, address):
    asked = []

    class NotingSocks5(Socks5):
        def handle(self):
            asked.append(self.read_target())

    monkeypatch.setenv("ALL_PROXY", "socks://" + serve(NotingSocks5))
    with pytest.raises(UnavailableError, match="Qdrant failed"):
        QdrantStore(url, "", "tenant").count("space", "global")
    assert asked == [address]


def test_a_host_in_no_proxy_gets_none(serve, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "socks5://proxy.invalid:1080")
    monkeypatch.setenv("NO_PROXY", "other.invalid, memory.invalid")
    assert proxy_for(httpx.URL("https://api.memory.invalid:8443/v1")) is None
    assert proxy_for(httpx.URL("https://third.invalid")) == "socks5://proxy.invalid:1080"
