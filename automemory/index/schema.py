"""The tables of the index."""

import sqlite3

VERSION = 3
# A query must spell this condition exactly so, or SQLite does not use the partial index `entries`.
IS_ENTRY = "kind NOT IN ('log', 'note')"
_SCHEMA = f"""
CREATE TABLE scopes (number INTEGER PRIMARY KEY, scope TEXT UNIQUE);
CREATE TABLE files (
    scope TEXT, path TEXT, stamp TEXT, hash TEXT, problem TEXT, records INTEGER, newest REAL,
    PRIMARY KEY (scope, path)
) WITHOUT ROWID;
-- The high 32 bits of `row` are the scope's number, so a keyword match is filtered without reading its record.
CREATE TABLE records (
    row INTEGER PRIMARY KEY, id TEXT, kind TEXT, scope TEXT, title TEXT, text TEXT, path TEXT, line INTEGER, time TEXT,
    session TEXT, priority TEXT, status TEXT, count INTEGER, speaker TEXT, page INTEGER, origin TEXT, keys TEXT,
    successor TEXT, importance REAL, archived INTEGER, epoch REAL, thread INTEGER, position INTEGER, name TEXT,
    terms TEXT, vector TEXT, searched TEXT
);
CREATE INDEX by_id ON records (id);
CREATE INDEX by_path ON records (path);
CREATE INDEX by_time ON records (epoch);
CREATE INDEX by_thread ON records (thread, position);
CREATE INDEX by_vector ON records (vector);
CREATE INDEX by_name ON records (name, scope) WHERE name NOT NULL;
CREATE INDEX entries ON records (scope) WHERE {IS_ENTRY};
CREATE INDEX superseded ON records (scope) WHERE status = 'superseded';
CREATE VIRTUAL TABLE words USING fts5 (terms, content = records, content_rowid = row, tokenize = ascii);

-- A space is one model's vectors in one store. `vectors` keeps a copy, to rescore with and to refill a store from.
CREATE TABLE spaces (owner TEXT PRIMARY KEY, space TEXT, model TEXT);
CREATE TABLE vectors (model TEXT, key TEXT, data BLOB, PRIMARY KEY (key, model));
CREATE TABLE stored (key TEXT, scope TEXT, space TEXT, doubtful INTEGER, PRIMARY KEY (key, scope, space)) WITHOUT ROWID;
CREATE INDEX doubtful ON stored (space) WHERE doubtful;
CREATE TABLE embedded (space TEXT, scope TEXT, path TEXT, hash TEXT, PRIMARY KEY (space, scope, path)) WITHOUT ROWID
"""
# What each version adds to the one before. An index is upgraded in place, so that it keeps its vectors.
_ADDITIONS = {
    1: _SCHEMA,
    2: """
ALTER TABLE records ADD COLUMN standing TEXT DEFAULT '';
CREATE INDEX with_standing ON records (scope) WHERE standing != ''
""",
    # Every turn asks for the size of its scopes and for the vectors of all entries, and reads no record for either.
    3: f"""
DROP INDEX entries;
CREATE INDEX entries ON records (scope, epoch, kind, status, vector) WHERE {IS_ENTRY};
ALTER TABLE scopes ADD COLUMN size INTEGER DEFAULT 0;
UPDATE scopes SET size = (SELECT total(records) FROM files WHERE files.scope = scopes.scope)
""",
}


def stored_version(database: sqlite3.Connection) -> int:
    """The version of a database's tables, or 0 if they have not been created."""
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    return version


def upgrade(database: sqlite3.Connection) -> None:
    """Create the tables in an empty database, or add what those of an earlier version lack."""
    for version in range(stored_version(database) + 1, VERSION + 1):
        # `executescript` would commit the caller's transaction first.
        for statement in _ADDITIONS[version].split(";\n"):
            database.execute(statement)
    database.execute(f"PRAGMA user_version = {VERSION}")
