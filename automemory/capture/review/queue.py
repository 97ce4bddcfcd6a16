"""The suggestions that a caller may review, and the messages that they came from."""

from collections import Counter
from typing import NamedTuple

from automemory.capture.filing import Filing
from automemory.capture.origins import Origin
from automemory.capture.review.suggestions import Suggestion, best_first
from automemory.context import Context
from automemory.errors import describe
from automemory.markdown.suggestion_folder import scopes_with_suggestions
from automemory.scopes import ScopeKind
from automemory.state.registered_transcripts import registered_transcripts
from automemory.text.plain import one_line

_MAX_ID_CHARS = 200
_MAX_REPLY_AGE_SECONDS = 7 * 24 * 60 * 60  # Without a bound, a first message would have us read the whole index.


class Said(NamedTuple):
    """Where a suggestion came from. Either text is empty if the logs do not hold it."""

    message: str = ""
    reply_before: str = ""


def reviewable_scopes(context: Context, only: str | None = None) -> list[str]:
    """The scopes whose suggestions a caller sees. Anybody but the owner, in private, sees none."""
    readable = context.access.readable(only)
    if not context.caller.private:
        return []
    existing = scopes_with_suggestions(context.home.root)
    return [scope for scope in readable if scope in existing]


def waiting(context: Context, scopes: list[str]) -> list[Suggestion]:
    """The suggestions of these scopes, best first. A file that cannot be read is noted as a problem."""
    filing = Filing(context.home, context.caller.agent, context.access)
    found = []
    for scope in scopes:
        suggestions = filing.suggestions(scope)
        context.problems += map(describe, suggestions.unreadable)
        found += suggestions.waiting
    return best_first(found)


def count_waiting(context: Context) -> dict[str, int]:
    """How many suggestions wait in each scope that the caller reads, and in each project that the agent works in."""
    scopes = reviewable_scopes(context)
    if context.caller.private and context.access.enabled:
        transcripts = registered_transcripts(context.home.root, context.caller.agent)
        scopes += [ScopeKind.PROJECT.named(project) for _host, _path, project in transcripts if project]
    return dict(Counter(suggestion.scope for suggestion in waiting(context, list(dict.fromkeys(scopes)))))


def find_suggestion(context: Context, suggestion_id: str) -> Suggestion | None:
    """The suggestion with this id, if the caller sees one."""
    wanted = plain_id(suggestion_id)
    return next((one for one in waiting(context, reviewable_scopes(context)) if one.id.upper() == wanted), None)


def plain_id(given: str) -> str:
    """An id as it is compared: in capitals, and without the brackets in which a heading shows it."""
    return one_line(given, _MAX_ID_CHARS).strip("[]").upper()


def source_of(context: Context, suggestion: Suggestion) -> Said:
    """The first message that said a suggestion, and the reply before that."""
    scopes = [suggestion.scope]
    index = context.indexes.keywords(scopes)
    for message in index.with_id(f"log-{suggestion.finding.key}", scopes):
        since = (message.epoch or 0) - _MAX_REPLY_AGE_SECONDS
        replies = index.said_before(message, Origin.ASSISTANT, since)
        return Said(message.text, replies[0].text if replies else "")
    return Said()
