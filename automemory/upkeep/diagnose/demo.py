"""Writes transcripts as OpenClaw does, for the demo and for doctor's probe."""

import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from automemory.paths import bundled

Line = Sequence[str]  # a role and a text; for a tool ("ran" or "failed"), the command and its output


def write_demo(home: Path) -> None:
    """The bundled conversations, dated back from now so that each step has work to do."""
    for conversation in json.loads(Path(bundled("templates", "demo.json")).read_bytes()):
        write_transcript(
            home, conversation["id"], time.time() - conversation["days_ago"] * 86400, conversation["lines"]
        )


def write_transcript(home: Path, session: str, start: float, lines: Sequence[Line]) -> None:
    messages: list[dict[str, object]] = []
    for role, *texts in lines:
        content = [{"type": "text", "text": texts[-1]}]
        if role in ("user", "assistant"):
            messages.append({"role": role, "content": content})
            continue
        call = {"type": "toolCall", "id": f"call-{len(messages)}", "name": "exec", "arguments": {"command": texts[0]}}
        result = {"toolCallId": call["id"], "toolName": "exec", "details": {"exitCode": int(role == "failed")}}
        messages += [{"role": "assistant", "content": [call]}, {"role": "toolResult", "content": content, **result}]
    events: list[dict[str, object]] = [{"type": "session", "version": 3, "id": session}]
    for number, message in enumerate(messages):
        stamp = datetime.fromtimestamp(start + 20 * number, UTC).isoformat()
        events.append({"type": "message", "id": f"e{number}", "timestamp": stamp, "message": message})
    path = home / "agents" / "main" / "sessions" / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events), encoding="utf-8")
