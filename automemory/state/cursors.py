"""How far each conversation has been read. Losing this costs a re-read and nothing else."""

from pathlib import Path
from typing import NamedTuple

import orjson

VERSION = 1


class Cursor(NamedTuple):
    """The place in one conversation. The order of the fields is stored."""

    stamp: str = ""  # changes whenever the conversation does
    resume_position: str = ""
    reported_problems: str = ""  # hashes of the problems already reported, since the last turns are read again


def load_cursors(path: Path) -> dict[str, Cursor]:
    """The cursors by the names of their conversations; none if the file is missing or damaged."""
    try:
        rows = orjson.loads(path.read_bytes())["cursors"]
        return {name: Cursor(*map(str, row)) for name, row in rows.items()}
    except (FileNotFoundError, ValueError, AttributeError, KeyError, TypeError):
        return {}


def dump_cursors(cursors: dict[str, Cursor]) -> bytes:
    """The content of the file that `load_cursors` reads."""
    rows = {}
    for name, cursor in cursors.items():
        valid_name = name.encode(errors="replace").decode()  # a file's name need not be UTF-8, but JSON must
        rows[valid_name] = tuple(cursor)
    return orjson.dumps({"version": VERSION, "cursors": rows})
