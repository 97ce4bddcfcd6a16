"""Step 1: moves old logs and resolved errors to their archives, and lets conversations' scopes expire."""

import shutil
from datetime import timedelta

from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.home.folders import Folder
from automemory.markdown.scope_entries import Draft, ScopeEntries
from automemory.records import Step
from automemory.state.changes import Changes
from automemory.state.registered_transcripts import registered_transcripts
from automemory.text.dates import now, parse_time

_OUR_FIX_STAYS = timedelta(days=7)  # long enough for the user to see it


def archive(context: Context, changes: Changes) -> Step:
    counts, problems = {"logs": 0, "errors": 0}, []
    projects = [
        f"project:{project}"
        for _, _, project in registered_transcripts(context.home.root, context.caller.agent)
        if project
    ]
    for scope in dict.fromkeys([*context.access.all_writable, *projects]):
        for name, move in (("logs", _old_logs), ("errors", _resolved_errors)):
            try:
                counts[name] += 0 if scope.startswith("kb:") else move(context, changes, scope)
            except (OSError, AutomemoryError) as error:
                problems.append(describe(error))
    if not changes.dry_run:
        _expire_sessions(context)
    return Step("archive", counts, problems=tuple(problems))


def _old_logs(context: Context, changes: Changes, scope: str) -> int:
    oldest_live = now().date() - timedelta(context.settings.days_to_keep)
    moved = 0
    for folder in context.home.folders(scope):
        for day, path in folder.logs(archived=False):
            if day < oldest_live and not path.is_symlink():  # a relative link would break
                changes.move(path, folder.memory / "archive" / path.name)
                moved += 1
    return moved


def _resolved_errors(context: Context, changes: Changes, scope: str) -> int:
    if not context.indexes.keywords([scope]).has_resolved_errors(scope):
        return 0
    moved = 0
    for folder in context.home.folders(scope):
        book = ScopeEntries([folder], context.settings.language)
        for draft in [draft for draft in book.drafts if _is_due(draft, folder)]:
            draft.destination = folder.error_archive
            moved += 1
        book.save(changes)
    return moved


def _is_due(draft: Draft, folder: Folder) -> bool:
    if draft.kind != "error" or draft.get("status") != "resolved" or folder.is_archived(str(draft.path)):
        return False
    resolved = parse_time(draft.get("resolved")) if draft.get("resolver") == "automemory" else None
    return resolved is None or now() - resolved >= _OUR_FIX_STAYS


def _expire_sessions(context: Context) -> None:
    """A scope goes when nothing in it has changed for as long as any agent keeps one."""
    home = context.home
    scopes = [scope for scope in home.scopes() if scope.startswith("session:")]
    hours = (
        max((home.config.settings(agent).scopes.session_hours for agent in home.agents()), default=0) if scopes else 0
    )
    for scope in scopes:
        root = home.folders(scope)[0].root
        if all(now().timestamp() - path.stat().st_mtime > hours * 3600 for path in root.rglob("*.md")):
            shutil.rmtree(root)
