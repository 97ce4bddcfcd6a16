"""Reads a prompt as the host delivers it: the sender's own words, the quoted matter, and whether a machine wrote it.

Capture and recall both read prompts with `read_prompt`. It imports nothing heavy, and takes linear time.
"""

import json
import re
from typing import NamedTuple

from automemory.text.envelopes import Envelope
from automemory.text.wrappers import is_command, is_machine_prompt, patterns, strip_group, strip_injected

# The lines that stand before and between messages that arrived while the agent was busy.
_QUEUE_TITLE = "[Queued messages while agent was busy]"
_QUEUE_HEADING = r"(?m)^(?:\[Queued messages while agent was busy\]|(?:---\s{1,4})?Queued #\d+.*)$"
# The host puts what happened since the last turn before the message, as "System: [time] event". The further lines of
# an event have no time.
_EVENT = r"(?m)^System(?: \(untrusted\))?: \[[^\]\n]{0,60}\] ?(.*(?:\nSystem(?: \(untrusted\))?:(?! \[\d).*)*)\n?"
_EVENT_LINE_START = r"\nSystem(?: \(untrusted\))?: ?"
# An event such as "Slack message in #general from Ada: hello".
_RELAYED_MESSAGE = (
    r"(?s)\w+(?:\[[^\]]{0,60}\])? (?P<place>DM|message in [^:]{1,120}?) from (?P<sender>[^:]{1,80}): (?P<text>.*)"
)
_VOICE_TRANSCRIPT = r'(?m)^\[Audio transcript[^\]\n]{0,60}\]: (".*")$'
# As in "Ada: " or "Ada (42): ".
_SPEAKER = r"(?P<name>[^\n:]{1,80}?)(?: \([^()\n]{1,60}\))?:(?: |\n|$)"
_HOST_NOTES = ("System", "<<<BEGIN_OPENCLAW")  # A prompt that is empty without these is the host's.
_PREVIEW_CHARS = 30  # An event may show only the start of a message, so only the start is compared.
_MAX_PREVIEWS = 50  # Each is searched for in the whole prompt, so further ones count as messages of their own.


class Message(NamedTuple):
    """What one sender sent at one time."""

    words: str  # their own
    quoted: str  # what came with them from elsewhere: a forward, an attachment, the description of an image
    machine: bool
    envelope: Envelope
    position: tuple[int, int] = (0, 0)  # its number in the queue, and then among the messages that were relayed there
    relayed_from: str = ""  # the sender, if an event of the host's names them
    relayed_in_group: bool = False
    relayed_alone: bool = False  # Only the event holds it, and the envelope is that of the message after it.


class HostEvent(NamedTuple):
    """Something that the host reports before a message, such as the end of a command."""

    text: str
    position: tuple[int, int]  # the number of its message in the queue, and then its own


class Prompt(NamedTuple):
    """A prompt, which may hold several messages that were queued or relayed."""

    messages: list[Message]
    events: list[HostEvent]

    @property
    def words(self) -> str:
        """What people wrote themselves."""
        return _joined([message.words for message in self.messages if not message.machine])

    @property
    def quoted(self) -> str:
        """What they forwarded or attached."""
        return _joined([message.quoted for message in self.messages if not message.machine])

    @property
    def machine(self) -> bool:
        """Whether all of it was written by the host, a scheduler or another agent, or is a command to the host."""
        return all(message.machine for message in self.messages)


def read_prompt(raw: str) -> Prompt:
    """Take a prompt apart. It always has at least one message, which may be empty."""
    text = strip_injected(strip_group(raw, "prefaces"))
    bodies = []
    events = []
    for number, part in enumerate(_queued_parts(text)):
        body, event_texts = _read_message(part)
        bodies.append(body._replace(position=(number, 0)))
        events += [HostEvent(event, (number, index)) for index, event in enumerate(event_texts)]
    if not events:
        return Prompt(bodies, events)
    return Prompt(_with_relayed(bodies, events), events)


def as_quotation(text: str) -> str:
    """The text as a block quote, which is not read as its sender's prose."""
    return "\n".join(f"> {line}" for line in text.splitlines() if line.strip())


def _queued_parts(text: str) -> list[str]:
    before, title, _ = text.partition(_QUEUE_TITLE)
    if not title or "Queued #" not in text:
        return [text]
    # A title inside quoted matter must not make the lines after it the sender's own.
    _, quoted = _take_quoted(before, "attachments", "forwards")
    if quoted:
        return [text]
    return [part for part in re.split(_QUEUE_HEADING, text) if part.strip()] or [""]


def _read_message(text: str) -> tuple[Message, list[str]]:
    """One message, and the events before it. Quoted matter goes first, so that no marker in it has any effect."""
    without_blocks = strip_group(text, "machine_blocks")
    own, attached = _take_quoted(without_blocks, "attachments")
    own, forwarded = _take_quoted(own, "forwards")
    envelope = Envelope(own)
    own, events = _take_events(own)
    words = _without_speaker(_bare(own), text, envelope)
    quoted = _joined([_bare(passage) for passage in forwarded + attached])
    if words:
        machine = is_machine_prompt(words, signed=bool(envelope.sender_id)) or is_command(words)
    else:
        has_host_text = without_blocks != text or any(note in text for note in _HOST_NOTES)
        machine = has_host_text and not quoted
    return Message(words=words, quoted=quoted, machine=machine, envelope=envelope), events


def _take_quoted(text: str, *groups: str) -> tuple[str, list[str]]:
    """The text without the quoted matter that the patterns of these groups find, and that matter."""
    passages = []

    def take(match: re.Match[str]) -> str:
        passages.append(match["quoted"])
        return ""

    for group in groups:
        for needle, pattern in patterns(group):
            if needle in text:
                text = re.sub(pattern, take, text)
    return text, passages


def _take_events(text: str) -> tuple[str, list[str]]:
    """The text without its system lines, and the events in them."""
    if "System" not in text:
        return text, []
    text = strip_group(text, "wrappers")  # What others said earlier is in these, and must not pass for an event.
    events = [re.sub(_EVENT_LINE_START, "\n", event) for event in re.findall(_EVENT, text)]
    return re.sub(_EVENT, "", text), events


def _bare(text: str) -> str:
    text = strip_group(strip_group(text, "wrappers"), "residue")
    if "[Audio transcript" in text:
        text = re.sub(_VOICE_TRANSCRIPT, _spoken, text)
    return text.strip()


def _spoken(transcript: re.Match[str]) -> str:
    """The host writes a voice message's transcript as a JSON string."""
    try:
        return str(json.loads(transcript[1]))
    except ValueError:
        return transcript[1]


def _without_speaker(words: str, wrapped: str, envelope: Envelope) -> str:
    """Channels put the sender's name before their words. Any other label, such as "Note:", is the sender's own."""
    speaker = re.match(_SPEAKER, words) if ":" in words else None
    if not speaker:
        return words
    name = speaker["name"]
    is_in_envelope = name in (envelope.sender, envelope.sender_id)
    before_label, has_prefix, _ = wrapped.partition(f"] {speaker[0]}")
    prefix = before_label.rpartition("[")[2]
    if is_in_envelope or (has_prefix and prefix.partition(" ")[2].startswith(f"{name} ")):
        return words[speaker.end() :].strip()
    return words


def _as_previewed(body: Message, preview: Message) -> Message:
    """A label that the message's own preview lacks is the channel's name for the sender."""
    speaker = re.match(_SPEAKER, body.words)
    start = _letters(preview.words)[:_PREVIEW_CHARS]
    if not speaker or _letters(body.words).startswith(start):
        return body
    rest = body.words[speaker.end() :].strip()
    return body._replace(words=rest) if _letters(rest).startswith(start) else body


def _with_relayed(bodies: list[Message], events: list[HostEvent]) -> list[Message]:
    """Put the messages that events relay before the bodies. One that only previews a body says who sent that body."""
    bodies = list(bodies)
    letters = [_letters(body.words + body.quoted) for body in bodies]
    relayed_before: list[list[Message]] = [[] for _ in bodies]
    for count, event in enumerate(reversed(events)):
        match = re.match(_RELAYED_MESSAGE, event.text)
        if not match:
            continue
        message, _ = _read_message(match["text"])
        in_group = match["place"] != "DM"
        number = event.position[0]
        previewed = _previewed(message, letters, number) if count < _MAX_PREVIEWS else None
        if previewed is None:
            relayed = message._replace(relayed_from=match["sender"], relayed_in_group=in_group, relayed_alone=True)
            relayed_before[number].append(relayed._replace(envelope=bodies[number].envelope))
        elif not bodies[previewed].relayed_from:
            body = _as_previewed(bodies[previewed], message)
            bodies[previewed] = body._replace(relayed_from=match["sender"], relayed_in_group=in_group)

    messages = []
    for number, body in enumerate(bodies):
        parts = relayed_before[number][::-1]
        if body.words or body.quoted or not parts:
            parts.append(body)
        messages += [part._replace(position=(number, index)) for index, part in enumerate(parts)]
    return messages


def _previewed(relayed: Message, letters_of_bodies: list[str], first: int) -> int | None:
    """The number of the body that a relayed message shows the start of, if any does."""
    start = _letters(relayed.words + relayed.quoted)[:_PREVIEW_CHARS]
    for number in range(first, len(letters_of_bodies)):
        if start in letters_of_bodies[number]:
            return number
    return None


def _letters(text: str) -> str:
    """A preview differs from its message in spaces, punctuation and mentions."""
    return re.sub(r"(?a:@[\w.-]+)|\W+?", "", text)


def _joined(texts: list[str]) -> str:
    return "\n\n".join(text for text in texts if text)
