"""What both failures and fixes need to know of a tool call: the sort of tool, and how to quote it safely."""

import re

from automemory.capture.judge.rules import Rules
from automemory.text.plain import one_line, printable
from automemory.text.secrets import redact
from automemory.text.wrappers import strip_injected

# The names that hosts give their tools, in lower case.
SHELLS = ("exec", "bash", "shell", "process", "powershell")
READERS = ("read", "web_fetch", "webfetch", "memory_get")
EDITORS = ("edit", "write", "apply_patch", "multiedit")
_WEB_TOOL = re.compile(r"web_?fetch|fetch_?url|browser|playwright")
_SCRIPT = re.compile(r"[^\s/\\\"']+\.(?:py|[cm]?js|ts|sh|ps1|bat|rb|php)\b")

READ_COMMAND_CHARS = 500
_COMMAND_START_CHARS = 200
# A text is cut before it is redacted, but with this margin, so that the cut cannot leave half a secret.
_MARGIN_CHARS = 2000


def only_looks(command: str, rules: Rules) -> bool:
    """Whether a command only shows or tests something, as `cat` and `grep` do."""
    return bool(rules.cues_in(command[:_COMMAND_START_CHARS]) & {"probe", "looking"})


def is_web_tool(tool: str) -> bool:
    """Whether a tool, named in lower case, opens web pages."""
    return _WEB_TOOL.search(tool) is not None


def script_of(command: str) -> str:
    """The file name of the script that a command runs, or ""."""
    script = _SCRIPT.search(command, 0, _COMMAND_START_CHARS)
    return script[0] if script else ""


def file_name(path: str) -> str:
    """The last part of a path of any system."""
    return path.replace("\\", "/").rpartition("/")[2]


def redact_line(text: str, limit: int) -> str:
    """A call or its output as one line of at most `limit` characters, without secrets or injected memory."""
    with_margin = text[: limit + _MARGIN_CHARS]
    readable = printable(strip_injected(with_margin))
    return one_line(redact(readable), limit)
