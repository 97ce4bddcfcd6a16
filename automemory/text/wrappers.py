"""Takes the host's wrappers and injected memory off a message. The markers are in `data/wrappers.txt`.

Hooks import this before every turn, so it does without `typing`, and compiles a pattern only when it is needed.
"""

import json
import re
from functools import cache

from automemory.text.lists import groups

# A label, then a JSON object in a fence.
_ENVELOPE = r"(?m)^(?:Conversation info|Sender)[^\n]{0,40}\n\s{0,9}```json\s(\{[^`]{0,4000}\})\s*```"
# As in "[Telegram Ada id:42 2026-01-31 09:00] ". A group's id is negative.
_CHANNEL_PREFIX = r"(?m)^\[[A-Z]\w+ [^\]\n]{0,80}? id:(?P<id>-?\d+)[^\]\n]{0,80}\] "
# A slash and a name, perhaps addressed to a bot as in "/status@kiln_bot".
_COMMAND = r"/(?P<name>[a-z][\w:-]*)(?:@\w+)?(?:\s|$)"
# How far into a message we look for each of these.
_ENVELOPE_REACH_CHARS = 20_000
_MACHINE_MARKER_REACH_CHARS = 600
_END_OF_TEXT = "\0"


def strip_wrappers(text: str) -> str:
    """The writer's own words, with `<private>` spans and recalled memory removed."""
    for needle, pattern in _patterns("injected") + _patterns("wrappers"):
        if needle in text:
            text = re.sub(pattern, "", text)
    return text.strip()


def strip_injected(text: str, keep_lines: bool = False) -> str:
    """Remove only recalled memory and `<private>` spans. With `keep_lines`, later lines keep their numbers."""
    for needle, pattern in _patterns("injected"):
        if needle in text:
            text = re.sub(pattern, _line_ends_of if keep_lines else "", text)
    return text


def strip_closed(text: str, group: str) -> str:
    """Remove the blocks of one group, "injected" or "wrappers", from a user's own file.

    Only blocks that end are removed. `<private>` spans and time prefixes stay: theirs are the needles of one character.
    """
    for needle, pattern in _patterns(group):
        if len(needle) > 1 and needle in text:
            text = _remove_closed(pattern, text)
    return text


def envelope(text: str) -> tuple[str, str, bool]:
    """The sender's name and id, and whether the chat is a group, where an older host says so only in the text."""
    fields = _envelope_fields(text[:_ENVELOPE_REACH_CHARS])
    name = fields.get("sender") or fields.get("name") or ""
    sender_id = fields.get("sender_id") or fields.get("id") or ""
    return str(name), str(sender_id), bool(fields.get("is_group_chat"))


def is_machine_prompt(text: str) -> bool:
    """Whether unwrapped user text was written by the host or a scheduler."""
    markers = groups("wrappers")
    if text.startswith(markers["machine_starts"]):
        return True
    start = text[:_MACHINE_MARKER_REACH_CHARS]
    return any(marker in start for marker in markers["machine_holds"])


def is_command(text: str) -> bool:
    """`/compact` and `/model x` are commands; `/etc/hosts is wrong` and `/tmp is full again` are not."""
    if not text.startswith("/"):
        return False
    match = re.match(_COMMAND, text)
    return match is not None and match["name"] not in groups("wrappers")["root_folders"]


def _line_ends_of(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _remove_closed(pattern: str, text: str) -> str:
    """A block that never ends runs on into the mark that we put after the text, which gives it away."""

    def keep_if_unclosed(match: re.Match[str]) -> str:
        return match[0] if _END_OF_TEXT in match[0] else ""

    stripped = re.sub(pattern, keep_if_unclosed, f"{text}\n{_END_OF_TEXT}")
    return stripped.removesuffix(_END_OF_TEXT).removesuffix("\n")


def _envelope_fields(text: str) -> dict[str, object]:
    """What was said first wins: the first envelope is the host's, and a later one could be typed."""
    fields: dict[str, object] = {}
    if "```json" in text:
        for block in re.findall(_ENVELOPE, text):
            try:
                fields = json.loads(block) | fields
            except (ValueError, RecursionError):
                continue
    if " id:" in text:
        prefix = re.search(_CHANNEL_PREFIX, text)
        if prefix:
            fields.setdefault("sender_id", prefix["id"])
            fields.setdefault("is_group_chat", prefix["id"].startswith("-"))
    return fields


@cache
def _patterns(group: str) -> list[tuple[str, str]]:
    """Each pattern of a group, after the needle that a text must hold for the pattern to be run."""
    patterns = []
    for item in groups("wrappers")[group]:
        needle, _, pattern = item.partition(" => ")
        patterns.append((needle, pattern))
    return patterns
