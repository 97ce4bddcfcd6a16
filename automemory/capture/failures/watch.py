"""Follows one conversation, and says what each turn adds to the failures of its tools."""

from typing import NamedTuple

from automemory.capture.failures.fixes import FixFinder
from automemory.capture.failures.results import SUCCEEDED, Circumstances, Failure, judge_result
from automemory.capture.failures.tool_calls import EDITORS, file_name, is_web_tool, redact_line
from automemory.capture.failures.unfixed import UnfixedFailures
from automemory.capture.judge.rules import Rules
from automemory.capture.origins import Origin
from automemory.records import Finding, Kind, Priority, Turn
from automemory.text.sentences import sentences

_MAX_TRIED_CHARS = 300
_READ_CHARS = 400
_OPENING_SENTENCES = 2
_MAX_EXPLANATION_CHARS = 240


class Outcome(NamedTuple):
    """What a tool's result adds."""

    findings: list[Finding]
    reason: str = ""  # why it adds nothing


class _FailedTurn(NamedTuple):
    turn: Turn
    failure: Failure


class FailureWatch:
    """Is shown every turn in its order, also those that were handled before."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._unfixed = UnfixedFailures()
        self._prompt: Turn | None = None
        self._written_files: set[str] = set()
        self._latest: _FailedTurn | None = None  # Nothing has been said or done since this failure.

    def prompt(self, turn: Turn) -> None:
        """Begin an exchange."""
        self._prompt = turn
        self._latest = None

    def reply(self, turn: Turn) -> list[Finding]:
        """What the assistant's message adds to the failure just before it: that it was one, or why it happened."""
        latest = self._latest
        self._latest = None
        if latest is None:
            return []
        if latest.failure.doubtful:
            return [self._note(latest)] if self._confirms_failure(turn) else []
        explanation = self._explanation(turn, latest)
        if not explanation:
            return []
        return [_finding(*latest)._replace(key=turn.key, context=explanation, amends=True)]

    def tool_result(self, turn: Turn) -> Outcome:
        """Judge a tool's result, which may be a failure or the fix of one."""
        self._latest = None
        failure = judge_result(turn, Circumstances(self._written_files, self._is_job), self._rules)
        if failure is SUCCEEDED:
            if turn.tried and turn.tool.lower() in EDITORS:
                self._written_files.add(file_name(turn.tried))
            return Outcome(self._unfixed.fixed_by(turn), failure.rule)
        if not failure.text:
            return Outcome([], failure.rule)
        self._latest = _FailedTurn(turn, failure)
        if failure.doubtful:
            return Outcome([], "may be a harmless probe; the reply decides")
        return Outcome([self._note(self._latest)])

    def _note(self, failed: _FailedTurn) -> Finding:
        finding = _finding(*failed)
        self._unfixed.add(finding, FixFinder(failed.turn, failed.failure, self._rules))
        return finding

    def _is_job(self) -> bool:
        if self._prompt is None:
            return False
        return self._prompt.machine or "job" in self._rules.cues_in(self._prompt.text[:_READ_CHARS])

    def _confirms_failure(self, reply: Turn) -> bool:
        """A missing file is a failure if somebody asked for work, and the agent did not just carry on."""
        if not self._prompt or self._prompt.machine:
            return False
        cues = self._rules.cues_in(reply.text[:_READ_CHARS])
        if "failure_told" in cues:
            return True
        only_asked = self._rules.cues_in(self._prompt.text[:_READ_CHARS]) & {"checking", "question"}
        return not (only_asked or cues & {"unbothered", "offer"})

    def _explanation(self, reply: Turn, failed: _FailedTurn) -> str:
        """The reply's opening, if it says why. A stranger or a web page may have dictated it, and then it is left."""
        if not reply.owner or failed.failure.suggested or is_web_tool(failed.turn.tool.lower()):
            return ""
        for sentence in sentences(reply.text[:_READ_CHARS])[:_OPENING_SENTENCES]:
            cues = self._rules.cues_in(sentence)
            if "explains" in cues and not cues & {"question", "offer"} and failed.failure.text not in sentence:
                return redact_line(sentence, _MAX_EXPLANATION_CHARS)
        return ""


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
        suggested=failure.suggested,
        score=failure.score,
    )
