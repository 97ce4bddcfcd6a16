"""Removes the sections, paragraphs and list items that a user's notes hold twice."""

import re
from collections import Counter

from automemory.home import files
from automemory.markdown.notes import split_notes
from automemory.upkeep.tidy.faults import Fault, drop_lines, normalized

_MIN_DUPLICATE_BYTES = 16  # "- done" can rightly stand twice.
_MAX_LABEL_WORDS = 3
_LABEL_ENDINGS = (":", "：", "**")
_FENCE = "```"
_BEFORE_TITLE_OR_SECTION = re.compile(r"^(?=##? )", re.MULTILINE)
_LIST_MARKER = re.compile(r"[-*+] |\d+[.)] ")


def without_repeats(text: str, faults: Counter[Fault]) -> str:
    """The text with only the first of each repeat. Every one that goes is counted in `faults`."""
    text = _without_repeated_sections(text, faults)
    return _without_repeated_notes(text, faults)


def _without_repeated_sections(text: str, faults: Counter[Fault]) -> str:
    """Remove each section that is repeated whole under one title."""
    kept = []
    seen: set[str] = set()
    for section in _BEFORE_TITLE_OR_SECTION.split(text):
        if section.startswith("# "):
            seen.clear()
        identity = normalized(section).strip("- ")
        if identity in seen and _may_go_whole(section):
            faults[Fault.DUPLICATE] += 1
        else:
            kept.append(section)
        seen.add(identity)
    return "".join(kept)


def _may_go_whole(section: str) -> bool:
    """An unclosed fence means that the split fell on a comment in code, so this is only part of a section."""
    fences_are_closed = section.count(_FENCE) % 2 == 0
    body = section.partition("\n")[2].strip()
    return fences_are_closed and len(body) >= _MIN_DUPLICATE_BYTES


def _without_repeated_notes(text: str, faults: Counter[Fault]) -> str:
    """Remove each paragraph or item that is repeated under one heading, and under one label such as "Monday:"."""
    lines = files.split_lines(text)
    notes = list(split_notes([line.rstrip("\r\n") for line in lines]))
    seen: set[tuple[str, int, str]] = set()
    label_line = 0
    for note in notes:
        content = normalized("".join(lines[note.start : note.end]))
        if _is_label(content):
            label_line = note.start
            continue
        note_is_all_of_its_lines = content == normalized(note.text)
        if not note_is_all_of_its_lines or _is_short(content) or _FENCE in content:
            continue
        identity = (note.headings, label_line, content)
        if identity in seen:
            faults[Fault.DUPLICATE] += 1
            line_count = note.text.count("\n") + 1
            drop_lines(lines, note.start, note.start + line_count)
        seen.add(identity)
    return "".join(lines)


def _is_label(content: str) -> bool:
    """Whether a paragraph only introduces what follows it, as a heading does."""
    if _LIST_MARKER.match(content):
        return False
    # Spaces do not separate the words of every script, so only ASCII words are counted.
    has_few_words = content.isascii() and len(content.split()) <= _MAX_LABEL_WORDS
    return _is_short(content) or has_few_words or content.endswith(_LABEL_ENDINGS)


def _is_short(content: str) -> bool:
    return len(content.encode()) < _MIN_DUPLICATE_BYTES
