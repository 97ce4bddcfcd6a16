"""Reverses a change of ours from the journal."""

from difflib import unified_diff

from automemory.context import Context
from automemory.errors import AutomemoryError
from automemory.state.changes import locked
from automemory.state.journal import Change, Journal
from automemory.text.plain import printable
from automemory.text.redaction import redact_file

_ADVICE = "`automemory undo --list` shows what can be undone."


def journal(context: Context) -> list[Change]:
    """The changes that can be undone, newest first."""
    context.access.require_owner()
    return Journal(context.home.root).changes()


def undo(context: Context, change_id: int | None) -> Change:
    """Reverse the change with this id, or else the owner's last. Undone turns are not captured again."""
    with locked(context.home.root):
        change = _choose(journal(context), change_id)
        Journal(context.home.root).undo(change)
    return change


def preview_undo(context: Context, change_id: int | None) -> tuple[Change, dict[str, str]]:
    """The change that `undo` would reverse, and by path the diff of each file, without secrets."""
    change = _choose(journal(context), change_id)
    diffs = {}
    for path, texts in Journal(context.home.root).preview(change).items():
        now, restored = (redact_file(text).splitlines() for text in texts)
        diffs[path] = printable("\n".join(unified_diff(now, restored, path, path, n=1, lineterm="")))
    return change, diffs


def _choose(changes: list[Change], change_id: int | None) -> Change:
    if change_id is None:
        if not changes:
            raise AutomemoryError(f"there is nothing to undo. {_ADVICE}")
        owners = [change for change in changes if not change.is_routine]
        return (owners or changes)[0]
    for change in changes:
        if change.id == change_id:
            return change
    raise AutomemoryError(f"there is no change {change_id} in the journal. {_ADVICE}")
