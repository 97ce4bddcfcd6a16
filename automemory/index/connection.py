"""A connection that remembers answers for as long as nobody changes its database."""

import sqlite3
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_T = TypeVar("_T")

_MAX_REMEMBERED = 32


class Connection(sqlite3.Connection):
    """Every search asks some things that do not depend on its query. A server keeps its connections, to ask once."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.answers: dict[Hashable, Any] = {}
        self.answered_at = (0, 0)


def remembered(database: sqlite3.Connection, question: Hashable, find_out: Callable[[], _T]) -> _T:
    """What `find_out` gives, or gave if the database has not changed since. The caller must not change the answer."""
    if not isinstance(database, Connection) or database.in_transaction:  # A transaction may be rolled back.
        return find_out()
    changes_by_others = database.execute("PRAGMA data_version").fetchone()[0]
    version = (changes_by_others, database.total_changes)
    if version != database.answered_at or len(database.answers) > _MAX_REMEMBERED:
        database.answers.clear()
        database.answered_at = version
    if question in database.answers:
        known: _T = database.answers[question]
        return known
    answer = find_out()
    if database.answered_at == version:  # `find_out` may have asked a question of its own, after a change.
        database.answers[question] = answer
    return answer
