"""What can be wrong with the hooks in a host's settings file."""

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from automemory.hosts.command_hooks.hook_file import HookFile
from automemory.hosts.failed_check import failed_check
from automemory.records import Check


def hook_file_checks(file: HookFile, root: Path) -> Iterator[Check]:
    """Yield each fault of a home's hooks. A host that has none of them is not in use, which is no fault."""
    hooks = file.hooks_of_home(root)
    if not hooks:
        return
    for event in file.events:
        if event not in hooks:
            yield failed_check(file.host, f"the {event} hook is missing from {file.path}")
    programs = [shlex.split(hook.command)[0] for hook in hooks.values()]
    if not all(map(shutil.which, programs)):
        yield failed_check(file.host, "the hooks' command no longer exists")
    if file.disables_all_hooks():
        yield failed_check(file.host, "disableAllHooks is on", fix=f"remove it from {file.path}")
