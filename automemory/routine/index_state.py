"""A workspace's `.index-state.json`, which lists the files that are fully indexed, each with its hash."""

import json
from typing import NamedTuple

from automemory.home import files
from automemory.home.home import Home
from automemory.scopes import GLOBAL, ScopeKind
from automemory.state.changes import locked

STATE_VERSION = 1


class IndexedFile(NamedTuple):
    """A file in the index. One path can be in several scopes."""

    scope: str
    path: str


class IndexState:
    """The state file of one agent."""

    def __init__(self, home: Home, agent: str) -> None:
        self._home_root = home.root
        self._path = home.workspace(agent) / ".openclaw" / ".index-state.json"
        # Other scopes stay out: people publish their workspaces, and a file's name can be private.
        listed_scopes = (ScopeKind.AGENT.named(agent), GLOBAL)
        self._scope_roots = {scope: f"{home.folders(scope)[0].root}/" for scope in listed_scopes}

    def update(
        self, hashes: dict[IndexedFile, str], unfinished: set[IndexedFile], *, rebuild: bool, dry_run: bool
    ) -> int:
        """Record the files that are fully indexed. Returns how many files differ from what the state had.

        An `unfinished` file keeps the hash that it had, so it counts as changed until it is fully embedded.
        """
        stored = self._load()
        before = stored if stored and not rebuild else {}
        current = {}
        finished = {}
        for file, file_hash in hashes.items():
            if file.scope in self._scope_roots:
                name = self._name_of(file)
                current[name] = file_hash
                finished[name] = before.get(name, "") if file in unfinished else file_hash
        after = {name: file_hash for name, file_hash in sorted(finished.items()) if file_hash}
        if after != stored and not dry_run:
            self._save(after)
        changed = [name for name in before.keys() | current.keys() if before.get(name) != current.get(name)]
        return len(changed)

    def _name_of(self, file: IndexedFile) -> str:
        """The path inside the scope's folder, or inside the home for what Auto Memory left elsewhere."""
        name = file.path.removeprefix(self._scope_roots[file.scope]).removeprefix(str(self._home_root))
        if file.scope == GLOBAL:
            return f"shared/{name}"
        return name

    def _load(self) -> dict[str, str] | None:
        """None if the file is missing, is damaged, or holds Auto Memory's bare number."""
        try:
            return dict(json.loads(self._path.read_bytes())["files"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def _save(self, hashes: dict[str, str]) -> None:
        if not hashes and not self._path.exists():
            return
        text = json.dumps({"version": STATE_VERSION, "files": hashes}, indent=1, ensure_ascii=False)
        with locked(self._home_root):
            files.replace(self._path, text.encode())
