"""Carries out decisions about suggestions: all of them or, if one is wrong, none."""

from collections.abc import Sequence
from typing import NamedTuple

from automemory.capture.filing import Evidence, Filed, Filing
from automemory.capture.review.decisions import ACTIONS_WITH_TARGET, Action, Decision
from automemory.capture.review.queue import plain_id, reviewable_scopes, source_of
from automemory.capture.review.suggestions import Suggestion, part_of
from automemory.capture.review.wordings import check_support, cleaned
from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.records import DEFAULT_PRIORITIES, ENTRY_KINDS, Finding, Kind, Status
from automemory.state.changes import Changes, changing

_MAX_WORDINGS = 10


class Decided(NamedTuple):
    """What became of one suggestion."""

    id: str
    action: str
    entries: tuple[str, ...] = ()  # the ids of what it became, or of what it was merged into

    def to_json(self) -> dict[str, object]:
        """The `--json` form."""
        return self._asdict()


def apply_decisions(
    context: Context,
    decisions: Sequence[Decision],
    evidence: Evidence = Evidence.OWNER,
    scopes: list[str] | None = None,
    *,
    checks_support: bool = True,
) -> list[Decided]:
    """Apply decisions under the lock, as one change for `undo`. A wrong one raises AutomemoryError before any write.

    `scopes` is for a step of the routine, which reviews every scope that it captures into. Without `checks_support`,
    a wording may say anything, because the owner has typed it.
    """
    context.access.require_owner()
    label = "review" if evidence == Evidence.OWNER else "model review"
    with changing(context.home.root, label, context.dry_run) as changes:
        if scopes is None:
            scopes = [scope for scope in reviewable_scopes(context) if scope in context.access.all_writable]
        review = _Review(context, scopes, evidence, checks_support)
        decided = review.decide(decisions)
        review.save(changes)
    return decided


class _Review:
    """Carries out decisions in memory."""

    def __init__(self, context: Context, scopes: list[str], evidence: Evidence, checks_support: bool) -> None:
        self._context = context
        self._evidence = evidence
        self._checks_support = checks_support
        self._filing = Filing(context.home, context.caller.agent, context.access)
        self._waiting: dict[str, Suggestion] = {}
        for scope in scopes:
            suggestions = self._filing.suggestions(scope)
            context.problems += map(describe, suggestions.unreadable)
            self._waiting |= {one.id.upper(): one for one in suggestions.waiting}
        self._became: dict[str, Filed] = {}  # the entry of each suggestion that has been kept or merged

    def decide(self, decisions: Sequence[Decision]) -> list[Decided]:
        """Carry out the decisions, and say what each did. One that names a target waits for that target's own."""
        pending: dict[str, Decision] = {}
        for decision in decisions:
            plain = decision._replace(id=plain_id(decision.id), target=plain_id(decision.target))
            if plain.id not in self._waiting:
                raise AutomemoryError(f"no suggestion has the id {plain.id!r}. `automemory review --json` lists them.")
            if pending.setdefault(plain.id, plain) != plain:
                raise UsageError(f"{self._waiting[plain.id].id}: it has two different decisions.")
        decided = dict.fromkeys(pending, Decided("", ""))
        while pending:
            ready = [decision for decision in pending.values() if not _waits_for_target(decision, pending)]
            if not ready:
                raise UsageError(f"{self._waiting[next(iter(pending))].id}: its target leads back to itself.")
            for decision in ready:
                decided[decision.id] = self._decide(pending.pop(decision.id))
        return list(decided.values())

    def save(self, changes: Changes) -> None:
        """Write the entries first, so that a crash cannot lose a suggestion."""
        for entries in self._filing.entries.values():
            entries.save(changes)
        self._filing.save_suggestions(changes)

    def _decide(self, decision: Decision) -> Decided:
        suggestion = self._waiting[decision.id]
        ids: list[str] = []
        try:
            if decision.action == Action.KEEP:
                ids = self._keep(suggestion, decision)
            elif decision.action == Action.SUPERSEDE:
                ids = self._supersede(suggestion, decision)
            elif decision.action == Action.MERGE:
                ids = [self._merge(suggestion, decision.target)]
            else:
                self._dismiss(suggestion)
        except UsageError as error:
            raise UsageError(f"{suggestion.id}: {error}") from None
        return Decided(suggestion.id, Action(decision.action).value, tuple(ids))

    def _dismiss(self, suggestion: Suggestion) -> None:
        self._filing.dismissals.add(suggestion.finding)
        suggestion.draft.removed = True

    def _keep(self, suggestion: Suggestion, decision: Decision) -> list[str]:
        finding = _as_kind(suggestion.finding, decision.kind)
        entries = []
        for text in self._wordings(suggestion, decision) or [finding.text]:
            reworded = finding._replace(text=text, part=part_of(text))
            entry = self._filing.enter(reworded, suggestion.scope, self._evidence)
            self._filing.absorb(suggestion, entry)
            entries.append(entry)
        if decision.wordings:  # The entry may no longer look like the statement, which is settled all the same.
            self._dismiss(suggestion)
        self._became[decision.id] = entries[0]
        return list(dict.fromkeys(entry.draft.id for entry in entries))

    def _supersede(self, suggestion: Suggestion, decision: Decision) -> list[str]:
        older = self._target(suggestion, decision.target)
        ids = self._keep(suggestion, decision)
        newer = self._became[decision.id].draft
        is_outdated_already = newer.get("status") == Status.SUPERSEDED
        if isinstance(older, Suggestion):
            older.draft.removed = True
        elif older.draft.id not in ids and not is_outdated_already:  # Else neither would be current.
            newer.supersede(older.draft)
        return ids

    def _merge(self, suggestion: Suggestion, target_id: str) -> str:
        target = self._target(suggestion, target_id)
        if isinstance(target, Filed):
            self._filing.absorb(suggestion, target)
            self._became[suggestion.id.upper()] = target
        else:
            for occurrence in suggestion.occurrence_findings():
                self._filing.suggestions(target.scope).count(target, occurrence)
        self._dismiss(suggestion)
        return target.draft.id

    def _target(self, suggestion: Suggestion, target_id: str) -> Filed | Suggestion:
        """The entry or suggestion with this id, in the suggestion's scope or another that the caller writes to."""
        if not target_id:
            raise UsageError('to merge or supersede, give the id of an entry as "target".')
        if found := self._became.get(target_id) or self._waiting.get(target_id):
            return found
        for scope in dict.fromkeys([suggestion.scope, *self._context.access.all_writable]):
            for draft in self._filing.entries_of(scope).drafts:
                if draft.id.upper() == target_id:
                    return Filed(scope, draft)
        raise UsageError(f"no entry that may be changed has the id {target_id!r}.")

    def _wordings(self, suggestion: Suggestion, decision: Decision) -> list[str]:
        if len(decision.wordings) > _MAX_WORDINGS:
            raise UsageError(f"it has more than the limit of {_MAX_WORDINGS} wordings.")
        wordings = [cleaned(wording) for wording in decision.wordings]
        if wordings and self._checks_support:
            finding = suggestion.finding
            source = "\n".join([finding.text, finding.tried, finding.context, *source_of(self._context, suggestion)])
            for wording in wordings:
                check_support(wording, source, is_failure=finding.kind == Kind.ERROR)
        return wordings


def _waits_for_target(decision: Decision, pending: dict[str, Decision]) -> bool:
    return decision.action in ACTIONS_WITH_TARGET and decision.target in pending


def _as_kind(finding: Finding, kind: str | None) -> Finding:
    """The priority and the context belong to the kind that was suggested."""
    if kind is None or kind == finding.kind:
        return finding
    if kind not in ENTRY_KINDS:
        raise UsageError(f"unknown kind {kind!r}. Use one of {', '.join(ENTRY_KINDS)}.")
    return finding._replace(kind=kind, priority=DEFAULT_PRIORITIES.get(kind), context="")
