"""Chooses which hits are worth putting before a turn."""

from collections.abc import Callable, Iterable

from automemory.index.rows import Row
from automemory.recall.duplicates import entries_by_key
from automemory.recall.hits import DIGEST_ORIGIN, Hit
from automemory.records import WRONG_SECTIONS, Kind, Role
from automemory.scopes import ScopeKind
from automemory.settings import Recall
from automemory.text.plain import clip

LINE_CHARS = 600


def choose(
    hits: list[Hit], settings: Recall, *, session: str | None, prompt: str, was_injected: Callable[[str], bool]
) -> list[Hit]:
    """The relevant hits that fit the budgets, long-term memory before this conversation's own."""
    entries = entries_by_key(hits)

    def is_wanted(hit: Hit) -> bool:
        row = hit.row
        if not hit.reaches(settings.threshold) or row.origin == DIGEST_ORIGIN or was_injected(row.id):
            return False
        if row.kind != Kind.LOG:
            return settings.tool_memories or row.origin != Role.TOOL
        if session and row.text == prompt:  # The prompt itself may be in the log already.
            return False
        return not (_has_better_copy(row, entries) or _was_corrected(row, entries.values()))

    wanted = [hit for hit in hits if is_wanted(hit)]
    long_term_first = sorted(wanted, key=lambda hit: _is_from_conversation(hit.row, session))
    return _fitting(long_term_first[: settings.limit], settings.max_chars)


def _has_better_copy(message: Row, entries: dict[str, Row]) -> bool:
    """The entry that was made from a message is the better copy, unless it is only an excerpt."""
    entry = entries.get(message.keys)
    if entry is None:
        return False
    summary = entry.text.partition("\n")[0]
    return summary not in message.text


def _was_corrected(message: Row, entries: Iterable[Row]) -> bool:
    endings = tuple(f"{heading}: {message.text}" for heading in WRONG_SECTIONS)
    return any(entry.text.endswith(endings) for entry in entries)


def _is_from_conversation(row: Row, session: str | None) -> bool:
    if not session:
        return False
    return row.session == session or ScopeKind.SESSION.includes(row.scope)


def _fitting(hits: list[Hit], max_chars: int) -> list[Hit]:
    """The hits with their texts clipped. One that finds no room is skipped, since a later one may be shorter."""
    line_chars = min(LINE_CHARS, max(1, max_chars))
    room = max_chars
    fitting = []
    for hit in hits:
        text = clip(hit.row.text, line_chars)
        if len(text) <= room:
            fitting.append(hit._replace(row=hit.row._replace(text=text)))
            room -= len(text)
    return fitting
