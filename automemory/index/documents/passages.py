"""Turns a file of any scope into the records that are searched."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from pathlib import Path

from automemory.home import files
from automemory.home.folders import DIGESTS, USER_FILE, Folder, log_day
from automemory.index.documents.names import entry_tags, file_names
from automemory.index.documents.standing import standing_of
from automemory.index.documents.user_template import is_unfilled
from automemory.markdown import blocks, logs
from automemory.markdown.entries import Entry, bare_lines, parse_entries
from automemory.markdown.episodes import Episode, episodes_in
from automemory.markdown.outline import outline
from automemory.records import Kind, Passage, Priority, Record, Status, message_id
from automemory.text.dates import iso
from automemory.text.plain import printable, short_hash, title_of
from automemory.text.secrets import redact
from automemory.text.wrappers import strip_injected

TYPE_CHECKING = False
if TYPE_CHECKING:
    from automemory.markdown.notes import Note

_IMPORTANCE_BY_PRIORITY: dict[str | None, float] = {Priority.CRITICAL: 1.0, Priority.HIGH: 0.75, Priority.LOW: 0.25}
_DEFAULT_IMPORTANCE = 0.5
_NUMBER_FROM_0_TO_1 = r"0(\.\d+)?|1(\.0+)?"
# `.md`, with the number that a file gets when its name is already taken in the archive.
_FILE_ENDING = r"(\.\d+)?\.md$"


def passages(folder: Folder, path: Path, data: bytes) -> list[Passage]:
    """The file's records, without secrets: a user's own notes may hold some."""
    by_id: dict[str, Passage] = {}
    archived = folder.is_archived(str(path))
    for passage in _split(folder, path, data):
        if passage.record.id not in by_id:
            by_id[passage.record.id] = _cleaned(passage, archived)
    return list(by_id.values())


def _cleaned(passage: Passage, archived: bool) -> Passage:
    record = passage.record
    text = _clean(record.text)
    # A title that was cut from the text may end in half a secret, which would not be recognised by itself.
    title_is_from_text = record.title == title_of(record.text)
    title = title_of(text) if title_is_from_text else _clean(record.title)
    searched = text if passage.searched == record.text else _clean(passage.searched)
    return passage._replace(record=record._replace(title=title, text=text), searched=searched, archived=archived)


def _clean(text: str) -> str:
    return redact(printable(text))


def _split(folder: Folder, path: Path, data: bytes) -> Iterator[Passage]:
    entry_kind = folder.entry_kind(str(path))
    if folder.is_base and not entry_kind:
        return _split_document(folder, path, data)
    return _split_memory_file(folder, path, files.decode(data, path), entry_kind)


def _split_document(folder: Folder, path: Path, data: bytes) -> Iterator[Passage]:
    from automemory.index.documents.documents import read_document

    notes = [note._replace(text=f"{note.headings}\n{note.text}".strip()) for note in read_document(path, data)]
    return _note_passages(folder, path, notes, day=None, digest_lines=range(0))


def _split_memory_file(folder: Folder, path: Path, text: str, entry_kind: str | None) -> Iterator[Passage]:
    """The file's entries or its log lines, and then whatever else it holds, as notes."""
    lines = bare_lines(text)
    day = log_day(str(path))
    taken: set[int] = set()  # the numbers of the lines that are no notes
    if entry_kind:
        _spans, taken = outline(lines)
        for entry in parse_entries(text, folder.scope, entry_kind):
            taken.update(range(entry.span.start, entry.span.end))
            yield _entry_passage(folder, path, entry)
    elif day:
        for line in logs.parse_log(lines, day):
            taken.add(line.number)
            if line.text:
                yield _log_passage(folder, path, line)
        for episode in episodes_in(text):
            taken.update(range(episode.start, episode.end))
            yield _episode_passage(folder, path, episode, day)

    rest = ["" if number in taken or logs.is_frame(line) else line for number, line in enumerate(lines)]
    if not any(map(_has_content, rest)):
        return
    from automemory.index.documents.documents import read_markdown  # The Markdown parser is slow to import.

    digest_lines = range(len(lines)) if path.name == DIGESTS else blocks.block_lines(text)
    notes = read_markdown(rest)
    if path.name == USER_FILE:
        notes = (note for note in notes if not is_unfilled(note.text))
    yield from _note_passages(folder, path, notes, day=day, digest_lines=digest_lines)


def _has_content(line: str) -> bool:
    """Whether a line is more than a blank, a rule or the file's title."""
    return bool(line.strip("- ")) and not line.startswith("# ")


def _entry_passage(folder: Folder, path: Path, entry: Entry) -> Passage:
    text = entry.text if entry.span.head.is_ours else strip_injected(entry.text)
    record = Record(
        id=entry.id,
        kind=entry.kind,
        scope=folder.scope,
        title=entry.title,
        text=text,
        path=str(path),
        line=entry.span.start + 1,
        time=_as_written(entry.written_time) if entry.written_time else None,
        session=entry.fields.get("session"),
        priority=entry.priority,
        status=entry.status,
        count=entry.occurrences,
    )
    origin, _, _ = entry.fields.get("source", "").partition(" ")
    return Passage(
        record=record,
        searched="\n".join([text, *entry_tags(entry)]),
        origin=origin,
        keys=tuple(entry.keys),
        successor=entry.fields.get("successor" if entry.status == Status.SUPERSEDED else "newer"),
        importance=_importance(entry),
        standing=standing_of(entry, origin, folder.is_archived(str(path))),
    )


def _as_written(moment: datetime) -> str:
    """A time without a zone gets none here, so that what the index holds does not depend on where it was built."""
    return iso(moment) if moment.tzinfo else moment.isoformat(timespec="seconds")


def _importance(entry: Entry) -> float:
    stated = entry.fields.get("importance", "")
    if re.fullmatch(_NUMBER_FROM_0_TO_1, stated):
        return float(stated)
    return _IMPORTANCE_BY_PRIORITY.get(entry.priority, _DEFAULT_IMPORTANCE)


def _log_passage(folder: Folder, path: Path, line: logs.LogLine) -> Passage:
    record = Record(
        id=message_id(line.key),
        kind=Kind.LOG.value,
        scope=folder.scope,
        title=title_of(line.text),
        text=line.text,
        path=str(path),
        line=line.number + 1,
        time=_as_written(line.time if line.has_zone else line.time.replace(tzinfo=None)),
        session=line.session or None,
        speaker=f"{line.role} {line.sender}".strip(),
    )
    return Passage(record=record, searched=line.text, origin=line.role, keys=(line.key,))


def _episode_passage(folder: Folder, path: Path, episode: Episode, day: date) -> Passage:
    text = episode.text
    record = Record(
        id=episode.id,
        kind=Kind.NOTE.value,
        scope=folder.scope,
        title=title_of(text),
        text=text,
        path=str(path),
        line=episode.start + 1,
        time=_as_written(datetime.combine(day, episode.clock)),
    )
    return Passage(record=record, searched=text, origin="digest", keys=(episode.key,))


def _note_passages(
    folder: Folder, path: Path, notes: Iterable["Note"], *, day: date | None, digest_lines: range
) -> Iterator[Passage]:
    place = folder.name_of(str(path))
    names = file_names(Path(place))
    if day and not folder.in_note_folder(str(path)):
        # A log keeps its date in the archive, even when it gets another name there. So its notes keep their ids.
        place = day.isoformat()
    midnight = _as_written(datetime.combine(day, time())) if day else None
    file_name = re.sub(_FILE_ENDING, "", path.name)
    times_seen: Counter[str] = Counter()
    for note in notes:
        times_seen[note.text] += 1
        key = short_hash(folder.scope, place, file_name, note.text, str(times_seen[note.text]))
        record = Record(
            id=f"note-{key}",
            kind=Kind.NOTE.value,
            scope=folder.scope,
            title=note.headings or title_of(note.text),
            text=note.text,
            path=str(path),
            line=note.start + 1,
            time=midnight,
            page=note.page,
        )
        origin = "digest" if note.start in digest_lines else ""
        yield Passage(record, _searched_text(folder, note, names), origin)
        if folder.is_base:  # A long document would answer to its name with every passage.
            names = []


def _searched_text(folder: Folder, note: "Note", names: list[str]) -> str:
    """A note is also found by its names, its title and the heading just above it. In a base, the text has those two."""
    labels = [*names, *note.labels]
    if folder.is_base:
        return "\n".join([note.text, *labels])
    headings = note.headings.split(" > ")
    if names:  # The title of a log or of MEMORY.md says no more than its name.
        labels.append(headings[0])
    labels.append(headings[-1])
    return "\n".join([*dict.fromkeys(labels), note.text]).strip()
