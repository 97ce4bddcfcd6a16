"""A file that is indexed piece by piece gives the rows that it gives when it is read whole."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automemory.home.home import Home
from automemory.index import database
from automemory.index.keywords import KeywordIndex
from automemory.index.refresh import refresh
from automemory.markdown import entries
from automemory.records import KINDS

SCOPE = "agent:main"
PIECES = [
    "\n## 09:00 kiln <!-- automemory:1 session=a -->\n\n",
    "\n## 09:10 <!-- automemory:1 session=b -->\r\n",
    "- 09:00:00 **user Ada**: 窑 number {number} <!-- {number:012} -->\n",
    "- 09:20:00 **assistant**: reply {number} <!-- {number:012} -->\n",
    "- 09:30:00 **user**: a copy <!-- ffffffffffff -->\n",
    "\n## My own heading\n",
    "- a note without its line end",
]
OUR_ENTRY = "## [ERR-20260405-{number:08}] error\n\n**Logged**: 2026-04-05T09:00:{number:02}+00:00\n\n### Summary\nNo kiln {number}\n\n---\n\n"
ENTRY_PIECES = [
    OUR_ENTRY,
    OUR_ENTRY.replace("\n", "\r\n"),
    OUR_ENTRY.format(number=1),
    "## [ERR-20260405-001] An agent's entry\n**Status**: pending\n",
    "## 2026-04-06\n",
    "### Glaze {number} ran\n",
    "- 2026-04-07: Fire at cone {number}\n",
    "A hand note.\n",
    "# Another title\n",
    "**Pinned**: yes\n",
    "```\n",
    "---\n",
    "no line end",
]


def indexed(index, home):
    refresh(index, home, [SCOPE])
    rows = sorted((row.line, row.id, row.content) for row in index.listed([SCOPE], KINDS))
    assert index.size([SCOPE]) == len(rows)
    return rows, index.database.execute("SELECT * FROM files").fetchall()


def grow_and_compare(name, pieces):
    with tempfile.TemporaryDirectory() as root, closing(database.connect(None)) as growing:
        home = Home(Path(root), os.environ)
        path = home.root / name
        path.parent.mkdir(parents=True)
        for number, piece in enumerate(pieces):
            with path.open("ab") as file:
                file.write(piece.format(number=number).encode())
            with closing(database.connect(None)) as fresh:
                assert indexed(KeywordIndex(growing), home) == indexed(KeywordIndex(fresh), home)


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES + PIECES[2:4]), max_size=8))
def test_appended_messages_give_the_same_rows(pieces):
    grow_and_compare("automemory/messages/agent/main/2026-04-05.md", ["# 2026-04-05\n", PIECES[0], PIECES[2], *pieces])


@settings(max_examples=80)
@given(st.sampled_from(["# Errors\n\n", "\ufeff# Errors\r\n", ""]), st.lists(st.sampled_from(ENTRY_PIECES), max_size=7))
def test_appended_entries_give_the_same_rows(title, pieces):
    grow_and_compare("workspace/.learnings/ERRORS.md", [title, OUR_ENTRY, *pieces])


def test_an_append_has_only_the_last_entry_read_again(home, parsed_entries):
    path = home.write("workspace/.learnings/ERRORS.md", "# Errors\n\n" + many_errors())
    home.memory().list()
    parsed_entries.clear()
    with path.open("a") as file:
        file.write("The spare shelf is in the shed.\n")
    assert home.memory().search("spare shelf")[0].text == "The spare shelf is in the shed."
    assert parsed_entries == ["ERR-20260405-00000049"]


def test_storing_a_fact_reads_no_file_that_holds_only_errors(home, parsed_entries):
    home.write("workspace/.learnings/ERRORS.md", "# Errors\n\n" + many_errors())
    home.memory().list()
    parsed_entries.clear()
    fact = home.memory().store("Tea is at four.")
    home.memory().pin(fact.id)
    assert set(parsed_entries) == {fact.id}


def test_a_fact_among_the_errors_is_still_repeated(home):
    fact = home.memory().store("Tea is at four.")
    home.write("workspace/.learnings/ERRORS.md", many_errors() + Path(fact.path).read_text())
    Path(fact.path).unlink()
    again = home.memory().store("Tea is at four.")
    assert (again.id, again.count) == (fact.id, 2)


def many_errors():
    return "".join(OUR_ENTRY.format(number=number) for number in range(50))


@pytest.fixture
def parsed_entries(monkeypatch):
    """The ids of the entries that the parser has read, with its cache turned off."""
    ids = []
    parse = entries._parsed.__wrapped__

    def noting(*arguments):
        parsed = parse(*arguments)
        ids.extend(entry.id for entry in parsed)
        return parsed

    monkeypatch.setattr(entries, "_parsed", noting)
    return ids


def test_a_refresh_without_the_archives_keeps_their_rows(home):
    archived = home.write("workspace/memory/archive/2020-01-05.md", "- Old glaze.\n")
    neighbour = home.write("workspace/memory/archive-notes.md", "- Near glaze.\n")
    opened = Home(home.root, os.environ)
    with closing(database.connect(None)) as connection:
        index = KeywordIndex(connection)
        refresh(index, opened, [SCOPE])
        archived.write_text("- Edited glaze.\n")
        neighbour.unlink()
        refresh(index, opened, [SCOPE], archives=False)
        assert [row.text for row in index.listed([SCOPE], KINDS)] == ["- Old glaze."]
