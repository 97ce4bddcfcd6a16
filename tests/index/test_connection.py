"""A connection's remembered answers."""

from contextlib import closing, suppress

from automemory.index.connection import remembered
from automemory.index.database import connect, transaction

ADD = "INSERT INTO scopes (scope) VALUES (?)"


def test_an_answer_lasts_until_anyone_changes_the_index(tmp_path):
    asked = []

    def count():
        asked.append(True)
        return ours.execute("SELECT count(*) FROM scopes").fetchone()[0]

    with closing(connect(tmp_path / "index.sqlite")) as ours, closing(connect(tmp_path / "index.sqlite")) as theirs:
        assert [remembered(ours, "scopes", count) for _ in range(3)] == [0, 0, 0]
        assert len(asked) == 1
        theirs.execute(ADD, ("a",))
        assert remembered(ours, "scopes", count) == 1
        ours.execute(ADD, ("b",))
        assert remembered(ours, "scopes", count) == 2
        with suppress(RuntimeError), transaction(ours):
            ours.execute(ADD, ("c",))
            assert remembered(ours, "scopes", count) == 3
            raise RuntimeError
        assert remembered(ours, "scopes", count) == 2
