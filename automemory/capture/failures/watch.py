"""Follows one conversation, and says what each turn adds to the failures of its tools."""

from typing import NamedTuple

from automemory.capture.failures.results import SUCCEEDED, Failure, judge_result
from automemory.capture.failures.tool_calls import redact_line
from automemory.capture.failures.unfixed import UnfixedFailure, UnfixedFailures
from automemory.capture.judge.rules import Rules
from automemory.capture.origins import Origin
from automemory.records import Finding, Kind, Priority, Turn

_MAX_TRIED_CHARS = 300
_READ_CHARS = 400


class Outcome(NamedTuple):
    """What a tool's result adds."""

    findings: list[Finding]
    reason: str = ""  # why it adds nothing


class FailureWatch:
    """Is shown every turn in its order, also those that were handled before."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._unfixed = UnfixedFailures(rules)
        self._prompt: Turn | None = None
        self._possible: UnfixedFailure | None = None  # The next reply decides whether it was a failure.
        self._unexplained: Finding | None = None  # The assistant has not spoken since this failure.

    def prompt(self, turn: Turn) -> None:
        """Begin an exchange."""
        self._prompt = turn
        self._possible = None
        self._unexplained = None

    def reply(self, turn: Turn) -> list[Finding]:
        """What the assistant's message adds to the failure before it."""
        findings = []
        if self._possible and self._confirms_failure(turn):
            self._note(self._possible)
            findings.append(self._possible.finding)
        if self._unexplained and "failure_told" in self._rules.cues_in(turn.text[:_READ_CHARS]):
            explanation = redact_line(turn.text, _READ_CHARS)
            findings.append(self._unexplained._replace(key=turn.key, context=explanation, amends=True))
        self._possible = None
        self._unexplained = None
        return findings

    def tool_result(self, turn: Turn) -> Outcome:
        """Judge a tool's result, which may be a failure or the fix of one."""
        self._possible = None
        failure = judge_result(turn, self._rules)
        if failure is SUCCEEDED:
            return Outcome(self._unfixed.fixed_by(turn), failure.rule)
        if not failure.text:
            return Outcome([], failure.rule)
        unfixed = UnfixedFailure(turn, _finding(turn, failure), steps=[])
        if failure.doubtful:
            self._possible = unfixed
            return Outcome([], "may be a harmless probe; the reply decides")
        self._note(unfixed)
        return Outcome([unfixed.finding])

    def _note(self, failure: UnfixedFailure) -> None:
        self._unfixed.add(failure)
        self._unexplained = failure.finding

    def _confirms_failure(self, reply: Turn) -> bool:
        """A missing file is a failure if somebody asked for work, and the agent did not just carry on."""
        if not self._prompt or self._prompt.machine:
            return False
        cues = self._rules.cues_in(reply.text[:_READ_CHARS])
        if "failure_told" in cues:
            return True
        only_asked = self._rules.cues_in(self._prompt.text[:_READ_CHARS]) & {"checking", "question"}
        return not (only_asked or cues & {"unbothered", "offer"})


def _finding(turn: Turn, failure: Failure) -> Finding:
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
