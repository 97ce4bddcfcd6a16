"""Each team is a home of its own, inside the hub's."""

import logging
import os
from pathlib import Path

from automemory.errors import UsageError
from automemory.home.home import Home
from automemory.memory import Memory
from automemory.records import Caller
from automemory.scopes import ScopeKind, is_id

# A hub user's own settings for agents, a team or a host must not reach into the teams' homes.
_PERSONAL_VARIABLES = (
    "OPENCLAW_",
    "AUTOMEMORY_AGENTS",
    "AUTOMEMORY_ALLOWED_AGENTS",
    "AUTOMEMORY_TEAM",
    "AUTOMEMORY_DISTILL",
    "AUTOMEMORY_KB",
)

_log = logging.getLogger("automemory")


class Teams:
    """The teams of one hub."""

    def __init__(self, hub: Path) -> None:
        self._data_folder = hub / "automemory"
        self._environ = {name: value for name, value in os.environ.items() if not name.startswith(_PERSONAL_VARIABLES)}

    def memory(
        self, team: str, agent: str = "main", reading: ScopeKind | None = None, *, vectors: bool = True
    ) -> Memory:
        """Open a team's home as one of its agents.

        A team's agents read each other's memory and the team's bases. `reading` narrows that to one kind of scope.
        """
        if not is_id(team):
            raise UsageError(f"not a valid team id: {team!r}.")
        home = Home(self._data_folder / "teams" / team, self._environ, self._data_folder / "config.toml")
        granted = home.scopes()
        if reading:
            granted = [scope for scope in granted if reading.includes(scope)]
        return Memory.in_home(home, Caller(agent), _log.info, vectors=vectors, in_server=True, granted_scopes=granted)
