"""Finds out what the installed OpenClaw can do. It refuses any option or setting that it does not know."""

import re
from pathlib import Path
from typing import NamedTuple

from automemory.errors import AutomemoryError
from automemory.hosts.openclaw.program import run_openclaw

_VERSION = re.compile(r"(?P<year>20\d\d)\.(?P<month>\d+)\.")
_LAST_WITHOUT_ABILITIES = (2026, 3)
_SHOWN_OUTPUT_CHARS = 80


class CronAbilities(NamedTuple):
    """What a release's cron jobs can do."""

    runs_programs: bool  # without a turn of the model
    takes_declaration_key: bool


class Release:
    """The installed program. Each question starts it once, which takes seconds."""

    def __init__(self, root: Path) -> None:
        """Raise AutomemoryError unless the program is there and names its version."""
        self._root = root
        output = run_openclaw(root, "--version")
        version = _VERSION.search(output)
        if not version:
            raise AutomemoryError(f"cannot tell OpenClaw's version from {output[:_SHOWN_OUTPUT_CHARS]!r}.")
        self.month = (int(version["year"]), int(version["month"]))

    def cron(self) -> CronAbilities:
        """What `cron add` takes."""
        return CronAbilities(*self._mentions(("cron", "add", "--help"), "--command-argv", "--declaration-key"))

    def has_conversation_permission(self) -> bool:
        """Whether a plugin needs `hooks.allowConversationAccess`. Where it does not, that key is an error."""
        (is_known,) = self._mentions(("config", "schema"), "allowConversationAccess")
        return is_known

    def _mentions(self, arguments: tuple[str, ...], *names: str) -> list[bool]:
        """Whether a command's output holds each name. A program that does not answer is taken for a current one."""
        if self.month <= _LAST_WITHOUT_ABILITIES:
            return [False for _ in names]
        try:
            output = run_openclaw(self._root, *arguments)
        except AutomemoryError:
            output = ""
        return [name in output or not output.strip() for name in names]
