"""The suggestions that a caller may review, and the messages that they came from."""

from typing import NamedTuple

from automemory.capture.filing import Filing
from automemory.capture.origins import Origin
from automemory.capture.review.suggestions import Suggestion, best_first
from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.markdown.suggestion_folder import scopes_with_suggestions


class Said(NamedTuple):
    """Where a suggestion came from. Either text is empty if the logs do not hold it."""

    message: str = ""
    reply_before: str = ""


def reviewable_scopes(context: Context, only: str | None = None) -> list[str]:
    """The scopes whose suggestions a caller sees. Anybody but the owner, in private, sees none."""
    readable = context.access.readable(only)
    if not context.caller.private:
        return []
    existing = scopes_with_suggestions(context.home.root)
    return [scope for scope in readable if scope in existing]


def waiting(context: Context, scopes: list[str]) -> list[Suggestion]:
    """The suggestions of these scopes, best first. A file that cannot be read is noted as a problem."""
    filing = Filing(context.home, context.caller.agent, context.access)
    found = []
    for scope in scopes:
        try:
            found += filing.suggestions(scope).waiting
        except (OSError, AutomemoryError) as error:
            context.problems.append(describe(error))
    current = [one for one in found if not context.access.expired(one.scope, one.record.time)]
    return best_first(current)


def source_of(context: Context, suggestion: Suggestion) -> Said:
    """The first message that said a suggestion, and the reply before that."""
    finding = suggestion.finding
    index = context.indexes.keywords([suggestion.scope])
    reply_before = ""
    for line in index.conversation(suggestion.scope, finding.session or ""):
        if finding.key in line.keys.split():
            return Said(line.text, reply_before)
        if line.origin == Origin.ASSISTANT:
            reply_before = line.text
    return Said()
