"""A memory that a service holds, and the mark by which we know those that it drew from our messages."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from automemory.external.protocol import Message
from automemory.text.dates import from_epoch, parse_time
from automemory.text.plain import short_hash

Row = Mapping[str, Any]

# mem0 copies a request's `metadata` to each memory that it draws from it, and MemOS its `info`.
_MARK = "automemory_keys"
_MARKED_FIELDS = ("metadata", "info")


class RemoteMemory(NamedTuple):
    """One memory on a service. Its text is not yet cleaned."""

    id: str
    text: str
    time: datetime | None
    sent_keys: frozenset[str]  # the messages of ours that it was drawn from
    row: Row  # as an export holds it, for the importer


def remote_memory(row: Row, text: object, time: object) -> RemoteMemory:
    """The memory in a row. A text or a time of the wrong type counts as missing."""
    return RemoteMemory(
        id=str(row.get("id") or ""),
        text=text if isinstance(text, str) else "",
        time=read_time(time),
        sent_keys=sent_keys(row),
        row=row,
    )


def mark(messages: list[Message]) -> dict[str, str]:
    """What is sent along with messages. It holds only hashes."""
    return {_MARK: " ".join(message["key"] for message in messages)}


def sent_keys(row: Row) -> frozenset[str]:
    """The keys of the messages that a row's mark names."""
    for field in _MARKED_FIELDS:
        fields = row.get(field)
        if isinstance(fields, dict) and _MARK in fields:
            return frozenset(str(fields[_MARK]).split())
    return frozenset()


def imported_key(scope: str, text: str) -> str:
    """The key of the entry that importing this text into a scope makes."""
    return short_hash(scope, text)


def read_time(value: object) -> datetime | None:
    """A time that is written out or counts from the epoch. None for anything else."""
    try:
        if isinstance(value, int | float) or str(value).isdecimal():
            return from_epoch(float(str(value))).astimezone()
        return parse_time(str(value))
    except (ValueError, OverflowError, OSError):
        return None
