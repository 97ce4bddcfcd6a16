"""Keeps the latest failed calls of a conversation in mind, until a later call fixes them."""

from typing import NamedTuple

from automemory.capture.failures.fixes import changed_something, fix_for
from automemory.capture.judge.rules import Rules
from automemory.records import Finding, Turn

_MAX_UNFIXED = 5


class UnfixedFailure(NamedTuple):
    """A failure that a later call may still fix."""

    call: Turn
    finding: Finding
    steps: list[Turn]  # the calls that have changed something since


class UnfixedFailures:
    """The failures of one conversation that wait for a fix."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._failures: list[UnfixedFailure] = []

    def add(self, failure: UnfixedFailure) -> None:
        """Wait for a fix of this failure. If there are too many, the oldest is given up."""
        self._failures.append(failure)
        del self._failures[:-_MAX_UNFIXED]

    def fixed_by(self, success: Turn) -> list[Finding]:
        """The fixes that a successful call completes. If there is none, the call may be a step towards one."""
        fixes = []
        still_unfixed = []
        for failure in self._failures:
            fix = fix_for(failure.call, success, failure.steps, self._rules)
            was_retried = success.tried and success.tried == failure.call.tried
            if fix:
                fixes.append(failure.finding._replace(key=success.key, time=success.time, fix=fix, amends=True))
            elif not was_retried:
                still_unfixed.append(failure)
        self._failures = still_unfixed
        if still_unfixed and not fixes and changed_something(success, self._rules):
            for failure in still_unfixed:
                failure.steps.append(success)
        return fixes
