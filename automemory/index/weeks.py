"""Indexes the weeks that have changed in the file of digests, without reading the hundreds of others again."""

import re
from bisect import bisect_right
from collections import Counter
from pathlib import Path

from automemory.home.folders import Folder
from automemory.index.database import transaction
from automemory.index.growth import rows_below
from automemory.index.keywords import KeywordIndex
from automemory.index.record_store import PlacedRow
from automemory.index.removal import read_edited
from automemory.index.rows import Row
from automemory.markdown.stretches import Stretch, stretches

_WEEK_HEADING = re.compile(r"\n### (.*)")
# A title, our marker, and then only headings of weeks and items of lists. Each week then reads the same alone.
_PLAIN_DIGESTS = re.compile(r"# .*\n\s*<!-- automemory:\d -->\s*\n(?:### .*\n(?:- .*\n|\r?\n)*+)*+")


def index_changed_weeks(index: KeywordIndex, folder: Folder, path: str, before: str) -> bool:
    """Index a file of digests that held `before`. Returns False if it has to be read whole instead."""
    with transaction(index.database):
        edited = read_edited(index, folder.scope, path, before)
        if not (edited and _PLAIN_DIGESTS.fullmatch(before) and _PLAIN_DIGESTS.fullmatch(edited.text)):
            return False
        old = stretches(before, _WEEK_HEADING)
        new = stretches(edited.text, _WEEK_HEADING)
        if old[0] != new[0] or [week.id for week in old] != [week.id for week in new]:
            return False

        stored = index.layout(folder.scope, path)
        starts = [week.start for week in old]
        rows_by_week: list[list[PlacedRow]] = [[] for _ in old]
        for row in stored:
            rows_by_week[bisect_right(starts, row.line - 1) - 1].append(row)
        new_lines: dict[int, int | None] = {}
        added: list[Row] = []
        for was, week, rows in zip(old, new, rows_by_week, strict=True):
            if was.text == week.text:
                new_lines |= {row.row: row.line + week.start - was.start for row in rows}
            else:
                lines, unmatched = _match(rows, _rows_of_week(folder, path, new[0], week))
                new_lines |= lines
                added += unmatched

        # A line's id counts the same lines above it, so one that is repeated cannot come or go alone.
        added_texts = [row.text for row in added]
        lost_texts = [row.text for row in stored if new_lines[row.row] is None]
        times_said = Counter([*(row.text for row in stored), *added_texts])
        if any(times_said[text] > 1 for text in (*lost_texts, *added_texts)):
            return False
        index.move(folder.scope, path, edited.state, new_lines, added)
    return True


def _rows_of_week(folder: Folder, path: str, top: Stretch, week: Stretch) -> list[Row]:
    return rows_below(top.text.encode(), week.text.encode(), first_line=week.start + 1, folder=folder, path=Path(path))


def _match(stored: list[PlacedRow], read: list[Row]) -> tuple[dict[int, int | None], list[Row]]:
    """The line that each stored row now has, or None if it is gone, and the rows that are new."""
    unmatched = list(read)
    lines: dict[int, int | None] = {}
    for row in stored:
        same = next((other for other in unmatched if other.text == row.text), None)
        lines[row.row] = same.line if same else None
        if same:
            unmatched.remove(same)
    return lines, unmatched
