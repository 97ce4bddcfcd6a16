"""What we need from `openclaw.json`: the agents, their folders, and who the owner is."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from automemory.config import Table, merge
from automemory.errors import AutomemoryError
from automemory.paths import openclaw_path

MAX_INCLUDE_DEPTH = 10


class HostAgent(NamedTuple):
    workspace: Path | None = None  # only if the config names one
    folder: Path | None = None


class OpenClaw:
    def __init__(self, state: Path, environ: Mapping[str, str]) -> None:
        self.state = state
        self._environ = environ
        self.path = Path(openclaw_path(environ.get("OPENCLAW_CONFIG_PATH") or str(state / "openclaw.json")))
        self.exists = self.path.exists()
        self._config: Table = self._load(self.path, 0) if self.exists else {}
        try:
            agents = self._config.get("agents", {})
            self._listed = "list" in agents and "entries" not in agents
            rows = {row["id"]: row for row in agents["list"]} if self._listed else agents.get("entries", {})
            self.agents = {
                name.lower(): HostAgent(self._path(row.get("workspace")), self._path(row.get("agentDir")))
                for name, row in rows.items()
            }
            flagged = [name.lower() for name, row in rows.items() if row.get("default")]
            explicit = agents.get("ownership") == "explicit" and len(rows) > 1
            self._default = None if explicit else next(iter([*flagged, *self.agents]), "main")
            self._base = self._path(agents.get("defaults", {}).get("workspace"))
        except (AttributeError, KeyError, TypeError):
            raise AutomemoryError(f'{self.path}: cannot read "agents". Run `openclaw config validate`.') from None

    def default_workspace(self, agent: str) -> Path:
        """Where the host puts an agent that names no workspace."""
        if agent == self._default:
            default = self._base or self._path(self._environ.get("OPENCLAW_WORKSPACE_DIR")) or self.state / "workspace"
            # The March release ignores OPENCLAW_STATE_DIR for this one folder.
            march = Path(openclaw_path("~/.openclaw/workspace"))
            moved = self._listed and "OPENCLAW_STATE_DIR" in self._environ and default == self.state / "workspace"
            return march if moved and not default.exists() and march.exists() else default
        if self._base and (not self._listed or (self._base / agent).exists()):
            return self._base / agent
        return self.state / f"workspace-{agent}"

    def database(self, agent: str) -> Path:
        folder = self.agents.get(agent, HostAgent()).folder or self.state / "agents" / agent / "agent"
        return folder / "openclaw-agent.sqlite"

    def sessions(self, agent: str) -> Path:
        return self.state / "agents" / agent / "sessions"

    def value(self, key: str) -> object:
        """The value at a dotted key, or None."""
        value: object = self._config
        for name in key.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def owner_ids(self) -> list[str]:
        """The host's owners or, as it does itself when none is named, the senders that its channels allow."""
        owners, channels = self.value("commands.ownerAllowFrom"), self.value("channels")
        allowed = [self.value(f"channels.{name}.allowFrom") for name in channels] if isinstance(channels, dict) else []
        return [
            str(sender)
            for senders in ([owners] if owners else allowed)
            if isinstance(senders, list)
            for sender in senders
        ]

    def _path(self, text: str | None) -> Path | None:
        if not text:
            return None
        text = (
            re.sub(r"\$\{(\w+)\}", lambda match: self._environ.get(match[1], match[0]), text) if "$" in text else text
        )
        if "${" in text:
            raise AutomemoryError(f"{self.path}: {text} uses a variable that is not set.")
        return Path(os.path.normpath(self.state / openclaw_path(text)))

    def _load(self, path: Path, depth: int) -> Any:
        if depth > MAX_INCLUDE_DEPTH:
            raise AutomemoryError(f"{path}: $include goes deeper than {MAX_INCLUDE_DEPTH} files. Is it circular?")
        try:
            return self._include(_parse_json5(path.read_text(encoding="utf-8-sig")), path, depth)
        except (ValueError, RecursionError, AttributeError, TypeError) as error:
            raise AutomemoryError(f"{path}: not valid JSON5: {error}") from None

    def _include(self, value: Any, path: Path, depth: int) -> Any:
        if isinstance(value, list):
            return [self._include(item, path, depth) for item in value]
        if not isinstance(value, dict):
            return value
        own = {name: self._include(item, path, depth) for name, item in value.items() if name != "$include"}
        if "$include" not in value:
            return own
        names = value["$include"] if isinstance(value["$include"], list) else [value["$include"]]
        included = [self._load(self._confined(path.parent / name), depth + 1) for name in names]
        return included[0] if len(included) == 1 and not own else merge(*included, own)

    def _confined(self, path: Path) -> Path:
        roots = [
            str(self.path.parent),
            *filter(None, self._environ.get("OPENCLAW_INCLUDE_ROOTS", "").split(os.pathsep)),
        ]
        if not any(path.resolve().is_relative_to(Path(root).resolve()) for root in roots):
            raise AutomemoryError(f"{path}: $include is outside the config folder. See OPENCLAW_INCLUDE_ROOTS.")
        return path


def _parse_json5(text: str) -> Any:
    try:
        return json.loads(text)  # what the host itself writes, and a hook has no time to import more
    except ValueError:
        import pyjson5

    try:
        return pyjson5.decode(text)
    except pyjson5.Json5Exception as error:
        raise ValueError(error.message) from None
