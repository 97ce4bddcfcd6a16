"""Adds, lists and removes knowledge bases, by editing config.toml."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from automemory.errors import UsageError
from automemory.home.home import Home
from automemory.scopes import ScopeKind, is_id
from automemory.upkeep.setup.config_file import EditedTable, edit_config


class Base(NamedTuple):
    """A knowledge base, with the agents that may read it and those that may write to it."""

    id: str
    folder: str
    readers: list[str]
    writers: list[str]


def bases(home: Home) -> list[Base]:
    """Every knowledge base of the home."""
    return [
        Base(id=name, folder=str(_folder_of(home, name)), readers=readers(home, name), writers=_writers(home, name))
        for name in home.config.bases
    ]


def readers(home: Home, name: str) -> list[str]:
    """The agents that may read a knowledge base."""
    return [agent for agent in home.agents() if name in home.config.settings(agent).kb.read]


def add_base(home: Home, name: str, folder: Path, agents: Sequence[str], write: bool) -> None:
    """Bind a folder to these agents as a knowledge base. With no `agents`, it is bound to all."""
    folder = folder.expanduser().resolve()
    _check_new_base(home, name, folder)
    for agent in agents:
        home.check_agent(agent)

    def bind(config: EditedTable) -> None:
        config.setdefault("knowledge_bases", {})[name] = _as_setting(home, folder)
        _grant(config, "read", name, agents)
        if write:
            _grant(config, "write", name, agents)

    edit_config(home.root, bind)


def remove_base(home: Home, name: str) -> None:
    """Unbind a knowledge base from every agent. The folder itself stays."""
    _folder_of(home, name)  # This raises if there is no such base.

    def unbind(config: EditedTable) -> None:
        config.get("knowledge_bases", {}).pop(name, None)
        for table in (config, *config.get("agents", {}).values()):
            for granted in table.get("kb", {}).values():
                if name in granted:
                    granted.remove(name)

    edit_config(home.root, unbind)


def _as_setting(home: Home, folder: Path) -> str:
    """A folder within the home is named from the config file, so that a copy of the home uses its own."""
    root = home.root.resolve()
    if folder.is_relative_to(root):
        return str(Path(os.pardir, folder.relative_to(root)))
    return str(folder)


def _writers(home: Home, name: str) -> list[str]:
    return [agent for agent in home.agents() if name in home.config.settings(agent).kb.write]


def _folder_of(home: Home, name: str) -> Path:
    return home.folders(ScopeKind.BASE.named(name))[0].root


def _check_new_base(home: Home, name: str, folder: Path) -> None:
    if not is_id(name):
        raise UsageError(f"not a valid id: {name!r}. Use letters, digits, dots, dashes and underscores.")
    if not folder.is_dir():
        raise UsageError(f"{folder}: no such folder.")
    if name not in home.config.bases:
        return
    known = _folder_of(home, name)
    if known.resolve() != folder:
        raise UsageError(f"the base {name!r} already stands for {known}. `automemory kb remove {name}` frees the id.")


def _grant(config: EditedTable, right: str, name: str, agents: Sequence[str]) -> None:
    """Add a base to `kb.read` or `kb.write`, for these agents or for all.

    An agent's own list replaces the shared one. So a new list starts as a copy of the shared one, and a base that is
    for all is added to each agent's own list too.
    """
    shared = list(config.get("kb", {}).get(right, []))
    if agents:
        tables = [config.setdefault("agents", {}).setdefault(agent, {}) for agent in agents]
    else:
        with_own_list = [table for table in config.get("agents", {}).values() if right in table.get("kb", {})]
        tables = [config, *with_own_list]
    for table in tables:
        granted = table.setdefault("kb", {}).setdefault(right, list(shared))
        if name not in granted:
            granted.append(name)
