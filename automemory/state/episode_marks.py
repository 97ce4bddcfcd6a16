"""What we know of the episodes that were written, so that a deleted one stays deleted. It holds no text."""

import json
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from automemory.home import files
from automemory.state.handled_keys import HandledKeys, KeyPairs
from automemory.text.plain import short_hash
from automemory.versions import refuse_newer

GROUPS = "groups"  # the list of the conversations that others could read
BESIDE_MESSAGES = "episodes-beside-messages"  # the list of the episodes whose messages were in the daily log too
_STAMPS_VERSION = 1


def note_groups(handled: HandledKeys, sessions: Iterable[str]) -> None:
    """Note that these conversations were held in a group, which their messages do not show."""
    handled.add(GROUPS, map(short_hash, sessions))


def is_group(handled: HandledKeys, session: str) -> bool:
    """Whether a conversation was held in a group."""
    return handled.has(GROUPS, short_hash(session))


def told_in(handled: HandledKeys, day: date) -> KeyPairs:
    """For each prompt of a day's month that an episode has told of, the key of that episode."""
    return handled.pairs(f"episodes-{day:%Y-%m}")


def load_stamps(home: Path, agent: str) -> dict[str, str]:
    """The stamp that each file of messages had when its episodes were written. Losing them only costs time."""
    path = _stamps_path(home, agent)
    try:
        stored = json.loads(path.read_bytes())
        refuse_newer(path, stored["version"], _STAMPS_VERSION)
        return dict(stored["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def save_stamps(home: Path, agent: str, stamps: dict[str, str]) -> None:
    """Store these stamps in place of the earlier ones."""
    files.replace(_stamps_path(home, agent), json.dumps({"version": _STAMPS_VERSION, "files": stamps}).encode())


def _stamps_path(home: Path, agent: str) -> Path:
    return home / "automemory" / "state" / "episodes" / f"{agent}.json"
