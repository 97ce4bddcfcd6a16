"""The optional step that has a language model decide about suggestions, in batches and within a daily budget."""

import time
from datetime import timedelta

from automemory.capture.filing import Evidence
from automemory.capture.review.applying import apply_decisions
from automemory.capture.review.decisions import ACTIONS_WITH_TARGET, Action, Decision, parse_decisions
from automemory.capture.review.request import (
    INSTRUCTIONS,
    Question,
    askable,
    fitting_one_call,
    questions_about,
    request,
)
from automemory.capture.review.suggestions import Suggestion
from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.hosts.language_model import language_model
from automemory.records import Step, StepName
from automemory.routine.backoff import seconds_to_wait
from automemory.scopes import ScopeKind
from automemory.state.registered_transcripts import registered_projects
from automemory.state.review_calls import MAX_TRIES, ReviewCalls
from automemory.text.dates import now

BATCH_SIZE = 20
_STEP_SECONDS = 60  # No further call starts after so long.
_APPLYING_SECONDS = 30


def review(context: Context) -> Step:
    """Ask about each batch that is due. A failure ends the step, and is reported until a call succeeds."""
    reviewer = _Reviewer(context)
    deadline = time.monotonic() + _STEP_SECONDS
    while time.monotonic() < deadline and (batch := reviewer.claim_batch()):
        reviewer.ask_about(batch)
    calls = ReviewCalls.load(context.home.root, context.caller.agent)
    counts = {"kept": reviewer.kept, "dropped": reviewer.dropped, "waiting": len(reviewer.unasked(calls))}
    warnings = (f"The review will be tried again: {calls.last_failure}",) if calls.failures else ()
    return Step(StepName.REVIEW.value, counts, warnings)


class _Reviewer:
    """Holds the lock to claim a batch and to apply the answer, and never while the model thinks."""

    def __init__(self, context: Context) -> None:
        self.kept = 0
        self.dropped = 0
        self._context = context
        self._root = context.home.root
        self._agent = context.caller.agent
        self._settings = context.settings.review
        projects = sorted(registered_projects(self._root, self._agent))
        self._scopes = [ScopeKind.AGENT.named(self._agent), *map(ScopeKind.PROJECT.named, projects)]

    def unasked(self, calls: ReviewCalls) -> list[Suggestion]:
        """The suggestions to ask about, best first. Those that an unusable answer was about come last."""
        suggestions = [one for one in askable(self._context, self._scopes) if calls.tries_of(one.id) < MAX_TRIES]
        return sorted(suggestions, key=lambda one: calls.tries_of(one.id))

    def claim_batch(self) -> list[Question]:
        """The next batch, if one is due. Its call is paid for at once, and keeps other processes from asking too."""
        calls = ReviewCalls.load(self._root, self._agent)
        batch = self._due_batch(calls)
        if not batch:
            return []
        questions = fitting_one_call(questions_about(self._context, batch))
        with ReviewCalls.changing(self._root, self._agent) as latest:
            if latest != calls:  # Another process was quicker.
                return []
            latest.count_call()
            latest.not_before = time.time() + self._settings.timeout_seconds + _APPLYING_SECONDS
        return questions

    def ask_about(self, batch: list[Question]) -> None:
        """Make one call, and apply its answer. A failure is noted, and changes no memory."""
        settings = self._settings
        try:
            model = language_model(settings.model, self._context.home, self._agent, settings.timeout_seconds)
            answer = model.ask(INSTRUCTIONS, request(batch))
        except AutomemoryError as error:
            self._note_failure(error, describe(error), tried=[])
            return
        try:
            self._apply(_decisions_in(answer, batch), batch)
        except AutomemoryError as error:
            self._note_failure(error, f"the model's answer was not used: {describe(error)}", tried=batch)

    def _due_batch(self, calls: ReviewCalls) -> list[Suggestion]:
        if calls.calls_today >= self._settings.calls_per_day or time.time() < calls.not_before:
            return []
        unasked = self.unasked(calls)
        said_by = now() - timedelta(minutes=self._settings.wait_minutes)
        if len(unasked) < BATCH_SIZE and not any(one.finding.time <= said_by for one in unasked):
            return []
        # Each new try takes half as many, so that one suggestion cannot keep spoiling the answer about the others.
        size = BATCH_SIZE // 2 ** calls.tries_of(unasked[0].id)
        return unasked[:size]

    def _apply(self, decisions: list[Decision], batch: list[Question]) -> None:
        """Whatever the owner decided or forgot while the model was thinking stays as they left it."""
        asked = {question.suggestion.id.upper() for question in batch}
        with ReviewCalls.changing(self._root, self._agent) as calls:
            waiting_ids = {one.id for one in askable(self._context, self._scopes)}
            gone = asked - {suggestion_id.upper() for suggestion_id in waiting_ids}
            current = [one for one in decisions if gone.isdisjoint([one.id.upper(), one.target.upper()])]
            decided = apply_decisions(self._context, current, Evidence.MODEL, self._scopes)
            calls.use_tries(_ids(batch), MAX_TRIES)
            calls.tries = {one: tries for one, tries in calls.tries.items() if one in waiting_ids}
            calls.note_success()
        dropped = sum(one.action == Action.DROP for one in decided)
        self.dropped += dropped
        self.kept += len(decided) - dropped

    def _note_failure(self, error: AutomemoryError, message: str, tried: list[Question]) -> None:
        with ReviewCalls.changing(self._root, self._agent) as calls:
            calls.use_tries(_ids(tried), 1)
            calls.note_failure(message, seconds_to_wait(calls.failures, error))


def _decisions_in(answer: str, batch: list[Question]) -> list[Decision]:
    """Raises UsageError unless the answer holds decisions, and all are about what the model was shown."""
    decisions = parse_decisions(answer)
    if not decisions:
        raise UsageError("it holds no decision.")
    asked = {suggestion_id.upper() for suggestion_id in _ids(batch)}
    shown = asked | {entry.id.upper() for question in batch for entry in question.related}
    for number, decision in enumerate(decisions, 1):
        if decision.id.upper() not in asked:
            raise UsageError(f"decision {number} is about no suggestion that was sent.")
        if decision.action in ACTIONS_WITH_TARGET and decision.target.upper() not in shown:
            raise UsageError(f"the target of decision {number} is nothing that was sent.")
    return decisions


def _ids(batch: list[Question]) -> list[str]:
    return [question.suggestion.id for question in batch]
