"""How far each conversation has been read. Losing this costs a re-read and nothing else."""

from pathlib import Path
from typing import NamedTuple

import orjson

VERSION = 1


class Cursor(NamedTuple):
    stamp: str = ""
    resume_position: str = ""
    complaints: str = ""  # hashes of the problems already reported, since the last turns are read again


def load_cursors(path: Path) -> dict[str, Cursor]:
    try:
        return {name: Cursor(*map(str, row)) for name, row in orjson.loads(path.read_bytes())["cursors"].items()}
    except (FileNotFoundError, ValueError, AttributeError, KeyError, TypeError):
        return {}


def dump_cursors(cursors: dict[str, Cursor]) -> bytes:
    rows = {name.encode(errors="replace").decode(): tuple(cursor) for name, cursor in cursors.items()}
    return orjson.dumps({"version": VERSION, "cursors": rows})
