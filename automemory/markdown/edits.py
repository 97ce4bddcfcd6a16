"""Writes entries, and edits one without touching a byte of the others."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import pairwise

from automemory.home.files import BOM, in_style_of, split_lines
from automemory.markdown.entries import Entry
from automemory.markdown.outline import Head
from automemory.markdown.pins import is_mark, with_mark
from automemory.markdown.syntax import FIELD
from automemory.records import Kind
from automemory.text.plain import escape, one_line, short_hash

FORMAT = "automemory/1"
_ID_HASH_CHARS = 8
_SECTION_LEVEL = 3
_METADATA_HEADING = "### Metadata"
_ID_PREFIXES: dict[str, str] = {
    Kind.ERROR: "ERR",
    Kind.CORRECTION: "LRN",
    Kind.LEARNING: "LRN",
    Kind.PRACTICE: "BEST",
    Kind.FACT: "FACT",
}
# The word that follows the id in an entry's heading.
_CATEGORIES: dict[str, str] = {
    Kind.ERROR: "error",
    Kind.CORRECTION: "correction",
    Kind.LEARNING: "insight",
    Kind.PRACTICE: "best_practice",
    Kind.FACT: "fact",
}
# The label of each field, in the order in which they are written.
_TOP_FIELDS = {"logged": "Logged", "priority": "Priority", "status": "Status", "pinned": "Pinned"}
_METADATA_FIELDS = {
    "source": "Source",
    "session": "Session",
    "rule": "Rule",
    "evidence": "Kept-Because",
    "score": "Suggestion-Score",
    "suggested": "Suggested-At",
    "category": "Category",
    "importance": "Importance",
    "count": "Recurrence-Count",
    "last_seen": "Last-Seen",
    "resolved": "Resolved",
    "resolver": "Resolved-By",
    "successor": "Superseded-By",
    "newer": "See-Newer",
    "keys": "Keys",
    "parts": "Parts",
    "format": "Format",
}
# The start of a heading, an escape, a fence, a rule, an underline or an HTML tag.
_STRUCTURAL = re.compile(r"\s*(?:[#\\]|```|~~~|---|===|<[a-zA-Z/])")


def new_id(scope: str, kind: str, key: str, time: datetime) -> str:
    """The id of the entry for one event, which is the same whenever that event is read."""
    suffix = short_hash(scope, kind, key, length=_ID_HASH_CHARS)
    return f"{_ID_PREFIXES[kind]}-{time.astimezone():%Y%m%d}-{suffix}"


def render(entry_id: str, kind: str, fields: Mapping[str, str], sections: Mapping[str, str]) -> str:
    """The text of a new entry. Empty fields and sections are left out."""
    fields = {**fields, "format": FORMAT}
    top = [_field_line(name, fields[name]) for name in _TOP_FIELDS if fields.get(name)]
    bodies = [f"### {name}\n{_escaped(body)}" for name, body in sections.items() if body]
    metadata = [_field_line(name, fields[name]) for name in _METADATA_FIELDS if fields.get(name)]
    blocks = [
        f"## [{entry_id}] {_CATEGORIES[kind]}",
        "\n".join(top),
        *bodies,
        "\n".join([_METADATA_HEADING, *metadata]),
        "---",
    ]
    return "\n\n".join(blocks) + "\n"


def edited(file_lines: list[str], entry: Entry, fields: Mapping[str, str], sections: Mapping[str, str]) -> list[str]:
    """The entry's lines with these fields and sections set. An empty value removes a field."""
    if "Summary" in sections and "summary" in entry.field_lines:  # Some writers have a field, which beats a section.
        fields = {**fields, "summary": sections["Summary"]}
        sections = {name: body for name, body in sections.items() if name != "Summary"}
    lines = file_lines[entry.span.start : entry.span.end]
    line_end = in_style_of(file_lines[0], "\n")
    if not lines[-1].endswith("\n"):
        lines[-1] += line_end
    # Both steps keep each item of `lines` in its place, because the entry knows its fields by line number.
    _change_fields(lines, entry, fields)
    _add_fields(lines, entry, fields, line_end)
    lines = split_lines("".join(lines))
    for name, body in sections.items():
        _set_section(lines, entry.span.head, name, body)
    return lines


def replace_entries(text: str, replacements: Iterable[tuple[Entry, list[str]]]) -> str:
    """The file with each entry's lines replaced. A removed entry takes the blank line before it along."""
    lines = split_lines(text)
    last_first = sorted(replacements, key=lambda pair: pair[0].span.start, reverse=True)
    for entry, new_lines in last_first:
        start, end = entry.span.start, entry.span.end
        if not new_lines and _is_between_blank_lines(lines, start, end):
            start -= 1
        lines[start:end] = new_lines
    result = "".join(lines)
    if text.startswith(BOM):
        return BOM + result.removeprefix(BOM)
    return result


def raw_text(file_lines: list[str], entry: Entry) -> str:
    """The entry as it can stand in another file: under its date heading, and closed by a rule."""
    span = entry.span
    lines = [line.rstrip("\r\n").removeprefix(BOM) for line in file_lines[span.start : span.end]]
    if not lines[-1].startswith("---"):
        lines += ["", "---"]
    if span.group:
        lines = [span.group, "", *lines]
    return "\n".join(lines) + "\n"


def _is_between_blank_lines(lines: list[str], start: int, end: int) -> bool:
    if start == 0 or lines[start - 1].strip():
        return False
    return end == len(lines) or not lines[end].strip()


def _change_fields(lines: list[str], entry: Entry, fields: Mapping[str, str]) -> None:
    """Set or remove the fields that the entry has."""
    for name in entry.field_lines.keys() & fields.keys():
        number = entry.field_lines[name] - entry.span.start
        if name == "pinned" and fields[name]:  # People write this one in ways that no other field has.
            lines[number] = with_mark(lines[number], fields[name])
        elif fields[name]:
            lines[number] = _with_value(lines[number], fields[name])
        else:
            lines[number] = ""


def _add_fields(lines: list[str], entry: Entry, fields: Mapping[str, str], line_end: str) -> None:
    """Add each field that the entry lacks after the last of its family, else after any field, else after the head."""
    indent = "  " if entry.span.head.is_bullet else ""
    for family in (_TOP_FIELDS, _METADATA_FIELDS):
        relatives = [entry.field_lines[name] for name in family if name in entry.field_lines]
        anchor = max(relatives or entry.field_lines.values(), default=entry.span.start)
        for name in family:
            if fields.get(name) and name not in entry.field_lines:
                lines[anchor - entry.span.start] += indent + _field_line(name, fields[name]) + line_end


def _set_section(lines: list[str], head: Head, name: str, body: str) -> None:
    if head.is_bullet:  # a bullet has no sections
        lines.insert(1, in_style_of(lines[0], f"  {name}: {escape(one_line(body))}\n"))
        return
    level = max(_SECTION_LEVEL, head.level + 1)
    heading = f"{'#' * level} {name}"
    start, end = _place_of_section(lines, heading)
    text = f"{heading}\n{_escaped(body)}\n"
    if lines[start - 1].strip():
        text = "\n" + text
    if end < len(lines):
        text += "\n"
    lines[start:end] = split_lines(in_style_of(lines[0], text))


def _place_of_section(lines: list[str], heading: str) -> tuple[int, int]:
    """The start and end of a section. A new one goes before the metadata or the closing rule."""
    boundaries = [number for number in range(1, len(lines)) if lines[number].startswith(("###", "---"))]
    for start, end in pairwise([*boundaries, len(lines)]):
        if lines[start].strip().lower() == heading.lower():
            return start, end
    for number in boundaries:
        if lines[number].strip() == _METADATA_HEADING or number == len(lines) - 1:
            return number, number
    return len(lines), len(lines)


def _field_line(name: str, value: str) -> str:
    shown = escape(one_line(value))
    if name in _TOP_FIELDS:
        return f"**{_TOP_FIELDS[name]}**: {shown}"
    return f"- {_METADATA_FIELDS[name]}: {shown}"


def _with_value(line: str, value: str) -> str:
    """A field's line with another value. Its label and the white space at its end stay as they were written."""
    match = FIELD.match(line)
    label = match[0] if match else ""
    end_of_value = max(len(line.rstrip()), len(label))
    return label + escape(one_line(value)) + line[end_of_value:]


def _escaped(body: str) -> str:
    """A backslash keeps a line from being read as a heading, a fence, a rule, a field or a pin."""
    lines = []
    for line in map(escape, body.split("\n")):
        if _STRUCTURAL.match(line) or _is_field(line) or is_mark(line):
            line = "\\" + line
        lines.append(line)
    return "\n".join(lines)


def _is_field(line: str) -> bool:
    match = FIELD.match(line)
    return match is not None and bool(match["bullet"] or match["bold"])
