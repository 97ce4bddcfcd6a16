"""What an agent should know when a conversation starts, ranked and cut to a budget."""

from collections.abc import Callable
from functools import lru_cache
from math import log
from typing import NamedTuple

from automemory.capture.origins import Origin
from automemory.context import Context
from automemory.index.rows import Row
from automemory.prompt.frame import frame
from automemory.recall.duplicates import first_key
from automemory.records import CLOSED, Kind, Priority, Record, Step, StepName
from automemory.scopes import GLOBAL, ScopeKind
from automemory.text.dates import day_of, now
from automemory.text.plain import escape_for_prompt
from automemory.text.wording import say
from automemory.text.wrappers import is_machine_prompt, strip_wrappers

_URGENCY: dict[str | None, int] = {Priority.CRITICAL: 2, Priority.HIGH: 1}
_KIND_WORTH: dict[str, float] = {
    Kind.FACT: 1.0,
    Kind.CORRECTION: 1.0,
    Kind.LEARNING: 0.7,
    Kind.PRACTICE: 0.6,
    Kind.ERROR: 0.4,
}
_RECURRENCE_WEIGHT = 0.3
_HALF_LIFE_DAYS = 60
_UNDATED_AGE_DAYS = 90
_SECONDS_PER_DAY = 86400

_SHARE_OF_FACTS = 0.5  # of the room is theirs first, however urgent the errors are
_MAX_TEXT_CHARS = 300
_MIN_TEXTS_IN_BUDGET = 4  # In a small budget, each text is clipped so that one cannot take all the room.
_MAX_ID_CHARS = 60
_FRAME_CHARS = 130  # the tags, and the line about what was left out
_CACHED_TEXTS = 10_000  # The service asks about the same entries on every run.

_is_machine_prompt = lru_cache(maxsize=_CACHED_TEXTS)(is_machine_prompt)


class Brief(NamedTuple):
    """The block for the model, and what went into it."""

    text: str
    loaded: list[Record]
    entries: int  # how many are open, loaded or not
    urgent: int

    @property
    def step(self) -> Step:
        """The brief as a step of the routine's report."""
        loaded = len(self.loaded)
        counts = {"entries": self.entries, "urgent": self.urgent, "loaded": loaded, "left_out": self.entries - loaded}
        return Step(StepName.BRIEF.value, counts)


def brief(context: Context, seconds: float | None = None, is_told: Callable[[Record], bool] | None = None) -> Brief:
    """The open entries that matter most, except those that the agent `is_told` anyway.

    With `seconds`, the index gets that long to catch up with all files. Without, it catches up with the entries.
    """
    settings = context.settings
    scopes = [scope for scope in context.access.readable() if not ScopeKind.BASE.includes(scope)]
    index = context.indexes.keywords(scopes, seconds) if seconds else context.indexes.live_entry_keywords(scopes)
    entries = []
    for row in index.entries(scopes):
        if _may_be_briefed(row, settings.recall.tool_memories) and not context.access.expired(row.scope, row.time):
            entries.append(row)
    if is_told:  # Only an entry with a standing can be in the profile, or be a copy of one that is.
        entries = [row for row in entries if not (row.standing and is_told(row.record))]
    today = now().timestamp()
    entries.sort(key=lambda row: (_urgency(row), _worth(row, today)), reverse=True)
    return _cut_to_budget(_distinct(entries), settings.brief.max_chars, settings.language)


def _may_be_briefed(row: Row, tool_memories: bool) -> bool:
    if row.archived or row.status in CLOSED:
        return False
    if row.origin == Origin.GUEST:  # What other people said is never put before the agent unasked.
        return False
    return tool_memories or row.origin != Origin.TOOL


def _urgency(row: Row) -> int:
    """The agent's own critical and high entries come before all others."""
    if row.scope == GLOBAL:
        return 0
    return _URGENCY.get(row.priority, 0)


def _worth(row: Row, today: float) -> float:
    recurrence = _RECURRENCE_WEIGHT * log(row.occurrences or 1)
    freshness: float = 0.5 ** (_age_in_days(row, today) / _HALF_LIFE_DAYS)
    return _KIND_WORTH[row.kind] + row.importance + recurrence + freshness


def _age_in_days(row: Row, today: float) -> float:
    if not row.epoch:
        return _UNDATED_AGE_DAYS
    return max(0, today - row.epoch) / _SECONDS_PER_DAY


def _distinct(rows: list[Row]) -> list[Row]:
    """Auto Memory wrote the same entry on every run, and a shared error is a copy of somebody's own."""
    own_entries = {(row.kind, first_key(row)) for row in rows if row.scope != GLOBAL and row.keys}
    first_by_text: dict[str, Row] = {}
    for row in rows:
        if row.scope == GLOBAL and (row.kind, first_key(row)) in own_entries:
            continue
        if not row.keys:  # We did not write this entry, so it may still hold a host's wrappers.
            row = row._replace(text=strip_wrappers(row.text))
        if row.text and not _is_machine_prompt(row.text):
            first_by_text.setdefault(row.text.lower(), row)
    return list(first_by_text.values())


def _cut_to_budget(ranked: list[Row], max_chars: int, language: str) -> Brief:
    if not ranked:
        return Brief(text="", loaded=[], entries=0, urgent=0)
    title = say(language, "brief_title")
    text_chars = min(_MAX_TEXT_CHARS, max_chars // _MIN_TEXTS_IN_BUDGET)
    room = max_chars - len(title) - _FRAME_CHARS
    facts = _fitting([row for row in ranked if row.kind == Kind.FACT], int(room * _SHARE_OF_FACTS), text_chars)
    room -= sum(len(line) + len("\n") for line in facts.values())
    chosen = facts | _fitting([row for row in ranked if row.row not in facts], room, text_chars)
    lines = [chosen[row.row] for row in ranked if row.row in chosen]
    loaded = [row.record for row in ranked if row.row in chosen]
    if left_out := len(ranked) - len(loaded):
        lines.append(say(language, "brief_left_out", count=left_out))
    urgent = [row for row in ranked if row.priority in _URGENCY]
    return Brief(text=frame(lines, title), loaded=loaded, entries=len(ranked), urgent=len(urgent))


def _fitting(ranked: list[Row], room: int, text_chars: int) -> dict[int, str]:
    """The lines of the first rows, as many as fit, by the rows' numbers."""
    lines = {}
    for row in ranked:
        line = _line(row, text_chars)
        room -= len(line) + len("\n")
        if room < 0:
            break
        lines[row.row] = line
    return lines


def _line(row: Row, text_chars: int) -> str:
    text = escape_for_prompt(row.text.replace("\n", " | "), text_chars)
    return f"- [{_label(row)}] {text} ({escape_for_prompt(row.id, _MAX_ID_CHARS)})"


def _label(row: Row) -> str:
    parts = [row.kind]
    if row.priority and row.priority in _URGENCY:
        parts.append(row.priority)
    if row.scope == GLOBAL:
        parts.append("shared")
    if row.time:
        parts.append(day_of(row.time))
    if row.occurrences and row.occurrences > 1:
        parts.append(f"{row.occurrences} times")
    return ", ".join(parts)
