"""Reverses a change of ours from the journal."""

from automemory.context import Context
from automemory.errors import AutomemoryError
from automemory.state.changes import locked
from automemory.state.journal import Change, Journal


def journal(context: Context) -> list[Change]:
    context.access.require_owner()
    return Journal(context.home.root).changes()


def undo(context: Context, change_id: int | None) -> Change:
    """The latest change, unless an id is given. Its turns stay marked as handled, so no run captures them again."""
    with locked(context.home.root):
        change = next((change for change in journal(context) if change_id in (None, change.id)), None)
        if change is None:
            missing = "nothing to undo" if change_id is None else f"no change {change_id} in the journal"
            raise AutomemoryError(f"there is {missing}. `automemory undo --list` shows what can be undone.")
        Journal(context.home.root).undo(change)
    return change
