"""Whether the user has trusted our hooks, which Codex records in its `config.toml`."""

import re
from collections.abc import Iterator
from pathlib import Path

from automemory.config import read_toml
from automemory.hosts.codex import NAME, TRUST_ADVICE
from automemory.hosts.command_hooks.hook_file import HookFile, InstalledHook
from automemory.hosts.failed_check import failed_check
from automemory.records import Check
from automemory.state.activity import last_fired

_BETWEEN_WORDS = re.compile(r"(?<=.)(?=[A-Z])")  # of a name such as SessionStart


def trust_checks(file: HookFile, root: Path) -> Iterator[Check]:
    """Yield a fault if this home's hooks are installed and Codex would skip them."""
    hooks = file.hooks_of_home(root)
    if hooks and not _are_trusted(hooks, file.path, root):
        yield failed_check(NAME, "the hooks are not trusted yet", fix=TRUST_ADVICE)


def _are_trusted(hooks: dict[str, InstalledHook], hooks_path: Path, root: Path) -> bool:
    config_path = hooks_path.with_name("config.toml")
    trusted_keys = read_toml(config_path).get("hooks", {}).get("state", {})
    for event, hook in hooks.items():
        ending = _end_of_trust_key(event, hook)
        if not any(key.endswith(ending) for key in trusted_keys):
            return False
    # Trust is by a hash of the hook, so trust given before the hooks last changed does not count.
    trusted_since_change = config_path.stat().st_mtime >= hooks_path.stat().st_mtime
    return trusted_since_change or bool(last_fired(str(root), NAME))


def _end_of_trust_key(event: str, hook: InstalledHook) -> str:
    """A key is the path of the hooks' file, and then something like `:session_start:0:0`."""
    event_in_snake_case = _BETWEEN_WORDS.sub("_", event).lower()
    return f":{event_in_snake_case}:{hook.group_number}:{hook.number}"
