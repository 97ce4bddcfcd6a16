"""Codex as a `Host`. Its hook imports this before every turn, so each method imports its own parts."""

from __future__ import annotations

from automemory.hosts.codex import NAME, TRUST_ADVICE
from automemory.hosts.command_hooks.host import CommandHookHost

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from automemory.home.home import Home
    from automemory.hosts.conversations import Conversation, Json, ReportProblem
    from automemory.hosts.earlier import EarlierTranscript
    from automemory.hosts.events import Event
    from automemory.hosts.model_call import ModelCall
    from automemory.records import Check


class CodexHost(CommandHookHost):
    """Connects through command hooks in `hooks.json`."""

    name = NAME
    max_injected_chars: int | None = 9500
    advice_after_install = TRUST_ADVICE
    folder_variable = "CODEX_HOME"
    default_folder = "~/.codex"
    hook_file_name = "hooks.json"
    hooked_events = ("SessionStart", "UserPromptSubmit", "Stop")

    def read_event(self, payload: Json, agent: str) -> Event:
        """Codex has no hook for a failed call, so the next prompt asks for the fixes of the last turn's failures."""
        event = super().read_event(payload, agent)
        if event.prompt:
            from automemory.hosts.codex.last_turn import last_failures

            event.failures = last_failures(event.transcript)
        return event

    def open_transcript(self, path: str, agent: str) -> Conversation:
        """The conversation in one JSONL file."""
        from automemory.hosts.codex.transcript import CodexParser
        from automemory.hosts.jsonl import file_conversation

        return file_conversation(path, lambda: CodexParser(agent))

    def earlier_transcripts(self, report_problem: ReportProblem) -> Iterable[EarlierTranscript]:
        """The live and the archived conversations, plain or compressed."""
        from automemory.hosts.codex.transcript import opening_in
        from automemory.hosts.earlier import earlier_transcripts

        folders = [self._folder() / "sessions", self._folder() / "archived_sessions"]
        paths = [path for folder in folders for name in ("*.jsonl", "*.jsonl.zst") for path in folder.rglob(name)]
        return earlier_transcripts(paths, opening_in, report_problem)

    def checks(self, home: Home) -> Iterable[Check]:
        """The faults of the hooks in the settings, and whether the user has trusted them."""
        from automemory.hosts.codex.checks import trust_checks

        yield from super().checks(home)
        yield from trust_checks(self._hook_file(), home.root)

    def model_call(self, home: Home, agent: str, text: str) -> ModelCall:
        """`codex exec`, without a stored session, a shell or web search. It prints only the last message."""
        from automemory.hosts.model_call import ModelCall

        arguments = ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
        without_tools = ["-c", "features.shell_tool=false", "-c", 'web_search="disabled"']
        return ModelCall([*arguments, *without_tools, "-"], stdin=text)
