"""Removes records for good: from the files, and from every copy that we keep."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.external.team.outbox import Outbox
from automemory.home import files
from automemory.home.folders import Folder, log_day
from automemory.routine.capture import capture
from automemory.routine.digest import digest
from automemory.routine.index import index
from automemory.routine.steps import attempt
from automemory.state.changes import Changes, changing
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.state.journal import Journal
from automemory.state.registered_transcripts import registered_transcripts
from automemory.text.dates import week_end
from automemory.text.plain import one_line
from automemory.text.secrets import redact
from automemory.upkeep.entries.browse import find
from automemory.upkeep.forget.erasure import Cut, ForgetSelection, erase, folded

ELSEWHERE = (
    "Copies that are not ours to remove: the host's transcripts and its own search index, git history, backups, "
    "exports, and anything already sent to a team's server or another remote."
)
_MIN_QUOTE_BYTES = 16  # shorter words turn up elsewhere by chance
_HOST_NOTES = ("MEMORY.md", "USER.md", "DREAMS.md")


class Removal(NamedTuple):
    scope: str
    kind: str
    path: str
    line: int
    text: str


def forget(
    context: Context, ids: Sequence[str], query: str | None, scope: str | None, before: date | None, dry_run: bool
) -> list[Removal]:
    if ids and (query is not None or before):
        raise UsageError("give ids, or a query and a date, but not both.")
    if not (ids or scope or before or query) or (query is not None and not folded(query)):
        raise UsageError("say what to forget: ids, a query, a scope or a date.")
    access = context.access
    scopes = access.all_writable if not scope and (ids or query) else [access.writable(scope)]
    with changing(context.home.root, None, dry_run) as changes:
        wish = _by_id(context, ids) if ids else ForgetSelection(folded(query or ""), before)
        if not dry_run and context.caller.private and (ids or f"agent:{context.caller.agent}" in scopes):
            _catch_up(context, changes, wish)
        cuts = {place: found for place in _files(context, scopes) if (found := _erase(context, changes, *place, wish))}
        if not dry_run:
            _erase_copies(context, changes, wish, cuts)
    if wish.query and context.caller.private:
        _tell_what_stays(context, scopes, wish)
    return [
        Removal(folder.scope, cut.kind, str(path), cut.start + 1, one_line(redact(cut.text[:2000]), 300))
        for (folder, path), found in cuts.items()
        for cut in found
    ]


def _tell_what_stays(context: Context, scopes: list[str], wish: ForgetSelection) -> None:
    for _, path in _files(context, scopes):
        if wish.query in folded(path.stem) and not log_day(wish.query):
            context.notify(f"The name of {path} holds the text too. Rename the file yourself.")
    projects = {
        f"project:{project}" for _, _, project in registered_transcripts(context.home.root, context.caller.agent)
    }
    if others := sorted(projects.difference(scopes)):
        context.notify(f"Not searched: {', '.join(others[:10])}. --project reaches one of them.")


def _by_id(context: Context, ids: Sequence[str]) -> ForgetSelection:
    wish = ForgetSelection()
    for row in [find(context, record_id, context.access.readable()) for record_id in ids]:
        context.access.writable(row.scope)
        wish.ids.add(row.id)
        wish.keys.update(row.keys.split())
        if row.kind == "note":
            wish.notes.setdefault(row.path, set()).update(range(row.line - 1, row.line + row.text.count("\n")))
        elif len((words := folded(row.text.partition("\n")[0])).encode()) >= _MIN_QUOTE_BYTES:
            wish.texts.append(words)
    return wish


def _catch_up(context: Context, changes: Changes, wish: ForgetSelection) -> None:
    """What is in a transcript but not captured yet would otherwise arrive after it was forgotten."""

    def unwanted(text: str) -> bool:
        return wish.is_quoted_in(text) or bool(wish.query and wish.selects(text, None))

    context.problems += capture(context, changes, unwanted).problems
    if wish.notes:  # capture may have moved their lines
        wish.notes = _by_id(context, list(wish.ids)).notes


def _files(context: Context, scopes: list[str]) -> Iterator[tuple[Folder, Path]]:
    """More than is searched: the host copies our log lines into its own notes. A base's documents are never edited."""
    for folder in (folder for scope in scopes for folder in context.home.folders(scope)):
        paths = set(folder.entry_files() if folder.is_base else map(Path, folder.files()))
        if folder.scope.startswith("agent:"):
            paths |= {*(folder.root / name for name in _HOST_NOTES), *folder.memory.glob("dreaming/**/*.md")}
        yield from ((folder, path) for path in sorted(paths))


def _erase(context: Context, changes: Changes, folder: Folder, path: Path, wish: ForgetSelection) -> list[Cut]:
    cuts: list[Cut] = []

    def edit(text: str) -> str:
        remaining, cuts[:] = erase(folder, path, text, wish)
        return remaining

    try:
        changes.rewrite(path, edit)
        if not changes.dry_run:
            files.staging_path(path.resolve()).unlink(missing_ok=True)
    except (OSError, AutomemoryError) as error:
        context.problems.append(describe(error))
        return []
    return cuts


def _erase_copies(
    context: Context, changes: Changes, wish: ForgetSelection, cuts: dict[tuple[Folder, Path], list[Cut]]
) -> None:
    home = context.home
    keys = {key for found in cuts.values() for cut in found if cut.kind != "note" for key in cut.keys}
    marks = HandledKeys(home.root)
    marks.add(FORGOTTEN, sorted(keys))
    marks.save()
    Outbox(home.root, context.caller.agent).remove(
        lambda message: message["key"] in keys or bool(wish.query and wish.selects(message["content"], None))
    )
    if not cuts and not wish.query:
        return
    if weeks := {week_end(day) for _, path in cuts if (day := log_day(str(path)))}:
        context.problems += attempt("digest", partial(digest, context, changes, weeks)).problems
    Journal(home.root).discard_text(wish.may_concern)
    context.indexes.keywords(sorted({*context.access.all_writable, *(folder.scope for folder, _ in cuts)}))
    attempt("index", partial(index, context, 0))  # drops their vectors, if this process can have the store
    context.indexes.stored_keywords.scrub()
    (home.data_folder / "index" / "index.sqlite.damaged").unlink(missing_ok=True)
