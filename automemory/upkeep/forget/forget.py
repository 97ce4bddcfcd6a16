"""Removes records for good: from the files, and from every copy that we keep."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.external.links import all_links
from automemory.grouping import grouped
from automemory.home import files
from automemory.home.folders import Folder, log_day
from automemory.home.home import Home
from automemory.markdown.suggestion_folder import SuggestionFolder
from automemory.records import Kind, StepName
from automemory.routine.capture import capture
from automemory.routine.digest import digest
from automemory.routine.episode_log import episode_log
from automemory.routine.index import index
from automemory.routine.steps import attempt
from automemory.scopes import ScopeKind
from automemory.state.changes import Changes, changing
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.state.journal import Journal
from automemory.state.registered_transcripts import registered_transcripts
from automemory.text.dates import week_end
from automemory.text.plain import one_line
from automemory.text.secrets import redact
from automemory.upkeep.entries.browse import find_any
from automemory.upkeep.forget.erasure import Cut, erase
from automemory.upkeep.forget.prompts import erase_prompts
from automemory.upkeep.forget.selection import ForgetSelection, comparable

ELSEWHERE = (
    "Copies that are not ours to remove: the host's transcripts and its own search index, git history, backups, "
    "exports, and anything already sent to a team's server or another remote."
)
_HOST_NOTES = ("MEMORY.md", "USER.md", "DREAMS.md")
_MAX_SHOWN_CHARS = 300
_MAX_REDACTED_CHARS = 2000  # More is redacted than is shown, so that a secret at the edge is still recognised.
_MAX_PROJECTS_SHOWN = 10


class Removal(NamedTuple):
    """A record or a line that is forgotten, as the user is shown it."""

    scope: str
    kind: str
    path: str
    line: int
    text: str


class _ErasedFile(NamedTuple):
    scope: str
    path: Path
    cuts: list[Cut]


def forget(
    context: Context, ids: Sequence[str], query: str | None, scope: str | None, before: date | None, dry_run: bool
) -> list[Removal]:
    """Remove the records with these ids, or what the query, the scope and the date select. It cannot be undone."""
    _check_request(ids, query, scope, before)
    searches_everywhere = not scope and (ids or query)
    scopes = context.access.all_writable if searches_everywhere else [context.access.writable(scope)]
    caller = context.caller
    concerns_transcripts = caller.private and (ids or ScopeKind.AGENT.named(caller.agent) in scopes)

    with changing(context.home.root, None, dry_run) as changes:
        if ids:
            selection = _select_by_id(context, ids)
        else:
            selection = ForgetSelection(query=comparable(query or ""), before=before)
        if concerns_transcripts and not dry_run:
            _capture_first(context, changes, selection)
        removals = remove_selected(context, changes, selection, scopes)

    if selection.query and caller.private:
        for notice in _what_stays(context.home, caller.agent, scopes, selection.query):
            context.notify(notice)
    return removals


def remove_selected(context: Context, changes: Changes, selection: ForgetSelection, scopes: list[str]) -> list[Removal]:
    """Take a selection out of the files of these scopes, and out of every copy."""
    erased = _erase_files(_files_to_search(context.home, scopes), changes, selection, context.problems)
    if not changes.dry_run:
        _forget_messages(context.home, context.caller.agent, selection, erased)
        removed = [cut.text for file in erased for cut in file.cuts]
        erase_prompts(context.home.root, context.caller, selection, scopes, removed)
        _rewrite_episodes(context, changes, erased)
        _erase_derived_copies(context, changes, selection, erased)
    return list(_removals(erased))


def _check_request(ids: Sequence[str], query: str | None, scope: str | None, before: date | None) -> None:
    if ids and (query is not None or before):
        raise UsageError("give ids, or a query and a date, but not both.")
    query_is_blank = query is not None and not comparable(query)
    if query_is_blank or not (ids or query or scope or before):
        raise UsageError("say what to forget: ids, a query, a scope or a date.")


def _select_by_id(context: Context, ids: Sequence[str]) -> ForgetSelection:
    rows = [find_any(context, record_id) for record_id in ids]
    for row in rows:
        context.access.writable(row.scope)  # This raises if the caller may only read the record.
    return ForgetSelection.of_rows(rows)


def _capture_first(context: Context, changes: Changes, selection: ForgetSelection) -> None:
    """What is in a transcript but not captured yet would otherwise arrive after it was forgotten."""

    def is_unwanted(text: str) -> bool:
        return selection.is_quoted_in(text) or selection.query_selects(text)

    context.problems += capture(context, changes, is_unwanted).problems
    if selection.note_lines:  # Capture may have moved these lines.
        selection.note_lines = _select_by_id(context, list(selection.ids)).note_lines


def _files_to_search(home: Home, scopes: list[str]) -> Iterator[tuple[Folder, Path]]:
    for scope in scopes:
        for folder in home.folders(scope):
            for path in sorted(_files_in(folder)):
                yield folder, path
        suggestions = SuggestionFolder.of(home.root, scope)
        if suggestions.path.exists():
            yield suggestions, suggestions.path


def _files_in(folder: Folder) -> set[Path]:
    if folder.is_base:  # The documents of a knowledge base are never edited.
        return set(folder.entry_files())
    paths = {Path(path) for path in (*folder.files(), *folder.further_notes())}
    if ScopeKind.AGENT.includes(folder.scope):
        # The host copies our log lines into notes of its own, which we do not index.
        paths.update(folder.root / name for name in _HOST_NOTES)
        paths.update(folder.memory.glob("dreaming/**/*.md"))
    return paths


def _erase_files(
    places: Iterator[tuple[Folder, Path]], changes: Changes, selection: ForgetSelection, problems: list[str]
) -> list[_ErasedFile]:
    """Return the files that lost something. One that cannot be edited is added to `problems`."""
    erased = []
    for folder, path in places:
        try:
            cuts = _erase_file(folder, path, changes, selection)
        except (OSError, AutomemoryError) as error:
            problems.append(describe(error))
            continue
        if cuts:
            erased.append(_ErasedFile(folder.scope, path, cuts))
    return erased


def _erase_file(folder: Folder, path: Path, changes: Changes, selection: ForgetSelection) -> list[Cut]:
    cuts: list[Cut] = []

    def edit(text: str) -> str:
        nonlocal cuts
        remaining, cuts = erase(folder, path, text, selection)
        return remaining

    changes.rewrite(path, edit)
    if not changes.dry_run:  # An interrupted write may have left a copy of the file behind.
        files.staging_path(path.resolve()).unlink(missing_ok=True)
    return cuts


def _forget_messages(home: Home, agent: str, selection: ForgetSelection, erased: list[_ErasedFile]) -> None:
    """Keep the messages behind the erased records from being captured again, or sent to a team's server."""
    keys: set[str] = set()
    for file in erased:
        for cut in file.cuts:
            if cut.kind != Kind.NOTE:
                keys.update(cut.keys)
    handled = HandledKeys(home.root)
    handled.add(FORGOTTEN, sorted(keys))
    handled.save()
    for link in all_links(home.root, agent, home.config.settings(agent)):
        link.outbox.remove(lambda message: message["key"] in keys or selection.query_selects(message["content"]))


def _rewrite_episodes(context: Context, changes: Changes, erased: list[_ErasedFile]) -> None:
    """Write the episodes of the days that lost something anew, from the messages that remain."""
    for scope, of_scope in grouped(erased, lambda file: file.scope).items():
        log = episode_log(context, scope)
        for day, of_day in grouped(of_scope, lambda file: log_day(str(file.path))).items():
            if day is None:
                continue
            cuts = [cut for file in of_day for cut in file.cuts]
            lost_messages = {key for cut in cuts if cut.kind == Kind.LOG for key in cut.keys}
            taken_out = {key for cut in cuts if cut.kind == Kind.NOTE for key in cut.keys}
            try:
                log.redo(changes, day, lost_messages, taken_out)
            except (OSError, AutomemoryError) as error:
                context.problems.append(describe(error))


def _erase_derived_copies(
    context: Context, changes: Changes, selection: ForgetSelection, erased: list[_ErasedFile]
) -> None:
    """Take the text out of the digests, the undo journal and the indexes."""
    if not erased and not selection.query:
        return
    log_days = [log_day(str(file.path)) for file in erased]
    weeks = {week_end(day) for day in log_days if day}
    if erased:
        context.problems += attempt(StepName.DIGEST.value, partial(digest, context, changes, weeks)).problems

    Journal(context.home.root).discard_text(selection.may_be_held_in)

    scopes = {*context.access.all_writable, *(file.scope for file in erased)}
    context.indexes.keywords(sorted(scopes))
    # With no time to embed, the step only drops the stale vectors, if this process can open the store.
    attempt(StepName.INDEX.value, partial(index, context, seconds=0))
    context.indexes.stored_keywords.scrub()
    (context.home.data_folder / "index" / "index.sqlite.damaged").unlink(missing_ok=True)


def _what_stays(home: Home, agent: str, scopes: list[str], query: str) -> Iterator[str]:
    """Tell the user where the text may remain: in the names of files, and in projects that were not searched."""
    for _, path in _files_to_search(home, scopes):
        # A date in the name of a log gives nothing away.
        if query in comparable(path.stem) and not log_day(query):
            yield f"The name of {path} holds the text too. Rename the file yourself."
    transcripts = registered_transcripts(home.root, agent)
    projects = {ScopeKind.PROJECT.named(project) for _host, _path, project in transcripts if project}
    unsearched = sorted(projects.difference(scopes))
    if unsearched:
        yield f"Not searched: {', '.join(unsearched[:_MAX_PROJECTS_SHOWN])}. --project reaches one of them."


def _removals(erased: list[_ErasedFile]) -> Iterator[Removal]:
    for file in erased:
        for cut in file.cuts:
            text = one_line(redact(cut.text[:_MAX_REDACTED_CHARS]), _MAX_SHOWN_CHARS)
            yield Removal(scope=file.scope, kind=cut.kind, path=str(file.path), line=cut.start + 1, text=text)
