"""Finds the lines inside fences and comments, where nothing counts as a heading or a field.

Real files hold fences that never close. Such a fence hides nothing, so that it cannot swallow later entries.
"""

import re
from bisect import bisect_right

from automemory.markdown.syntax import FENCE, HEADING, OUR_ID, RULE, TITLE_WITH_ID

_OUR_HEADING = rf"## \[{OUR_ID}\]"
_ENTRY_LEVEL = 2
_MAX_INNER_FENCES = 100


def hidden_lines(lines: list[str]) -> set[int]:
    """The numbers, from 0, of the lines of each fence and of each comment that spans several lines."""
    landmarks = _Landmarks(lines)
    hidden: set[int] = set()
    in_entry = False
    for number, line in enumerate(lines):
        if number in hidden:
            continue
        heading = HEADING.match(line)
        if heading and len(heading["hashes"]) <= _ENTRY_LEVEL:
            # With no rule above it, the heading belongs to a raw message that the entry quotes.
            is_quoted = in_entry and not RULE.match(lines[number - 2])
            in_entry = is_quoted or TITLE_WITH_ID.match(heading["text"]) is not None
        if fence := FENCE.match(line):
            end = landmarks.end_of_fence(number, fence["marker"])
        elif line.lstrip().startswith("<!--") and "-->" not in line:
            end = landmarks.end_of_comment(number)
        else:
            continue
        if end < landmarks.next_certain_entry(number, in_entry):
            hidden.update(range(number, end + 1))
    return hidden


class _Landmarks:
    """The lines that can end a fence or a comment. A look-up that finds none gives the number of lines."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._fence_ends: dict[str, list[int]] = {"`": [], "~": []}
        self._comment_ends: list[int] = []
        self._our_headings: list[int] = []
        self._headings_after_rule: list[int] = []
        previous = ""
        for number, line in enumerate(lines):
            fence = FENCE.match(line)
            if fence and not fence["language"].strip():
                self._fence_ends[fence["marker"][0]].append(number)
            if "-->" in line:
                self._comment_ends.append(number)
            if line.startswith("## ["):
                if re.match(_OUR_HEADING, line):
                    self._our_headings.append(number)
                if RULE.match(previous):
                    self._headings_after_rule.append(number)
            if line.strip():
                previous = line

    def end_of_fence(self, start: int, marker: str) -> int:
        """The line that closes a fence. A longer fence holds shorter ones, whose ends are passed over."""
        candidates = self._fence_ends[marker[0]]
        end = self._first_after(candidates, start)
        for _ in range(_MAX_INNER_FENCES):
            if end == len(self._lines) or marker in self._lines[end]:
                break
            end = self._first_after(candidates, end)
        return end

    def end_of_comment(self, start: int) -> int:
        """The line that closes a comment."""
        return self._first_after(self._comment_ends, start)

    def next_certain_entry(self, start: int, in_entry: bool) -> int:
        """The next heading that proves that a fence above it was left open."""
        ours = self._first_after(self._our_headings, start)
        if not in_entry:
            return ours
        return min(ours, self._first_after(self._headings_after_rule, start))

    def _first_after(self, numbers: list[int], start: int) -> int:
        position = bisect_right(numbers, start)
        if position == len(numbers):
            return len(self._lines)
        return numbers[position]
