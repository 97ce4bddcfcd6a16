"""The hub's keys. Only their hashes are stored."""

import json
import secrets
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from automemory.errors import AutomemoryError, UsageError
from automemory.home import files
from automemory.scopes import is_id
from automemory.state.changes import locked
from automemory.text.dates import iso, now

VERSION = 1


class Key(NamedTuple):
    id: str
    team: str
    agent: str
    created: str


class Keys:
    def __init__(self, home: Path) -> None:
        self._home, self._path = home, home / "automemory" / "state" / "hub-keys.json"

    def add(self, team: str, agent: str) -> tuple[str, Key]:
        """Returns the secret, which cannot be shown again."""
        for name in (team, agent):
            if not is_id(name):
                raise UsageError(f"not a valid id: {name!r}. Use letters, digits, dots, dashes and underscores.")
        secret = f"amk-{secrets.token_urlsafe(32)}"
        key = Key(_hash(secret)[:8], team, agent, iso(now()))
        with locked(self._home):
            self._save({**self._load(), _hash(secret): key})
        return secret, key

    def listed(self) -> list[Key]:
        return list(self._load().values())

    def find(self, secret: str) -> Key | None:
        return self._load().get(_hash(secret))

    def revoke(self, id_or_secret: str) -> Key:
        with locked(self._home):
            keys = self._load()
            digest = next((digest for digest, key in keys.items() if key.id == id_or_secret), _hash(id_or_secret))
            if digest not in keys:
                raise AutomemoryError("no such key. `automemory hub key list` shows the ids.")
            revoked = keys.pop(digest)
            self._save(keys)
        return revoked

    def _load(self) -> dict[str, Key]:
        try:
            return {digest: Key(**key) for digest, key in json.loads(self._path.read_bytes())["keys"].items()}
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise AutomemoryError(f"{self._path}: damaged. Restore it, or delete it and add the keys again.") from None

    def _save(self, keys: dict[str, Key]) -> None:
        stored = {"version": VERSION, "keys": {digest: key._asdict() for digest, key in keys.items()}}
        files.replace(self._path, json.dumps(stored, indent=1).encode())


def _hash(secret: str) -> str:
    """A key is 256 random bits, so a slow hash would add nothing."""
    return sha256(secret.encode(errors="replace")).hexdigest()
