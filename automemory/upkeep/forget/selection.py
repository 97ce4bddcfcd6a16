"""Says what is to be forgotten, and whether a text is part of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property

from automemory.home import files
from automemory.index.rows import Row
from automemory.records import Kind
from automemory.text.echoes import acknowledges, echoes
from automemory.text.terms import runs
from automemory.upkeep.forget.matching import Sieve, comparable

_MIN_QUOTE_BYTES = 16  # Shorter words turn up elsewhere by chance.
_LABEL = r"^(?:- )?\w+[:：]"


@dataclass
class ForgetSelection:
    """What is to go. With neither a query nor ids, every entry and log line does."""

    query: str = ""  # in its comparable form
    before: date | None = None
    ids: set[str] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)  # the messages behind those ids
    named_keys: set[str] = field(default_factory=set)  # those of them that were named themselves
    quotes: list[str] = field(default_factory=list)  # their comparable words, which our own files may repeat
    facts: list[str] = field(default_factory=list)  # what the entries among those ids say, which the agent may repeat
    unseen: bool = False  # The owner has seen no preview, so other messages with the same words stay.
    note_lines: dict[str, set[int]] = field(default_factory=dict)  # by path, the lines of the notes among those ids
    named_paths: set[str] = field(default_factory=set)  # the files that hold the records with those ids

    @classmethod
    def of_rows(cls, rows: Iterable[Row]) -> "ForgetSelection":
        """Select these records, the messages that they came from, and our quotations of them."""
        selection = cls()
        for row in rows:
            selection.ids.add(row.id)
            selection.named_paths.add(row.path)
            if row.is_episode:  # An episode goes by its id, and its messages stay.
                continue
            selection.keys.update(row.keys.split())
            if row.kind == Kind.LOG:
                selection.named_keys.add(row.keys)
            if row.kind == Kind.NOTE:
                start = row.line - 1
                end = row.line + row.text.count("\n")
                selection.note_lines.setdefault(row.path, set()).update(range(start, end))
                continue
            if row.kind not in (Kind.LOG, Kind.ERROR):
                selection.facts.append(row.text.partition("\n")[0])
            first_line = comparable(row.text.partition("\n")[0])
            if len(first_line.encode()) >= _MIN_QUOTE_BYTES:
                selection.quotes.append(first_line)
        return selection

    def selects(self, text: str, time: datetime | date | None) -> bool:
        """Whether the query and the date select a text of this time. A selection by ids has neither."""
        if self.ids:
            return False
        return self._is_old_enough(time) and self.may_concern(text)

    def query_selects(self, text: str) -> bool:
        """Whether there is a query, and it selects this text, whose time is not known."""
        return bool(self.query) and self.selects(text, None)

    def is_quoted_in(self, text: str) -> bool:
        """Whether the text repeats the words of a record that was named by its id."""
        if not self.quotes:
            return False
        words = comparable(text)
        return any(quote in words for quote in self.quotes)

    def is_worded_in(self, text: str) -> bool:
        """Whether the text holds the query, of whatever date, or the words of a record that was named by its id."""
        return self.may_concern(text) if self.query else self.is_quoted_in(text)

    def is_excerpted_in(self, text: str) -> bool:
        """Whether the text, after its label if it has one, is a piece of a record that was named by its id."""
        if not self.quotes:
            return False
        piece = "".join(runs(re.sub(_LABEL, "", text)))
        return len(piece.encode()) >= _MIN_QUOTE_BYTES and any(piece in "".join(runs(quote)) for quote in self.quotes)

    def is_echoed_in(self, reply: str, answers_source: bool) -> bool:
        """Whether the agent repeats a named record. Less will do in the reply to the message that stated it."""
        if answers_source and any(acknowledges(reply, stated) for stated in [*self.facts, *self.quotes]):
            return True
        return any(echoes(reply, fact) for fact in self.facts)

    def may_be_held_in(self, replaced: str) -> bool:
        """Whether a record of the undo journal that holds this text has to go."""
        if not self.unseen:
            return self.may_concern(replaced)
        return self.is_quoted_in(replaced) or any(name in replaced for name in self.ids | self.keys)

    def may_concern(self, text: str) -> bool:
        """False only if there is a query and the text lacks it."""
        return not self.query or self.query in comparable(text)

    def text_if_concerned(self, path: str) -> str | None:
        """A file's text, or None if there is a query and the file surely lacks it."""
        data = files.read_bytes(path)
        return files.decode(data, path) if self.may_be_in(data) else None

    def may_be_in(self, data: bytes) -> bool:
        """A rougher and far quicker `may_concern`, for UTF-8."""
        return not self.query or self._sieve.passes(data)

    @cached_property
    def _sieve(self) -> Sieve:
        return Sieve.of(self.query)

    def _is_old_enough(self, time: datetime | date | None) -> bool:
        if self.before is None:
            return True
        if time is None:
            return False
        day = time.date() if isinstance(time, datetime) else time
        return day < self.before
