"""The faults that `tidy` counts, and the two steps that its audits share: comparing texts and dropping lines."""

from enum import StrEnum

from automemory.text.plain import one_line


class Fault(StrEnum):
    """What can be wrong in a memory file. The values are shown to the user."""

    DUPLICATE = "duplicates"
    RECAPTURED = "recaptured memory"
    WRAPPER = "host wrappers"
    JUNK = "Auto Memory junk"
    NO_EVIDENCE = "entries that become suggestions"
    SECRET = "secrets"
    MESSAGE = "messages that move out of the daily log"
    PAST_CAP = "characters past the host's cap"


def normalized(text: str) -> str:
    """The form in which two texts count as the same: without line breaks, letter case or a closing full stop."""
    return one_line(text).casefold().rstrip(".。!！")


def drop_lines(lines: list[str], start: int, end: int) -> None:
    """Empty these lines, so that the others keep their numbers. Of two blank lines around them, one goes too."""
    blank_before = start > 0 and lines[start - 1].isspace()
    if blank_before and (end == len(lines) or not lines[end].strip()):
        start -= 1
    lines[start:end] = [""] * (end - start)
