"""Decides which tool results are failures worth keeping."""

import re
from typing import NamedTuple

from automemory.capture.failures.signs import (
    EXCEPTION_NAME,
    EXIT_NOTE,
    ends_in_crash,
    exited_with_error,
    stated_error,
)
from automemory.capture.failures.tool_calls import READ_COMMAND_CHARS, READERS, SHELLS, redact_line
from automemory.capture.judge.rules import Rules
from automemory.records import Turn
from automemory.text.plain import printable
from automemory.text.wrappers import strip_injected

# Of a long output, only the start and the end are read.
_START_CHARS = 1000
_END_CHARS = 2000
_READ_LINE_CHARS = 300
_MAX_QUOTED_LINES = 3
_QUOTED_LAST_LINES = 2  # when no line tells of the failure
_MAX_FAILURE_CHARS = 400

# Agents look for these files at every start, whether they exist or not.
_MEMORY_FILE = re.compile(
    r"(?i)memory/|\.learnings/|\b(?:MEMORY|HEARTBEAT|BOOTSTRAP|USER|SOUL|TOOLS|IDENTITY|AGENTS)\.md"
)
_COMMAND_SEPARATOR = re.compile(r"&&|\|")
# How the output starts when a command that only looks at something does not find it.
_LOOKUP_MESSAGES = ("ls:", "cat:", "stat:", "which:", "Unit ", "Error: No such")


class Failure(NamedTuple):
    """What to keep of a tool's result."""

    rule: str  # why it is kept or, with no text, dropped
    text: str = ""
    doubtful: bool = False  # kept only if the agent then treats it as a problem


SUCCEEDED = Failure("succeeded")


class _FailedCall(NamedTuple):
    """A call that failed, read once."""

    tool: str
    command: str
    command_cues: set[str]  # of the last command in a chain, whose exit code is the chain's
    lines: list[str]  # of the output, without the empty ones
    output_cues: set[str]
    states_error: bool  # whether the output is JSON that reports an error


def judge_result(turn: Turn, rules: Rules) -> Failure:
    """The failure in a tool's result, the reason why it is not worth keeping, or SUCCEEDED."""
    tool = turn.tool.lower()
    output = _start_and_end(turn.text)
    stated = ""
    if output.startswith("{") and (turn.failed or tool not in READERS):  # A file that was read may hold any JSON.
        stated = stated_error(output)
    if turn.failed or stated or (tool in SHELLS and exited_with_error(output)):
        rule = "failed-result"
    elif tool in SHELLS and ends_in_crash(turn.tried, output, rules):
        rule = "crash-in-output"
    else:
        return SUCCEEDED
    call = _read_call(turn, output, stated, rules)
    if reason := _reason_to_drop(call):
        return Failure(reason)
    telling = [line for line in call.lines if _tells_of_failure(line, rules)]
    quoted = _lines_to_quote(call.lines, telling, is_traceback="Traceback" in output)
    return Failure(rule, redact_line(" ".join(quoted), _MAX_FAILURE_CHARS), _is_doubtful(call, telling))


def _start_and_end(output: str) -> str:
    """A long output is cut between words, so that no half of a secret is left."""
    if len(output) <= _START_CHARS + _END_CHARS:
        return output
    start = output[:_START_CHARS].rpartition(" ")[0]
    end = output[-_END_CHARS:].partition(" ")[2]
    return f"{start}\n{end}"


def _read_call(turn: Turn, output: str, stated: str, rules: Rules) -> _FailedCall:
    message = stated or output
    readable = EXIT_NOTE.sub("", strip_injected(printable(message)))
    last_command = _COMMAND_SEPARATOR.split(turn.tried[:READ_COMMAND_CHARS])[-1]
    return _FailedCall(
        tool=turn.tool.lower(),
        command=turn.tried,
        command_cues=rules.cues_in(last_command),
        lines=[line.strip() for line in readable.split("\n") if line.strip()],
        output_cues=rules.cues_in(message),
        states_error=bool(stated),
    )


def _reason_to_drop(call: _FailedCall) -> str:
    """Why nothing can be learnt from this failure. Empty if something can."""
    if "cancelled" in call.output_cues:
        return "cancelled"
    if not call.lines:
        return "no-output"
    if "failed_edit" in call.output_cues:
        return "failed-edit"
    if "missing" in call.output_cues and _MEMORY_FILE.search(f"{call.command} {call.lines[0]}"):
        return "memory-file-probe"
    if "probe" in call.command_cues or "2>/dev/null" in call.command:
        return "probe"
    return ""


def _tells_of_failure(line: str, rules: Rules) -> bool:
    if EXCEPTION_NAME.search(line):
        return True
    return bool(rules.cues_in(line[:_READ_LINE_CHARS]) & {"trouble", "crash"})


def _lines_to_quote(lines: list[str], telling: list[str], *, is_traceback: bool) -> list[str]:
    if is_traceback:  # It ends with the exception.
        return (telling or lines)[-1:]
    candidates = telling or lines[-_QUOTED_LAST_LINES:]
    return list(dict.fromkeys(candidates))[:_MAX_QUOTED_LINES]


def _is_doubtful(call: _FailedCall, telling: list[str]) -> bool:
    """Whether the agent may only have been finding out if something is there."""
    if "--version" in call.command:
        return True
    if call.tool in SHELLS and not telling and not call.states_error:
        return True
    was_looking = call.tool in READERS or "looking" in call.command_cues or call.lines[0].startswith(_LOOKUP_MESSAGES)
    return was_looking and "missing" in call.output_cues
