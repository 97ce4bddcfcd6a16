"""Tells how far a knowledge base is indexed, without indexing anything."""

from typing import NamedTuple

from automemory.context import Context
from automemory.scopes import ScopeKind


class BaseProgress(NamedTuple):
    """A base's files and passages."""

    files: int  # in its folder
    indexed_files: int
    passages: int  # of the indexed files
    waiting: int  # passages that have no vector yet


def base_progress(context: Context, name: str) -> BaseProgress:
    """Compare the base's folder with the index as it is."""
    context.access.require_owner()
    scope = ScopeKind.BASE.named(name)
    paths = {path for folder in context.home.folders(scope) for path in folder.files()}
    index = context.indexes.stored_keywords
    indexed = paths.intersection(index.files(scope))
    waiting = index.unembedded([scope]) if context.settings.embedding.is_on else 0
    return BaseProgress(len(paths), len(indexed), index.size([scope]), waiting)
