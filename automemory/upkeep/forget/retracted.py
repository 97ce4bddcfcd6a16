"""Erases what the owner has taken back in a conversation, after capture has worked out what that is."""

from automemory.context import Context
from automemory.markdown.scope_entries import ScopeEntries
from automemory.records import MESSAGE_ID_PREFIX
from automemory.state.changes import Changes, changing
from automemory.state.retracted import Retracted
from automemory.upkeep.forget.forget import remove_selected
from automemory.upkeep.forget.selection import ForgetSelection


def erase_retracted(context: Context) -> None:
    """Forget the records that wait for it. If a file cannot be edited, they wait for the next run."""
    with changing(context.home.root, None) as changes:
        queue = Retracted(context.home.root, context.caller.agent)
        waiting = queue.waiting()
        scopes = list(dict.fromkeys([*(scope for scope, _ in waiting), *context.access.all_writable]))
        index = context.indexes.keywords(scopes)
        rows = [row for scope, record_id in waiting for row in index.with_id(record_id, [scope])]
        selection = ForgetSelection.of_rows(rows)
        selection.unseen = True
        # A tool's result has no line in the log, but may have made an entry.
        ids = {record_id for _, record_id in waiting}
        keys = {one.removeprefix(MESSAGE_ID_PREFIX) for one in ids if one.startswith(MESSAGE_ID_PREFIX)}
        selection.ids |= ids
        selection.keys |= keys
        selection.named_keys |= keys
        if not selection.ids:  # Another process was first, and an empty selection would take everything.
            return
        known_problems = len(context.problems)
        for scope in scopes:
            _restore_superseded(ScopeEntries(context.home.folders(scope), context.settings.language), keys, changes)
        remove_selected(context, changes, selection, scopes)
        if len(context.problems) == known_problems:
            queue.finish()


def _restore_superseded(entries: ScopeEntries, keys: set[str], changes: Changes) -> None:
    """A fact is current again if the message that replaced it is taken back."""
    leaving = {draft.id for draft in entries.drafts if keys.intersection(draft.get("keys").split()[:1])}
    for draft in entries.drafts:
        if draft.get("successor") in leaving:
            draft.fields |= {"status": "", "successor": ""}
    entries.save(changes)
