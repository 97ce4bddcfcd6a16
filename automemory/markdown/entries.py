"""Reads entries, in our dialect and in those that agents and other tools write."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from automemory.home.files import BOM
from automemory.markdown import pins
from automemory.markdown.conflicts import CONFLICT_START, conflict_markers
from automemory.markdown.dialect import meaning, spellings
from automemory.markdown.outline import Head, Span, outline
from automemory.markdown.syntax import FIELD
from automemory.records import Status
from automemory.text.dates import parse_time, parse_written_time
from automemory.text.plain import short_hash, title_of, unescape

_MAX_COUNT_DIGITS = 9
_ID_SUFFIX_CHARS = 6
_SUMMARY_SECTIONS = ("summary", "摘要")
_WORDS_FOR_YES = ("yes", "true", "是", "✅")
_LEADING_DECORATION = r"^[^\w\[(`\"“《]+"  # emoji and punctuation, but not a bracket or a quote that opens the title

_CACHED_FILES = 6


class Entry(NamedTuple):
    """An entry as it was read from its file."""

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
    written_time: datetime | None  # the same, with a zone only if the file states one
    priority: str | None
    status: str | None

    @property
    def keys(self) -> list[str]:
        """The keys of the events that the entry came from."""
        return self.fields.get("keys", "").split()

    @property
    def occurrences(self) -> int | None:
        """How often it has happened, if the entry gives a number."""
        count = self.fields.get("count", "")
        if count.isascii() and count.isdigit() and len(count) <= _MAX_COUNT_DIGITS:
            return int(count)
        return None

    @property
    def last_seen(self) -> datetime | None:
        """When it last happened, or else when it was logged."""
        return parse_time(self.fields.get("last_seen", "")) or self.time


class _Body(NamedTuple):
    """What follows an entry's first line."""

    fields: dict[str, str]
    field_lines: dict[str, int]
    sections: dict[str, str]  # the text before the first section has the name ""


class _Wording(NamedTuple):
    title: str
    summary: str
    text: str


def bare_lines(text: str) -> list[str]:
    """The lines of a file, without a BOM and without their ends. The markers of a merge conflict read as blank."""
    lines = _written_lines(text)
    if CONFLICT_START in text:
        for number in conflict_markers(lines):
            lines[number] = ""
    return lines


def first_conflict(text: str) -> int | None:
    """The line, from 1, at which a file's first merge conflict starts."""
    markers = conflict_markers(_written_lines(text)) if CONFLICT_START in text else []
    return markers[0] + 1 if markers else None


def _written_lines(text: str) -> list[str]:
    lines = text.removeprefix(BOM).removesuffix("\n").split("\n")
    return [line.rstrip("\r") for line in lines]


def parse_entries(text: str, scope: str, usual_kind: str) -> list[Entry]:
    """The entries of one file. One that does not state its kind gets `usual_kind`, and a repeated id gets a number."""
    return list(_parsed(text, scope, usual_kind))


@lru_cache(maxsize=_CACHED_FILES)
def _parsed(text: str, scope: str, usual_kind: str) -> tuple[Entry, ...]:
    """A service captures after every turn, and most files of entries have not changed since the last."""
    lines = bare_lines(text)
    spans, hidden = outline(lines)
    seen: Counter[str] = Counter()
    entries = []
    for span in spans:
        entry = _read_entry(lines, span, hidden, scope, usual_kind)
        seen[entry.id] += 1
        if seen[entry.id] > 1:
            entry = entry._replace(id=f"{entry.id}-{seen[entry.id]}")
        entries.append(entry)
    return tuple(entries)


def _read_entry(lines: list[str], span: Span, hidden: set[int], scope: str, usual_kind: str) -> Entry:
    head = span.head
    fields, field_lines, sections = _read_body(lines, span, hidden)
    if pins.without_mark(lines[span.start]) != lines[span.start]:
        fields.setdefault("pinned", pins.PINNED)
        head = head._replace(title=pins.without_mark(head.title))
    if head.is_ours:
        entry_id = head.label
        sections = {name: _unescaped(body) for name, body in sections.items()}
    else:
        entry_id = _foreign_id(scope, lines[span.start], head.label, fields.get("logged", ""))
    wording = _wording(head, fields, sections)
    written_time = parse_written_time(fields.get("logged") or head.date or span.group or _date_in(head.label))
    return Entry(
        id=entry_id,
        kind=_kind(head, usual_kind),
        title=wording.title,
        summary=wording.summary,
        text=wording.text,
        span=span,
        fields=fields,
        field_lines=field_lines,
        sections=sections,
        time=written_time.astimezone() if written_time else None,
        written_time=written_time,
        priority=meaning("priorities", fields.get("priority", "").lower()),
        status=_status(fields),
    )


def _read_body(lines: list[str], span: Span, hidden: set[int]) -> _Body:
    fields: dict[str, str] = {}
    field_lines: dict[str, int] = {}
    section_lines: dict[str, list[str]] = {}
    section = ""
    sections_are_raw = span.head.is_auto_memory  # it pasted a message there, whatever that held
    for number in range(span.start + 1, span.end):
        line = lines[number]
        is_literal = number in hidden or (sections_are_raw and section)
        if not is_literal:
            if line.startswith("###"):
                section = line.lstrip("# ").strip()
                continue
            if pins.may_mark(line) and _read_pin(line, number, fields, field_lines):
                continue
            label = FIELD.match(line)
            name = _field_name(label, section) if label else None
            if label and name and name not in fields:
                fields[name] = line[label.end() :].strip()
                field_lines[name] = number
                continue
        is_closing_rule = number == span.end - 1 and line.startswith("---")
        if not is_closing_rule:
            section_lines.setdefault(section, []).append(line)
    bodies = {name: "\n".join(part).strip() for name, part in section_lines.items()}
    return _Body(fields, field_lines, {name: body for name, body in bodies.items() if body})


def _read_pin(line: str, number: int, fields: dict[str, str], field_lines: dict[str, int]) -> bool:
    """Note the line's mark, and return whether that is all it holds. The first mark with a value beats all others."""
    if value := pins.labelled_mark(line):
        if field_lines.setdefault("pinned", number) == number:
            fields["pinned"] = value
        return True
    is_bare = pins.is_bare_mark(line)
    if is_bare or pins.is_tagged(line):
        fields.setdefault("pinned", pins.PINNED)
    return is_bare


def _field_name(label: re.Match[str], section: str) -> str | None:
    """Our name for a field. Inside a section, a label that is neither bold nor a bullet is only prose."""
    if section and not (label["bullet"] or label["bold"]):
        return None
    return spellings("fields").get(label["name"].lower())


def _status(fields: Mapping[str, str]) -> str | None:
    """The status that the fields state. One in words that we do not know counts as pending."""
    stated = fields.get("status")
    if stated is None:
        stated = _resolution(fields.get("resolved", ""))
    if not stated:
        return None
    return meaning("statuses", stated.lower()) or Status.PENDING.value


def _resolution(value: str) -> str:
    """The status that a `Resolved` field states: a date or a yes means resolved, and "not yet" does not."""
    if parse_time(value) or value.lower() in _WORDS_FOR_YES:
        return Status.RESOLVED.value
    return value


def _wording(head: Head, fields: Mapping[str, str], sections: Mapping[str, str]) -> _Wording:
    summary = fields.get("summary") or _summary_section(sections)
    bodies = {name: body for name, body in sections.items() if name.lower() != "metadata" and body != summary}
    title = re.sub(_LEADING_DECORATION, "", head.title).strip()
    if title and title.lower() not in spellings("categories"):
        summary = summary or title
        opening = [title] if summary == title else [title, summary]
        if head.is_bullet:
            title = title.partition(" | ")[0]
    else:  # the heading says nothing of the content
        if not summary and bodies:
            first_section = next(iter(bodies))
            summary = bodies.pop(first_section)
        summary = summary or title
        opening = [summary]
        title = title_of(summary)
    rest = [f"{name}: {body}" if name else body for name, body in bodies.items()]
    return _Wording(title, summary, "\n".join(opening + rest))


def _summary_section(sections: Mapping[str, str]) -> str:
    for name, body in sections.items():
        if name.lower() in _SUMMARY_SECTIONS:
            return body
    return ""


def _foreign_id(scope: str, first_line: str, label: str, logged: str) -> str:
    """Other writers repeat their ids, within a file and between agents, so each gets a suffix."""
    suffix = short_hash(scope, first_line.strip(), logged)
    if label:
        return f"{label}.{suffix[:_ID_SUFFIX_CHARS]}"
    return f"entry-{suffix}"


def _kind(head: Head, usual_kind: str) -> str:
    by_category = spellings("categories").get(head.title.strip().lower())
    id_prefix = re.sub(r"-\d.*", "", head.label.lower())
    return by_category or spellings("prefixes").get(id_prefix) or usual_kind


def _date_in(label: str) -> str:
    """The date in an id: `2026-04-02` for `ERR-20260402-001`."""
    match = re.search(r"(\d{4})(\d\d)(\d\d)", label)
    if not match:
        return ""
    return "-".join(match.groups())


def _unescaped(body: str) -> str:
    return "\n".join(unescape(line.removeprefix("\\")) for line in body.split("\n"))
