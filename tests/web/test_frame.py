import socket
import string
import tomllib

import httpx
import pytest
from support import ROOT

from automemory.web import guard
from automemory.web.paging import page_of


def test_the_printed_address_lets_the_owner_in_and_loses_its_token(home, serve):
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
        address = serve(home)
        assert client.get(address.partition("?")[0]).status_code == 401
        page = client.get(address)
    assert (page.status_code, page.url.host, page.url.query) == (200, "127.0.0.1", b"")
    assert "HttpOnly" in page.history[0].headers["set-cookie"]


def test_a_port_that_is_in_use_is_reported(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in home.cli("ui", "--no-open", "--port", taken.getsockname()[1], code=1).stderr


@pytest.mark.parametrize("path", ["/", "/?token=wrong", "/?token=密", "/?token=", "/static/page.css", "/nothing"])
def test_without_the_token_every_request_is_refused(stranger, path):
    for answer in (stranger.get(path), stranger.post(path)):
        assert answer.status_code == 401
        assert "automemory ui" in answer.text


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "example.test"},
        {"host": "localhost.example.test:8421"},
        {"origin": "http://example.test"},
        {"origin": "http://127.0.0.1:9000"},
        {"origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(owner, headers):
    assert owner.get("/?token=secret", headers=headers).status_code == 403
    assert owner.post("/", headers=headers).status_code == 403


def test_a_tunnel_may_end_on_another_port(owner):
    assert owner.get("/", headers={"host": "localhost:9000", "origin": "http://localhost:9000"}).status_code == 200


def test_every_answer_has_the_policy(owner):
    for path in ("/", "/nothing", "/static/page.js", "/?agent=nobody"):
        assert "default-src 'none'" in owner.get(path).headers["content-security-policy"]


def test_too_large_a_body_is_refused_with_the_limit(owner, monkeypatch):
    monkeypatch.setattr(guard, "MAX_BODY_BYTES", 10)
    answer = owner.post("/", content=b"x" * 11)
    assert (answer.status_code, "100 MB" in answer.text) == (413, True)


def test_an_error_says_what_to_do(owner, home):
    assert "Known agents: main" in owner.get("/?agent=nobody").text
    assert "Choose a screen" in owner.get("/nothing").text
    home.write("automemory/config.toml", "not toml")
    assert "config.toml" in owner.get("/").text


def test_the_language_follows_the_browser_until_one_is_chosen(owner):
    chinese = {"accept-language": "zh-CN,zh;q=0.9,en;q=0.8"}
    assert "收件箱" in owner.get("/", headers=chinese).text
    assert '<a href="/inbox?lang=en">Inbox' in owner.get("/?lang=en", headers=chinese).text


@pytest.mark.parametrize("path", sorted((ROOT / "automemory/web/words").glob("*.toml")), ids=lambda path: path.stem)
def test_both_languages_have_the_same_sentences(path):
    def blanks(sentences):
        return {
            name: {field for _, field, _, _ in string.Formatter().parse(text) if field}
            for name, text in sentences.items()
            if not name.endswith("_one")
        }

    words = tomllib.loads(path.read_text("utf-8"))
    assert blanks(words["en"]) == blanks(words["zh"])


def test_a_page_beyond_the_end_is_the_last():
    assert list(page_of(range(5), 9, size=2).rows) == [4]
    assert page_of([], -1).number == 1
