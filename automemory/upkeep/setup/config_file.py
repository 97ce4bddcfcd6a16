"""Edits config.toml in place, which keeps the user's comments and layout."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from automemory.home import files
from automemory.state.changes import locked

EditedTable = Any  # a table as tomlkit parsed it


def config_path(root: Path) -> Path:
    """Where a home's settings are. They need not be valid."""
    return root / "automemory" / "config.toml"


def set_for_agent(root: Path, agent: str, section: str, key: str, value: object) -> None:
    """Set one key in an agent's own table."""

    def change(config: EditedTable) -> None:
        config.setdefault("agents", {}).setdefault(agent, {}).setdefault(section, {})[key] = value

    edit_config(root, change)


def edit_config(root: Path, change: Callable[[EditedTable], None]) -> None:
    """Apply a change to config.toml, and keep its byte order mark and its line ends."""
    import tomlkit

    def edited(text: str) -> str:
        bom, body = files.split_bom(text)
        config = tomlkit.parse(body.replace("\r\n", "\n"))
        change(config)
        return bom + files.in_style_of(body, tomlkit.dumps(config))

    with locked(root):
        files.rewrite(config_path(root), edited)
