"""Gives the lines of a legacy Codex transcript the shape of completed items. Hooks import this, so it stays light."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from automemory.hosts.conversations import Json

_MESSAGE_ITEMS = {"user_message": "UserMessage", "agent_message": "AgentMessage"}
_TYPED_KINDS = (None, "plain")  # The other kinds of message hold the host's instructions.
_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")
_POLLING_TOOL = "write_stdin"  # fetches more output of a command that was still running
# The lines of the header that comes before a command's output.
_EXITED = ("Process exited with code ", "Exit code: ")
_STILL_RUNNING = "Process running with session ID "
_END_OF_HEADER = "\nOutput:"


def is_legacy(header: Json) -> bool:
    """Whether the file that opens with this `session_meta` payload stores no completed messages or commands."""
    return header.get("history_mode") != "paginated"


class LegacyItems:
    """Reads one conversation, and keeps each command until its result comes."""

    def __init__(self) -> None:
        self._command_by_call: dict[str, object] = {}
        self._command_by_process: dict[str, object] = {}

    def completed_by(self, payload: Json) -> Json | None:
        """The message or the command that a line's payload completes, if any. Only a command has an id."""
        kind = payload.get("type")
        if kind in _MESSAGE_ITEMS and payload.get("kind") in _TYPED_KINDS:
            return {"type": _MESSAGE_ITEMS[kind], "id": "", "content": payload["message"]}
        if kind == "function_call_output":
            return self._finished_command(payload)
        if kind == "function_call":
            self._note_call(payload)
        elif kind == "local_shell_call":
            self._command_by_call[payload["call_id"]] = payload["action"]["command"]
        return None

    def _note_call(self, call: Json) -> None:
        arguments = _object_in(call["arguments"])
        if call["name"] in _SHELL_TOOLS:
            self._command_by_call[call["call_id"]] = arguments.get("cmd") or arguments.get("command")
        elif call["name"] == _POLLING_TOOL:
            self._command_by_call[call["call_id"]] = self._command_by_process.get(str(arguments.get("session_id")))

    def _finished_command(self, result: Json) -> Json | None:
        """A command without an exit code was refused or still runs, so it has neither failed nor succeeded."""
        command = self._command_by_call.pop(result["call_id"], None)
        if not command:
            return None
        header, output = _header_and_output(result["output"])
        for line in header.splitlines():
            if line.startswith(_STILL_RUNNING):
                self._command_by_process[line.removeprefix(_STILL_RUNNING)] = command
            elif line.startswith(_EXITED):
                return {
                    "type": "CommandExecution",
                    "id": result["call_id"],
                    "command": command,
                    "aggregated_output": output,
                    "exit_code": int(line.split()[-1]),
                }
        return None


def _header_and_output(result: str | list[Json]) -> tuple[str, str]:
    """The oldest shell tool gives JSON instead of a header, so its exit code is put as a header would put it."""
    text = "\n".join(block.get("text", "") for block in result) if isinstance(result, list) else result
    fields = _object_in(text)
    if "metadata" in fields:
        return f"Exit code: {fields['metadata']['exit_code']}", fields["output"]
    header, _, output = text.partition(_END_OF_HEADER)
    return header, output.removeprefix("\n")


def _object_in(text: str) -> Json:
    """The JSON object that a text holds, or an empty one. A model may write arguments that are not JSON."""
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
