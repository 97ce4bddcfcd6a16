"""Brings the keyword index in step with the files. Every search starts here, so an unchanged file costs one `stat`."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from automemory.errors import AutomemoryError, UnavailableError, describe
from automemory.home.folders import Folder
from automemory.home.home import Home
from automemory.index.database import transaction
from automemory.index.keywords import FileState, KeywordIndex
from automemory.index.rows import rows_of
from automemory.text.plain import printable

UNSUPPORTED = "unsupported"  # in place of the hash of a file that needs an extra


class Refreshed(NamedTuple):
    changed: int
    problems: list[str]
    unfinished: bool = False


def refresh(index: KeywordIndex, home: Home, scopes: Iterable[str], seconds: float | None = None) -> Refreshed:
    """Undated files first and then the newest, so that what a time limit cuts off is the oldest."""
    deadline = time.monotonic() + seconds if seconds else None
    changed, problems = 0, list[str]()
    for scope in scopes:
        known = index.files(scope)
        present = _present(home, scope, problems)
        for path in known.keys() - present.keys():
            with transaction(index.database):
                index.put(scope, path, None, [])
            changed += 1
        stale = [path for path, (_, stamp) in present.items() if path not in known or known[path].stamp != stamp]
        for path in sorted(stale, key=os.path.basename, reverse=True):
            if deadline and time.monotonic() > deadline:
                return Refreshed(changed, problems, unfinished=True)
            known[path] = _read(index, present[path][0], path)
            changed += 1
        problems += [s.problem for path, s in known.items() if s.problem and s.hash != UNSUPPORTED and path in present]
    return Refreshed(changed, problems)


def _present(home: Home, scope: str, problems: list[str]) -> dict[str, tuple[Folder, str]]:
    present = {}
    try:
        for folder in home.folders(scope):
            if folder.is_base and not folder.root.is_dir():
                problems.append(f"{folder.root}: the folder of {scope} is missing.")
            for path in folder.files():
                if path.isprintable() or printable(path) == path:
                    present[path] = folder, _stamp(path)
                else:
                    problems.append(f"{path!r}: the name is not plain UTF-8 text. Rename the file.")
    except (OSError, AutomemoryError) as error:
        problems.append(describe(error))
    return present


def _stamp(path: str) -> str:
    try:
        status = os.stat(path)
    except FileNotFoundError:  # moved since it was listed
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _read(index: KeywordIndex, folder: Folder, path: str) -> FileState:
    """The file is parsed outside the transaction, so it is read again if it changed meanwhile."""
    from hashlib import sha256

    from automemory.home import files
    from automemory.index.documents.passages import passages

    for attempts_left in (2, 1, 0):
        stamp = _stamp(path)
        try:
            data = files.read_bytes(Path(path))
            state, rows = FileState(stamp, sha256(data).hexdigest()), rows_of(passages(folder, Path(path), data))
        except (OSError, AutomemoryError) as error:
            state, rows = (
                FileState(stamp, UNSUPPORTED if isinstance(error, UnavailableError) else "", describe(error)),
                [],
            )
        with transaction(index.database):
            if _stamp(path) == stamp or not attempts_left:
                index.put(folder.scope, path, state, rows)
                break
    return state
