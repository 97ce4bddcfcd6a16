"""Receipts: which rule kept or dropped a line, where an entry came from, and when it was injected."""

import re
import time
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from automemory.capture.findings import Judged
from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.index.rows import Row
from automemory.markdown.outline import OUR_ID
from automemory.markdown.scope_entries import ScopeEntries
from automemory.records import ENTRY_KINDS, Turn
from automemory.routine.capture import classifier_of, judged
from automemory.routine.sources import Source, sources
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.state.injections import InjectionLog
from automemory.text.dates import iso, now
from automemory.text.plain import one_line

_MAX_SHOWN, _REPLAY_SECONDS, _MAX_CHARS = 5, 10, 4000


class Receipt(NamedTuple):
    about: str  # "record", "source", "injection", "turn", or "trial" for a text that nobody has said
    verdict: str
    rule: str = ""
    text: str = ""
    id: str | None = None
    place: str | None = None
    time: str | None = None
    session: str | None = None


def why(context: Context, text: str) -> list[Receipt]:
    if not 0 < len(text := one_line(text)) <= _MAX_CHARS:
        raise UsageError(f"give an id, or a text of at most {_MAX_CHARS:,} characters.")
    scopes = context.access.readable()
    index = context.indexes.keywords(scopes)
    if named := index.with_id(text, scopes):
        return [receipt for row in named[:_MAX_SHOWN] for receipt in _of_record(context, row, scopes)]
    if re.fullmatch(rf"{OUR_ID}|(?:log|note|entry)-[0-9a-f]{{12}}", text):
        raise AutomemoryError(f"no record has the id {text!r}. `automemory list` shows the ids.")
    rows = [
        row for row in index.containing(text, scopes, _MAX_SHOWN) if not context.access.expired(row.scope, row.time)
    ]
    receipts = [receipt for row in rows for receipt in _of_record(context, row, [])]
    replayed = list(_replayed(context, text.casefold(), scopes))[:_MAX_SHOWN]
    return receipts + (
        replayed if replayed or any(row.kind in ENTRY_KINDS for row in rows) else list(_trial(context, text))
    )


def _of_record(context: Context, row: Row, source_scopes: list[str]) -> Iterator[Receipt]:
    verdict, rule = f"{row.kind} in {row.scope}", ""
    for draft in ScopeEntries(context.home.folders(row.scope), "en").drafts if row.kind in ENTRY_KINDS else ():
        if draft.id == row.id:
            verdict += f", from {draft.get('source') or 'another writer'}" + (
                f", superseded by {row.successor}" if row.successor else ""
            )
            rule = draft.get("rule")
    yield _receipt("record", verdict, row)._replace(rule=rule)
    for key in row.keys.split()[:_MAX_SHOWN] if row.kind != "log" else ():
        yield from (
            _receipt("source", f"said by {line.speaker}", line)
            for line in context.indexes.stored_keywords.with_id(f"log-{key}", source_scopes)
        )
    agent = context.caller.agent
    injections = [
        given for given in InjectionLog(context.home.root, agent, None).injections(row.id) if given.agent == agent
    ]
    for given in injections[-_MAX_SHOWN:]:
        yield Receipt(
            "injection",
            f"injected for {agent}",
            id=row.id,
            time=iso(datetime.fromtimestamp(given.time)),
            session=given.session,
        )


def _receipt(about: str, verdict: str, row: Row) -> Receipt:
    return Receipt(about, verdict, "", one_line(row.text, 300), row.id, f"{row.path}:{row.line}", row.time, row.session)


def _replayed(context: Context, wanted: str, scopes: list[str]) -> Iterator[Receipt]:
    """Judges again, by today's rules, the turns that hold the text. The newest conversations come first."""
    deadline, found = time.monotonic() + _REPLAY_SECONDS, 0
    for source in reversed(sources(context, context.problems.append, context.notify)):
        if time.monotonic() > deadline:
            context.notify("Older transcripts were not searched.")
            return
        try:
            for receipt in _replay(context, source, wanted) if source.scope in scopes and found < _MAX_SHOWN else ():
                found += 1
                yield receipt
        except (OSError, AutomemoryError) as error:
            context.problems.append(describe(error))


def _replay(context: Context, source: Source, wanted: str) -> Iterator[Receipt]:
    holding: set[str] = set()  # by the stored text, since unwrapping may remove the very words
    marks = HandledKeys(context.home.root)

    def noted(turn: Turn) -> Turn:
        if wanted in " ".join(f"{turn.tried} {turn.text[:20_000]}".split()).casefold():
            holding.add(turn.key)
        return turn

    turns = map(noted, source.conversation.read("", lambda _: None))
    for outcome in judged(context, turns, classifier_of(context), lambda turn: turn.key not in holding):
        if (turn := outcome.turn).key in holding:
            receipts = [Receipt("turn", "forgotten")] if marks.has(FORGOTTEN, turn.key) else _verdicts("turn", outcome)
            yield from (
                r._replace(place=source.conversation.name, time=iso(turn.time), session=turn.session) for r in receipts
            )


def _trial(context: Context, text: str) -> Iterator[Receipt]:
    turns = [Turn("reply", "", now(), "assistant", "Done."), Turn("trial", "", now(), "user", text)]
    *_, outcome = judged(context, turns, classifier_of(context), lambda turn: turn.key == "reply")
    yield from _verdicts("trial", outcome)


def _verdicts(about: str, outcome: Judged) -> list[Receipt]:
    kept = [Receipt(about, f"kept as {finding.kind}", finding.rule, finding.text) for finding in outcome.findings]
    shown = one_line(outcome.turn.text, 300) if outcome.logged else ""
    return kept or [
        Receipt(about, "logged, but dropped as an entry" if outcome.logged else "dropped", outcome.reason, shown)
    ]
