import cProfile
import pstats
import shutil
import sqlite3
import subprocess
import unicodedata
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import days_ago, free_port, unprivileged

from automemory.connect.chat_command import answer_command
from automemory.connect.tools import call_tool
from automemory.index import database
from automemory.markdown.edits import render
from automemory.upkeep.forget.matching import Sieve, comparable

SAID = "We decided to store the backups at Zanzibar-7."


@pytest.fixture
def told(home):
    """Said long enough ago to be in the archive and the digest, and queued for a team that cannot be reached."""
    home.configure(f'team.url = "http://127.0.0.1:{free_port()}"\nteam.recall = false')
    home.captured(SAID, ("assistant", f"Noted: {SAID}"), "The kiln needs a new shelf.", at=days_ago(40))
    return home


def test_a_query_leaves_no_byte_and_nothing_brings_it_back_but_saying_it_again(told):
    told.captured(("failed", "ping zanzibar-7", "error: permission denied: zanzibar-7"), session="s2")
    told.write("workspace/memory/notes.md", "# Notes\r\n- keep this\r\n- ZANZIBAR-7 is far\r\n- and this\r\n")
    told.memory().update(told.memory().list("fact")[0].id, "Backups go to Zanzibar-7 nightly.")
    told.say("Not captured yet: zanzibar-7 has a new door.", session="s3")
    assert len(told.holding("zanzibar")) > 8
    assert "git history" in told.cli("forget", "--query", "zanzibar", "--yes").stdout
    assert told.holding("zanzibar") == []
    assert told.read("memory/notes.md") == "# Notes\r\n- keep this\r\n- and this\r\n"
    assert told.memory().search("kiln")

    # Without the cursors and the index, every transcript is read again.
    for name in ("state/cursors", "index"):
        shutil.rmtree(told.root / "automemory" / name)
    told.run(rebuild=True)
    assert told.holding("zanzibar") == []
    assert told.captured(SAID, session="s4") == [("fact", SAID)]


def test_an_id_takes_its_message_and_our_quotations_along(told):
    told.cli("forget", told.memory().list("fact")[0].id, stdin="y\n")
    assert told.holding("zanzibar") == []
    assert [line.text for line in told.memory().list("log")] == ["The kiln needs a new shelf."]


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_it_shows_what_would_go_and_changes_nothing_without_a_yes(told, answer):
    before = told.markdown()
    assert SAID in told.cli("forget", "--query", "zanzibar", stdin=answer, code=1).stdout
    assert told.markdown() == before


@pytest.mark.parametrize("query", ["Zanzibar.7", "backup location", "Recurrence-Count"])
def test_a_query_is_literal_and_never_matches_our_own_fields(told, query):
    assert told.memory().forget(query=query) == []


def test_bulk_goes_by_scope_and_date_and_leaves_the_users_notes(told):
    told.write("workspace/memory/notes.md", "- keep this\n")
    told.captured("Remember that the kiln code is 7431.", session="s2")
    told.cli("forget", "--scope", "agent:main", "--before", f"{days_ago(5):%Y/%m/%d}", "--yes")
    assert told.holding("zanzibar") == []
    assert len(told.memory().list()) == len(told.memory().list("log")) == 1
    assert told.read("memory/notes.md") == "- keep this\n"


@pytest.mark.parametrize("arguments", [[], ["--query", " "], ["--before", "04/05/26"]])
def test_an_unclear_request_is_refused(told, arguments):
    told.cli("forget", *arguments, "--yes", code=2)
    assert told.holding("zanzibar")


def test_a_heading_that_reads_none_is_forgotten_like_any_line(home):
    home.write("workspace/memory/notes.md", "# None\n- keep this\n")
    home.memory().forget(query="none")
    assert home.read("memory/notes.md") == "- keep this\n"


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("José Müller", unicodedata.normalize("NFD", "José Müller")),
        (unicodedata.normalize("NFD", "김민준"), "김민준"),
        ("O'Brien", "O\u2019Brien"),
        ("O\u2019Brien", "O'Brien"),
        ("大街123号", "大街１２３号"),
        ("555-0142", "555\u20110142"),
        ("Quillfeather Lane", "Quill\u00adfeather\u00a0Lane"),
        ("strasse 9", "Straße 9"),
    ],
)
def test_a_query_finds_what_reads_the_same(home, typed, stored):
    home.write("workspace/memory/notes.md", f"- keep this\n- about {stored}\n")
    home.captured(f"Please open the file about {stored} today.")
    home.memory().forget(query=typed)
    assert home.holding(stored) == []
    assert home.read("memory/notes.md") == "- keep this\n"


CONFUSING = "aAeE1 \n'-<!\\é\u0301ßſﬁfi１Ａ，梧桐ЖжΣς김\u1100\u1175\u2019\u02bc\u00ad\u200b\ufe0f\u00a0\x00\x1b[m…İ"


@settings(max_examples=1500)
@given(st.text(CONFUSING, max_size=12), st.integers(0, 11), st.integers(1, 12))
def test_the_sieve_passes_every_text_that_holds_the_query(text, start, length):
    query = comparable(text)[start : start + length]
    assert Sieve.of(query).passes(text.encode())


@pytest.mark.parametrize("query", ["zanzibar", "梧桐路"])
def test_the_sieve_stops_a_text_that_lacks_the_query(query):
    assert not Sieve.of(query).passes("The kiln’s shelf，在梧桐树下。".encode())


def test_a_query_is_found_over_any_number_of_wrapped_lines(home):
    home.write("workspace/memory/notes.md", "- keep this\n- We live at 14\n  Quillfeather\n  Lane now.\n- and this\n")
    home.memory().forget(query="14 Quillfeather Lane")
    assert home.read("memory/notes.md") == "- keep this\n- and this\n"


def test_a_tag_that_was_added_to_our_entry_selects_it(home):
    home.memory().store("The key is under the mat.")
    facts = home.read("memory/facts.md")
    home.write("workspace/memory/facts.md", facts.replace("### Metadata\n", "### Metadata\n- Tags: quillfeather\n"))
    assert len(home.memory().forget(query="quillfeather")) == 1
    assert home.holding("quillfeather") == []


def test_what_was_deleted_by_hand_goes_from_its_heading_and_the_index(home):
    home.captured("Quillfeather, quillfeather and quillfeather again.", "The kiln needs a new shelf.")
    for path in home.root.rglob("20*.md"):
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(line for line in lines if "again" not in line))
    assert any(name.endswith(".md") for name in home.holding("quillfeather"))
    home.cli("forget", "--query", "quillfeather", "--yes")
    assert home.holding("quillfeather") == []
    assert [(line.text, line.session) for line in home.memory().list("log")] == [("The kiln needs a new shelf.", "s1")]


def test_with_nothing_to_confirm_the_copies_still_go(home):
    entry = home.memory().store("The Quillfeather key is under the mat.")
    home.memory().update(entry.id, "The key is with the neighbour.")
    assert any("journal" in name for name in home.holding("quillfeather"))
    assert "Nothing matches." in home.cli("forget", "--query", "quillfeather").stdout
    assert home.holding("quillfeather") == []


def test_it_names_each_other_scope_that_holds_the_text_and_no_other(home):
    for agent, text in [("main", SAID), ("courier", SAID), ("potter", "The kiln needs a new shelf.")]:
        home.say(text, agent=agent)
        home.run(agent)
    home.memory(user="ada").store(SAID, scope="user:ada")
    notices = home.cli("forget", "--query", "zanzibar", stdin="y\n").stderr
    assert [notices.count(word) for word in ("--agent courier", "--user ada", "potter")] == [1, 1, 0]
    assert (
        "Not removed"
        not in home.cli("forget", "--query", "zanzibar", "-y", "--agent", "courier", "--user", "ada").stderr
    )
    assert home.holding("zanzibar") == []


def test_it_names_a_document_and_a_field_that_keep_the_text(home):
    document = home.write("handbook/offices.md", "The backups are at Zanzibar-7.\n")
    home.cli("kb", "add", "handbook", document.parent)
    home.captured("Remember that the kiln code is 7431.", session="zanzibar")
    notices = home.cli("forget", "--query", "zanzibar", "--yes").stderr
    assert str(document) in notices
    assert "facts.md" in notices


@pytest.mark.parametrize("way", ["query", "id"])
@pytest.mark.parametrize(
    "pattern", ["workspace/memory/facts.md", "automemory/messages/**/*.md", "automemory/index/**", "**/outbox/main"]
)
def test_what_cannot_be_written_is_a_failure_that_a_second_call_mends(told, way, pattern):
    request = ["--query", "zanzibar"] if way == "query" else [told.memory().list("fact")[0].id]
    locked = [*told.root.glob(pattern), *told.root.glob(f"{pattern}/*")]
    for path in locked:
        path.chmod(0o500)
    done = subprocess.run([*unprivileged(), *told.command("forget", *request, "--yes")], capture_output=True, text=True)
    for path in locked:
        path.chmod(0o700)
    assert told.holding("zanzibar")
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "Not finished" in done.stdout or not done.stdout
    told.cli("forget", *request, "--yes")
    assert told.holding("zanzibar") == []


def test_the_tool_and_the_chat_command_do_not_claim_success_either(home):
    home.write("workspace/DREAMS.md", SAID.encode("utf-16"))
    first, second = (home.memory().store(text).id for text in (SAID, "The kiln needs a new shelf."))
    caller = {"agent": "main", "owner": True}
    by_tool = call_tool(str(home.root), caller, "automemory_forget", {"id": first}, print).text
    for reply in (by_tool, answer_command(str(home.root), caller, f"forget {second}")):
        assert reply.startswith("Not finished")
        assert "DREAMS.md" in reply


def test_a_reader_that_holds_the_index_open_is_a_failure(told, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.1)
    memory = told.memory()
    with closing(sqlite3.connect(told.root / "automemory/index/index.sqlite")) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM records;")
        memory.forget(query="zanzibar")
        assert "another program is reading it" in memory.problems[0]
    assert "did not finish" in told.cli("forget", "--query", "zanzibar", "--dry-run", code=1).stderr
    told.cli("forget", "--query", "zanzibar")
    assert told.holding("zanzibar") == []


@pytest.mark.parametrize("name", ["memory/loop.md", "DREAMS.md", "memory/dreaming/loop.md"])
def test_a_link_that_loops_is_named_and_the_rest_is_forgotten(told, name):
    link = told.workspace / name
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(link.name)
    assert str(link) in told.cli("forget", "--query", "zanzibar", "--yes", code=1).stderr
    assert told.holding("zanzibar") == []


def test_the_work_grows_in_step_with_the_number_of_entries(home):
    def calls_to_forget_a_third_of(count):
        fields = {"logged": "2026-03-01T10:00:00+00:00", "status": "pending"}
        summaries = [f"Error m{number} in {'otter' if number % 3 else 'marmot'}" for number in range(count)]
        entries = [render(f"ERR-20260301-{n:08x}", "error", fields, {"Summary": s}) for n, s in enumerate(summaries)]
        home.write("workspace/.learnings/ERRORS.md", "\n".join(entries))
        with cProfile.Profile() as profile:
            assert len(home.memory().forget(query="marmot")) == count / 3
        return pstats.Stats(profile).total_calls

    calls_to_forget_a_third_of(3)  # This loads the modules.
    assert calls_to_forget_a_third_of(900) < 7 * calls_to_forget_a_third_of(150)
