"""Claude Code's transcripts."""

from automemory.hosts.conversations import event_time, text_of, tried_with
from automemory.hosts.jsonl import Event
from automemory.records import Turn
from automemory.text.dates import now
from automemory.text.plain import short_hash


class ClaudeCodeParser:
    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._calls: dict[str, tuple[str, str]] = {}

    def turns(self, event: Event, mark: str) -> list[Turn]:
        role = event.get("type")
        if role not in ("user", "assistant") or event.get("isSidechain") or event.get("isMeta"):
            return []
        session, content = str(event["sessionId"]), event["message"]["content"]
        time = event_time(event.get("timestamp")) or now()

        def turn(part: str, role: str, text: str) -> Turn:
            return Turn(short_hash(self._agent, session, event["uuid"], part), session, time, role, text, mark)

        found = []
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_use":
                self._calls[block["id"]] = (block["name"], tried_with(block.get("input")))
            elif block["type"] == "tool_result":
                tool, tried = self._calls.pop(block["tool_use_id"], ("tool", ""))
                result = turn(block["tool_use_id"], "tool", text_of(block.get("content")))
                found.append(result._replace(tool=tool, tried=tried, failed=bool(block.get("is_error"))))
        if (text := text_of(content)) and event["message"].get("model") != "<synthetic>":
            found.append(turn("", role, text)._replace(machine=bool(event.get("isCompactSummary"))))
        return found
