"""Lists episodes by their time."""

from datetime import date

from automemory.context import Context
from automemory.errors import UsageError
from automemory.index.keywords import KeywordIndex
from automemory.index.rows import Row
from automemory.records import Record
from automemory.text.dates import seconds_of


def timeline(context: Context, since: date | None, until: date | None, limit: int | None = None) -> list[Record]:
    """The episodes of these days and of those between them, newest first."""
    if since and until and since > until:
        raise UsageError(f"the first day, {since}, is after the last, {until}.")
    scopes = context.access.readable()
    index = context.indexes.keywords(scopes)
    episodes = index.episodes(scopes, seconds_of(since, until))
    return [_with_session(row, index).record for row in episodes[:limit]]


def _with_session(episode: Row, index: KeywordIndex) -> Row:
    """An episode names its first message, and that names the conversation."""
    first_messages = index.with_id(f"log-{episode.keys}", [episode.scope])
    return episode._replace(session=first_messages[0].session) if first_messages else episode
