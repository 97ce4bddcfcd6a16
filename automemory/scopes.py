"""A scope says whose memory something is. It is stored and shown as text: `global`, or `KIND:NAME`."""

import re
from enum import StrEnum
from typing import NamedTuple

from automemory.errors import UsageError

GLOBAL = "global"
MAX_ID_CHARS = 64
MAX_SCOPE_NAME_BYTES = 200
_SHOWN_CHARS = 80


class ScopeKind(StrEnum):
    """The part of a scope before its colon."""

    GLOBAL = "global"
    AGENT = "agent"
    PROJECT = "project"
    USER = "user"
    CUSTOM = "custom"
    SESSION = "session"
    BASE = "kb"
    TEAM = "team"  # only on hits from a team's server; nothing is stored under it
    SOURCE = "source"  # likewise, on hits from mem0 or MemOS

    def named(self, name: str) -> str:
        """The text of the scope of this kind that has this name."""
        return str(Scope(self, name))

    def includes(self, scope: str) -> bool:
        """Whether a scope is of this kind."""
        return scope.partition(":")[0] == self


# These scopes follow a caller, and each has a folder of its own under `scopes/`.
FOLDER_KINDS = (ScopeKind.PROJECT, ScopeKind.USER, ScopeKind.CUSTOM, ScopeKind.SESSION)
_KINDS_WITH_IDS = (ScopeKind.AGENT, ScopeKind.BASE)


class Scope(NamedTuple):
    """A scope, taken apart."""

    kind: ScopeKind
    name: str = ""

    @classmethod
    def parse(cls, text: str) -> "Scope":
        """Read a scope that may be stored. Raises UsageError for any other text."""
        if text == GLOBAL:
            return cls(ScopeKind.GLOBAL)
        kind, _, name = text.partition(":")
        if kind in _KINDS_WITH_IDS and is_id(name):
            return cls(ScopeKind(kind), name)
        if kind in FOLDER_KINDS and _fits_a_folder(name):
            return cls(ScopeKind(kind), name)
        forms = ", ".join(f"{known}:ID" for known in (ScopeKind.AGENT, *FOLDER_KINDS, ScopeKind.BASE))
        raise UsageError(f"not a valid scope: {text[:_SHOWN_CHARS]!r}. Use global, {forms}.")

    @property
    def folder_name(self) -> str:
        """The name, with whatever would leave a folder or hide it written as a percent escape."""
        return _escape_for_folder(self.name)

    def __str__(self) -> str:
        if self.kind == ScopeKind.GLOBAL:
            return GLOBAL
        return f"{self.kind}:{self.name}"


def is_id(name: str) -> bool:
    """Whether a name is safe as an agent's, a team's or a base's folder."""
    if not 0 < len(name) <= MAX_ID_CHARS:
        return False
    return name[0].isalnum() and all(letter.isalnum() or letter in "._-" for letter in name)


def _fits_a_folder(name: str) -> bool:
    if not (name and name.isprintable()):
        return False
    return len(_escape_for_folder(name).encode()) <= MAX_SCOPE_NAME_BYTES


def _escape_for_folder(name: str) -> str:
    return re.sub(r"^\.|[/\\%]", lambda match: f"%{ord(match[0]):02X}", name)
