"""Where suggestions are kept: outside the workspaces, in a file for each scope, in the format of entries."""

import re
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

from automemory.errors import UsageError
from automemory.home import files
from automemory.home.folders import Folder
from automemory.records import Kind
from automemory.scopes import Scope
from automemory.text.dates import parse_time

_SUGGESTED_AT = re.compile(rb"Suggested-At[*: ]+([^\r\n]+)")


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

    def entry_files(self) -> list[Path]:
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
