"""The events of OpenClaw's transcripts, which are the same in its JSONL files and its database."""

from datetime import datetime
from typing import Any

from automemory.hosts.conversations import ASSISTANT, TOOL, USER, Json, event_name, event_time, text_of, tried_with
from automemory.hosts.openclaw import sessions
from automemory.records import Turn
from automemory.text.plain import short_hash
from automemory.text.wrappers import strip_injected

_FAILED_STATUSES = ("error", "failed", "forbidden", "timeout")
_ECHO_MODELS = ("delivery-mirror", "gateway-injected")  # these mark a reply that the host wrote or copied
_NESTED_TOOL = "openclaw.nested-tool.v1"  # the result of the real tool behind a `tool_call` wrapper
_OUR_TAG = "<automemory-recall>"  # opens the known fix that our plugin adds to a result
_EXIT_NOTE_CHARS = 60  # how near the end of an output the host notes the exit code
# The kinds of event, and the roles of messages, that can hold sentences and yet give no turn.
_SKIPPED_EVENTS = ("session", "session_info", "custom", "custom_message", "compaction", "branch_summary", "label")
_SKIPPED_ROLES = ("assistant", "toolResult", "custom", "system", "bashExecution")


class OpenClawParser:
    """Reads one conversation, and keeps each tool call until its result comes."""

    def __init__(
        self, agent: str, session: str, session_key: str, fallback_time: datetime, group: bool = False
    ) -> None:
        """The transcript's header, if it has one, overrides `session` and `fallback_time`."""
        self._agent = agent
        self._session = session
        self._time = fallback_time
        self._group = group or sessions.is_group(session_key)
        self._chat = session_key
        self._unattended = sessions.is_unattended(session_key)
        self._tried_by_call: dict[str, str] = {}
        self._wrapper_calls: set[str] = set()  # their results repeat those of the nested tools

    def turns(self, event: Json, resume_position: str) -> list[Turn]:
        """The turn in an event, if it holds one."""
        event_type = event.get("type")
        if event_type == "session":
            self._session = str(event.get("id") or self._session)
            self._time = event_time(event.get("timestamp")) or self._time
        if event_type != "message":
            return []

        message = event["message"]
        role = message["role"]
        text = text_of(message.get("content"))
        if role == "user":
            return [self._user_turn(event, resume_position, text)]
        if role == "assistant":
            return self._assistant_turns(event, resume_position, text)
        if role == "toolResult" and message.get("toolCallId") not in self._wrapper_calls:
            tried = self._tried_by_call.pop(message.get("toolCallId"), "")
            return [self._tool_turn(event, resume_position, result=message, output=text, tried=tried)]
        if message.get("customType") == _NESTED_TOOL:
            return [self._nested_tool_turn(event, resume_position)]
        return []

    def skips(self, event: Json) -> bool:
        """Whether an event that gave no turn is left out on purpose."""
        if event.get("type") == "message":
            return event["message"]["role"] in _SKIPPED_ROLES
        return event.get("type") in _SKIPPED_EVENTS

    def _user_turn(self, event: Json, position: str, text: str) -> Turn:
        sender = event["message"].get("__openclaw") or {}
        provenance = event["message"].get("provenance") or {}
        origin = provenance.get("kind")
        return self._turn(
            event,
            position,
            role=USER,
            text=text,
            machine=self._unattended or origin in sessions.MACHINE_ORIGINS,
            sender=str(sender.get("senderName") or ""),
            sender_id=str(sender.get("senderId") or ""),
            owner=sender.get("senderIsOwner"),
            group=self._group,
            chat=self._chat,
        )

    def _assistant_turns(self, event: Json, position: str, text: str) -> list[Turn]:
        """A reply, or the failure of the model's API where there is no reply."""
        message = event["message"]
        if message.get("model") in _ECHO_MODELS:
            return []
        content = message.get("content")
        blocks = content if isinstance(content, list) else []
        for block in blocks:
            if block.get("type") == "toolCall":
                self._tried_by_call[block.get("id")] = tried_with(block.get("arguments"))
        if text:
            return [self._turn(event, position, role=ASSISTANT, text=text)]
        if message.get("stopReason") == "error" and message.get("errorMessage"):
            error = str(message["errorMessage"])
            model = "/".join(str(message[name]) for name in ("provider", "model") if message.get(name))
            return [self._turn(event, position, role=TOOL, text=error, tool="model API", tried=model, failed=True)]
        return []

    def _nested_tool_turn(self, event: Json, position: str) -> Turn:
        call = event["message"]["details"]
        self._wrapper_calls.add(call.get("parentToolCallId") or "")
        result = {**call, **(call.get("result") or {})}
        output = text_of(result.get("content"))
        return self._tool_turn(event, position, result=result, output=output, tried=tried_with(call.get("input")))

    def _tool_turn(self, event: Json, position: str, *, result: Json, output: str, tried: str) -> Turn:
        details = result.get("details")
        if not isinstance(details, dict):
            details = {}
        error = details.get("error")
        exit_code = details.get("exitCode")
        # `isError` marks few failures, so every other signal counts too.
        failed = bool(result.get("isError") or details.get("status") in _FAILED_STATUSES or exit_code or error)
        text = _result_text(output, error, exit_code)
        tool = str(result.get("toolName") or "tool")
        return self._turn(event, position, role=TOOL, text=text, tool=tool, tried=tried, failed=failed)

    def _turn(self, event: Json, position: str, *, role: str, text: str, **fields: Any) -> Turn:
        """An event without a time gets that of the one before. One without an id is known by its content."""
        message = event["message"]
        self._time = event_time(event.get("timestamp"), message.get("timestamp")) or self._time
        identity = event.get("id") or f"{event.get('timestamp')} {message['role']} {text}"
        key = short_hash(self._agent, self._session, str(identity))
        name = event_name(event.get("id"), event.get("timestamp"))
        return Turn(key, self._session, self._time, role, text, position, event=name, **fields)


def _result_text(output: str, error: object, exit_code: object) -> str:
    """The error stands in for the output, unless a command's output already holds it. An exit code ends the text."""
    if _OUR_TAG in output:
        output = strip_injected(output).rstrip()
    text = output
    if isinstance(error, str) and error:
        output_holds_error = bool(exit_code) and error in output
        if not output_holds_error:
            text = error
    if exit_code and f"code {exit_code}" not in text[-_EXIT_NOTE_CHARS:]:
        text += f"\n\n(Command exited with code {exit_code})"
    return text
