"""Reads entries, in our dialect and in those that agents and other tools write."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import NamedTuple

from automemory.markdown.outline import FIELD, Head, Span, outline
from automemory.text.dates import parse_time
from automemory.text.lists import groups
from automemory.text.plain import short_hash, title_of, unescape


class Entry(NamedTuple):
    id: str
    kind: str
    title: str
    summary: str  # what a repeat is compared with
    text: str
    span: Span
    fields: Mapping[str, str]  # by the names in `text/data/dialect.txt`
    field_lines: Mapping[str, int]
    sections: Mapping[str, str]
    time: datetime | None
    priority: str | None
    status: str | None

    @property
    def keys(self) -> list[str]:
        return self.fields.get("keys", "").split()

    @property
    def occurrences(self) -> int | None:
        count = self.fields.get("count", "")
        return int(count) if count.isascii() and count.isdigit() and len(count) < 10 else None

    @property
    def last_seen(self) -> datetime | None:
        return parse_time(self.fields.get("last_seen", "")) or self.time


def bare_lines(text: str) -> list[str]:
    return [line.rstrip("\r") for line in text.removeprefix("\ufeff").removesuffix("\n").split("\n")]


def parse_entries(text: str, scope: str, usual_kind: str) -> list[Entry]:
    lines = bare_lines(text)
    spans, hidden = outline(lines)
    seen: Counter[str] = Counter()
    entries = []
    for span in spans:
        entry = _entry(lines, span, hidden, scope, usual_kind)
        seen[entry.id] += 1
        entries.append(entry._replace(id=f"{entry.id}-{seen[entry.id]}") if seen[entry.id] > 1 else entry)
    return entries


def _entry(lines: list[str], span: Span, hidden: set[int], scope: str, usual_kind: str) -> Entry:
    head = span.head
    fields: dict[str, str] = {}
    field_lines: dict[str, int] = {}
    parts: dict[str, list[str]] = {}
    section = ""
    for number in range(span.start + 1, span.end):
        line = lines[number]
        plain = number not in hidden and not (head.is_auto_memory and section)
        match = FIELD.match(line) if plain else None
        name = _names("fields").get(match["name"].lower()) if match else None
        if plain and line.startswith("###"):
            section = line.lstrip("# ").strip()
        elif match and name and name not in fields and (match["bullet"] or match["bold"] or not section):
            fields[name], field_lines[name] = line[match.end() :].strip(), number
        elif not (line.startswith("---") and number == span.end - 1):
            parts.setdefault(section, []).append(line)
    sections = {name: body for name, part in parts.items() if (body := "\n".join(part).strip())}
    if head.is_ours:
        sections = {name: _unescaped(body) for name, body in sections.items()}
    title, summary, text = _texts(head, fields, sections)
    stated = fields.get("status", _resolution(fields.get("resolved", ""))).lower()
    return Entry(
        id=head.label if head.is_ours else _foreign_id(scope, lines[span.start], head, fields),
        kind=_kind(head, usual_kind),
        title=title,
        summary=summary,
        text=text,
        span=span,
        fields=fields,
        field_lines=field_lines,
        sections=sections,
        time=parse_time(fields.get("logged") or head.date or span.group or _date_in(head.label)),
        priority=_meaning("priorities", fields.get("priority", "").lower()),
        status=_meaning("statuses", stated) or ("pending" if stated else None),
    )


def _resolution(value: str) -> str:
    """The status that a `Resolved` field states: a date or a yes means resolved, and "not yet" does not."""
    return "resolved" if parse_time(value) or value.lower() in ("yes", "true", "是", "✅") else value


def _texts(head: Head, fields: Mapping[str, str], sections: Mapping[str, str]) -> tuple[str, str, str]:
    """The title, the summary and the whole content."""
    stated = fields.get("summary") or next(
        (body for name, body in sections.items() if name.lower() in ("summary", "摘要")), ""
    )
    bodies = {name: body for name, body in sections.items() if name.lower() != "metadata" and body != stated}
    title = re.sub(r"^[^\w\[(`\"“《]+", "", head.title).strip()
    if not title or title.lower() in _names("categories"):
        first = next(iter(bodies), None)
        summary = stated or (bodies.pop(first) if first is not None else title)
        title, opening = title_of(summary), [summary]
    else:
        summary = stated or title
        opening = list(dict.fromkeys([title, summary]))
        title = title.partition(" | ")[0] if head.level == 9 else title
    rest = [f"{name}: {body}" if name else body for name, body in bodies.items()]
    return title, summary, "\n".join(opening + rest)


def _foreign_id(scope: str, first_line: str, head: Head, fields: Mapping[str, str]) -> str:
    """Other writers repeat their ids, within a file and between agents, so each gets a suffix."""
    suffix = short_hash(scope, first_line.strip(), fields.get("logged", ""))
    return f"{head.label}.{suffix[:6]}" if head.label else f"entry-{suffix}"


def _kind(head: Head, usual: str) -> str:
    category = _names("categories").get(head.title.strip().lower())
    by_prefix = _names("prefixes").get(re.sub(r"-\d.*", "", head.label.lower()))
    return category or by_prefix or usual


def _date_in(label: str) -> str:
    match = re.search(r"(\d{4})(\d\d)(\d\d)", label)
    return "-".join(match.groups()) if match else ""


def _unescaped(body: str) -> str:
    return "\n".join(unescape(line.removeprefix("\\")) for line in body.split("\n"))


def _meaning(group: str, value: str) -> str | None:
    """What the first known word of a free-form value means: `✅ 已修复，复查通过` is resolved."""
    names = _names(group)
    if value in names or not value:
        return names.get(value)
    found = [(match.start(), -len(word), word) for word in names if (match := re.search(rf"(?<![a-z]){word}", value))]
    return names[min(found)[2]] if found else None


@cache
def _names(group: str) -> dict[str, str]:
    meanings = (line.split(" = ") for line in groups("dialect")[group])
    return {spelling: meaning for meaning, spellings in meanings for spelling in spellings.split(", ")}
