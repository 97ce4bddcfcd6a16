"""The part of a `Host` that command hooks decide. Hooks import this, so each method imports its own parts."""

from __future__ import annotations

from automemory.hosts.command_hooks import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

    from automemory.home.home import Home
    from automemory.hosts.command_hooks.hook_file import HookFile
    from automemory.hosts.conversations import Conversation, Json, ReportProblem
    from automemory.hosts.events import Event
    from automemory.hosts.plan import Action
    from automemory.records import Check


class CommandHookHost:
    """A host that lists its hooks in a JSON file. A subclass says where that is, and reads the transcripts."""

    name: str
    needs_consent = False
    folder_variable: str  # the environment variable that moves the host's folder
    default_folder: str
    hook_file_name: str
    hooked_events: tuple[str, ...]

    def read_event(self, payload: Json, agent: str) -> Event:
        """Read the event of a command hook."""
        return events.read_event(payload, agent)

    def reply(self, event: Event, text: str) -> Json:
        """Answer a command hook."""
        return events.reply(event, text)

    def conversations(
        self, home: Home, agent: str, report_problem: ReportProblem, warn: ReportProblem
    ) -> Iterable[Conversation]:
        """The routine reads only the transcripts that a hook has named. The others wait for the owner's consent."""
        return []

    def install_plan(self, home: Home, agent: str) -> list[Action]:
        """Add our hooks to the settings."""
        return self._hook_file().install_plan(home.root, agent)

    def uninstall_plan(self, root: Path) -> list[Action]:
        """Remove this home's hooks from the settings."""
        return self._hook_file().uninstall_plan(root)

    def is_installed(self, home: Home) -> bool:
        """Whether the settings hold a hook for this home."""
        return bool(self._hook_file().hooks_of_home(home.root))

    def checks(self, home: Home) -> Iterable[Check]:
        """The faults of the hooks in the settings."""
        from automemory.hosts.command_hooks.checks import hook_file_checks

        return hook_file_checks(self._hook_file(), home.root)

    def _folder(self) -> Path:
        from automemory.hosts.command_hooks.hook_file import settings_folder

        return settings_folder(self.folder_variable, self.default_folder)

    def _hook_file(self) -> HookFile:
        from automemory.hosts.command_hooks.hook_file import HookFile

        return HookFile(self.name, self._folder() / self.hook_file_name, self.hooked_events)
