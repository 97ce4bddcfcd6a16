"""The one way that we change Markdown: under the home's lock, journalled, and not at all in a dry run."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from automemory.errors import AutomemoryError, describe
from automemory.home import files
from automemory.home.folders import MESSAGES
from automemory.paths import state_folder
from automemory.state.journal import Journal
from automemory.state.operations import Appended, Edited, Moved, Operation

LOCK_WAIT_SECONDS = 300


class Changes:
    """Changes files, and lists what it did in `operations` for the journal."""

    def __init__(self, home: Path, dry_run: bool, is_final: bool = False) -> None:
        """Rewrites that are final are not listed, since working out how to reverse one is slow."""
        self._is_final = is_final
        self.dry_run = dry_run
        self.operations: list[Operation] = []
        self.id: int | None = None  # in the journal, once they are recorded there
        self._home = home

    def locked(self) -> AbstractContextManager[None]:
        """Hold the home's lock, which a dry run does not need."""
        if self.dry_run:
            return nullcontext()
        return locked(self._home)

    def append(self, path: Path, text: str, header: str = "", tight: bool = False) -> None:
        """Add a block after a blank line or, if `tight`, on the next. `header` comes first in a new file."""
        existing = files.read_text(path)
        if self.dry_run:
            return
        data = _addition(path, existing, text, header, tight).encode()
        created = not path.exists()
        if created and self._holds_messages(path):
            files.create_private(path)
        offset = files.append(path, data)
        self.operations.append(Appended.of(path, offset, data, created))

    def rewrite(self, path: Path, edit: Callable[[str], str]) -> None:
        """Replace a file's text with `edit(text)`. A dry run calls `edit` too, so that it can report."""
        if self.dry_run:
            edit(files.read_text(path))
            return
        created = not path.exists()
        before, after = files.rewrite(path, edit)
        if before != after and not self._is_final:
            self.operations.append(Edited.of(path, before, after, created))

    def rewrite_and_append(self, path: Path, edit: Callable[[str], str], text: str) -> None:
        """Edit a file and add a block to it in one write, so that a crash cannot leave one without the other."""

        def edit_and_append(existing: str) -> str:
            edited = edit(existing)
            return edited + _addition(path, edited, text, header="", tight=False)

        self.rewrite(path, edit_and_append)

    def move(self, source: Path, target: Path) -> None:
        """Move a file. If the name is taken, it gets a number: `2026-04-05.2.md`."""
        target = _free_name(target)
        if self.dry_run:
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
        self.operations.append(Moved(str(source), str(target)))

    def _holds_messages(self, path: Path) -> bool:
        return path.is_relative_to(self._home / "automemory" / MESSAGES)


@contextmanager
def changing(home: Path, label: str | None, dry_run: bool = False) -> Iterator[Changes]:
    """Make changes under the lock. `undo` lists them under `label`; with no label they are final."""
    with Changes(home, dry_run).locked(), journalled(home, label, dry_run) as changes:
        yield changes


@contextmanager
def journalled(home: Path, label: str | None, dry_run: bool) -> Iterator[Changes]:
    """As `changing`, for a caller that takes the lock only while it writes."""
    changes = Changes(home, dry_run, is_final=label is None)
    last_purge = Journal(home).last_purge()
    try:
        yield changes
    finally:
        if label and changes.operations:
            changes.id = _record(home, label, changes.operations, last_purge)


@contextmanager
def locked(home: Path) -> Iterator[None]:
    """Hold the lock that lets one of our processes and threads write at a time. A thread may take it again."""
    path = Path(state_folder(home)).resolve() / "write.lock"
    try:
        with FileLock(path, timeout=LOCK_WAIT_SECONDS, is_singleton=True):
            Journal(home).finish_interrupted_undo()
            yield
    except Timeout:
        raise AutomemoryError(f"{path}: another automemory process is still writing. Try again later.") from None


def _record(home: Path, label: str, operations: list[Operation], last_purge: int) -> int | None:
    """The files have changed by now, so a failure here must not look as if they had not."""
    try:
        with locked(home):
            return Journal(home).add(label, operations, last_purge)
    except (OSError, AutomemoryError) as error:
        warning = "warning: the change (%s) was made, but `undo` cannot take it back. %s"
        logging.getLogger("automemory").warning(warning, label, describe(error))
        return None


def _addition(path: Path, existing: str, text: str, header: str, tight: bool) -> str:
    """What is written to add a block to a file's text. Raises AutomemoryError if the file has no room for it."""
    addition = files.in_style_of(existing, _lead(existing, header, tight) + text)
    size = path.stat().st_size if existing and path.exists() else 0
    if size + len(addition.encode()) > files.MAX_FILE_BYTES:
        raise AutomemoryError(f"{path}: would grow past the limit of {files.MAX_FILE_BYTES:,} bytes. Split it.")
    return addition


def _lead(existing: str, header: str, tight: bool) -> str:
    """What comes between a file's text and an addition to it."""
    if not existing.strip(files.BOM):
        return header
    line_end = "" if existing.endswith("\n") else "\n"
    blank_line = "" if tight else "\n"
    return line_end + blank_line


def _free_name(wanted: Path) -> Path:
    path = wanted
    number = 1
    while path.exists():
        number += 1
        path = wanted.with_suffix(f".{number}{wanted.suffix}")
    return path
