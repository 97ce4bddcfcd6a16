"""Understands the rows of memory-lancedb-pro, OpenClaw's older LanceDB store, mem0 and MemOS."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from automemory.errors import UsageError
from automemory.scopes import Scope, ScopeKind
from automemory.text.dates import from_epoch, now, parse_time

_TEXT_KEYS = ("text", "memory", "content", "memory_value", "preference")
_TIME_KEYS = ("timestamp", "createdAt", "created_at", "create_time", "updated_at")
_OLD_IMPORTANCE = {1: 0.2, 2: 0.4, 3: 0.6, 4: 0.8, 5: 0.95}
_LESSONS = ("reflection", "cases", "patterns")
ForeignRow = Mapping[str, Any]


class ImportedEntry(NamedTuple):
    text: str
    details: str
    kind: str
    scope: str
    time: datetime | None
    category: str
    importance: float | None
    session: str


def rows_in(document: Any) -> list[Any] | None:
    """None if the document is in no shape that we know."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    data = document.get("data")
    if isinstance(data, dict) and "memory_detail_list" in data:
        return [*(data["memory_detail_list"] or []), *(data.get("preference_detail_list") or [])]
    return next((document[name] for name in ("memories", "results") if isinstance(document.get(name), list)), None)


class Dialect:
    """What only the whole file can tell: whether it is one person's, and which scale of importance it uses."""

    def __init__(self, rows: Sequence[Any], own_scope: str) -> None:
        tables = [row for row in rows if isinstance(row, dict)]
        self._own_scope = own_scope
        self._several_users = (
            len({str(row["user_id"]).partition(":agent:")[0] for row in tables if row.get("user_id")}) > 1
        )
        stated = [row["importance"] for row in tables if isinstance(row.get("importance"), int | float)]
        self._old_scale = any(value > 1 for value in stated) and all(value in _OLD_IMPORTANCE for value in stated)

    def read(self, row: Any) -> ImportedEntry | None:
        """None for a row that is no longer current, or is a chunk of a document. Raises UsageError for a bad one."""
        if not isinstance(row, dict):
            raise UsageError("not an object.")
        text = next((row[name] for name in _TEXT_KEYS if row.get(name)), None)
        if not isinstance(text, str):
            raise UsageError("has no text.")
        metadata = _metadata(row)
        if _is_retired({**metadata, **row}) or str(row.get("id")).startswith("corpus:"):
            return None
        listed = row.get("categories")
        category = str(
            row.get("category")
            or metadata.get("category")
            or (", ".join(map(str, listed)) if isinstance(listed, list) else "")
        )
        details = metadata.get("l2_content")
        return ImportedEntry(
            text=text,
            details=details if isinstance(details, str) and details.strip() not in text else "",
            kind="learning" if category in _LESSONS or metadata.get("memory_category") in _LESSONS else "fact",
            scope=self._scope(row),
            time=_time(next((row[name] for name in _TIME_KEYS if row.get(name)), None)),
            category=category,
            importance=self._importance(row.get("importance", metadata.get("importance"))),
            session=str(row.get("run_id") or row.get("session_id") or metadata.get("source_session") or ""),
        )

    def _scope(self, row: ForeignRow) -> str:
        user, _, agent = str(row.get("user_id") or "").partition(":agent:")
        agent = agent or str(row.get("agent_id") or "")
        stated = str(row.get("scope") or "").removeprefix("reflection:")
        if stated:
            scope = stated if stated == "global" or ":" in stated else f"custom:{stated}"
        else:
            scope = f"user:{user}" if user and self._several_users else f"agent:{agent}" if agent else self._own_scope
        if Scope.parse(scope).kind == ScopeKind.BASE:
            raise UsageError("a knowledge base cannot be imported into.")
        return scope

    def _importance(self, value: object) -> float | None:
        if value is None:
            return None
        if not isinstance(value, int | float) or not (0 <= value <= 1 or value in _OLD_IMPORTANCE):
            raise UsageError("its importance is not a number from 0 to 1.")
        return _OLD_IMPORTANCE[int(value)] if value > 1 or self._old_scale else value


def _metadata(row: ForeignRow) -> ForeignRow:
    metadata = row.get("metadata") or {}
    try:
        return dict(json.loads(metadata) if isinstance(metadata, str) else metadata)
    except (ValueError, TypeError, RecursionError):
        raise UsageError(
            "its metadata is not a JSON object, so it cannot be told whether the row is current."
        ) from None


def _is_retired(row: ForeignRow) -> bool:
    if row.get("state") == "archived" or any(
        row.get(name) for name in ("invalidated_at", "superseded_by", "replaced_by")
    ):
        return True
    end = _time(row.get("valid_until") or row.get("expiration_date"))
    return end is not None and end < now()


def _time(value: object) -> datetime | None:
    if not value:
        return None
    try:
        if isinstance(value, int | float) or str(value).isdecimal():
            return from_epoch(float(str(value))).astimezone()
        if time := parse_time(str(value)):
            return time
    except (ValueError, OverflowError, OSError):
        pass
    raise UsageError(f"{str(value)[:40]!r} is not a date.")
