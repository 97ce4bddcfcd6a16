"""Removes records for good: from the files, and from every copy that we keep.

A crash may come at any point. So what can only be learned from the text is used or noted before the text goes.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError
from automemory.external.links import all_links
from automemory.home.folders import DIGESTS, log_day
from automemory.home.walk import Skipped
from automemory.index.removal import index_removal
from automemory.index.rows import Row
from automemory.index.weeks import index_changed_weeks
from automemory.problems import noting_failure
from automemory.records import Kind
from automemory.routine.capture import capture
from automemory.scopes import ScopeKind
from automemory.state.changes import Changes, changing
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.state.journal import Journal
from automemory.text.plain import one_line
from automemory.text.secrets import redact
from automemory.upkeep.entries.browse import find_any
from automemory.upkeep.forget import copies, remains
from automemory.upkeep.forget.erasure import Cut, cuts_in, without
from automemory.upkeep.forget.matching import comparable
from automemory.upkeep.forget.places import Place, half_written, places_in
from automemory.upkeep.forget.plan import FilePlan, plan, record_marks
from automemory.upkeep.forget.prompts import erase_prompts
from automemory.upkeep.forget.selection import ForgetSelection
from automemory.upkeep.forget.sources import forget_in_sources
from automemory.upkeep.forget.unfinished import Unfinished

ELSEWHERE = (
    "Copies that are not ours to remove: the host's transcripts and its own search index, git history, backups, "
    "exports, and anything already sent to a team's server or to a model."
)
_INTERRUPTED = "an earlier `forget` did not finish, so copies of its text may remain. Run it again with --yes."
_MAX_SHOWN_CHARS = 300
_MAX_REDACTED_CHARS = 2000  # More is redacted than is shown, so that a secret at the edge is still recognised.


class Removal(NamedTuple):
    """A record or a line that is forgotten, as the user is shown it."""

    scope: str
    kind: str
    path: str
    line: int
    text: str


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
            _capture_first(context, changes, selection, ids)
        removals = remove_selected(context, changes, selection, scopes)
    for service, text in forget_in_sources(context, selection, scopes, dry_run):
        shown = one_line(text, _MAX_SHOWN_CHARS)
        removals.append(Removal(ScopeKind.SOURCE.named(service), Kind.NOTE.value, path=service, line=1, text=shown))
    return removals


def remove_selected(context: Context, changes: Changes, selection: ForgetSelection, scopes: list[str]) -> list[Removal]:
    """Take a selection out of the files of these scopes, and out of every copy. It finishes earlier calls' work too."""
    skipped = Skipped(context.problems)
    places = places_in(context.home, scopes, skipped)
    if context.caller.private:
        for link in skipped.links:
            context.notify(f"Not searched: {link}")
    planned = plan(places, selection, context.problems)
    wanted = [file for file in planned if file.cuts]
    unfinished = Unfinished.load(context.home.root, context.caller)
    erased = wanted
    if changes.dry_run:
        if unfinished and not wanted:
            context.problems.append(_INTERRUPTED)
    elif wanted or unfinished or selection.query:
        with noting_failure(context.problems):
            for path in half_written(places):
                path.unlink(missing_ok=True)
        erased = _carry_out(context, changes, selection, scopes, wanted, unfinished or Unfinished())

    if selection.query and context.caller.private:
        _tell_what_stays(context, selection, scopes, places)
        if not changes.dry_run and len(erased) == len(wanted):
            for notice in remains.in_markup([file.place for file in planned], selection):
                context.notify(notice)
    return list(_removals(erased))


def _carry_out(
    context: Context,
    changes: Changes,
    selection: ForgetSelection,
    scopes: list[str],
    wanted: list[FilePlan],
    unfinished: Unfinished,
) -> list[FilePlan]:
    """Return what the files have lost. A step that fails is a problem, and does not stop the next."""
    home = context.home.root
    caller = context.caller
    _note_intent(context, selection, wanted, unfinished)
    problems: list[str] = []
    with noting_failure(problems):
        _withhold(context, selection, unfinished.keys)
    with noting_failure(problems):
        erase_prompts(home, caller, selection, scopes, [cut.text for file in wanted for cut in file.cuts])
    with noting_failure(problems):
        Journal(home).discard_text(selection.may_be_held_in)
    with noting_failure(problems):
        copies.erase_quoted_problems(home, caller.agent, selection)

    erased = _erase_files(context, changes, selection, wanted, problems)
    foreseen = {file.place: file.cuts for file in wanted}
    if unforeseen := [file for file in erased if file.cuts != foreseen[file.place]]:  # Another program has written.
        _note_intent(context, selection, unforeseen, unfinished)

    if unfinished.losses:
        problems += copies.rewrite_summaries(context, changes, unfinished.losses)
    problems += copies.erase_from_indexes(context, scopes)
    context.problems += problems
    if not problems:
        unfinished.finish(home, caller)
    return erased


def _check_request(ids: Sequence[str], query: str | None, scope: str | None, before: date | None) -> None:
    if ids and (query is not None or before):
        raise UsageError("give ids, or a query and a date, but not both.")
    query_is_blank = query is not None and not comparable(query)
    if query_is_blank or not (ids or query or scope or before):
        raise UsageError("say what to forget: ids, a query, a scope or a date.")


def _select_by_id(context: Context, ids: Sequence[str]) -> ForgetSelection:
    """An id that an interrupted call has already removed stands for all that was to go with it."""
    unfinished = Unfinished.load(context.home.root, context.caller) or Unfinished()
    rows: list[Row] = []
    left_over: set[str] = set()
    for record_id in ids:
        try:
            rows.append(find_any(context, record_id))
        except AutomemoryError:
            if not unfinished.names(record_id):
                raise
            left_over |= {record_id, *unfinished.records}
    for row in rows:
        context.access.writable(row.scope)  # This raises if the caller may only read the record.
    selection = ForgetSelection.of_rows(rows)
    selection.ids |= left_over
    return selection


def _capture_first(context: Context, changes: Changes, selection: ForgetSelection, ids: Sequence[str]) -> None:
    """What is in a transcript but not captured yet would otherwise arrive after it was forgotten."""

    def is_unwanted(text: str) -> bool:
        return selection.is_quoted_in(text) or selection.query_selects(text)

    context.problems += capture(context, changes, is_unwanted).problems
    if selection.note_lines:  # Capture may have moved these lines.
        selection.note_lines = _select_by_id(context, ids).note_lines


def _note_intent(context: Context, selection: ForgetSelection, files: list[FilePlan], unfinished: Unfinished) -> None:
    """Keep what goes from being captured or imported again, and store what would be left to do after a crash."""
    handled = HandledKeys(context.home.root)
    for file in files:
        handled.add(FORGOTTEN, sorted(file.message_keys | record_marks(file, selection)))
        unfinished.keys |= file.message_keys
        unfinished.losses |= file.losses
        unfinished.records |= {cut.record for cut in file.cuts if cut.record}
    unfinished.named |= selection.ids
    unfinished.save(context.home.root, context.caller)
    handled.save()


def _withhold(context: Context, selection: ForgetSelection, keys: set[str]) -> None:
    """Keep the messages behind what goes from being sent to a server."""
    for link in all_links(context.home.root, context.caller.agent, context.settings):
        link.outbox.remove(lambda message: message["key"] in keys or selection.query_selects(message["content"]))


def _erase_files(
    context: Context, changes: Changes, selection: ForgetSelection, wanted: list[FilePlan], problems: list[str]
) -> list[FilePlan]:
    """The records that were named go last, since a second call learns from them what else is to go."""

    def turn(file: FilePlan) -> tuple[bool, bool]:
        is_named = file.place.path in selection.named_paths
        return is_named, is_named and log_day(file.place.path) is not None

    erased = []
    for file in sorted(wanted, key=turn):
        with noting_failure(problems):
            erased.append(_erase_file(context, file, changes, selection))
    return erased


def _erase_file(context: Context, planned: FilePlan, changes: Changes, selection: ForgetSelection) -> FilePlan:
    place = planned.place
    before = ""
    cuts: list[Cut] = []

    def edit(text: str) -> str:
        nonlocal before, cuts
        before = text
        cuts = planned.cuts if hash(text) == planned.text_hash else cuts_in(place, text, selection)
        return without(place, text, cuts)

    changes.rewrite(Path(place.path), edit)
    with suppress(sqlite3.Error):  # This only saves time, and a failure comes up again in the scrub.
        if place.folder.entry_kind(place.path):
            index_removal(context.indexes.stored_keywords, place.folder.scope, place.path, before)
        elif place.path == str(place.folder.memory / DIGESTS):
            index_changed_weeks(context.indexes.stored_keywords, place.folder, place.path, before)
    return FilePlan(place, cuts)


def _tell_what_stays(context: Context, selection: ForgetSelection, scopes: list[str], places: list[Place]) -> None:
    in_names = remains.in_names(places, selection.query)
    in_other_scopes = remains.in_other_scopes(context.home, context.caller.agent, scopes, selection)
    for notice in (*in_names, *in_other_scopes):
        context.notify(notice)


def _removals(erased: list[FilePlan]) -> Iterator[Removal]:
    for file in erased:
        folder, path = file.place
        for cut in file.cuts:
            text = one_line(redact(cut.text[:_MAX_REDACTED_CHARS]), _MAX_SHOWN_CHARS)
            yield Removal(scope=folder.scope, kind=cut.kind, path=path, line=cut.start + 1, text=text)
