"""`doctor`'s checks of the hosts: whether the hooks are installed, allowed, and firing."""

import re
import shlex
import shutil
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from automemory.config import read_toml
from automemory.errors import AutomemoryError
from automemory.home.home import Home
from automemory.hosts import hook_files
from automemory.hosts.events import HOSTS
from automemory.hosts.openclaw import setup as openclaw_setup
from automemory.hosts.openclaw.setup import ENTRY
from automemory.records import Check
from automemory.state.activity import last_fired, trouble_log
from automemory.text.dates import iso

_RECENT_SECONDS = 86400


def host_checks(home: Home) -> Iterator[Check]:
    for host in HOSTS:
        try:
            faults = _openclaw_faults(home) if host == "openclaw" else _hook_file_faults(home, host)
        except AutomemoryError as error:
            faults = [(str(error), "mend that file")]
        yield from (Check(host, "fail", *fault) for fault in faults or ())
        if fired := last_fired(str(home.root), host):
            times = ", ".join(f"{name} {iso(datetime.fromtimestamp(when))}" for name, when in sorted(fired.items()))
            yield Check(host, "ok", f"hooks last fired: {times}")
        elif faults == []:
            yield Check(
                host,
                "warn",
                "the hooks are installed, and none has fired yet",
                "restart the host, and talk to the agent",
            )
        elif faults is None and host == "openclaw" and home.openclaw_config.exists:
            yield Check(
                host, "warn", "the plugin is not installed, so nothing is recalled", "automemory install openclaw"
            )
    log = Path(trouble_log(str(home.root)))
    if log.exists() and time.time() - log.stat().st_mtime < _RECENT_SECONDS:
        last = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        yield Check("hooks", "warn", f"the last trouble: {last}", f"see {log}")


def _openclaw_faults(home: Home) -> list[tuple[str, str]] | None:
    """Each fault with its fix; None if we are not installed."""
    value, again = home.openclaw_config.value, "automemory install openclaw"
    if not value(ENTRY):
        return None
    program, allowed = value(f"{ENTRY}.config.command"), value("plugins.allow")
    is_current = any(home.openclaw_config.database(agent).exists() for agent in home.agents()) or value(
        "agents.entries"
    )
    tests = [
        (value(f"{ENTRY}.enabled") is False, "the plugin is disabled", again),
        (
            is_current and not value(f"{ENTRY}.hooks.allowConversationAccess"),
            "hooks.allowConversationAccess is off, so both hooks are blocked",
            again,
        ),
        (
            value(f"{ENTRY}.hooks.allowPromptInjection") is False,
            "hooks.allowPromptInjection is off, so recall is blocked",
            f"openclaw config unset {ENTRY}.hooks.allowPromptInjection",
        ),
        (
            isinstance(allowed, list) and allowed and "automemory" not in allowed,
            "plugins.allow does not name automemory",
            again,
        ),
        (
            isinstance(program, list) and program and not shutil.which(program[0]),
            "the plugin's command no longer exists",
            again,
        ),
        (
            openclaw_setup.plugin_folder(home).exists() and not openclaw_setup.plugin_is_current(home),
            "the plugin is from another version",
            again,
        ),
    ]
    return [(detail, fix) for broken, detail, fix in tests if broken]


def _hook_file_faults(home: Home, host: str) -> list[tuple[str, str]] | None:
    path, again = hook_files.settings_path(host), f"automemory install {host}"
    hooks = {
        event: hook for event, hook in hook_files.our_hooks(host).items() if str(home.root) in shlex.split(hook[1])
    }
    if not hooks:
        return None
    faults = [
        (f"the {event} hook is missing from {path}", again) for event in hook_files.EVENTS[host] if event not in hooks
    ]
    if not all(shutil.which(shlex.split(line)[0]) for _, line in hooks.values()):
        faults.append(("the hooks' command no longer exists", again))
    if hook_files.read_settings(path).get("disableAllHooks"):
        faults.append(("disableAllHooks is on", f"remove it from {path}"))
    if host == "codex":
        trusted = read_toml(path.with_name("config.toml")).get("hooks", {}).get("state", {})
        keys = [
            f":{re.sub(r'(?<=.)(?=[A-Z])', '_', event).lower()}:{position}" for event, (position, _) in hooks.items()
        ]
        listed = all(any(known.endswith(key) for known in trusted) for key in keys)
        # Trust is by a hash of the hook, so trust given before the hooks last changed no longer counts.
        if not listed or (
            path.stat().st_mtime > path.with_name("config.toml").stat().st_mtime
            and not last_fired(str(home.root), host)
        ):
            faults.append(("the hooks are not trusted yet", hook_files.CODEX_TRUST))
    return faults
