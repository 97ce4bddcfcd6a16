import json

import pytest

from automemory.upkeep.tidy.faults import Fault
from automemory.web import guard
from automemory.web.wording import Wording

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
YES = {"confirmed": "true"}


def upload(owner, data):
    return owner.post("/upkeep/import", files={"file": ("mine.json", data)})


def texts(home):
    return [entry.text for entry in home.memory().list()]


def test_a_tidy_is_previewed_without_its_secret_and_applied_only_when_confirmed(owner, home):
    home.write("workspace/MEMORY.md", f"# Notes\n\n- The deploy token is {KEY}\n")
    before = home.markdown()
    preview = owner.post("/upkeep/tidy").text
    assert ("cannot be undone" in preview, "The deploy token" in preview, KEY in preview) == (True, True, False)
    assert home.markdown() == before
    assert "Tidied 1 file." in owner.post("/upkeep/tidy", data=YES).text
    assert KEY not in home.read("MEMORY.md")
    assert "nothing to tidy" in owner.get("/upkeep/tidy").text


def test_every_fault_has_a_name_on_the_page():
    assert all(Wording("zh", "upkeep")(f"fault_{fault}") for fault in Fault)


def test_an_undo_shows_what_will_go_and_asks_first(owner, home):
    home.memory().store("Invoices go out on the first Monday.")
    home.memory().store("The kiln controller listens on port <b>8431</b>.")
    assert 'href="/upkeep/undo/2"' in owner.get("/upkeep").text
    preview = owner.post("/upkeep/undo/2").text
    assert "<del>-The kiln controller listens on port &lt;b&gt;8431" in preview
    assert "\n-The kiln controller" in home.cli("undo", "--dry-run").stdout
    assert len(texts(home)) == 2
    assert "Undone: Added an entry." in owner.post("/upkeep/undo/2", data=YES).text
    assert texts(home) == ["Invoices go out on the first Monday."]


def test_an_undo_that_would_lose_a_hand_edit_is_refused(owner, home):
    home.memory().store("Invoices go out on the first Monday.")
    home.write("workspace/memory/facts.md", home.read("memory/facts.md").replace("Monday", "Friday"))
    for answer in (owner.get("/upkeep/undo/1"), owner.post("/upkeep/undo/1", data=YES)):
        assert "undoing would lose that edit" in answer.text
    assert texts(home) == ["Invoices go out on the first Friday."]


def test_an_export_is_a_download_that_can_be_imported_once(owner, home):
    home.memory().store("发票在每月第一个周一寄出。")
    exported = owner.get("/upkeep/export")
    assert exported.headers["content-disposition"].startswith("attachment")
    home.memory().undo()
    assert "Added 1." in upload(owner, exported.content).text
    assert "Added 0." in upload(owner, exported.content).text
    assert texts(home) == ["发票在每月第一个周一寄出。"]


@pytest.mark.parametrize("data", [b"", b"{", b"\xff\xfe\x00", b'{"a": 1}'])
def test_a_file_that_is_no_export_is_refused_by_its_own_name(owner, home, data):
    answer = upload(owner, data)
    assert (answer.status_code, "(mine.json: not" in answer.text, texts(home)) == (400, True, [])


def test_a_bad_row_is_named_and_the_others_go_in(owner, home):
    answer = upload(owner, json.dumps([{"memory": "Ada drinks oolong."}, 7]).encode())
    assert ("mine.json, row 2" in answer.text, texts(home)) == (True, ["Ada drinks oolong."])


def test_the_size_limit_is_stated_and_kept(owner, home, monkeypatch):
    assert "at most 100 MB" in owner.get("/upkeep").text
    monkeypatch.setattr(guard, "MAX_BODY_BYTES", 1000)
    assert upload(owner, json.dumps([{"memory": "tea " * 300}]).encode()).status_code == 413
    assert texts(home) == []
