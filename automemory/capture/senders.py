"""Tells whether a sender is the owner, also in a group for which neither the host nor the settings say so."""

import re
from collections.abc import Callable, Sequence
from enum import StrEnum

from automemory.home.access import is_local_client, is_owner
from automemory.records import Turn
from automemory.state.handled_keys import KeyPairs
from automemory.text.plain import short_hash

SENDERS = "senders"  # the name of the list
_MAX_SHORT_ID_DIGITS = 15  # Telegram's ids are shorter than this, and Discord's are longer.
_ID_PREFIX = re.compile(r"[+@]|[a-z]{2,5}_|U(?=[A-Z0-9]{8})")  # a phone number, Matrix, Feishu and its like, Slack
_SOMEBODY_ELSE = short_hash("somebody else")


class _Seen(StrEnum):
    """The ways in which a sender is noted. The values are part of stored hashes."""

    AS_OWNER = "as owner"  # in a direct chat, or with the host's word for it
    ALONE = "alone"  # as the first person to speak in any group
    IN_CHAT = "in chat"


class Senders:
    """Who has written to one agent. It is stored, since a conversation is read a few turns at a time."""

    def __init__(
        self,
        owners: Sequence[str] = (),
        agent: str = "",
        seen: KeyPairs | None = None,
        look_ahead: Callable[[], None] = lambda: None,
    ) -> None:
        """`look_ahead` is called before a guess, to `note_direct` the messages that have yet to be read."""
        self._owners = owners
        self._agent = agent
        self._seen = KeyPairs() if seen is None else seen
        self._look_ahead = look_ahead

    def is_owner(self, turn: Turn, among_others: bool = False) -> bool:
        """Whether the owner sent a message. It is `among_others` if it shows that other people are in its chat."""
        self.note_direct(turn)
        is_open_question = turn.group and turn.owner is None and not self._owners
        if turn.group and not self._owners and not turn.machine:
            self._note_in_chat(turn, among_others)
        if is_open_question and _is_from_a_person(turn):
            return self._is_owner_in_group(turn)
        return is_owner(turn.owner, turn.sender_id, turn.group, self._owners)

    def note_direct(self, turn: Turn) -> None:
        """Note the sender of a message that is the owner's without any guess about a group."""
        if self._owners or not _is_from_a_person(turn):
            return
        if is_owner(turn.owner, turn.sender_id, turn.group, owners=()):
            self._seen.add(self._key(_Seen.AS_OWNER, _channel_of(turn.sender_id)), short_hash(turn.sender_id))

    def _note_in_chat(self, turn: Turn, among_others: bool) -> None:
        chat = self._chat_key(turn)
        if _is_from_a_person(turn):
            self._seen.add(chat, short_hash(turn.sender_id))
        if among_others:
            self._seen.add(chat, _SOMEBODY_ELSE)

    def _is_owner_in_group(self, turn: Turn) -> bool:
        """The owner is the one sender of direct chats on this channel or, failing any, the one person in the group."""
        self._look_ahead()
        only_this_sender = {short_hash(turn.sender_id)}
        channel = _channel_of(turn.sender_id)
        if direct_senders := self._seen.values(self._key(_Seen.AS_OWNER, channel)):
            return direct_senders == only_this_sender
        if self._seen.values(self._chat_key(turn)) != only_this_sender:
            return False
        # Otherwise a guest would only have to be the first to speak in a new conversation.
        alone = self._key(_Seen.ALONE, channel)
        if not self._seen.values(alone):
            self._seen.add(alone, short_hash(turn.sender_id))
        return self._seen.values(alone) == only_this_sender

    def _chat_key(self, turn: Turn) -> str:
        return self._key(_Seen.IN_CHAT, turn.chat or turn.session)

    def _key(self, how: _Seen, where: str) -> str:
        return short_hash(self._agent, how, where)


def _is_from_a_person(turn: Turn) -> bool:
    """Whether the turn names the person who sent it. An id with a minus is that of a whole group."""
    if turn.machine or not turn.sender_id:
        return False
    return not (turn.sender_id.startswith("-") or is_local_client(turn.sender_id))


def _channel_of(sender_id: str) -> str:
    """The owner has another id on each channel. Transcripts seldom name the channel, but an id's form shows it."""
    if sender_id.isdecimal():
        return "short number" if len(sender_id) <= _MAX_SHORT_ID_DIGITS else "long number"
    prefix = _ID_PREFIX.match(sender_id)
    return prefix[0] if prefix else "name"
