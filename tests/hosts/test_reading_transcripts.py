import json
from datetime import UTC, datetime

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from automemory.hosts.claude_code.transcript import ClaudeCodeParser
from automemory.hosts.codex.transcript import CodexParser
from automemory.hosts.jsonl import MAX_LINE_BYTES, turns_of
from automemory.hosts.openclaw.transcript import OpenClawParser


def logged(home):
    return sorted(line.text for line in home.memory().list("log"))


def test_a_half_written_line_waits_for_the_next_run(home):
    path = home.say("first message", "second message")
    whole = path.read_bytes()
    path.write_bytes(whole[:-30])
    assert home.run().ok
    assert logged(home) == ["first message"]
    path.write_bytes(whole)
    home.run()
    assert logged(home) == ["first message", "second message"]


@pytest.mark.parametrize(
    "line", [b"{broken", b"[" * 100_000, b"x" * (MAX_LINE_BYTES + 5)], ids=["json", "deep", "long"]
)
def test_a_bad_line_is_named_once_and_the_rest_goes_on(home, line):
    path = home.say("first message")
    path.write_bytes(path.read_bytes() + line + b"\n")
    home.say("second message")
    assert "s1.jsonl, line 3" in home.cli("run", code=1).stdout
    assert logged(home) == ["first message", "second message"]
    home.say("third message")
    assert home.run().ok


def test_a_renamed_and_compressed_transcript_adds_only_what_is_new(home):
    path = home.say("first message")
    home.run()
    home.say("second message")
    path.with_name("s1.jsonl.deleted.2026.zst").write_bytes(zstandard.compress(path.read_bytes()))
    path.unlink()
    home.run()
    assert logged(home) == ["first message", "second message"]


def test_a_file_that_shrank_and_grew_again_loses_nothing(home):
    kept = home.say("first message").read_bytes()
    path = home.say("Read HEARTBEAT.md if it exists.", ("assistant", "HEARTBEAT_OK"))
    home.run()
    path.write_bytes(kept)
    home.say("second message", "third message", "fourth message")
    home.run()
    assert len(logged(home)) == 4


def test_a_bom_and_windows_line_ends_read_the_same(home):
    path = home.say("first message", "第二条消息")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert home.run().ok
    assert logged(home) == ["first message", "第二条消息"]


NAMES = st.sampled_from(["type", "message", "role", "content", "text", "details", "payload", "item", "id", "timestamp"])
WORDS = st.sampled_from(["message", "user", "assistant", "toolResult", "text", "event_msg", "item_completed"])
JUNK = st.recursive(
    WORDS | st.none() | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner), max_leaves=12
)


@given(WORDS, WORDS, JUNK, JUNK)
def test_no_event_makes_a_reader_raise(kind, role, content, other):
    message = {"role": role, "content": content, "details": other, "provenance": other}
    event = {"type": kind, "message": message, "payload": other, "timestamp": other, "sessionId": "s", "uuid": "u"}
    for parser in (OpenClawParser("main", "s", "", datetime.now(UTC)), ClaudeCodeParser("main"), CodexParser("main")):
        assert all(isinstance(turn.text, str) for turn in turns_of(json.dumps(event), parser, "", lambda _: None))


@given(st.text(min_size=1))
def test_any_text_is_read_as_it_was_written(text):
    event = {"type": "message", "id": "e", "message": {"role": "user", "content": text}}
    (turn,) = turns_of(json.dumps(event), OpenClawParser("main", "s", "", datetime.now(UTC)), "", pytest.fail)
    assert turn.text == text
