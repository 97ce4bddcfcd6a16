"""A record as the index keeps it."""

import re
from collections import Counter
from datetime import datetime
from functools import cache
from itertools import chain
from typing import NamedTuple

from automemory.records import EPISODE_ID_PREFIX, Kind, Passage, Record
from automemory.text.dates import iso
from automemory.text.lists import groups
from automemory.text.plain import short_hash
from automemory.text.terms import terms

# Raise this when the same file would give other rows. Each file is then read again, and its vectors are kept.
ROWS_VERSION = 6

_MAX_EMBEDDED_CHARS = 2000
_VECTOR_KEY_CHARS = 24
# How a message starts in a relayed chat: `Ada: ` or `Ada Lovelace: `.
_RELAYED_NAME = r"(?P<first>[A-Z][a-z]{1,20})(?: (?P<last>[A-Z][a-z]+))?: "


class Row(NamedTuple):
    """One row of the table `records`. The fields are its columns, in their order."""

    row: int  # 0 until the row is stored
    id: str
    kind: str
    scope: str
    title: str
    text: str
    path: str
    line: int
    time: str | None  # as the file has it, which may be without a zone
    session: str | None
    priority: str | None
    status: str | None
    occurrences: int | None
    speaker: str | None
    page: int | None
    origin: str
    keys: str  # of its source events, separated by spaces
    successor: str | None
    importance: float
    archived: bool
    epoch: float | None  # the time, in seconds
    thread: int | None  # a conversation within one file; `position` orders its lines
    position: int
    name: str | None  # the speaker's name, as a term
    terms: str  # separated and surrounded by spaces
    vector: str  # the hash of what is embedded
    searched: str | None  # what is embedded, where that is not the text
    standing: str = ""  # a `Standing`, if the entry matters to the profile

    @property
    def record(self) -> Record:
        """The row as users see it."""
        return Record(
            id=self.id,
            kind=self.kind,
            scope=self.scope,
            title=self.title,
            text=self.text,
            path=self.path,
            line=self.line,
            time=iso(datetime.fromisoformat(self.time)) if self.time else None,
            session=self.session,
            priority=self.priority,
            status=self.status,
            count=self.occurrences,
            speaker=self.speaker,
            page=self.page,
        )

    @property
    def is_episode(self) -> bool:
        """Whether the row is an episode. Its kind is that of a note."""
        return self.id.startswith(EPISODE_ID_PREFIX)

    @property
    def content(self) -> tuple[object, ...]:
        """Every field but the row's number."""
        return self[1:]


def rows_of(passages: list[Passage]) -> list[Row]:
    """The rows of one file, not yet numbered."""
    lines_in_thread: Counter[int] = Counter()
    rows = []
    for passage in passages:
        record = passage.record
        if record.kind == Kind.LOG:
            thread = int(short_hash(record.scope, record.path, record.session or ""), base=16)
            lines_in_thread[thread] += 1
            rows.append(_row(passage, thread=thread, position=lines_in_thread[thread], name=_speaker_name(record)))
        else:
            rows.append(_row(passage, thread=None, position=0, name=None))
    return rows


def _row(passage: Passage, *, thread: int | None, position: int, name: str | None) -> Row:
    record = passage.record
    embedded = passage.searched[:_MAX_EMBEDDED_CHARS]
    return Row(
        row=0,
        id=record.id,
        kind=record.kind,
        scope=record.scope,
        title=record.title,
        text=record.text,
        path=record.path,
        line=record.line,
        time=record.time,
        session=record.session,
        priority=record.priority,
        status=record.status,
        occurrences=record.count,
        speaker=record.speaker,
        page=record.page,
        origin=passage.origin,
        keys=" ".join(passage.keys),
        successor=passage.successor,
        importance=passage.importance,
        archived=passage.archived,
        epoch=_epoch(record.time),
        thread=thread,
        position=position,
        name=name,
        terms=f" {' '.join(terms(passage.searched))} ",
        vector=short_hash(embedded, length=_VECTOR_KEY_CHARS),
        searched=None if embedded == record.text else embedded,
        standing=passage.standing or "",
    )


def _epoch(time: str | None) -> float | None:
    if not time:
        return None
    return datetime.fromisoformat(time).timestamp()


def _speaker_name(record: Record) -> str | None:
    """The sender that the host gave or, in a relayed chat, the `Name:` that the message starts with."""
    _role, _, sender = (record.speaker or "").partition(" ")
    name = sender or _relayed_name(record.text)
    for term in terms(name):
        if len(term) > 1:
            return term
    return None


def _relayed_name(text: str) -> str:
    """Empty if the text starts with no name, or with a label such as `Note:` or `Build Error:`."""
    match = re.match(_RELAYED_NAME, text)
    if not match:
        return ""
    first, last = match["first"], match["last"] or ""
    if first.lower() in _labels() or last.lower() in _labels():
        return ""
    return first


@cache
def _labels() -> frozenset[str]:
    return frozenset(chain.from_iterable(groups("labels").values()))
