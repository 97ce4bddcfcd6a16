"""Names the cause of a failure, by the cues in one line of its output."""

import re
from enum import StrEnum

from automemory.capture.judge.rules import Rules

_READ_CHARS = 500
# Small shells and Node.js put the program's name in the middle of the message.
_NO_SUCH_PROGRAM = re.compile(r"sh: .{1,60}: not found|spawn \S+ ENOENT|env: \S+ No such file")
# Node.js calls a script that is not there a module too.
_NO_SUCH_SCRIPT = re.compile(r"Cannot find module '(?:[./]|\w:)")


class Cause(StrEnum):
    """Why a call failed. Each is a cue in tool_results.toml. Of several that fit, the earliest holds."""

    WRONG_SHELL = "wrong_shell"
    WRONG_ENCODING = "wrong_encoding"
    MISSING_MODULE = "missing_module"
    MISSING_PROGRAM = "missing_program"
    CALL_SLIP = "call_slip"
    BOT_WALL = "bot_wall"
    NO_ACCESS = "no_access"
    CODE_SLIP = "code_slip"
    NO_PERMISSION = "no_permission"
    BAD_SETUP = "bad_setup"
    WRONG_USAGE = "wrong_usage"
    UNREACHABLE = "unreachable"
    BUSY = "busy"
    MISSING_FILE = "missing"
    UNKNOWN = "unknown_cause"


LASTING = frozenset(
    {
        Cause.WRONG_SHELL,
        Cause.WRONG_ENCODING,
        Cause.MISSING_MODULE,
        Cause.MISSING_PROGRAM,
        Cause.NO_ACCESS,
        Cause.NO_PERMISSION,
        Cause.BAD_SETUP,
        Cause.WRONG_USAGE,
    }
)
_IN_ORDER = tuple(Cause)


def cues_in_code(text: str, rules: Rules) -> set[str]:
    """The cues in a command or its output, also those inside names such as `errors.no_api_key`."""
    return rules.cues_in(text[:_READ_CHARS].replace("_", " ").replace(".", " "))


def cause_of(line: str, cues: set[str]) -> Cause:
    """The cause that a line with these cues names."""
    if _NO_SUCH_PROGRAM.search(line, 0, _READ_CHARS):
        return Cause.MISSING_PROGRAM
    if _NO_SUCH_SCRIPT.search(line, 0, _READ_CHARS):
        return Cause.MISSING_FILE
    fitting = cues.intersection(_IN_ORDER)
    if {"credential", "lacking"} <= cues and Cause.BUSY not in cues:
        fitting.add(Cause.NO_ACCESS)
    if "document" in cues and "PermissionError" in line:
        return Cause.BUSY
    return min(map(Cause, fitting), key=rank, default=Cause.UNKNOWN)


def rank(cause: Cause) -> int:
    """The lower, the more a cause explains."""
    return _IN_ORDER.index(cause)
