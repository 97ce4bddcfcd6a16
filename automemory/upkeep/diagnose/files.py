"""Names the files that are left out of searches, or that are read only in part, without making a search fail."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from automemory.context import Context
from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.home.walk import Skipped
from automemory.index.refresh import UNSUPPORTED
from automemory.markdown.entries import first_conflict
from automemory.markdown.suggestion_folder import SuggestionFolder
from automemory.records import Check
from automemory.routine.index import indexed_scopes


def file_checks(context: Context) -> Iterator[Check]:
    """Warn of each merge conflict, link that is not followed, and document of a kind that we do not read."""
    skipped = Skipped()
    for scope in indexed_scopes(context):
        paths = [SuggestionFolder.of(context.home.root, scope).path]
        for folder in context.home.folders(scope):
            listed = [*folder.files(skipped=skipped), *folder.further_notes(skipped)]
            paths += [Path(path) for path in listed if not folder.is_base or folder.entry_kind(path)]
        yield from _conflicts(paths)
        for state in context.indexes.stored_keywords.files(scope).values():
            if state.problem and state.hash == UNSUPPORTED:
                yield _warn(state.problem, fix="do as the message says, then automemory index")
    for link in skipped.links:
        yield _warn(link, fix="do as the message says, if the link should be searched")


def _conflicts(paths: list[Path]) -> Iterator[Check]:
    for path in paths:
        with suppress(OSError, AutomemoryError):  # The check of the index names the file.
            if line := first_conflict(files.read_text(path)):
                detail = f"{path}, line {line}: an unresolved merge conflict, of which both sides are read"
                yield _warn(detail, fix="keep the lines that you want, and delete the markers")


def _warn(detail: str, fix: str) -> Check:
    return Check(name="files", status="warn", detail=detail, fix=fix)
