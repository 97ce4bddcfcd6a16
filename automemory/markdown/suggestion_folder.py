"""Where suggestions are kept: outside the workspaces, in a file for each scope, in the format of entries."""

import os
import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from automemory.errors import UsageError
from automemory.home import files
from automemory.home.folders import Folder
from automemory.home.walk import Skipped
from automemory.records import Kind
from automemory.scopes import Scope
from automemory.text.dates import parse_time

_SUGGESTED_AT = re.compile(rb"Suggested-At[*: ]+([^\r\n]+)")

_SCORE_AND_KEYS = r"(?m)^- Suggestion-Score: ([01]\.\d+)\n(?:- .*\n){0,8}?- Keys: (.*)"
_CACHED_SCANS = 8


class SuggestionFolder(Folder):
    """The folder of all suggestions, as one scope sees it. Nothing in it is indexed."""

    @classmethod
    def of(cls, home: Path, scope: str) -> "SuggestionFolder":
        """The folder for one scope of a home."""
        return cls(scope, suggestions_root(home))

    @property
    def path(self) -> Path:
        """The scope's file, which need not exist."""
        scope = Scope.parse(self.scope)
        if not scope.name:
            return self.root / f"{scope.kind}.md"
        return self.root / f"{scope.kind}-{scope.folder_name}.md"

    def count_and_oldest(self) -> tuple[int, datetime | None]:
        """How many suggestions have a date, and the earliest. This is far quicker than parsing the file."""
        stated = _SUGGESTED_AT.findall(files.read_bytes(self.path))
        times = [parse_time(text.decode(errors="replace")) for text in set(stated)]
        return len(stated), min(filter(None, times), default=None)

    def entry_file(self, kind: str) -> Path:
        """The scope's file takes every kind."""
        return self.path

    def entry_files(self, skipped: Skipped | None = None) -> list[Path]:
        """The scope's file."""
        return [self.path]

    def entry_kind(self, path: str) -> str | None:
        """A suggestion that does not state its kind is a fact."""
        return Kind.FACT.value


def suggestions_root(home: Path) -> Path:
    """The folder that holds a home's suggestions."""
    return home / "automemory" / "suggestions"


def scopes_with_suggestions(home: Path) -> list[str]:
    """The scopes that have a file of suggestions."""
    scopes = []
    for path in sorted(suggestions_root(home).glob("*.md")):
        scope = unquote(path.stem.replace("-", ":", 1))
        try:
            Scope.parse(scope)
        except UsageError:
            continue  # The file is not ours.
        scopes.append(scope)
    return scopes


def suggested_messages(home: Path, scopes: list[str]) -> Mapping[str, float]:
    """The score of each suggestion in these scopes, highest first, by the keys of the messages that said it.

    Recall asks on every turn, so this only scans for two fields, and a server only when a file has changed. `review`
    reports a file that cannot be read.
    """
    stamps = set()
    with suppress(OSError):
        for file in os.scandir(suggestions_root(home)):
            with suppress(OSError):
                status = file.stat()
                stamps.add((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return _scan_scores(home, frozenset(scopes), frozenset(stamps))


@lru_cache(maxsize=_CACHED_SCANS)
def _scan_scores(home: Path, scopes: frozenset[str], _stamps: Hashable) -> Mapping[str, float]:
    scores: dict[str, float] = {}
    for scope in sorted(scopes):
        with suppress(OSError):
            text = SuggestionFolder.of(home, scope).path.read_text("utf-8", "replace")
            for score, keys in re.findall(_SCORE_AND_KEYS, text):
                scores |= dict.fromkeys(keys.split(), float(score))
    return dict(sorted(scores.items(), key=lambda item: -item[1]))
