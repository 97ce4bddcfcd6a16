"""Decides when two texts say the same thing."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from rapidfuzz import fuzz

from automemory.records import Kind
from automemory.text.gist import gist
from automemory.text.incidentals import without_incidentals
from automemory.text.terms import runs

_CACHED_SIGNATURES = 256  # A finding is compared with the entries and the suggestions of each kind.
_COMPARED_FAILURE_CHARS = 600

_OUTPUT_END_CHARS = 2000  # how much is read at each end of a tool's output
_MIN_SUMMARY_CHARS = 11  # A shorter summary is found in any output.
_MIN_OUTPUT_SHARE_OF_SUMMARY = 0.8  # A partial match works both ways, so a tiny output would be found in the summary.
_MIN_FAILURE_SIMILARITY = 96  # out of 100


@lru_cache(maxsize=_CACHED_SIGNATURES)
def signature(kind: str, text: str) -> str:
    """The text as it is compared. A failure is the same with other ids, times, numbers or paths."""
    if kind == Kind.ERROR:
        return " ".join(runs(without_incidentals(text[:_COMPARED_FAILURE_CHARS])))
    return gist(text)


def repeats(wanted: str, signatures: Sequence[str]) -> Iterator[int]:
    """The positions of the signatures that say the same as `wanted`. One other word may make it the opposite."""
    return (position for position, candidate in enumerate(signatures) if candidate == wanted)


def tells_of(output: str, *summaries: str) -> bool:
    """Whether a tool's output holds the failure that one of these sums up."""
    start = output[:_OUTPUT_END_CHARS]
    end = output[_OUTPUT_END_CHARS:][-_OUTPUT_END_CHARS:]
    lines = f"{start}\n{end}".split("\n")
    shown = " ".join(signature(Kind.ERROR, line) for line in lines)
    return any(_holds_failure(shown, signature(Kind.ERROR, summary)) for summary in summaries)


def _holds_failure(output: str, summary: str) -> bool:
    if len(summary) < _MIN_SUMMARY_CHARS or len(output) < len(summary) * _MIN_OUTPUT_SHARE_OF_SUMMARY:
        return False
    return fuzz.partial_ratio(summary, output) >= _MIN_FAILURE_SIMILARITY
