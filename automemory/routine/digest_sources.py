"""Gathers what a week's digest may be made from. The host loads it everywhere, so only the owner's own words may."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from automemory.capture.episodes.sittings import sittings
from automemory.capture.judge.rules import rules_of
from automemory.capture.review.dismissals import Dismissals
from automemory.capture.review.queue import waiting
from automemory.capture.summary import Week, summarise
from automemory.context import Context
from automemory.grouping import grouped
from automemory.home import files
from automemory.index.keywords import KeywordIndex
from automemory.index.rows import Row
from automemory.markdown.blocks import dreamed_lines
from automemory.records import ENTRY_KINDS, Finding, Kind
from automemory.state.episode_marks import is_group
from automemory.state.handled_keys import HandledKeys
from automemory.text.dates import now, seconds_of
from automemory.text.terms import runs
from automemory.text.wrappers import strip_wrappers

_MAX_ROWS_PER_WEEK = 100_000
_MONDAY_TO_SUNDAY = timedelta(days=6)
_SHARED_CHARS = 16  # Two texts with so many letters in a row in common are taken to say the same.
_SHARED_CHINESE_CHARS = 6


def summaries(context: Context, scope: str, sundays: Sequence[date]) -> dict[date, str]:
    """The section of each of these weeks, which is empty if the week had nothing worth a line."""
    if not sundays:
        return {}
    rules = rules_of(context.settings.capture, context.home)
    index = context.indexes.stored_keywords
    handled = HandledKeys(context.home.root)
    suggested = [_letters(suggestion.finding.text) for suggestion in waiting(context, [scope])]
    is_unconfirmed = partial(_is_unconfirmed, suggested, Dismissals(context.home.root))
    return {sunday: summarise(_week(sunday, index, scope, handled), rules, is_unconfirmed) for sunday in sundays}


def _week(sunday: date, index: KeywordIndex, scope: str, handled: HandledKeys) -> Week:
    newest_first = index.written(seconds_of(sunday - _MONDAY_TO_SUNDAY, sunday), [scope], _MAX_ROWS_PER_WEEK)
    rows = sorted(newest_first, key=lambda row: (row.epoch, row.path, row.line))
    in_group = partial(is_group, handled)
    entries = [row for row in rows if row.kind in ENTRY_KINDS and not in_group(row.session or "")]
    episodes = [row for row in rows if row.is_episode]
    private = sittings([row for row in rows if row.kind == Kind.LOG], in_group)
    notes = _own_notes([row for row in rows if row.kind == Kind.NOTE and not row.origin])
    said = [*notes, *(prompt for sitting in private for prompt in sitting.prompts)]
    return Week(sunday, entries, episodes, [row._replace(text=strip_wrappers(row.text)) for row in said])


def _own_notes(notes: list[Row]) -> list[Row]:
    """Without those that the host's dreaming has copied into the daily logs."""
    own = []
    for path, of_file in grouped(notes, lambda note: note.path).items():
        dreamed = dreamed_lines(files.read_text(Path(path)))
        own += [note for note in of_file if note.line - 1 not in dreamed]
    return own


def _is_unconfirmed(suggested: list[str], dismissals: Dismissals, text: str) -> bool:
    """Whether a text says what a suggestion does that still waits, or was dismissed."""
    if any(dismissals.has(Finding(kind, text, key="", time=now())) for kind in ENTRY_KINDS):
        return True
    letters = _letters(text)
    length = _SHARED_CHARS if letters.isascii() else _SHARED_CHINESE_CHARS
    pieces = {letters[start : start + length] for start in range(max(1, len(letters) - length + 1))}
    return any(piece in suggestion for suggestion in suggested for piece in pieces)


def _letters(text: str) -> str:
    return "".join(runs(text))
