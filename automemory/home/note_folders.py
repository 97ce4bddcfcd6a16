"""Tells folders of notes from the other things that lie in a workspace. The names are in `text/data/notes.txt`."""

import os
from collections.abc import Iterator

from automemory.text.lists import groups


def files_among_notes(folder: str, chosen: bool = True) -> Iterator[str]:
    """The files in a folder of notes, without the checkouts, skills and dependencies that lie among them.

    A folder that the user has `chosen` counts even if it looks like one of those.
    """
    try:
        children = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return
    names = groups("notes")
    if not chosen and any(child.name in names["signs_of_other_folders"] for child in children):
        return
    for child in children:
        if child.name.startswith("."):
            continue
        if child.is_file():
            yield child.path
        elif child.name not in names["dependencies"] and child.is_dir(follow_symlinks=False):
            yield from files_among_notes(child.path, chosen=False)
