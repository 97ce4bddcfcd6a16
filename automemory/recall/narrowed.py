"""The two look-ups that only a hub's clients ask for: within one conversation, and a recall of any length."""

from automemory.context import Context
from automemory.recall.choice import LINE_CHARS
from automemory.recall.hits import Hit, scored
from automemory.recall.lookup import finder_for, recall
from automemory.recall.query import read_query
from automemory.settings import Recall
from automemory.state.injections import InjectionLog
from automemory.text.dates import now

MAX_CONVERSATION_LINES = 5000  # Each is ranked, so of a longer conversation only the newest are searched.


def search_conversation(context: Context, session: str, text: str, limit: int) -> list[Hit]:
    """The best messages of one conversation."""
    scopes = context.access.readable()
    lines = context.indexes.keywords(scopes).newest_of_conversation(scopes, session, MAX_CONVERSATION_LINES)
    if not lines:
        return []
    injections = InjectionLog(context.home.root, context.caller.agent, context.caller.session)
    return scored(finder_for(context, scopes).best_hits(read_query(text, now()), limit, injections, among=lines))


def recall_up_to(context: Context, prompt: str, limit: int) -> list[Hit]:
    """What bears on a prompt, with room for `limit` lines whatever the settings allow a turn."""
    room = {"limit": limit, "max_chars": limit * LINE_CHARS}
    return recall(context, prompt, settings=Recall(vars(context.settings.recall) | room))
