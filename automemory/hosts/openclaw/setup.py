"""Plans how to connect OpenClaw through its own commands, and how to disconnect it again."""

import shutil
from collections.abc import Iterator
from functools import partial

from automemory.home.home import Home
from automemory.hosts.openclaw import schedule
from automemory.hosts.openclaw.plugin import (
    ENTRY,
    PLUGIN_ID,
    copy_plugin,
    is_registered,
    plugin_folder,
    plugin_is_current,
)
from automemory.hosts.openclaw.program import set_action, unset_action
from automemory.hosts.openclaw.release import Release
from automemory.hosts.plan import Action, back_up
from automemory.hosts.tool_specs import tool_specs
from automemory.remote.launch import command

# The lists in `openclaw.json` that we add to.
_PLUGIN_PATHS = "plugins.load.paths"
_ALLOWED_PLUGINS = "plugins.allow"
_EXTRA_TOOLS = "tools.alsoAllow"


def install_plan(home: Home) -> list[Action]:
    """Copy the plugin, register it, and schedule the routine. What is already in place is left out."""
    release = Release(home.root)
    config = home.openclaw_config
    plan = []
    if not plugin_is_current(home):
        plan.append(Action(f"copy the plugin to {plugin_folder(home)}", partial(copy_plugin, home)))

    wanted = _wanted_settings(home, release.has_conversation_permission())
    changes = [set_action(home.root, key, value) for key, value in wanted.items() if config.value(key) != value]
    if changes and not is_registered(home):
        plan += back_up(config.path)
    plan += changes

    cron = release.cron()
    if cron.runs_programs:
        plan.append(schedule.add_cron_job(home, cron.takes_declaration_key))
        plan += schedule.remove_heartbeat_blocks(home)
    else:
        plan += schedule.add_heartbeat_blocks(home)
    return plan


def uninstall_plan(home: Home) -> list[Action]:
    """Take out of the settings what we added, then remove the schedule and the plugin's files."""
    folder = plugin_folder(home)
    if not (is_registered(home) or folder.exists()):
        return []
    plan = []
    if is_registered(home):
        plan.append(unset_action(home.root, ENTRY))
    plan += _remove_list_items(home)
    plan += schedule.remove_heartbeat_blocks(home)
    if Release(home.root).cron().runs_programs:
        plan.append(schedule.remove_cron_job(home.root))
    plan.append(Action(f"remove {folder}", partial(shutil.rmtree, folder, ignore_errors=True)))
    return plan


def _wanted_settings(home: Home, needs_permission: bool) -> dict[str, object]:
    """The value that each key of `openclaw.json` should have, in the order in which to set them."""
    wanted: dict[str, object] = {}
    for key, ours in _our_list_items(home).items():
        if _list_needs_us(home, key):
            present = _list_at(home, key)
            missing = [item for item in ours if item not in present]
            wanted[key] = [*present, *missing]
    wanted[f"{ENTRY}.config.command"] = command(str(home.root))
    wanted[f"{ENTRY}.enabled"] = True
    if needs_permission:
        wanted[f"{ENTRY}.hooks.allowConversationAccess"] = True
    if any(home.config.settings(agent).team.address for agent in home.agents()):
        wanted[f"{ENTRY}.config.teamTools"] = True
    return wanted


def _list_needs_us(home: Home, key: str) -> bool:
    """An empty allow list allows everything, and tools need naming only under a profile."""
    if key == _PLUGIN_PATHS or _list_at(home, key):
        return True
    if key == _EXTRA_TOOLS:
        config = home.openclaw_config
        return bool(config.value("tools.profile")) and not config.value("tools.allow")
    return False


def _remove_list_items(home: Home) -> Iterator[Action]:
    for key, ours in reversed(_our_list_items(home).items()):
        present = _list_at(home, key)
        kept = [item for item in present if item not in ours]
        if kept == present:
            continue
        if kept:
            yield set_action(home.root, key, kept)
        else:
            yield unset_action(home.root, key)


def _our_list_items(home: Home) -> dict[str, list[str]]:
    """What we add to each of the host's lists."""
    return {
        _PLUGIN_PATHS: [str(plugin_folder(home))],
        _ALLOWED_PLUGINS: [PLUGIN_ID],
        _EXTRA_TOOLS: [spec.name for spec in tool_specs()],
    }


def _list_at(home: Home, key: str) -> list[object]:
    value = home.openclaw_config.value(key)
    return value if isinstance(value, list) else []
