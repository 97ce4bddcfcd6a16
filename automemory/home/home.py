"""A home: its agents, and the folder of each scope."""

import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from automemory.config import Config, resolve
from automemory.errors import UsageError
from automemory.home.folders import MESSAGES, Folder
from automemory.home.openclaw import MAIN_AGENT, HostAgent, OpenClaw
from automemory.scopes import FOLDER_KINDS, GLOBAL, Scope, ScopeKind, is_id

_WORKSPACE_PREFIX = "workspace-"


class Home:
    """The folder that holds the workspaces and our own data, with the two configs that describe it."""

    def __init__(self, root: Path, environ: Mapping[str, str], parent: Path | None = None) -> None:
        """A team's home on a hub takes some settings from the `parent` config file."""
        self.root = root
        self.environ = environ
        self.data_folder = root / "automemory"
        self.messages_folder = self.data_folder / MESSAGES
        self.config = Config(root, environ, parent)
        self.openclaw_config = OpenClaw(root, environ)
        self.is_team = parent is not None
        self._parent = parent

    def reloaded(self) -> "Home":
        """The same home, with its configs read again."""
        return Home(self.root, self.environ, self._parent)

    @property
    def warnings(self) -> list[str]:
        """What has no effect in either config."""
        return [*self.config.warnings, *self.openclaw_config.warnings]

    def agents(self) -> list[str]:
        """The agents named in either config, and those with a workspace, transcripts or messages. `main` is first."""
        names = {
            *self.config.agents,
            *self.openclaw_config.agents,
            *_subfolders(self.root / "workspaces"),
            *_subfolders(self.root / "agents"),
            *_subfolders(self.messages_folder / ScopeKind.AGENT),
        }
        for folder in _subfolders(self.root):
            if folder.startswith(_WORKSPACE_PREFIX):
                names.add(folder.removeprefix(_WORKSPACE_PREFIX))
        if not self.openclaw_config.agents:
            names.add(MAIN_AGENT)
        return sorted(filter(is_id, names), key=lambda name: (name != MAIN_AGENT, name))

    def check_agent(self, agent: str, new: bool = False) -> None:
        """Raise UsageError unless the agent is known. A `new` one only needs a valid id."""
        if agent == MAIN_AGENT:
            return
        if is_id(agent) and (new or agent in self.agents()):
            return
        known = f"Known agents: {', '.join(self.agents())}."
        if not is_id(agent):
            raise UsageError(f"not a valid agent id: {agent!r}. {known}")
        raise UsageError(f"unknown agent {agent!r}. {known} `automemory init {agent}` creates it.")

    def owner_ids(self, agent: str) -> list[str]:
        """The owner's sender ids: those in our settings, or else the host's."""
        return self.config.settings(agent).owners or self.openclaw_config.owner_ids()

    def workspace(self, agent: str) -> Path:
        """An agent's folder, which need not exist yet. `docs/files.md` lists the order of the choices."""
        if configured := self.config.agents.get(agent, {}).get("workspace"):
            return resolve(configured, self.root)
        if named_by_host := self.openclaw_config.agents.get(agent, HostAgent()).workspace:
            return named_by_host
        host_default = self.openclaw_config.default_workspace(agent)
        if host_default.exists():
            return host_default
        legacy = self.root / "workspaces" / agent
        known_to_host = agent == MAIN_AGENT or agent in self.openclaw_config.agents
        if known_to_host and not legacy.exists():
            return host_default
        return legacy

    def folders(self, scope: str) -> list[Folder]:
        """Where a scope is kept. The first is written to; a second is what Auto Memory left elsewhere."""
        parsed = Scope.parse(scope)
        own_root, *other_roots = self._roots(parsed)
        note_folders = tuple(own_root / name for name in self._note_folder_names(parsed))
        own = Folder(scope, own_root, self._messages_of(parsed), note_folders)
        return [own, *(Folder(scope, root) for root in other_roots)]

    def agent_folder(self, agent: str) -> Folder:
        """The folder that an agent's own scope is written to."""
        return self.folders(ScopeKind.AGENT.named(agent))[0]

    def scopes(self) -> list[str]:
        """Every scope that this home has."""
        scopes = [GLOBAL]
        scopes += [ScopeKind.AGENT.named(agent) for agent in self.agents()]
        for kind in FOLDER_KINDS:
            folders = {*_subfolders(self.data_folder / "scopes" / kind), *_subfolders(self.messages_folder / kind)}
            scopes += [kind.named(unquote(folder)) for folder in sorted(folders)]
        scopes += [ScopeKind.BASE.named(base) for base in self.config.bases]
        return scopes

    def _roots(self, scope: Scope) -> list[Path]:
        if scope.kind == ScopeKind.GLOBAL:
            return [self.root / "workspace" / ".learnings" / "shared"]
        if scope.kind == ScopeKind.BASE:
            return [self._base_root(scope.name)]
        if scope.kind == ScopeKind.AGENT:
            return self._agent_roots(scope.name)
        return [self.data_folder / "scopes" / scope.kind / scope.folder_name]

    def _messages_of(self, scope: Scope) -> Path | None:
        if scope.kind in (ScopeKind.GLOBAL, ScopeKind.BASE):  # No conversation is held in these.
            return None
        return self.messages_folder / scope.kind / scope.folder_name

    def _note_folder_names(self, scope: Scope) -> list[str]:
        if scope.kind != ScopeKind.AGENT:
            return []
        return self.config.settings(scope.name).notes.folders

    def _base_root(self, name: str) -> Path:
        if name not in self.config.bases:
            known = ", ".join(self.config.bases) or "none"
            raise UsageError(f"unknown knowledge base {name!r}. Known: {known}.")
        return resolve(self.config.bases[name], self.data_folder)

    def _agent_roots(self, agent: str) -> list[Path]:
        workspace = self.workspace(agent)
        legacy = self._auto_memory_workspace(agent)
        if legacy == workspace or not legacy.is_dir() or legacy.resolve() == workspace.resolve():
            return [workspace]
        belongs_to_another = any(self.workspace(other) == legacy for other in self.agents())
        if belongs_to_another:
            return [workspace]
        return [workspace, legacy]

    def _auto_memory_workspace(self, agent: str) -> Path:
        if agent == MAIN_AGENT:
            return self.root / "workspace"
        return self.root / "workspaces" / agent


def _subfolders(folder: Path) -> list[str]:
    if not folder.is_dir():
        return []
    return sorted(child.name for child in os.scandir(folder) if os.path.isdir(child))
