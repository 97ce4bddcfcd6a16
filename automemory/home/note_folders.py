"""Tells folders of notes from the other things that lie in a workspace. The names are in `text/data/notes.txt`."""

from collections.abc import Iterator

from automemory.home.walk import Skipped, children_of, is_file
from automemory.text.lists import groups


def files_among_notes(folder: str, skipped: Skipped | None, chosen: bool = True) -> Iterator[str]:
    """The files in a folder of notes, without the checkouts, skills and dependencies that lie among them.

    A folder that the user has `chosen` counts even if it looks like one of those.
    """
    children = children_of(folder, skipped)
    names = groups("notes")
    if not chosen and any(child.name in names["signs_of_other_folders"] for child in children):
        return
    for child in children:
        if child.name.startswith(".") or child.name in names["dependencies"]:
            continue
        if child.is_dir(follow_symlinks=False):
            yield from files_among_notes(child.path, skipped, chosen=False)
        elif is_file(child, skipped):
            yield child.path
