"""The entries of one scope, changed in memory and then saved together."""

from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from automemory.errors import AutomemoryError
from automemory.grouping import grouped
from automemory.home import files
from automemory.home.folders import Folder
from automemory.markdown import edits
from automemory.markdown.entries import Entry, parse_entries
from automemory.markdown.pins import PINNED
from automemory.markdown.seal import is_sealed, sealed
from automemory.paths import bundled
from automemory.records import Kind, Status
from automemory.state.changes import Changes
from automemory.text.dates import parse_time


@dataclass(eq=False)
class Draft:
    """An entry as it will be saved."""

    id: str
    kind: str
    summary: str
    path: Path
    entry: Entry | None = None  # as it was read, unless it is new
    fields: dict[str, str] = field(default_factory=dict)  # to be set
    sections: dict[str, str] = field(default_factory=dict)  # to be set
    destination: Path | None = None  # the file that it moves to
    removed: bool = False
    is_untouched: bool = False  # Capture made it of a tool's failure, and nobody else has edited it.

    def get(self, name: str) -> str:
        """A field's value, or "". The status, priority and count are in our words, however the file spells them."""
        if name in self.fields or self.entry is None:
            return self.fields.get(name, "")
        if name == "status":
            return self.entry.status or ""
        if name == "priority":
            return self.entry.priority or ""
        if name == "count":
            return str(self.entry.occurrences or "")
        return self.entry.fields.get(name, "")

    def supersede(self, older: "Draft") -> None:
        """Mark an entry as replaced by this one, which takes over its pin unless it has a mark of its own."""
        older.fields |= {"status": Status.SUPERSEDED.value, "successor": self.id}
        if older.get("pinned") == PINNED and not self.get("pinned"):
            self.fields["pinned"] = PINNED

    def section(self, name: str) -> str:
        """A section's text, or ""."""
        if self.sections.get(name) or self.entry is None:
            return self.sections.get(name, "")
        return self.entry.sections.get(name, "")

    @property
    def last_seen(self) -> datetime | None:
        """When it last happened, or else when it was logged."""
        stated = parse_time(self.get("last_seen") or self.get("logged"))
        if stated or self.entry is None:
            return stated
        return self.entry.time


_DraftsByFile = dict[Path, dict[str, Draft]]  # the inner keys are the drafts' ids


class ScopeEntries:
    """A draft of each entry in a scope's folders. New entries go to the first folder."""

    def __init__(self, folders: list[Folder], language: str, only: Container[str] | None = None) -> None:
        """Read the entries, of all files or `only` of those paths. A file's error is kept in `unreadable`."""
        self.folder = folders[0]
        self.drafts: list[Draft] = []
        self.unreadable: list[Exception] = []
        self._language = language
        self._usual_kinds: dict[Path, str] = {}
        for folder in folders:
            for path in folder.entry_files():
                self._usual_kinds[path] = folder.entry_kind(str(path)) or ""
        for path in self._usual_kinds:
            if only is None or str(path) in only:
                with _collecting(self.unreadable):
                    self._load(path)

    def add(self, entry_id: str, kind: str, fields: dict[str, str], sections: dict[str, str]) -> Draft:
        """Draft a new entry. It needs the section "Summary"."""
        draft = Draft(
            id=entry_id,
            kind=kind,
            summary=sections["Summary"],
            path=self.folder.entry_file(kind),
            fields=fields,
            sections=sections,
        )
        self.drafts.append(draft)
        return draft

    def save(self, changes: Changes) -> None:
        """Write what has changed. One file that cannot be written does not keep entries from the others.

        New entries come first, so a crash cannot leave an entry superseded by one that is missing. Additions come
        before removals, so a crash can leave a moved entry twice but never lose it.
        """
        stored = [draft for draft in self.drafts if draft.entry]
        new = grouped((draft for draft in self.drafts if draft.entry is None), lambda draft: draft.path)
        changed = _by_file([draft for draft in stored if draft.fields or draft.sections])
        leaving = _by_file([draft for draft in stored if draft.removed or draft.destination])
        failures: list[Exception] = []
        for path in dict.fromkeys([*new, *changed]):
            with _collecting(failures):
                self._write(changes, path, list(map(_rendered, new.get(path, []))), changed.get(path, {}))
        for path, texts in self._arrivals(leaving).items():
            with _collecting(failures):
                self._write(changes, path, texts, edited={})
        if failures:
            raise failures[0]
        for path, drafts in leaving.items():
            changes.rewrite(path, partial(self._without, path, set(drafts)))

    def _load(self, path: Path) -> None:
        text = files.read_text(path)
        lines = files.split_lines(text)
        for entry in self._parse(path, text):
            draft = Draft(id=entry.id, kind=entry.kind, summary=entry.summary, path=path, entry=entry)
            draft.is_untouched = _is_untouched(lines, entry)
            self.drafts.append(draft)

    def _write(self, changes: Changes, path: Path, added: list[str], edited: dict[str, Draft]) -> None:
        """Add these texts to a file and edit these entries in it, all or nothing."""
        edit = partial(self._with_edits, path, edited)
        if added and edited:
            changes.rewrite_and_append(path, edit, "\n".join(added))
        elif added:
            changes.append(path, "\n".join(added), template(self._language, path.name))
        else:
            changes.rewrite(path, edit)

    def _arrivals(self, leaving: _DraftsByFile) -> dict[Path, list[str]]:
        """The texts of the entries that move to each file."""
        arrivals: defaultdict[Path, list[str]] = defaultdict(list)
        for path, drafts in leaving.items():
            for destination, text in self._copies(path, drafts):
                arrivals[destination].append(text)
        return arrivals

    def _copies(self, path: Path, drafts: dict[str, Draft]) -> Iterator[tuple[Path, str]]:
        """The destination and text of each entry that moves, unless an interrupted move has already copied it."""
        destinations = {draft.id: draft.destination for draft in drafts.values() if draft.destination}
        if not destinations:
            return
        text = files.read_text(path)
        lines = files.split_lines(text)
        contents = {target: files.read_text(target).replace("\r\n", "\n") for target in set(destinations.values())}
        for entry in self._parse(path, text):
            if entry.id not in destinations:
                continue
            destination = destinations[entry.id]
            copy = edits.raw_text(lines, entry)
            if copy not in contents[destination]:
                yield destination, copy

    def _parse(self, path: Path, text: str) -> list[Entry]:
        return parse_entries(text, self.folder.scope, self._usual_kinds[path])

    def _with_edits(self, path: Path, drafts: dict[str, Draft], text: str) -> str:
        """The text is parsed again, because another program may have changed the file since we read it."""
        lines = files.split_lines(text)
        replacements = []
        for entry in self._parse(path, text):
            if draft := drafts.get(entry.id):
                replacements.append((entry, _edited(lines, entry, draft)))
        return edits.replace_entries(text, replacements)

    def _without(self, path: Path, ids: set[str], text: str) -> str:
        removed = [entry for entry in self._parse(path, text) if entry.id in ids]
        return edits.replace_entries(text, [(entry, []) for entry in removed])


def template(language: str, name: str) -> str:
    """How a new file of this name starts."""
    path = Path(bundled("templates", language, name))
    if not path.exists():
        return ""
    return path.read_text(encoding="utf-8") + "\n"


def _rendered(draft: Draft) -> str:
    """The text of a new entry. A tool's failure is sealed, because it may expire only if nobody edits it."""
    text = edits.render(draft.id, draft.kind, draft.fields, draft.sections)
    if draft.kind == Kind.ERROR and draft.get("source").startswith("tool "):
        return "".join(sealed(files.split_lines(text)))
    return text


def _edited(file_lines: list[str], entry: Entry, draft: Draft) -> list[str]:
    """An entry's new lines. Its seal is renewed only for capture, whose every edit adds the key of an event."""
    lines = edits.edited(file_lines, entry, draft.fields, draft.sections)
    if "keys" in draft.fields and _is_untouched(file_lines, entry):
        return sealed(lines)
    return lines


def _is_untouched(file_lines: list[str], entry: Entry) -> bool:
    return "seal" in entry.fields and is_sealed(file_lines[entry.span.start : entry.span.end])


def _by_file(drafts: list[Draft]) -> _DraftsByFile:
    by_file: _DraftsByFile = {}
    for draft in drafts:
        by_file.setdefault(draft.path, {})[draft.id] = draft
    return by_file


@contextmanager
def _collecting(failures: list[Exception]) -> Iterator[None]:
    """Add a file's error to `failures`, and go on."""
    try:
        yield
    except (OSError, AutomemoryError) as error:
        failures.append(error)
