"""OpenClaw's events, which are the same in its JSONL files and its database."""

from datetime import datetime
from typing import Any

from automemory.hosts.conversations import event_time, text_of, tried_with
from automemory.hosts.jsonl import Event
from automemory.records import Turn
from automemory.text.plain import short_hash

_FAILED_STATUSES = ("error", "failed", "forbidden", "timeout")
_ECHO_MODELS = ("delivery-mirror", "gateway-injected")
_UNATTENDED_SESSIONS = (":cron:", ":subagent:", ":hook:", "temp:")


class OpenClawParser:
    def __init__(
        self, agent: str, session: str, session_key: str, fallback_time: datetime, group: bool = False
    ) -> None:
        self._agent, self._session, self._time = agent, session, fallback_time
        self._group = group or ":group:" in session_key or ":channel:" in session_key
        self._unattended = any(part in session_key for part in _UNATTENDED_SESSIONS)
        self._calls: dict[str, str] = {}
        self._unwrapped: set[str] = set()

    def turns(self, event: Event, mark: str) -> list[Turn]:
        if event.get("type") == "session":
            self._session = str(event.get("id") or self._session)
            self._time = event_time(event.get("timestamp")) or self._time
        if event.get("type") != "message":
            return []
        message = event["message"]
        role = message["role"]
        text = text_of(message.get("content"))
        if role == "user":
            details = self._user(message)
        elif role == "assistant":
            text, details = self._assistant(message, text)
        elif role == "toolResult" and message.get("toolCallId") not in self._unwrapped:
            text, details = _result(message, text, self._calls.pop(message.get("toolCallId"), ""))
        elif message.get("customType") == "openclaw.nested-tool.v1":  # the real tool behind a `tool_call` wrapper
            inner = message["details"]
            self._unwrapped.add(inner.get("parentToolCallId") or "")
            result = {**inner, **(inner.get("result") or {})}
            text, details = _result(result, text_of(result.get("content")), tried_with(inner.get("input")))
        else:
            return []
        if not text and not details:
            return []
        self._time = event_time(event.get("timestamp"), message.get("timestamp")) or self._time
        key = short_hash(self._agent, self._session, str(event.get("id") or f"{event.get('timestamp')} {role} {text}"))
        return [Turn(key, self._session, self._time, details.pop("role", role), text, mark, **details)]

    def _user(self, message: Event) -> dict[str, Any]:
        sender = message.get("__openclaw") or {}
        origin = (message.get("provenance") or {}).get("kind")
        return {
            "machine": self._unattended or origin in ("internal_system", "inter_session"),
            "sender": str(sender.get("senderName") or ""),
            "sender_id": str(sender.get("senderId") or ""),
            "owner": sender.get("senderIsOwner"),
            "group": self._group,
        }

    def _assistant(self, message: Event, text: str) -> tuple[str, dict[str, Any]]:
        if message.get("model") in _ECHO_MODELS:
            return "", {}
        content = message.get("content")
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "toolCall":
                self._calls[block.get("id")] = tried_with(block.get("arguments"))
        if message.get("stopReason") == "error" and message.get("errorMessage") and not text:
            model = "/".join(str(message[name]) for name in ("provider", "model") if message.get(name))
            return str(message["errorMessage"]), {"role": "tool", "tool": "model API", "tried": model, "failed": True}
        return text, {}


def _result(message: Event, text: str, tried: str) -> tuple[str, dict[str, Any]]:
    """`isError` marks few failures, so every other signal counts too."""
    details = message["details"] if isinstance(message.get("details"), dict) else {}
    error, code = details.get("error"), details.get("exitCode")
    failed = bool(message.get("isError") or details.get("status") in _FAILED_STATUSES or code or error)
    if isinstance(error, str) and error and not (code and error in text):
        text = error
    if code and f"code {code}" not in text[-60:]:
        text += f"\n\n(Command exited with code {code})"
    return text, {"role": "tool", "tool": str(message.get("toolName") or "tool"), "tried": tried, "failed": failed}
