"""Claude Code's transcripts."""

from collections.abc import Callable
from typing import NamedTuple

from automemory.hosts.conversations import ASSISTANT, TOOL, USER, Json, event_name, event_time, text_of, tried_with
from automemory.hosts.earlier import Opening
from automemory.records import Turn
from automemory.text.dates import now
from automemory.text.plain import one_line, short_hash

_HOST_WRITTEN_MODEL = "<synthetic>"  # marks a reply that the host wrote itself
# When the user declines a tool and says why, the host puts their words between these.
_DECLINED = "The user doesn't want to proceed"
_BEFORE_FEEDBACK = "the user said:\n"
_AFTER_FEEDBACK = "\n\nNote: The user's next message"
_HOST_WRITTEN_FEEDBACK = "The user wants to clarify"
# The kinds of line that can hold sentences and yet give no turn. A reply may be only thoughts or a call.
_SKIPPED_LINES = (
    *("assistant", "attachment", "system", "progress", "queue-operation", "last-prompt", "file-history-snapshot"),
    *("summary", "custom-title", "ai-title", "agent-name", "api-request", "api-request-blob"),
)


class _Call(NamedTuple):
    tool: str
    tried: str


_UNKNOWN_CALL = _Call(tool="tool", tried="")


def opening_in(event: Json) -> Opening | None:
    """The folder and the kind of conversation, if this line states them."""
    if not event.get("cwd"):
        return None
    return Opening(event["cwd"], is_subagent=bool(event.get("isSidechain")))


class ClaudeCodeParser:
    """Reads one conversation, and keeps each tool call until its result comes."""

    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._open_calls: dict[str, _Call] = {}

    def turns(self, event: Json, resume_position: str) -> list[Turn]:
        """The tool results of a message, and then its text. Subagents' and the host's own messages are left out."""
        if event.get("type") == "attachment":
            event = _typed_during_a_turn(event)
        role = event.get("type")
        if role not in (USER, ASSISTANT) or event.get("isSidechain") or event.get("isMeta"):
            return []
        session = str(event["sessionId"])
        message = event["message"]
        content = message["content"]
        time = event_time(event.get("timestamp")) or now()
        original = event.get("forkedFrom") or {}  # A fork may give its copies new ids.
        name = event_name(original.get("messageUuid") or event.get("uuid"), event.get("timestamp"))

        def new_turn(part: str, role: str, text: str) -> Turn:
            key = short_hash(self._agent, session, event["uuid"], part)
            return Turn(
                key=key,
                session=session,
                time=time,
                role=role,
                text=text,
                resume_position=resume_position,
                event=name and name + part,
            )

        turns = []
        blocks = content if isinstance(content, list) else []
        for block in blocks:
            if block["type"] == "tool_use":
                self._open_calls[block["id"]] = _Call(block["name"], tried_with(block.get("input")))
            elif block["type"] == "tool_result":
                turns += self._result_turns(block, event, new_turn)

        text = text_of(content)
        if text and message.get("model") != _HOST_WRITTEN_MODEL:
            spoken = new_turn("", role, text)
            turns.append(spoken._replace(machine=_is_from_machine(event)))
        return turns

    def skips(self, event: Json) -> bool:
        """Whether an event that gave no turn is left out on purpose."""
        return bool(event.get("type") in _SKIPPED_LINES or event.get("isSidechain") or event.get("isMeta"))

    def _result_turns(self, block: Json, event: Json, new_turn: Callable[[str, str, str], Turn]) -> list[Turn]:
        """A tool's result, and then whatever the user said in declining the tool or in answering its form."""
        call_id = block["tool_use_id"]
        call = self._open_calls.pop(call_id, _UNKNOWN_CALL)
        failed = bool(block.get("is_error"))
        result = new_turn(call_id, TOOL, text_of(block.get("content")))
        turns = [result._replace(tool=call.tool, tried=call.tried, failed=failed)]
        said = _feedback(result.text) if failed else _answers(event)
        if said:
            turns.append(new_turn(f"{call_id} said", USER, said))
        return turns


def _typed_during_a_turn(event: Json) -> Json:
    """What is typed while the agent works is stored only as an attachment. This gives it the shape of a message."""
    attachment = event.get("attachment") or {}
    if attachment.get("type") != "queued_command" or attachment.get("commandMode") == "task-notification":
        return event
    if attachment.get("isMeta") or _is_from_machine(attachment):
        return event
    return event | {"type": USER, "message": {"content": attachment.get("prompt")}}


def _is_from_machine(event: Json) -> bool:
    if event.get("isCompactSummary") or event.get("promptSource") == "system":
        return True
    origin = event.get("origin") or {}
    return bool(origin.get("kind", "human") != "human")


def _feedback(result: str) -> str:
    """What the user said on declining a tool. Any other output that holds the same phrase is not theirs."""
    if not result.startswith(_DECLINED):
        return ""
    said = result.partition(_BEFORE_FEEDBACK)[2].partition(_AFTER_FEEDBACK)[0]
    return "" if said.startswith(_HOST_WRITTEN_FEEDBACK) else said


def _answers(event: Json) -> str:
    """The user's answers to the agent's form, each under its question as a quotation."""
    result = event.get("toolUseResult")
    if not isinstance(result, dict) or "questions" not in result:
        return ""
    answers = result.get("answers") or {}
    return "\n".join(f"> {one_line(question)}\n{_chosen(answer)}" for question, answer in answers.items())


def _chosen(answer: str | list[str]) -> str:
    return ", ".join(answer) if isinstance(answer, list) else answer
