"""A file of messages that is indexed piece by piece gives the rows that it gives when it is read whole."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from automemory.home.home import Home
from automemory.index import database
from automemory.index.keywords import KeywordIndex
from automemory.index.refresh import refresh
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


def indexed(index, home):
    refresh(index, home, [SCOPE])
    rows = sorted((row.line, row.id, row.content) for row in index.listed([SCOPE], KINDS))
    return rows, index.database.execute("SELECT * FROM files").fetchall()


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES + PIECES[2:4]), max_size=8))
def test_appended_pieces_give_the_same_rows(pieces):
    with tempfile.TemporaryDirectory() as root, closing(database.connect(None)) as growing:
        home = Home(Path(root), os.environ)
        path = home.messages_folder / "agent/main/2026-04-05.md"
        path.parent.mkdir(parents=True)
        for number, piece in enumerate(["# 2026-04-05\n", PIECES[0], PIECES[2], *pieces]):
            with path.open("ab") as file:
                file.write(piece.format(number=number).encode())
            with closing(database.connect(None)) as fresh:
                assert indexed(KeywordIndex(growing), home) == indexed(KeywordIndex(fresh), home)
