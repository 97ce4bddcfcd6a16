"""Finds where the entries of a LEARNINGS or ERRORS file start and end.

A CommonMark parser cannot do this: real files hold fences that never close, which must not swallow later entries.
"""

import re
from bisect import bisect_right
from typing import NamedTuple

from automemory.text.dates import DATE

OUR_ID = r"[A-Z]+-\d{8}-[0-9a-f]{8}"
FIELD = re.compile(
    r"\s{0,8}(?P<bullet>[-*+] +)?(?P<bold>\*\*)?(?P<name>[^\W\d][\w /-]{0,24}?)(?:\*\*)? ?[:：](?:\*\*)?[ \t]*"
)
_HEADING = re.compile(r" {0,3}(#{1,4})[ \t\u3000]+(.*)")
_DASH = r"[\s:：|—–-]*"
_WITH_ID = re.compile(
    rf"(?i)[^\w\[【]{{0,4}}[\[【]?((?:[a-z]{{2,10}}-){{1,2}}\d(?:[a-z0-9]|-(?=[a-z0-9])){{2,40}})[\]】]?{_DASH}(.*)"
)
_WITH_DATE = re.compile(rf"\W{{0,6}}({DATE}(?:[T ]\d\d?[:：]\d\d[:.\d]*Z?)?)[\]】)*]{{0,3}}{_DASH}(.*)")
_NUMBERED = re.compile(
    r"(?i)\W{0,4}(?:错误|问题|教训|经验|error|issue|lesson|learning|problem) ?#?\d+ ?[:：.、]\s*(.*)"
)
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})([^`]*)$")
_RULE = re.compile(r"-{3,}\s*$")


class Head(NamedTuple):
    """The first line of an entry."""

    level: int  # of the heading; 9 for a dated bullet
    title: str
    label: str = ""  # the id as written
    date: str = ""

    @property
    def is_ours(self) -> bool:
        return re.fullmatch(OUR_ID, self.label) is not None

    @property
    def is_auto_memory(self) -> bool:
        return re.fullmatch(r"[A-Z-]+\d{12}", self.label) is not None


class Span(NamedTuple):
    head: Head
    start: int
    end: int
    group: str  # the date heading that it stands under


def outline(lines: list[str]) -> tuple[list[Span], set[int]]:
    """The entries, and the lines that are inside a fence or a comment. `lines` have no line ends."""
    hidden = _hidden(lines)
    spans: list[Span] = []
    head: Head | None = None
    start, after_rule = 0, False
    group, open_group, group_level = "", "", 0
    for number, line in enumerate(lines):
        if number in hidden or not line.strip():
            continue
        heading = _HEADING.match(line)
        level = len(heading[1]) if heading else 9
        if level <= group_level:
            group, group_level = "", 0
        found = _head(lines, number, level, heading[2] if heading else None, bool(group))
        if head and _ends(head, found, level, line, after_rule):
            spans.append(Span(head, start, _end(lines, start, number, hidden), open_group))
            head = None
        if head is None and found:
            if heading and found.date and not found.title and _has_children(lines, number, level):
                group, group_level = line, level
            else:
                head, start, open_group = found, number, group
        after_rule = _RULE.match(line) is not None
    if head:
        spans.append(Span(head, start, _end(lines, start, len(lines), hidden), open_group))
    return spans, hidden


def _head(lines: list[str], number: int, level: int, heading: str | None, in_group: bool) -> Head | None:
    if heading is None:
        dated = _WITH_DATE.match(lines[number][2:]) if lines[number].startswith(("- ", "* ")) else None
        return Head(level, dated[2], date=dated[1]) if dated and dated[2] else None
    if level == 1:
        return None
    labelled = _WITH_ID.match(heading)
    if labelled and (re.search(r"\d{8}", labelled[1]) or heading.startswith("[") or labelled[1][:3] in ("ERR", "LRN")):
        return None if "XXX" in labelled[1] else Head(level, labelled[2], label=labelled[1])
    if dated := _WITH_DATE.match(heading):
        return Head(level, dated[2], date=dated[1])
    if numbered := _NUMBERED.match(heading):
        return Head(level, numbered[1])
    field = FIELD.match(_next_text(lines, number))
    stated = field and field["name"].lower() in ("priority", "status", "logged", "状态", "优先级")
    return Head(level, heading) if in_group or (stated and "|" not in _next_text(lines, number)) else None


def _ends(head: Head, found: Head | None, level: int, line: str, after_rule: bool) -> bool:
    if found and (found.label or after_rule):
        return True
    if head.level == 9:
        return not line.startswith((" ", "\t"))
    if head.is_auto_memory:  # its body is a raw message, which may hold headings of its own
        return after_rule and level <= head.level
    return level <= head.level or (head.is_ours and after_rule)


def _end(lines: list[str], start: int, end: int, hidden: set[int]) -> int:
    """Where the entry's own text stops: a footer after its closing rule is not part of it."""
    for number in range(end - 1, start, -1):
        if number in hidden:
            continue
        if _RULE.match(lines[number]):
            return number + 1
        if lines[number].startswith(("#", "**", "- ")):
            break
    while not lines[end - 1].strip():
        end -= 1
    return end


def _next_text(lines: list[str], number: int) -> str:
    return next((line for line in lines[number + 1 : number + 6] if line.strip()), "")


def _has_children(lines: list[str], number: int, level: int) -> bool:
    following = _HEADING.match(_next_text(lines, number))
    return following is not None and len(following[1]) > level


def _hidden(lines: list[str]) -> set[int]:
    closers: dict[str, list[int]] = {"`": [], "~": [], "<": []}
    ours, separated = [], []  # headings that prove a fence above them was left open
    previous = ""
    for number, line in enumerate(lines):
        if (fence := _FENCE.match(line)) and not fence[2].strip():
            closers[fence[1][0]].append(number)
        if "-->" in line:
            closers["<"].append(number)
        if line.startswith("## ["):
            if re.match(rf"## \[{OUR_ID}\]", line):
                ours.append(number)
            if _RULE.match(previous):
                separated.append(number)
        previous = line if line.strip() else previous

    def first_after(numbers: list[int], number: int) -> int:
        position = bisect_right(numbers, number)
        return numbers[position] if position < len(numbers) else len(lines)

    hidden: set[int] = set()
    in_entry = False
    for number, line in enumerate(lines):
        if number in hidden:
            continue
        if (heading := _HEADING.match(line)) and len(heading[1]) <= 2:
            after_raw_message = in_entry and not _RULE.match(lines[number - 2])
            in_entry = bool(_WITH_ID.match(heading[2])) or after_raw_message
        fence = _FENCE.match(line)
        if fence or (line.lstrip().startswith("<!--") and "-->" not in line):
            end = first_after(closers[fence[1][0] if fence else "<"], number)
            for _ in range(100):  # a longer fence holds shorter ones
                if fence and end < len(lines) and fence[1] not in lines[end]:
                    end = first_after(closers[fence[1][0]], end)
            if end < min(first_after(ours, number), first_after(separated, number) if in_entry else len(lines)):
                hidden.update(range(number, end + 1))
    return hidden
