"""Follows one conversation, and says for each turn what is worth remembering."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from automemory.capture.corrected import refuted_sentence
from automemory.capture.exchange import Exchange
from automemory.capture.failures.watch import FailureWatch
from automemory.capture.judge.classifier import Classifier
from automemory.capture.judge.rules import Rules
from automemory.capture.judge.statements import Statement
from automemory.capture.judge.verdicts import Verdict, judge
from automemory.capture.origins import Origin
from automemory.capture.trust import reason_to_refuse
from automemory.records import DEFAULT_PRIORITIES, Finding, Kind, Priority, Role, Turn
from automemory.text.chatter import is_chatter

_CORRECTABLE_REPLIES = 2  # The owner may have said something else before noticing the mistake.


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
        if turn.role == Role.TOOL:
            yield conversation.tool_result(turn)
        elif turn.role == Role.USER:
            yield conversation.prompt(turn, handled(turn))
        else:
            yield conversation.reply(turn, handled(turn))


class _Conversation:
    """Judges turns in their order, and remembers as much of the earlier ones as that takes."""

    def __init__(self, rules: Rules, classifier: Classifier | None) -> None:
        self._rules = rules
        self._classifier = classifier
        self._replies: deque[Turn] = deque(maxlen=_CORRECTABLE_REPLIES)
        self._exchange = Exchange()
        self._failures = FailureWatch(rules)

    def prompt(self, turn: Turn, handled: bool) -> Judged:
        """Judge a user's message, which begins an exchange."""
        self._exchange = Exchange()
        self._failures.prompt(turn)
        if turn.machine:
            return _dropped(turn, "machine-written prompt")
        return self._message(turn, handled)

    def reply(self, turn: Turn, handled: bool) -> Judged:
        """Judge the assistant's message, which the next prompt may correct."""
        judged = self._message(turn, handled)
        if not turn.machine:
            self._replies.append(turn)
        return judged._replace(findings=self._failures.reply(turn) + judged.findings)

    def tool_result(self, turn: Turn) -> Judged:
        """Judge a tool's result, which may be a failure or the fix of one."""
        self._exchange.results.append(turn)
        outcome = self._failures.tool_result(turn)
        return Judged(turn, logged=False, findings=outcome.findings, reason=outcome.reason)

    def _message(self, turn: Turn, handled: bool) -> Judged:
        if handled or is_chatter(turn.text):
            return _dropped(turn, "greeting or acknowledgement")
        previous = self._replies[-1] if self._replies and turn.role == Role.USER else None
        statement = Statement(turn, previous, self._rules)
        findings: list[Finding] = []
        reasons = []
        for verdict in judge(statement, self._classifier):
            if refusal := reason_to_refuse(statement, verdict, self._exchange):
                reasons.append(refusal)
            else:
                earlier_parts = [finding for finding in findings if finding.kind == verdict.kind]
                findings.append(self._finding(statement, verdict, part=len(earlier_parts)))
        return Judged(turn, logged=not turn.machine, findings=findings, reason="; ".join(dict.fromkeys(reasons)))

    def _finding(self, statement: Statement, verdict: Verdict, part: int) -> Finding:
        turn = statement.turn
        source = turn.role
        priority = _priority(verdict.kind, statement.all_cues)
        if turn.role == Role.USER and not turn.owner:
            source = Origin.GUEST.value
            priority = Priority.LOW.value
        refuted = ""
        if verdict.kind == Kind.CORRECTION:
            refuted = refuted_sentence(verdict.text, self._replies, self._rules)
        return Finding(
            kind=verdict.kind,
            text=verdict.text,
            key=turn.key,
            time=turn.time,
            session=turn.session,
            source=source,
            rule=verdict.rule,
            priority=priority,
            context=refuted,
            suggested=verdict.suggested,
            score=verdict.score,
            part=part,
        )


def _dropped(turn: Turn, reason: str) -> Judged:
    return Judged(turn, logged=False, findings=[], reason=reason)


def _priority(kind: str, cues: set[str]) -> str | None:
    if kind == Kind.ERROR and "severe" in cues:
        return Priority.CRITICAL.value
    return DEFAULT_PRIORITIES.get(kind)
