"""Fills in the `${VARIABLES}` of `openclaw.json`, from the places where OpenClaw looks for them."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from automemory.config import Table
from automemory.paths import openclaw_path

# Only names in upper case count, and a second dollar sign keeps one as it is.
_REFERENCE = r"(?P<escape>\$?)(?P<written>\$\{(?P<name>[A-Z_][A-Z0-9_]*)\})"
_HOSTS_OWN_PREFIX = "OPENCLAW_"


class Variables:
    """The variables that the host would have. No file is read until a variable is needed."""

    def __init__(self, state: Path, environ: Mapping[str, str], config: Table) -> None:
        """`state` is the host's state folder, and `config` what `openclaw.json` holds."""
        self.unset: list[str] = []  # the names that `expand` had to leave as they were written
        self._state = state
        self._environ = environ
        self._config = config

    def get(self, name: str) -> str:
        """The first value that is set and not empty, or else ""."""
        return next((value for value in self._values(name) if value and isinstance(value, str)), "")

    def expand(self, text: str) -> str:
        """The text with the value of each variable that has one."""
        if "${" not in text:
            return text
        return re.sub(_REFERENCE, self._replacement, text)

    def _replacement(self, reference: re.Match[str]) -> str:
        if reference["escape"]:
            return reference["written"]
        name = reference["name"]
        value = self.get(name)
        if not value and name not in self.unset:
            self.unset.append(name)
        return value or reference["written"]

    def _values(self, name: str) -> Iterator[object]:
        yield self._environ.get(name)
        yield _value_in(self._state / ".env", name)
        if self._state == Path(openclaw_path("~/.openclaw")):
            yield _value_in(Path(openclaw_path("~/.config/openclaw/gateway.env")), name)
        block = self._config.get("env")
        if isinstance(block, dict):
            yield block.get(name)
            if isinstance(block.get("vars"), dict):
                yield block["vars"].get(name)
        # The host reads its own current folder's file second. Ours may be any project's, which must not win.
        if not name.startswith(_HOSTS_OWN_PREFIX):
            yield _value_in(Path(".env"), name)


def _value_in(path: Path, name: str) -> str | None:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if name not in text:  # This spares a hook the import.
        return None
    from dotenv.parser import parse_stream

    values = {binding.key: binding.value for binding in parse_stream(io.StringIO(text))}
    return values.get(name)
