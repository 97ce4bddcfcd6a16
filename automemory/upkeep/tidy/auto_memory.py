"""Recognises the junk that Auto Memory wrote into entries and logs."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import date

from automemory.capture.judge.classifier import Classifier
from automemory.capture.judge.rules import NOTHING, Rules
from automemory.capture.judge.statements import Statement
from automemory.capture.judge.verdicts import judge
from automemory.home import files
from automemory.markdown import logs
from automemory.markdown.entries import Entry, bare_lines
from automemory.records import Role, Status, Turn
from automemory.text.dates import now
from automemory.text.wrappers import is_command, is_machine_prompt
from automemory.upkeep.tidy.faults import Fault, drop_lines, normalized

_SPEAKER_LABELS = ("**👤**", "**🤖**")
_OPENING_TAG_CHARS = 40  # The tag of a recalled block, such as <relevant-memories>, stands within these.
# With one of these cues, a message that mentions a failure does not report one.
_CUES_AGAINST_FAILURE = {"question", "supposed", "no_failure", "request"}
# A block of Auto Memory's log that has no message left.
_EMPTY_BLOCK = re.compile(
    r"(?:^\r?\n)*"  # the blank lines before it
    r"(?:^---\s*\n)?"  # its rule
    r"^## Session 自动提取[^\n]*\n\s*"  # its heading
    r"(?:📝[^\n]*\n\s*)?"  # its keywords
    r"(?=^---|^## |\Z)",  # the next block, or the end of the file
    re.MULTILINE,
)


def is_worth_keeping(rules: Rules, message: str) -> bool:
    """Whether capture would keep a message. In doubt it stays: a rule or the classifier is enough."""
    turn = Turn(key="", session="", time=now(), role=Role.USER.value, text=message)
    # The reply that the message answered is lost, so one is assumed.
    reply = turn._replace(role=Role.ASSISTANT.value, text="Done.")
    statement = Statement(turn, reply, rules)
    cues = statement.all_cues
    if "failure" in cues and cues.isdisjoint(_CUES_AGAINST_FAILURE):
        return True
    for classifier in (None, Classifier()):
        if any(verdict.kind != NOTHING for verdict in judge(statement, classifier)):
            return True
    return False


def entry_fault(entry: Entry, content: str, keeps: Callable[[str], bool]) -> Fault | None:
    """Why an entry of Auto Memory's should go, if it should. `content` is its text without the host's wrappers."""
    has_been_worked_on = entry.status not in (None, Status.PENDING) or len(entry.sections) > 1
    if has_been_worked_on:
        return None
    if not content:
        is_recalled_block = "memor" in entry.text[:_OPENING_TAG_CHARS]
        return Fault.RECAPTURED if is_recalled_block else Fault.WRAPPER
    if is_machine_prompt(content) or not keeps(content):
        return Fault.JUNK
    return None


def tidy_log(text: str, day: date, faults: Counter[Fault]) -> str:
    """Clean Auto Memory's lines in a log. It logged the same messages again on every run, wrappers and all."""
    if not any(label in text for label in _SPEAKER_LABELS):
        return text
    lines = files.split_lines(text)
    seen: set[tuple[str, str]] = set()
    for message in logs.parse_log(bare_lines(text), day):
        is_ours = message.session is not None
        if is_ours:
            continue
        number = message.number
        identity = (message.role, normalized(message.text))
        if _says_nothing(message.text):
            faults[Fault.JUNK] += 1
            drop_lines(lines, number, number + 1)
        elif identity in seen:
            faults[Fault.DUPLICATE] += 1
            drop_lines(lines, number, number + 1)
        else:
            lines[number] = _unwrapped_line(lines[number], message.text, faults)
        seen.add(identity)
    return _without_empty_blocks("".join(lines), line_end=files.in_style_of(text, "\n"))


def _says_nothing(message: str) -> bool:
    return not message.strip(". ") or is_machine_prompt(message) or is_command(message)


def _unwrapped_line(line: str, message: str, faults: Counter[Fault]) -> str:
    """The line with only `message` after its speaker, which is what the log's parser found inside the wrappers."""
    speaker, _, logged = line.partition(": ")
    starts_with_message = message in logged[: len(message) + 1]
    if starts_with_message:
        return line
    fault = Fault.RECAPTURED if "memories>" in line else Fault.WRAPPER
    faults[fault] += 1
    return files.in_style_of(line, f"{speaker}: {message}\n")


def _without_empty_blocks(text: str, line_end: str) -> str:
    def replacement(block: re.Match[str]) -> str:
        is_last = block.end() == len(text)
        return "" if is_last else line_end

    return _EMPTY_BLOCK.sub(replacement, text)
