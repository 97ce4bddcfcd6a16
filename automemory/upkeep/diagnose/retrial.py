"""Judges turns again by today's rules, so that `why` can say which rule keeps or drops each."""

import time
from collections.abc import Callable, Iterator

from automemory.capture.findings import Judged
from automemory.capture.merger import id_of
from automemory.context import Context
from automemory.problems import noting_failure
from automemory.records import Role, Turn
from automemory.routine.capture import classifier_of, judged, judged_alone
from automemory.routine.sources import Source, sources
from automemory.scopes import ScopeKind
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.text.dates import iso, now
from automemory.text.plain import one_line
from automemory.upkeep.diagnose.outcomes import Outcomes
from automemory.upkeep.diagnose.receipts import MAX_QUOTED_CHARS, MAX_SHOWN, About, Receipt

_MAX_SEARCHED_CHARS = 20_000  # of one turn
_RETRIAL_SECONDS = 10


def explain_turns_holding(context: Context, text: str, scopes: list[str]) -> list[Receipt]:
    """Explain the turns in the transcripts that hold this text, which is given case-folded."""
    return _judge_transcripts(context, scopes, lambda turn: text in _searchable_text(turn))


def explain_lost_suggestion(context: Context, record_id: str, scopes: list[str]) -> list[Receipt]:
    """Find the turn behind a suggestion that is gone. Its id names the day on which it was said."""
    day = record_id.split("-")[1]
    return _judge_transcripts(context, scopes, lambda turn: f"{turn.time.astimezone():%Y%m%d}" == day, record_id)


def try_text(context: Context, text: str) -> list[Receipt]:
    """Judge the text as if the user had just said it."""
    trial = Turn(key="trial", session="", time=now(), role=Role.USER.value, text=text)
    outcomes = judged_alone(context, trial, classifier_of(context))
    scope = ScopeKind.AGENT.named(context.caller.agent)
    return _explain_outcome(About.TRIAL, outcomes[-1], Outcomes(context), scope, was_captured=False)


def _judge_transcripts(
    context: Context, scopes: list[str], is_wanted: Callable[[Turn], bool], only_id: str = ""
) -> list[Receipt]:
    """Judge again, by today's rules, the wanted turns, newest conversations first. `only_id` picks one suggestion."""
    deadline = time.monotonic() + _RETRIAL_SECONDS
    receipts: list[Receipt] = []
    for source in reversed(sources(context, context.problems.append, context.notify)):
        if time.monotonic() > deadline:
            context.notify("Older transcripts were not searched.")
            break
        if source.scope not in scopes or len(receipts) >= MAX_SHOWN:
            continue
        with noting_failure(context.problems):
            receipts += _judge_transcript(context, source, is_wanted, only_id)
    return receipts[:MAX_SHOWN]


def _judge_transcript(
    context: Context, source: Source, is_wanted: Callable[[Turn], bool], only_id: str
) -> Iterator[Receipt]:
    outcomes = Outcomes(context)
    matching_keys: set[str] = set()
    handled = HandledKeys(context.home.root)

    def stored_turns() -> Iterator[Turn]:
        # Turns are matched as they are stored, since unwrapping may remove the very words.
        for turn in source.conversation.read("", lambda _problem: None):
            if is_wanted(turn):
                matching_keys.add(turn.key)
            yield turn

    for outcome in judged(context, stored_turns(), classifier_of(context), lambda turn: turn.key not in matching_keys):
        turn = outcome.turn
        if turn.key not in matching_keys:
            continue
        if only_id:
            named = [one for one in outcome.findings if one.suggested and id_of(one, source.scope) == only_id]
            if not named or handled.has(FORGOTTEN, turn.key):
                continue
            outcome = outcome._replace(findings=named)
        if handled.has(FORGOTTEN, turn.key) and not turn.withheld:
            receipts = [Receipt(About.TURN.value, "forgotten")]
        else:
            receipts = _explain_outcome(About.TURN, outcome, outcomes, source.scope, handled.captured(turn))
        for receipt in receipts:
            yield receipt._replace(place=source.conversation.name, time=iso(turn.time), session=turn.session)


def _searchable_text(turn: Turn) -> str:
    words = f"{turn.tried} {turn.text[:_MAX_SEARCHED_CHARS]}".split()
    return " ".join(words).casefold()


def _explain_outcome(
    about: About, outcome: Judged, outcomes: Outcomes, scope: str, was_captured: bool
) -> list[Receipt]:
    if outcome.turn.withheld:
        return [Receipt(about=about.value, verdict="off the record, so nothing of it is stored", rule=outcome.reason)]
    if outcome.findings:
        return [
            Receipt(
                about=about.value,
                verdict=outcomes.of_finding(finding, scope, was_captured),
                rule=finding.rule,
                text=finding.text,
            )
            for finding in outcome.findings
        ]
    if outcome.logged:
        text = one_line(outcome.turn.text, MAX_QUOTED_CHARS)
        verdict = "logged, but dropped as an entry"
        if not outcome.turn.owner:
            verdict += ", because these are not the owner's words"
        return [Receipt(about=about.value, verdict=verdict, rule=outcome.reason, text=text)]
    return [Receipt(about=about.value, verdict="dropped", rule=outcome.reason)]
