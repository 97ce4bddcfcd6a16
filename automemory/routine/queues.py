"""Queues captured messages for the steps that wait on a server: `send` and `distill`."""

from pathlib import Path

from automemory.external.links import links
from automemory.external.protocol import Message
from automemory.records import Turn
from automemory.scopes import ScopeKind
from automemory.settings import ServerUse, Settings
from automemory.state.undistilled import Undistilled


class Queues:
    """One agent's outboxes, and its conversations that wait for distillation."""

    def __init__(self, home: Path, agent: str, settings: Settings) -> None:
        self._home = home
        self._agent = agent
        self._settings = settings

    def add(self, scope: str, session: str, turns: list[Turn]) -> None:
        """Queue the new turns of one conversation, oldest first, for each server that is configured."""
        for link in links(self._home, self._agent, self._settings):
            if self._goes_to(link.settings, scope):
                link.queue(session, [_message(turn) for turn in turns])
        if self._settings.distill.is_on:
            last_spoken = turns[-1].time.timestamp()
            Undistilled(self._home, self._agent).add(scope, session, last_spoken)

    def _goes_to(self, server: ServerUse, scope: str) -> bool:
        if not (server.send and self._settings.capture.share):
            return False
        return ScopeKind.AGENT.includes(scope) or server.send_projects


def _message(turn: Turn) -> Message:
    time = turn.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"key": turn.key, "role": turn.role, "content": turn.text, "ts": time}
