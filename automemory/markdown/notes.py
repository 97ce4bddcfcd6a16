"""Splits free-form Markdown into passages that keep their headings."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt

MAX_PASSAGE_CHARS = 600


class Note(NamedTuple):
    start: int  # line numbers from 0; `end` is excluded
    end: int
    headings: str
    text: str
    page: int | None = None


def split_notes(lines: list[str], join: bool = False) -> Iterator[Note]:
    """Each paragraph, list item, table or fence. With `join`, short ones under one heading go together."""
    pending: Note | None = None
    for block in _blocks(lines):
        if (
            pending
            and join
            and pending.headings == block.headings
            and len(pending.text + block.text) < MAX_PASSAGE_CHARS
        ):
            pending = pending._replace(end=block.end, text=f"{pending.text}\n{block.text}")
            continue
        if pending:
            yield from _cut(pending)
        pending = block
    if pending:
        yield from _cut(pending)


def _blocks(lines: list[str]) -> Iterator[Note]:
    trail: dict[str, str] = {}
    tokens = _parser().parse("\n".join(line.replace("\r", " ") for line in lines))
    for position, token in enumerate(tokens):
        if token.map is None or token.type in ("hr", "bullet_list_open", "ordered_list_open"):
            continue
        start, end = token.map
        if token.type == "heading_open" and token.level == 0 and token.markup.startswith("#"):
            trail = {tag: title for tag, title in trail.items() if tag < token.tag}
            trail[token.tag] = tokens[position + 1].content[:120]
        elif token.level == (1 if token.type == "list_item_open" else 0):
            text = re.sub(r"(?s)<!--.{0,2000}?-->", "", "\n".join(lines[start:end])).strip().removesuffix("\n---")
            if any(map(str.isalnum, text)):
                yield Note(start, end, " > ".join(trail.values()), text)


def _cut(note: Note) -> Iterator[Note]:
    """A long block in parts, at line or sentence ends where there are any."""
    if len(note.text) <= 2 * MAX_PASSAGE_CHARS:
        yield note
        return
    line = note.start
    limit = MAX_PASSAGE_CHARS
    for part in re.findall(rf"(?s).{{1,{limit}}}\Z|.{{100,{limit}}}(?:\n|[.!?] |[。！？])|.{{1,{limit}}}", note.text):
        if part.strip():
            yield note._replace(start=line, end=line + part.rstrip().count("\n") + 1, text=part.strip())
        line += part.count("\n")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table").disable("inline")
