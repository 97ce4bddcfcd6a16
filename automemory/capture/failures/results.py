"""Decides whether a tool's result is a failure, and whether that is an entry, a suggestion or nothing."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from automemory.capture.failures.causes import LASTING, Cause, cues_in_code
from automemory.capture.failures.output import Diagnosis, diagnose
from automemory.capture.failures.signs import ends_in_crash, exited_with_error, stated_error
from automemory.capture.failures.tool_calls import (
    EDITORS,
    READ_COMMAND_CHARS,
    READERS,
    SHELLS,
    is_web_tool,
    redact_line,
    script_of,
)
from automemory.capture.judge.rules import Rules
from automemory.records import Turn

# Of a long output, only the start and the end are read.
_START_CHARS = 1500
_END_CHARS = 2000
_MAX_FAILURE_CHARS = 300

# The scores of suggestions. With the first, a return in another conversation or a fix makes an entry.
_WORTH_WATCHING = 0.35
_LIKELY_NOISE = 0.15

# Agents look for these files at every start, whether they exist or not.
_MEMORY_FILE = re.compile(
    r"(?i)memory[/\\]|\.learnings[/\\]|\b(?:MEMORY|HEARTBEAT|BOOTSTRAP|USER|SOUL|TOOLS|IDENTITY|AGENTS)\.md"
)
_COMMAND_SEPARATOR = re.compile(r"&&|\||;")
_INLINE_CODE = re.compile(r"<<|\b(?:python[\d.]*|py|node|ruby|perl) +-[ce]?\s|\b(?:jq|awk) |/tmp/|(?i:\\temp\\)")
_INLINE_FRAME = re.compile(r'File "<(?:stdin|string)>"|\[eval\]|^jq: ')
# The host refuses a call for an argument or a tool that the agent left out or made up.
_REFUSED_CALL = re.compile(r"(?:Error: )?(?:\w+(?: is)? required\.?$|Tool \S+ not found)")
# A command that only asks whether a program or a module is there.
_PRESENCE_TEST = re.compile(r"""--version|-c ["']import [\w., ]+(?:; ?print\([^()]*\))?["']""")
_LOCAL_ADDRESS = re.compile(r"localhost|127\.0\.0\.1|192\.168\.")
_PAGE_ERROR = re.compile(r"(?i)(?:failed|error|http|status)\W{1,3}(?:40[03-9]|41\d|429|451|5\d\d)\b")
# What is wrong with the machine shows even in a command that only looks around.
_FAULTS_OF_THE_MACHINE = (Cause.WRONG_SHELL, Cause.MISSING_PROGRAM)
# With these, a test or a compiler could not do its work. Anything else in its output is what it has found.
_FAULTS_OF_A_CHECKER = (*_FAULTS_OF_THE_MACHINE, Cause.MISSING_MODULE, Cause.WRONG_USAGE, Cause.BAD_SETUP)


class Failure(NamedTuple):
    """What to keep of a tool's result."""

    rule: str  # why it is kept or, with no text, dropped
    text: str = ""
    cause: Cause = Cause.UNKNOWN
    suggested: bool = False
    score: float = 0.0
    doubtful: bool = False  # kept only if the agent then treats it as a problem


SUCCEEDED = Failure("succeeded")


class Circumstances(NamedTuple):
    """What the conversation tells about a call."""

    written_files: Collection[str]  # the names of the files that the agent has been working on
    is_job: Callable[[], bool]  # whether the prompt comes from a scheduler, or speaks of recurring work


class _FailedCall(NamedTuple):
    """A call that failed, read once."""

    tool: str
    command: str
    command_cues: set[str]
    last_command_cues: set[str]  # The exit code of a chain is that of its last command.
    diagnosis: Diagnosis
    output_cues: set[str]
    is_throwaway: bool  # whether it ran code that the agent has just written


def judge_result(turn: Turn, circumstances: Circumstances, rules: Rules) -> Failure:
    """The failure in a tool's result, the reason why it is not worth keeping, or SUCCEEDED."""
    tool = turn.tool.lower()
    output = _start_and_end(turn.text)
    stated = ""
    # A file that was read may hold any JSON, but the host's own report of an error names the tool.
    if output.startswith("{") and (turn.failed or tool not in READERS or f'"tool": "{tool}"' in output):
        stated = stated_error(turn.text)
    if not (turn.failed or stated or _command_failed(turn, output, rules)):
        return SUCCEEDED
    call = _read_call(turn, _start_and_end(stated) or output, circumstances, rules)
    if reason := _reason_to_drop(call):
        return Failure(reason)
    cause = call.diagnosis.cause
    failure = Failure(cause.replace("_", "-"), redact_line(call.diagnosis.text, _MAX_FAILURE_CHARS), cause)
    # A wrong option is mostly a single guess. It is worth an entry once the right one is known, or if it comes back.
    if cause in LASTING and cause != Cause.WRONG_USAGE and not _PRESENCE_TEST.search(call.command):
        return failure
    if _is_broken_script(call) and circumstances.is_job():
        return failure._replace(rule="broken-job")
    return failure._replace(suggested=True, score=_score(call), doubtful=_is_doubtful(call))


def _start_and_end(output: str) -> str:
    """A long output is cut between words, so that no half of a secret is left."""
    if len(output) <= _START_CHARS + _END_CHARS:
        return output
    start = output[:_START_CHARS].rpartition(" ")[0]
    end = output[-_END_CHARS:].partition(" ")[2]
    return f"{start}\n{end}"


def _command_failed(turn: Turn, output: str, rules: Rules) -> bool:
    return turn.tool.lower() in SHELLS and (exited_with_error(output) or ends_in_crash(turn.tried, output, rules))


def _read_call(turn: Turn, output: str, circumstances: Circumstances, rules: Rules) -> _FailedCall:
    command = turn.tried[:READ_COMMAND_CHARS]
    is_inline = _INLINE_CODE.search(command) or _INLINE_FRAME.search(output)
    return _FailedCall(
        tool=turn.tool.lower(),
        command=command,
        command_cues=cues_in_code(command, rules),
        last_command_cues=rules.cues_in(_COMMAND_SEPARATOR.split(command)[-1]),
        diagnosis=diagnose(output, rules),
        output_cues=rules.cues_in(output),
        is_throwaway=bool(is_inline) or script_of(command) in circumstances.written_files,
    )


def _reason_to_drop(call: _FailedCall) -> str:
    """Why nothing can be learnt from this failure. Empty if something can."""
    cause = call.diagnosis.cause
    if "cancelled" in call.output_cues:
        return "cancelled"
    if not call.diagnosis.text:
        return "no-output"
    if "failed_edit" in call.output_cues:
        return "failed-edit"
    if cause == Cause.CALL_SLIP or _REFUSED_CALL.match(call.diagnosis.text):
        return "slip-in-the-call"
    if "probe" in call.last_command_cues and cause not in _FAULTS_OF_THE_MACHINE:
        return "probe"
    if _is_web_noise(call):
        return "web-noise"
    if cause == Cause.WRONG_USAGE and call.is_throwaway and script_of(call.command):
        return "slip-in-a-script"
    if "checker" in call.command_cues and cause not in _FAULTS_OF_A_CHECKER:
        return "work-in-progress"
    if cause in LASTING:
        return ""
    return _reason_to_drop_passing(call)


def _reason_to_drop_passing(call: _FailedCall) -> str:
    """Why a failure without a lasting cause is not even a suggestion. Empty if it is one."""
    cause = call.diagnosis.cause
    if cause == Cause.MISSING_FILE and _MEMORY_FILE.search(f"{call.command} {call.diagnosis.text}"):
        return "memory-file-probe"
    if "2>/dev/null" in call.command or "looking" in call.last_command_cues:
        return "probe"
    if call.tool in READERS + EDITORS and cause != Cause.BOT_WALL:
        return "slip-in-the-call"
    if call.is_throwaway:
        return "slip-in-a-script"
    return ""


def _is_web_noise(call: _FailedCall) -> bool:
    """Whether some page is gone, slow or closed to visitors. An error page may hold any words."""
    cause = call.diagnosis.cause
    uses_web_client = "web_client" in call.command_cues and not _LOCAL_ADDRESS.search(call.command)
    if not (is_web_tool(call.tool) or uses_web_client) or cause == Cause.BOT_WALL:
        return False
    if _PAGE_ERROR.search(call.diagnosis.text):
        return cause != Cause.NO_ACCESS
    return cause not in LASTING


def _is_broken_script(call: _FailedCall) -> bool:
    has_own_fault = call.diagnosis.cause in (Cause.CODE_SLIP, Cause.MISSING_FILE, Cause.UNKNOWN)
    return has_own_fault and call.diagnosis.tells_of_failure and bool(script_of(call.command))


def _score(call: _FailedCall) -> float:
    if call.diagnosis.cause in (Cause.CODE_SLIP, Cause.MISSING_FILE, Cause.BUSY, Cause.BOT_WALL):
        return _LIKELY_NOISE
    if not call.diagnosis.tells_of_failure:
        return _LIKELY_NOISE
    return _WORTH_WATCHING


def _is_doubtful(call: _FailedCall) -> bool:
    """Whether the agent may only have been finding out if something is there."""
    if _PRESENCE_TEST.search(call.command) or call.diagnosis.cause == Cause.MISSING_FILE:
        return True
    return call.tool in SHELLS and not call.diagnosis.tells_of_failure
