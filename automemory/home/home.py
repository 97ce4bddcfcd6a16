"""A home: its agents, and the folder of each scope."""

import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from automemory.config import Config, resolve
from automemory.errors import UsageError
from automemory.home.folders import Folder
from automemory.home.openclaw import HostAgent, OpenClaw
from automemory.scopes import FOLDER_KINDS, Scope, is_id


class Home:
    def __init__(self, root: Path, environ: Mapping[str, str], parent: Path | None = None) -> None:
        """A team's home on a hub takes some settings from the `parent` config file."""
        self.root, self.environ, self._parent = root, environ, parent
        self.data_folder = root / "automemory"
        self.config = Config(root, environ, parent)
        self.openclaw_config = OpenClaw(root, environ)

    def reloaded(self) -> "Home":
        return Home(self.root, self.environ, self._parent)

    def agents(self) -> list[str]:
        """Those named in either config, and those with a workspace or transcripts."""
        names = {
            *self.config.agents,
            *self.openclaw_config.agents,
            *_names(self.root / "workspaces"),
            *_names(self.root / "agents"),
        }
        names |= {name.removeprefix("workspace-") for name in _names(self.root) if name.startswith("workspace-")}
        if not self.openclaw_config.agents:
            names.add("main")
        return sorted(filter(is_id, names), key=lambda name: (name != "main", name))

    def check_agent(self, agent: str, new: bool = False) -> None:
        if agent == "main" or (is_id(agent) and (new or agent in self.agents())):
            return
        problem = "unknown agent" if is_id(agent) else "not a valid agent id:"
        advice = f" `automemory init {agent}` creates it." if is_id(agent) else ""
        raise UsageError(f"{problem} {agent!r}. Known agents: {', '.join(self.agents())}.{advice}")

    def owner_ids(self, agent: str) -> list[str]:
        return self.config.settings(agent).owners or self.openclaw_config.owner_ids()

    def workspace(self, agent: str) -> Path:
        if configured := self.config.agents.get(agent, {}).get("workspace"):
            return resolve(configured, self.root)
        if named := self.openclaw_config.agents.get(agent, HostAgent()).workspace:
            return named
        default, legacy = self.openclaw_config.default_workspace(agent), self.root / "workspaces" / agent
        known_to_host = agent == "main" or agent in self.openclaw_config.agents
        return default if default.exists() or (known_to_host and not legacy.exists()) else legacy

    def folders(self, scope: str) -> list[Folder]:
        """Where a scope is kept. The first is written to; a second is what Auto Memory left elsewhere."""
        parsed = Scope.parse(scope)
        kind, name = parsed
        if kind == "global":
            return [Folder(scope, self.root / "workspace" / ".learnings" / "shared")]
        if kind == "kb":
            if name not in self.config.bases:
                raise UsageError(f"unknown knowledge base {name!r}. Known: {', '.join(self.config.bases) or 'none'}.")
            return [Folder(scope, resolve(self.config.bases[name], self.data_folder))]
        if kind != "agent":
            return [Folder(scope, self.data_folder / "scopes" / kind / parsed.folder_name)]
        workspace = self.workspace(name)
        legacy = self.root / "workspace" if name == "main" else self.root / "workspaces" / name
        if legacy == workspace or not legacy.is_dir() or legacy.resolve() == workspace.resolve():
            return [Folder(scope, workspace)]
        taken = any(self.workspace(other) == legacy for other in self.agents())
        return [Folder(scope, root) for root in ([workspace] if taken else [workspace, legacy])]

    def scopes(self) -> list[str]:
        """Every scope that this home has."""
        kept = [
            f"{kind}:{unquote(name)}" for kind in FOLDER_KINDS for name in _names(self.data_folder / "scopes" / kind)
        ]
        return [
            "global",
            *(f"agent:{name}" for name in self.agents()),
            *kept,
            *(f"kb:{name}" for name in self.config.bases),
        ]


def _names(folder: Path) -> list[str]:
    return sorted(child.name for child in os.scandir(folder) if child.is_dir()) if folder.is_dir() else []
