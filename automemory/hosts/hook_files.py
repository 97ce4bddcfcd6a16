"""Adds our hooks to Claude Code's and Codex's settings, and takes them out again."""

import json
import os
import re
import shlex
from functools import partial
from pathlib import Path
from typing import Any

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.hosts.plan import Action, back_up, backup_of
from automemory.remote.launch import command

EVENTS = {
    "claude-code": ("SessionStart", "UserPromptSubmit", "Stop", "PostToolUseFailure"),
    "codex": ("SessionStart", "UserPromptSubmit", "Stop"),
}
CODEX_TRUST = "Codex silently skips a hook until you trust it. Start `codex` and approve the three hooks (see /hooks)."
_FILES = {
    "claude-code": ("CLAUDE_CONFIG_DIR", "~/.claude", "settings.json"),
    "codex": ("CODEX_HOME", "~/.codex", "hooks.json"),
}
_OURS = re.compile(r" -m automemory .* hook (?:claude-code|codex)\b")
Settings = dict[str, Any]


def settings_path(host: str) -> Path:
    variable, default, name = _FILES[host]
    return Path(os.environ.get(variable) or default).expanduser().absolute() / name


def install_plan(home: str, host: str, agent: str) -> list[Action]:
    path = settings_path(host)
    present, line = our_hooks(host), shlex.join(command(home, "hook", host, "--agent", agent))
    if {event: known for event, (_, known) in present.items()} == dict.fromkeys(EVENTS[host], line):
        return []
    settings = _without_ours(read_settings(path))
    for event in EVENTS[host]:
        settings.setdefault("hooks", {}).setdefault(event, []).append(
            {"hooks": [{"type": "command", "command": line, "timeout": 10}]}
        )
    adding = Action(
        f"add hooks for {', '.join(EVENTS[host])} to {path}, each running: {line}", partial(_write, path, settings)
    )
    return [*([] if present else back_up(path)), adding]


def uninstall_plan(host: str) -> list[Action]:
    path = settings_path(host)
    if not our_hooks(host):
        return []
    settings, backup = _without_ours(read_settings(path)), backup_of(path)
    if backup.exists() and _pruned(read_settings(backup)) == _pruned(
        settings
    ):  # nothing else changed: back to the very bytes
        restore = partial(files.replace, path, backup.read_bytes())
        return [Action(f"restore {path} from {backup}", restore), Action(f"remove {backup}", backup.unlink)]
    if not settings and not backup.exists():
        return [Action(f"remove {path}, which holds only our hooks", path.unlink)]
    return [Action(f"remove our hooks from {path}", partial(_write, path, settings))]


def our_hooks(host: str) -> dict[str, tuple[str, str]]:
    """By event: the position of our hook, as Codex writes it in its trust keys, and its command."""
    return {
        event: (f"{group_number}:{number}", hook["command"])
        for event, groups in read_settings(settings_path(host)).get("hooks", {}).items()
        for group_number, group in enumerate(groups)
        for number, hook in enumerate(group["hooks"])
        if _is_ours(hook)
    }


def read_settings(path: Path) -> Settings:
    try:
        settings: Settings = json.loads(files.read_text(path).removeprefix("\ufeff").strip() or "{}")
        _without_ours(settings)
    except (ValueError, RecursionError) as error:
        raise AutomemoryError(f"{path}: not valid JSON, so it was left untouched: {error}") from None
    except (AttributeError, KeyError, TypeError):
        raise AutomemoryError(
            f'{path}: "hooks" is not in the shape that the host expects. It was left untouched.'
        ) from None
    return settings


def _is_ours(hook: Settings) -> bool:
    return bool(_OURS.search(hook.get("command", "")))


def _without_ours(settings: Settings) -> Settings:
    """A group, an event or the table that held nothing else goes too."""
    events = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = [{**group, "hooks": [hook for hook in group["hooks"] if not _is_ours(hook)]} for group in groups]
        kept = [new for new, old in zip(kept, groups, strict=True) if new["hooks"] or not old["hooks"]]
        if kept or not groups:
            events[event] = kept
    return (
        {**settings, "hooks": events}
        if events
        else {name: value for name, value in settings.items() if name != "hooks"}
    )


def _pruned(settings: Settings) -> Settings:
    return {**settings, "hooks": {event: groups for event, groups in settings.get("hooks", {}).items() if groups}}


def _write(path: Path, settings: Settings) -> None:
    files.rewrite(path, lambda old: files.in_style_of(old, json.dumps(settings, indent=2, ensure_ascii=False) + "\n"))
