"""Finds the markers that git leaves in a file after a merge that it could not finish."""

import re

from automemory.markdown.hidden import hidden_lines

CONFLICT_START = "<<<<<<<"
_MARKER = re.compile(r"(?P<start><{7})(?: .*)?|\|{7}(?: .*)?|(?P<middle>={7})\s*|(?P<end>>{7})(?: .*)?")


def conflict_markers(lines: list[str]) -> list[int]:
    """The numbers, from 0, of the markers of each whole conflict. One that a fence quotes is only text."""
    hidden = hidden_lines(lines)
    found: list[int] = []
    open_conflict: list[int] = []
    has_middle = False
    for number, line in enumerate(lines):
        marker = _MARKER.fullmatch(line)
        if not marker or number in hidden:
            continue
        if marker["start"]:
            open_conflict = [number]
            has_middle = False
        elif open_conflict:
            open_conflict.append(number)
            has_middle = has_middle or bool(marker["middle"])
            if marker["end"]:
                found += open_conflict if has_middle else []
                open_conflict = []
    return found
