"""Codex's transcripts. Only completed items are read: the other lines repeat them, and hold what we injected."""

from automemory.hosts.conversations import event_time, text_of
from automemory.hosts.jsonl import Event
from automemory.records import Turn
from automemory.text.dates import now
from automemory.text.plain import short_hash

_ROLES = {"UserMessage": "user", "AgentMessage": "assistant", "CommandExecution": "tool"}


class CodexParser:
    def __init__(self, agent: str) -> None:
        self._agent = agent

    def turns(self, event: Event, mark: str) -> list[Turn]:
        payload = event["payload"] if event.get("type") == "event_msg" else {}
        if payload.get("type") != "item_completed" or payload["item"]["type"] not in _ROLES:
            return []
        item, session = payload["item"], str(payload["thread_id"])
        key = short_hash(self._agent, session, str(payload.get("turn_id")), str(item["id"]))
        time = event_time(event.get("timestamp")) or now()
        turn = Turn(key, session, time, _ROLES[item["type"]], text_of(item.get("content")), mark)
        if turn.role != "tool":
            return [turn]
        command = item["command"]
        if isinstance(command, list):
            command = command[-1] if command[1:2] in (["-lc"], ["-c"]) else " ".join(command)
        failed = item.get("status") == "failed" or bool(item.get("exit_code"))
        return [turn._replace(text=item.get("aggregated_output") or "", tool="shell", tried=command, failed=failed)]
