"""Decides which tool results are failures worth keeping, and notices when a later call fixes one."""

import re
from typing import NamedTuple

import orjson
from rapidfuzz import fuzz

from automemory.capture.judge.rules import Rules, normalised
from automemory.records import Turn
from automemory.text.plain import one_line, printable
from automemory.text.secrets import redact
from automemory.text.wrappers import strip_injected

_SHELLS = ("exec", "bash", "shell", "process")
_READERS = ("read", "web_fetch", "webfetch", "memory_get")
_EDITORS = ("edit", "write", "apply_patch", "multiedit")
_EXIT_NOTE = re.compile(r"(?im)\(?(?:(?:command|process) exited with|^exit) code:? (-?\d+)\.?\)?")
_MEMORY_FILE = re.compile(
    r"(?i)memory/|\.learnings/|\b(?:MEMORY|HEARTBEAT|BOOTSTRAP|USER|SOUL|TOOLS|IDENTITY|AGENTS)\.md"
)
_REFUSAL_HINT = re.compile(r'(?i)"(?:err\w*|fault|code|ret)"|false|"status": ?"?(?:err|fail|undel|[45])')
_MESSAGE_FIELDS = ("message", "errmsg", "msg", "sub_msg", "detail", "description", "reason")
_CRASH_LINE = re.compile(
    r"[\w.]+(?:Error|Exception): |panic: |Error: |\[ERROR\] |\(error\) |FAILED: |sh: .{1,60}: not found"
)
_NOT_FOUND = re.compile(
    r"(?i)not f[oi]u?nd|no such|unknown|no match|not match|not exist|unable to locate|missing|不存在|找不到"
)
_EXCEPTION = re.compile(r"[a-z](?:Error|Exception)\b|\bE[A-Z]{4,}\b")
# A quick test for output that could show a crash. Most output has none of these, and is never looked at again.
_CRASH_HINTS = (
    "Traceback",
    "not found",
    "enied",
    "fatal",
    "FATAL",
    "rror",
    "ERR",
    "xception",
    "efused",
    "ault",
    "anic",
    "No space",
    "失败",
    "错误",
)


class Failure(NamedTuple):
    rule: str  # why it is kept or, with no text, dropped
    text: str = ""
    doubtful: bool = False  # kept only if the agent then treats it as a problem


def judge_result(turn: Turn, rules: Rules) -> Failure:
    text, tool = turn.text, turn.tool.lower()
    if len(text) > 3000:  # the start and the end, cut between words so that no half of a secret is left
        text = f"{text[:1000].rpartition(' ')[0]}\n{text[-2000:].partition(' ')[2]}"
    stated = _stated_error(text) if text.startswith("{") and (turn.failed or tool not in _READERS) else ""
    exit_note = _EXIT_NOTE.search(text[-60:]) if tool in _SHELLS and "code" in text[-60:] else None
    signalled = turn.failed or bool(stated) or (exit_note is not None and exit_note[1] != "0")
    if not signalled and not (tool in _SHELLS and _shows_crash(turn, text, rules)):
        return Failure("succeeded")
    lines = [
        line
        for line in map(str.strip, _EXIT_NOTE.sub("", strip_injected(printable(stated or text))).split("\n"))
        if line
    ]
    cues = rules.cues(normalised(stated or text))
    asked = rules.cues(normalised(re.split(r"&&|\|", turn.tried[:500])[-1]))
    telling = [
        line for line in lines if _EXCEPTION.search(line) or rules.cues(normalised(line[:300])) & {"trouble", "crash"}
    ]
    if "cancelled" in cues:
        return Failure("cancelled")
    if not lines:
        return Failure("no-output")
    if "failed_edit" in cues:
        return Failure("failed-edit")
    if "missing" in cues and _MEMORY_FILE.search(f"{turn.tried} {lines[0]}"):
        return Failure("memory-file-probe")
    if "probe" in asked or "2>/dev/null" in turn.tried:
        return Failure("probe")
    looked = (
        tool in _READERS
        or "looking" in asked
        or lines[0].startswith(("ls:", "cat:", "stat:", "which:", "Unit ", "Error: No such"))
    )
    doubtful = (
        ("missing" in cues and looked) or (not telling and not stated and tool in _SHELLS) or "--version" in turn.tried
    )
    chosen = telling[-1:] if "Traceback" in text else list(dict.fromkeys(telling or lines[-2:]))[:3]
    return Failure(
        "failed-result" if signalled else "crash-in-output", redact_line(" ".join(chosen or lines[-1:]), 400), doubtful
    )


def redact_line(text: str, limit: int) -> str:
    return one_line(redact(printable(strip_injected(text[: limit + 2000]))), limit)


def is_step(turn: Turn, rules: Rules) -> bool:
    """Whether a successful call changed something, and so may be part of a fix."""
    tool = turn.tool.lower()
    if not turn.tried or tool not in _SHELLS:
        return bool(turn.tried) and tool in _EDITORS
    return ">" in turn.tried or not rules.cues(normalised(turn.tried[:200])) & {"probe", "looking"}


def fix_for(failed: Turn, worked: Turn, steps: list[Turn], rules: Rules) -> str:
    """What changed, if `worked` did what `failed` set out to do. A plain retry teaches nothing."""
    if failed.tool != worked.tool or not failed.tried or not worked.tried:
        return ""
    changes = [
        redact_line(step.tried if step.tool.lower() in _SHELLS else f"{step.tool} {step.tried}", 160)
        for step in steps[-3:]
    ]
    after = f" after `{'`, `'.join(changes)}`" if changes else ""
    if failed.tried.split() == worked.tried.split():
        return f"The same call worked{after}." if changes else ""
    only_looked = "looking" in rules.cues(normalised(worked.tried[:500])) - rules.cues(normalised(failed.tried[:500]))
    return (
        f"`{redact_line(worked.tried, 300)}` worked{after}."
        if not only_looked and _same_aim(failed.tried, worked.tried, bool(_NOT_FOUND.search(failed.text[-2000:])))
        else ""
    )


def _same_aim(failed: str, worked: str, misspelt: bool) -> bool:
    """Every operand is still there or, if one was not found, nearly. Options, numbers and the program may differ."""
    old, new = (
        [word.strip("'\"") for word in command[:500].split() if not word.startswith("-")]
        for command in (failed, worked)
    )
    if not old or not new:
        return False
    lost = [
        word
        for word in old
        if not any(word in other or (misspelt and fuzz.ratio(word, other) >= 85) for other in new)
        and not word.isdigit()
    ]
    if lost == old[:1]:  # `python x.py` became `uv run x.py`, but `make test` did not become `ls test`
        return len(old) > 2 or (len(old) == 2 and fuzz.partial_ratio(old[0], new[0]) >= 60)
    return not lost


def _stated_error(text: str) -> str:
    """The message of a JSON result that reports an error."""
    if not _REFUSAL_HINT.search(text, 0, 600):
        return ""
    try:
        result = {name.lower(): value for name, value in orjson.loads(text).items()}
    except orjson.JSONDecodeError:
        return ""
    error = result.get("error") or result.get("errors") or result.get("fault")
    told = [result[name] for name in _MESSAGE_FIELDS if isinstance(result.get(name), str)]
    code = next((result[name] for name in ("errcode", "ret", "code") if name in result), None) if told else None
    status = str(result.get("status")).lower()
    refused = False in (result.get("ok"), result.get("success")) or re.fullmatch(
        r"error|fail\w*|undelivered|[45]\d\d", status
    )
    if not (error or refused or str(code).lower() not in ("none", "0", "200", "201", "ok", "success")):
        return ""
    error = error[0] if isinstance(error, list) else error
    parts = [*(error.values() if isinstance(error, dict) else [error]), code, *told]
    return ": ".join(str(part) for part in parts if part and part is not True) or text


def _shows_crash(turn: Turn, text: str, rules: Rules) -> bool:
    """Output that ends in a crash, from a command that was not just showing a file or a log."""
    tail = text[-400:]
    if not any(hint in tail for hint in _CRASH_HINTS) or rules.cues(normalised(turn.tried[:200])) & {
        "probe",
        "looking",
    }:
        return False
    lines = tail.strip().split("\n")[-3:]
    if any(_CRASH_LINE.match(line) for line in tail.split("\n")):
        return True
    if "Traceback (most recent call last)" in text and any(_EXCEPTION.search(line) for line in lines):
        return True
    return any(
        "crash" in rules.cues(normalised(line)) and not re.match(r"\W?\d{2,4}[-:/]|\S+:\d+:", line) for line in lines
    )
