"""The layout of a scope's folder: which files it has, and where each kind of entry goes."""

import os
import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from automemory.home.note_folders import files_among_notes
from automemory.home.walk import Skipped, children_of, is_file, walk
from automemory.records import Kind
from automemory.scopes import GLOBAL, ScopeKind

DIGESTS = "weekly-digests.md"
USER_FILE = "USER.md"
BASE_ENTRIES = "automemory-entries.md"
MESSAGES = "messages"  # the folder in our data folder that holds the messages of every scope
ARCHIVE = "archive"
CODE = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".go")
_MARKDOWN = (".md",)
_DAY_ENDINGS = tuple(f"{digit}.md" for digit in range(10))
_DOCUMENTS = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".pdf", ".docx")

# Entry files by lower-case name, with the kind of an entry that does not say.
_ENTRY_FILES = {
    "errors.md": Kind.ERROR.value,
    "common-errors.md": Kind.ERROR.value,
    "learnings.md": Kind.LEARNING.value,
    "best-practices.md": Kind.PRACTICE.value,
    "facts.md": Kind.FACT.value,
    BASE_ENTRIES: Kind.FACT.value,
}
# Where the global scope keeps each kind. The other kinds go to learnings.md.
_GLOBAL_FILES: dict[str, str] = {
    Kind.ERROR: "common-errors.md",
    Kind.PRACTICE: "best-practices.md",
    Kind.FACT: "facts.md",
}
_CACHED_NAMES = 16_384  # The service asks about the same files on every run.
DATE_IN_NAME = r"(\d{4})[-_.](\d\d?)[-_.](\d\d?)(?!\d)"


class Folder(NamedTuple):
    """A folder that holds the files of one scope. Its messages lie apart, where no host reads them."""

    scope: str
    root: Path
    messages: Path | None = None  # only the folder that a scope writes to has one
    note_folders: tuple[Path, ...] = ()  # those that the setting `notes.folders` names

    @property
    def is_base(self) -> bool:
        """Whether it is a knowledge base, whose layout is the user's own."""
        return ScopeKind.BASE.includes(self.scope)

    @property
    def memory(self) -> Path:
        """The folder of the daily logs, the facts and the user's notes."""
        return self.root / "memory"

    @property
    def error_archive(self) -> Path:
        """The file that resolved and expired errors move to."""
        if self.scope == GLOBAL:
            return self.root / "archive" / "common-errors.md"
        return self.root / ".learnings" / "archive" / "ERRORS.md"

    @property
    def log_archives(self) -> list[str]:
        """The folders that old daily logs and messages move to. Most files of an old home are in these."""
        if self.messages is None:
            return []
        return [f"{self.memory}/{ARCHIVE}", f"{self.messages}/{ARCHIVE}"]

    @property
    def onboarding(self) -> bool:
        """Whether creating `memory/` or MEMORY.md would make the host skip its first-run conversation."""
        has_memory = self.memory.exists() or (self.root / "MEMORY.md").exists()
        return (self.root / "BOOTSTRAP.md").exists() and not has_memory

    def entry_file(self, kind: str) -> Path:
        """The file that takes a new entry of this kind."""
        if self.is_base:
            return self.root / BASE_ENTRIES
        if self.scope == GLOBAL:
            return self.root / _GLOBAL_FILES.get(kind, "learnings.md")
        learnings = self.root / ".learnings"
        if kind == Kind.FACT:
            folder = learnings if self.onboarding else self.memory
            return folder / "facts.md"
        if kind == Kind.ERROR:
            return learnings / "ERRORS.md"
        return learnings / "LEARNINGS.md"

    def log_file(self, day: date, archived: bool) -> Path:
        """The daily log of this day."""
        return _dated_file(self.memory, day, archived)

    def log_files(self, day: date) -> list[Path]:
        """The daily logs of this day that exist, with those in the archive."""
        return _dated_files(self.memory, day)

    def message_file(self, day: date, archived: bool) -> Path:
        """The file that holds the messages of this day, unless they are kept in the daily log."""
        return _dated_file(self.messages or self.memory, day, archived)

    def message_files(self, day: date) -> list[Path]:
        """The files of this day's messages that exist, with those in the archive."""
        if self.messages is None:
            return []
        return _dated_files(self.messages, day)

    def is_message_file(self, path: str) -> bool:
        """Whether one of the scope's files lies in its folder of messages."""
        return self.messages is not None and path.startswith(f"{self.messages}/")

    def name_of(self, path: str) -> str:
        """What one of the files is called within its scope: `memory/facts.md`, or `messages/2026-04-05.md`."""
        if self.is_message_file(path):
            return MESSAGES + path.removeprefix(str(self.messages))
        return path.removeprefix(f"{self.root}/")

    def files(self, with_messages: bool = True, skipped: Skipped | None = None) -> Iterator[str]:
        """The files that we search and maintain, as strings, because a recall lists them all and `Path` is slow."""
        root = str(self.root)
        if self.is_base:
            yield from walk(root, _DOCUMENTS + CODE, skipped)
        elif self.scope == GLOBAL:
            yield from walk(root, _MARKDOWN, skipped)
        else:
            yield from _workspace_files(root, skipped)
        if self.messages and with_messages:
            yield from walk(str(self.messages), _MARKDOWN, skipped)

    def further_notes(self, skipped: Skipped | None = None) -> Iterator[str]:
        """USER.md and the notes in `note_folders`. They are searched too, but only `forget` edits them."""
        user_file = f"{self.root}/{USER_FILE}"
        if ScopeKind.AGENT.includes(self.scope) and os.path.isfile(user_file):
            yield user_file
        for folder in self.note_folders:
            if self.contains(folder):
                paths = files_among_notes(str(folder), skipped)
                yield from (path for path in paths if path.lower().endswith(_MARKDOWN))

    def contains(self, folder: Path) -> bool:
        """Whether a folder lies within this one, wherever links lead."""
        return os.path.realpath(folder).startswith(f"{os.path.realpath(self.root)}/")

    def in_note_folder(self, path: str) -> bool:
        """Whether a file lies in one of `note_folders`, where it is a note whatever its name."""
        return any(path.startswith(f"{folder}/") for folder in self.note_folders)

    def entry_files(self, skipped: Skipped | None = None) -> list[Path]:
        """The files that hold entries, archived ones too."""
        # Nearly all files are logs, and this runs on every turn, so a quick look at the name comes first.
        others = [
            path
            for path in self.files(with_messages=False, skipped=skipped or Skipped())
            if "/.learnings/" in path or not path.endswith(_DAY_ENDINGS)
        ]
        return [Path(path) for path in sorted(others) if self.entry_kind(path)]

    def entry_kind(self, path: str) -> str | None:
        """The usual kind of this file's entries, or None if it holds other Markdown."""
        name = path.rpartition("/")[2].lower()
        is_in_archive = "/.learnings/archive/" in path
        if name not in _ENTRY_FILES and not is_in_archive:  # Most files are logs, so the cheapest test comes first.
            return None
        if self.is_message_file(path) or self.in_note_folder(path):
            return None
        if self.is_base and name != BASE_ENTRIES:
            return None
        if is_in_archive and not self.is_base and not name.startswith("learn"):
            return Kind.ERROR.value
        return _ENTRY_FILES.get(name)

    def is_archived(self, path: str) -> bool:
        """Whether one of this folder's files is in an archive."""
        return f"/{ARCHIVE}/" in f"/{self.name_of(path)}" and not self.is_base

    def logs(self, archived: bool = True) -> list[tuple[date, Path]]:
        """The day and path of each daily log and message file, oldest first. `archived` includes the archives."""
        paths: list[str] = []
        for folder in filter(None, (self.memory, self.messages)):
            paths += walk(str(folder), _MARKDOWN, skipped=None, deep=False)
            if archived:
                paths += walk(f"{folder}/{ARCHIVE}", _MARKDOWN, skipped=None, deep=False)
        dated = []
        for path in paths:
            if day := log_day(path):
                dated.append((day, Path(path)))
        return sorted(dated)


@lru_cache(maxsize=_CACHED_NAMES)
def log_day(path: str) -> date | None:
    """The date that a log's name starts with. `report-2026-04-05.md` is a note, and has none."""
    match = re.match(DATE_IN_NAME, os.path.basename(path))
    if not match:
        return None
    year, month, day = map(int, match.groups())
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _dated_file(folder: Path, day: date, archived: bool) -> Path:
    name = f"{day.isoformat()}.md"
    if archived:
        return folder / ARCHIVE / name
    return folder / name


def _dated_files(folder: Path, day: date) -> list[Path]:
    name = f"{day.isoformat()}*.md"
    return sorted([*folder.glob(name), *folder.glob(f"{ARCHIVE}/{name}")])


def _workspace_files(root: str, skipped: Skipped | None) -> Iterator[str]:
    for child in children_of(root, skipped):
        if child.name.lower() == "memory.md" and is_file(child, skipped):
            yield child.path
    yield from walk(f"{root}/memory", _MARKDOWN, skipped)
    yield from walk(f"{root}/.learnings", _MARKDOWN, skipped, deep=False)
    yield from walk(f"{root}/.learnings/archive", _MARKDOWN, skipped)
