"""The layout of a scope's folder: which files it has, and where each kind of entry goes."""

import os
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

DIGESTS = "weekly-digests.md"
BASE_ENTRIES = "automemory-entries.md"
# Entry files by lower-case name, with the kind of an entry that does not say.
_ENTRY_FILES = {
    "errors.md": "error",
    "common-errors.md": "error",
    "learnings.md": "learning",
    "best-practices.md": "practice",
    "facts.md": "fact",
    BASE_ENTRIES: "fact",
}
_DOCUMENTS = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".pdf", ".docx")
CODE = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".go")
# The host's dreaming folder only repeats our logs; the others are dependencies.
_SKIPPED_FOLDERS = ("dreaming", "node_modules", "__pycache__", "site-packages")


class Folder(NamedTuple):
    scope: str
    root: Path

    @property
    def is_base(self) -> bool:
        return self.scope.startswith("kb:")

    @property
    def memory(self) -> Path:
        return self.root / "memory"

    @property
    def error_archive(self) -> Path:
        return self.root / ("archive/common-errors.md" if self.scope == "global" else ".learnings/archive/ERRORS.md")

    @property
    def onboarding(self) -> bool:
        """Creating `memory/` or MEMORY.md now would make the host skip its first-run conversation."""
        has_memory = self.memory.exists() or (self.root / "MEMORY.md").exists()
        return (self.root / "BOOTSTRAP.md").exists() and not has_memory

    def entry_file(self, kind: str) -> Path:
        if self.is_base:
            return self.root / BASE_ENTRIES
        if self.scope == "global":
            names = {"error": "common-errors.md", "practice": "best-practices.md", "fact": "facts.md"}
            return self.root / names.get(kind, "learnings.md")
        if kind == "fact":
            return self.root / (".learnings" if self.onboarding else "memory") / "facts.md"
        return self.root / ".learnings" / ("ERRORS.md" if kind == "error" else "LEARNINGS.md")

    def log_file(self, day: date, archived: bool) -> Path:
        return (self.memory / "archive" if archived else self.memory) / f"{day.isoformat()}.md"

    def files(self) -> Iterator[str]:
        """Every file that is searched. Strings, because a recall lists them all and `Path` is slow."""
        root = str(self.root)
        if self.is_base or self.scope == "global":
            yield from _walk(root, _DOCUMENTS + CODE if self.is_base else (".md",))
            return
        yield from (path for path in _walk(root, (".md",), deep=False) if path.lower().endswith("/memory.md"))
        yield from _walk(f"{root}/memory", (".md",))
        yield from _walk(f"{root}/.learnings", (".md",), deep=False)
        yield from _walk(f"{root}/.learnings/archive", (".md",))

    def entry_files(self) -> list[Path]:
        return [Path(path) for path in sorted(self.files()) if self.entry_kind(path)]

    def entry_kind(self, path: str) -> str | None:
        """The usual kind of this file's entries, or None if it holds other Markdown."""
        name = os.path.basename(path).lower()
        if self.is_base:
            return "fact" if name == BASE_ENTRIES else None
        if "/.learnings/archive/" in path and not name.startswith("learn"):
            return "error"
        return _ENTRY_FILES.get(name)

    def is_archived(self, path: str) -> bool:
        return not self.is_base and "/archive/" in path[len(str(self.root)) :]

    def logs(self, archived: bool = True) -> list[tuple[date, Path]]:
        """The dated logs, oldest first."""
        places = [str(self.memory), f"{self.memory}/archive"][: 1 + archived]
        paths = [path for place in places for path in _walk(place, (".md",), deep=False)]
        return sorted((day, Path(path)) for path in paths if (day := log_day(path)))


def log_day(path: str) -> date | None:
    """The date that a log's name starts with. `report-2026-04-05.md` is a note, and has none."""
    match = re.match(r"(\d{4})[-_.](\d\d?)[-_.](\d\d?)(?!\d)", os.path.basename(path))
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None


def _walk(folder: str, endings: tuple[str, ...], deep: bool = True) -> Iterator[str]:
    try:
        children = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return
    for child in children:
        if child.name.startswith((".", "~$")):
            continue
        if child.name.lower().endswith(endings) and child.is_file():
            yield child.path
        elif deep and child.name not in _SKIPPED_FOLDERS and child.is_dir(follow_symlinks=False):
            yield from _walk(child.path, endings)
