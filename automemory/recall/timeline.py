"""Lists episodes by their time, and answers the questions that only ask what went on."""

from datetime import date

from automemory.context import Context
from automemory.errors import UsageError
from automemory.index.keywords import KeywordIndex
from automemory.index.rows import Row
from automemory.recall.hits import Hit
from automemory.recall.query import Query
from automemory.recall.signals import is_from_named_days
from automemory.records import Kind, Record, message_id
from automemory.text.dates import now, seconds_of
from automemory.text.plain import clip
from automemory.text.prompts import read_prompt
from automemory.text.sentences import sentences
from automemory.text.terms import units
from automemory.text.time_questions import TimeQuestion, time_question

_RECENT_EPISODES = 5
_MIN_EPISODE_CHARS = 100  # Where there is less room for each, the oldest are left out.
_IN_VIEW_SECONDS = 60 * 60  # The agent still has what its own conversation began so recently.
_UNWRAPPED_CHARS = 20_000
_SCORE = 1.0


def timeline(context: Context, since: date | None, until: date | None, limit: int | None = None) -> list[Record]:
    """The episodes of these days and of those between them, newest first."""
    if since and until and since > until:
        raise UsageError(f"the first day, {since}, is after the last, {until}.")
    scopes = context.access.readable()
    index = context.indexes.keywords(scopes)
    episodes = index.episodes(scopes, seconds_of(since, until))
    return [_with_session(row, index).record for row in episodes[:limit]]


def recall_episodes(context: Context, prompt: str, indexing_seconds: float) -> list[Hit] | None:
    """The episodes that a question about time asks for, oldest first. None leaves the prompt to ordinary recall."""
    settings = context.settings.recall
    said = read_prompt(prompt[:_UNWRAPPED_CHARS])
    if said.machine or not settings.limit:
        return None
    question = time_question(said.words, now().date())
    if question is None or (question.subject and not question.only_last):
        return None
    scopes = context.access.readable()
    index = context.indexes.keywords(scopes, indexing_seconds)
    first, last = question.days or (None, None)
    episodes = index.episodes(scopes, seconds_of(first, last))
    asked_for = _asked_for(question, episodes, index, context.caller.session)
    if not asked_for:  # The days may still have notes, or messages that release 1 logged.
        is_answered = not question.subject and not index.written(seconds_of(first, last), scopes, 1)
        return [] if is_answered else None
    shown = asked_for[: max(1, settings.max_chars // _MIN_EPISODE_CHARS)]
    fitted = _within(settings.max_chars, [_with_session(row, index) for row in shown])
    return [Hit(row, points=0, signals={}, relevance=_SCORE, score=_SCORE) for row in reversed(fitted)]


def from_days_asked_about(hits: list[Hit], query: Query) -> list[Hit]:
    """Leave out the messages of other days, if a question is about days that have an answer.

    If they have none, the owner may have the day wrong. An entry holds whenever it was written, so it always stays.
    """
    if not (_asks_about_days(query) and any(is_from_named_days(query, hit.row) for hit in hits)):
        return hits
    return [hit for hit in hits if hit.row.kind != Kind.LOG or is_from_named_days(query, hit.row)]


def _asks_about_days(query: Query) -> bool:
    """Neither "What shall I cook today?" nor "It failed yesterday. Which port is it?" does."""
    if not query.between or len(list(sentences(query.text))) > 1:
        return False
    _start, end = query.between
    return query.asks_memory or (query.is_question and end <= now().timestamp())


def _asked_for(question: TimeQuestion, episodes: list[Row], index: KeywordIndex, session: str | None) -> list[Row]:
    """Both lists have the newest first."""
    if question.days:
        return episodes
    subject = set(units(question.subject))
    on_subject = [row for row in episodes if subject.issubset(row.terms.split())]
    recent = [_with_session(row, index) for row in on_subject[: _RECENT_EPISODES + 1]]
    earlier = [row for row in recent if not _is_in_view(row, session)] or recent
    if question.only_last:  # A conversation that began earlier may have gone on longer.
        return sorted(earlier, key=lambda row: _end_of(row, earlier, index), reverse=True)[:1]
    return earlier[:_RECENT_EPISODES]


def _is_in_view(episode: Row, session: str | None) -> bool:
    age = now().timestamp() - (episode.epoch or 0)
    return session is not None and episode.session == session and age < _IN_VIEW_SECONDS


def _end_of(episode: Row, others: list[Row], index: KeywordIndex) -> float:
    """When an episode's conversation last went on, that day. Of one conversation, only the newest episode counts."""
    start = episode.epoch or 0
    if any(other.session == episode.session and (other.epoch or 0) > start for other in others):
        return start
    day = date.fromtimestamp(start)
    last_messages = index.last_spoken(episode.scope, episode.session or "", seconds_of(day, day))
    return max([start, *(message.epoch or 0 for message in last_messages)])


def _within(max_chars: int, episodes: list[Row]) -> list[Row]:
    if sum(len(row.text) for row in episodes) <= max_chars:
        return episodes
    return [row._replace(text=clip(row.text, max_chars // len(episodes))) for row in episodes]


def _with_session(episode: Row, index: KeywordIndex) -> Row:
    """An episode names its first message, and that names the conversation."""
    first_messages = index.with_id(message_id(episode.keys), [episode.scope])
    return episode._replace(session=first_messages[0].session) if first_messages else episode
