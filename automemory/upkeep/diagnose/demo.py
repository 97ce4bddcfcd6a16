"""Writes transcripts as OpenClaw does, for the demo and for doctor's probe."""

import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from automemory.paths import bundled
from automemory.records import Role

# A role and a text. For a tool, it is "ran" or "failed", then the command, then its output.
Line = Sequence[str]
_Json = dict[str, object]

_TRANSCRIPT_VERSION = 3
_SECONDS_PER_DAY = 86_400
_SECONDS_BETWEEN_MESSAGES = 20


def write_demo(home: Path) -> None:
    """Write the bundled conversations, dated back from now so that each step has work to do."""
    conversations = json.loads(Path(bundled("templates", "demo.json")).read_bytes())
    for conversation in conversations:
        start = time.time() - conversation["days_ago"] * _SECONDS_PER_DAY
        write_transcript(home, conversation["id"], start, conversation["lines"])


def write_transcript(home: Path, session: str, start: float, lines: Sequence[Line]) -> None:
    """Write one conversation of the main agent. `start` is in seconds since the epoch."""
    events: list[_Json] = [{"type": "session", "version": _TRANSCRIPT_VERSION, "id": session}]
    for number, message in enumerate(_messages(lines)):
        sent = datetime.fromtimestamp(start + _SECONDS_BETWEEN_MESSAGES * number, UTC)
        events.append({"type": "message", "id": f"e{number}", "timestamp": sent.isoformat(), "message": message})
    path = home / "agents" / "main" / "sessions" / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events), encoding="utf-8")


def _messages(lines: Sequence[Line]) -> list[_Json]:
    messages: list[_Json] = []
    for role, *texts in lines:
        if role in (Role.USER, Role.ASSISTANT):
            messages.append({"role": role, "content": _content(texts[-1])})
        else:
            call_id = f"call-{len(messages)}"
            messages.append(_tool_call(call_id, command=texts[0]))
            messages.append(_tool_result(call_id, output=texts[-1], failed=role == "failed"))
    return messages


def _tool_call(call_id: str, command: str) -> _Json:
    call = {"type": "toolCall", "id": call_id, "name": "exec", "arguments": {"command": command}}
    return {"role": "assistant", "content": [call]}


def _tool_result(call_id: str, output: str, failed: bool) -> _Json:
    return {
        "role": "toolResult",
        "content": _content(output),
        "toolCallId": call_id,
        "toolName": "exec",
        "details": {"exitCode": 1 if failed else 0},
    }


def _content(text: str) -> list[_Json]:
    return [{"type": "text", "text": text}]
