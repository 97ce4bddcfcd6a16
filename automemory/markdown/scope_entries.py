"""The entries of one scope, changed in memory and then saved together."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.home.folders import Folder
from automemory.markdown import edits
from automemory.markdown.entries import Entry, parse_entries
from automemory.paths import bundled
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
    sections: dict[str, str] = field(default_factory=dict)
    destination: Path | None = None
    removed: bool = False

    def get(self, name: str) -> str:
        if name in self.fields or self.entry is None:
            return self.fields.get(name, "")
        understood = {"status": self.entry.status, "priority": self.entry.priority, "count": self.entry.occurrences}
        return str(understood[name] or "") if name in understood else self.entry.fields.get(name, "")

    def section(self, name: str) -> str:
        return self.sections.get(name) or (self.entry.sections.get(name, "") if self.entry else "")

    @property
    def last_seen(self) -> datetime | None:
        return parse_time(self.get("last_seen") or self.get("logged")) or (self.entry.time if self.entry else None)


class ScopeEntries:
    def __init__(self, folders: list[Folder], language: str) -> None:
        self.folder = folders[0]
        self._language = language
        self._usual_kinds = {
            path: folder.entry_kind(str(path)) or "" for folder in folders for path in folder.entry_files()
        }
        self.drafts: list[Draft] = []
        self.unreadable: list[Exception] = []
        for path in self._usual_kinds:
            try:
                entries = self._parse(path, files.read_text(path))
            except (OSError, AutomemoryError) as error:
                self.unreadable.append(error)
                continue
            self.drafts += [Draft(entry.id, entry.kind, entry.summary, path, entry) for entry in entries]

    def add(self, entry_id: str, kind: str, fields: dict[str, str], sections: dict[str, str]) -> Draft:
        draft = Draft(entry_id, kind, sections["Summary"], self.folder.entry_file(kind), None, fields, sections)
        self.drafts.append(draft)
        return draft

    def save(self, changes: Changes) -> None:
        """Additions come before removals, so a crash can leave a moved entry twice but never lose it."""
        added: defaultdict[Path, list[str]] = defaultdict(list)
        changed: defaultdict[Path, dict[str, Draft]] = defaultdict(dict)
        leaving: defaultdict[Path, dict[str, Path | None]] = defaultdict(dict)
        for draft in self.drafts:
            if draft.entry is None:
                added[draft.path].append(edits.render(draft.id, draft.kind, draft.fields, draft.sections))
            elif draft.fields or draft.sections:
                changed[draft.path][draft.id] = draft
            if draft.entry and (draft.removed or draft.destination):
                leaving[draft.path][draft.id] = draft.destination
        failures: list[Exception] = []
        for path, drafts in changed.items():
            _attempt(failures, partial(changes.rewrite, path, partial(self._edited, path, drafts)))
        for path, destinations in leaving.items():
            for target, raw in self._moving(path, destinations):
                added[target].append(raw)
        for path, texts in added.items():
            _attempt(failures, partial(changes.append, path, "\n".join(texts), template(self._language, path.name)))
        if failures:
            raise failures[0]
        for path, destinations in leaving.items():
            changes.rewrite(path, partial(self._without, path, set(destinations)))

    def _moving(self, path: Path, destinations: dict[str, Path | None]) -> Iterator[tuple[Path, str]]:
        """The entries to copy, except those that an interrupted move has already copied."""
        text = files.read_text(path)
        lines = files.split_lines(text)
        there = {
            target: files.read_text(target).replace("\r\n", "\n") for target in set(destinations.values()) if target
        }
        for entry in self._parse(path, text):
            if (target := destinations.get(entry.id)) and (raw := edits.raw_text(lines, entry)) not in there[target]:
                yield target, raw

    def _parse(self, path: Path, text: str) -> list[Entry]:
        return parse_entries(text, self.folder.scope, self._usual_kinds[path])

    def _edited(self, path: Path, drafts: dict[str, Draft], text: str) -> str:
        lines = files.split_lines(text)
        found = [(entry, drafts[entry.id]) for entry in self._parse(path, text) if entry.id in drafts]
        return edits.replace_entries(
            text, [(entry, edits.edited(lines, entry, d.fields, d.sections)) for entry, d in found]
        )

    def _without(self, path: Path, ids: set[str], text: str) -> str:
        return edits.replace_entries(text, [(entry, []) for entry in self._parse(path, text) if entry.id in ids])


def _attempt(failures: list[Exception], write: Callable[[], None]) -> None:
    """One file that cannot be written does not keep entries from the others."""
    try:
        write()
    except (OSError, AutomemoryError) as error:
        failures.append(error)


def template(language: str, name: str) -> str:
    """How a new file of this name starts."""
    path = Path(bundled("templates", language, name))
    return path.read_text(encoding="utf-8") + "\n" if path.exists() else ""
