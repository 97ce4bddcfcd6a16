"""Notices when a later call fixes a failed one, and says what changed."""

import re

from rapidfuzz import fuzz

from automemory.capture.failures.tool_calls import EDITORS, READ_COMMAND_CHARS, SHELLS, only_looks, redact_line
from automemory.capture.judge.rules import Rules
from automemory.records import Turn

_MAX_QUOTED_STEPS = 3
_MAX_STEP_CHARS = 160
_MAX_CALL_CHARS = 300

# After such a message, a name in the call may have been misspelt.
_NOT_FOUND = re.compile(
    r"(?i)not f[oi]u?nd|no such|unknown|no match|not match|not exist|unable to locate|missing|不存在|找不到"
)
_READ_OUTPUT_CHARS = 2000
_MISSPELLING_SIMILARITY = 85  # out of 100
_SAME_PROGRAM_SIMILARITY = 60


def changed_something(call: Turn, rules: Rules) -> bool:
    """Whether a successful call changed something, and so may be part of a fix."""
    if not call.tried:
        return False
    tool = call.tool.lower()
    if tool in SHELLS:
        writes_a_file = ">" in call.tried
        return writes_a_file or not only_looks(call.tried, rules)
    return tool in EDITORS


def fix_for(failed: Turn, worked: Turn, steps: list[Turn], rules: Rules) -> str:
    """What changed, if `worked` did what `failed` set out to do. `steps` are the changes made between the two."""
    if failed.tool != worked.tool or not failed.tried or not worked.tried:
        return ""
    if failed.tried.split() == worked.tried.split():
        if not steps:  # A plain retry teaches nothing.
            return ""
        return f"The same call worked after {_quoted_steps(steps)}."
    only_looked = _is_looking(worked, rules) and not _is_looking(failed, rules)
    if only_looked or not _has_same_aim(failed, worked):
        return ""
    call = redact_line(worked.tried, _MAX_CALL_CHARS)
    if not steps:
        return f"`{call}` worked."
    return f"`{call}` worked after {_quoted_steps(steps)}."


def _quoted_steps(steps: list[Turn]) -> str:
    quoted = []
    for step in steps[-_MAX_QUOTED_STEPS:]:
        call = step.tried
        if step.tool.lower() not in SHELLS:
            call = f"{step.tool} {step.tried}"
        quoted.append(f"`{redact_line(call, _MAX_STEP_CHARS)}`")
    return ", ".join(quoted)


def _is_looking(call: Turn, rules: Rules) -> bool:
    return "looking" in rules.cues_in(call.tried[:READ_COMMAND_CHARS])


def _has_same_aim(failed: Turn, worked: Turn) -> bool:
    """Every operand is still there or, if one was not found, nearly. Options, numbers and the program may differ."""
    old_words = _without_options(failed.tried)
    new_words = _without_options(worked.tried)
    if not old_words or not new_words:
        return False
    may_be_misspelt = bool(_NOT_FOUND.search(failed.text[-_READ_OUTPUT_CHARS:]))
    lost = [word for word in old_words if not word.isdigit() and not _is_among(word, new_words, may_be_misspelt)]
    program, *operands = old_words
    if lost != [program]:
        return not lost
    # With one operand, the programs must be alike: `python3 x.py` may become `python x.py`, but `make test` may not
    # become `ls test`.
    if len(operands) == 1:
        return fuzz.partial_ratio(program, new_words[0]) >= _SAME_PROGRAM_SIMILARITY
    return len(operands) > 1


def _without_options(command: str) -> list[str]:
    return [word.strip("'\"") for word in command[:READ_COMMAND_CHARS].split() if not word.startswith("-")]


def _is_among(word: str, others: list[str], may_be_misspelt: bool) -> bool:
    if any(word in other for other in others):
        return True
    return may_be_misspelt and any(fuzz.ratio(word, other) >= _MISSPELLING_SIMILARITY for other in others)
