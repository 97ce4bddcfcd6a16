"""Tries a prompt: what it would recall, what it nearly would, and why. Nothing is logged as injected."""

from collections.abc import Sequence
from copy import copy
from enum import StrEnum
from typing import Any, NamedTuple

from automemory.context import Context
from automemory.prompt.about_me import about_me
from automemory.prompt.profile import Profile, profile
from automemory.prompt.reasons import recalled_line
from automemory.recall.choice import LINE_CHARS
from automemory.recall.lookup import recall
from automemory.records import Record
from automemory.settings import Recall
from automemory.state.turn_log import Match
from automemory.text.secrets import redact
from automemory.text.wording import say

_MAX_NEAR = 5
_NEAR_SHARE_OF_THRESHOLD = 0.1  # A line that scores less than this did not come near.
_READ_CHARS = 2000


class Outcome(StrEnum):
    """What would become of a line."""

    INJECTED = "injected"
    IN_PROFILE = "in_profile"
    TOO_WEAK = "too_weak"
    NO_ROOM = "no_room"


class TriedLine(NamedTuple):
    """A record that a prompt brought up."""

    record: Record
    outcome: str
    why: str  # what it has in common with the prompt, and the outcome, in plain words

    def to_json(self) -> dict[str, object]:
        """The `--json` form: that of the record, with two more fields."""
        return self.record.to_json() | {"outcome": self.outcome, "why": self.why}


class Trial(NamedTuple):
    """What came of trying a prompt."""

    injected: list[TriedLine]
    near: list[TriedLine]
    summary: str  # in plain words

    def to_json(self) -> dict[str, object]:
        """The `--json` form."""
        injected = [line.to_json() for line in self.injected]
        near = [line.to_json() for line in self.near]
        return {"summary": self.summary, "injected": injected, "near": near}

    @classmethod
    def from_rows(cls, rows: Sequence[Any]) -> "Trial":
        """Rebuild a trial that the service sent as nested lists."""
        *groups, summary = rows
        injected, near = ([TriedLine(Record(*record), *rest) for record, *rest in group] for group in groups)
        return cls(injected, near, summary)


def try_prompt(context: Context, prompt: str, language: str) -> Trial:
    """Recall as before a turn, and once more with a lower threshold and more room, to find what came near."""
    settings = context.settings.recall
    if not (settings.enabled and context.access.enabled):
        return Trial([], [], say(language, "trial_off"))
    recalled = about_me(context, prompt) or [hit.record() for hit in recall(context, prompt)]
    recalled_ids = {record.id for record in recalled}
    candidates = [hit.record() for hit in recall(_lenient(context), prompt)]
    missed = [record for record in candidates if record.id not in recalled_ids][:_MAX_NEAR]

    told = profile(context)
    injected = []
    near = []
    for record in (*recalled, *missed):
        outcome = _outcome(record, record.id in recalled_ids, told, settings)
        why = _why(record, outcome, prompt, settings, language)
        line = TriedLine(record._replace(text=redact(record.text)), outcome.value, why)
        if outcome in (Outcome.INJECTED, Outcome.IN_PROFILE):
            injected.append(line)
        else:
            near.append(line)
    return Trial(injected, near, say(language, _summary_name(injected, near), count=len(injected)))


def _lenient(context: Context) -> Context:
    """The same caller and open indexes, with settings that let more lines through."""
    strict = context.settings.recall
    lenient = copy(context)
    lenient.settings = copy(context.settings)
    lenient.settings.recall = copy(strict)
    lenient.settings.recall.threshold = strict.threshold * _NEAR_SHARE_OF_THRESHOLD
    lenient.settings.recall.limit = strict.limit + _MAX_NEAR
    lenient.settings.recall.max_chars = lenient.settings.recall.limit * LINE_CHARS
    return lenient


def _outcome(record: Record, is_recalled: bool, told: Profile, settings: Recall) -> Outcome:
    if told.says(record):
        return Outcome.IN_PROFILE
    if is_recalled:
        return Outcome.INJECTED
    if (record.score or 0.0) < settings.threshold:
        return Outcome.TOO_WEAK
    return Outcome.NO_ROOM


def _why(record: Record, outcome: Outcome, prompt: str, settings: Recall, language: str) -> str:
    line = recalled_line(record, redact(prompt[:_READ_CHARS]))
    in_common = say(language, f"trial_by_{line.match}", words=", ".join(line.words))
    if line.match == Match.OWNER and outcome == Outcome.INJECTED:  # Such an answer is not scored.
        return in_common
    limits = {"threshold": settings.threshold, "limit": settings.limit, "max_chars": settings.max_chars}
    return say(language, f"trial_{outcome}", in_common=in_common, score=record.score or 0.0, **limits)


def _summary_name(injected: list[TriedLine], near: list[TriedLine]) -> str:
    if injected:
        return "trial_some"
    return "trial_only_near" if near else "trial_nothing"
