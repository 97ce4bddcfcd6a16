"""Each team is a home of its own, inside the hub's."""

import logging
import os
from pathlib import Path

from automemory.context import Context
from automemory.errors import UsageError
from automemory.home.home import Home
from automemory.records import Caller
from automemory.scopes import is_id

# A hub user's own settings for agents, a team or a host must not reach into the teams' homes.
_PERSONAL = (
    "OPENCLAW_",
    "AUTOMEMORY_AGENTS",
    "AUTOMEMORY_ALLOWED_AGENTS",
    "AUTOMEMORY_TEAM",
    "AUTOMEMORY_DISTILL",
    "AUTOMEMORY_KB",
)


class Teams:
    def __init__(self, hub: Path) -> None:
        self._hub = hub
        self._environ = {name: value for name, value in os.environ.items() if not name.startswith(_PERSONAL)}

    def context(self, team: str, agent: str = "main", reading: str = "", *, vectors: bool = True) -> Context:
        """A team's agents read each other's memory and bases: the scopes that start with `reading`."""
        if not is_id(team):
            raise UsageError(f"not a valid team id: {team!r}.")
        home = Home(self._hub / "automemory" / "teams" / team, self._environ, self._hub / "automemory" / "config.toml")
        granted = [scope for scope in home.scopes() if scope.startswith(reading)]
        notify = logging.getLogger("automemory").info
        return Context(home, Caller(agent), notify, vectors=vectors, in_server=True, granted_scopes=granted)
