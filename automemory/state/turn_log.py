"""The bounded log of why each line was put before a turn. It holds ids and the start of each prompt.

`deliveries.py` appends to it, one line of JSON for each turn.
"""

import json
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from automemory.home import files
from automemory.paths import state_folder
from automemory.state.deliveries import OLDER_TURNS_NAME, TURNS_NAME
from automemory.versions import refuse_newer_marks

_VERSION = 1
_BEFORE_VERSION = '{"version":'
_LAST_TIME = 2**35  # Every system has a date for the times up to this one.


class Reason(StrEnum):
    """Why a line was injected."""

    BRIEF = "brief"
    PROFILE = "profile"
    FIX = "fix"
    RECALL = "recall"
    UNKNOWN = "unknown"  # Release 1 kept no reasons.


class Match(StrEnum):
    """What a recalled line has in common with the prompt."""

    WORDS = "words"
    DAYS = "days"
    MEANING = "meaning"
    OWNER = "owner"  # The prompt asks what is known about them.


class LoggedLine(NamedTuple):
    """One injected record."""

    id: str
    scope: str
    reason: Reason
    score: float | None = None
    words: tuple[str, ...] = ()  # those of the prompt that the record holds too
    match: Match = Match.WORDS


class LoggedTurn(NamedTuple):
    """What was put before one prompt."""

    time: float
    agent: str
    session: str | None
    prompt: str  # its redacted start; empty if there was none, or it is not to be kept
    lines: list[LoggedLine]

    def to_line(self) -> str:
        """The turn as the log holds it. It is ASCII, so a write that is cut short leaves readable text."""
        lines = [line._asdict() for line in self.lines]
        return json.dumps({"version": _VERSION, **self._asdict(), "lines": lines}) + "\n"

    def without_text(self) -> "LoggedTurn":
        """The same turn without any word of its prompt."""
        return self._replace(prompt="", lines=[line._replace(words=()) for line in self.lines])


def read_turns(home: Path, session: str | None = None) -> list[LoggedTurn]:
    """Every agent's turns, oldest first, in one conversation or in all. Damaged lines are passed over."""
    text = "\n".join(map(_read, _paths(home)))
    if not session:
        return _parse(text)
    quoted = json.dumps(session)  # Looking for this is far quicker than parsing every line.
    likely = "\n".join(line for line in text.split("\n") if quoted in line)
    return [turn for turn in _parse(likely) if turn.session == session]


def edit_turns(home: Path, edit: Callable[[LoggedTurn], LoggedTurn]) -> None:
    """Replace each turn with `edit(turn)`. Damaged lines are dropped, since they may hold any text."""

    def edited(text: str) -> str:
        return "".join(edit(turn).to_line() for turn in _parse(text))

    # The newer file comes first, because a hook may make it the older one meanwhile.
    for path in reversed(_paths(home)):
        if not files.read_bytes(path).isascii():  # We did not write this.
            path.unlink()
        files.rewrite(path, edited)
        files.staging_path(path.resolve()).unlink(missing_ok=True)


def _read(path: Path) -> str:
    text = files.read_bytes(path).decode("utf-8", "replace")
    refuse_newer_marks(path, text, _BEFORE_VERSION, _VERSION)
    return text


def _paths(home: Path) -> tuple[Path, Path]:
    folder = Path(state_folder(str(home)))
    return folder / OLDER_TURNS_NAME, folder / TURNS_NAME


def _parse(text: str) -> list[LoggedTurn]:
    turns = []
    for line in text.split("\n"):
        try:
            turns.append(_turn_of(line))
        except (ValueError, TypeError, KeyError):
            continue
    return turns


def _turn_of(text: str) -> LoggedTurn:
    fields = json.loads(text)
    if fields["version"] != _VERSION or not 0 <= fields["time"] <= _LAST_TIME:
        raise ValueError("not a turn that we wrote")
    lines = [_line_of(one) for one in fields["lines"]]
    return LoggedTurn(fields["time"], fields["agent"], fields["session"], fields["prompt"], lines)


def _line_of(fields: Any) -> LoggedLine:
    return LoggedLine(
        id=fields["id"],
        scope=fields["scope"],
        reason=Reason(fields["reason"]),
        score=fields["score"],
        words=tuple(fields["words"]),
        match=Match(fields["match"]),
    )
