"""The suggestions that a caller may review, and the messages that they came from."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from automemory.capture.filing import Filing
from automemory.capture.origins import Origin
from automemory.capture.review.suggestions import Suggestion
from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.home import files
from automemory.markdown.suggestion_folder import SuggestionFolder, scopes_with_suggestions
from automemory.records import Record, message_id
from automemory.scopes import ScopeKind
from automemory.state.registered_transcripts import registered_projects
from automemory.text.dates import now
from automemory.text.plain import one_line

_MAX_ID_CHARS = 200
_MAX_REPLY_AGE_SECONDS = 7 * 24 * 60 * 60  # Without a bound, a first message would have us read the whole index.


class Said(NamedTuple):
    """Where a suggestion came from. Either text is empty if the logs do not hold it."""

    message: str = ""
    reply_before: str = ""


class _Ranked(NamedTuple):
    rank: float
    suggestion: Suggestion
    record: Record


class _Reading(NamedTuple):
    """A file of suggestions as this process last read it. Nobody changes the suggestions in it."""

    basis: tuple[object, ...]  # It holds for as long as this stays the same.
    ranked: list[_Ranked]


_readings: dict[Path, _Reading] = {}


def reviewable_scopes(context: Context, only: str | None = None) -> list[str]:
    """The scopes whose suggestions a caller sees. Anybody but the owner, in private, sees none."""
    readable = context.access.readable(only)
    if not context.caller.private:
        return []
    existing = scopes_with_suggestions(context.home.root)
    return [scope for scope in readable if scope in existing]


def waiting(context: Context, scopes: list[str]) -> list[Suggestion]:
    """The suggestions of these scopes, best first. A file that cannot be read is noted as a problem."""
    return [ranked.suggestion for ranked in _best_first(context, scopes)]


def waiting_records(context: Context, scopes: list[str]) -> list[Record]:
    """The same suggestions, as users see them."""
    return [ranked.record for ranked in _best_first(context, scopes)]


def count_waiting(context: Context) -> dict[str, int]:
    """How many suggestions wait in each scope that the caller reads, and in each project that the agent works in."""
    scopes = reviewable_scopes(context)
    if context.caller.private and context.access.enabled:
        scopes += map(ScopeKind.PROJECT.named, registered_projects(context.home.root, context.caller.agent))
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
    for message in index.with_id(message_id(suggestion.finding.key), scopes):
        since = (message.epoch or 0) - _MAX_REPLY_AGE_SECONDS
        replies = index.said_before(message, Origin.ASSISTANT, since)
        return Said(message.text, replies[0].text if replies else "")
    return Said()


def _best_first(context: Context, scopes: list[str]) -> list[_Ranked]:
    found = [ranked for scope in scopes for ranked in _read(context, scope)]
    return sorted(found, key=lambda ranked: ranked.rank, reverse=True)


def _read(context: Context, scope: str) -> list[_Ranked]:
    """Parsing a full file is slow, and the page asks several times for each screen, so the result is kept."""
    path = SuggestionFolder.of(context.home.root, scope).path
    try:
        content = files.read_bytes(path)
    except (OSError, AutomemoryError) as error:
        context.problems.append(describe(error))
        return []
    minute = now().replace(second=0, microsecond=0)  # Ranks fade and suggestions expire as time goes by.
    basis = (content, minute, context.settings.capture.suggestion_days)
    if path in _readings and _readings[path].basis == basis:
        return _readings[path].ranked
    suggestions = Filing(context.home, context.caller.agent, context.access).suggestions(scope)
    context.problems += map(describe, suggestions.unreadable)
    ranked = [_Ranked(one.rank(), one, one.record) for one in suggestions.waiting]
    if not suggestions.unreadable:
        _readings[path] = _Reading(basis, ranked)
    return ranked
