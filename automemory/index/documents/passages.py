"""Turns a file of any scope into the records that are searched."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from pathlib import Path

from automemory.home import files
from automemory.home.folders import DIGESTS, Folder, log_day
from automemory.markdown import blocks, logs
from automemory.markdown.entries import Entry, bare_lines, parse_entries
from automemory.markdown.outline import outline
from automemory.records import Passage, Record
from automemory.text.dates import iso
from automemory.text.plain import printable, short_hash, title_of
from automemory.text.secrets import redact
from automemory.text.wrappers import strip_injected

TYPE_CHECKING = False
if TYPE_CHECKING:
    from automemory.markdown.notes import Note

_IMPORTANCE = {"critical": 1.0, "high": 0.75, "low": 0.25}


def passages(folder: Folder, path: Path, data: bytes) -> list[Passage]:
    """The file's records, without secrets: a user's own notes may hold some."""
    found: dict[str, Passage] = {}
    archived = folder.is_archived(str(path))
    for passage in _split(folder, path, data):
        record = passage.record
        text = redact(printable(record.text))
        title = title_of(text) if record.title == title_of(record.text) else redact(printable(record.title))
        searched = text if passage.searched == record.text else redact(printable(passage.searched))
        record = record._replace(title=title, text=text)
        found.setdefault(record.id, passage._replace(record=record, searched=searched, archived=archived))
    return list(found.values())


def _split(folder: Folder, path: Path, data: bytes) -> Iterator[Passage]:
    kind = folder.entry_kind(str(path))
    if folder.is_base and not kind:
        from automemory.index.documents.documents import read_document

        notes = (note._replace(text=f"{note.headings}\n{note.text}".strip()) for note in read_document(path, data))
        yield from _note_passages(folder, path, notes, None, range(0))
        return
    text = files.decode(data, path)
    lines = bare_lines(text)
    day = log_day(str(path))
    taken: set[int] = set()
    if kind:
        taken = outline(lines)[1]
        for entry in parse_entries(text, folder.scope, kind):
            taken.update(range(entry.span.start, entry.span.end))
            yield _entry_passage(folder, path, entry)
    elif day:
        for line in logs.parse_log(lines, day):
            taken.add(line.number)
            if line.text:
                yield _log_passage(folder, path, line)
    rest = ["" if number in taken or logs.is_frame(line) else line for number, line in enumerate(lines)]
    if any(line.strip("- ") and not line.startswith("# ") for line in rest):
        from automemory.index.documents.documents import read_markdown

        digest = range(len(lines)) if path.name == DIGESTS else blocks.block_lines(text)
        yield from _note_passages(folder, path, read_markdown(rest), day, digest)


def _entry_passage(folder: Folder, path: Path, entry: Entry) -> Passage:
    record = Record(
        entry.id,
        entry.kind,
        folder.scope,
        entry.title,
        strip_injected(entry.text) if not entry.span.head.is_ours else entry.text,
        str(path),
        entry.span.start + 1,
        time=iso(entry.time) if entry.time else None,
        session=entry.fields.get("session"),
        priority=entry.priority,
        status=entry.status,
        count=entry.occurrences,
    )
    stated = entry.fields.get("importance", "")
    importance = (
        float(stated) if re.fullmatch(r"0(\.\d+)?|1(\.0+)?", stated) else _IMPORTANCE.get(entry.priority or "", 0.5)
    )
    origin = entry.fields.get("source", "").partition(" ")[0]
    return Passage(record, record.text, origin, tuple(entry.keys), entry.fields.get("successor"), importance)


def _log_passage(folder: Folder, path: Path, line: logs.LogLine) -> Passage:
    record = Record(
        f"log-{line.key}",
        "log",
        folder.scope,
        title_of(line.text),
        line.text,
        str(path),
        line.number + 1,
        time=line.time.isoformat(),
        session=line.session or None,
        speaker=f"{line.role} {line.sender}".strip(),
    )
    return Passage(record, line.text, line.role, (line.key,))


def _note_passages(
    folder: Folder, path: Path, notes: Iterable["Note"], day: date | None, digest: range
) -> Iterator[Passage]:
    # A log keeps its date in the archive, even when it gets another name there.
    place = day.isoformat() if day else str(path.relative_to(folder.root))
    when = iso(datetime.combine(day, time())) if day else None
    seen: Counter[str] = Counter()
    for note in notes:
        seen[note.text] += 1
        name = re.sub(r"(\.\d+)?\.md$", "", path.name)
        note_id = f"note-{short_hash(folder.scope, place, name, note.text, str(seen[note.text]))}"
        title = note.headings or title_of(note.text)
        record = Record(
            note_id, "note", folder.scope, title, note.text, str(path), note.start + 1, when, page=note.page
        )
        searched = note.text if folder.is_base else f"{note.headings.rpartition(' > ')[2]}\n{note.text}".strip()
        yield Passage(record, searched, "digest" if note.start in digest else "")
