"""Removes the sections, paragraphs and list items that a user's notes hold twice."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from automemory.home import files
from automemory.markdown.notes import Note, split_notes
from automemory.text.lists import groups
from automemory.text.terms import as_phrase, runs, spaced_words
from automemory.upkeep.tidy.faults import Fault, drop_lines, normalized

_MIN_DUPLICATE_BYTES = 16  # "- done" can rightly stand twice.
_MAX_RUN_BLOCKS = 20
_OPENING_WORDS = 4
_SENTENCE_ENDINGS = (".", "!", "。", "！")
_LABEL_ENDINGS = (":", "：", "**")
_FENCE = "```"
_BEFORE_TITLE_OR_SECTION = re.compile(r"^(?=##? )", re.MULTILINE)
_LIST_MARKER = re.compile(r"[-*+] |\d+[.)] ")
_STEP_MARKER = re.compile(r"\d+[.)] |[-*+] \[.\] ")  # a number or a checkbox
_NAMED_ITEM = re.compile(r"\d+[.)] |[-*+] \*\*[^*:：]+\*\*(?![:：])")  # a number, or a bold name that is no field


class _Block(NamedTuple):
    """A paragraph or a list item, with its lines in the form in which they are compared."""

    note: Note
    content: str


def without_repeats(text: str, faults: Counter[Fault]) -> str:
    """The text with only the first of each repeat. Every one that goes is counted in `faults`."""
    text = _without_repeated_sections(text, faults)
    return _without_repeated_notes(text, faults)


def _without_repeated_sections(text: str, faults: Counter[Fault]) -> str:
    """Remove each section that is repeated whole under one title."""
    kept = []
    seen: set[str] = set()
    in_procedure = False
    for section in _BEFORE_TITLE_OR_SECTION.split(text):
        if section.startswith("# "):
            seen.clear()
            in_procedure = _names_procedure(section.partition("\n")[0])
        identity = normalized(section).strip("- ")
        if identity in seen and not in_procedure and _may_go_whole(section):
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
    """Remove the paragraphs and items that were written twice in a row, and the statements that are made again."""
    lines = files.split_lines(text)
    notes = split_notes([line.rstrip("\r\n") for line in lines])
    blocks = [_Block(note, normalized("".join(lines[note.start : note.end]))) for note in notes]
    repeats: set[_Block] = set()
    for headings, under_heading in groupby(blocks, lambda block: block.note.headings):
        if not _names_procedure(headings):
            repeats.update(_doubled(list(under_heading)))
    repeats.update(_restated([block for block in blocks if block not in repeats]))
    for note, _content in sorted(repeats):
        faults[Fault.DUPLICATE] += 1
        line_count = note.text.count("\n") + 1
        drop_lines(lines, note.start, note.start + line_count)
    return "".join(lines)


def _doubled(blocks: list[_Block]) -> Iterator[_Block]:
    """Each run of blocks that is a copy of the run just before it."""
    kept: list[_Block] = []
    for block in blocks:
        kept.append(block)
        for length in range(1, min(_MAX_RUN_BLOCKS, len(kept) // 2) + 1):
            earlier, later = kept[-2 * length : -length], kept[-length:]
            is_copy = all(first.content == second.content for first, second in zip(earlier, later, strict=True))
            if is_copy and all(map(_may_go, later)):
                yield from later
                del kept[-length:]
                break


def _restated(blocks: list[_Block]) -> Iterator[_Block]:
    """Each statement that was made before under the same heading, and under the same label, such as "Monday:"."""
    seen: set[tuple[str, int, str]] = set()
    label_line = 0
    for block, following in zip_longest(blocks, blocks[1:]):
        if _is_label(block, following):
            label_line = block.note.start
            continue
        identity = (block.note.headings, label_line, block.content)
        if identity in seen and _may_go(block) and _is_statement(block):
            yield block
        seen.add(identity)


def _may_go(block: _Block) -> bool:
    content = block.content
    is_all_of_its_lines = content == normalized(block.note.text)
    return is_all_of_its_lines and not (_is_short(content) or _FENCE in content or _STEP_MARKER.match(content))


def _is_statement(block: _Block) -> bool:
    """Whether it says how things are. A step, an event or a reading means something new each time."""
    if _names_procedure(block.note.headings):
        return False
    listed = groups("restated")
    opening = runs(block.content)[:_OPENING_WORDS]
    spaced = f" {' '.join(opening)} "
    if any(spaced.startswith(f" {as_phrase(word).lstrip()}") for word in listed["step_openings"]):
        return False
    return any(as_phrase(word) in spaced for word in listed["states"])


def _names_procedure(headings: str) -> bool:
    spaced = spaced_words(headings)
    return any(as_phrase(word) in spaced for word in groups("restated")["procedures"])


def _is_label(block: _Block, following: _Block | None) -> bool:
    """Whether a block introduces what follows it, as a heading does."""
    text = block.note.text
    if _LIST_MARKER.match(text):
        return text.endswith(_LABEL_ENDINGS) or _is_short(block.content) or bool(_NAMED_ITEM.match(text))
    opens_list = following is not None and _LIST_MARKER.match(following.note.text) is not None
    is_sentence = text.endswith(_SENTENCE_ENDINGS) and not _is_short(block.content)
    return opens_list or text.startswith(("**", "__")) or not is_sentence


def _is_short(content: str) -> bool:
    return len(content.encode()) < _MIN_DUPLICATE_BYTES
