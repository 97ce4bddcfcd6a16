"""Loads the word lists in `data/`."""

import os
from functools import cache

_DATA_FOLDER = os.path.join(os.path.dirname(__file__), "data")


@cache
def groups(name: str) -> dict[str, tuple[str, ...]]:
    """The `[group]`s of a list file. Items are separated by ` | ` or line ends; `#` starts a comment line.

    It is not TOML because hooks read these before every turn, and `tomllib` is slow.
    """
    with open(os.path.join(_DATA_FOLDER, f"{name}.txt"), encoding="utf-8") as file:
        lines = file.read().splitlines()
    found: dict[str, list[str]] = {}
    for line in lines:
        if _is_heading(line):
            group = line.strip("[]")
            found[group] = []
        elif line and not line.startswith("# "):
            found[group].extend(line.split(" | "))
    return {group: tuple(items) for group, items in found.items()}


@cache
def words(group: str) -> frozenset[str]:
    """The words and phrases of one group in `data/words.txt`."""
    return frozenset(groups("words")[group])


def _is_heading(line: str) -> bool:
    """A line of markers may also start and end with brackets, but it has more than a name between them."""
    return line.startswith("[") and line.endswith("]") and line[1:-1].isidentifier()
