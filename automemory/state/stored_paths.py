"""How we store the path of a file, so that a copied or moved home means its own files and not the original's."""

import os
from pathlib import Path


def stored_path(path: str, home: Path) -> str:
    """The path from the home, for a file within it. `home / stored` gives the file again in either case."""
    return path.removeprefix(f"{home}/")


def other_home_holding(path: Path, home: Path) -> Path | None:
    """The home that a file lies in, if that is not this one."""
    if path.is_relative_to(home):
        return None
    for folder in path.parents:
        if os.path.isdir(folder / "automemory" / "state"):
            return folder
    return None


def earlier_home(absolute_paths: list[str], home: Path) -> Path:
    """Where this home was when it stored these paths, as release 1 did, without saying so."""
    paths = [Path(path) for path in absolute_paths]
    if any(path.is_relative_to(home) for path in paths):
        return home
    for path in paths:
        if original := other_home_holding(path, home) or _place_before_move(path, home):
            return original
    return home


def _place_before_move(path: Path, home: Path) -> Path | None:
    """If a file is gone, and the end of its path leads to one in this home, the start of its path was the home."""
    if os.path.exists(path):
        return None
    for folder in reversed(path.parents):
        if (home / path.relative_to(folder)).exists():
            return folder
    return None
