"""Reads who sent a message, and where, from the envelope that an older host puts into its text.

Hooks import this before every turn, so it does without `typing`.
"""

import json
import re

# A label, then a JSON object in a fence.
_ENVELOPE = r"(?m)^(?:Conversation info|Sender)[^\n]{0,40}\n\s{0,9}```json\s(\{[^`]{0,4000}\})\s*```"
# As in "[Telegram Ada id:42 2026-01-31 09:00] ". In a group it names the group, and "Ada (42): " follows it.
_CHANNEL_PREFIX = (
    r"(?m)^\[[A-Z]\w+ (?P<name>[^\]\n]{0,80}?) id:(?P<id>-?\d+)[^\]\n]{0,80}\] "
    r"(?:(?P<member>[^\n:]{1,80}) \((?:id:)?(?P<member_id>[^()\s]{1,60})\): )?"
)
_SIGNATURE = r"(?m)^\[from: [^\]\n]{1,80} \((?:id:)?([^()\s]{1,60})\)\]$"  # Some channels name the member last.
# The host shows what was said in a group since the agent's last reply, in JSON or as lines.
_HISTORY = r"(?m)^(?:Chat history since last reply|\[Chat messages since your last reply).*((?:\n.+)+)"
_SPEAKER_IN_JSON = r'"sender": ?"([^"\n]{1,200})"'
_REACH_CHARS = 20_000


class Envelope:
    """What the text says about its sender. Whatever it does not say is empty or false."""

    def __init__(self, text: str) -> None:
        start = text[:_REACH_CHARS]
        fields = _prefix_fields(start) | _json_fields(start)
        self.sender = str(fields.get("sender") or fields.get("name") or "")
        self.sender_id = str(fields.get("sender_id") or fields.get("id") or "")
        self.group = bool(fields.get("is_group_chat"))
        self.chat = str(fields.get("chat_id") or fields.get("conversation_label") or fields.get("group_subject") or "")
        self.shows_others = "Chat " in start and self._history_shows_others(start)

    def _history_shows_others(self, text: str) -> bool:
        history = re.search(_HISTORY, text)
        if not history:
            return False
        speakers = re.findall(_SPEAKER_IN_JSON, history[1]) or history[1].strip().split("\n")
        own_names = [name for name in (self.sender, self.sender_id) if name]
        return not all(any(name in speaker for name in own_names) for speaker in speakers)


def _json_fields(text: str) -> dict[str, object]:
    """What was said first wins: the first envelope is the host's, and a later one could be typed."""
    fields: dict[str, object] = {}
    if "```json" not in text:
        return fields
    for block in re.findall(_ENVELOPE, text):
        try:
            fields = json.loads(block) | fields
        except (ValueError, RecursionError):
            continue
    return fields


def _prefix_fields(text: str) -> dict[str, object]:
    if " id:" not in text:
        return {}
    _, _, current_message = text.rpartition("[Current message - respond to this]")
    prefix = re.search(_CHANNEL_PREFIX, current_message)
    if not prefix:
        return {}
    is_group = prefix["id"].startswith("-") or prefix["name"].endswith(" channel")
    if not is_group:
        return {"id": prefix["id"]}
    chat_id = f"-{prefix['id'].removeprefix('-')}"  # With its minus, it cannot be taken for a person's id.
    group: dict[str, object] = {"is_group_chat": True, "chat_id": chat_id, "id": chat_id}
    member_ids = {prefix["member_id"], *re.findall(_SIGNATURE, current_message)} - {None}
    if len(member_ids) != 1:  # If they differ, the sender has typed one of them.
        return group
    return group | {"id": member_ids.pop(), "name": prefix["member"]}
