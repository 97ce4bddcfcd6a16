"""Tells the owner where a query's text stays, since `forget` may not remove it there."""

import os
from collections.abc import Iterator
from contextlib import suppress

from automemory.errors import AutomemoryError
from automemory.home.folders import log_day
from automemory.home.home import Home
from automemory.home.walk import Skipped
from automemory.markdown.suggestion_folder import scopes_with_suggestions
from automemory.scopes import Scope, ScopeKind
from automemory.state.registered_transcripts import registered_projects
from automemory.upkeep.forget.matching import comparable
from automemory.upkeep.forget.places import Place, places_in
from automemory.upkeep.forget.selection import ForgetSelection

_MAX_SHOWN = 10
_KINDS_WITH_OPTIONS = (ScopeKind.AGENT, ScopeKind.PROJECT, ScopeKind.USER, ScopeKind.SESSION)


def in_names(places: list[Place], query: str) -> Iterator[str]:
    """A notice for each file whose name holds the query. A date in the name of a log gives nothing away."""
    if log_day(query):
        return
    for place in places:
        stem, _ = os.path.splitext(os.path.basename(place.path))
        if query in comparable(stem) and os.path.exists(place.path):
            yield f"The name of {place.path} holds the text too. Rename the file yourself."


def in_markup(places: list[Place], selection: ForgetSelection) -> Iterator[str]:
    """A notice if one of these files, which have been erased, still holds the query."""
    paths = [place.path for place in places if _holds(place.path, selection)]
    if paths and not selection.before:
        yield f"The text stays in a date, an id, a field or a title in {_some(paths)}. Edit that by hand if it matters."


def in_other_scopes(home: Home, agent: str, searched: list[str], selection: ForgetSelection) -> Iterator[str]:
    """A notice for each scope that holds the query but was not searched, and for the documents of each base."""
    holding = set()
    for scope in dict.fromkeys([*home.scopes(), *scopes_with_suggestions(home.root)]):
        with suppress(OSError, AutomemoryError):  # Whoever uses that scope is told of its problems.
            places = [] if scope in searched else places_in(home, [scope], Skipped())
            if any(_holds(place.path, selection) for place in places):
                holding.add(scope)
                yield f"Not removed: {scope} holds the text too. {_how_to_reach(scope)}"
            yield from _in_documents(home, scope, selection)
    for team in sorted((home.data_folder / "teams").glob("*")):
        if any(_holds(str(path), selection) for path in team.rglob("*.md")):
            yield f"Not removed: the team {team.name} holds the text too. Run this again with --home {team}."

    projects = set(map(ScopeKind.PROJECT.named, registered_projects(home.root, agent)))
    if unsearched := sorted(projects.difference(searched, holding)):
        yield f"Not searched: {_some(unsearched)}. --project reaches one of them."


def _in_documents(home: Home, scope: str, selection: ForgetSelection) -> Iterator[str]:
    if not ScopeKind.BASE.includes(scope):
        return
    [folder] = home.folders(scope)
    documents = [path for path in folder.files(skipped=Skipped()) if not folder.entry_kind(path)]
    paths = [path for path in sorted(documents) if _holds(path, selection)]
    if paths:
        yield f"Not removed: the documents of {scope} are never edited, and the text is in {_some(paths)}."


def _how_to_reach(scope: str) -> str:
    parsed = Scope.parse(scope)
    if parsed.kind in _KINDS_WITH_OPTIONS:
        return f"Run this again with --{parsed.kind} {parsed.name}."
    return f"Run this again with --scope {scope}."


def _holds(path: str, selection: ForgetSelection) -> bool:
    try:
        text = selection.text_if_concerned(path)
    except (OSError, AutomemoryError):
        return False
    return text is not None and selection.may_concern(text)


def _some(names: list[str]) -> str:
    shown = ", ".join(names[:_MAX_SHOWN])
    if len(names) > _MAX_SHOWN:
        return f"{shown} and {len(names) - _MAX_SHOWN} more"
    return shown
