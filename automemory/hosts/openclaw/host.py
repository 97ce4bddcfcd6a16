"""OpenClaw as a `Host`. Its hook imports this before every turn, so each method imports its own parts."""

from __future__ import annotations

import os

from automemory.errors import AutomemoryError, describe
from automemory.hosts.openclaw import NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

    from automemory.home.home import Home
    from automemory.hosts.conversations import Conversation, Json, ReportProblem
    from automemory.hosts.events import Event
    from automemory.hosts.model_call import ModelCall
    from automemory.hosts.plan import Action
    from automemory.records import Caller, Check


class OpenClawHost:
    """Connects through a plugin, and keeps its conversations in the home."""

    name = NAME
    max_injected_chars: int | None = None
    needs_consent = True  # the plugin is granted permissions
    advice_after_install = "Restart the gateway, so that it loads the plugin."

    def read_event(self, payload: Json, agent: str) -> Event:
        """The event names its own agent, so `agent` is not used."""
        from automemory.hosts.openclaw.events import read_event

        return read_event(payload)

    def reply(self, event: Event, text: str) -> Json:
        """Answer the plugin."""
        from automemory.hosts.openclaw.events import reply

        return reply(event, text)

    def open_transcript(self, path: str, agent: str) -> None:
        """OpenClaw's events name no transcripts."""

    def conversations(
        self, home: Home, agent: str, report_problem: ReportProblem, warn: ReportProblem
    ) -> Iterable[Conversation]:
        """Those in JSONL files and those in the database. If one place cannot be read, the other still is."""
        from automemory.hosts.openclaw.database import database_conversations
        from automemory.hosts.openclaw.session_files import file_conversations

        in_files = file_conversations(agent, home.openclaw_config.sessions(agent), report_problem)
        in_database = database_conversations(agent, home.openclaw_config.database(agent), warn)
        for place in (in_files, in_database):
            try:
                yield from place
            except (OSError, AutomemoryError) as error:
                report_problem(describe(error))

    def install_plan(self, home: Home, agent: str) -> list[Action]:
        """Add the plugin and schedule the routine, for every agent."""
        from automemory.hosts.openclaw.setup import install_plan

        return install_plan(home)

    def uninstall_plan(self, root: Path) -> list[Action]:
        """Remove the plugin and the schedule."""
        from automemory.home.home import Home
        from automemory.hosts.openclaw.setup import uninstall_plan

        return uninstall_plan(Home(root, os.environ))

    def is_installed(self, home: Home) -> bool:
        """Whether `openclaw.json` has an entry for the plugin."""
        from automemory.hosts.openclaw.plugin import is_registered

        return is_registered(home)

    def checks(self, home: Home) -> Iterable[Check]:
        """Whether the plugin is there, current and allowed to work."""
        from automemory.hosts.openclaw.checks import plugin_checks

        return plugin_checks(home)

    def loaded_lines(self, home: Home, caller: Caller) -> dict[str, set[int]]:
        """Those of USER.md and MEMORY.md, up to their limits."""
        from automemory.hosts.openclaw.loaded import loaded_lines

        return loaded_lines(home, caller)

    def model_call(self, home: Home, agent: str, text: str) -> ModelCall:
        """One completion by the agent's own model."""
        from automemory.hosts.openclaw.model import model_call

        return model_call(home, agent, text)
