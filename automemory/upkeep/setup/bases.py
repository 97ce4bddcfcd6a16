"""Adds, lists and removes knowledge bases, by editing config.toml."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from automemory.errors import UsageError
from automemory.home import files
from automemory.home.home import Home
from automemory.scopes import is_id
from automemory.state.changes import locked


class Base(NamedTuple):
    id: str
    folder: str
    readers: list[str]
    writers: list[str]


def bases(home: Home) -> list[Base]:
    def writers(name: str) -> list[str]:
        return [agent for agent in home.agents() if name in home.config.settings(agent).kb.write]

    return [
        Base(name, str(home.folders(f"kb:{name}")[0].root), readers(home, name), writers(name))
        for name in home.config.bases
    ]


def readers(home: Home, name: str) -> list[str]:
    return [agent for agent in home.agents() if name in home.config.settings(agent).kb.read]


def add_base(home: Home, name: str, folder: Path, agents: Sequence[str], write: bool) -> None:
    """With no `agents`, it is bound to all."""
    folder = folder.expanduser().resolve()
    if not is_id(name):
        raise UsageError(f"not a valid id: {name!r}. Use letters, digits, dots, dashes and underscores.")
    if not folder.is_dir():
        raise UsageError(f"{folder}: no such folder.")
    if name in home.config.bases and (known := home.folders(f"kb:{name}")[0].root) != folder:
        raise UsageError(f"the base {name!r} already stands for {known}. `automemory kb remove {name}` frees the id.")
    for agent in agents:
        home.check_agent(agent)

    def bind(config: Any) -> None:
        config.setdefault("knowledge_bases", {})[name] = str(folder)
        for verb in ("read", "write")[: 1 + write]:
            shared = list(config.get("kb", {}).get(verb, []))
            # An agent's own list replaces the shared one, so it starts as a copy, and gets shared bases too.
            tables = [config.setdefault("agents", {}).setdefault(agent, {}) for agent in agents]
            for table in tables or [
                config,
                *(own for own in config.get("agents", {}).values() if verb in own.get("kb", {})),
            ]:
                listed = table.setdefault("kb", {}).setdefault(verb, list(shared))
                if name not in listed:
                    listed.append(name)

    _edit_config(home, bind)


def remove_base(home: Home, name: str) -> None:
    """The folder itself stays."""
    home.folders(f"kb:{name}")

    def unbind(config: Any) -> None:
        config.get("knowledge_bases", {}).pop(name, None)
        for table in (config, *config.get("agents", {}).values()):
            for listed in table.get("kb", {}).values():
                if name in listed:
                    listed.remove(name)

    _edit_config(home, unbind)


def _edit_config(home: Home, change: Callable[[Any], None]) -> None:
    import tomlkit

    def edited(text: str) -> str:
        body = text.removeprefix("\ufeff")
        config = tomlkit.parse(body.replace("\r\n", "\n"))
        change(config)
        return text[: len(text) - len(body)] + files.in_style_of(body, tomlkit.dumps(config))

    with locked(home.root):
        files.rewrite(home.config.path, edited)
