"""Reads the conversations in current OpenClaw's SQLite database, while the gateway writes to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from automemory.errors import AutomemoryError
from automemory.hosts import jsonl
from automemory.hosts.conversations import Conversation, ReportProblem
from automemory.hosts.openclaw.transcript import OpenClawParser
from automemory.records import Turn
from automemory.text.dates import from_epoch

KNOWN_SCHEMA = 23
# Steps from one session id to the next along the primary key, so the cost does not grow with their length.
_SESSIONS = """
    WITH RECURSIVE ids(id) AS (
        SELECT min(session_id) FROM transcript_events UNION ALL
        SELECT (SELECT min(session_id) FROM transcript_events WHERE session_id > id) FROM ids WHERE id NOT NULL
    )
    SELECT id, seq, created_at FROM ids JOIN transcript_events
    ON session_id = id AND seq = (SELECT max(seq) FROM transcript_events WHERE session_id = id)
"""


def database_conversations(agent: str, path: Path, warn: ReportProblem) -> Iterator[Conversation]:
    if not path.exists():
        return
    with _connect(path) as database:
        version = database.execute("PRAGMA user_version").fetchone()[0]
        columns = {row[1] for row in database.execute("PRAGMA table_info(transcript_events)")}
        if not columns >= {"session_id", "seq", "event_json", "created_at"}:
            raise AutomemoryError(f"{path}: unknown database schema (version {version}). Upgrade automemory.")
        if version > KNOWN_SCHEMA:
            warn(f"{path}: database schema {version} is newer than {KNOWN_SCHEMA}; read as that. Upgrade automemory.")
        windows = _optional(database, "session_windows", "session_key, chat_type")
        generations = _optional(database, "transcript_rewrite_watermarks", "generation")
        archives = _optional(database, "session_transcript_archives", "session_key, archive_name, created_at")
        sessions = database.execute(_SESSIONS).fetchall()
    for session, last, modified in sessions:
        key, chat = windows.get(session, ("", ""))
        generation = generations.get(session, ("",))[0]
        parser = partial(OpenClawParser, agent, session, key, from_epoch(modified), chat in ("group", "channel"))
        read = partial(_read, path, session, generation, "event_zstd" if "event_zstd" in columns else "NULL", parser)
        yield Conversation(f"{path}#{session}", f"{generation}:{last}:{modified}", modified / 1000, read)
    for session, (key, name, modified) in archives.items():
        parser = partial(OpenClawParser, agent, session, key, from_epoch(modified))
        read = partial(jsonl.read_lines, f"{path}#{name}", partial(_archive, path, name), parser)
        yield Conversation(f"{path}#{name}", "archived", modified / 1000, read)


def _read(
    path: Path,
    session: str,
    generation: str,
    packed: str,
    new_parser: partial[OpenClawParser],
    mark: str,
    report_problem: ReportProblem,
) -> Iterator[Turn]:
    """A mark is a generation and a row number. The host changes the generation when it rewrites a conversation."""
    parser = new_parser()
    marked, _, number = mark.rpartition(":")
    first = int(number) if marked == generation and number.isdecimal() else 0
    query = f"SELECT seq, event_json, {packed} FROM transcript_events WHERE session_id = ? AND seq >= ? ORDER BY seq"
    with _connect(path) as database:
        for position, plain, compressed in database.execute(query, (session, first)):

            def corrupt(cause: str, row: int = position) -> None:
                report_problem(f"{path}, conversation {session}, row {row}: {cause}; skipped.")

            try:
                with nullcontext(None) if plain else jsonl.decompressed(BytesIO(compressed), "the event") as stream:
                    data = stream.read(jsonl.MAX_LINE_BYTES) if stream else plain
            except AutomemoryError as error:
                corrupt(str(error).rstrip("."))
                continue
            yield from jsonl.turns_of(data, parser, f"{generation}:{position}", corrupt)


@contextmanager
def _archive(path: Path, name: str) -> Iterator[object]:
    with _connect(path) as database:
        query = "SELECT encoding, archive_blob FROM session_transcript_archives WHERE archive_name = ?"
        encoding, blob = database.execute(query, (name,)).fetchone() or ("", b"")
    with jsonl.decompressed(BytesIO(blob), f"{path}#{name}") if encoding == "zstd" else BytesIO(blob) as stream:
        yield stream


def _optional(database: sqlite3.Connection, table: str, columns: str) -> dict[str, tuple[Any, ...]]:
    """A side table by session id. Older schemas lack some."""
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone():
        return {}
    return {row[0]: row[1:] for row in database.execute(f"SELECT session_id, {columns} FROM {table}")}


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    """Read-only, but not `immutable`: the newest rows are in the write-ahead log."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=10)) as database:
            yield database
    except sqlite3.Error as error:
        raise AutomemoryError(f"{path}: cannot be read ({error}).") from None
