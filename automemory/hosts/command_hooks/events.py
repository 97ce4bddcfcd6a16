"""Reads the events of command hooks, and answers them. Hooks import this before every turn, so it stays light."""

from __future__ import annotations

from automemory.hosts.events import Event, HookAction
from automemory.paths import project_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from automemory.hosts.conversations import Json
    from automemory.hosts.events import HostCaller

_ACTIONS = {
    "SessionStart": HookAction.START,
    "UserPromptSubmit": HookAction.PROMPT,
    "Stop": HookAction.CAPTURE,
    "PostToolUseFailure": HookAction.FAILURE,
}


def read_event(payload: Json, agent: str) -> Event:
    """The caller's project is the repository that the host works in."""
    name = payload["hook_event_name"]
    action = _ACTIONS.get(name, HookAction.IGNORE)
    if payload.get("is_interrupt"):
        action = HookAction.IGNORE
    caller: HostCaller = {"agent": agent, "session": payload["session_id"], "project": project_id(payload["cwd"])}

    event = Event(name, action, caller)
    event.transcript = payload.get("transcript_path") or ""
    if action == HookAction.PROMPT:
        event.prompt = payload.get("prompt") or ""
    if action == HookAction.FAILURE:
        event.failures = [payload.get("error") or ""]
    if payload.get("source") == "resume":  # a resumed conversation still has its brief
        event.resets = False
    return event


def reply(event: Event, text: str) -> Json:
    """The answer that adds a text to the agent's context."""
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
