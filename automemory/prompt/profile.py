"""What an agent is told on every turn: the pinned entries and the standing rules, within a small budget."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from automemory.context import Context
from automemory.index.rows import Row
from automemory.prompt.frame import PROFILE_TAGS, frame
from automemory.records import WRONG_SECTIONS, Kind, Record, Standing, Status
from automemory.scopes import GLOBAL, ScopeKind
from automemory.text.dates import day_of
from automemory.text.plain import escape_for_prompt, one_line
from automemory.text.wording import say
from automemory.text.wrappers import strip_wrappers

_MAX_TEXT_CHARS = 400
_CACHED_TEXTS = 1000  # The service compares the same few on every turn.
_CACHED_PROFILES = 16
_MAX_ID_CHARS = 60
_MAX_MESSAGE_TO_ENTRY = 1.5  # A source message that is longer by more than this has something else to say.

_MIN_LINE_CHARS = 20  # With less room than this, no further entry is worth wording.


class Profile(NamedTuple):
    """The block for the model, the entries in it, and those that did not fit."""

    text: str = ""
    pinned: tuple[Record, ...] = ()
    rules: tuple[Record, ...] = ()
    left_out: tuple[Record, ...] = ()

    @property
    def entries(self) -> tuple[Record, ...]:
        """What the block holds, in its order."""
        return self.pinned + self.rules

    def only(self, has_id: Callable[[str], bool]) -> "Profile":
        """The entries whose ids pass a test, without a block."""
        pinned = tuple(record for record in self.pinned if has_id(record.id))
        rules = tuple(record for record in self.rules if has_id(record.id))
        return Profile(pinned=pinned, rules=rules)

    def report(self, language: str) -> str:
        """The block, and then each entry that did not fit."""
        if not self.left_out:
            return self.text or say(language, "profile_empty")
        heading = say(language, "profile_left_out", count=len(self.left_out))
        return "\n".join([self.text, heading, *map(_line, self.left_out)]).lstrip()

    def to_json(self) -> dict[str, object]:
        """The `--json` form."""
        lists = {"pinned": self.pinned, "rules": self.rules, "left_out": self.left_out}
        return {"text": self.text} | {name: [record.to_json() for record in records] for name, records in lists.items()}

    def says(self, record: Record) -> bool:
        """Whether a record adds nothing: it is in the profile in full, or is a copy or the source of what is."""
        if not self.entries:
            return False
        text = _compared(record.text)
        for entry in self.entries:
            told = _compared(entry.text)
            if len(told) > _MAX_TEXT_CHARS:
                continue
            if record.id == entry.id or text == told:
                return True
            if record.kind == Kind.LOG and told in text and len(text) <= len(told) * _MAX_MESSAGE_TO_ENTRY:
                return True
        return False


def profile(context: Context) -> Profile:
    """The profile, which only the owner gets, in private. Entries were judged when their file was indexed."""
    if not context.caller.private:
        return Profile()
    scopes = [scope for scope in context.access.readable() if may_hold_profile(scope)]
    rows = context.indexes.entry_keywords(scopes).with_standing(scopes)
    return _profile_of(tuple(rows), context.settings.profile.max_chars, context.settings.language)


def may_hold_profile(scope: str) -> bool:
    """Other people write a knowledge base, and a conversation's own scope soon expires."""
    return not (ScopeKind.BASE.includes(scope) or ScopeKind.SESSION.includes(scope))


@lru_cache(maxsize=_CACHED_PROFILES)
def _profile_of(rows: tuple[Row, ...], max_chars: int, language: str) -> Profile:
    return _cut_to_budget(_members(rows), max_chars, language)


def _members(rows: Iterable[Row]) -> list[Row]:
    """The pinned entries and then the rules, newest first. Of equal texts, a mark decides, and the agent's own copy."""
    current = [row for row in rows if row.status != Status.SUPERSEDED]
    by_authority = sorted(current, key=lambda row: (list(Standing).index(Standing(row.standing)), row.scope == GLOBAL))
    first_by_text: dict[str, Row] = {}
    for row in by_authority:
        first_by_text.setdefault(_compared(row.text), row)
    members = [row for text, row in first_by_text.items() if text and row.standing != Standing.UNPINNED]
    return sorted(members, key=lambda row: (row.standing == Standing.PINNED, *_age(row)), reverse=True)


def _cut_to_budget(ranked: list[Row], max_chars: int, language: str) -> Profile:
    """One that finds no room is skipped, since a later one may be shorter."""
    title = say(language, "profile_title")
    room = max_chars - len(frame([], title, PROFILE_TAGS))
    fitting = []
    left_out = []
    for row in ranked:
        if room < _MIN_LINE_CHARS:
            left_out.append(row)
            continue
        needed = len(_line(row.record)) + len("\n")
        if needed <= room:
            fitting.append(row)
            room -= needed
        else:
            left_out.append(row)
    fitting.sort(key=_age)
    pinned = [row for row in fitting if row.standing == Standing.PINNED]
    rules = [row for row in fitting if row.standing == Standing.RULE]
    lines = [_line(row.record) for row in pinned + rules]
    text = frame(lines, title, PROFILE_TAGS) if lines else ""
    return Profile(text, _records(pinned), _records(rules), _records(left_out))


def _age(row: Row) -> tuple[float, str]:
    """An order that depends neither on the index nor on how often an entry is used."""
    return (row.epoch or 0, row.id)


def _line(entry: Record) -> str:
    day = f"[{day_of(entry.time)}] " if entry.time else ""
    text = escape_for_prompt(_wording(entry.text), _MAX_TEXT_CHARS)
    return f"- {day}{text} ({escape_for_prompt(entry.id, _MAX_ID_CHARS)})"


@lru_cache(maxsize=_CACHED_TEXTS)
def _compared(text: str) -> str:
    return _wording(text).lower()


@lru_cache(maxsize=_CACHED_TEXTS)
def _wording(text: str) -> str:
    """An entry's text on one line, without what the agent had got wrong, which could be read as an order."""
    for heading in WRONG_SECTIONS:
        text = text.partition(f"\n{heading}: ")[0]
    return one_line(strip_wrappers(text))


def _records(rows: Iterable[Row]) -> tuple[Record, ...]:
    return tuple(row.record for row in rows)
