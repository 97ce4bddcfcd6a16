"""Merges the files of an export of ours with the files that a home already has."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from automemory.errors import UsageError
from automemory.grouping import grouped
from automemory.home.folders import MESSAGES, Folder, log_day
from automemory.home.home import Home
from automemory.index.documents.passages import passages
from automemory.index.indexes import Indexes
from automemory.markdown import edits, logs
from automemory.markdown.entries import bare_lines, parse_entries
from automemory.markdown.episodes import episodes_in
from automemory.markdown.moving_out import separate
from automemory.markdown.scope_entries import template
from automemory.records import ENTRY_KINDS, EPISODE_ID_PREFIX, KINDS, Kind, Passage, Record
from automemory.scopes import GLOBAL
from automemory.state.changes import Changes
from automemory.text.plain import short_hash
from automemory.text.redaction import redact_file
from automemory.upkeep.transfer.snapshot import ExportedFile

# The only places in a workspace that an import may write to. Any other file could instruct the agent.
_MEMORY_FILE = re.compile(
    r"""
    memory\.md
    | memory/.+\.md
    | (?-i:messages)/.+\.md
    | \.learnings/[^/]+\.md
    | \.learnings/archive/.+\.md
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SHOWN_CHARS = 200
_COMPARED_TITLE_CHARS = 20


class Merged(NamedTuple):
    """How many of a file's records were added, and how many were there already."""

    added: int
    known: int


class FileMerger:
    """Adds the records of exported files to a home, except those whose ids it already has."""

    def __init__(self, home: Home, indexes: Indexes, language: str, changes: Changes, forgotten: set[str]) -> None:
        """`language` chooses the template of a new file. What came from the `forgotten` keys is left out."""
        self._forgotten = forgotten
        self._home = home
        self._indexes = indexes
        self._language = language
        self._changes = changes
        self._ids_by_scope: dict[str, set[str]] = {}

    def merge(self, file: ExportedFile, in_daily_log: bool) -> Merged:
        """Add a file's new records. A daily log's messages get a file of their own, unless they stay `in_daily_log`."""
        parts = [file] if in_daily_log else _with_messages_apart(file, self._home.folders(file.scope)[0])
        merged = [self._merge(part) for part in parts]
        return Merged(added=sum(part.added for part in merged), known=sum(part.known for part in merged))

    def _merge(self, file: ExportedFile) -> Merged:
        """Copy a file whole if it and all its records are new. Otherwise append only the new records."""
        folder = self._home.folders(file.scope)[0]
        path = _target(folder, file.path)
        text = redact_file(file.text)
        known_ids = self._known_ids(file.scope)
        found = passages(folder, path, text.encode())
        new = [passage for passage in found if passage.record.id not in known_ids and not self._is_forgotten(passage)]
        if len(new) == len(found) and not path.exists():
            addition = text
            header = ""
        else:
            new = [passage for passage in new if not _is_digest(passage)]
            addition = "\n".join(_texts_of(new, folder, path, text))
            header = template(self._language, path.name)
        if addition:
            self._changes.append(path, addition, header)
        known_ids.update(passage.record.id for passage in new)
        return Merged(added=len(new), known=len(found) - len(new))

    def _is_forgotten(self, passage: Passage) -> bool:
        return not self._forgotten.isdisjoint([*passage.keys[:1], short_hash(passage.record.id)])

    def _known_ids(self, scope: str) -> set[str]:
        if scope not in self._ids_by_scope:
            rows = self._indexes.keywords([scope]).listed([scope], KINDS)
            self._ids_by_scope[scope] = {row.id for row in rows}
        return self._ids_by_scope[scope]


def _is_digest(passage: Passage) -> bool:
    """Digests are written from the logs. An episode may have been edited, and so is carried over."""
    return passage.origin == "digest" and not passage.record.id.startswith(EPISODE_ID_PREFIX)


def _with_messages_apart(file: ExportedFile, folder: Folder) -> list[ExportedFile]:
    """A daily log as a file of its messages and, if it holds more than those, a file of the rest."""
    day = log_day(file.path)
    if not (day and folder.messages and file.path.startswith("memory/") and _is_memory_file(folder, file.path)):
        return [file]
    separated = separate(file.text, day)
    if not separated.messages:
        return [file]
    path = folder.message_file(day, folder.is_archived(file.path))
    messages = file._replace(path=folder.name_of(str(path)), text=logs.title(day) + separated.blocks)
    if separated.rest.strip() in ("", logs.title(day).strip()):
        return [messages]
    return [messages, file._replace(text=separated.rest)]


def _target(folder: Folder, name: str) -> Path:
    """Where an exported file goes. Raises UsageError if it may not be written there."""
    if not _is_memory_file(folder, name):
        raise UsageError(f"{name[:_SHOWN_CHARS]!r} is not a memory file of {folder.scope}.")
    if folder.messages and name.startswith(f"{MESSAGES}/"):
        return folder.messages / name.removeprefix(f"{MESSAGES}/").lstrip("/")
    if folder.onboarding and not name.startswith(".learnings/"):
        raise UsageError(f"{folder.root} still has BOOTSTRAP.md. Import again when onboarding is over.")
    return folder.root / name


def _is_memory_file(folder: Folder, name: str) -> bool:
    leaves_the_folder = name.startswith("/") or ".." in PurePosixPath(name).parts
    if folder.is_base or leaves_the_folder or not name.isprintable():
        return False
    if folder.scope == GLOBAL:
        return name.endswith(".md")
    return _MEMORY_FILE.fullmatch(name) is not None


def _texts_of(wanted: list[Passage], folder: Folder, path: Path, text: str) -> Iterator[str]:
    """The Markdown of these records of a file, in blocks that can be appended to another file."""
    lines = bare_lines(text)
    kind_by_line = {passage.record.line - 1: passage.record.kind for passage in wanted}  # line numbers from 0
    if usual_kind := folder.entry_kind(str(path)):
        for entry in parse_entries(text, folder.scope, usual_kind):
            if kind_by_line.get(entry.span.start) in ENTRY_KINDS:
                yield edits.raw_text(lines, entry)
    if day := log_day(str(path)):
        messages = [message for message in logs.parse_log(lines, day) if message.number in kind_by_line]
        yield from _log_blocks(messages, lines)
        for episode in episodes_in(text):
            if kind_by_line.pop(episode.start, None):
                yield "\n".join(lines[episode.start : episode.end]) + "\n"
    records = [passage.record for passage in passages(folder, path, text.encode())]
    notes = [record for record in records if record.kind == Kind.NOTE]
    yield from _note_blocks([note for note in notes if kind_by_line.get(note.line - 1) == Kind.NOTE])


def _log_blocks(messages: list[logs.LogLine], lines: list[str]) -> Iterator[str]:
    for session, block in grouped(messages, lambda message: message.session).items():
        if session is None:  # Auto Memory's lines name no conversation, and are copied as they are.
            yield "".join(f"{lines[message.number]}\n\n" for message in block)
        else:
            yield logs.render_block(block)


def _note_blocks(notes: list[Record]) -> Iterator[str]:
    for headings, group in grouped(notes, _headings_of).items():
        paragraphs = [note.text for note in group]
        if headings:
            innermost = headings.rpartition(" > ")[2]
            paragraphs.insert(0, f"## {innermost}")
        yield "\n\n".join(paragraphs) + "\n"


def _headings_of(note: Record) -> str:
    """A note's title is the headings above it, or else the start of its own text."""
    if note.text.startswith(note.title[:_COMPARED_TITLE_CHARS]):
        return ""
    return note.title
