import sqlite3
from contextlib import closing

import pytest

from automemory.index import refresh, rows

TOPICS = ("the kiln is hot", "the wheel is old", "the glaze is dry")


def say_three_times(home, prefix, **details):
    home.say(*[("user", f"{prefix}{topic}", details) for topic in TOPICS])
    assert home.run().ok


def counts_as_speaker(home, query):
    hits = home.memory().search(query, explain=True)
    assert hits
    return any(hit.signals.get("speaker") for hit in hits)


@pytest.mark.parametrize(
    "label", ["Note: ", "Error: ", "Todo: ", "Build Error: ", "NOTE: ", "note: ", "Note：", "注意：", "错误: "]
)
def test_a_label_is_not_a_speaker(home, label):
    say_three_times(home, label)
    assert not counts_as_speaker(home, f"{label} kiln")


@pytest.mark.parametrize("name", ["Ada: ", "Ada Lovelace: ", "Mark: "])
def test_a_name_before_a_relayed_message_is_a_speaker(home, name):
    say_three_times(home, name)
    assert counts_as_speaker(home, f"{name} kiln")


def test_a_sender_that_the_host_names_is_a_speaker_whatever_the_name(home):
    say_three_times(home, "", __openclaw={"senderName": "Alert", "senderIsOwner": True})
    assert counts_as_speaker(home, "alert kiln")


def test_an_older_index_loses_its_wrong_speakers_and_keeps_its_vectors(home, hosted, monkeypatch):
    server = hosted(lambda _, body: {"data": [{"embedding": [1, len(text)]} for text in body["input"]]})
    home.configure(f'embedding = {{provider = "openai", url = "{server.url}"}}')
    with monkeypatch.context() as older:
        older.setattr(rows, "_relayed_name", lambda text: text.partition(":")[0])
        older.setattr(refresh, "ROWS_VERSION", 1)
        say_three_times(home, "Note: ")
        assert counts_as_speaker(home, "note kiln")

    assert not counts_as_speaker(home, "note kiln")
    server.requests.clear()
    assert home.run(steps=["index"], finish=True).steps[0].counts["waiting"] == 0
    assert server.requests == []
    with closing(sqlite3.connect(home.root / "automemory/index/index.sqlite")) as index:
        lines_with_vectors = "SELECT count(*) FROM records JOIN stored ON key = vector WHERE kind = 'log'"
        assert index.execute(lines_with_vectors).fetchone()[0] == len(TOPICS)
