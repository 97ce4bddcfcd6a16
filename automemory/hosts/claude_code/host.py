"""Claude Code as a `Host`. Its hook imports this before every turn, so each method imports its own parts."""

from __future__ import annotations

from automemory.hosts.claude_code import NAME
from automemory.hosts.command_hooks import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

    from automemory.home.home import Home
    from automemory.hosts.command_hooks.hook_file import HookFile
    from automemory.hosts.conversations import Conversation, Json, ReportProblem
    from automemory.hosts.events import Event
    from automemory.hosts.model_call import ModelCall
    from automemory.hosts.plan import Action
    from automemory.records import Check

_HOOKED_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PostToolUseFailure")


class ClaudeCodeHost:
    """Connects through command hooks in `settings.json`."""

    name = NAME
    max_injected_chars: int | None = 9500  # Claude Code replaces a longer text with a preview
    needs_consent = False
    advice_after_install = "It works from the next conversation."

    def read_event(self, payload: Json, agent: str) -> Event:
        """Read the event of a command hook."""
        return events.read_event(payload, agent)

    def reply(self, event: Event, text: str) -> Json:
        """Answer a command hook."""
        return events.reply(event, text)

    def open_transcript(self, path: str, agent: str) -> Conversation:
        """The conversation in one JSONL file."""
        from automemory.hosts.claude_code.transcript import ClaudeCodeParser
        from automemory.hosts.jsonl import file_conversation

        return file_conversation(path, lambda: ClaudeCodeParser(agent))

    def conversations(
        self, home: Home, agent: str, report_problem: ReportProblem, warn: ReportProblem
    ) -> Iterable[Conversation]:
        """There are none to find, since only a hook can say which agent and project a transcript belongs to."""
        return []

    def install_plan(self, home: Home, agent: str) -> list[Action]:
        """Add our hooks to the settings."""
        return _hook_file().install_plan(home.root, agent)

    def uninstall_plan(self, root: Path) -> list[Action]:
        """Remove our hooks from the settings."""
        return _hook_file().uninstall_plan()

    def is_installed(self, home: Home) -> bool:
        """Whether the settings hold a hook for this home."""
        return bool(_hook_file().hooks_of_home(home.root))

    def checks(self, home: Home) -> Iterable[Check]:
        """The faults of the hooks in the settings."""
        from automemory.hosts.command_hooks.checks import hook_file_checks

        return hook_file_checks(_hook_file(), home.root)

    def model_call(self, home: Home, agent: str, text: str) -> ModelCall:
        """Print mode, without hooks, tools or a transcript."""
        from automemory.hosts.model_call import ModelCall

        arguments = ["claude", "-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"]
        # We inherit this variable from a hook, although the call is no part of that conversation.
        return ModelCall(arguments, stdin=text, environ={"CLAUDECODE": None})


def _hook_file() -> HookFile:
    from automemory.hosts.command_hooks.hook_file import HookFile, settings_folder

    path = settings_folder("CLAUDE_CONFIG_DIR", "~/.claude") / "settings.json"
    return HookFile(NAME, path, _HOOKED_EVENTS)
