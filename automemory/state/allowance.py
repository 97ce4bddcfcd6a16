"""How many more suggestions each scope may get. Losing this only starts the count again.

Reviewing costs the owner's time or a model's tokens, and no fixed threshold gives every owner the same amount: some
write long messages that all look promising. So each message earns a share of a suggestion.
"""

from math import floor
from pathlib import Path

import orjson

from automemory.home import files
from automemory.versions import refuse_newer

VERSION = 1
PER_MESSAGE = 0.26
_AT_FIRST = 4.0
_MAX_SAVED = 25.0  # Quiet weeks must not pay for a flood.
_MAX_OWED = 10.0


class Allowance:
    """A balance for each scope, in suggestions."""

    def __init__(self, home: Path) -> None:
        self._path = home / "automemory" / "state" / "allowance.json"
        try:
            stored = orjson.loads(self._path.read_bytes())
            refuse_newer(self._path, stored.get("version"), VERSION)
            self._balances = {scope: float(balance) for scope, balance in stored["balances"].items()}
        except (FileNotFoundError, ValueError, AttributeError, KeyError, TypeError):
            self._balances = {}

    def earn(self, scope: str) -> None:
        """Credit a scope for one message that a person wrote."""
        self.spend(scope, -PER_MESSAGE)

    def spend(self, scope: str, suggestions: float) -> None:
        """Charge a scope for new suggestions. A negative number gives some back."""
        self._balances[scope] = self._balances.get(scope, _AT_FIRST) - suggestions

    def excess(self, scope: str) -> int:
        """How many suggestions a scope has had too many."""
        whole_balance = floor(self._balances.get(scope, _AT_FIRST))
        return max(0, -whole_balance)

    def save(self) -> None:
        """Write the balances."""
        bounded = {scope: min(_MAX_SAVED, max(-_MAX_OWED, balance)) for scope, balance in self._balances.items()}
        files.replace(self._path, orjson.dumps({"version": VERSION, "balances": bounded}))
