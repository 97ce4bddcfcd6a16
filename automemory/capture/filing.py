"""Sends each finding where it belongs: to the entries if there is evidence for it, and else to the suggestions."""

from collections import Counter, defaultdict
from enum import StrEnum
from typing import NamedTuple

from automemory.capture.judge.rules import rules_of
from automemory.capture.merger import Effect, EntryMerger
from automemory.capture.origins import Origin
from automemory.capture.review.dismissals import Dismissals
from automemory.capture.review.suggestions import ScopeSuggestions, Suggestion, best_first, repeated_in_any_kind
from automemory.capture.sharing import Placed, place
from automemory.home.access import Access
from automemory.home.home import Home
from automemory.markdown.scope_entries import Draft, ScopeEntries
from automemory.records import Finding, Kind
from automemory.scopes import GLOBAL, ScopeKind
from automemory.state.allowance import Allowance
from automemory.state.changes import Changes

MIN_SCORE_TO_PROMOTE = 0.3  # An order such as "run the tests" comes back often, and is still not worth keeping.


class Evidence(StrEnum):
    """Why a finding became an entry, in the words of the entry's Kept-Because field."""

    STATED = "it was plainly stated as something that lasts"
    LASTING_CAUSE = "the cause of the failure lasts"
    CAME_BACK = "it came back in another conversation"
    FIXED = "a fix is known"
    OWNER = "the owner accepted it"
    MODEL = "the reviewing model accepted it"


class Filed(NamedTuple):
    """An entry, and the scope that holds it."""

    scope: str
    draft: Draft


class Filing:
    """Changes entries and suggestions in memory. The caller saves the entries first, so a crash loses nothing."""

    def __init__(self, home: Home, agent: str, access: Access) -> None:
        self.dismissals = Dismissals(home.root)
        self.entries: dict[str, ScopeEntries] = {}  # of the scopes that have been opened
        self.entry_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by scope, for the report
        self.suggestion_counts: Counter[str] = Counter()
        self._home = home
        self._agent = agent
        self._access = access
        self._settings = home.config.settings(agent)
        self._rules = rules_of(self._settings.capture, home)
        self._mergers: dict[str, EntryMerger] = {}
        self._suggestions: dict[str, ScopeSuggestions] = {}
        self._suggested_before = 0  # how many findings were read again, as they are once our state is lost

    def file(self, finding: Finding, scope: str) -> None:
        """Take a finding from a conversation of this scope. Taking it again changes nothing."""
        if finding.amends:
            self._amend(finding, scope)
        elif finding.suggested:
            self._suggest(finding, scope)
        else:
            filed = self.enter(finding, scope, evidence_of(finding))
            if replaced := self.suggestions(scope).repeated_by(finding):
                self.absorb(replaced, filed)

    def enter(self, finding: Finding, scope: str, evidence: Evidence | None = None) -> Filed:
        """Fold a finding into the entries, and return its entry. The report does not count a shared copy."""
        filed: list[Filed] = []
        for placed in self._place(finding._replace(suggested=False), scope):
            effect, draft = self._merger(placed.scope).fold(placed.finding)
            if draft is None:
                continue
            if effect == Effect.ADDED and evidence:
                draft.fields["evidence"] = evidence.value
            if not filed:
                self._report(effect, placed.scope, finding.kind)
            filed.append(Filed(placed.scope, draft))
        return filed[0]

    def absorb(self, suggestion: Suggestion, entry: Filed) -> None:
        """Remove a suggestion, and count on an entry each time that it was said."""
        for occurrence in suggestion.occurrence_findings():
            self._count_on(entry, occurrence)
        suggestion.draft.removed = True

    def suggestions(self, scope: str) -> ScopeSuggestions:
        """The suggestions of a scope."""
        if scope not in self._suggestions:
            self._suggestions[scope] = ScopeSuggestions(
                self._home.root, scope, self._settings, self._rules, self._agent
            )
        return self._suggestions[scope]

    def entries_of(self, scope: str) -> ScopeEntries:
        """The entries of a scope."""
        if scope not in self.entries:
            self.entries[scope] = ScopeEntries(self._home.folders(scope), self._settings.language)
        return self.entries[scope]

    def entry_repeated_by(self, finding: Finding, scope: str) -> Filed | None:
        """The entry that says the same as a finding, in its own scope or where it would be shared."""
        places = [Placed(finding, scope)]
        if finding.kind != Kind.ERROR:  # The shared copy of an error never takes a fix, so it cannot stand for one.
            as_entry = self._place(finding._replace(suggested=False), scope)
            places += [placed for placed in as_entry if placed.scope != scope]
        for placed in places:
            if draft := repeated_in_any_kind(self._merger(placed.scope), placed.finding):
                return Filed(placed.scope, draft)
        return None

    def keep_within(self, allowance: Allowance, scope: str) -> None:
        """Charge the new suggestions to a scope. If it has had too many, the lowest of the doubtful ones go."""
        added = self.suggestion_counts["suggestions"]
        if not added:
            return
        allowance.spend(scope, added + self._suggested_before)
        doubtful = [one for one in best_first(self.suggestions(scope).waiting) if one.score < MIN_SCORE_TO_PROMOTE]
        dropped = doubtful[::-1][: min(added, allowance.excess(scope))]
        for suggestion in dropped:
            suggestion.draft.removed = True
        allowance.spend(scope, -len(dropped))
        self.suggestion_counts["suggestions"] -= len([one for one in dropped if one.draft.entry is None])

    def save_suggestions(self, changes: Changes) -> None:
        """Write the dismissals and the suggestions."""
        self.dismissals.save(changes)
        for suggestions in self._suggestions.values():
            suggestions.save(changes)

    def _suggest(self, finding: Finding, scope: str) -> None:
        suggestions = self.suggestions(scope)
        earlier = suggestions.repeated_by(finding)
        if entry := self.entry_repeated_by(finding, scope):
            self._report(self._count_on(entry, finding), entry.scope, finding.kind)
            if earlier:
                self.absorb(earlier, entry)
        elif earlier is None:
            if self._may_suggest(finding, scope) and suggestions.add(finding):
                self.suggestion_counts["suggestions"] += 1
                self._merger(scope).doubt(finding)
        elif finding.key in earlier.keys[:1]:
            self._suggested_before += 1
        elif _is_evidence(finding, earlier):
            first, second = sorted([earlier.finding, finding], key=lambda said: said.time)
            entry = self.enter(first, scope, Evidence.CAME_BACK)
            self.absorb(earlier, entry)
            self._count_on(entry, second)
        elif suggestions.count(earlier, finding) == Effect.REPEATED:
            self.suggestion_counts["repeats"] += 1

    def _amend(self, amendment: Finding, scope: str) -> None:
        if failure := self.suggestions(scope).repeated_by(amendment):
            if not amendment.fix:
                failure.explain(amendment.context)
                return
            self.absorb(failure, self.enter(failure.finding, scope, Evidence.FIXED))
        for placed in self._place(amendment._replace(suggested=False), scope):
            self._merger(placed.scope).fold(placed.finding)

    def _may_suggest(self, finding: Finding, scope: str) -> bool:
        """A conversation's own scope is gone before anybody could review it."""
        return not ScopeKind.SESSION.includes(scope) and not self.dismissals.has(finding)

    def _count_on(self, entry: Filed, finding: Finding) -> Effect:
        """Count a finding on an entry, and on the entry's shared copy if it has one."""
        effect = self._merger(entry.scope).count_on(entry.draft, finding)
        if effect == Effect.REPEATED and finding.kind == Kind.ERROR:
            for copy in self._place(finding._replace(suggested=False), entry.scope)[1:]:
                merger = self._merger(copy.scope)
                if draft := merger.repeated_by(copy.finding):
                    merger.count_on(draft, copy.finding)
        return effect

    def _report(self, effect: Effect, scope: str, kind: str) -> None:
        if effect == Effect.ADDED:
            self.entry_counts[scope][kind] += 1
        elif effect == Effect.REPEATED:
            self.entry_counts[scope]["repeats"] += 1

    def _merger(self, scope: str) -> EntryMerger:
        if scope not in self._mergers:
            self._mergers[scope] = EntryMerger(self.entries_of(scope), self._rules, self._agent)
        return self._mergers[scope]

    def _place(self, finding: Finding, scope: str) -> list[Placed]:
        shares = self._settings.capture.share
        open_scopes = [writable for writable in self._access.all_writable if shares or writable != GLOBAL]
        return place(finding, scope, self._rules, agent=self._agent, open_scopes=open_scopes)


def evidence_of(finding: Finding) -> Evidence:
    """Why a finding that is no suggestion becomes an entry at once."""
    return Evidence.LASTING_CAUSE if finding.kind == Kind.ERROR else Evidence.STATED


def _is_evidence(finding: Finding, earlier: Suggestion) -> bool:
    """Whether a suggestion has come back in another conversation, and is likely enough to be kept for that."""
    first = earlier.finding
    if Origin.GUEST in (finding.source, first.source):
        return False
    if finding.key in earlier.keys or finding.session == first.session:
        return False
    return max(finding.score, earlier.score) >= MIN_SCORE_TO_PROMOTE
