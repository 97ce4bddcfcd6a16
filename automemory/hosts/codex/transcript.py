"""Codex's transcripts. Only completed items are read: the other lines repeat them, and hold what we injected.

A legacy file has no such items, so `legacy.py` makes them from its lines.
"""

from automemory.hosts.codex.legacy import LegacyItems, is_legacy
from automemory.hosts.conversations import ASSISTANT, TOOL, USER, Json, event_name, event_time, text_of
from automemory.hosts.earlier import Opening
from automemory.records import Turn
from automemory.text.dates import now
from automemory.text.plain import short_hash

_ROLES = {"UserMessage": USER, "AgentMessage": ASSISTANT, "CommandExecution": TOOL}
# What holds sentences and is left out on purpose: kinds of line, of `event_msg`, and of completed item.
_SKIPPED_LINES = ("session_meta", "response_item", "turn_context", "world_state", "compacted")
_SKIPPED_EVENTS = (
    *("task_started", "task_complete", "turn_aborted", "thread_settings_applied", "thread_name_updated", "error"),
    *("agent_reasoning", "agent_reasoning_raw_content", "entered_review_mode", "exited_review_mode", "token_count"),
    *("exec_command_end", "patch_apply_end", "mcp_tool_call_end", "web_search_end", "image_generation_end"),
)
_SKIPPED_ITEMS = (
    *("Reasoning", "Plan", "HookPrompt", "ContextCompaction", "EnteredReviewMode", "ExitedReviewMode"),
    *("FileChange", "McpToolCall", "DynamicToolCall", "CollabAgentToolCall", "WebSearch", "ImageGeneration"),
)


def opening_in(event: Json) -> Opening | None:
    """The folder and the kind of conversation, if this is the line that states them."""
    header = event.get("payload")
    if event.get("type") != "session_meta" or not isinstance(header, dict):
        return None
    return Opening(header.get("cwd"), _is_subagent(header))


class CodexParser:
    """Reads one conversation."""

    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._is_subagent = False
        self._session: str | None = None
        self._legacy: LegacyItems | None = None
        self._task_id = ""  # of the task that a legacy file is in
        self._task_position = ""

    def turns(self, event: Json, resume_position: str) -> list[Turn]:
        """The message or the command that an event completes, if any."""
        kind = event.get("type")
        if kind == "session_meta":
            self._read_header(event["payload"])
        elif kind == "event_msg" and event["payload"].get("type") == "item_completed":
            return self._completed_turns(event, resume_position)
        elif self._legacy and kind in ("event_msg", "response_item"):
            return self._legacy_turns(self._legacy, event, resume_position)
        return []

    def skips(self, event: Json) -> bool:
        """Whether an event that gave no turn is left out on purpose."""
        match event:
            case {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind}}}:
                return kind in _SKIPPED_ITEMS
            case {"type": "event_msg", "payload": {"type": kind}}:
                return kind in _SKIPPED_EVENTS
        return event.get("type") in _SKIPPED_LINES

    def _read_header(self, header: Json) -> None:
        """Only the first names the conversation. A fork goes on with the header of its original."""
        self._is_subagent |= _is_subagent(header)
        if self._session is None:
            self._session = str(header.get("id"))
            self._legacy = LegacyItems() if is_legacy(header) else None

    def _completed_turns(self, event: Json, position: str) -> list[Turn]:
        payload = event["payload"]
        item = payload["item"]
        if item["type"] not in _ROLES:
            return []
        session = str(payload["thread_id"])
        key = short_hash(self._agent, session, str(payload.get("turn_id")), str(item["id"]))
        name = event_name(f"{payload.get('turn_id')} {item['id']}", event.get("timestamp"))
        return [self._turn(event, item, key=key, session=session, name=name, position=position)]

    def _legacy_turns(self, legacy: LegacyItems, event: Json, position: str) -> list[Turn]:
        """A message has no id, so its time and text make its key. A fork's copy has a new time, but the same task."""
        payload = event["payload"]
        if payload.get("type") == "task_started":
            self._task_id = str(payload.get("turn_id") or "")
            self._task_position = position  # A reader that resumes here learns the id again.
        item = legacy.completed_by(payload)
        if item is None:
            return []
        session = str(self._session)
        identity = f"{item['type']} {item['id']}"
        timestamp = event.get("timestamp")
        key = short_hash(self._agent, session, str(timestamp), identity, text_of(item.get("content")))
        name = event_name(f"{self._task_id} {identity}", timestamp)
        return [self._turn(event, item, key=key, session=session, name=name, position=self._task_position or position)]

    def _turn(self, event: Json, item: Json, *, key: str, session: str, name: str, position: str) -> Turn:
        turn = Turn(
            key=key,
            session=session,
            time=event_time(event.get("timestamp")) or now(),
            role=_ROLES[item["type"]],
            text=text_of(item.get("content")),
            resume_position=position,
            machine=self._is_subagent,
            event=name,
        )
        if turn.role != TOOL:
            return turn
        output = item.get("aggregated_output") or ""
        failed = item.get("status") == "failed" or bool(item.get("exit_code"))
        return turn._replace(text=output, tool="shell", tried=_command_line(item["command"]), failed=failed)


def _is_subagent(header: Json) -> bool:
    source = header.get("source")
    return (isinstance(source, dict) and "subagent" in source) or header.get("thread_source") == "subagent"


def _command_line(command: str | list[str]) -> str:
    """The command as the agent wrote it, without the shell that ran it."""
    if not isinstance(command, list):
        return command
    match command:
        case [_shell, "-lc" | "-c", *_]:
            return command[-1]
    return " ".join(command)
