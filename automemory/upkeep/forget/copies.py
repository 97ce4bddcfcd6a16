"""Takes what is forgotten out of the copies that we keep: summaries, the undo journal, logs and indexes."""

import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.grouping import grouped
from automemory.index.refresh import refresh, refresh_files
from automemory.index.scrub import scrub
from automemory.paths import state_folder
from automemory.problems import noting_failure
from automemory.records import Kind, StepName
from automemory.routine.digest import redo_digest
from automemory.routine.episode_log import episode_log
from automemory.routine.index import index
from automemory.routine.steps import attempt
from automemory.scopes import ScopeKind
from automemory.state.changes import Changes
from automemory.text.dates import week_end
from automemory.upkeep.forget.selection import ForgetSelection
from automemory.upkeep.forget.unfinished import Loss

_PROBLEM_LOGS = ("hooks.log", "hooks.log.old", "service.log")


def rewrite_summaries(context: Context, changes: Changes, losses: set[Loss]) -> list[str]:
    """Write the episodes and digests anew from what remains, and return the problems."""
    problems = []
    of_logs = sorted(loss for loss in losses if loss.kind in (Kind.LOG, Kind.NOTE))
    by_scope = grouped(of_logs, lambda loss: loss.scope)
    if context.caller.private:
        by_scope.setdefault(ScopeKind.AGENT.named(context.caller.agent), [])
    for scope, of_scope in by_scope.items():
        problems += _rewrite_episodes(context, changes, scope, of_scope)
    weeks = {week_end(loss.day) for loss in losses}
    problems += attempt(StepName.DIGEST.value, partial(redo_digest, context, changes, weeks)).problems
    return problems


def _rewrite_episodes(context: Context, changes: Changes, scope: str, losses: list[Loss]) -> list[str]:
    """This leaves the scope's index in step, as the digest needs it, even if there are no losses."""
    log = episode_log(context, scope)
    folder = context.home.folders(scope)[0]
    problems: list[str] = []
    for day, of_day in grouped(losses, lambda loss: loss.day).items():
        lost_messages = {loss.key for loss in of_day if loss.kind == Kind.LOG}
        taken_out = {loss.key for loss in of_day if loss.kind == Kind.NOTE}
        with noting_failure(problems):
            log.redo(changes, day, lost_messages, taken_out)
            refresh_files(context.indexes.stored_keywords, folder, folder.log_files(day))
    return problems


def erase_quoted_problems(home: Path, agent: str, selection: ForgetSelection) -> None:
    """A problem can quote the words that a server or a host refused. Drop those that quote the selection."""
    for name in _PROBLEM_LOGS:
        path = Path(state_folder(str(home)), name)
        with suppress(FileNotFoundError):
            lines = path.read_bytes().splitlines(keepends=True)
            kept = [line for line in lines if not selection.is_worded_in(line.decode(errors="replace"))]
            if kept != lines:
                path.write_bytes(b"".join(kept))  # in place, since the service keeps its log open
    if Path(state_folder(str(home)), "review").exists():
        _erase_review_failure(home, agent, selection)


def _erase_review_failure(home: Path, agent: str, selection: ForgetSelection) -> None:
    from automemory.state.review_calls import ReviewCalls  # pydantic is slow to import.

    calls = ReviewCalls.load(home, agent)
    if selection.is_worded_in(calls.last_failure):
        calls.last_failure = "(forgotten)"
        calls.save(home, agent)


def erase_from_indexes(context: Context, scopes: list[str]) -> list[str]:
    """Bring the indexes in step with the files, leave no byte of what they lose, and return the problems."""
    keywords = context.indexes.keywords(scopes)
    # A line that was deleted by hand in any other scope stays in the index until that scope is next searched.
    refresh(keywords, context.home, sorted(set(keywords.scopes()).difference(scopes)))
    if context.settings.embedding.is_on:
        # With no time to embed, the step only drops the stale vectors, if this process can open the store.
        attempt(StepName.INDEX.value, partial(index, context, seconds=0))
    folder = context.home.data_folder / "index"
    try:
        scrub(keywords.database, folder / "index.sqlite")
        (folder / "index.sqlite.damaged").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(folder / "chroma.damaged")
    except (OSError, AutomemoryError) as error:
        return [describe(error)]
    return []
