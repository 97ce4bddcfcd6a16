"""Adds our hooks to a host's settings file, and takes them out again.

The file has this shape, where each event has a list of groups and each group a list of hooks:

    {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "..."}]}]}}
"""

import json
import os
import re
import shlex
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.hosts.conversations import Json
from automemory.hosts.plan import Action, back_up, backup_of
from automemory.remote.launch import command

_TIMEOUT_SECONDS = 10
# Our command, whichever Python, home and host it names.
_OUR_COMMAND = re.compile(r" -m automemory .* hook \w")


class InstalledHook(NamedTuple):
    """A hook of ours, and its place in the list of its event."""

    command: str
    group_number: int
    number: int  # within its group


class HookFile:
    """The settings file of one host, and the events that need our hook."""

    def __init__(self, host: str, path: Path, events: tuple[str, ...]) -> None:
        self.host = host
        self.path = path
        self.events = events

    def install_plan(self, root: Path, agent: str) -> list[Action]:
        """Replace any hooks of ours with those for this home and agent."""
        installed = self.hooks_of_home(None)
        line = shlex.join(command(str(root), "hook", self.host, "--agent", agent))
        present_commands = {event: hook.command for event, hook in installed.items()}
        if present_commands == dict.fromkeys(self.events, line):
            return []

        settings = _without_our_hooks(_read_settings(self.path))
        groups_by_event = settings.setdefault("hooks", {})
        for event in self.events:
            hook = {"type": "command", "command": line, "timeout": _TIMEOUT_SECONDS}
            groups_by_event.setdefault(event, []).append({"hooks": [hook]})
        description = f"add hooks for {', '.join(self.events)} to {self.path}, each running: {line}"
        add_hooks = Action(description, partial(_write_settings, self.path, settings))
        if installed:  # a copy made at this point would hold our hooks
            return [add_hooks]
        return [*back_up(self.path), add_hooks]

    def uninstall_plan(self, root: Path) -> list[Action]:
        """Remove a home's hooks. If nothing else has changed since the backup, the file gets its very bytes back."""
        if not self.hooks_of_home(root):
            return []
        path = self.path
        backup = backup_of(path)
        settings = _without_our_hooks(_read_settings(path), root)
        if backup.exists() and _are_equivalent(_read_settings(backup), settings):
            restore = partial(files.replace, path, backup.read_bytes())
            return [Action(f"restore {path} from {backup}", restore), Action(f"remove {backup}", backup.unlink)]
        if not settings and not backup.exists():
            return [Action(f"remove {path}, which holds only our hooks", path.unlink)]
        return [Action(f"remove our hooks from {path}", partial(_write_settings, path, settings))]

    def hooks_of_home(self, root: Path | None) -> dict[str, InstalledHook]:
        """Our hooks for a home, by event. With None, those for any home."""
        found = {}
        for event, groups in _read_settings(self.path).get("hooks", {}).items():
            for group_number, group in enumerate(groups):
                for number, hook in enumerate(group["hooks"]):
                    if _is_ours(hook, root):
                        found[event] = InstalledHook(hook["command"], group_number, number)
        return found

    def disables_all_hooks(self) -> bool:
        """Whether the user has switched every hook off."""
        return bool(_read_settings(self.path).get("disableAllHooks"))


def settings_folder(variable: str, default: str) -> Path:
    """The folder of a host's settings, which an environment variable can move."""
    folder = os.environ.get(variable) or default
    return Path(folder).expanduser().absolute()


def _read_settings(path: Path) -> Json:
    try:
        text = files.read_text(path).removeprefix(files.BOM).strip()
        settings: Json = json.loads(text or "{}")
        _without_our_hooks(settings)  # visits every hook, so it fails on a file of any other shape
    except (ValueError, RecursionError) as error:
        raise AutomemoryError(f"{path}: not valid JSON, so it was left untouched: {error}") from None
    except (AttributeError, KeyError, TypeError):
        message = f'{path}: "hooks" is not in the shape that the host expects. It was left untouched.'
        raise AutomemoryError(message) from None
    return settings


def _write_settings(path: Path, settings: Json) -> None:
    text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
    files.rewrite(path, lambda old: files.in_style_of(old, text))


def _is_ours(hook: Json, root: Path | None) -> bool:
    """Whether a hook runs our command: for this home under any of its names, or with None for any home."""
    line = hook.get("command", "")
    if not _OUR_COMMAND.search(line):
        return False
    if root is None:
        return True
    try:
        homes = [value for option, value in pairwise(shlex.split(line)) if option == "--home"]
    except ValueError:  # a quotation mark was left open by hand
        return False
    return any(os.path.realpath(os.path.expanduser(home)) == os.path.realpath(root) for home in homes)


def _without_our_hooks(settings: Json, root: Path | None = None) -> Json:
    """An event that held nothing else goes too, and so does the table of hooks if no event is left."""
    groups_by_event = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = _groups_without_our_hooks(groups, root)
        if kept or not groups:
            groups_by_event[event] = kept
    remaining = {**settings, "hooks": groups_by_event}
    if not groups_by_event:
        del remaining["hooks"]
    return remaining


def _groups_without_our_hooks(groups: list[Json], root: Path | None) -> list[Json]:
    """A group that held nothing else goes too. One that the user left empty stays."""
    kept = []
    for group in groups:
        others = [hook for hook in group["hooks"] if not _is_ours(hook, root)]
        if others or not group["hooks"]:
            kept.append({**group, "hooks": others})
    return kept


def _are_equivalent(first: Json, second: Json) -> bool:
    return _without_empty_events(first) == _without_empty_events(second)


def _without_empty_events(settings: Json) -> Json:
    groups_by_event = {event: groups for event, groups in settings.get("hooks", {}).items() if groups}
    return {**settings, "hooks": groups_by_event}
