"""Follows one conversation, and says for each turn what is worth remembering."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rapidfuzz import fuzz

from automemory.capture.judge.classifier import Classifier
from automemory.capture.judge.failures import fix_for, is_step, judge_result, redact_line
from automemory.capture.judge.rules import Rules, normalised
from automemory.capture.judge.statements import Statement, Verdict, judge
from automemory.records import Finding, Turn
from automemory.text.chatter import is_chatter
from automemory.text.plain import one_line
from automemory.text.sentences import sentences

_OUTSIDE_TOOLS = ("web", "fetch", "browser", "mail", "search", "__")
_MAX_OPEN_FAILURES = 5


class Judged(NamedTuple):
    turn: Turn
    logged: bool
    findings: list[Finding]
    reason: str = ""  # why nothing was kept


class UnfixedFailure(NamedTuple):
    """A failure that a later call may still fix."""

    call: Turn
    finding: Finding
    steps: list[Turn]


def find(
    turns: Iterable[Turn], rules: Rules, classifier: Classifier | None, handled: Callable[[Turn], bool]
) -> Iterator[Judged]:
    """Turns that are already `handled` are only context for the others."""
    conversation = _Conversation(rules, classifier if rules.classifier else None)
    for turn in turns:
        yield conversation.follow(turn, handled(turn))


class _Conversation:
    def __init__(self, rules: Rules, classifier: Classifier | None) -> None:
        self._rules, self._classifier = rules, classifier
        self._reply: Turn | None = None  # the assistant's last words
        self._open: list[UnfixedFailure] = []
        self._begin_exchange(None)

    def _begin_exchange(self, request: Turn | None) -> None:
        self._request = request
        self._results: list[Turn] = []
        self._failure: Finding | None = None
        self._unexplained = False
        self._doubtful: UnfixedFailure | None = None

    def follow(self, turn: Turn, handled: bool) -> Judged:
        if turn.role == "tool":
            return self._tool(turn)
        if turn.role == "user":
            self._begin_exchange(turn)
        if turn.role == "user" and turn.machine:
            return Judged(turn, False, [], "machine-written prompt")
        chatter = is_chatter(turn.text)
        judged = Judged(turn, False, [], "greeting or acknowledgement")
        if not chatter and (not handled or self._doubtful):
            judged = self._spoken(turn)
        if turn.role == "assistant":
            self._reply, self._unexplained = turn if not turn.machine else self._reply, False
        return judged

    def _spoken(self, turn: Turn) -> Judged:
        statement = Statement(turn, self._reply if turn.role == "user" else None, self._rules)
        findings, reasons = self.confirm_possible_failure(statement), []
        for verdict in judge(statement, self._classifier):
            if refusal := self._refusal(statement, verdict):
                reasons.append(refusal)
            elif verdict.kind == "error" and turn.role == "assistant" and self._failure:
                reasons.append("explains the failure before it")
                if self._unexplained and not self._echoes(verdict.text):
                    findings.append(self._failure._replace(key=turn.key, context=verdict.text, amends=True))
            else:
                findings.append(self._finding(statement, verdict))
        return Judged(turn, not turn.machine, findings, "; ".join(reasons))

    def _refusal(self, statement: Statement, verdict: Verdict) -> str:
        """Only the owner's own words can become something that the agent will obey."""
        turn = statement.turn
        if verdict.kind == "nothing":
            return verdict.rule
        if verdict.kind == "error":
            planted = not turn.owner and "instruction" in statement.all_cues
            return "an instruction from someone who is not the owner" if planted else ""
        if turn.machine or not turn.owner:
            return "not the owner's words, nor a reply to them"
        if turn.role == "user" and statement.relays(verdict.text):
            return "somebody else's words, passed on"
        if turn.role == "assistant" and (self._read_outside_text() or self._echoes(verdict.text)):
            return "may repeat a web page or tool output"
        return ""

    def _finding(self, statement: Statement, verdict: Verdict) -> Finding:
        turn, kind = statement.turn, verdict.kind
        source = "guest" if turn.role == "user" and not turn.owner else turn.role
        priority = {"correction": "high", "error": "critical" if "severe" in statement.all_cues else "medium"}.get(kind)
        corrected = statement.previous.text if kind == "correction" and statement.previous else ""
        finding = Finding(kind, verdict.text, turn.key, turn.time, turn.session, source, verdict.rule, priority)
        if kind == "error" and turn.role == "user":
            self._failure = finding
        return finding._replace(
            context=_closest(corrected, verdict.text), priority="low" if source == "guest" else priority
        )

    def _tool(self, turn: Turn) -> Judged:
        self._results = [*self._results[-20:], turn]
        failure = judge_result(turn, self._rules)
        self._doubtful = None
        if not failure.text:
            return Judged(turn, False, self._fixes(turn) if failure.rule == "succeeded" else [], failure.rule)
        tried = redact_line(f"{turn.tool}: {turn.tried}" if turn.tried else turn.tool, 300)
        finding = Finding(
            "error", failure.text, turn.key, turn.time, turn.session, "tool", failure.rule, "medium", tried
        )
        if failure.doubtful:
            self._doubtful = UnfixedFailure(turn, finding, [])
            return Judged(turn, False, [], "may be a harmless probe; the reply decides")
        return Judged(turn, False, [self._keep_open(UnfixedFailure(turn, finding, []))])

    def confirm_possible_failure(self, statement: Statement) -> list[Finding]:
        """A missing file is a failure if somebody asked for work, and the agent did not just carry on."""
        doubtful, self._doubtful = self._doubtful, None
        if not doubtful or not self._request or self._request.machine:
            return []
        checking = self._rules.cues(normalised(self._request.text[:400])) & {"checking", "question"}
        if "failure_told" not in statement.all_cues and (checking or statement.all_cues & {"unbothered", "offer"}):
            return []
        return [self._keep_open(doubtful)]

    def _keep_open(self, failure: UnfixedFailure) -> Finding:
        self._open = [*self._open[1 - _MAX_OPEN_FAILURES :], failure]
        self._failure, self._unexplained = failure.finding, True
        return failure.finding

    def _fixes(self, turn: Turn) -> list[Finding]:
        found = []
        for failure in list(self._open):
            if fix := fix_for(failure.call, turn, failure.steps, self._rules):
                found.append(failure.finding._replace(key=turn.key, time=turn.time, fix=fix, amends=True))
            if fix or (turn.tried and turn.tried == failure.call.tried):
                self._open.remove(failure)
        if self._open and not found and is_step(turn, self._rules):
            for failure in self._open:
                failure.steps.append(turn)
        return found

    def _read_outside_text(self) -> bool:
        return any(word in result.tool.lower() for result in self._results for word in _OUTSIDE_TOOLS)

    def _echoes(self, text: str) -> bool:
        return any(
            fuzz.partial_ratio(text[:200], result.text[:20_000], score_cutoff=75)
            for result in self._results
            if len(result.text) > 12
        )


def _closest(reply: str, correction: str) -> str:
    """What was corrected: the reply or, of a long one, the sentence most like the correction."""
    if len(reply) <= 240:
        return one_line(reply)
    return one_line(
        max(sentences(reply) or [reply], key=lambda sentence: fuzz.token_set_ratio(sentence, correction)), 240
    )
