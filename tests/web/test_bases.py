import threading

import pytest
from support import wait_until


@pytest.fixture
def form(home, tmp_path):
    (tmp_path / "handbook").mkdir()
    (tmp_path / "handbook/refunds.md").write_text("# Refunds\n\nA <i>cracked</i> mug is refunded within 30 days.\n")
    home.write("openclaw.json", '{"agents": {"list": [{"id": "main"}, {"id": "shop"}]}}')
    return {"id": "handbook", "folder": str(tmp_path / "handbook")}


def when_indexed(owner):
    wait_until(lambda: "data-refresh" not in owner.get("/bases").text)
    return owner.get("/bases").text


def test_a_base_is_bound_indexed_and_searched_as_its_reader(owner, home, form):
    owner.post("/bases/add", data=form | {"agents": ["shop"], "write": "true"})
    assert [(base["readers"], base["writers"]) for base in home.json("kb", "list")] == [(["shop"], ["shop"])]
    page = when_indexed(owner)
    assert ("Ready" in page, "1 passage" in page, 'name="agent" value="shop"' in page) == (True, True, True)
    found = owner.get("/bases/search?base=handbook&agent=shop&q=cracked mug").text
    assert ("&lt;i&gt;cracked" in found, "refunds.md, line" in found) == (True, True)
    assert "refunded" not in owner.get("/bases/search?base=handbook&q=cracked mug").text


def test_slow_indexing_shows_progress_and_holds_up_neither_a_turn_nor_a_write(owner, home, form, hosted):
    may_answer = threading.Event()

    def embed(_path, body):
        may_answer.wait(60)
        return {"data": [{"index": n, "embedding": [1.0, len(text)]} for n, text in enumerate(body["input"])]}

    server = hosted(embed)
    home.configure(f'embedding.provider = "openai"\nembedding.url = "{server.url}"\nembedding.model = "m"')
    owner.post("/bases/add", data=form)
    try:
        wait_until(lambda: server.requests)
        assert "Learning what the passages mean: 0 of 1" in owner.get("/bases").text
        home.memory(vectors=False).store("The kiln controller listens on port 8431.")
        assert "8431" in home.cli("recall", "which port does the kiln controller listen on?").stdout
        assert "data-refresh" in owner.get("/bases").text
    finally:
        may_answer.set()
    assert "Ready" in when_indexed(owner)


def test_a_file_that_came_later_is_indexed_on_request(owner, form, tmp_path):
    owner.post("/bases/add", data=form)
    when_indexed(owner)
    (tmp_path / "handbook/hours.md").write_text("We open at nine.\n")
    assert "Not all indexed" in owner.get("/bases").text
    owner.post("/bases/index", data={"id": "handbook"})
    assert "2 passages" in when_indexed(owner)


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        ({"folder": "handbook"}, "whole path"),
        ({"folder": "/no/such"}, "no such folder"),
        ({"id": "a b"}, "Use letters"),
    ],
)
def test_a_mistake_is_explained_and_the_form_keeps_its_values(owner, home, form, mistake, advice):
    answer = owner.post("/bases/add", data=form | mistake)
    assert (answer.status_code, advice in answer.text) == (400, True)
    assert all(f'value="{value}"' in answer.text for value in (form | mistake).values())
    assert home.memory().bases() == []


def test_removing_asks_first_and_leaves_the_folder(owner, home, form, tmp_path):
    owner.post("/bases/add", data=form)
    when_indexed(owner)
    assert "shop will no longer search" in owner.post("/bases/remove", data={"id": "handbook"}).text
    assert home.memory().has_base("handbook")
    owner.post("/bases/remove", data={"id": "handbook", "confirmed": "true"})
    assert (home.memory().bases(), (tmp_path / "handbook/refunds.md").exists()) == ([], True)
    assert owner.post("/bases/remove", data={"id": "handbook"}).status_code == 400
