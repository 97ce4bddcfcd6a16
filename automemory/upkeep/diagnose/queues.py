"""Checks what waits for a server or a model: the outboxes, distillation and the review."""

from collections.abc import Iterator

from automemory.external.links import TEAM, Link, links
from automemory.home.home import Home
from automemory.records import Check
from automemory.settings import Review, Settings
from automemory.state.review_calls import ReviewCalls
from automemory.state.undistilled import Undistilled


def queue_checks(home: Home, settings: Settings, agent: str) -> Iterator[Check]:
    """Check each queue that the settings put to use."""
    for link in links(home.root, agent, settings):
        if link.name == TEAM or link.settings.send:
            yield _check_outbox(link)
    if settings.distill.is_on:
        yield _check_distillation(Undistilled(home.root, agent))
    if settings.review.model:
        yield _check_review(settings.review, ReviewCalls.load(home.root, agent))


def _check_outbox(link: Link) -> Check:
    backlog = link.outbox.backlog()
    detail = f"backlog: {backlog.waiting} messages wait for {link.title}, {backlog.rejected} of them rejected"
    if backlog.waiting:
        return Check("outbox", "warn", detail, fix=f"check the settings under [{link.name}], then automemory capture")
    return Check("outbox", "ok", detail)


def _check_distillation(undistilled: Undistilled) -> Check:
    failed = [conversation for conversation in undistilled if conversation.failures > 0]
    detail = f"{len(failed)} conversations wait after a failure"
    if failed:
        return Check("distillation", "warn", detail, fix="check distill.url and distill.model")
    return Check("distillation", "ok", detail)


def _check_review(settings: Review, calls: ReviewCalls) -> Check:
    detail = f"by {settings.model}, {calls.calls_today} of {settings.calls_per_day} calls made today"
    if calls.failures:
        fix = "check review.model, and that this model answers"
        return Check("review", "warn", f"{detail}; the last one failed: {calls.last_failure}", fix)
    return Check("review", "ok", detail)
