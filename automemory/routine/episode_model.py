"""The optional step that has the reviewing model rewrite finished episodes, within the review's daily budget."""

import time
from datetime import date, timedelta
from typing import NamedTuple

from automemory.capture.episodes.choice import Summary
from automemory.capture.episodes.rewriting import INSTRUCTIONS, request, summaries_in
from automemory.capture.episodes.sittings import Sitting
from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.hosts.language_model import ENDPOINT, language_model
from automemory.records import Step, StepName
from automemory.routine.backoff import seconds_to_wait
from automemory.routine.episode_log import EpisodeLog, Written, episode_log
from automemory.routine.episodes import scopes_with_episodes
from automemory.settings import Settings
from automemory.state.changes import changing, locked
from automemory.state.handled_keys import HandledKeys
from automemory.state.review_calls import ReviewCalls
from automemory.text.dates import now

_ASKED = "episodes-asked"  # the list of the sittings that the model has answered about
_BATCH_SIZE = 6
_RECENT_DAYS = 7
_MIN_PROMPTS = 3  # A shorter sitting is told well enough by its own sentences.
_SHARE_FOR_SUGGESTIONS = 1 / 3  # So much of the day's budget is left to them.


class _Due(NamedTuple):
    scope: str
    day: date
    sitting: Sitting


def rewrite_episodes(context: Context) -> Step:
    """Make one call, if one is due. The lock is not held while the model thinks."""
    settings = context.settings.review
    batch = _claim_batch(context) if _is_allowed(context.settings) else []
    if not batch:
        return Step(StepName.EPISODES.value, {})
    sittings = [due.sitting for due in batch]
    try:
        model = language_model(settings.model, context.home, context.caller.agent, settings.timeout_seconds)
        answer = model.ask(INSTRUCTIONS, request(sittings))
    except AutomemoryError as error:
        _end_call(context, error)
        return _step(0, f"The episodes will be tried again: {describe(error)}")
    _end_call(context, None)
    try:
        return _step(_apply(context, batch, summaries_in(answer, sittings)))
    except UsageError:
        _apply(context, batch, {})
        return _step(0, "The model's answer was not used, so the episodes stay in their conversations' own words.")


def _step(rewritten: int, *warnings: str) -> Step:
    return Step(StepName.EPISODES.value, {"rewritten": rewritten}, warnings)


def _is_allowed(settings: Settings) -> bool:
    """An endpoint that is not to read conversations does not get them this way either."""
    return settings.review.episodes and (settings.review.model != ENDPOINT or settings.distill.conversations)


def _claim_batch(context: Context) -> list[_Due]:
    """The next batch, if one is due. Its call is paid for at once, and keeps other processes from asking too."""
    settings = context.settings.review
    with locked(context.home.root):
        calls = ReviewCalls.load(context.home.root, context.caller.agent)
        budget = settings.calls_per_day - int(settings.calls_per_day * _SHARE_FOR_SUGGESTIONS)
        if calls.calls_today >= budget or time.time() < calls.not_before:
            return []
        batch = _unasked(context)[:_BATCH_SIZE]
        began_by = now() - timedelta(minutes=settings.wait_minutes)
        if len(batch) < _BATCH_SIZE and not any(due.sitting.start <= began_by for due in batch):
            return []
        calls.count_call()
        calls.not_before = time.time() + settings.timeout_seconds
        calls.save(context.home.root, context.caller.agent)
    return batch


def _unasked(context: Context) -> list[_Due]:
    asked = HandledKeys(context.home.root).keys(_ASKED)
    days = [now().date() - timedelta(days=back) for back in range(_RECENT_DAYS)]
    found = []
    for scope in scopes_with_episodes(context):
        log = episode_log(context, scope)
        for due in (_Due(scope, day, sitting) for day in days for sitting in log.sittings(day)):
            is_ready = due.sitting.is_over(now()) and len(due.sitting.prompts) >= _MIN_PROMPTS
            if is_ready and due.sitting.key not in asked and _as_we_chose_it(log, due):
                found.append(due)
    return found


def _as_we_chose_it(log: EpisodeLog, due: _Due) -> Written | None:
    written = log.episode_of(due.day, due.sitting)
    return written if written and written.episode.is_as_we_chose_it else None


def _apply(context: Context, batch: list[_Due], summaries: dict[str, Summary]) -> int:
    """Whatever the owner edited or forgot while the model was thinking stays as they left it."""
    rewritten = 0
    with changing(context.home.root, StepName.EPISODES.value) as changes:
        for due in batch:
            log = episode_log(context, due.scope)
            is_unchanged = _texts(due.sitting) in map(_texts, log.sittings(due.day))
            written = _as_we_chose_it(log, due)
            if written and is_unchanged and due.sitting.key in summaries:
                log.replace(changes, written, due.sitting, summaries[due.sitting.key], by_model=True)
                rewritten += 1
        handled = HandledKeys(context.home.root)
        handled.add(_ASKED, [due.sitting.key for due in batch])
        handled.save()
    return rewritten


def _texts(sitting: Sitting) -> list[str]:
    return [message.text for message in sitting.messages]


def _end_call(context: Context, error: AutomemoryError | None) -> None:
    """Let the next call start: at once, or after a failure when its wait is over."""
    with ReviewCalls.changing(context.home.root, context.caller.agent) as calls:
        if error:
            calls.note_failure(describe(error), seconds_to_wait(calls.failures, error))
        else:
            calls.note_success()
