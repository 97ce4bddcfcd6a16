"""Step 1: moves old logs and resolved or expired errors to their archives, and lets conversations' scopes expire."""

import shutil
from datetime import date, datetime, timedelta

from automemory.context import Context
from automemory.home.folders import ARCHIVE, Folder
from automemory.home.home import Home
from automemory.markdown.scope_entries import Draft, ScopeEntries
from automemory.markdown.suggestion_folder import SuggestionFolder
from automemory.problems import noting_failure
from automemory.records import Kind, Status, Step, StepName
from automemory.routine import own_notes
from automemory.scopes import ScopeKind
from automemory.settings import Settings
from automemory.state.changes import Changes, journalled
from automemory.state.registered_transcripts import registered_projects
from automemory.text.dates import now, parse_time

_OUR_FIX_STAYS = timedelta(days=7)  # long enough for the user to see it
_SECONDS_PER_HOUR = 3600
_MAX_DAYS = 36_500  # A date cannot lie much further back.


def archive(context: Context, changes: Changes) -> Step:
    """Archive what is due. The first move of the user's own notes is reported, and is a change of its own."""
    own = _first_own_notes(context)
    if changes.dry_run or not own.exist:
        return _archive_scopes(context, changes)
    with journalled(context.home.root, "first archive", dry_run=False) as first:
        step = _archive_scopes(context, first)
    if first.id is None:
        return step
    report = (
        f"Moved {own.described()}. `automemory undo {first.id}` moves them back, "
        f"and `automemory init {context.caller.agent} --keep-notes` keeps them there."
    )
    return step._replace(warnings=(*step.warnings, report))


def _first_own_notes(context: Context) -> own_notes.OwnNotes:
    """The user's notes and errors that are due, where the archive holds none of their kind yet."""
    if not context.settings.notes.archive:
        return own_notes.OwnNotes([], 0)
    workspace = context.home.agent_folder(context.caller.agent)
    paths = own_notes.own_logs(workspace, oldest_live_day(context.settings.days_to_keep))
    if paths and own_notes.has_archived_own_logs(workspace):
        paths = []
    errors = 0
    if not workspace.error_archive.exists():
        index = context.indexes.live_entry_keywords([workspace.scope])
        if index.has_errors_to_archive(workspace.scope, 0):
            errors = own_notes.own_resolved_errors(workspace)
    return own_notes.OwnNotes(paths, errors)


def _archive_scopes(context: Context, changes: Changes) -> Step:
    """A scope that fails does not stop the others."""
    home = context.home
    settings = context.settings
    oldest_live = oldest_live_day(settings.days_to_keep)
    oldest_error = now() - timedelta(days=min(settings.capture.error_days, _MAX_DAYS))
    counts = {"logs": 0, "errors": 0}
    problems: list[str] = []
    for scope in _archived_scopes(home, context.caller.agent, context.access.all_writable):
        with noting_failure(problems):
            counts["logs"] += _move_old_logs(home.folders(scope), oldest_live, changes, settings.notes.archive)
        with noting_failure(problems):
            if context.indexes.live_entry_keywords([scope]).has_errors_to_archive(scope, oldest_error.timestamp()):
                counts["errors"] += _move_errors(home.folders(scope), settings, oldest_error, changes)
        with noting_failure(problems):
            _drop_expired_suggestions(context, scope, changes)
    if not changes.dry_run:
        _expire_sessions(home)
    return Step(StepName.ARCHIVE.value, counts, problems=tuple(problems))


def oldest_live_day(days_to_keep: int) -> date:
    """The logs of days before this one belong in the archive."""
    return now().date() - timedelta(days=days_to_keep)


def _archived_scopes(home: Home, agent: str, writable: list[str]) -> list[str]:
    """The scopes that the agent writes to, with the projects of its transcripts and without knowledge bases."""
    projects = map(ScopeKind.PROJECT.named, registered_projects(home.root, agent))
    scopes = dict.fromkeys([*writable, *projects])
    return [scope for scope in scopes if not ScopeKind.BASE.includes(scope)]


def _drop_expired_suggestions(context: Context, scope: str, changes: Changes) -> None:
    """Saving leaves them out. The file is parsed only if one has expired, or if there are too many."""
    settings = context.settings.capture
    count, oldest = SuggestionFolder.of(context.home.root, scope).count_and_oldest()
    any_expired = oldest is not None and 0 < settings.suggestion_days <= (now() - oldest).days
    if any_expired or count > settings.max_suggestions:
        from automemory.capture.filing import Filing

        Filing(context.home, context.caller.agent, context.access).suggestions(scope).save(changes)


def _move_old_logs(folders: list[Folder], oldest_live: date, changes: Changes, moves_own: bool) -> int:
    moved = 0
    for folder in folders:
        for day, path in folder.logs(archived=False):
            if day >= oldest_live or path.is_symlink():  # A relative link would break.
                continue
            if moves_own or not own_notes.holds_own_text(path, day):
                changes.move(path, path.parent / ARCHIVE / path.name)
                moved += 1
    return moved


def _move_errors(folders: list[Folder], settings: Settings, oldest_live: datetime, changes: Changes) -> int:
    moved = 0
    for folder in folders:
        entries = ScopeEntries([folder], settings.language)
        for draft in entries.drafts:
            if draft.kind != Kind.ERROR or folder.is_archived(str(draft.path)):
                continue
            if not settings.notes.archive and draft.entry and not draft.entry.span.head.is_ours:
                continue
            if _is_settled(draft) or _has_expired(draft, oldest_live):
                draft.destination = folder.error_archive
                moved += 1
        entries.save(changes)
    return moved


def _has_expired(error: Draft, oldest_live: datetime) -> bool:
    """Only a tool's failure expires, and only as capture left it."""
    return error.is_untouched and error.last_seen is not None and error.last_seen < oldest_live


def _is_settled(draft: Draft) -> bool:
    """An error that somebody resolved goes at once. One whose fix we noticed ourselves stays for a while."""
    if draft.get("status") != Status.RESOLVED:
        return False
    if draft.get("resolver") != "automemory":
        return True
    resolved = parse_time(draft.get("resolved"))
    return resolved is None or now() - resolved >= _OUR_FIX_STAYS


def _expire_sessions(home: Home) -> None:
    """A scope goes when nothing in it has changed for as long as any agent keeps one."""
    sessions = [scope for scope in home.scopes() if ScopeKind.SESSION.includes(scope)]
    if not sessions:
        return
    hours = max((home.config.settings(agent).scopes.session_hours for agent in home.agents()), default=0)
    oldest_live = now().timestamp() - hours * _SECONDS_PER_HOUR
    for scope in sessions:
        folder = home.folders(scope)[0]
        roots = [root for root in (folder.root, folder.messages) if root and root.exists()]
        paths = [path for root in roots for path in root.rglob("*.md")]
        if all(path.stat().st_mtime < oldest_live for path in paths):
            for root in roots:
                shutil.rmtree(root)
