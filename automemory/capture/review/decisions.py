"""What a person or a model decides about suggestions, and how that is read from JSON."""

import json
import re
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from automemory.errors import UsageError
from automemory.home.files import BOM
from automemory.records import ENTRY_KINDS
from automemory.text.plain import one_line

MAX_DECISIONS_CHARS = 5_000_000
_SHOWN_CHARS = 60
_EXAMPLE = '[{"id": "FACT-20260405-1a2b3c4d", "action": "keep", "text": "An optional new wording."}]'
_THINKING = re.compile(r"(?s)\A\s*<think>.*?</think>")  # what a reasoning model writes before its answer
_FENCE = re.compile(r"```|~~~")


class Action(StrEnum):
    """What becomes of a suggestion."""

    KEEP = "keep"  # It becomes an entry, or one for each new wording.
    DROP = "drop"  # It is dismissed, and is not suggested again.
    MERGE = "merge"  # It says what the target says, and only counts there.
    SUPERSEDE = "supersede"  # It is kept, and replaces the target.


ACTIONS_WITH_TARGET = (Action.MERGE, Action.SUPERSEDE)
_ACTIONS_BY_WORD = {action.value: action for action in Action} | {
    "accept": Action.KEEP,
    "reword": Action.KEEP,
    "dismiss": Action.DROP,
}
_SKIP = "skip"  # The suggestion goes on waiting.
# The names under which each value may stand. The first is the one that the docs give.
_ACTION_NAMES = ("action", "decision")
_TEXT_NAMES = ("text", "texts", "wording", "wordings")
_TARGET_NAMES = ("target", "into", "supersedes")


class Decision(NamedTuple):
    """What is to become of one suggestion."""

    id: str
    action: Action
    wordings: tuple[str, ...] = ()  # One message may hold several facts, which each become an entry.
    kind: str | None = None  # None keeps the kind that was suggested.
    target: str = ""  # the id of the entry or suggestion that it merges into, or supersedes


def parse_decisions(text: str | bytes) -> list[Decision]:
    """Read an array of decisions, or an object that has one under "decisions". Raises UsageError for anything else."""
    stated = json_in(text if isinstance(text, str) else _decoded(text))
    if isinstance(stated, dict):
        stated = stated.get("decisions", [stated])
    if not isinstance(stated, list):
        raise UsageError(f"the decisions must be an array, as in {_EXAMPLE}")
    decisions = []
    for number, item in enumerate(stated, 1):
        try:
            decision = _decision(item)
        except ValueError as error:
            raise UsageError(f"decision {number}: {error}") from None
        if decision:
            decisions.append(decision)
    return decisions


def _decoded(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise UsageError("the decisions are not text in UTF-8. Save the file in that encoding.") from None


def json_in(text: str) -> object:
    """The JSON in a text, which may stand in one code fence."""
    if len(text) > MAX_DECISIONS_CHARS:
        raise UsageError(f"the decisions are longer than the limit of {MAX_DECISIONS_CHARS:,} characters.")
    text = _THINKING.sub("", text.removeprefix(BOM))
    if not text.lstrip().startswith(("[", "{")) and (fence := _FENCE.search(text)):
        fenced = text[fence.end() :].rpartition(fence[0])[0]
        text = fenced.removeprefix("json").removeprefix("JSON")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"the decisions are not valid JSON ({error}). Write them as in {_EXAMPLE}") from None


def _decision(item: object) -> Decision | None:
    """None for a suggestion that is skipped. Raises ValueError with what is wrong."""
    if not isinstance(item, dict):
        raise ValueError("it is not an object.")
    suggestion_id = _word(item, ("id",))
    if not suggestion_id:
        raise ValueError('it has no "id".')
    word = _word(item, _ACTION_NAMES).lower()
    if word == _SKIP:
        return None
    if word not in _ACTIONS_BY_WORD:
        raise ValueError(f"unknown action {one_line(word, _SHOWN_CHARS)!r}. Use one of {', '.join(Action)}.")
    action = _ACTIONS_BY_WORD[word]
    if action == Action.DROP:
        return Decision(suggestion_id, action)
    wordings = _wordings(item)
    if word == "reword" and not wordings:
        raise ValueError('"reword" needs a "text".')
    kind = _word(item, ("kind",)).lower()
    if kind and kind not in ENTRY_KINDS:
        raise ValueError(f"unknown kind {one_line(kind, _SHOWN_CHARS)!r}. Use one of {', '.join(ENTRY_KINDS)}.")
    return Decision(suggestion_id, action, wordings, kind or None, _word(item, _TARGET_NAMES))


def _wordings(item: Mapping[str, object]) -> tuple[str, ...]:
    stated = _first_of(item, _TEXT_NAMES)
    if stated is None:
        return ()
    listed = stated if isinstance(stated, list) else [stated]
    wordings = [wording for wording in listed if isinstance(wording, str)]
    if len(wordings) < len(listed):
        raise ValueError('"text" must be a string, or a list of strings.')
    return tuple(wording for wording in wordings if wording.strip())


def _word(item: Mapping[str, object], names: tuple[str, ...]) -> str:
    stated = _first_of(item, names)
    if stated is None:
        return ""
    if not isinstance(stated, str):
        raise ValueError(f'"{names[0]}" must be a string.')
    return stated.strip()


def _first_of(item: Mapping[str, object], names: tuple[str, ...]) -> object:
    return next((item[name] for name in names if item.get(name) is not None), None)
