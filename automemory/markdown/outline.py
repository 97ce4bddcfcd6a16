"""Finds where the entries of a LEARNINGS or ERRORS file start and end.

A CommonMark parser cannot do this: real files hold fences that never close, which must not swallow later entries.
"""

import re
from typing import NamedTuple

from automemory.markdown.hidden import hidden_lines
from automemory.markdown.syntax import (
    FIELD,
    HEADING,
    OUR_ID,
    RULE,
    TITLE_WITH_DATE,
    TITLE_WITH_ID,
    TITLE_WITH_NUMBER,
)

_TITLE_LEVEL = 1
_TEXT_LEVEL = 9  # of a line that is no heading, and so is deeper than any heading
_LOOKAHEAD_LINES = 5
_AUTO_MEMORY_ID = r"[A-Z-]+\d{12}"
_PLACEHOLDER = "XXX"  # in the id of a template's example
# One of these fields right under a heading shows that the heading starts an entry.
_OPENING_FIELDS = ("priority", "status", "logged", "状态", "优先级")


class Head(NamedTuple):
    """The first line of an entry."""

    level: int  # of the heading
    title: str
    label: str = ""  # the id as written
    date: str = ""

    @property
    def is_bullet(self) -> bool:
        """Whether the entry is a dated bullet, which has no heading and no sections."""
        return self.level == _TEXT_LEVEL

    @property
    def is_ours(self) -> bool:
        """Whether the id has the form that we write."""
        return re.fullmatch(OUR_ID, self.label) is not None

    @property
    def is_auto_memory(self) -> bool:
        """Whether the id has the form that Auto Memory wrote."""
        return re.fullmatch(_AUTO_MEMORY_ID, self.label) is not None


class Span(NamedTuple):
    """Where an entry is. Lines are numbered from 0, and `end` is excluded."""

    head: Head
    start: int
    end: int
    group: str  # the date heading that it stands under


class Outline(NamedTuple):
    """The structure of a file of entries."""

    spans: list[Span]
    hidden: set[int]  # the lines that are inside a fence or a comment


def outline(lines: list[str]) -> Outline:
    """Find the entries among lines that have no line ends."""
    hidden = hidden_lines(lines)
    spans: list[Span] = []
    current: Span | None = None  # it runs to the end of the file, until a line ends it sooner
    group = ""
    group_level = 0
    after_rule = False
    for number, line in enumerate(lines):
        if number in hidden or not line.strip():
            continue
        heading = HEADING.match(line)
        level = len(heading["hashes"]) if heading else _TEXT_LEVEL
        if level <= group_level:
            group = ""
            group_level = 0
        if heading:
            found = _heading_head(heading["text"], level, _next_text(lines, number), in_group=bool(group))
        else:
            found = _bullet_head(line)
        if current and _ends(current.head, line, level, found, after_rule):
            spans.append(current._replace(end=number))
            current = None
        if found and not current:
            if _is_group(found, lines, number):
                group = line
                group_level = level
            else:
                current = Span(head=found, start=number, end=len(lines), group=group)
        after_rule = RULE.match(line) is not None
    if current:
        spans.append(current)
    return Outline([span._replace(end=_end_of_text(lines, span, hidden)) for span in spans], hidden)


def _bullet_head(line: str) -> Head | None:
    """The head of an entry such as `- 2026-04-02: The lesson`."""
    if not line.startswith(("- ", "* ")):
        return None
    dated = TITLE_WITH_DATE.match(line[2:])
    if dated and dated["title"]:
        return Head(_TEXT_LEVEL, dated["title"], date=dated["date"])
    return None


def _heading_head(text: str, level: int, next_text: str, in_group: bool) -> Head | None:
    """The head of the entry that a heading starts, if it starts one."""
    if level == _TITLE_LEVEL:
        return None
    labelled = TITLE_WITH_ID.match(text)
    if labelled and _is_entry_id(labelled["id"], text):
        if _PLACEHOLDER in labelled["id"]:
            return None
        return Head(level, labelled["title"], label=labelled["id"])
    if dated := TITLE_WITH_DATE.match(text):
        return Head(level, dated["title"], date=dated["date"])
    if numbered := TITLE_WITH_NUMBER.match(text):
        return Head(level, numbered["title"])
    if in_group or _is_opening_field(next_text):
        return Head(level, text)
    return None


def _is_entry_id(label: str, heading: str) -> bool:
    """A name such as `SHA-256` has the shape of an id, so an id needs a date, brackets or a known prefix."""
    has_date = re.search(r"\d{8}", label) is not None
    return has_date or heading.startswith("[") or label.startswith(("ERR", "LRN"))


def _is_opening_field(line: str) -> bool:
    field = FIELD.match(line)
    if not field or "|" in line:  # a template lists the choices, as in `low | medium | high`
        return False
    return field["name"].lower() in _OPENING_FIELDS


def _is_group(head: Head, lines: list[str], number: int) -> bool:
    """Whether a heading is only a date, with deeper headings under it."""
    if head.title or not head.date:
        return False
    following = HEADING.match(_next_text(lines, number))
    return following is not None and len(following["hashes"]) > head.level


def _ends(head: Head, line: str, level: int, found: Head | None, after_rule: bool) -> bool:
    """Whether a line is past the entry that `head` began. `found` is the entry that the line could start."""
    if found and (found.label or after_rule):
        return True
    if head.is_bullet:
        return not line.startswith((" ", "\t"))
    if head.is_auto_memory:  # its body is a raw message, which may hold headings of its own
        return after_rule and level <= head.level
    return level <= head.level or (after_rule and head.is_ours)


def _end_of_text(lines: list[str], span: Span, hidden: set[int]) -> int:
    """Where the entry's own text stops: blank lines, and a footer after its closing rule, are not part of it."""
    for number in range(span.end - 1, span.start, -1):
        if number in hidden:
            continue
        if RULE.match(lines[number]):
            return number + 1
        if lines[number].startswith(("#", "**", "- ")):
            break
    end = span.end
    while not lines[end - 1].strip():
        end -= 1
    return end


def _next_text(lines: list[str], number: int) -> str:
    """The first line after this one that is not blank, if there is one close by."""
    for line in lines[number + 1 : number + 1 + _LOOKAHEAD_LINES]:
        if line.strip():
            return line
    return ""
