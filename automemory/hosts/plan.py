"""What `install` and `uninstall` will do, so that it can be shown before it is done."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple


class Action(NamedTuple):
    """One step of a plan."""

    description: str
    do: Callable[[], object]


def backup_of(path: Path) -> Path:
    """Where the copy of a host's settings is kept."""
    return path.with_name(f"{path.name}.automemory-backup")


def back_up(path: Path) -> list[Action]:
    """The step that copies a host's settings, or no step if there is no such file."""
    if not path.exists():
        return []
    backup = backup_of(path)
    return [Action(f"copy {path} to {backup}", partial(shutil.copy2, path, backup))]
