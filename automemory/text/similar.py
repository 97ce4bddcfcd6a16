"""Decides when two texts say the same thing."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz, process

from automemory.records import Kind
from automemory.text.lists import words
from automemory.text.terms import as_phrase, negated, runs, spaced_words, units

# What differs between two occurrences of one failure. An HTTP status is kept: a 401 and a 503 are different failures.
_INCIDENTAL = re.compile(
    r"(?<![\w:/.~-])(?:[a-z]:\\|~?/|\.{1,2}/|[\w.-]{1,60}/)[\w./\\@+-]+"  # a path
    r"|\b[\w-]{1,80}\.(?:[a-z]{2,4})(?=['\"]|:\d)"  # a file name, in quotes or before a line number
    r"|\b(?=[a-f-]{0,36}\d)[0-9a-f-]{7,}\b"  # a hash or a UUID
    r"|(?P<status>(?:^|http |status |returned |answered |error:? |code )[45]\d\d\b)"
    r"|\d+",
    re.ASCII,
)
_COMPARED_CHARS = 2000
_COMPARED_FAILURE_CHARS = 600

# The similarities are rapidfuzz's, from 0 to 100.
_MIN_CANDIDATE_SIMILARITY = 55
_MAX_CANDIDATES = 8
_MIN_TYPO_SIMILARITY = 85
_MIN_TYPO_CHARS = 6  # In a shorter word, one other letter makes another word.
_UNITS_PER_ADDED_UNIT = 6

_OUTPUT_END_CHARS = 2000  # how much is read at each end of a tool's output
_MIN_SUMMARY_CHARS = 11  # A shorter summary is found in any output.
_MIN_OUTPUT_SHARE_OF_SUMMARY = 0.8  # A partial match works both ways, so a tiny output would be found in the summary.
_MIN_FAILURE_SIMILARITY = 96


def signature(kind: str, text: str) -> str:
    """The text as it is compared. A failure is the same with other numbers or paths."""
    if kind == Kind.ERROR:
        text = _INCIDENTAL.sub(lambda match: match["status"] or " ", text[:_COMPARED_FAILURE_CHARS].lower())
    return " ".join(runs(text[:_COMPARED_CHARS]))


def repeats(wanted: str, signatures: Sequence[str]) -> Iterator[int]:
    """The positions of the signatures that say the same as `wanted`, closest first."""
    candidates = process.extract(
        wanted, signatures, scorer=fuzz.ratio, score_cutoff=_MIN_CANDIDATE_SIMILARITY, limit=_MAX_CANDIDATES
    )
    for candidate, _, position in candidates:
        if candidate == wanted or _same_content(wanted, candidate):
            yield position


def tells_of(output: str, *summaries: str) -> bool:
    """Whether a tool's output holds the failure that one of these sums up."""
    start = output[:_OUTPUT_END_CHARS]
    end = output[_OUTPUT_END_CHARS:][-_OUTPUT_END_CHARS:]
    lines = f"{start}\n{end}".split("\n")
    shown = " ".join(signature(Kind.ERROR, line) for line in lines)
    return any(_holds_failure(shown, signature(Kind.ERROR, summary)) for summary in summaries)


def content(text: str) -> set[str]:
    """The units of a statement, without the words that only frame it."""
    statement = spaced_words(text)
    for framing in sorted(words("framing"), key=len, reverse=True):
        statement = statement.replace(as_phrase(framing), " ")
    found = set(units(statement))
    # A letter at the end is a name, as in "plan A", even if it is a stop word elsewhere.
    last_word = statement.rstrip().rpartition(" ")[2]
    if len(last_word) == 1 and last_word.isascii():
        found.add(last_word)
    return found


def _holds_failure(output: str, summary: str) -> bool:
    if len(summary) < _MIN_SUMMARY_CHARS or len(output) < len(summary) * _MIN_OUTPUT_SHARE_OF_SUMMARY:
        return False
    return fuzz.partial_ratio(summary, output) >= _MIN_FAILURE_SIMILARITY


def _same_content(first: str, second: str) -> bool:
    """Whether only filler, spelling or a small addition differs. Another name, number or "not" is news."""
    if negated(first) != negated(second):
        return False
    left, right = content(first), content(second)
    if not left or not right:
        return False
    only_left, only_right = _unmatched(left, right), _unmatched(right, left)
    if only_left and only_right:  # Something was replaced, and not just added.
        return False
    added = only_left | only_right
    if any(unit[0].isdigit() for unit in added):
        return False
    if len(added) > len(left | right) // _UNITS_PER_ADDED_UNIT:
        return False
    # With the same words in another order, "pnpm, not npm" becomes its opposite.
    shared = left & right
    return _in_order_of_use(shared, first) == _in_order_of_use(shared, second)


def _in_order_of_use(wanted: set[str], text: str) -> list[str]:
    return [unit for unit in dict.fromkeys(units(text)) if unit in wanted]


def _unmatched(these: set[str], those: set[str]) -> set[str]:
    return {unit for unit in these - those if not _is_typo_of_any(unit, those)}


def _is_typo_of_any(unit: str, others: set[str]) -> bool:
    if len(unit) < _MIN_TYPO_CHARS or not unit.isalpha():
        return False
    return process.extractOne(unit, others, scorer=fuzz.ratio, score_cutoff=_MIN_TYPO_SIMILARITY) is not None
