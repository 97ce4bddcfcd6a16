"""Codex as a `Host`. Its hook imports this before every turn, so each method imports its own parts."""

from __future__ import annotations

from automemory.hosts.codex import NAME, TRUST_ADVICE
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

_HOOKED_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")


class CodexHost:
    """Connects through command hooks in `hooks.json`."""

    name = NAME
    max_injected_chars: int | None = 9500
    needs_consent = False
    advice_after_install = TRUST_ADVICE

    def read_event(self, payload: Json, agent: str) -> Event:
        """Codex has no hook for a failed call, so the next prompt asks for the fixes of the last turn's failures."""
        event = events.read_event(payload, agent)
        if event.prompt:
            from automemory.hosts.codex.last_turn import last_failures

            event.failures = last_failures(event.transcript)
        return event

    def reply(self, event: Event, text: str) -> Json:
        """Answer a command hook."""
        return events.reply(event, text)

    def open_transcript(self, path: str, agent: str) -> Conversation:
        """The conversation in one JSONL file."""
        from automemory.hosts.codex.transcript import CodexParser
        from automemory.hosts.jsonl import file_conversation

        return file_conversation(path, lambda: CodexParser(agent))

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
        """The faults of the hooks in the settings, and whether the user has trusted them."""
        from automemory.hosts.codex.checks import trust_checks
        from automemory.hosts.command_hooks.checks import hook_file_checks

        file = _hook_file()
        yield from hook_file_checks(file, home.root)
        yield from trust_checks(file, home.root)

    def model_call(self, home: Home, agent: str, text: str) -> ModelCall:
        """`codex exec`, without a stored session, a shell or web search. It prints only the last message."""
        from automemory.hosts.model_call import ModelCall

        arguments = ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
        without_tools = ["-c", "features.shell_tool=false", "-c", 'web_search="disabled"']
        return ModelCall([*arguments, *without_tools, "-"], stdin=text)


def _hook_file() -> HookFile:
    from automemory.hosts.command_hooks.hook_file import HookFile, settings_folder

    path = settings_folder("CODEX_HOME", "~/.codex") / "hooks.json"
    return HookFile(NAME, path, _HOOKED_EVENTS)
