"""Finds the entries that release 1's capture wrote, and for which today's capture sees no evidence."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from automemory.capture.filing import Filing
from automemory.capture.judge.classifier import Classifier
from automemory.capture.origins import Origin
from automemory.capture.review.suggestions import Suggestion
from automemory.context import Context
from automemory.markdown.edits import FORMAT
from automemory.markdown.scope_entries import Draft
from automemory.problems import noting_failure
from automemory.records import Finding, Kind, Priority, Role, Status, Turn, message_id
from automemory.routine.capture import classifier_of, judged, judged_alone
from automemory.routine.sources import sources
from automemory.scopes import GLOBAL, ScopeKind
from automemory.state.changes import Changes
from automemory.text.redaction import redact_file
from automemory.text.sentences import sentences
from automemory.text.terms import runs

_CAPTURED = (Origin.USER, Origin.GUEST, Origin.ASSISTANT, Origin.TOOL)
# What release 1 gave an entry that had not come back. Today's capture adds Kept-Because, and a person anything else.
_FIELDS = {
    "logged",
    "priority",
    "status",
    "source",
    "session",
    "rule",
    "count",
    "resolved",
    "resolver",
    "keys",
    "format",
}
_SECTIONS = {"Summary", "Tried", "Context", "Corrected", "Fix"}
_PRIORITIES: dict[str, tuple[str, ...]] = {
    Kind.ERROR: (Priority.LOW, Priority.MEDIUM, Priority.CRITICAL),
    Kind.CORRECTION: (Priority.HIGH,),
}
_CUT_MARK = "…"


class Demotion(NamedTuple):
    """An entry that is to become a suggestion."""

    scope: str  # whose suggestion it becomes
    finding: Finding
    drafts: list[Draft]  # the entry and its shared copies


class _Retrial(NamedTuple):
    """What was said, and what today's capture finds in that."""

    said: str
    findings: list[Finding]


def find_demotions(context: Context) -> list[Demotion]:
    """Judge release 1's untouched entries again: from the transcript, or else from the log, or else from their text."""
    candidates = list(_candidates(context))
    if not candidates:
        return []
    classifier = classifier_of(context)
    keys = {key for candidate in candidates for key in candidate.drafts[0].get("keys").split()}
    retrials = _from_transcripts(context, classifier, keys)
    demotions = []
    for candidate in candidates:
        entry = candidate.drafts[0]
        first_key, *later_keys = entry.get("keys").split()
        if first_key not in retrials and entry.section("Fix"):  # Only a transcript can tell whether a fix is real.
            continue
        retrial = retrials.get(first_key) or _without_transcript(context, classifier, candidate)
        findings = retrial.findings + [one for key in later_keys if key in retrials for one in retrials[key].findings]
        if _is_excerpt(entry.summary, retrial.said) and not any(map(_has_evidence, findings)):
            score = max((finding.score for finding in findings), default=0.0)
            demotions.append(candidate._replace(finding=candidate.finding._replace(score=score)))
    return demotions


def suggest_again(context: Context, demotions: list[Demotion], changes: Changes) -> None:
    """Write the suggestions. The caller removes the entries afterwards, so that a crash loses nothing."""
    filing = Filing(context.home, context.caller.agent, context.access)
    for scope, finding, _ in demotions:
        redacted = finding._replace(
            text=redact_file(finding.text), tried=redact_file(finding.tried), context=redact_file(finding.context)
        )
        filing.suggestions(scope).add(redacted)
    filing.save_suggestions(changes)


def _candidates(context: Context) -> Iterator[Demotion]:
    """Each entry of release 1's capture that nothing has touched, in its own scope or in the shared one."""
    agent = context.caller.agent
    filing = Filing(context.home, agent, context.access)
    scopes = [scope for scope in context.access.all_writable if not ScopeKind.BASE.includes(scope)]
    copies: defaultdict[tuple[str, str], list[Draft]] = defaultdict(list)
    homes: dict[tuple[str, str], str] = {}
    successors = set()
    for scope in sorted(scopes, key=lambda scope: scope == GLOBAL):
        for draft in filing.entries_of(scope).drafts:
            successors.add(draft.get("successor"))
            if keys := draft.get("keys").split():
                copies[draft.kind, keys[0]].append(draft)
                homes.setdefault((draft.kind, keys[0]), scope)
    for identity, drafts in copies.items():
        if not all(_is_untouched(draft, agent) and draft.id not in successors for draft in drafts):
            continue
        scope = homes[identity]
        if scope == GLOBAL and drafts[0].kind == Kind.ERROR:  # Its original is in a scope that is not being tidied.
            continue
        if scope == GLOBAL:
            scope = ScopeKind.AGENT.named(agent)
        yield Demotion(scope, Suggestion(scope, drafts[0]).finding, drafts)


def _is_untouched(draft: Draft, agent: str) -> bool:
    entry = draft.entry
    if entry is None or draft.get("format") != FORMAT or draft.get("count") != "1":
        return False
    if not (entry.fields.keys() <= _FIELDS and entry.sections.keys() <= _SECTIONS):
        return False
    if draft.get("source") not in [f"{origin} ({agent})" for origin in _CAPTURED]:
        return False
    if draft.get("priority") not in _PRIORITIES.get(draft.kind, ("",)):
        return False
    if draft.get("status") == Status.RESOLVED or draft.section("Fix"):
        return draft.get("resolver") == "automemory"
    return draft.get("status") in ("", Status.PENDING)


def _from_transcripts(context: Context, classifier: Classifier, keys: set[str]) -> dict[str, _Retrial]:
    """The retrial of each turn with one of these keys that a transcript still holds."""
    retrials: dict[str, _Retrial] = {}

    def noted(turns: Iterable[Turn]) -> Iterator[Turn]:
        for turn in turns:
            if turn.key in keys:
                retrials[turn.key] = _Retrial(f"{turn.tried}\n{turn.text}", [])
            yield turn

    for source in sources(context, context.problems.append, context.notify):
        with noting_failure(context.problems):
            turns = noted(source.conversation.read("", lambda _problem: None))
            for outcome in judged(context, turns, classifier, lambda turn: turn.key not in keys):
                for finding in outcome.findings:
                    if finding.key in keys:
                        retrials.setdefault(finding.key, _Retrial(outcome.turn.text, [])).findings.append(finding)
    return retrials


def _without_transcript(context: Context, classifier: Classifier, candidate: Demotion) -> _Retrial:
    """Judge the logged message, or else the entry's own text."""
    finding = candidate.finding
    logged = context.indexes.keywords([candidate.scope]).with_id(message_id(finding.key), [candidate.scope])
    said = logged[0].text if logged else finding.text
    turn = Turn(key=finding.key, session="", time=finding.time, role=finding.source, text=said)
    if finding.source == Origin.TOOL:
        turn = turn._replace(tool="exec", tried=finding.tried, failed=True)
    elif finding.source == Origin.GUEST:
        turn = turn._replace(role=Role.USER.value, owner=False)
    outcomes = judged_alone(context, turn, classifier, reply_before=finding.context)
    return _Retrial(said, [one for outcome in outcomes for one in outcome.findings])


def _is_excerpt(summary: str, said: str) -> bool:
    """Whether the message holds the summary's words. If it does not, somebody has reworded the entry."""
    message = "".join(runs(said))
    pieces = [piece for sentence in sentences(summary) or [summary] for piece in sentence.split(_CUT_MARK)]
    return all("".join(runs(piece)) in message for piece in pieces)


def _has_evidence(finding: Finding) -> bool:
    return bool(finding.fix) or not (finding.suggested or finding.amends)
