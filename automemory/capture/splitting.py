"""Splits a stored user message, which can hold command results, relayed messages and several queued ones."""

import re
from collections.abc import Iterator

from automemory.capture.senders import Senders
from automemory.records import Role, Turn
from automemory.text.plain import short_hash
from automemory.text.prompts import HostEvent, Message, read_prompt

# An event such as "Exec failed (build, code 1) :: output".
_COMMAND_RESULT = re.compile(
    r"Exec (?P<ending>completed|failed|finished) "
    r"\([^()]{0,120}?(?:code (?P<code>-?\d+)|signal \w+)?\)"
    r"(?: :: (?P<output>.*))?",
    re.DOTALL,
)


def split_message(stored: Turn, senders: Senders) -> Iterator[tuple[Turn, str]]:
    """Yield the tool results and the messages in a stored message, each with the matter that it quotes."""
    prompt = read_prompt(stored.text)
    spoken = []
    for message in prompt.messages:
        turn = spoken_turn(stored, message)
        owner = senders.is_owner(turn, among_others=message.envelope.shows_others)
        spoken.append((turn._replace(owner=owner), message.quoted))
    last_turn, _ = spoken[-1]
    for event in prompt.events:
        if result := _COMMAND_RESULT.match(event.text):
            yield _tool_turn(stored._replace(owner=last_turn.owner), event, result), ""
    yield from spoken


def spoken_turn(stored: Turn, message: Message) -> Turn:
    """One message of a stored one. Its text fills in what the host did not store about the sender."""
    envelope = message.envelope
    number_in_queue, number = message.position
    turn = stored._replace(
        key=_part_key(_part_key(stored.key, number_in_queue), number),
        text=message.words,
        machine=stored.machine or message.machine,
        sender=stored.sender or envelope.sender,
        sender_id=stored.sender_id or envelope.sender_id or message.relayed_from,
        group=stored.group or envelope.group or message.relayed_in_group,
        chat=stored.chat or envelope.chat,
    )
    names = ("", turn.sender, turn.sender_id)
    if message.relayed_alone and message.relayed_from not in names:  # The envelope is that of somebody else's message.
        return turn._replace(sender="", sender_id=message.relayed_from, owner=None)
    return turn


def _tool_turn(stored: Turn, event: HostEvent, result: re.Match[str]) -> Turn:
    failed = result["ending"] == "failed" or result["code"] not in (None, "0")
    output = result["output"] or ""
    if failed and not result["code"]:
        output += " (aborted by signal)"
    number_in_queue, number = event.position
    return stored._replace(
        key=short_hash(_part_key(stored.key, number_in_queue), "exec", str(number)),
        role=Role.TOOL.value,
        tool="exec",
        text=output,
        failed=failed,
    )


def _part_key(key: str, number: int) -> str:
    if number == 0:
        return key
    return short_hash(key, str(number))
