"""The hub's keys. Only the hashes of their secrets are stored."""

import json
import secrets
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from automemory.errors import AutomemoryError, UsageError
from automemory.external.team.server import HUB_KEY_PREFIX
from automemory.home import files
from automemory.scopes import is_id
from automemory.state.changes import locked
from automemory.text.dates import iso, now

VERSION = 1
_SECRET_BYTES = 32
_ID_CHARS = 8


class Key(NamedTuple):
    """Lets whoever knows its secret speak as one agent of one team."""

    id: str  # the start of the secret's hash
    team: str
    agent: str
    created: str


class Keys:
    """The file of keys. It is read for every request, so a revoked key stops working at once."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._path = home / "automemory" / "state" / "hub-keys.json"

    def add(self, team: str, agent: str) -> tuple[str, Key]:
        """Make a key. Returns it after its secret, which cannot be shown again."""
        for name in (team, agent):
            if not is_id(name):
                raise UsageError(f"not a valid id: {name!r}. Use letters, digits, dots, dashes and underscores.")
        secret = f"{HUB_KEY_PREFIX}{secrets.token_urlsafe(_SECRET_BYTES)}"
        secret_hash = _hash(secret)
        key = Key(id=secret_hash[:_ID_CHARS], team=team, agent=agent, created=iso(now()))
        with locked(self._home):
            keys = self._load()
            keys[secret_hash] = key
            self._save(keys)
        return secret, key

    def listed(self) -> list[Key]:
        """Every key, oldest first."""
        return list(self._load().values())

    def find(self, secret: str) -> Key | None:
        """The key that has this secret, if any."""
        return self._load().get(_hash(secret))

    def revoke(self, id_or_secret: str) -> Key:
        """Remove a key, and return it."""
        with locked(self._home):
            keys = self._load()
            secret_hash = _hash_of_named_key(keys, id_or_secret)
            if secret_hash not in keys:
                raise AutomemoryError("no such key. `automemory hub key list` shows the ids.")
            revoked = keys.pop(secret_hash)
            self._save(keys)
        return revoked

    def _load(self) -> dict[str, Key]:
        """Each key under the hash of its secret."""
        try:
            stored = json.loads(self._path.read_bytes())
            return {secret_hash: Key(**fields) for secret_hash, fields in stored["keys"].items()}
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise AutomemoryError(f"{self._path}: damaged. Restore it, or delete it and add the keys again.") from None

    def _save(self, keys: dict[str, Key]) -> None:
        stored = {"version": VERSION, "keys": {secret_hash: key._asdict() for secret_hash, key in keys.items()}}
        files.replace(self._path, json.dumps(stored, indent=1).encode())


def _hash_of_named_key(keys: dict[str, Key], id_or_secret: str) -> str:
    for secret_hash, key in keys.items():
        if key.id == id_or_secret:
            return secret_hash
    return _hash(id_or_secret)


def _hash(secret: str) -> str:
    """A secret is 256 random bits, so a slow hash would add nothing."""
    return sha256(secret.encode(errors="replace")).hexdigest()
