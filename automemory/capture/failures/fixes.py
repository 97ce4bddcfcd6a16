"""Notices when a later call fixes a failed one. A fix acts on the cause: a success alone is no evidence."""

import re
from itertools import pairwise
from typing import NamedTuple

from automemory.capture.failures.causes import Cause, cues_in_code
from automemory.capture.failures.results import Failure
from automemory.capture.failures.tool_calls import (
    EDITORS,
    READ_COMMAND_CHARS,
    SHELLS,
    file_name,
    only_looks,
    redact_line,
    script_of,
)
from automemory.capture.judge.rules import Rules
from automemory.records import Turn

_MAX_QUOTED_STEPS = 2
_MAX_STEP_CHARS = 160
_MAX_CALL_CHARS = 300
_READ_OUTPUT_CHARS = 400
_MIN_NAME_CHARS = 3
_MIN_SHARE_OF_OPERANDS = 0.5

_WORD = re.compile(r"&&|\|\||[^\s\"'`‘’“”;|&()<>=,]+")
# Where one command of a chain or a pipe ends.
_SEPARATOR = re.compile(r"&&|\|\|?|;|\n")
# What only sets the scene for a command, or trims its output.
_SCENERY = re.compile(r"\bcd +\S+|\b(?:sudo|npx) |\d?>&\d|\d?> ?/dev/null|\| *(?:head|tail|sort|uniq|wc)\b[^|;&]*")
# What an error names: something in quotes, an option, a variable, a path, or the word beside a colon.
_NAME = re.compile(
    r"""['"`‘“]([^'"`’”\s]+)['"`’”]|(?<!\S)(--?[a-z][\w-]*)|\b([A-Z]+(?:_[A-Z]+)+)\b|(?<!\S)([~.]?/[^\s:]+)"""
    r"|(?<!\S)(\S+?) ?:(?= (?:command )?not )|not found: (\S+)|^(\S+) was not found"
)
_HELP = re.compile(r"(?:--help|\s-h|\bhelp|--version)\b")
_STILL_RUNNING = "Command still running"

# The cue of the commands that act on each cause.
_REMEDIES = {
    Cause.MISSING_MODULE: "installs",
    Cause.MISSING_PROGRAM: "installs",
    Cause.WRONG_ENCODING: "sets_encoding",
    Cause.WRONG_SHELL: "configures",
    Cause.NO_ACCESS: "signs_in",
    Cause.NO_PERMISSION: "grants",
    Cause.BAD_SETUP: "configures",
    Cause.UNREACHABLE: "reroutes",
}
# With these causes the call is refused as it is written, so a call that is written otherwise can be the fix.
_REFUSALS = (Cause.WRONG_SHELL, Cause.MISSING_PROGRAM, Cause.WRONG_USAGE)
# With these, the fault may lie in the script that the call runs.
_FAULTS_OF_A_SCRIPT = (Cause.WRONG_ENCODING, Cause.MISSING_MODULE, Cause.CODE_SLIP, Cause.BAD_SETUP)


class _Command(NamedTuple):
    """The words of a call, in lower case."""

    words: set[str]
    programs: list[str]  # the first word of each command in it
    operands: set[str]  # what the programs work on


class FixFinder:
    """Looks at the calls that succeed after one failure."""

    def __init__(self, failed: Turn, failure: Failure, rules: Rules) -> None:
        self._failed = failed
        self._failure = failure
        self._rules = rules
        self._command = _read_command(failed.tried)
        self._names = {name.lower() for groups in _NAME.findall(failure.text) for name in groups if name}
        self._steps: list[Turn] = []  # the calls that have acted on the cause

    def is_retried_by(self, call: Turn) -> bool:
        """Whether a call is the failed one again."""
        return call.tool == self._failed.tool and call.tried.split() == self._failed.tried.split()

    def fix_in(self, success: Turn) -> str:
        """The fix that a successful call completes. If there is none, the call may be a step towards one."""
        if not success.tried or not self._failed.tried or not self._shows_success(success):
            return ""
        steps = ", ".join(_quoted(step) for step in self._steps[-_MAX_QUOTED_STEPS:])
        if self.is_retried_by(success):
            return f"The same call worked after {steps}." if steps else ""
        command = _read_command(success.tried)
        if self._has_same_aim(success, command):
            call = redact_line(success.tried, _MAX_CALL_CHARS)
            if steps:
                return f"`{call}` worked after {steps}."
            if self._avoids_what_was_refused(command) or self._adds_a_remedy(success, command):
                return f"`{call}` worked."
        if self._is_step(success):
            self._steps.append(success)
        return ""

    def _shows_success(self, call: Turn) -> bool:
        """A pipe hides the exit code, and a command that still runs has only shown that it can start."""
        if call.text.startswith(_STILL_RUNNING):
            return self._failure.cause in _REFUSALS
        return self._failure.text not in call.text[: len(self._failure.text) + _READ_OUTPUT_CHARS]

    def _has_same_aim(self, call: Turn, new: _Command) -> bool:
        old = self._command
        if call.tool != self._failed.tool or not old.programs or not new.programs:
            return False
        if _HELP.search(call.tried) and not _HELP.search(self._failed.tried):
            return False
        if _only_looks_around(call, self._rules) and not _only_looks_around(self._failed, self._rules):
            return False
        wanted = old.operands - self._refused_words()
        kept = [operand for operand in wanted if any(_is_same_thing(operand, word) for word in new.words)]
        has_same_program = any(_is_same_thing(old.programs[0], word) for word in new.words)
        if self._failure.cause == Cause.WRONG_USAGE:
            return has_same_program and self._keeps_its_subject(wanted, kept)
        if self._failure.cause in _REFUSALS:  # Another program may do it, if it works on the same things.
            return len(kept) >= len(wanted) * _MIN_SHARE_OF_OPERANDS and (bool(kept) or has_same_program)
        return has_same_program and len(kept) == len(wanted)

    def _keeps_its_subject(self, wanted: set[str], kept: list[str]) -> bool:
        """A wrong option may take its value along. The right subcommand may take the place of several words."""
        options = [word for word in self._refused_words() if _is_option(word)]
        if not options:
            return bool(kept) or not wanted
        words = _WORD.findall(self._failed.tried.lower())
        values = {value for option, value in pairwise(words) if option in options}
        return wanted - values <= set(kept)

    def _refused_words(self) -> set[str]:
        """The words of the failed call that the error holds against it."""
        named = self._command.words & self._names
        if named or self._failure.cause != Cause.WRONG_USAGE:
            return named
        in_message = {word.strip(".:") for word in _WORD.findall(self._failure.text.lower())}
        return self._command.words.intersection(in_message).difference(self._command.programs)

    def _avoids_what_was_refused(self, new: _Command) -> bool:
        cause = self._failure.cause
        if cause not in (*_REFUSALS, Cause.UNKNOWN):
            return False
        if cause == Cause.WRONG_USAGE and new.words <= self._command.words:  # To leave a guess out teaches nothing.
            return False
        refused = self._refused_words()
        if refused - new.words:
            return True
        is_vague = cause == Cause.WRONG_SHELL or (cause == Cause.WRONG_USAGE and not refused)
        return is_vague and self._is_rewritten(new)

    def _is_rewritten(self, new: _Command) -> bool:
        """Whether a program or an option has changed, and not just what it works on."""
        old = self._command
        return old.words - old.operands != new.words - new.operands

    def _adds_a_remedy(self, call: Turn, new: _Command) -> bool:
        """Whether what the call has gained acts on the cause, as `sudo` does, or is what the error asked for."""
        added = [word for word in _WORD.findall(call.tried.lower()) if word not in self._command.words]
        asked_for = self._names & (new.words - self._command.words)
        gained_cues = cues_in_code(" ".join(added).replace("/", " "), self._rules)
        return bool(asked_for) or _REMEDIES.get(self._failure.cause) in gained_cues

    def _is_step(self, call: Turn) -> bool:
        """Whether a call that does something else than the failed one acts on the cause."""
        cause = self._failure.cause
        if call.tool.lower() in EDITORS:
            edited = file_name(call.tried)
            is_the_script = cause in _FAULTS_OF_A_SCRIPT and edited == script_of(self._failed.tried)
            return is_the_script or (cause != Cause.BUSY and edited in self._failure.text)
        if call.tool.lower() not in SHELLS or _only_looks_around(call, self._rules) or _HELP.search(call.tried):
            return False
        command = call.tried[:READ_COMMAND_CHARS].lower()
        stems = [name.partition(".")[0] for name in self._names]  # The module `yaml.parser` is in `pyyaml`.
        names_the_cause = any(len(stem) >= _MIN_NAME_CHARS and stem in command for stem in stems)
        is_remedy = _REMEDIES.get(cause) in cues_in_code(command, self._rules)
        if cause in (Cause.MISSING_MODULE, Cause.MISSING_PROGRAM):
            # A package need not be named as its module is, so the first installation counts too.
            return is_remedy and (names_the_cause or ("install" in command and not self._steps))
        if cause == Cause.UNREACHABLE:  # It may have come back by itself, unless the step is about the same thing.
            return is_remedy and self._shares_a_subject(command)
        return is_remedy or (names_the_cause and cause != Cause.BUSY)

    def _shares_a_subject(self, command: str) -> bool:
        failed = f"{self._failed.tried} {self._failure.text}".lower()
        step = _read_command(command)
        return any(len(word) >= _MIN_NAME_CHARS and word in failed for word in [*step.programs, *step.operands])


def _read_command(call: str) -> _Command:
    text = _SCENERY.sub(" ", call[:READ_COMMAND_CHARS].lower())
    commands = [found for part in _SEPARATOR.split(text) if (found := _WORD.findall(part))]
    operands = {word for _, *rest in commands for word in rest if not _is_option(word)}
    words = set(_WORD.findall(call[:READ_COMMAND_CHARS].lower()))
    if "''" in call:  # An empty argument counts, as in the `sed -i ''` of macOS.
        words.add("''")
    return _Command(words, [command[0] for command in commands], operands)


def _is_option(word: str) -> bool:
    is_windows_switch = word.startswith("/") and len(word) < _MIN_NAME_CHARS
    return word.startswith("-") or is_windows_switch


def _is_same_thing(old: str, new: str) -> bool:
    """A name may gain a folder, an ending or a pattern."""
    return old == new or (len(old) >= _MIN_NAME_CHARS and old in new)


def _only_looks_around(call: Turn, rules: Rules) -> bool:
    """Whether every command of a chain only shows something. What its output is piped through does not matter."""
    command = call.tried[:READ_COMMAND_CHARS]
    if ">" in _SCENERY.sub("", command):
        return False
    return all(only_looks(part, rules) for part in re.split(r"&&|;", command) if part.strip())


def _quoted(step: Turn) -> str:
    call = step.tried
    if step.tool.lower() not in SHELLS:
        call = f"{step.tool} {step.tried}"
    return f"`{redact_line(call, _MAX_STEP_CHARS)}`"
