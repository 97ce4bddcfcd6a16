"""Reads what our plugin sends, and answers it. Hooks import this before every turn, so it stays light."""

from __future__ import annotations

from automemory.hosts.events import Event, HookAction
from automemory.hosts.openclaw import command_sender, sessions
from automemory.text.envelopes import Envelope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from automemory.hosts.conversations import Json
    from automemory.hosts.events import HostCaller

_ACTIONS = {
    "before_prompt_build": HookAction.PROMPT,
    "agent_end": HookAction.CAPTURE,
    "before_reset": HookAction.RESET,
    "after_compaction": HookAction.RESET,
    "command": HookAction.COMMAND,
    "tool": HookAction.TOOL,
    "tool_result": HookAction.FAILURE,  # The plugin sends only those that failed.
}


def read_event(payload: Json) -> Event:
    """The plugin sends the name of OpenClaw's hook, the event's details, and a context that says who is talking."""
    name = payload["hook"]
    details = payload.get("event") or {}
    context = payload["ctx"]
    prompt = details.get("prompt") or ""
    action = _ACTIONS.get(name, HookAction.IGNORE)
    if action in (HookAction.PROMPT, HookAction.FAILURE) and _is_unattended(context):
        keeps_profile = action == HookAction.PROMPT and sessions.is_main(context.get("sessionKey") or "")
        action = HookAction.UNATTENDED if keeps_profile else HookAction.IGNORE

    event = Event(name, action, _caller(context, prompt))
    if action == HookAction.PROMPT:
        event.prompt = prompt
        event.reply_lasts = False
        event.wants_brief = True  # no hook of ours marks the start of a conversation
    if action == HookAction.FAILURE:
        event.failures = [details["failure"]]
    event.takes_profile = action in (HookAction.PROMPT, HookAction.UNATTENDED)
    if action == HookAction.TOOL:
        event.tool = details["name"]
        event.arguments = details.get("params") or {}
    if action == HookAction.COMMAND:
        event.prompt = details.get("args") or ""
        event.caller["owner"] = command_sender.is_owner(context)
        event.caller["group"] = command_sender.is_group(context)
    if not payload.get("capture", True):  # the plugin's autoCapture is off
        event.captures = False
    return event


def reply(event: Event, text: str) -> Json:
    """The text for a command or a tool's result, or what goes before the prompt and into the system prompt."""
    if event.action in (HookAction.TOOL, HookAction.FAILURE, HookAction.COMMAND):
        return {"text": text}
    parts = {"prependContext": text, "appendSystemContext": event.profile}
    return {field: part for field, part in parts.items() if part}


def _caller(context: Json, prompt: str) -> HostCaller:
    """An older release names the sender and the group only in the prompt's envelope."""
    session_key = context.get("sessionKey") or ""
    envelope = Envelope(prompt)
    agent = context.get("agentId") or sessions.agent_of(session_key)
    sender = context.get("senderId") or context.get("requesterSenderId") or envelope.sender_id
    return {
        "agent": agent.lower(),
        "session": context.get("sessionId"),
        "user": str(sender) or None,
        "group": envelope.group or sessions.is_group(session_key),
        "owner": context.get("senderIsOwner"),
    }


def _is_unattended(context: Json) -> bool:
    if context.get("trigger", "user") != "user":
        return True
    provenance = context.get("inputProvenance") or {}
    if provenance.get("kind") in sessions.MACHINE_ORIGINS:
        return True
    return sessions.is_unattended(context.get("sessionKey") or "")
