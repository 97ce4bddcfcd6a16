"""Writes down why each line goes before a prompt, for `injected`."""

import time
from collections.abc import Mapping, Sequence

from automemory.context import Context
from automemory.prompt.about_me import asks_about_me
from automemory.records import Record
from automemory.state.deliveries import note_account
from automemory.state.turn_log import LoggedLine, LoggedTurn, Match, Reason
from automemory.text.dates import now
from automemory.text.named_days import named_span
from automemory.text.plain import one_line, printable
from automemory.text.prompts import read_prompt
from automemory.text.terms import is_han, runs, terms

_PROMPT_CHARS = 120
_UNWRAPPED_CHARS = 50_000
_READ_CHARS = 2000  # More is redacted than is kept, so that a secret at the edge is still recognised.
_MAX_WORDS = 8
_HAN_WORD_CHARS = 2


def account_of(context: Context, prompt: str, given: Mapping[Reason, Sequence[Record]]) -> str:
    """The turn's line for the log, or nothing if it was given no record."""
    if not any(given.values()):
        return ""
    said = read_prompt(prompt[:_UNWRAPPED_CHARS])
    asked = printable((said.words or said.quoted)[:_READ_CHARS])
    may_be_kept = bool(asked) and context.settings.capture.enabled and not _is_off_the_record(context, asked)
    asked = _redacted(asked) if asked else ""
    lines = [_line(record, reason, asked) for reason, records in given.items() for record in records]
    turn = LoggedTurn(time.time(), context.caller.agent, context.caller.session, one_line(asked, _PROMPT_CHARS), lines)
    return turn.to_line() if may_be_kept else turn.without_text().to_line()


def note_recall(context: Context, prompt: str, records: Sequence[Record]) -> None:
    """Log a recall that a program asked for without a hook."""
    account = account_of(context, prompt, {Reason.RECALL: records})
    note_account(str(context.home.root), account, context.notify)


def _is_off_the_record(context: Context, asked: str) -> bool:
    from automemory.capture.judge.rules import rules_of
    from automemory.capture.requests import may_hold_request, request_in

    if not may_hold_request(asked):  # Loading the rules takes longer than a recall.
        return False
    return request_in(asked, rules_of(context.settings.capture, context.home)) is not None


def _redacted(asked: str) -> str:
    """A hook does not see the reply before, so any prompt may answer a request for a password."""
    from automemory.text import secrets

    found = secrets.find_secrets(asked) + secrets.find_in_answer(asked)
    return secrets.redact_pasted(secrets.replace(asked, found))


def _line(record: Record, reason: Reason, asked: str) -> LoggedLine:
    if reason == Reason.RECALL:
        return recalled_line(record, asked)
    return LoggedLine(record.id, record.scope, reason)


def recalled_line(record: Record, asked: str) -> LoggedLine:
    """A recalled record, with what it has in common with the words that were `asked`."""
    line = LoggedLine(record.id, record.scope, Reason.RECALL)
    if asks_about_me(asked):
        return line._replace(score=record.score, match=Match.OWNER)
    if words := _shared_words(asked, f"{record.title} {record.text}"):
        return line._replace(score=record.score, words=words)
    days, _ = named_span(asked, now().date())
    return line._replace(score=record.score, match=Match.DAYS if days else Match.MEANING)


def _shared_words(asked: str, text: str) -> tuple[str, ...]:
    """The prompt's words that the text holds in some form. Chinese is compared in pairs of characters."""
    held = set(terms(text))
    shared = []
    for run in dict.fromkeys(runs(asked)):
        matching = [term for term in terms(run) if term in held]
        if is_han(run):
            shared += [term for term in matching if len(term) == _HAN_WORD_CHARS]
        elif matching:
            shared.append(run)
    return tuple(dict.fromkeys(shared))[:_MAX_WORDS]
