"""Writes entries, and edits one without touching a byte of the others."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime

from automemory.home.files import in_style_of, split_lines
from automemory.markdown.entries import Entry
from automemory.markdown.outline import FIELD
from automemory.text.plain import escape, one_line, short_hash

FORMAT = "automemory/1"
_HEADINGS = {
    "error": ("ERR", "error"),
    "correction": ("LRN", "correction"),
    "learning": ("LRN", "insight"),
    "practice": ("BEST", "best_practice"),
    "fact": ("FACT", "fact"),
}
_TOP_FIELDS = {"logged": "Logged", "priority": "Priority", "status": "Status"}
_METADATA = {
    "source": "Source",
    "session": "Session",
    "rule": "Rule",
    "category": "Category",
    "importance": "Importance",
    "count": "Recurrence-Count",
    "last_seen": "Last-Seen",
    "resolved": "Resolved",
    "resolver": "Resolved-By",
    "successor": "Superseded-By",
    "keys": "Keys",
    "format": "Format",
}
_STRUCTURAL = re.compile(r"\s*(?:[#\\]|```|~~~|---|===|<[a-zA-Z/])")


def new_id(scope: str, kind: str, key: str, time: datetime) -> str:
    return f"{_HEADINGS[kind][0]}-{time.astimezone():%Y%m%d}-{short_hash(scope, kind, key, length=8)}"


def render(entry_id: str, kind: str, fields: Mapping[str, str], sections: Mapping[str, str]) -> str:
    fields = {**fields, "format": FORMAT}
    blocks = [
        f"## [{entry_id}] {_HEADINGS[kind][1]}",
        "\n".join(_field_line(name, fields[name]) for name in _TOP_FIELDS if fields.get(name)),
        *(f"### {name}\n{_escaped(body)}" for name, body in sections.items() if body),
        "### Metadata\n" + "\n".join(_field_line(name, fields[name]) for name in _METADATA if fields.get(name)),
        "---",
    ]
    return "\n\n".join(blocks) + "\n"


def edited(file_lines: list[str], entry: Entry, fields: Mapping[str, str], sections: Mapping[str, str]) -> list[str]:
    """The entry's lines with these fields and sections set. An empty value removes a field."""
    first = entry.span.start
    lines = file_lines[first : entry.span.end]
    if not lines[-1].endswith("\n"):
        lines[-1] += in_style_of(file_lines[0], "\n")
    for name in entry.field_lines.keys() & fields.keys():
        number = entry.field_lines[name] - first
        lines[number] = _with_value(lines[number], fields[name]) if fields[name] else ""
    indent = "  " if entry.span.head.level == 9 else ""
    for name in (name for name in (*_TOP_FIELDS, *_METADATA) if fields.get(name) and name not in entry.field_lines):
        family = _TOP_FIELDS if name in _TOP_FIELDS else _METADATA
        anchors = [entry.field_lines[other] for other in family if other in entry.field_lines]
        number = max(anchors or entry.field_lines.values(), default=first) - first
        lines[number] += in_style_of(file_lines[0], indent + _field_line(name, fields[name]) + "\n")
    lines = split_lines("".join(lines))
    for name, body in sections.items():
        _set_section(lines, entry, name, body)
    return lines


def replace_entries(text: str, replacements: Iterable[tuple[Entry, list[str]]]) -> str:
    """The file with each entry's lines replaced. A removed entry takes the blank line before it along."""
    lines = split_lines(text)
    for entry, new in sorted(replacements, key=lambda pair: -pair[0].span.start):
        start, end = entry.span.start, entry.span.end
        if not new and start and not lines[start - 1].strip() and (end == len(lines) or not lines[end].strip()):
            start -= 1
        lines[start:end] = new
    result = "".join(lines)
    return "\ufeff" + result.removeprefix("\ufeff") if text.startswith("\ufeff") else result


def raw_text(file_lines: list[str], entry: Entry) -> str:
    """The entry as it can stand in another file: under its date heading, and closed by a rule."""
    lines = [line.rstrip("\r\n").removeprefix("\ufeff") for line in file_lines[entry.span.start : entry.span.end]]
    heading = [entry.span.group, ""] if entry.span.group else []
    return "\n".join([*heading, *lines, *([] if lines[-1].startswith("---") else ["", "---"])]) + "\n"


def _set_section(lines: list[str], entry: Entry, name: str, body: str) -> None:
    head = entry.span.head
    if head.level == 9:  # a bullet has no sections
        lines.insert(1, in_style_of(lines[0], f"  {name}: {escape(one_line(body))}\n"))
        return
    heading = "#" * max(3, head.level + 1) + f" {name}"
    stops = [number for number, line in enumerate(lines) if number and line.startswith(("###", "---"))]
    start = next((number for number in stops if lines[number].strip().lower() == heading.lower()), None)
    if start is None:
        closing = [number for number in stops if lines[number].strip() == "### Metadata" or number == len(lines) - 1]
        start = end = next(iter(closing), len(lines))
    else:
        end = next((number for number in stops if number > start), len(lines))
    before, after = "\n" if lines[start - 1].strip() else "", "\n" if end < len(lines) else ""
    lines[start:end] = split_lines(in_style_of(lines[0], f"{before}{heading}\n{_escaped(body)}\n{after}"))


def _field_line(name: str, value: str) -> str:
    label = f"**{_TOP_FIELDS[name]}**" if name in _TOP_FIELDS else f"- {_METADATA[name]}"
    return f"{label}: {escape(one_line(value))}"


def _with_value(line: str, value: str) -> str:
    label = FIELD.match(line)
    return (
        (label[0] if label else "")
        + escape(one_line(value))
        + line[max(len(line.rstrip()), label.end() if label else 0) :]
    )


def _escaped(body: str) -> str:
    """A backslash keeps a line from being read as a heading, a fence, a rule or a field."""
    lines = map(escape, body.split("\n"))
    return "\n".join(f"\\{line}" if _STRUCTURAL.match(line) or _is_field(line) else line for line in lines)


def _is_field(line: str) -> bool:
    match = FIELD.match(line)
    return match is not None and bool(match["bullet"] or match["bold"])
