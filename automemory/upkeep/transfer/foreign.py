"""Understands the rows of memory-lancedb-pro, OpenClaw's older LanceDB store, mem0 and MemOS."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from automemory.errors import UsageError
from automemory.external.sources.memories import read_time, sent_keys
from automemory.external.sources.memos_rows import SKILL_CATEGORY, TOOL_CATEGORY, is_memos_data, memos_rows
from automemory.records import Kind
from automemory.scopes import GLOBAL, Scope, ScopeKind
from automemory.text.dates import now

ForeignRow = Mapping[str, Any]

# The names that the tools give to one thing, in the order in which they are tried.
_TEXT_KEYS = ("text", "memory", "content", "memory_value", "preference")
_TIME_KEYS = ("timestamp", "createdAt", "created_at", "create_time", "updated_at")
_EXPIRY_KEYS = ("valid_until", "expiration_date")
_SESSION_KEYS = ("run_id", "session_id")
_REPLACED_KEYS = ("invalidated_at", "superseded_by", "replaced_by")

_OLD_IMPORTANCE = {1: 0.2, 2: 0.4, 3: 0.6, 4: 0.8, 5: 0.95}  # from the older scale of 1 to 5
_LEARNING_CATEGORIES = ("reflection", "cases", "patterns", TOOL_CATEGORY, SKILL_CATEGORY)
_AGENT_SEPARATOR = ":agent:"  # A user's id may name an agent too: `<user>:agent:<id>`.
_DOCUMENT_CHUNK_PREFIX = "corpus:"
_SHOWN_CHARS = 40


class ImportedEntry(NamedTuple):
    """A row of another tool, in our terms."""

    text: str
    details: str
    kind: str
    scope: str
    time: datetime | None
    category: str
    importance: float | None
    session: str
    sent_keys: frozenset[str]  # the messages of ours that the other tool drew it from


def rows_in(document: Any) -> list[Any] | None:
    """The rows of another tool's export, or None if the document is in no shape that we know."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return None
    data = document.get("data")
    if is_memos_data(data):
        return memos_rows(document["data"])
    for name in ("memories", "results"):
        rows = document.get(name)
        if isinstance(rows, list):
            return rows
    return None


def check_importable(scope: str) -> None:
    """Raise UsageError unless the scope is valid, and rows may be imported into it."""
    if Scope.parse(scope).kind == ScopeKind.BASE:
        raise UsageError("a knowledge base cannot be imported into.")


class Dialect:
    """Reads the rows of one export, knowing what only the whole of it can tell."""

    def __init__(self, rows: Sequence[Any], own_scope: str) -> None:
        """Find out whether the rows are one person's, and their scale of importance. `own_scope` is the default."""
        objects = [row for row in rows if isinstance(row, dict)]
        self._own_scope = own_scope
        self._has_several_users = _has_several_users(objects)
        self._uses_old_scale = _uses_old_scale(objects)

    def read(self, row: Any) -> ImportedEntry | None:
        """None for a row that is no longer current, or is a chunk of a document. Raises UsageError for a bad one."""
        if not isinstance(row, dict):
            raise UsageError("not an object.")
        text = _first_value(row, _TEXT_KEYS)
        if not isinstance(text, str):
            raise UsageError("has no text.")
        metadata = _metadata(row)
        if _is_retired({**metadata, **row}) or str(row.get("id")).startswith(_DOCUMENT_CHUNK_PREFIX):
            return None
        category = _category(row, metadata)
        is_learning = category in _LEARNING_CATEGORIES or metadata.get("memory_category") in _LEARNING_CATEGORIES
        kind = Kind.LEARNING if is_learning else Kind.FACT
        return ImportedEntry(
            text=text,
            details=_details(metadata, text),
            kind=kind.value,
            scope=self._scope(row),
            time=_time(_first_value(row, _TIME_KEYS)),
            category=category,
            importance=self._importance(row.get("importance", metadata.get("importance"))),
            session=str(_first_value(row, _SESSION_KEYS) or metadata.get("source_session") or ""),
            sent_keys=sent_keys(row),
        )

    def _scope(self, row: ForeignRow) -> str:
        scope = _stated_scope(row) or self._scope_of_owner(row)
        check_importable(scope)
        return scope

    def _scope_of_owner(self, row: ForeignRow) -> str:
        user, _, agent = str(row.get("user_id") or "").partition(_AGENT_SEPARATOR)
        if user and self._has_several_users:
            return ScopeKind.USER.named(user)
        agent = agent or str(row.get("agent_id") or "")
        if agent:
            return ScopeKind.AGENT.named(agent)
        return self._own_scope

    def _importance(self, value: object) -> float | None:
        if value is None:
            return None
        if not isinstance(value, int | float) or not (0 <= value <= 1 or value in _OLD_IMPORTANCE):
            raise UsageError("its importance is not a number from 0 to 1.")
        if value > 1 or self._uses_old_scale:
            return _OLD_IMPORTANCE[int(value)]
        return value


def _has_several_users(rows: Sequence[ForeignRow]) -> bool:
    users = {str(row["user_id"]).partition(_AGENT_SEPARATOR)[0] for row in rows if row.get("user_id")}
    return len(users) > 1


def _uses_old_scale(rows: Sequence[ForeignRow]) -> bool:
    """An importance of 1 is the highest on one scale and the lowest on the other, so the other rows must decide."""
    stated = [row["importance"] for row in rows if isinstance(row.get("importance"), int | float)]
    return any(value > 1 for value in stated) and all(value in _OLD_IMPORTANCE for value in stated)


def _first_value(row: ForeignRow, names: Sequence[str]) -> object:
    """The first of these fields that is not empty, or None."""
    for name in names:
        if row.get(name):
            return row[name]
    return None


def _metadata(row: ForeignRow) -> ForeignRow:
    metadata = row.get("metadata") or {}
    try:
        if isinstance(metadata, str):
            metadata = json.loads(metadata)
        return dict(metadata)
    except (ValueError, TypeError, RecursionError):
        message = "its metadata is not a JSON object, so it cannot be told whether the row is current."
        raise UsageError(message) from None


def _is_retired(row: ForeignRow) -> bool:
    """Whether a row was archived or replaced, or has expired."""
    if row.get("state") == "archived" or _first_value(row, _REPLACED_KEYS):
        return True
    expiry = _time(_first_value(row, _EXPIRY_KEYS))
    return expiry is not None and expiry < now()


def _category(row: ForeignRow, metadata: ForeignRow) -> str:
    category = row.get("category") or metadata.get("category")
    if category:
        return str(category)
    categories = row.get("categories")
    if isinstance(categories, list):
        return ", ".join(map(str, categories))
    return ""


def _details(metadata: ForeignRow, text: str) -> str:
    """The longer form of a row's text, if it has one that says more."""
    details = metadata.get("l2_content")
    if isinstance(details, str) and details.strip() not in text:
        return details
    return ""


def _stated_scope(row: ForeignRow) -> str:
    """The scope that a row names, or an empty text. A bare name becomes a custom scope."""
    stated = str(row.get("scope") or "").removeprefix("reflection:")
    if not stated or stated == GLOBAL or ":" in stated:
        return stated
    return ScopeKind.CUSTOM.named(stated)


def _time(value: object) -> datetime | None:
    if not value:
        return None
    time = read_time(value)
    if time is None:
        raise UsageError(f"{str(value)[:_SHOWN_CHARS]!r} is not a date.")
    return time
