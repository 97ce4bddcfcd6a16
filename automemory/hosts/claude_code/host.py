"""Claude Code as a `Host`. Its hook imports this before every turn, so each method imports its own parts."""

from __future__ import annotations

from automemory.hosts.claude_code import NAME
from automemory.hosts.command_hooks.host import CommandHookHost

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from automemory.home.home import Home
    from automemory.hosts.conversations import Conversation, ReportProblem
    from automemory.hosts.earlier import EarlierTranscript
    from automemory.hosts.model_call import ModelCall


class ClaudeCodeHost(CommandHookHost):
    """Connects through command hooks in `settings.json`."""

    name = NAME
    max_injected_chars: int | None = 9500  # Claude Code replaces a longer text with a preview
    advice_after_install = "It works from the next conversation."
    folder_variable = "CLAUDE_CONFIG_DIR"
    default_folder = "~/.claude"
    hook_file_name = "settings.json"
    hooked_events = ("SessionStart", "UserPromptSubmit", "Stop", "PostToolUseFailure")

    def open_transcript(self, path: str, agent: str) -> Conversation:
        """The conversation in one JSONL file."""
        from automemory.hosts.claude_code.transcript import ClaudeCodeParser
        from automemory.hosts.jsonl import file_conversation

        return file_conversation(path, lambda: ClaudeCodeParser(agent))

    def earlier_transcripts(self, report_problem: ReportProblem) -> Iterable[EarlierTranscript]:
        """The files in each project's folder. Those of sub-agents lie deeper, or have a name that says so."""
        from automemory.hosts.claude_code.transcript import opening_in
        from automemory.hosts.earlier import earlier_transcripts

        paths = [path for path in self._folder().glob("projects/*/*.jsonl") if not path.name.startswith("agent-")]
        return earlier_transcripts(paths, opening_in, report_problem)

    def model_call(self, home: Home, agent: str, text: str) -> ModelCall:
        """Print mode, without hooks, tools or a transcript."""
        from automemory.hosts.model_call import ModelCall

        arguments = ["claude", "-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"]
        # We inherit this variable from a hook, although the call is no part of that conversation.
        return ModelCall(arguments, stdin=text, environ={"CLAUDECODE": None})
