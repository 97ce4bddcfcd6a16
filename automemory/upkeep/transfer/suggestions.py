"""Merges the suggestions in an export of ours with those that a home already has."""

from automemory.capture.filing import Filing
from automemory.capture.review.suggestions import Suggestion
from automemory.errors import UsageError
from automemory.markdown.entries import parse_entries
from automemory.markdown.scope_entries import Draft
from automemory.records import Kind
from automemory.scopes import Scope, ScopeKind
from automemory.text.redaction import redact_file
from automemory.upkeep.transfer.merge import Merged
from automemory.upkeep.transfer.snapshot import ExportedFile


def merge_suggestions(filing: Filing, file: ExportedFile, scope: str, forgotten: set[str]) -> Merged:
    """Add to `scope` the file's suggestions, except those that it has, or that were kept, dismissed or forgotten."""
    if Scope.parse(scope).kind in (ScopeKind.BASE, ScopeKind.SESSION):
        raise UsageError(f"{scope} holds no suggestions.")
    suggestions = filing.suggestions(scope)
    entries = parse_entries(redact_file(file.text), file.scope, Kind.FACT.value)
    added = 0
    for entry in entries:
        draft = Draft(id=entry.id, kind=entry.kind, summary=entry.summary, path=suggestions.path, entry=entry)
        suggestion = Suggestion(file.scope, draft)
        finding = suggestion.finding
        is_settled = finding.key in forgotten or filing.dismissals.has(finding)
        if not is_settled and not filing.entry_repeated_by(finding, scope) and suggestions.adopt(suggestion):
            added += 1
    return Merged(added=added, known=len(entries) - added)
