"""Keeps the latest failed calls of a conversation in mind, until a later call fixes them."""

from typing import NamedTuple

from automemory.capture.failures.fixes import FixFinder
from automemory.records import Finding, Turn

_MAX_UNFIXED = 5
_MAX_CALLS_TO_A_FIX = 10  # After that many successes, the agent has gone on to something else.


class _Unfixed(NamedTuple):
    finding: Finding
    fix_finder: FixFinder
    last_chance: int  # the number of the last success that may fix it


class UnfixedFailures:
    """The failures of one conversation that wait for a fix."""

    def __init__(self) -> None:
        self._failures: list[_Unfixed] = []
        self._successes = 0

    def add(self, finding: Finding, fix_finder: FixFinder) -> None:
        """Wait for a fix. If the failure has happened before, whatever was tried since then was no fix."""
        others = [failure for failure in self._failures if failure.finding.text != finding.text]
        newest = _Unfixed(finding, fix_finder, self._successes + _MAX_CALLS_TO_A_FIX)
        self._failures = [*others, newest][-_MAX_UNFIXED:]

    def fixed_by(self, success: Turn) -> list[Finding]:
        """The fixes that a successful call completes."""
        self._successes += 1
        fixes = []
        still_unfixed = []
        for failure in self._failures:
            if fix := failure.fix_finder.fix_in(success):
                fixes.append(failure.finding._replace(key=success.key, time=success.time, fix=fix, amends=True))
            elif self._successes < failure.last_chance and not failure.fix_finder.is_retried_by(success):
                still_unfixed.append(failure)
        self._failures = still_unfixed
        return fixes
