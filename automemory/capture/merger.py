"""Folds findings into a scope's entries: a new entry, a higher count, a fix, or a newer value."""

from collections import defaultdict, deque
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from rapidfuzz import fuzz

from automemory.capture.judge.rules import Rules
from automemory.capture.origins import Origin
from automemory.capture.supersede import Bearing, bearing, leads, tells_of_own_change
from automemory.markdown.edits import new_id
from automemory.markdown.scope_entries import Draft, ScopeEntries
from automemory.records import PRIORITIES, WRONG_SECTION, Finding, Kind, Priority, Status, message_id
from automemory.text.dates import iso, now
from automemory.text.similar import repeats, signature
from automemory.text.terms import units

MAX_KEYS = 40  # An entry lists the key of its first event, and then those of the latest.
_HIGH_COUNT = 3
_CRITICAL_COUNT = 10
_MAX_RIVALS = 30  # how many older statements a new statement is compared with
_MAX_POINTERS = 3  # to newer statements from one entry, and from older ones to one statement
_STATEMENT_KINDS = (Kind.FACT, Kind.CORRECTION)
_SHORT_MESSAGE_WORDS = 3
_SAME_CALL_SIMILARITY = 60  # out of 100
_CLOCK_TOLERANCE = timedelta(minutes=5)  # by which a host's clock may be ahead of ours
_FRESH_FOR = timedelta(days=1)


class Effect(StrEnum):
    """What a finding did to the entries."""

    ADDED = "added"
    REPEATED = "repeated"
    UNCHANGED = "unchanged"  # No occurrence was counted, though the entry may have gained a fix or its context.


class Merged(NamedTuple):
    """What a finding did, and to which entry. An amendment may have found none."""

    effect: Effect
    draft: Draft | None


class _Succession(NamedTuple):
    newer: Draft
    older: Draft
    bearing: Bearing


class EntryMerger:
    """Changes a scope's entries in memory. The caller saves them."""

    def __init__(self, entries: ScopeEntries, rules: Rules, agent: str, *, supersedes: bool = True) -> None:
        """Suggestions are folded without `supersedes`, since none of them is known to be true."""
        self._supersedes = supersedes
        self._entries = entries
        self._rules = rules
        self._agent = agent
        self._drafts_by_kind: defaultdict[str, list[Draft]] = defaultdict(list)
        self._signatures_by_kind: defaultdict[str, list[str]] = defaultdict(list)  # in the order of the drafts
        self._by_kind_and_occurrence: dict[tuple[str, str], Draft] = {}
        self._statements_by_lead: defaultdict[str, list[Draft]] = defaultdict(list)
        self._unread_statements: deque[Draft] = deque()  # Their leads are found only once a statement comes.
        for draft in entries.drafts:
            self._register(draft)

    def fold(self, finding: Finding) -> Merged:
        """Add a finding as an entry, or to the entry that it repeats. Folding it again changes nothing."""
        if finding.amends:
            draft = self.repeated_by(finding)
            if draft and finding.key not in _keys(draft):
                self._amend(draft, finding)
            return Merged(Effect.UNCHANGED, draft)
        if known := self._by_kind_and_occurrence.get((finding.kind, _occurrence(finding))):
            self._finish_superseding(known, finding)
            return Merged(Effect.UNCHANGED, known)
        draft = self.repeated_by(finding)
        if draft is None:
            return Merged(Effect.ADDED, self._add(finding))
        if _already_counted(draft, finding):
            return Merged(Effect.UNCHANGED, draft)
        self._count(draft, finding)
        return Merged(Effect.REPEATED, draft)

    def repeated_by(self, finding: Finding) -> Draft | None:
        """The entry of its kind that says the same as a finding. Nothing is changed."""
        drafts = self._drafts_by_kind[finding.kind]
        signatures = self._signatures_by_kind[finding.kind]
        for position in repeats(signature(finding.kind, finding.text), signatures):
            draft = drafts[position]
            if _is_other_part(draft, finding):
                continue
            # Going back to an old value is news, and so is the same short message from another program.
            goes_back = draft.get("status") == Status.SUPERSEDED and not _is_older(finding, draft)
            if not goes_back and _is_same_call(draft.section("Tried"), finding):
                return draft
        return None

    def count_on(self, draft: Draft, finding: Finding) -> Effect:
        """Count a finding as an occurrence of this entry, unless its turn has been counted there."""
        if finding.key in _keys(draft) or _already_counted(draft, finding):
            return Effect.UNCHANGED
        self._count(draft, finding)
        return Effect.REPEATED

    def doubt(self, suggestion: Finding) -> None:
        """A suggestion supersedes nothing, but the entries that it may change point to its line in the log."""
        is_a_statement = suggestion.kind in _STATEMENT_KINDS and suggestion.source == Origin.USER
        if not (is_a_statement and tells_of_own_change(suggestion.text)):
            return
        for rival in self._rivals(suggestion.text):
            if rival.get("status") == Status.SUPERSEDED or _is_older(suggestion, rival):
                continue
            if suggestion.key in _keys(rival):
                continue
            if bearing(suggestion.text, rival.summary, self._rules) != Bearing.NONE:
                _point_to(message_id(suggestion.key), rival)

    def _register(self, draft: Draft) -> None:
        self._drafts_by_kind[draft.kind].append(draft)
        self._signatures_by_kind[draft.kind].append(signature(draft.kind, draft.summary))
        for occurrence in _occurrences(draft):
            self._by_kind_and_occurrence[draft.kind, occurrence] = draft
        if draft.kind in _STATEMENT_KINDS:
            self._unread_statements.append(draft)

    def _add(self, finding: Finding) -> Draft:
        has_status = finding.kind not in (Kind.FACT, Kind.PRACTICE)
        fields = {
            "logged": iso(finding.time),
            "priority": finding.priority or "",
            "status": Status.PENDING.value if has_status else "",
            "source": f"{finding.source} ({self._agent})",
            "session": finding.session or "",
            "rule": finding.rule,
            "count": "1",
            "keys": finding.key,
            "parts": _occurrence(finding) if finding.part else "",
        }
        context_heading = WRONG_SECTION if finding.kind == Kind.CORRECTION else "Context"
        sections = {"Summary": finding.text, "Tried": finding.tried, context_heading: finding.context}
        entry_id = id_of(finding, self._entries.folder.scope)
        draft = self._entries.add(entry_id, finding.kind, fields, sections)
        self._supersede(draft, finding)
        self._register(draft)
        return draft

    def _count(self, draft: Draft, finding: Finding) -> None:
        count = int(draft.get("count") or 1) + 1
        is_latest = not _is_older(finding, draft)
        draft.fields["count"] = str(count)
        self._add_key(draft, finding)
        if is_latest:
            draft.fields["last_seen"] = iso(finding.time)
            self._supersede(draft, finding)  # Said again, it is newer than what was said in between.
        if finding.kind != Kind.ERROR:
            return
        if finding.source != Origin.GUEST:
            _raise_priority(draft, count)
        has_expired = draft.get("status") == Status.PENDING and self._entries.folder.is_archived(str(draft.path))
        if is_latest and (has_expired or draft.get("status") == Status.RESOLVED):
            self._reopen(draft)

    def _reopen(self, error: Draft) -> None:
        """Mark an error as pending again, and bring it back from the archive."""
        error.fields |= {"status": Status.PENDING.value, "resolved": "", "resolver": ""}
        folder = self._entries.folder
        live_file = folder.entry_file(Kind.ERROR)
        is_archived = error.path != live_file and folder.is_archived(str(error.path))
        error.destination = live_file if is_archived else None

    def _amend(self, draft: Draft, finding: Finding) -> None:
        if finding.fix and not _is_older(finding, draft):
            draft.sections["Fix"] = finding.fix
            draft.fields |= {"status": Status.RESOLVED.value, "resolved": iso(finding.time), "resolver": "automemory"}
            self._add_key(draft, finding)
        elif finding.context and not draft.section("Context"):
            draft.sections["Context"] = finding.context
            self._add_key(draft, finding)

    def _add_key(self, draft: Draft, finding: Finding) -> None:
        first, *later = [*_keys(draft), finding.key]
        latest = later[-(MAX_KEYS - 1) :]
        draft.fields["keys"] = " ".join([first, *latest])
        if finding.part:
            parts = [*draft.get("parts").split(), _occurrence(finding)]
            draft.fields["parts"] = " ".join(part for part in parts if _key_of(part) in _keys(draft))
        self._by_kind_and_occurrence[finding.kind, _occurrence(finding)] = draft

    def _supersede(self, new: Draft, finding: Finding) -> None:
        """Mark a statement as superseded when exactly one fits. Any other that may have changed points to the newer."""
        if not self._supersedes or finding.kind not in _STATEMENT_KINDS or finding.source == Origin.IMPORT:
            return
        successions = self._named_successions(new, finding) or self._fitting_successions(new, finding)
        replacements = [succession for succession in successions if succession.bearing == Bearing.REPLACES]
        if len(replacements) == 1:
            newer, older, _ = replacements[0]
            newer.supersede(older)
        others = [succession for succession in successions if succession not in replacements]
        for newer, older, _ in [*replacements, *others[:_MAX_POINTERS]]:
            if older.get("status") != Status.SUPERSEDED:
                _point_to(newer.id, older)

    def _finish_superseding(self, known: Draft, finding: Finding) -> None:
        """A crash can come between writing a new entry and marking the one in another file that it supersedes."""
        is_as_added = known.entry is not None and _keys(known) == [finding.key]
        if is_as_added and finding.source == Origin.USER and known.get("status") != Status.SUPERSEDED:
            self._supersede(known, finding)

    def _named_successions(self, new: Draft, finding: Finding) -> list[_Succession]:
        if not finding.supersedes:
            return []
        named = [draft for draft in self._entries.drafts if draft.id == finding.supersedes and draft is not new]
        return [_Succession(new, draft, Bearing.REPLACES) for draft in named if draft.kind in _STATEMENT_KINDS]

    def _fitting_successions(self, new: Draft, finding: Finding) -> list[_Succession]:
        fitting = []
        for rival in self._rivals(finding.text):
            if rival.get("status") == Status.SUPERSEDED or finding.key in _keys(rival):
                continue
            # Conversations can be read out of order, so either may be the newer.
            newer, older = (rival, new) if _is_older(finding, rival) else (new, rival)
            found = bearing(newer.summary, older.summary, self._rules)
            is_unsure = _is_in_future(finding.time) and older.get("source").startswith(Origin.STORE)
            if found == Bearing.REPLACES and is_unsure:  # It may well have been said before the other was stored.
                found = Bearing.MAY_CHANGE
            if found != Bearing.NONE:
                fitting.append(_Succession(newer, older, found))
        return fitting

    def _rivals(self, text: str) -> list[Draft]:
        """The latest statements that share a lead with the text. Those that share a rare one come first."""
        while self._unread_statements:
            statement = self._unread_statements.popleft()
            for lead in leads(statement.summary):
                self._statements_by_lead[lead].append(statement)
        statements_of_each_lead = [self._statements_by_lead[lead] for lead in sorted(leads(text))]
        rivals: list[Draft] = []
        for statements in sorted(statements_of_each_lead, key=len):
            rivals += reversed(statements[-_MAX_RIVALS:])
        return list(dict.fromkeys(rivals))[:_MAX_RIVALS]


def kinds_affected_by(kind: str) -> tuple[str, ...]:
    """The kinds of entry that a finding of this kind can repeat or supersede."""
    return _STATEMENT_KINDS if kind in _STATEMENT_KINDS else (kind,)


def _point_to(newer_id: str, older: Draft) -> None:
    ids = dict.fromkeys([*older.get("newer").split(), newer_id])
    older.fields["newer"] = " ".join(list(ids)[-_MAX_POINTERS:])


def _keys(draft: Draft) -> list[str]:
    return draft.get("keys").split()


def _occurrence(finding: Finding) -> str:
    """The key of the finding's turn. A part other than the first adds its number."""
    return f"{finding.key}.{finding.part}" if finding.part else finding.key


def id_of(finding: Finding, scope: str) -> str:
    """The id that a finding gets as a new entry or suggestion of this scope."""
    return new_id(scope, finding.kind, _occurrence(finding), finding.time)


def _key_of(occurrence: str) -> str:
    return occurrence.partition(".")[0]


def _occurrences(draft: Draft) -> list[str]:
    parts = {_key_of(part): part for part in draft.get("parts").split()}
    return [parts.get(key, key) for key in _keys(draft)]


def _is_other_part(draft: Draft, finding: Finding) -> bool:
    """Whether the entry was made from another part of the finding's own turn."""
    if finding.amends or _keys(draft)[:1] != [finding.key]:
        return False
    return _occurrence(finding) not in _occurrences(draft)


def _is_older(finding: Finding, draft: Draft) -> bool:
    """An entry that is dated in the future came from a wrong clock, and yields to what has just been said."""
    last_seen = draft.last_seen
    if last_seen is None or finding.source == Origin.STORE:
        return False
    is_fresh = now() - _FRESH_FOR < finding.time and not _is_in_future(finding.time)
    if is_fresh and _is_in_future(last_seen):
        return False
    return finding.time < last_seen


def _is_in_future(time: datetime | None) -> bool:
    return time is not None and time > now() + _CLOCK_TOLERANCE


def _raise_priority(error: Draft, count: int) -> None:
    """An error that keeps coming back becomes more urgent. Its priority is never lowered."""
    if count < _HIGH_COUNT:
        return
    earned = Priority.CRITICAL if count >= _CRITICAL_COUNT else Priority.HIGH
    current = error.get("priority") or Priority.LOW.value
    error.fields["priority"] = max(earned.value, current, key=PRIORITIES.index)


def _already_counted(draft: Draft, finding: Finding) -> bool:
    """Whether the entry's count includes this occurrence, although the entry does not list it."""
    if finding.key in _keys(draft):  # Another part of the turn said it too.
        return True
    if finding.source == Origin.STORE:
        return False
    if finding.source == Origin.DISTILLATION:  # It retells a message that the rules have counted.
        return True
    # The key may be among those that did not fit, or another tool may have logged this very message.
    keys_are_full = len(_keys(draft)) >= MAX_KEYS
    is_foreign = draft.entry is not None and not draft.get("format")
    if not (keys_are_full or is_foreign):
        return False
    last_seen = draft.last_seen
    return last_seen is not None and finding.time.replace(microsecond=0) <= last_seen


def _is_same_call(tried: str, finding: Finding) -> bool:
    """A long message identifies its failure. "connection refused" does not, so the calls must be alike too."""
    if finding.kind != Kind.ERROR or not tried or not finding.tried:
        return True
    message_words = units(signature(Kind.ERROR, finding.text))
    if len(message_words) > _SHORT_MESSAGE_WORDS:
        return True
    similarity = fuzz.token_set_ratio(signature(Kind.ERROR, tried), signature(Kind.ERROR, finding.tried))
    return similarity >= _SAME_CALL_SIMILARITY
