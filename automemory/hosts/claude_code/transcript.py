"""Claude Code's transcripts."""

from typing import NamedTuple

from automemory.hosts.conversations import ASSISTANT, TOOL, USER, Json, event_time, text_of, tried_with
from automemory.records import Turn
from automemory.text.dates import now
from automemory.text.plain import short_hash

_HOST_WRITTEN_MODEL = "<synthetic>"  # marks a reply that the host wrote itself


class _Call(NamedTuple):
    tool: str
    tried: str


_UNKNOWN_CALL = _Call(tool="tool", tried="")


class ClaudeCodeParser:
    """Reads one conversation, and keeps each tool call until its result comes."""

    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._open_calls: dict[str, _Call] = {}

    def turns(self, event: Json, resume_position: str) -> list[Turn]:
        """The tool results of a message, and then its text. Subagents' and the host's own messages are left out."""
        role = event.get("type")
        if role not in (USER, ASSISTANT) or event.get("isSidechain") or event.get("isMeta"):
            return []
        session = str(event["sessionId"])
        message = event["message"]
        content = message["content"]
        time = event_time(event.get("timestamp")) or now()

        def new_turn(part: str, role: str, text: str) -> Turn:
            key = short_hash(self._agent, session, event["uuid"], part)
            return Turn(key=key, session=session, time=time, role=role, text=text, resume_position=resume_position)

        turns = []
        blocks = content if isinstance(content, list) else []
        for block in blocks:
            if block["type"] == "tool_use":
                self._open_calls[block["id"]] = _Call(block["name"], tried_with(block.get("input")))
            elif block["type"] == "tool_result":
                call = self._open_calls.pop(block["tool_use_id"], _UNKNOWN_CALL)
                result = new_turn(block["tool_use_id"], TOOL, text_of(block.get("content")))
                turns.append(result._replace(tool=call.tool, tried=call.tried, failed=bool(block.get("is_error"))))

        text = text_of(content)
        if text and message.get("model") != _HOST_WRITTEN_MODEL:
            spoken = new_turn("", role, text)
            turns.append(spoken._replace(machine=bool(event.get("isCompactSummary"))))
        return turns
