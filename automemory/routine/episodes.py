"""Writes the episodes of the days whose messages have changed. `episode_log` does the writing."""

from collections.abc import Collection
from contextlib import suppress

from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.grouping import grouped
from automemory.home.folders import ARCHIVE, Folder, log_day
from automemory.home.walk import children_of
from automemory.problems import noting_failure
from automemory.scopes import ScopeKind
from automemory.state.changes import Changes
from automemory.state.episode_marks import load_stamps, save_stamps
from automemory.state.registered_transcripts import registered_projects


def write_episodes(context: Context, changes: Changes, moved_keys: Collection[str] = ()) -> list[str]:
    """Bring the episodes up to date, and return the problems. A day that could not be written is tried again.

    `moved_keys` are those of the messages that have just been moved out of the daily logs.
    """
    if changes.dry_run:
        return []
    home = context.home
    try:
        old = load_stamps(home.root, context.caller.agent)
    except AutomemoryError as error:
        return [describe(error)]
    new = dict(old)
    problems: list[str] = []
    for scope in scopes_with_episodes(context):
        folder = home.folders(scope)[0]
        stamps = {} if folder.onboarding else _stamps(folder, context.settings.capture.messages_in_daily_log)
        changed = [name for name, stamp in stamps.items() if old.get(f"{scope}/{name}") != stamp]
        if not changed:
            continue
        from automemory.routine.episode_log import episode_log

        log = episode_log(context, scope)
        for day, names in grouped(sorted(changed), log_day).items():
            with noting_failure(problems):
                if day:
                    log.update(changes, day, moved_keys)
                new |= {f"{scope}/{name}": stamps[name] for name in names}
    if new != old:
        save_stamps(home.root, context.caller.agent, new)
    return problems


def scopes_with_episodes(context: Context) -> list[str]:
    """The agent's own scope, and those of the projects that it has worked in."""
    agent = context.caller.agent
    if not (context.access.enabled and context.caller.private):
        return []
    projects = {context.caller.project, *registered_projects(context.home.root, agent)}
    return [ScopeKind.AGENT.named(agent), *map(ScopeKind.PROJECT.named, sorted(filter(None, projects)))]


def _stamps(folder: Folder, in_daily_log: bool) -> dict[str, str]:
    """The stamp of each file that takes messages, by its name. Archiving a file changes neither."""
    place = folder.memory if in_daily_log or folder.messages is None else folder.messages
    stamps: dict[str, str] = {}
    for file in (*children_of(str(place), skipped=None), *children_of(str(place / ARCHIVE), skipped=None)):
        if not file.name.endswith(".md"):
            continue
        with suppress(OSError):  # a link that leads nowhere, or in a loop
            status = file.stat()
            earlier = stamps.get(file.name, "")
            stamps[file.name] = f"{earlier}{status.st_size}:{status.st_mtime_ns} "
    return stamps
