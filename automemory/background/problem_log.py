"""Logs what goes wrong in a server's background steps."""

import logging

from automemory.records import Step

_log = logging.getLogger("automemory")


class ProblemLog:
    """Logs a warning or a problem when it appears, and not again while it lasts."""

    def __init__(self) -> None:
        self._last_messages: dict[str, set[str]] = {}

    def report(self, name: str, step: Step) -> None:
        """Log what is new since this step last ran for `name`, which is an agent or a team."""
        subject = f"{name}, {step.name}"
        messages = {*step.warnings, *step.problems}
        for message in messages - self._last_messages.get(subject, set()):
            _log.warning("%s: %s", subject, message)
        self._last_messages[subject] = messages
