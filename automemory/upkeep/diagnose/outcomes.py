"""Says in plain words what became of a finding: an entry, a suggestion that waits, or one that is gone."""

from datetime import timedelta

from automemory.capture.filing import Filing, evidence_of
from automemory.capture.review.suggestions import Suggestion
from automemory.context import Context
from automemory.records import Finding


class Outcomes:
    """Looks findings up in today's entries, suggestions and dismissals. It writes nothing."""

    def __init__(self, context: Context) -> None:
        self._filing = Filing(context.home, context.caller.agent, context.access)
        self._is_private = context.caller.private
        self._days = context.settings.capture.suggestion_days

    def of_suggestion(self, suggestion: Suggestion) -> str:
        """The score of a suggestion that waits, and when it expires."""
        verdict = f"suggested as {suggestion.draft.kind} with the score {suggestion.score:.2f}, and waits for `review`"
        if not self._days or suggestion.suggested_at is None:
            return verdict
        expiry = suggestion.suggested_at + timedelta(days=self._days)
        return f"{verdict}; it expires on {expiry.astimezone():%Y-%m-%d} unless it comes back"

    def of_finding(self, finding: Finding, scope: str, was_captured: bool) -> str:
        """What became of a finding or, if its turn has not been captured, what would."""
        if finding.amends:
            return "adds a fix to an earlier error" if finding.fix else "adds context to an earlier error"
        if not finding.suggested:
            return f"kept as {finding.kind}, because {evidence_of(finding)}"
        if not self._is_private:  # Only the owner sees the suggestions.
            return "not kept, since it has no evidence yet"
        if entry := self._filing.entry_repeated_by(finding, scope):
            evidence = entry.draft.get("evidence") or "an entry says the same"
            return f"kept in {entry.draft.id}, because {evidence}"
        if suggestion := self._filing.suggestions(scope).repeated_by(finding):
            return self.of_suggestion(suggestion)
        if self._filing.dismissals.has(finding):
            return "dismissed or reworded in a review, and not suggested again"
        if was_captured:
            return "expired: it gained no evidence in time, or gave way to better suggestions"
        return f"to be suggested as {finding.kind} with the score {finding.score:.2f}, since it has no evidence yet"
