"""Notices that a transcript has grown by messages which its reader does not understand.

Hosts add new kinds of bookkeeping all the time, so an unknown event counts only if it holds a sentence, and only if no
turn was understood after it.
"""

import re
from collections import deque
from collections.abc import Iterator

from automemory.hosts.conversations import USER, Json
from automemory.records import Turn

_EVENTS_KEPT = 50
_EVENTS_UNTIL_NOTICE = 3  # One is enough if it says that the user wrote it.
_MAX_DEPTH = 6
_SPEAKER_FIELDS = ("role", "speaker", "author")
_USER_ROLES = ("user", "human")
_SEARCHED_CHARS = 500
_SENTENCE = re.compile(r"\w\W? \S+ \w|[\u3040-\u30ff\u4e00-\u9fff]{4}")  # three words, or a script without spaces


def unread_notice(conversation: str) -> str:
    """What is reported. It never varies, so that its hash in a cursor tells `doctor` that the fault lasts."""
    return f"{conversation}: it has grown, but nothing new in it is understood. The host may have changed its format."


class UnreadTail:
    """The events since the last turn that was understood."""

    def __init__(self, parser: object) -> None:
        """A parser may have the method `skips(event)`, which says whether it leaves an event out on purpose."""
        self._skips = getattr(parser, "skips", None)
        self._events: deque[Json] = deque(maxlen=_EVENTS_KEPT)
        self._unreadable = 0

    def note(self, event: Json, turns: list[Turn]) -> None:
        """Note an event and the turns that it gave. This is called for every line, so it judges nothing yet."""
        if turns and (turns[0].text or turns[0].role != USER):
            self._events.clear()
            self._unreadable = 0
        else:
            self._events.append(event)

    def note_unreadable(self) -> None:
        """Note a line that is not JSON, or on which the parser failed."""
        self._unreadable += 1

    def holds_messages(self) -> bool:
        """Whether something seems to have been said in these events."""
        unknown = [event for event in self._events if not (self._skips and self._skips(event))]
        if any(_is_users_message(part) for event in unknown for part in _parts(event)):
            return True
        suspects = self._unreadable
        if self._skips:  # Otherwise these may be events that the parser knows well.
            suspects += sum(map(_holds_sentence, unknown))
        return suspects >= _EVENTS_UNTIL_NOTICE


def _is_users_message(part: object) -> bool:
    if not isinstance(part, dict):
        return False
    return any(part.get(field) in _USER_ROLES for field in _SPEAKER_FIELDS) and _holds_sentence(part)


def _holds_sentence(value: object) -> bool:
    texts = [part for part in _parts(value) if isinstance(part, str) and not part.startswith("/")]  # not a path
    return any(_SENTENCE.search(text, 0, _SEARCHED_CHARS) for text in texts)


def _parts(value: object, depth: int = 0) -> Iterator[object]:
    """A JSON value, and every value inside it."""
    yield value
    if depth < _MAX_DEPTH and isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _parts(inner, depth + 1)
