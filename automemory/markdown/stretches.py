"""Splits a file of entries at our headings. Nothing reaches across one, so each stretch reads the same alone."""

import re
from functools import lru_cache
from typing import NamedTuple

from automemory.markdown.conflicts import CONFLICT_START
from automemory.markdown.syntax import OUR_ID

_OUR_HEADING = re.compile(rf"\n## \[({OUR_ID})\]")
_CACHED_TEXTS = 4  # A file is split to plan an edit, and again to index it.


class Stretch(NamedTuple):
    """The lines from one of our headings up to the next, or those above the first."""

    id: str  # in its heading; empty above the first
    start: int  # the number of its first line, from 0
    text: str


@lru_cache(maxsize=_CACHED_TEXTS)
def stretches(text: str, headings: re.Pattern[str] = _OUR_HEADING) -> list[Stretch]:
    """The whole of a file's text, in order. A match of `headings` starts with a line end, and its group is the id."""
    if CONFLICT_START in text:  # Only a merge conflict does reach across headings.
        return [Stretch("", 0, text)]
    found = []
    entry_id, line, position = "", 0, 0
    for heading in headings.finditer(text):
        end = heading.start() + 1
        found.append(Stretch(entry_id, line, text[position:end]))
        line += text.count("\n", position, end)
        entry_id, position = heading[1], end
    return [*found, Stretch(entry_id, line, text[position:])]
