"""Splits a stored user message, which can hold command results, relayed messages and several queued ones."""

import re
from collections.abc import Iterator, Sequence

from automemory.home.access import is_owner
from automemory.records import Role, Turn
from automemory.text.plain import short_hash
from automemory.text.wrappers import envelope, is_command, is_machine_prompt, strip_injected, strip_wrappers

# The host puts what happened since the last turn before the message, each event as "System: [time] event".
_SYSTEM_LINE = re.compile(r"(?m)^System(?: \(untrusted\))?: \[[^\]\n]{0,60}\] ?(.*)\n?")
# An event such as "Slack message in #general from Ada: hello".
_RELAYED_MESSAGE = re.compile(
    r"\w+(?:\[[^\]]{0,60}\])? (?P<place>DM|message in [^:]{1,120}?) from (?P<sender>[^:]{1,80}): (?P<text>.*)"
)
# An event such as "Exec failed (build, code 1) :: output".
_COMMAND_RESULT = re.compile(
    r"Exec (?P<ending>completed|failed|finished) "
    r"\([^()]{0,120}?(?:code (?P<code>-?\d+)|signal \w+)?\)"
    r"(?: :: (?P<output>.*))?"
)
# The lines that stand before and between messages that arrived while the agent was busy.
_QUEUE_HEADING = re.compile(r"(?m)^(?:\[Queued messages while agent was busy\]|(?:---\s{1,4})?Queued #\d+.*)$")
# An event may show only the start of a message, so only the start is compared.
_PREVIEW_CHARS = 30


def split_message(stored: Turn, owners: Sequence[str]) -> Iterator[Turn]:
    """Yield the tool results and the messages in a stored message, without wrappers and with their senders."""
    if "Queued #" in stored.text and "[Queued messages" in stored.text:
        for queued in _queued_messages(stored):
            yield from split_message(queued, owners)
        return
    turn = _with_sender(stored)
    text, events = _take_events(strip_wrappers(turn.text))
    relayed = []
    for number, event in enumerate(events):
        if result := _COMMAND_RESULT.match(event):
            yield _tool_turn(turn, number, result, owners)
        elif message := _RELAYED_MESSAGE.match(event):
            relayed.append(_relayed_turn(turn, message))
    for number, part in enumerate(_spoken_parts(turn, text, relayed)):
        only_events = not part.text and "System" in turn.text
        machine = part.machine or only_events or is_machine_prompt(part.text) or is_command(part.text)
        yield part._replace(key=_part_key(turn, number), machine=machine, owner=_is_from_owner(part, owners))


def _queued_messages(stored: Turn) -> Iterator[Turn]:
    parts = [part for part in _QUEUE_HEADING.split(strip_injected(stored.text)) if part.strip()]
    for number, part in enumerate(parts):
        text = part.replace("[Queued", "[")  # A part must not be taken for a queue again.
        yield stored._replace(text=text, key=_part_key(stored, number))


def _with_sender(turn: Turn) -> Turn:
    """Fill in from the message's envelope what the host did not store beside it."""
    sender, sender_id, group = envelope(turn.text)
    if not (sender or sender_id or group):
        return turn
    return turn._replace(sender=turn.sender or sender, sender_id=turn.sender_id or sender_id, group=turn.group or group)


def _take_events(text: str) -> tuple[str, list[str]]:
    """The text without its system lines, and the event of each."""
    if "System" not in text:
        return text, []
    return _SYSTEM_LINE.sub("", text).strip(), _SYSTEM_LINE.findall(text)


def _tool_turn(turn: Turn, number: int, result: re.Match[str], owners: Sequence[str]) -> Turn:
    failed = result["ending"] == "failed" or result["code"] not in (None, "0")
    output = result["output"] or ""
    if failed and not result["code"]:
        output += " (aborted by signal)"
    return turn._replace(
        key=short_hash(turn.key, "exec", str(number)),
        role=Role.TOOL.value,
        tool="exec",
        text=output,
        failed=failed,
        owner=_is_from_owner(turn, owners),
    )


def _relayed_turn(turn: Turn, message: re.Match[str]) -> Turn:
    group = turn.group or message["place"] != "DM"
    return turn._replace(text=message["text"], sender_id=turn.sender_id or message["sender"], group=group)


def _spoken_parts(turn: Turn, text: str, relayed: list[Turn]) -> list[Turn]:
    """The relayed messages, and then the text itself. One that only previews the text says who sent the text."""
    parts = []
    carrier = turn
    for message in relayed:
        if _is_preview(message.text, text):
            carrier = message
        else:
            parts.append(message)
    if text or not parts:
        parts.append(carrier._replace(text=text))
    return parts


def _is_preview(relayed: str, text: str) -> bool:
    start = " ".join(relayed.split())[:_PREVIEW_CHARS].rstrip("….")
    return start in " ".join(text.split())


def _is_from_owner(turn: Turn, owners: Sequence[str]) -> bool:
    return is_owner(turn.owner, turn.sender_id, turn.group, owners)


def _part_key(turn: Turn, number: int) -> str:
    if number == 0:
        return turn.key
    return short_hash(turn.key, str(number))
