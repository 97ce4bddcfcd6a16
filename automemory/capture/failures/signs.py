"""Notices a failure that the host did not flag: an exit code, an error in JSON, or a crash at the end of the output."""

import re
from collections.abc import Mapping

import orjson

from automemory.capture.failures.tool_calls import only_looks
from automemory.capture.judge.rules import Rules

# What a host adds to a command's output, such as "(Command exited with code 1)".
EXIT_NOTE = re.compile(r"(?im)\(?(?:(?:command|process) exited with|^exit) code:? (?P<code>-?\d+)\.?\)?")
_EXIT_NOTE_CHARS = 60
# Such as KeyError or ENOENT.
EXCEPTION_NAME = re.compile(r"[a-z](?:Error|Exception)\b|\bE[A-Z]{4,}\b")

# A quick test for JSON that could report an error, so that most results are never parsed.
_JSON_ERROR_HINT = re.compile(r'(?i)"(?:err\w*|fault|code|ret)"|false|"status": ?"?(?:err|fail|undel|[45])')
_JSON_HINT_CHARS = 600
_MESSAGE_FIELDS = ("message", "errmsg", "msg", "sub_msg", "detail", "description", "reason", "error_description")
_CODE_FIELDS = ("errcode", "ret", "code")
_SUCCESS_CODES = ("none", "0", "200", "201", "ok", "success")
_FAILED_STATUS = re.compile(r"error|fail\w*|undelivered|[45]\d\d")

# A quick test for output that could show a crash. Most output has none of these, and is never looked at again.
# Some lack their first letter, so that they match it in either case.
_CRASH_HINTS = (
    "Traceback",
    "not found",
    "not recognized",
    "enied",
    "fatal",
    "FATAL",
    "rror",
    "ERR",
    "xception",
    "efused",
    " fault",
    " Fault",
    "anic",
    "No space",
    "失败",
    "错误",
)
_CRASH_TAIL_CHARS = 400
_CRASH_TAIL_LINES = 3
# How a line starts when a program gives up.
_CRASH_LINE = re.compile(
    r"[\w.]+(?:Error|Exception): |panic: |Error: |\[ERROR\] |\(error\) |FAILED: |sh: .{1,60}: not found"
)
# A line that starts with a date, a time or "file:12:" is quoted from a log or a search.
_QUOTED_LINE = re.compile(r"\W?\d{2,4}[-:/]|\S+:\d+:")


def exited_with_error(output: str) -> bool:
    """Whether a command's output ends with a note of an exit code other than zero."""
    tail = output[-_EXIT_NOTE_CHARS:]
    if "code" not in tail:
        return False
    note = EXIT_NOTE.search(tail)
    return note is not None and note["code"] != "0"


def ends_in_crash(command: str, output: str, rules: Rules) -> bool:
    """Whether the output ends in a crash, and the command was not just showing a file or a log."""
    tail = output[-_CRASH_TAIL_CHARS:]
    if "FullyQualifiedErrorId" in tail:  # PowerShell reports an error and goes on.
        return True
    if not _has_crash_hint(tail) or only_looks(command, rules):
        return False
    if any(_CRASH_LINE.match(line) for line in tail.split("\n")):
        return True
    last_lines = tail.strip().split("\n")[-_CRASH_TAIL_LINES:]
    if "Traceback (most recent call last)" in output and any(EXCEPTION_NAME.search(line) for line in last_lines):
        return True
    return any("crash" in rules.cues_in(line) and not _QUOTED_LINE.match(line) for line in last_lines)


def _has_crash_hint(tail: str) -> bool:
    return any(map(tail.__contains__, _CRASH_HINTS))


def stated_error(output: str) -> str:
    """The message of a JSON object that reports an error. Empty for any other output."""
    if not _JSON_ERROR_HINT.search(output, 0, _JSON_HINT_CHARS):
        return ""
    fields = _fields(output)
    has_error_code = str(_code(fields)).lower() not in _SUCCESS_CODES
    if not (_error(fields) or has_error_code or _denies_success(fields)):
        return ""
    return _told(fields) or output


def error_message(text: str) -> str:
    """The message in a JSON object that is known to be about a failure. Empty if the text is something else."""
    return _told(_fields(text))


def _fields(text: str) -> dict[str, object]:
    try:
        return {name.lower(): value for name, value in orjson.loads(text).items()}
    except orjson.JSONDecodeError:
        return {}


def _told(fields: Mapping[str, object]) -> str:
    parts = [*_error_parts(_error(fields)), _code(fields), *_messages(fields)]
    told = [str(part) for part in parts if part and isinstance(part, str | int) and part is not True]
    return ": ".join(dict.fromkeys(told))


def _error(fields: Mapping[str, object]) -> object:
    return fields.get("error") or fields.get("errors") or fields.get("fault")


def _messages(fields: Mapping[str, object]) -> list[object]:
    return [fields[name] for name in _MESSAGE_FIELDS if isinstance(fields.get(name), str)]


def _code(fields: Mapping[str, object]) -> object:
    if not _messages(fields):  # Without a message, a code may be anything, such as a country's.
        return None
    for name in _CODE_FIELDS:
        if name in fields:
            return fields[name]
    return None


def _denies_success(fields: Mapping[str, object]) -> bool:
    if False in (fields.get("ok"), fields.get("success")):
        return True
    status = str(fields.get("status")).lower()
    return _FAILED_STATUS.fullmatch(status) is not None


def _error_parts(error: object) -> list[object]:
    """An error may be a text, an object, or a list of which the first is taken."""
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, dict):
        return list(error.values())
    return [error]
