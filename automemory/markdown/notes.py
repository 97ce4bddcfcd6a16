"""Splits free-form Markdown into passages that keep their headings."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

MAX_PASSAGE_CHARS = 600
_MAX_UNCUT_CHARS = 2 * MAX_PASSAGE_CHARS
_MIN_PART_CHARS = 100
_MAX_HEADING_CHARS = 120
_COMMENT = r"(?s)<!--.{0,2000}?-->"
_NOT_PASSAGES = ("hr", "bullet_list_open", "ordered_list_open")  # a list is taken item by item
# One part of a long block, by the first of these that fits.
_PART = (
    rf"(?s).{{1,{MAX_PASSAGE_CHARS}}}\Z"  # all that is left
    rf"|.{{{_MIN_PART_CHARS},{MAX_PASSAGE_CHARS}}}(?:\n|[.!?] |[。！？])"  # up to the end of a line or a sentence
    rf"|.{{1,{MAX_PASSAGE_CHARS}}}"  # up to the limit
)


class Note(NamedTuple):
    """A passage of a file, with the headings that it stands under."""

    start: int  # line numbers from 0; `end` is excluded
    end: int
    headings: str
    text: str
    page: int | None = None
    labels: tuple[str, ...] = ()  # the aliases and tags in the file's front matter that find it


def split_notes(lines: list[str], join: bool = False) -> Iterator[Note]:
    """Each paragraph, list item, table or fence. With `join`, short ones under one heading go together."""
    blocks = _blocks(lines)
    if join:
        blocks = _joined(blocks)
    for block in blocks:
        yield from _cut(block)


def _blocks(lines: list[str]) -> Iterator[Note]:
    headings: dict[str, str] = {}  # the titles above this point, by their tags: "h1", "h2" and so on
    source = "\n".join(line.replace("\r", " ") for line in lines)
    tokens = _parser().parse(source)
    for position, token in enumerate(tokens):
        if token.map is None or token.type in _NOT_PASSAGES:
            continue
        if _is_heading(token):
            headings = {tag: title for tag, title in headings.items() if tag < token.tag}
            headings[token.tag] = tokens[position + 1].content[:_MAX_HEADING_CHARS]
        elif _is_outermost(token):
            start, end = token.map
            text = re.sub(_COMMENT, "", "\n".join(lines[start:end]))
            text = text.strip().removesuffix("\n---")
            if any(map(str.isalnum, text)):
                yield Note(start=start, end=end, headings=" > ".join(headings.values()), text=text)


def _is_heading(token: Token) -> bool:
    """Only `#` makes a heading here. CommonMark also reads a paragraph with a rule right under it as one."""
    return token.type == "heading_open" and token.level == 0 and token.markup.startswith("#")


def _is_outermost(token: Token) -> bool:
    if token.type == "list_item_open":
        return token.level == 1
    return token.level == 0


def _joined(blocks: Iterator[Note]) -> Iterator[Note]:
    pending = next(blocks, None)
    if pending is None:
        return
    for block in blocks:
        fits = len(pending.text) + len(block.text) < MAX_PASSAGE_CHARS
        if fits and pending.headings == block.headings:
            pending = pending._replace(end=block.end, text=f"{pending.text}\n{block.text}")
        else:
            yield pending
            pending = block
    yield pending


def _cut(note: Note) -> Iterator[Note]:
    """A long block in parts, at line or sentence ends where there are any."""
    if len(note.text) <= _MAX_UNCUT_CHARS:
        yield note
        return
    start = note.start
    for part in re.findall(_PART, note.text):
        if part.strip():
            line_count = part.rstrip().count("\n") + 1
            yield note._replace(start=start, end=start + line_count, text=part.strip())
        start += part.count("\n")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table").disable("inline")
