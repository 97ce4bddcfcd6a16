"""Brings the keyword index in step with the files. Every search starts here, so an unchanged file costs one `stat`."""

import os
import time
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from automemory.errors import AutomemoryError, UnavailableError, describe
from automemory.home.folders import Folder
from automemory.home.home import Home
from automemory.home.walk import Skipped
from automemory.index.database import transaction
from automemory.index.keywords import KeywordIndex
from automemory.index.record_store import FileState
from automemory.index.rows import ROWS_VERSION, Row, rows_of
from automemory.text.plain import printable

UNSUPPORTED = "unsupported"  # in place of the hash of a file that needs an extra, or another encoding
_READ_ATTEMPTS = 3


class Refreshed(NamedTuple):
    """What a refresh did."""

    changed: int  # files
    problems: list[str]
    unfinished: bool = False  # whether the time ran out


class _Listing(NamedTuple):
    """The files of a scope as they are on disk. Both mappings go by path."""

    folders: dict[str, Folder]
    stamps: dict[str, str]
    left_out: list[str]  # the folders that were not looked into


def refresh(
    index: KeywordIndex, home: Home, scopes: Iterable[str], seconds: float | None = None, *, archives: bool = True
) -> Refreshed:
    """Index the files of these scopes that have changed, for at most `seconds`, and drop those that are gone."""
    deadline = time.monotonic() + seconds if seconds else None
    changed = 0
    problems: list[str] = []
    for scope in scopes:
        listing = _list_files(home, scope, problems, archives=archives)
        if listing.stamps == index.stamps(scope, outside=listing.left_out):
            continue
        states = index.files(scope, outside=listing.left_out)
        for path in states.keys() - listing.stamps.keys():
            with transaction(index.database):
                index.put(scope, path, state=None, rows=[])
            del states[path]
            changed += 1
        for path in _stale_paths(listing.stamps, states):
            if deadline and time.monotonic() > deadline:
                return Refreshed(changed, problems, unfinished=True)
            states[path] = _index_change(index, listing.folders[path], path, states.get(path))
            changed += 1
        problems += [state.problem for state in states.values() if state.problem and state.hash != UNSUPPORTED]
    return Refreshed(changed, problems)


def refresh_files(index: KeywordIndex, folder: Folder, paths: Iterable[Path]) -> None:
    """Read these files again, which the caller has just written, without looking at the thousands of others."""
    for path in paths:
        _index_file(index, folder, str(path))


def refresh_entries(index: KeywordIndex, home: Home, scopes: Iterable[str], *, archives: bool = True) -> list[str]:
    """Bring only the files of entries in step, however many logs wait. Returns what could not be read."""
    problems: list[str] = []
    for scope in scopes:
        folders = home.folders(scope)
        listing = _list_files(home, scope, problems, archives=archives, only_entries=True)
        states = index.undated_files(scope, outside=listing.left_out)
        for path in states.keys() - listing.stamps.keys():
            if any(folder.entry_kind(path) for folder in folders):
                with transaction(index.database):
                    index.put(scope, path, state=None, rows=[])
        for path in _stale_paths(listing.stamps, states):
            states[path] = _index_change(index, listing.folders[path], path, states.get(path))
        problems += filter(None, (states[path].problem for path in listing.stamps))
    return problems


def _list_files(home: Home, scope: str, problems: list[str], *, archives: bool, only_entries: bool = False) -> _Listing:
    folders = {}
    stamps = {}
    left_out = []
    try:
        for folder in home.folders(scope):
            if folder.is_base and not folder.root.is_dir():
                problems.append(f"{folder.root}: the folder of {scope} is missing.")
            for notes in folder.note_folders:
                if not folder.contains(notes):
                    problems.append(f"{notes}: leads outside the workspace. Take it out of notes.folders.")
            if not archives:
                left_out += folder.log_archives
            for path in _paths_in(folder, only_entries, Skipped(problems, unwanted=left_out)):
                if path.isprintable() or printable(path) == path:
                    stamps[path] = stamp_of(path)
                    folders[path] = folder
                else:
                    problems.append(f"{path!r}: the name is not plain UTF-8 text. Rename the file.")
    except (OSError, AutomemoryError) as error:
        problems.append(describe(error))
    return _Listing(folders, stamps, left_out)


def _paths_in(folder: Folder, only_entries: bool, skipped: Skipped) -> Iterable[str]:
    if only_entries:
        return map(str, folder.entry_files(skipped))
    return chain(folder.files(skipped=skipped), folder.further_notes(skipped))


def _stale_paths(stamps: dict[str, str], states: dict[str, FileState]) -> list[str]:
    """Undated files come first and then the newest, so that what a time limit cuts off is the oldest."""
    stale = [path for path, stamp in stamps.items() if path not in states or states[path].stamp != stamp]
    return sorted(stale, key=os.path.basename, reverse=True)


def stamp_of(path: str) -> str:
    """A text that changes whenever the file has to be read again."""
    try:
        status = os.stat(path)
    except FileNotFoundError:  # It has moved since it was listed.
        return ""
    return f"{ROWS_VERSION} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _index_change(index: KeywordIndex, folder: Folder, path: str, old: FileState | None) -> FileState:
    return _index_new_end(index, folder, path, old) or _index_file(index, folder, path)


def _index_new_end(index: KeywordIndex, folder: Folder, path: str, old: FileState | None) -> FileState | None:
    """Index what was appended to a file of messages or of entries. Returns None if more than that is needed."""
    is_appended_to = folder.is_message_file(path) or folder.entry_kind(path)
    if not (old and is_appended_to and old.stamp.startswith(f"{ROWS_VERSION} ")):
        return None
    from automemory.index.growth import index_growth

    _version, old_size, *_times = old.stamp.split()
    with transaction(index.database):
        return index_growth(index, folder, path, old_size=int(old_size), stamp=stamp_of(path))


def _index_file(index: KeywordIndex, folder: Folder, path: str) -> FileState:
    """The file is parsed outside the transaction, so it is read again if it changed meanwhile."""
    for attempt in range(1, _READ_ATTEMPTS + 1):
        state, rows = _read(folder, path)
        with transaction(index.database):
            if stamp_of(path) == state.stamp or attempt == _READ_ATTEMPTS:
                index.put(folder.scope, path, state=state, rows=rows)
                break
    return state


def _read(folder: Folder, path: str) -> tuple[FileState, list[Row]]:
    """A file that cannot be read has no rows, and a state that says why."""
    from hashlib import sha256

    from automemory.home import files
    from automemory.index.documents.passages import passages

    stamp = stamp_of(path)
    try:
        data = files.read_bytes(Path(path))
        rows = rows_of(passages(folder, Path(path), data))
    except UnavailableError as error:
        return FileState(stamp, hash=UNSUPPORTED, problem=describe(error)), []
    except (OSError, AutomemoryError) as error:
        return FileState(stamp, hash="", problem=describe(error)), []
    return FileState(stamp, hash=sha256(data).hexdigest()), rows
