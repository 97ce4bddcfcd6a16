"""The patterns of single lines in a file of entries, in our dialect and in those of other writers."""

import re

from automemory.text.dates import DATE

OUR_ID = r"[A-Z]+-\d{8}-[0-9a-f]{8}"

# The label of a field, up to its value: `**Status**: `, `- Keys: ` or `状态：`.
FIELD = re.compile(
    r"\s{0,8}(?P<bullet>[-*+] +)?"
    r"(?P<bold>\*\*)?(?P<name>[^\W\d][\w /-]{0,24}?)"
    r"(?:\*\*)? ?[:：](?:\*\*)?[ \t]*"  # the bold may end on either side of the colon
)
HEADING = re.compile(r" {0,3}(?P<hashes>#{1,4})[ \t\u3000]+(?P<text>.*)")
FENCE = re.compile(r" {0,3}(?P<marker>`{3,}|~{3,})(?P<language>[^`]*)$")
RULE = re.compile(r"-{3,}\s*$")

_TITLE_AFTER_SEPARATOR = r"[\s:：|—–-]*(?P<title>.*)"

# `[ERR-20260402-001] The title`, with or without the brackets.
TITLE_WITH_ID = re.compile(
    r"(?i)[^\w\[【]{0,4}[\[【]?"  # an emoji or other decoration may come first
    r"(?P<id>(?:[a-z]{2,10}-){1,2}\d(?:[a-z0-9]|-(?=[a-z0-9])){2,40})"
    r"[\]】]?" + _TITLE_AFTER_SEPARATOR
)
# `2026-04-02 15:30: The title`, with or without the time.
TITLE_WITH_DATE = re.compile(
    r"\W{0,6}"
    rf"(?P<date>{DATE}(?:[T ]\d\d?[:：]\d\d[:.\d]*Z?)?)"
    r"[\]】)*]{0,3}" + _TITLE_AFTER_SEPARATOR
)
# `Lesson #3: The title`.
TITLE_WITH_NUMBER = re.compile(
    r"(?i)\W{0,4}(?:错误|问题|教训|经验|error|issue|lesson|learning|problem)"
    r" ?#?\d+ ?[:：.、]\s*(?P<title>.*)"
)
