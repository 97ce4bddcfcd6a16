import sqlite3
from contextlib import closing

import pytest

from automemory.errors import AutomemoryError
from automemory.index.keywords import KeywordIndex

# Where the header of an SQLite file says which format its schema has.
SCHEMA_FORMAT_OFFSET = 47


@pytest.fixture
def index_file(home):
    home.memory().store("The quokka ships in June.")
    assert home.run(steps=["index"]).ok
    return home.root / "automemory/index/index.sqlite"


def was_set_aside(index_file):
    return index_file.with_name("index.sqlite.damaged").exists()


def assert_a_search_rebuilds(home, index_file):
    assert [hit.text for hit in home.memory().search("quokka")] == ["The quokka ships in June."]
    assert was_set_aside(index_file)


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE records",
        "DROP TABLE words",
        "ALTER TABLE files DROP COLUMN problem",
        "ALTER TABLE records DROP COLUMN searched",
        "ALTER TABLE records ADD COLUMN surplus",
        "PRAGMA user_version = 99",
        "PRAGMA user_version = 0",
        "DROP TABLE words_data",
        "DROP TABLE words_config",
        "DELETE FROM words_config",
        "DELETE FROM words_docsize",
        "UPDATE words_data SET block = x'ffffffffffffffffffff'",
        "UPDATE records SET text = CAST(x'ff' AS TEXT)",
        "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = 'CREATE TABEL' WHERE name = 'files'",
    ],
)
def test_an_index_with_wrong_or_corrupt_tables_is_rebuilt(home, index_file, damage):
    with closing(sqlite3.connect(index_file)) as index:
        index.executescript(damage)
    assert_a_search_rebuilds(home, index_file)


def test_a_file_that_is_no_database_is_rebuilt(home, index_file):
    index_file.write_text("This is no database. " * 100)
    assert_a_search_rebuilds(home, index_file)


def test_a_database_in_an_unknown_format_is_rebuilt(home, index_file):
    data = bytearray(index_file.read_bytes())
    data[SCHEMA_FORMAT_OFFSET] = 99
    index_file.write_bytes(data)
    assert_a_search_rebuilds(home, index_file)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("selct 1", "syntax error"),
        ("SELECT * FROM recrods", "no such table"),
        ("SELECT txet FROM records", "no such column"),
        ("SELECT * FROM words WHERE words MATCH 'AND'", "fts5: syntax error"),
        ("SELECT ?", "bindings"),
        ("INSERT INTO scopes SELECT * FROM scopes", "UNIQUE constraint"),
    ],
)
def test_a_mistake_in_our_sql_is_reported_and_the_index_is_kept(home, index_file, monkeypatch, statement, message):
    monkeypatch.setattr(KeywordIndex, "size", lambda index, _scopes: index.database.execute(statement))
    with pytest.raises(AutomemoryError, match=message):
        home.memory().search("quokka")
    assert not was_set_aside(index_file)
