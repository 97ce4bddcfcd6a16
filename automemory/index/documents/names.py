"""The words that find a record although its text lacks them: the name of a note's file, and an entry's tags."""

import re
from pathlib import PurePath

from automemory.home.folders import DATE_IN_NAME
from automemory.markdown.entries import Entry
from automemory.text.lists import groups

# A line such as `- Tags: gradle, cache` or `**标签**：缓存`.
_TAGS = r"(?im)^[-*+ ]*(?:tags?|keywords|标签|关键词)\**[:：](.*)"
_WORD_START_IN_CAMEL_CASE = r"(?<=[a-z]{2})(?=[A-Z][a-z])"


def file_names(place: PurePath) -> list[str]:
    """What a file's name says, and the folders between it and the top one. `place` is relative to the scope's root."""
    names = []
    for part in (*place.parts[1:-1], place.stem):
        name = re.sub(rf"^{DATE_IN_NAME}[-_.\d ]*", "", part)
        if name and name.lower() not in groups("notes")["empty_names"]:
            names += [name, re.sub(_WORD_START_IN_CAMEL_CASE, " ", name)]
    return list(dict.fromkeys(names))


def entry_tags(entry: Entry) -> list[str]:
    """The tags in the entry's metadata, which is the one section that is no part of its text."""
    metadata = [body for name, body in entry.sections.items() if name.lower() == "metadata"]
    return [tags.strip("* ") for tags in re.findall(_TAGS, "\n".join(metadata))]
