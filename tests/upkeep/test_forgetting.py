import shutil

import pytest
from support import days_ago, free_port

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
