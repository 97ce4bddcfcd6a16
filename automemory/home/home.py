"""A home: its agents, and the folder of each scope."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from automemory.config import Config, resolve
from automemory.errors import UsageError
from automemory.home.folders import Folder
from automemory.home.openclaw import HostAgent, OpenClaw

FOLDER_SCOPES = ("project", "user", "custom", "session")
MAX_SCOPE_NAME_BYTES = 200


def is_id(name: str) -> bool:
    """Whether a name is safe as an agent's, a team's or a base's folder."""
    return 0 < len(name) <= 64 and name[0].isalnum() and all(letter.isalnum() or letter in "._-" for letter in name)


class Home:
    def __init__(self, root: Path, environ: Mapping[str, str], parent: Path | None = None) -> None:
        """A team's home on a hub takes some settings from the `parent` config file."""
        self.root, self.environ, self._parent = root, environ, parent
        self.own = root / "automemory"
        self.config = Config(root, environ, parent)
        self.host = OpenClaw(root, environ)

    def reloaded(self) -> "Home":
        return Home(self.root, self.environ, self._parent)

    def agents(self) -> list[str]:
        """Those named in either config, and those with a workspace or transcripts."""
        names = {
            *self.config.agents,
            *self.host.agents,
            *_names(self.root / "workspaces"),
            *_names(self.root / "agents"),
        }
        names |= {name.removeprefix("workspace-") for name in _names(self.root) if name.startswith("workspace-")}
        if not self.host.agents:
            names.add("main")
        return sorted(filter(is_id, names), key=lambda name: (name != "main", name))

    def check_agent(self, agent: str, new: bool = False) -> None:
        if agent == "main" or (is_id(agent) and (new or agent in self.agents())):
            return
        problem = "unknown agent" if is_id(agent) else "not a valid agent id:"
        advice = f" `automemory init {agent}` creates it." if is_id(agent) else ""
        raise UsageError(f"{problem} {agent!r}. Known agents: {', '.join(self.agents())}.{advice}")

    def owner_ids(self, agent: str) -> list[str]:
        return self.config.settings(agent).owners or self.host.owner_ids()

    def workspace(self, agent: str) -> Path:
        if configured := self.config.agents.get(agent, {}).get("workspace"):
            return resolve(configured, self.root)
        if named := self.host.agents.get(agent, HostAgent()).workspace:
            return named
        default, legacy = self.host.default_workspace(agent), self.root / "workspaces" / agent
        known_to_host = agent == "main" or agent in self.host.agents
        return default if default.exists() or (known_to_host and not legacy.exists()) else legacy

    def folders(self, scope: str) -> list[Folder]:
        """Where a scope is kept. The first is written to; a second is what Auto Memory left elsewhere."""
        kind, name = split_scope(scope)
        if kind == "global":
            return [Folder(scope, self.root / "workspace" / ".learnings" / "shared")]
        if kind == "kb":
            if name not in self.config.bases:
                raise UsageError(f"unknown knowledge base {name!r}. Known: {', '.join(self.config.bases) or 'none'}.")
            return [Folder(scope, resolve(self.config.bases[name], self.own))]
        if kind != "agent":
            return [Folder(scope, self.own / "scopes" / kind / _folder_name(name))]
        workspace = self.workspace(name)
        legacy = self.root / "workspace" if name == "main" else self.root / "workspaces" / name
        if legacy == workspace or not legacy.is_dir() or legacy.resolve() == workspace.resolve():
            return [Folder(scope, workspace)]
        taken = any(self.workspace(other) == legacy for other in self.agents())
        return [Folder(scope, root) for root in ([workspace] if taken else [workspace, legacy])]

    def scopes(self) -> list[str]:
        """Every scope that this home has."""
        kept = [f"{kind}:{unquote(name)}" for kind in FOLDER_SCOPES for name in _names(self.own / "scopes" / kind)]
        return [
            "global",
            *(f"agent:{name}" for name in self.agents()),
            *kept,
            *(f"kb:{name}" for name in self.config.bases),
        ]


def split_scope(scope: str) -> tuple[str, str]:
    kind, _, name = scope.partition(":")
    free_name = (
        kind in FOLDER_SCOPES and name.isprintable() and 0 < len(_folder_name(name).encode()) <= MAX_SCOPE_NAME_BYTES
    )
    if scope == "global" or free_name or (kind in ("agent", "kb") and is_id(name)):
        return kind, name
    forms = ", ".join(f"{kind}:ID" for kind in ("agent", *FOLDER_SCOPES, "kb"))
    raise UsageError(f"not a valid scope: {scope[:80]!r}. Use global, {forms}.")


def _folder_name(name: str) -> str:
    return re.sub(r"^\.|[/\\%]", lambda match: f"%{ord(match[0]):02X}", name)


def _names(folder: Path) -> list[str]:
    return sorted(child.name for child in os.scandir(folder) if child.is_dir()) if folder.is_dir() else []
