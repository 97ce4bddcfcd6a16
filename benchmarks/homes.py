"""Builds OpenClaw transcripts from labelled cases and conversations."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "data"
SECONDS_PER_TURN = 5
Case = dict[str, Any]


def read_cases(paths: Iterable[Path]) -> list[Case]:
    """The cases in these JSONL files."""
    cases = []
    for path in paths:
        cases += [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line]
    return cases


def events(session: str, start: datetime, turns: list[Case]) -> Iterator[Case]:
    """The events of a transcript. A turn's event has the id `e` and its position."""
    yield {"type": "session", "version": 3, "id": session, "timestamp": start.astimezone(UTC).isoformat()}
    for number, turn in enumerate(turns):
        stamp = (start + timedelta(seconds=SECONDS_PER_TURN * number)).astimezone(UTC).isoformat()
        message = {"role": turn["role"], "content": [{"type": "text", "text": turn["text"]}]}
        if turn["role"] == "tool":
            call_id = f"c{number}"
            failed = turn.get("is_error", False)
            message |= {"role": "toolResult", "toolCallId": call_id, "toolName": turn["tool"], "isError": failed}
            if arguments := _arguments_of(turn):
                call = {"type": "toolCall", "id": call_id, "name": turn["tool"], "arguments": arguments}
                calling = {"role": "assistant", "content": [call]}
                yield {"type": "message", "id": call_id, "timestamp": stamp, "message": calling}
        yield {"type": "message", "id": f"e{number}", "timestamp": stamp, "message": message}


def write_session(home: Path, session: str, start: datetime, turns: list[Case]) -> None:
    """Write a conversation where OpenClaw would."""
    path = home / "agents" / "main" / "sessions" / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [json.dumps(event, ensure_ascii=False) + "\n" for event in events(session, start, turns)]
    path.write_text("".join(lines), "utf-8")


def configure(home: Path, text: str) -> None:
    """Write a home's config.toml."""
    (home / "automemory").mkdir(parents=True, exist_ok=True)
    (home / "automemory" / "config.toml").write_text(text, "utf-8")


def _arguments_of(turn: Case) -> Case | None:
    """A history gives a call's arguments, and a case only its command."""
    if turn.get("input"):
        return {"command": turn["input"]}
    return turn.get("arguments")
