"""Writes and reads our export format, which holds the memory files themselves."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from automemory.capture.review.dismissals import Dismissals
from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.home import files
from automemory.home.folders import Folder
from automemory.home.home import Home
from automemory.home.walk import Skipped
from automemory.markdown.suggestion_folder import SuggestionFolder, scopes_with_suggestions
from automemory.scopes import ScopeKind
from automemory.state.changes import locked
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.text.dates import iso, now
from automemory.text.redaction import redact_file
from automemory.upkeep.transfer.episode_marks import EpisodeMarks, valid_keys

FORMAT = "automemory-export"
VERSION = 1


class ExportedFile(NamedTuple):
    """One memory file in an export. The names of the fields are part of the format."""

    scope: str
    path: str  # its name within the scope
    text: str

    @classmethod
    def from_row(cls, row: object) -> "ExportedFile":
        """Read one row of an export. Raises UsageError for a bad one."""
        if not isinstance(row, dict) or not all(isinstance(row.get(name), str) for name in cls._fields):
            raise UsageError("needs a scope, a path and a text.")
        return cls(row["scope"], row["path"], row["text"])


class Snapshot(NamedTuple):
    """An export of ours, as it was read."""

    rows: list[object]  # not checked yet, so that a bad one can be reported while the others go in
    forgotten: list[str]
    suggestions: list[object]  # rows too, with one file to a scope
    dismissed: list[str]
    episode_marks: EpisodeMarks


def export(context: Context, scope: str | None, everything: bool) -> dict[str, object]:
    """Export one scope, the readable ones, or `everything`. Knowledge bases are the user's folders, and stay out."""
    if everything:
        context.access.require_owner()
        scopes = list(dict.fromkeys([*context.home.scopes(), *scopes_with_suggestions(context.home.root)]))
    else:
        scopes = context.access.readable(scope)
    exported: list[ExportedFile] = []
    skipped = Skipped(context.problems)
    private = context.caller.private
    with _at_rest(context.home):
        for name in scopes:
            if not ScopeKind.BASE.includes(name):
                exported += _files_of(context.home, name, skipped)
        suggestions = _suggestion_files(context.home, scopes, context.problems) if private else []
    for link in skipped.links:
        context.notify(link)
    dismissed = Dismissals(context.home.root).hashes if private else set()
    handled = HandledKeys(context.home.root)
    episode_marks = EpisodeMarks.of_files(handled, ((file.path, file.text) for file in exported))
    return {
        "format": FORMAT,
        "version": VERSION,
        "exported": iso(now()),
        "files": [file._asdict() for file in exported],
        "forgotten": sorted(handled.keys(FORGOTTEN)),
        "suggestions": [file._asdict() for file in suggestions],
        "dismissed": sorted(dismissed),
        "episode_marks": episode_marks._asdict(),
    }


def save_export(path: Path, text: str, is_complete: bool) -> str:
    """Write an export, and return what was done. An earlier one gives way only to a new one that is whole."""
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        path.write_text(text, encoding="utf-8")
        return f"Wrote {path}."
    if not path.parent.is_dir():
        raise AutomemoryError(f"{path.parent}: no such folder.")
    if not is_complete and path.exists() and path.stat().st_size:
        partial = path.with_name(f"{path.name}.partial")
        files.replace(partial, text.encode(), private=True)
        return f"Wrote {partial}. It lacks what could not be read, so {path} was kept as it was."
    files.replace(path, text.encode(), private=True)
    return f"Wrote {path}."


def read_snapshot(path: Path, document: object) -> Snapshot | None:
    """Read the parsed JSON of the file at `path`. Return None if it is not an export of ours."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        return None
    version = document.get("version")
    rows = document.get("files")
    if version != VERSION or not isinstance(rows, list):
        raise AutomemoryError(f"{path}: export version {version!r} is not known. Upgrade automemory.")
    suggestions = document.get("suggestions")
    return Snapshot(
        rows=rows,
        forgotten=valid_keys(document.get("forgotten")),
        suggestions=suggestions if isinstance(suggestions, list) else [],
        dismissed=valid_keys(document.get("dismissed")),
        episode_marks=EpisodeMarks.from_json(document.get("episode_marks")),
    )


def _at_rest(home: Home) -> AbstractContextManager[None]:
    """Keep our writers out, since text that moves between files could be missed in both. A read-only home has none."""
    if os.access(home.data_folder / "state", os.W_OK):
        return locked(home.root)
    return nullcontext()


def _files_of(home: Home, scope: str, skipped: Skipped) -> Iterator[ExportedFile]:
    for folder in home.folders(scope):
        paths = [Path(path) for path in sorted(folder.files(skipped=skipped))]
        yield from _read(folder, paths, skipped.problems)


def _suggestion_files(home: Home, scopes: list[str], problems: list[str]) -> list[ExportedFile]:
    exported: list[ExportedFile] = []
    for scope in scopes:
        folder = SuggestionFolder.of(home.root, scope)
        if folder.path.exists():
            exported += _read(folder, [folder.path], problems)
    return exported


def _read(folder: Folder, paths: list[Path], problems: list[str]) -> Iterator[ExportedFile]:
    for path in paths:
        try:
            text = redact_file(files.read_text(path))
        except (OSError, AutomemoryError) as error:
            problems.append(describe(error))
            continue
        yield ExportedFile(folder.scope, folder.name_of(str(path)), text)
