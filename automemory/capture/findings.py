"""Follows one conversation, and says for each turn what is worth remembering."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rapidfuzz import fuzz

from automemory.capture.exchange import Exchange
from automemory.capture.judge.classifier import Classifier
from automemory.capture.judge.failures import SUCCEEDED, Failure, judge_result
from automemory.capture.judge.rules import Rules
from automemory.capture.judge.statements import Statement, Verdict, judge
from automemory.capture.judge.tool_calls import redact_line
from automemory.capture.origins import Origin
from automemory.capture.trust import reason_to_refuse
from automemory.capture.unfixed import UnfixedFailure, UnfixedFailures
from automemory.records import Finding, Kind, Priority, Role, Turn
from automemory.text.chatter import is_chatter
from automemory.text.plain import one_line
from automemory.text.sentences import sentences

_MAX_TRIED_CHARS = 300
_MAX_CORRECTED_CHARS = 240


class Judged(NamedTuple):
    """What becomes of one turn."""

    turn: Turn
    logged: bool  # whether it goes to the daily log
    findings: list[Finding]
    reason: str = ""  # why nothing was kept


def find(
    turns: Iterable[Turn], rules: Rules, classifier: Classifier | None, handled: Callable[[Turn], bool]
) -> Iterator[Judged]:
    """Judge each turn of a conversation. Turns that are already `handled` are only context for the others."""
    conversation = _Conversation(rules, classifier if rules.uses_classifier else None)
    for turn in turns:
        was_handled = handled(turn)
        if turn.role == Role.TOOL:
            yield conversation.tool_result(turn)
        elif turn.role == Role.USER:
            yield conversation.prompt(turn, was_handled)
        else:
            yield conversation.reply(turn, was_handled)


class _Conversation:
    """Judges turns in their order, and remembers as much of the earlier ones as that takes."""

    def __init__(self, rules: Rules, classifier: Classifier | None) -> None:
        self._rules = rules
        self._classifier = classifier
        self._last_reply: Turn | None = None
        self._exchange = Exchange(None)
        self._unfixed = UnfixedFailures(rules)

    def prompt(self, turn: Turn, handled: bool) -> Judged:
        """Judge a user's message, which begins an exchange."""
        self._exchange = Exchange(turn)
        if turn.machine:
            return _dropped(turn, "machine-written prompt")
        return self._message(turn, self._last_reply, handled)

    def reply(self, turn: Turn, handled: bool) -> Judged:
        """Judge the assistant's message, which the next prompt may correct."""
        judged = self._message(turn, None, handled)
        self._exchange.awaits_explanation = False
        if not turn.machine:
            self._last_reply = turn
        return judged

    def tool_result(self, turn: Turn) -> Judged:
        """Judge a tool's result, which may be a failure or the fix of one."""
        self._exchange.results.append(turn)
        self._exchange.possible_failure = None
        failure = judge_result(turn, self._rules)
        if failure is SUCCEEDED:
            return Judged(turn, logged=False, findings=self._unfixed.fixed_by(turn), reason=failure.rule)
        if not failure.text:
            return _dropped(turn, failure.rule)
        unfixed = UnfixedFailure(turn, _tool_finding(turn, failure), steps=[])
        if failure.doubtful:
            self._exchange.possible_failure = unfixed
            return _dropped(turn, "may be a harmless probe; the reply decides")
        self._note_failure(unfixed)
        return Judged(turn, logged=False, findings=[unfixed.finding])

    def _message(self, turn: Turn, previous: Turn | None, handled: bool) -> Judged:
        # A reply that was handled before is read again if it decides about a possible failure.
        if is_chatter(turn.text) or (handled and not self._exchange.possible_failure):
            return _dropped(turn, "greeting or acknowledgement")
        statement = Statement(turn, previous, self._rules)
        findings = self._confirm_possible_failure(statement)
        reasons = []
        for verdict in judge(statement, self._classifier):
            if refusal := reason_to_refuse(statement, verdict, self._exchange):
                reasons.append(refusal)
            elif verdict.kind == Kind.ERROR and turn.role == Role.ASSISTANT and self._exchange.last_failure:
                reasons.append("explains the failure before it")
                findings += self._explanation(self._exchange.last_failure, turn, verdict.text)
            else:
                finding = _spoken_finding(statement, verdict)
                findings.append(finding)
                if verdict.kind == Kind.ERROR and turn.role == Role.USER:
                    self._exchange.last_failure = finding
        return Judged(turn, logged=not turn.machine, findings=findings, reason="; ".join(reasons))

    def _confirm_possible_failure(self, reply: Statement) -> list[Finding]:
        possible = self._exchange.possible_failure
        self._exchange.possible_failure = None
        if not possible or not self._exchange.confirms_failure(reply, self._rules):
            return []
        self._note_failure(possible)
        return [possible.finding]

    def _explanation(self, failure: Finding, reply: Turn, text: str) -> list[Finding]:
        """The first reply after a failed call adds to its entry, unless it only repeats the output."""
        if not self._exchange.awaits_explanation or self._exchange.repeats_a_result(text):
            return []
        return [failure._replace(key=reply.key, context=text, amends=True)]

    def _note_failure(self, failure: UnfixedFailure) -> None:
        self._unfixed.add(failure)
        self._exchange.last_failure = failure.finding
        self._exchange.awaits_explanation = True


def _dropped(turn: Turn, reason: str) -> Judged:
    return Judged(turn, logged=False, findings=[], reason=reason)


def _tool_finding(turn: Turn, failure: Failure) -> Finding:
    call = turn.tool
    if turn.tried:
        call += f": {turn.tried}"
    return Finding(
        kind=Kind.ERROR.value,
        text=failure.text,
        key=turn.key,
        time=turn.time,
        session=turn.session,
        source=Origin.TOOL.value,
        rule=failure.rule,
        priority=Priority.MEDIUM.value,
        tried=redact_line(call, _MAX_TRIED_CHARS),
    )


def _spoken_finding(statement: Statement, verdict: Verdict) -> Finding:
    turn = statement.turn
    source = turn.role
    priority = _priority(verdict.kind, statement.all_cues)
    if turn.role == Role.USER and not turn.owner:
        source = Origin.GUEST.value
        priority = Priority.LOW
    corrected = ""
    if verdict.kind == Kind.CORRECTION and statement.previous:
        corrected = _corrected_part(statement.previous.text, verdict.text)
    return Finding(
        kind=verdict.kind,
        text=verdict.text,
        key=turn.key,
        time=turn.time,
        session=turn.session,
        source=source,
        rule=verdict.rule,
        priority=priority.value if priority else None,
        context=corrected,
    )


def _priority(kind: str, cues: set[str]) -> Priority | None:
    if kind == Kind.CORRECTION:
        return Priority.HIGH
    if kind == Kind.ERROR:
        return Priority.CRITICAL if "severe" in cues else Priority.MEDIUM
    return None


def _corrected_part(reply: str, correction: str) -> str:
    """What was corrected: the reply or, of a long one, the sentence most like the correction."""
    if len(reply) <= _MAX_CORRECTED_CHARS:
        return one_line(reply)
    candidates = sentences(reply) or [reply]
    closest = max(candidates, key=lambda sentence: fuzz.token_set_ratio(sentence, correction))
    return one_line(closest, _MAX_CORRECTED_CHARS)
