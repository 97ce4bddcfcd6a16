"""Works out which stored records the owner's requests in a conversation mean, and queues them to be erased."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from automemory.context import Context
from automemory.index.keywords import KeywordIndex
from automemory.index.rows import Row
from automemory.records import Kind, Role, message_id
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.state.retracted import Retracted
from automemory.text.terms import terms

if TYPE_CHECKING:
    from automemory.capture.retraction import Retraction

_MAX_CANDIDATES = 200


def queue_retractions(context: Context, scope: str, retraction: "Retraction", later_keys: Collection[str] = ()) -> None:
    """Take up a request, unless that was done before. `later_keys` are messages that only seem to precede it."""
    queue = Retracted(context.home.root, context.caller.agent)
    if queue.has_request(retraction.turn.key):
        return
    _blank_prompts(context.home.root, retraction.turn.session)
    if retraction.fact:
        scopes = list(dict.fromkeys([scope, *context.access.all_writable]))
        rows = _stating(retraction, context.indexes.keywords(scopes), scopes)
        records = [(row.scope, row.id) for row in rows]
    else:
        keys = list(retraction.previous_keys)
        if not keys:
            keys = _previous_in_log(retraction, context.indexes.keywords([scope]), scope, later_keys)
        handled = HandledKeys(context.home.root)
        handled.add(FORGOTTEN, keys)
        handled.save()
        records = [(scope, message_id(key)) for key in keys]
    queue.add(retraction.turn.key, records)


def _blank_prompts(home: Path, session: str) -> None:
    """The log of turns cannot tell which message is meant, so it loses every prompt of the conversation so far."""
    from automemory.state.turn_log import edit_turns

    edit_turns(home, lambda turn: turn.without_text() if turn.session == session else turn)


def _stating(retraction: "Retraction", index: KeywordIndex, scopes: list[str]) -> list[Row]:
    """The entries and the owner's messages from before the request that plainly state its fact."""
    from automemory.text.echoes import plainly_states

    asked_at = retraction.turn.time.timestamp()
    rows = []
    for row in index.matching(terms(retraction.fact), scopes, _MAX_CANDIDATES):
        is_ours_to_erase = row.origin == Role.USER if row.kind == Kind.LOG else row.kind != Kind.NOTE
        is_earlier = (row.epoch or 0) <= asked_at
        if is_ours_to_erase and is_earlier and plainly_states(row.text.partition("\n")[0], retraction.fact):
            rows.append(row)
    # An entry takes its message along. Naming the message too would take its other entries.
    entry_keys = {key for row in rows if row.kind != Kind.LOG for key in row.keys.split()}
    return [row for row in rows if row.kind != Kind.LOG or row.keys not in entry_keys]


def _previous_in_log(
    retraction: "Retraction", index: KeywordIndex, scope: str, later_keys: Collection[str]
) -> list[str]:
    """The keys of the owner's last logged message before a request, and of the replies to it."""
    asked_at = retraction.turn.time.timestamp()
    keys: list[str] = []
    answers_owner = False
    for row in index.conversation(scope, retraction.turn.session):
        if (row.epoch or 0) > asked_at or row.keys in later_keys:
            continue
        if row.origin != Role.ASSISTANT:
            answers_owner = row.origin == Role.USER
        if row.origin == Role.USER:
            keys = []
        if answers_owner:
            keys.append(row.keys)
    return keys
