"""Finds the line that names the cause in the output of a failed call, behind whatever frames it."""

import re
from typing import NamedTuple

from automemory.capture.failures.causes import Cause, cause_of, cues_in_code, rank
from automemory.capture.failures.signs import EXCEPTION_NAME, EXIT_NOTE, error_message
from automemory.capture.judge.rules import Rules
from automemory.text.plain import printable
from automemory.text.wrappers import strip_injected

_FIRST_LINES = 10  # Of a long output, only the first and the last lines are read.
_LAST_LINES = 20
_CLOSING_LINES = 5  # Further up, a line names the cause only if it also tells of a failure.
_MAX_QUOTED_LINES = 2
_MAX_NESTING = 2  # An error in JSON may quote the JSON of the service behind it.

# The host's warning before a web page, and the markers around the page.
_SECURITY_NOTICE = re.compile(
    r"(?s)SECURITY NOTICE:.*?(?=<<<|\Z)|<<<(?:END_)?EXTERNAL_UNTRUSTED[^>]{0,200}>>>(?:\s*Source: [^\n]*\n---)?"
)
_MARKUP = re.compile(r"(?s)</?tool_use_error>|<!(?i:doctype).*|<html.*|[\w*]{0,20}\{[a-z-]+:[^{}]*\}")
_BARE_COLOUR = re.compile(r"\[\d{1,2}(?:;\d{1,3}){0,4}m")  # A log may have lost the escape character before it.
_JSON_START = re.compile(r'\{\s*"')
# Lines that say where it happened, or what else to do.
_FRAME = re.compile(
    r"\+ |At (?:line:|\S+:\d+ char)|所在位置|at \S.*[:(]\d|File \"|Traceback \(|[~^|\s]+$|Line \||\d+ \| "
    r"|(?i:\W*(?:warn(?:ing)?|hint|note|info|usage)\b|npm (?:warn|notice))|Node\.js v|throw |raise "
)
_POWERSHELL_ADVICE = re.compile(r"(?:, function, script file|, a function|、函数、脚本文件).*")
_POWERSHELL_ERROR_ID = re.compile(r"FullyQualifiedErrorId\s*:\s*(\w+)")

# A console in another code page leaves only the ASCII of a message readable.
_GARBLED = "\ufffd"
_READABLE_WORD = re.compile(r"[!-~]{2,}")
_GARBLED_POSITION = re.compile(r"[^ -~]+ [^ -~]+:\d+ [^ -~]+: ?\d+$")
_GARBLED_UNKNOWN_COMMAND = re.compile(r"('[^']+') \ufffd")  # as cmd.exe reports it
_ERROR_ID_MEANINGS = {
    "CommandNotFoundException": "command not found",
    "InvalidEndOfLine": "not a valid statement separator in this version of PowerShell",
}


class Diagnosis(NamedTuple):
    """What the output says went wrong."""

    cause: Cause
    text: str  # empty if there is no output
    tells_of_failure: bool = True  # If not, the text is merely how the output ends.


def diagnose(output: str, rules: Rules) -> Diagnosis:
    """The line that explains most. Of a traceback, only what follows the last frame is read."""
    message = _unwrapped(output)
    lines = _message_lines(message)
    if not lines:
        return Diagnosis(Cause.UNKNOWN, "", tells_of_failure=False)
    cues = {line: cues_in_code(line, rules) for line in lines}
    causes = {line: cause_of(line, cues[line]) for line in lines}
    telling = [line for line in lines if EXCEPTION_NAME.search(line) or cues[line] & {"trouble", "crash"}]
    best = min([*telling, *lines[-_CLOSING_LINES:]], key=lambda line: rank(causes[line]))
    if causes[best] != Cause.UNKNOWN:
        return Diagnosis(causes[best], _with_heading(best, lines))
    if error_id := _POWERSHELL_ERROR_ID.search(message):  # It is the same in every language.
        line = f"{lines[0]} ({error_id[1]})"
        return Diagnosis(cause_of(line, cues_in_code(line, rules)), line)
    quoted = telling[:_MAX_QUOTED_LINES] or lines[-_MAX_QUOTED_LINES:]
    return Diagnosis(Cause.UNKNOWN, " ".join(quoted), tells_of_failure=bool(telling))


def _unwrapped(output: str) -> str:
    """The output without the host's notes and markup, and with an error's message in place of its JSON."""
    text = printable(output)
    if "SECURITY NOTICE" in text or "<<<" in text:
        text = _SECURITY_NOTICE.sub("", text)
    text = EXIT_NOTE.sub("", strip_injected(text))
    for _ in range(_MAX_NESTING):
        text = _with_message_for_json(text)
    return _BARE_COLOUR.sub("", _MARKUP.sub(" ", text))


def _with_message_for_json(text: str) -> str:
    opening = _JSON_START.search(text)
    if not opening:
        return text
    end = text.rfind("}") + 1
    message = error_message(text[opening.start() : end])
    if not message:
        return text
    return f"{text[: opening.start()].rstrip()} {message}{text[end:]}"


def _message_lines(message: str) -> list[str]:
    _, traceback, after = message.rpartition("Traceback (most recent call last)")
    raw_lines = message.split("\n")
    if traceback:
        raw_lines = [line for line in after.split("\n")[1:] if not line.startswith(" ")] or raw_lines
    lines = list(dict.fromkeys(line.strip() for line in raw_lines if line.strip()))
    if len(lines) > _FIRST_LINES + _LAST_LINES:
        lines = lines[:_FIRST_LINES] + lines[-_LAST_LINES:]
    unframed = [line for line in lines if not _FRAME.match(line) and not _GARBLED_POSITION.match(line)]
    readable = [_readable(line, message) for line in unframed or lines]
    return [line for line in readable if line]


def _readable(line: str, message: str) -> str:
    if _GARBLED not in line:
        return _POWERSHELL_ADVICE.sub("", line)
    if command := _GARBLED_UNKNOWN_COMMAND.match(line):
        return f"{command[1]} is not recognized as a command"
    words = list(dict.fromkeys(_READABLE_WORD.findall(line)))
    error_id = _POWERSHELL_ERROR_ID.search(message)
    if words and error_id and error_id[1] in _ERROR_ID_MEANINGS:
        return f"{words[0]}: {_ERROR_ID_MEANINGS[error_id[1]]}"
    return " ".join(words)


def _with_heading(line: str, lines: list[str]) -> str:
    """A message may be split after a colon, with the cause in either half."""
    position = lines.index(line)
    if line.endswith((":", "：")):
        return " ".join(lines[position : position + _MAX_QUOTED_LINES])
    if position and lines[position - 1].endswith((":", "：")):
        return f"{lines[position - 1]} {line}"
    return line
