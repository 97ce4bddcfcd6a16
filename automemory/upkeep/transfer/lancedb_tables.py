"""Reads the `memories` table of memory-lancedb-pro, and of OpenClaw's older LanceDB store."""

from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from automemory.errors import AutomemoryError, describe
from automemory.upkeep.transfer.foreign import ForeignRow

_USUAL_FOLDERS = ("memory/lancedb-pro", "memory/lancedb")
_PLACEHOLDER_ID = "__schema__"  # The plugins create a table from one such row, which is no memory.
_MAX_ERROR_CHARS = 300


class Table(NamedTuple):
    """The rows of one table, without their vectors."""

    folder: Path
    rows: list[ForeignRow]


def read_tables(home: Path, source: Path | None) -> Iterator[Table]:
    """Read the table in `source`, or else those in the usual folders of the home. No table is changed."""
    try:
        import lancedb
    except ImportError:
        raise AutomemoryError("reading LanceDB needs the extra automemory[lancedb].") from None
    searched = _folders_to_search(home, source)
    found = [folder for folder in searched if (folder / "memories.lance").is_dir()]
    if not found:
        raise AutomemoryError(f"no LanceDB table `memories` in {' or '.join(map(str, searched))}. Name its folder.")
    for folder in found:
        yield Table(folder, _read_rows(lancedb, folder))


def _folders_to_search(home: Path, source: Path | None) -> list[Path]:
    if source is None:
        return [home / name for name in _USUAL_FOLDERS]
    if source.suffix == ".lance":  # The user named the table itself.
        return [source.parent]
    return [source]


def _read_rows(lancedb: ModuleType, folder: Path) -> list[ForeignRow]:
    try:
        table = lancedb.connect(folder.resolve()).open_table("memories")
        columns = [name for name in table.schema.names if name != "vector"]
        rows = table.search().select(columns).limit(None).to_list()
    except Exception as error:  # Its errors come from Rust, and share no base class.
        raise AutomemoryError(f"{folder}: cannot be read ({describe(error)[:_MAX_ERROR_CHARS]}).") from None
    return [row for row in rows if row.get("id") != _PLACEHOLDER_ID]
