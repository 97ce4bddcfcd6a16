"""What we need from `openclaw.json`: the agents, their folders, and who the owner is."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from automemory.config import Table
from automemory.errors import AutomemoryError
from automemory.home.json5 import load_json5
from automemory.home.openclaw_variables import Variables
from automemory.paths import openclaw_path

MAIN_AGENT = "main"
_DEFAULT_BOOTSTRAP_CHARS = 20_000


class HostAgent(NamedTuple):
    """The folders that the config names for an agent, if it names any."""

    workspace: Path | None = None
    folder: Path | None = None


class OpenClaw:
    """The host's config. Without the file, every answer is the host's default."""

    def __init__(self, state: Path, environ: Mapping[str, str]) -> None:
        """`state` is the host's state folder."""
        self.state = state
        self.path = Path(openclaw_path(environ.get("OPENCLAW_CONFIG_PATH") or str(state / "openclaw.json")))
        self.exists = self.path.exists()
        self._environ = environ
        self._config: Table = {}
        if self.exists:
            self._config = load_json5(self.path, environ)
        self._variables = Variables(state, environ, self._config)
        try:
            section = self._config.get("agents", {})
            self._is_march_format = _is_march_format(section)
            tables = _agent_tables(section)
            self.agents = {name.lower(): self._host_agent(table) for name, table in tables.items()}
            self._default_agent = _default_agent(tables, section.get("ownership"))
            self._workspace_base = self._path(section.get("defaults", {}).get("workspace"))
        except (AttributeError, KeyError, TypeError):
            raise AutomemoryError(f'{self.path}: cannot read "agents". Run `openclaw config validate`.') from None

    def default_workspace(self, agent: str) -> Path:
        """Where the host puts an agent that names no workspace."""
        if agent == self._default_agent:
            return self._workspace_of_default_agent()
        if self._workspace_base:
            under_base = self._workspace_base / agent
            if not self._is_march_format or under_base.exists():
                return under_base
        return self.state / f"workspace-{agent}"

    def database(self, agent: str) -> Path:
        """The SQLite file in which the host keeps an agent's conversations."""
        folder = self.agents.get(agent, HostAgent()).folder or self.state / "agents" / agent / "agent"
        return folder / "openclaw-agent.sqlite"

    def sessions(self, agent: str) -> Path:
        """The folder of an agent's transcript files."""
        return self.state / "agents" / agent / "sessions"

    @property
    def memory_file_chars(self) -> int:
        """How many characters of MEMORY.md OpenClaw loads."""
        configured = self.value("agents.defaults.bootstrapMaxChars")
        return configured if isinstance(configured, int) else _DEFAULT_BOOTSTRAP_CHARS

    @property
    def warnings(self) -> list[str]:
        """A message for each variable that we needed, and that is not set."""
        advice = f"Set it in {self.state / '.env'}."
        unset = self._variables.unset
        return [f"{self.path}: the variable {name} is not set, so it stays as written. {advice}" for name in unset]

    def text(self, key: str) -> str:
        """The text at a dotted key, with its variables filled in; empty if there is none."""
        return self._variables.expand(str(self.value(key) or ""))

    def value(self, key: str) -> object:
        """The value at a dotted key as it is written, or None."""
        value: object = self._config
        for name in key.split("."):
            if not isinstance(value, dict):
                return None
            value = value.get(name)
        return value

    def owner_ids(self) -> list[str]:
        """The host's owners or, as it does itself when none is named, the senders that its channels allow."""
        if owners := self.value("commands.ownerAllowFrom"):
            return self._sender_ids(owners)
        channels = self.value("channels")
        if not isinstance(channels, dict):
            return []
        allowed = []
        for name in channels:
            allowed += self._sender_ids(self.value(f"channels.{name}.allowFrom"))
        return allowed

    def _sender_ids(self, listed: object) -> list[str]:
        if not isinstance(listed, list):
            return []
        return [self._variables.expand(str(sender)) for sender in listed]

    def _workspace_of_default_agent(self) -> Path:
        in_state = self.state / "workspace"
        workspace = self._workspace_base or self._path(self._variables.get("OPENCLAW_WORKSPACE_DIR")) or in_state
        # The March release ignores OPENCLAW_STATE_DIR for this one folder.
        if self._is_march_format and "OPENCLAW_STATE_DIR" in self._environ and workspace == in_state:
            unmoved = Path(openclaw_path("~/.openclaw/workspace"))
            if not workspace.exists() and unmoved.exists():
                return unmoved
        return workspace

    def _host_agent(self, table: Table) -> HostAgent:
        return HostAgent(workspace=self._path(table.get("workspace")), folder=self._path(table.get("agentDir")))

    def _path(self, text: str | None) -> Path | None:
        """A path from the config, with its variables and `~` expanded, and relative to the state folder."""
        if not text:
            return None
        return Path(os.path.normpath(self.state / openclaw_path(self._variables.expand(text))))


def _is_march_format(section: Table) -> bool:
    """The March 2026 release keeps its agents in a list, and later ones keep them in a table."""
    return "list" in section and "entries" not in section


def _agent_tables(section: Table) -> dict[str, Table]:
    if _is_march_format(section):
        return {table["id"]: table for table in section["list"]}
    entries: dict[str, Table] = section.get("entries", {})
    return entries


def _default_agent(tables: dict[str, Table], ownership: object) -> str | None:
    """The agent that is flagged, or else the first. Several agents under explicit ownership have no default."""
    if ownership == "explicit" and len(tables) > 1:
        return None
    for name, table in tables.items():
        if table.get("default"):
            return name.lower()
    return next(iter(tables), MAIN_AGENT).lower()
