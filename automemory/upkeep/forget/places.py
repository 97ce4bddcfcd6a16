"""Lists the files of Markdown that `forget` looks in."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from automemory.home import files
from automemory.home.folders import Folder
from automemory.home.home import Home
from automemory.home.walk import Skipped, walk
from automemory.markdown.suggestion_folder import SuggestionFolder
from automemory.problems import noting_failure
from automemory.scopes import ScopeKind

_HOST_NOTES = ("MEMORY.md", "USER.md", "DREAMS.md")


class Place(NamedTuple):
    """A file, with the folder that says how to read it. The path is a string, since there are thousands."""

    folder: Folder
    path: str


def places_in(home: Home, scopes: Iterable[str], skipped: Skipped) -> list[Place]:
    """The files of these scopes that may be edited. What cannot be listed is noted in `skipped`."""
    places = []
    for scope in scopes:
        for folder in home.folders(scope):
            with noting_failure(skipped.problems):
                places += [Place(folder, path) for path in sorted(_files_in(folder, skipped))]
        suggestions = SuggestionFolder.of(home.root, scope)
        places.append(Place(suggestions, str(suggestions.path)))
    return places


def half_written(places: list[Place]) -> set[Path]:
    """What interrupted writes have left beside these files, also of a file that has moved away since."""
    folders = {place.path.rpartition("/")[0] for place in places}
    folders |= {str(path) for folder in {place.folder for place in places} for path in _written_to(folder)}
    folders |= {os.path.dirname(os.path.realpath(place.path)) for place in places if os.path.islink(place.path)}
    pattern = files.staging_path(Path("*.[mM][dD]")).name
    return {path for folder in folders for path in Path(folder).glob(pattern)}


def _written_to(folder: Folder) -> list[Path]:
    return [folder.root, folder.memory, folder.root / ".learnings", folder.messages or folder.root]


def _files_in(folder: Folder, skipped: Skipped) -> set[str]:
    if folder.is_base:  # The documents of a knowledge base are never edited.
        return set(map(str, folder.entry_files(skipped)))
    paths = {*folder.files(skipped=skipped), *folder.further_notes(skipped)}
    if ScopeKind.AGENT.includes(folder.scope):
        # The host copies our log lines into notes of its own, which we do not index.
        paths.update(str(folder.root / name) for name in _HOST_NOTES)
        paths.update(walk(f"{folder.memory}/dreaming", (".md",), skipped))
    return paths
