"""Codex's transcripts. Only completed items are read: the other lines repeat them, and hold what we injected."""

from automemory.hosts.conversations import ASSISTANT, TOOL, USER, Json, event_name, event_time, text_of
from automemory.records import Turn
from automemory.text.dates import now
from automemory.text.plain import short_hash

_ROLES = {"UserMessage": USER, "AgentMessage": ASSISTANT, "CommandExecution": TOOL}


class CodexParser:
    """Reads one conversation."""

    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._is_subagent = False

    def turns(self, event: Json, resume_position: str) -> list[Turn]:
        """The message or the command that an event completes, if any."""
        if event.get("type") == "session_meta":
            source = event["payload"].get("source")
            self._is_subagent |= isinstance(source, dict) and "subagent" in source
        if event.get("type") != "event_msg":
            return []
        payload = event["payload"]
        if payload.get("type") != "item_completed":
            return []
        item = payload["item"]
        role = _ROLES.get(item["type"])
        if role is None:
            return []
        session = str(payload["thread_id"])
        turn = Turn(
            key=short_hash(self._agent, session, str(payload.get("turn_id")), str(item["id"])),
            session=session,
            time=event_time(event.get("timestamp")) or now(),
            role=role,
            text=text_of(item.get("content")),
            resume_position=resume_position,
            machine=self._is_subagent,
            event=event_name(f"{payload.get('turn_id')} {item['id']}", event.get("timestamp")),
        )
        if role != TOOL:
            return [turn]
        output = item.get("aggregated_output") or ""
        failed = item.get("status") == "failed" or bool(item.get("exit_code"))
        return [turn._replace(text=output, tool="shell", tried=_command_line(item["command"]), failed=failed)]


def _command_line(command: str | list[str]) -> str:
    """The command as the agent wrote it, without the shell that ran it."""
    if not isinstance(command, list):
        return command
    match command:
        case [_shell, "-lc" | "-c", *_]:
            return command[-1]
    return " ".join(command)
