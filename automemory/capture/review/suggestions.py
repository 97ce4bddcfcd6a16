"""The suggestions of one scope: folded like entries, ranked, and dropped when they expire or do not fit."""

import math
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from automemory.capture.judge.rules import Rules
from automemory.capture.merger import Effect, EntryMerger
from automemory.capture.origins import Origin
from automemory.errors import AutomemoryError
from automemory.markdown.edits import FORMAT
from automemory.markdown.scope_entries import Draft, ScopeEntries
from automemory.markdown.suggestion_folder import SuggestionFolder
from automemory.records import WRONG_SECTION, Finding, Kind, Record
from automemory.settings import Settings
from automemory.state.changes import Changes
from automemory.text.dates import iso, now, parse_time
from automemory.text.plain import short_hash, title_of
from automemory.versions import refuse_newer_marks

# What a suggestion's rank gains each time that its count doubles, and what it loses at most by its age.
_RECURRENCE_WEIGHT = 0.1
_AGE_WEIGHT = 0.1
_AGE_HALF_LIFE = timedelta(days=30)
_PART_HASH_CHARS = 6
_HISTORY = ("suggested", "count", "last_seen", "keys", "parts")  # the fields that say when a suggestion was said


class Suggestion(NamedTuple):
    """A finding that waits for evidence."""

    scope: str
    draft: Draft

    @property
    def id(self) -> str:
        """What `review` calls it."""
        return self.draft.id

    @property
    def keys(self) -> list[str]:
        """The keys of the turns that said it."""
        return self.draft.get("keys").split()

    @property
    def occurrences(self) -> int:
        """How often it was said."""
        return int(self.draft.get("count") or 1)

    @property
    def score(self) -> float:
        """How likely it is to be worth keeping, from 0 to 1. One that cannot be read counts as 0."""
        with suppress(ValueError):
            score = float(self.draft.get("score"))
            if 0 <= score <= 1:
                return score
        return 0.0

    @property
    def suggested_at(self) -> datetime | None:
        """When it was suggested or last came back, by our clock and not by the message's."""
        return parse_time(self.draft.get("suggested"))

    @property
    def finding(self) -> Finding:
        """The finding of its first source."""
        draft = self.draft
        return Finding(
            kind=draft.kind,
            text=draft.summary,
            key=next(iter(self.keys), short_hash(draft.id)),
            time=parse_time(draft.get("logged")) or now(),
            session=draft.get("session") or None,
            source=draft.get("source").partition(" ")[0] or Origin.USER.value,
            rule=draft.get("rule"),
            priority=draft.get("priority") or None,
            tried=draft.section("Tried"),
            context=draft.section(WRONG_SECTION) or draft.section("Context"),
            suggested=True,
            score=self.score,
            part=part_of(draft.summary),
        )

    @property
    def record(self) -> Record:
        """The suggestion as users see it. Its text is what the entry would say."""
        finding = self.finding
        entry = self.draft.entry
        return Record(
            id=self.id,
            kind=finding.kind,
            scope=self.scope,
            title=title_of(finding.text),
            text=finding.text,
            path=str(self.draft.path),
            line=entry.span.start + 1 if entry else 0,
            time=iso(finding.time),
            session=finding.session,
            priority=finding.priority,
            count=self.occurrences,
            score=self.score,
        )

    def occurrence_findings(self) -> list[Finding]:
        """A finding for each turn that said it. Only the first and the latest time are known."""
        first = self.finding
        latest = self.draft.last_seen or first.time
        return [first, *(first._replace(key=key, time=latest) for key in self.keys[1:])]

    def explain(self, context: str) -> None:
        """Add to a failure what the agent made of it, unless it has that already."""
        if context and not self.draft.section("Context"):
            self.draft.sections["Context"] = context

    def rank(self) -> float:
        """Higher for a better score, for more occurrences and for a more recent message."""
        present = now()
        age = max(present - (self.draft.last_seen or present), timedelta())
        faded = 1 - math.pow(0.5, age / _AGE_HALF_LIFE)
        return self.score + _RECURRENCE_WEIGHT * math.log2(max(self.occurrences, 1)) - _AGE_WEIGHT * faded


class ScopeSuggestions:
    """Changes a scope's suggestions in memory. The caller saves them."""

    def __init__(self, home: Path, scope: str, settings: Settings, rules: Rules, agent: str) -> None:
        """Read the scope's file. If it cannot be read, nothing waits, and saving a change raises the error."""
        folder = SuggestionFolder.of(home, scope)
        self.path = folder.path
        self._scope = scope
        self._rules = rules
        self._agent = agent
        self._limit = settings.capture.max_suggestions
        self._days = settings.capture.suggestion_days
        self._stored = ScopeEntries([folder], settings.language)
        self.unreadable = self._stored.unreadable
        self._refusal = self._refusal_of_newer_format()
        if self._refusal:
            self.unreadable.append(self._refusal)
            self._stored.drafts = []
        # The expired drafts are kept apart, so that nothing is folded into them.
        self._expired = [one.draft for one in self.waiting if self._has_expired(one)]
        for draft in self._expired:
            draft.removed = True
        self._stored.drafts = [draft for draft in self._stored.drafts if not draft.removed]

    @property
    def waiting(self) -> list[Suggestion]:
        """The suggestions that have not expired, in the order of the file."""
        return [Suggestion(self._scope, draft) for draft in self._stored.drafts if not draft.removed]

    @property
    def stored(self) -> list[Suggestion]:
        """All that the file holds, which may include expired suggestions."""
        return self.waiting + [Suggestion(self._scope, draft) for draft in self._expired]

    def repeated_by(self, finding: Finding) -> Suggestion | None:
        """The suggestion that says the same as a finding."""
        draft = repeated_in_any_kind(self._merger, finding)
        if draft is None or draft.removed:
            return None
        return Suggestion(self._scope, draft)

    def add(self, finding: Finding) -> Suggestion | None:
        """Suggest a finding, and return the suggestion if it is a new one."""
        effect, draft = self._merger.fold(finding)
        if draft is None or effect != Effect.ADDED:
            return None
        draft.fields |= {"score": f"{finding.score:.2f}", "suggested": iso(now())}
        return Suggestion(self._scope, draft)

    def count(self, suggestion: Suggestion, finding: Finding) -> Effect:
        """Note that a suggestion came back, which starts its time anew. Noting it again changes nothing."""
        effect = self._merger.count_on(suggestion.draft, finding)
        if effect == Effect.REPEATED:
            best_score = max(suggestion.score, finding.score)
            suggestion.draft.fields |= {"score": f"{best_score:.2f}", "suggested": iso(now())}
        return effect

    def adopt(self, other: Suggestion) -> bool:
        """Take over a suggestion of another home as it is, unless it is known or expired. Return whether it was new."""
        if self._has_expired(other) or self.repeated_by(other.finding):
            return False
        adopted = self.add(other.finding)
        if adopted is None:
            return False
        adopted.draft.fields |= {name: other.draft.get(name) for name in _HISTORY if other.draft.get(name)}
        is_free = all(draft.id != other.id for draft in self._stored.drafts)
        if other.scope == self._scope and other.draft.get("format") and is_free:
            adopted.draft.id = other.id
        return True

    def save(self, changes: Changes) -> None:
        """Write what has changed, without the expired suggestions, and without the lowest if there are too many."""
        waiting = self.waiting
        if waiting and self._refusal:
            raise self._refusal
        if len(waiting) > self._limit:
            for suggestion in best_first(waiting)[self._limit :]:
                suggestion.draft.removed = True
        to_save = [draft for draft in self._stored.drafts if draft.entry or not draft.removed]
        self._stored.drafts = to_save + self._expired
        self._stored.save(changes)

    @cached_property
    def _merger(self) -> EntryMerger:
        return EntryMerger(self._stored, self._rules, self._agent, supersedes=False)

    def _refusal_of_newer_format(self) -> AutomemoryError | None:
        formats = " ".join(draft.get("format") for draft in self._stored.drafts)
        name, _, version = FORMAT.partition("/")
        try:
            refuse_newer_marks(self.path, formats, f"{name}/", int(version))
        except AutomemoryError as error:
            return error
        return None

    def _has_expired(self, suggestion: Suggestion) -> bool:
        """With 0 days none expires, and neither does one that was written by hand without a date."""
        suggested_at = suggestion.suggested_at
        if not self._days or suggested_at is None:
            return False
        return (now() - suggested_at).days >= self._days


def best_first(suggestions: list[Suggestion]) -> list[Suggestion]:
    """The suggestions in the order in which they are reviewed."""
    return sorted(suggestions, key=Suggestion.rank, reverse=True)


def part_of(text: str) -> int:
    """A number that tells a statement from the others of its turn, whichever of those are entries already."""
    return int(short_hash(text, length=_PART_HASH_CHARS), base=16)


def repeated_in_any_kind(merger: EntryMerger, finding: Finding) -> Draft | None:
    """What a finding repeats. The same words can be a fact in one place and a correction in another."""
    kinds = [finding.kind]
    if finding.kind != Kind.ERROR:
        kinds += [Kind.FACT.value, Kind.CORRECTION.value, Kind.PRACTICE.value, Kind.LEARNING.value]
    for kind in dict.fromkeys(kinds):
        # Without its key, the finding also meets what was made from its own turn.
        if draft := merger.repeated_by(finding._replace(kind=kind, key="")):
            return draft
    return None
