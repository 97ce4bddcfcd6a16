"""The one way that we change Markdown: under the home's lock, journalled, and not at all in a dry run."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.paths import state_folder
from automemory.state.journal import Appended, Edited, Journal, Moved, Operation

LOCK_WAIT_SECONDS = 300


class Changes:
    def __init__(self, home: Path, dry_run: bool) -> None:
        self._home, self.dry_run = home, dry_run
        self.operations: list[Operation] = []

    def locked(self) -> AbstractContextManager[None]:
        return nullcontext() if self.dry_run else locked(self._home)

    def append(self, path: Path, text: str, header: str = "", tight: bool = False) -> None:
        """Add a block after a blank line or, if `tight`, on the next. `header` comes first in a new file."""
        existing = files.read_text(path)
        if self.dry_run:
            return
        lead = "\n" * (2 - tight - existing.endswith("\n")) if existing.strip("\ufeff") else header
        data = files.in_style_of(existing, lead + text).encode()
        if len(data) + (path.stat().st_size if existing else 0) > files.MAX_FILE_BYTES:
            raise AutomemoryError(f"{path}: would grow past the limit of {files.MAX_FILE_BYTES:,} bytes. Split it.")
        created = not path.exists()
        self.operations.append(Appended.of(path, files.append(path, data), data, created))

    def rewrite(self, path: Path, edit: Callable[[str], str]) -> None:
        if self.dry_run:
            edit(files.read_text(path))
            return
        created = not path.exists()
        before, after = files.rewrite(path, edit)
        if before != after:
            self.operations.append(Edited.of(path, before, after, created))

    def move(self, source: Path, target: Path) -> None:
        """Move a file. If the name is taken, it gets a number: `2026-04-05.2.md`."""
        free, number = target, 1
        while free.exists():
            number += 1
            free = target.with_suffix(f".{number}{target.suffix}")
        if not self.dry_run:
            free.parent.mkdir(parents=True, exist_ok=True)
            source.rename(free)
            self.operations.append(Moved(str(source), str(free)))


@contextmanager
def changing(home: Path, label: str | None, dry_run: bool = False) -> Iterator[Changes]:
    """Changes that `undo` lists under `label`. With no label they are final."""
    with Changes(home, dry_run).locked(), journalled(home, label, dry_run) as changes:
        yield changes


@contextmanager
def journalled(home: Path, label: str | None, dry_run: bool) -> Iterator[Changes]:
    """As `changing`, for a caller that takes the lock only while it writes."""
    changes = Changes(home, dry_run)
    try:
        yield changes
    finally:
        if label and changes.operations:
            with locked(home):
                Journal(home).add(label, changes.operations)


@contextmanager
def locked(home: Path) -> Iterator[None]:
    """One writer at a time among our processes and threads. A thread may take it again."""
    path = Path(state_folder(home)).resolve() / "write.lock"
    try:
        with FileLock(path, timeout=LOCK_WAIT_SECONDS, is_singleton=True):
            yield
    except Timeout:
        raise AutomemoryError(f"{path}: another automemory process is still writing. Try again later.") from None
