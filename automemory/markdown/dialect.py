"""Turns the words that other writers use in entries into ours, by the lists in `text/data/dialect.txt`."""

import re
from functools import cache

from automemory.text.lists import groups


@cache
def spellings(group: str) -> dict[str, str]:
    """Our name for each lower-case spelling in one group of the list."""
    names = {}
    for line in groups("dialect")[group]:
        name, listed = line.split(" = ")
        for spelling in listed.split(", "):
            names[spelling] = name
    return names


def meaning(group: str, value: str) -> str | None:
    """What the first known word of a free-form value means: `✅ 已修复，复查通过` is resolved."""
    names = spellings(group)
    if value in names or not value:
        return names.get(value)
    positions = {}
    for word in names:
        if match := re.search(rf"(?<![a-z]){word}", value):
            positions[word] = match.start()
    if not positions:
        return None
    first_and_longest = min(positions, key=lambda word: (positions[word], -len(word)))
    return names[first_and_longest]
