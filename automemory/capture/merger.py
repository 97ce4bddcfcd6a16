"""Folds findings into a scope's entries: a new entry, a higher count, a fix, or a newer value."""

from collections import defaultdict

from rapidfuzz import fuzz

from automemory.capture.judge.rules import Rules
from automemory.capture.supersede import supersedes
from automemory.markdown.edits import new_id
from automemory.markdown.scope_entries import Draft, ScopeEntries
from automemory.records import PRIORITIES, Finding
from automemory.text.dates import iso
from automemory.text.similar import repeats, signature
from automemory.text.terms import units

MAX_KEYS = 40
_PRIORITY_BY_COUNT = ((10, "critical"), (3, "high"))
_MAX_RIVALS = 30


class EntryMerger:
    def __init__(self, book: ScopeEntries, rules: Rules, agent: str) -> None:
        self.book, self._rules, self._agent = book, rules, agent
        self._drafts: defaultdict[str, list[Draft]] = defaultdict(list)
        self._signatures: defaultdict[str, list[str]] = defaultdict(list)
        self._by_key: dict[tuple[str, str], Draft] = {}
        self._facts: defaultdict[str, list[Draft]] = defaultdict(list)
        for draft in book.drafts:
            self._register(draft)

    def fold(self, finding: Finding) -> tuple[str, Draft | None]:
        """Returns "added", "repeated" or "unchanged", and the entry. Folding a finding again changes nothing."""
        known = self._by_key.get((finding.kind, finding.key))
        draft = self._repeated(finding) if finding.amends else known or self._repeated(finding)
        if finding.amends:
            if draft and finding.key not in draft.get("keys").split():
                self._amend(draft, finding)
            return "unchanged", draft
        if draft is None:
            return "added", self._add(finding)
        if known or _already_counted(draft, finding):
            return "unchanged", draft
        self._count(draft, finding)
        return "repeated", draft

    def _register(self, draft: Draft) -> None:
        self._drafts[draft.kind].append(draft)
        self._signatures[draft.kind].append(signature(draft.kind, draft.summary))
        self._by_key.update({(draft.kind, key): draft for key in draft.get("keys").split()})
        for unit in set(units(draft.summary)) if draft.kind == "fact" else ():
            self._facts[unit].append(draft)

    def _repeated(self, finding: Finding) -> Draft | None:
        drafts = self._drafts[finding.kind]
        found = [drafts[at] for at in repeats(signature(finding.kind, finding.text), self._signatures[finding.kind])]
        # Going back to an old value is news, and so is the same short complaint from another program.
        found = [draft for draft in found if draft.get("status") != "superseded" or _is_older(finding, draft)]
        return next((draft for draft in found if _same_call(draft.section("Tried"), finding)), None)

    def _add(self, finding: Finding) -> Draft:
        fields = {
            "logged": iso(finding.time),
            "priority": finding.priority or "",
            "status": "" if finding.kind in ("fact", "practice") else "pending",
            "source": f"{finding.source} ({self._agent})",
            "session": finding.session or "",
            "rule": finding.rule,
            "count": "1",
            "keys": finding.key,
        }
        context = "Corrected" if finding.kind == "correction" else "Context"
        sections = {"Summary": finding.text, "Tried": finding.tried, context: finding.context}
        draft = self.book.add(
            new_id(self.book.folder.scope, finding.kind, finding.key, finding.time), finding.kind, fields, sections
        )
        if finding.kind in ("fact", "correction") and finding.source != "import":
            self._supersede(draft, finding)
        self._register(draft)
        return draft

    def _count(self, draft: Draft, finding: Finding) -> None:
        count = int(draft.get("count") or 1) + 1
        latest = not _is_older(finding, draft)
        draft.fields["count"] = str(count)
        self._add_key(draft, finding)
        if latest:
            draft.fields["last_seen"] = iso(finding.time)
        if finding.kind != "error":
            return
        earned = [priority for needed, priority in _PRIORITY_BY_COUNT if count >= needed]
        if earned and finding.source != "guest":
            draft.fields["priority"] = max(earned[0], draft.get("priority") or "low", key=PRIORITIES.index)
        if latest and draft.get("status") == "resolved":
            draft.fields |= {"status": "pending", "resolved": "", "resolver": ""}
            live = self.book.folder.entry_file("error")
            draft.destination = live if draft.path != live and self.book.folder.is_archived(str(draft.path)) else None

    def _amend(self, draft: Draft, finding: Finding) -> None:
        if finding.fix and not _is_older(finding, draft):
            draft.sections["Fix"] = finding.fix
            draft.fields |= {"status": "resolved", "resolved": iso(finding.time), "resolver": "automemory"}
            self._add_key(draft, finding)
        elif finding.context and not draft.section("Context"):
            draft.sections["Context"] = finding.context
            self._add_key(draft, finding)

    def _add_key(self, draft: Draft, finding: Finding) -> None:
        keys = [*draft.get("keys").split(), finding.key]
        draft.fields["keys"] = " ".join(keys if len(keys) <= MAX_KEYS else [keys[0], *keys[1 - MAX_KEYS :]])
        self._by_key[finding.kind, finding.key] = draft

    def _supersede(self, new: Draft, finding: Finding) -> None:
        """Only when exactly one current fact fits. Conversations can be read out of order, so either may be newer."""
        rare_first = sorted((self._facts[unit] for unit in set(units(finding.text))), key=len)
        rivals = list(dict.fromkeys(draft for drafts in rare_first for draft in drafts[-_MAX_RIVALS:]))[:_MAX_RIVALS]
        pairs = [
            (old, new) if _is_older(finding, old) else (new, old) for old in rivals if old.get("status") != "superseded"
        ]
        fitting = [
            pair
            for pair in pairs
            if pair[1].kind == "fact" and supersedes(pair[0].summary, pair[1].summary, self._rules)
        ]
        named = (
            [(new, old) for old in self._drafts["fact"] if old.id == finding.supersedes] if finding.supersedes else []
        )
        if len(named or fitting) == 1:
            newer, older = (named or fitting)[0]
            older.fields |= {"status": "superseded", "successor": newer.id}


def _is_older(finding: Finding, draft: Draft) -> bool:
    return draft.last_seen is not None and finding.time < draft.last_seen


def _already_counted(draft: Draft, finding: Finding) -> bool:
    """Another tool logged this very message, or its key may be among those that no longer fit."""
    if finding.source in ("store", "distillation"):
        return finding.source == "distillation"  # it retells a message that the rules have counted
    full = len(draft.get("keys").split()) >= MAX_KEYS
    foreign = draft.entry is not None and not draft.get("format")
    return (full or foreign) and draft.last_seen is not None and finding.time.replace(microsecond=0) <= draft.last_seen


def _same_call(tried: str, finding: Finding) -> bool:
    """A long message identifies its failure. "connection refused" does not, so the calls must be alike too."""
    if finding.kind != "error" or not tried or not finding.tried or len(units(signature("error", finding.text))) > 3:
        return True
    return fuzz.token_set_ratio(signature("error", tried), signature("error", finding.tried)) >= 60
