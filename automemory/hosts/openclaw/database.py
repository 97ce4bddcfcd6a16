"""Reads the conversations in current OpenClaw's SQLite database, while the gateway writes to it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple

from automemory.errors import AutomemoryError
from automemory.hosts import jsonl
from automemory.hosts.compressed import decompressed
from automemory.hosts.conversations import Conversation, ReportProblem
from automemory.hosts.openclaw.sessions import GROUP_CHAT_TYPES
from automemory.hosts.openclaw.transcript import OpenClawParser
from automemory.hosts.unread import UnreadTail, unread_notice
from automemory.records import Turn
from automemory.text.dates import from_epoch

KNOWN_SCHEMA = 23
_NEEDED_COLUMNS = {"session_id", "seq", "event_json", "created_at"}
_BUSY_SECONDS = 10
_MILLISECONDS_PER_SECOND = 1000
# Steps from one session id to the next along the primary key, so the cost does not grow with their length.
_LAST_EVENT_OF_EACH_SESSION = """
    WITH RECURSIVE ids(id) AS (
        SELECT min(session_id) FROM transcript_events UNION ALL
        SELECT (SELECT min(session_id) FROM transcript_events WHERE session_id > id) FROM ids WHERE id NOT NULL
    )
    SELECT id, seq, created_at FROM ids JOIN transcript_events
    ON session_id = id AND seq = (SELECT max(seq) FROM transcript_events WHERE session_id = id)
"""


class _LiveSession(NamedTuple):
    """A conversation that has a row for each event."""

    id: str
    key: str
    is_group: bool
    generation: str  # the host changes it when it rewrites the conversation
    last_row: int
    modified_ms: int


class _ArchivedSession(NamedTuple):
    """A conversation that was packed into one JSONL blob."""

    id: str
    key: str
    archive_name: str
    modified_ms: int


def database_conversations(agent: str, path: Path, warn: ReportProblem) -> Iterator[Conversation]:
    """Yield the live and the archived conversations in an agent's database."""
    if not path.exists():
        return
    with _connect(path) as database:
        columns = {name for _, name, *_ in database.execute("PRAGMA table_info(transcript_events)")}
        _check_schema(database, path, columns, warn)
        live_sessions = _live_sessions(database)
        archived_sessions = _archived_sessions(database)
    compressed_column = "event_zstd" if "event_zstd" in columns else "NULL"
    for live in live_sessions:
        yield _live_conversation(agent, path, live, compressed_column)
    for archived in archived_sessions:
        yield _archived_conversation(agent, path, archived)


def _check_schema(database: sqlite3.Connection, path: Path, columns: set[str], warn: ReportProblem) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if not columns >= _NEEDED_COLUMNS:
        raise AutomemoryError(f"{path}: unknown database schema (version {version}). Upgrade automemory.")
    if version > KNOWN_SCHEMA:
        warn(f"{path}: database schema {version} is newer than {KNOWN_SCHEMA}; read as that. Upgrade automemory.")


def _live_sessions(database: sqlite3.Connection) -> list[_LiveSession]:
    windows = _side_table(database, "session_windows", "session_key, chat_type")
    generations = _side_table(database, "transcript_rewrite_watermarks", "generation")
    found = []
    for session, last_row, modified_ms in database.execute(_LAST_EVENT_OF_EACH_SESSION):
        key, chat_type = windows.get(session, ("", ""))
        (generation,) = generations.get(session, ("",))
        found.append(
            _LiveSession(
                id=session,
                key=key,
                is_group=chat_type in GROUP_CHAT_TYPES,
                generation=generation,
                last_row=last_row,
                modified_ms=modified_ms,
            )
        )
    return found


def _archived_sessions(database: sqlite3.Connection) -> list[_ArchivedSession]:
    archives = _side_table(database, "session_transcript_archives", "session_key, archive_name, created_at")
    return [
        _ArchivedSession(id=session, key=key, archive_name=name, modified_ms=modified_ms)
        for session, (key, name, modified_ms) in archives.items()
    ]


def _side_table(database: sqlite3.Connection, table: str, columns: str) -> dict[str, tuple[Any, ...]]:
    """Some columns of a table, by session id. Older schemas lack some of these tables."""
    exists = database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone()
    if not exists:
        return {}
    return {row[0]: row[1:] for row in database.execute(f"SELECT session_id, {columns} FROM {table}")}


def _live_conversation(agent: str, path: Path, session: _LiveSession, compressed_column: str) -> Conversation:
    def new_parser() -> OpenClawParser:
        modified = from_epoch(session.modified_ms)
        return OpenClawParser(agent, session.id, session.key, fallback_time=modified, group=session.is_group)

    return Conversation(
        name=f"{path}#{session.id}",
        stamp=f"{session.generation}:{session.last_row}:{session.modified_ms}",
        modified=session.modified_ms / _MILLISECONDS_PER_SECOND,
        read=partial(_read_rows, path, session, compressed_column, new_parser),
    )


def _archived_conversation(agent: str, path: Path, session: _ArchivedSession) -> Conversation:
    def new_parser() -> OpenClawParser:
        return OpenClawParser(agent, session.id, session.key, fallback_time=from_epoch(session.modified_ms))

    name = f"{path}#{session.archive_name}"
    opener = partial(_open_archive, path, session.archive_name)
    return Conversation(
        name=name,
        stamp="archived",
        modified=session.modified_ms / _MILLISECONDS_PER_SECOND,
        read=partial(jsonl.read_lines, name, opener, new_parser),
    )


def _read_rows(
    path: Path,
    session: _LiveSession,
    compressed_column: str,
    new_parser: Callable[[], OpenClawParser],
    resume_position: str,
    report_problem: ReportProblem,
) -> Iterator[Turn]:
    """A resume position is a generation and a row number."""
    parser = new_parser()
    tail = UnreadTail(parser)
    first_row = _row_to_resume_at(resume_position, session.generation)
    query = f"""
        SELECT seq, event_json, {compressed_column} FROM transcript_events
        WHERE session_id = ? AND seq >= ? ORDER BY seq
    """

    def report_row(row: int, cause: str) -> None:
        report_problem(f"{path}, conversation {session.id}, row {row}: {cause}; skipped.")

    with _connect(path) as database:
        for row, plain, compressed in database.execute(query, (session.id, first_row)):
            try:
                data = plain or _decompress_event(compressed)
            except AutomemoryError as error:
                report_row(row, str(error).rstrip("."))
                continue
            yield from jsonl.turns_of(data, parser, f"{session.generation}:{row}", partial(report_row, row), tail)
    if tail.holds_messages():
        report_problem(unread_notice(f"{path}#{session.id}"))


def _row_to_resume_at(resume_position: str, generation: str) -> int:
    """A conversation that was rewritten since is read from its start."""
    generation_then, _, row = resume_position.rpartition(":")
    if generation_then == generation and row.isdecimal():
        return int(row)
    return 0


def _decompress_event(compressed: bytes) -> bytes:
    with decompressed(BytesIO(compressed), "the event") as stream:
        return stream.read(jsonl.MAX_LINE_BYTES)


@contextmanager
def _open_archive(path: Path, name: str) -> Iterator[IO[bytes]]:
    query = "SELECT encoding, archive_blob FROM session_transcript_archives WHERE archive_name = ?"
    with _connect(path) as database:
        row = database.execute(query, (name,)).fetchone()
    encoding, blob = row or ("", b"")  # the host may have deleted it since it was listed
    if encoding == "zstd":
        with decompressed(BytesIO(blob), f"{path}#{name}") as stream:
            yield stream
    else:
        yield BytesIO(blob)


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    """Read-only, but not `immutable`: the newest rows are in the write-ahead log."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=_BUSY_SECONDS)) as database:
            yield database
    except sqlite3.Error as error:
        raise AutomemoryError(f"{path}: cannot be read ({error}).") from None
