"""Step 2: what an agent should know when a conversation starts, ranked and cut to a budget."""

from math import log
from typing import NamedTuple

from automemory.context import Context
from automemory.index.rows import Row
from automemory.prompt.frame import frame
from automemory.records import CLOSED, Record, Step
from automemory.text.dates import now
from automemory.text.plain import escape_for_prompt
from automemory.text.wording import say
from automemory.text.wrappers import is_machine_prompt, strip_wrappers

_URGENCY = {"critical": 2, "high": 1}
_WORTH = {"fact": 1.0, "correction": 1.0, "learning": 0.7, "practice": 0.6, "error": 0.4}
_LINE_CHARS = 300
_FRAME_CHARS = 130  # the tags, and the line about what was left out


class Brief(NamedTuple):
    text: str
    loaded: list[Record]
    entries: int
    urgent: int

    @property
    def step(self) -> Step:
        loaded = len(self.loaded)
        return Step(
            "brief",
            {"entries": self.entries, "urgent": self.urgent, "loaded": loaded, "left_out": self.entries - loaded},
        )


def brief(context: Context, seconds: float | None = None) -> Brief:
    settings = context.settings
    scopes = [scope for scope in context.access.readable() if not scope.startswith("kb:")]
    rows = [row for row in context.indexes.keywords(scopes, seconds).entries(scopes) if _is_open(row, context)]
    today = now().timestamp()
    ranked = _distinct(sorted(rows, key=lambda row: _standing(row, today), reverse=True))
    lines, loaded = [say(settings.language, "brief_title")], []
    room = settings.brief.max_chars - len(lines[0]) - _FRAME_CHARS
    for row in ranked:
        line = _line(row, min(_LINE_CHARS, settings.brief.max_chars // 4))
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)
        loaded.append(row.record)
    if len(loaded) < len(ranked):
        lines.append(say(settings.language, "brief_left_out", count=len(ranked) - len(loaded)))
    text = frame(lines[1:], lines[0]) if ranked else ""
    return Brief(text, loaded, len(ranked), sum(row.priority in _URGENCY for row in ranked))


def _is_open(row: Row, context: Context) -> bool:
    """What other people said is never put before the agent unasked."""
    unwanted = row.origin == "guest" or (row.origin == "tool" and not context.settings.recall.tool_memories)
    return not (row.archived or row.status in CLOSED or unwanted or context.access.expired(row.scope, row.time))


def _standing(row: Row, today: float) -> tuple[int, float]:
    """The agent's own critical and high entries, then the rest by kind, importance, recurrence and age."""
    age = max(0, today - row.epoch) / 86400 if row.epoch else 90
    worth = _WORTH[row.kind] + row.importance + 0.3 * log(row.occurrences or 1) + 0.5 ** (age / 60)
    return (0 if row.scope == "global" else _URGENCY.get(row.priority or "", 0)), worth


def _distinct(rows: list[Row]) -> list[Row]:
    """Auto Memory wrote the same entry on every run, and a shared error is a copy of somebody's own."""
    own = {(row.kind, row.keys[:12]) for row in rows if row.scope != "global" and row.keys}
    found: dict[str, Row] = {}
    for row in rows:
        text = row.text if row.keys else strip_wrappers(row.text)
        if text and not is_machine_prompt(text) and not (row.scope == "global" and (row.kind, row.keys[:12]) in own):
            found.setdefault(text.lower(), row if row.keys else row._replace(text=text))
    return list(found.values())


def _line(row: Row, limit: int) -> str:
    notes = [
        row.kind,
        row.priority if row.priority in _URGENCY else "",
        "shared" if row.scope == "global" else "",
        (row.time or "")[:10],
        f"{row.occurrences} times" if (row.occurrences or 1) > 1 else "",
    ]
    text = escape_for_prompt(row.text.replace("\n", " | "), limit)
    return f"- [{', '.join(filter(None, notes))}] {text} ({escape_for_prompt(row.id, 60)})"
