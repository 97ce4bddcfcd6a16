"""The statements that are not to be suggested again. Only their hashes are stored."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from automemory.home import files
from automemory.markdown.suggestion_folder import suggestions_root
from automemory.records import Finding
from automemory.state.changes import Changes
from automemory.text.plain import short_hash
from automemory.text.similar import signature
from automemory.versions import refuse_newer_marks

_VERSION = 1
_BEFORE_VERSION = "# automemory dismissals, version "
_HEADER = f"{_BEFORE_VERSION}{_VERSION}\n"
_HASH = r"\b[0-9a-f]{12}\b"


class Dismissals:
    """A home's list of dismissed statements. It is changed like Markdown, so that `undo` reaches it."""

    def __init__(self, home: Path) -> None:
        self._path = suggestions_root(home) / "dismissed.keys"
        self._unsaved: list[str] = []

    @cached_property
    def hashes(self) -> set[str]:
        """The hash of each dismissed statement, with those not yet saved."""
        text = files.read_bytes(self._path).decode("latin-1")  # which decodes any bytes, so damage cannot stop a run
        refuse_newer_marks(self._path, text, _BEFORE_VERSION, _VERSION)
        return set(re.findall(_HASH, text))

    def has(self, finding: Finding) -> bool:
        """Whether the finding says what a dismissed one said."""
        return bool(self.hashes) and _hash_of(finding) in self.hashes

    def add(self, finding: Finding) -> None:
        """Dismiss what a finding says. That is only in memory until `save`."""
        self.add_hashes([_hash_of(finding)])

    def add_hashes(self, hashes: Iterable[str]) -> None:
        """Take over the dismissals of another home."""
        new = sorted(set(hashes) - self.hashes)
        self.hashes.update(new)
        self._unsaved += new

    def save(self, changes: Changes) -> None:
        """Append the added hashes to the file."""
        if self._unsaved:
            changes.append(self._path, "\n".join(self._unsaved) + "\n", _HEADER, tight=True)
            self._unsaved = []


def _hash_of(finding: Finding) -> str:
    """The same for a statement with other punctuation or filler, and for a failure with other numbers or paths."""
    return short_hash(signature(finding.kind, finding.text))
