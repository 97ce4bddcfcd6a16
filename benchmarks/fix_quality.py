"""Scores the error entries and the recorded fixes that capture makes of labelled histories.

Usage: python -m benchmarks.fix_quality [-v] HISTORY.json...

A history is {"conversations": [{"id", "start", "turns"}]}. A turn has an `id`, a `role` and a `text`, and a tool's
result also has `tool`, `arguments` and `is_error`. The label `keep` marks a failure that is worth keeping. `fixes`
marks the result that really fixed a failure, and holds that failure's id.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from automemory import Memory
from automemory.records import Record
from benchmarks.homes import Case, configure

_SECONDS_PER_TURN = 10
_COMPARED_CALL_CHARS = 120  # A fix quotes only the start of a long call.

Turns = dict[tuple[str | None, datetime], Case]  # by conversation and time


def write_history(home: Path, history: Case) -> Turns:
    """Write each conversation as a transcript of OpenClaw, in which each turn has a time of its own."""
    folder = home / "agents" / "main" / "sessions"
    folder.mkdir(parents=True)
    placed: Turns = {}
    for conversation in history["conversations"]:
        name = conversation["id"]
        events = [{"type": "session", "version": 3, "id": name, "timestamp": conversation["start"]}]
        for number, turn in enumerate(conversation["turns"]):
            time = datetime.fromisoformat(conversation["start"]) + timedelta(seconds=_SECONDS_PER_TURN * number)
            placed[name, time] = turn
            for message in _messages(turn):
                event_id = f"{name}-{len(events)}"
                events.append({"type": "message", "id": event_id, "timestamp": time.isoformat(), "message": message})
        lines = [json.dumps(event) + "\n" for event in events]
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    return placed


def _messages(turn: Case) -> Iterator[Case]:
    content = [{"type": "text", "text": turn["text"]}]
    if turn["role"] != "tool":
        yield {"role": turn["role"], "content": content}
        return
    call = {"type": "toolCall", "id": turn["id"], "name": turn["tool"], "arguments": turn.get("arguments", {})}
    yield {"role": "assistant", "content": [call]}
    result = {"toolCallId": turn["id"], "toolName": turn["tool"], "isError": turn.get("is_error", False)}
    yield {"role": "toolResult", "content": content, **result}


def score(history: Case, home: Path, *, verbose: bool) -> Counter[str]:
    """Capture one history, and count what came of its tools' results."""
    placed = write_history(home, history)
    configure(home, '[embedding]\nprovider = "none"\n')
    with Memory(home=home) as memory:
        memory.run(finish=True)
        entries = _from_tools(memory.list("error", "agent:main", archived=True), placed)
    results = [turn for turn in placed.values() if turn["role"] == "tool"]
    counts: Counter[str] = Counter()
    counts["labelled"] = sum("keep" in turn for turn in results)
    for entry, source in entries:
        is_worth_keeping = "keep" in source
        counts.update(entries=1, worth=is_worth_keeping)
        if is_worth_keeping:
            counts["found"] += entry.count or 1
        fix = entry.text.partition("Fix: ")[2]
        is_real = bool(fix) and _is_real_fix(fix, entry, results)
        counts.update(fixes=bool(fix), real=is_real)
        if verbose:
            remarks = ["kept" if is_worth_keeping else "JUNK", "WRONG FIX" if fix and not is_real else ""]
            print(" ", source["id"], *remarks, " ".join(entry.text.split()))
    return counts


def _from_tools(records: list[Record], placed: Turns) -> list[tuple[Record, Case]]:
    """The records whose first source is a tool's result, each with that result."""
    timed = [(record, datetime.fromisoformat(record.time)) for record in records if record.time]
    sourced = [(record, placed.get((record.session, time), {})) for record, time in timed]
    return [(record, source) for record, source in sourced if source.get("role") == "tool"]


def _is_real_fix(fix: str, entry: Record, results: list[Case]) -> bool:
    """Whether the fix quotes a call that is labelled as one. For "the same call", the entry's own call counts."""
    quoting = entry.text if fix.startswith("The same call") else fix
    for turn in results:
        if "fixes" not in turn:
            continue
        calls = [" ".join(value.split()) for value in turn.get("arguments", {}).values() if isinstance(value, str)]
        if calls and calls[0][:_COMPARED_CALL_CHARS] in quoting:
            return True
    return False


def report(name: str, counts: Counter[str]) -> None:
    """Print one line of figures. An entry's count says how many labelled failures it stands for."""

    def share(part: str, whole: str) -> str:
        return f"{counts[part]}/{counts[whole]} ({counts[part] / max(1, counts[whole]):.0%})"

    print(
        f"{name}: error entries worth keeping {share('worth', 'entries')}; "
        f"labelled failures in entries {share('found', 'labelled')}; real fixes {share('real', 'fixes')}"
    )


def main() -> None:
    """Score each history that the command line names, and then all together."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", nargs="+", type=Path)
    parser.add_argument("-v", "--verbose", action="store_true", help="list every entry")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    for path in arguments.histories:
        with tempfile.TemporaryDirectory() as folder:
            counts = score(json.loads(path.read_bytes()), Path(folder), verbose=arguments.verbose)
        report(path.stem, counts)
        total.update(counts)
    report("all", total)


if __name__ == "__main__":
    main()
