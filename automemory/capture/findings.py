"""Follows one conversation, and says for each turn what is worth remembering."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rapidfuzz import fuzz

from automemory.capture.exchange import Exchange
from automemory.capture.failures.watch import FailureWatch
from automemory.capture.judge.classifier import Classifier
from automemory.capture.judge.rules import Rules
from automemory.capture.judge.statements import Statement, Verdict, judge
from automemory.capture.origins import Origin
from automemory.capture.trust import reason_to_refuse
from automemory.records import Finding, Kind, Priority, Role, Turn
from automemory.text.chatter import is_chatter
from automemory.text.plain import one_line
from automemory.text.sentences import sentences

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
        self._exchange = Exchange()
        self._failures = FailureWatch(rules)

    def prompt(self, turn: Turn, handled: bool) -> Judged:
        """Judge a user's message, which begins an exchange."""
        self._exchange = Exchange()
        self._failures.prompt(turn)
        if turn.machine:
            return _dropped(turn, "machine-written prompt")
        return self._message(turn, self._last_reply, handled)

    def reply(self, turn: Turn, handled: bool) -> Judged:
        """Judge the assistant's message, which the next prompt may correct."""
        judged = self._message(turn, None, handled)
        if not turn.machine:
            self._last_reply = turn
        return judged._replace(findings=self._failures.reply(turn) + judged.findings)

    def tool_result(self, turn: Turn) -> Judged:
        """Judge a tool's result, which may be a failure or the fix of one."""
        self._exchange.results.append(turn)
        outcome = self._failures.tool_result(turn)
        return Judged(turn, logged=False, findings=outcome.findings, reason=outcome.reason)

    def _message(self, turn: Turn, previous: Turn | None, handled: bool) -> Judged:
        if handled or is_chatter(turn.text):
            return _dropped(turn, "greeting or acknowledgement")
        statement = Statement(turn, previous, self._rules)
        findings = []
        reasons = []
        for verdict in judge(statement, self._classifier):
            if refusal := reason_to_refuse(statement, verdict, self._exchange):
                reasons.append(refusal)
            elif verdict.kind == Kind.ERROR and turn.role == Role.ASSISTANT:
                reasons.append("the assistant's account of a failure")
            else:
                findings.append(_spoken_finding(statement, verdict))
        return Judged(turn, logged=not turn.machine, findings=findings, reason="; ".join(reasons))


def _dropped(turn: Turn, reason: str) -> Judged:
    return Judged(turn, logged=False, findings=[], reason=reason)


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
