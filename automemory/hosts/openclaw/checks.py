"""What can be wrong with our plugin and its permissions."""

import shutil
from collections.abc import Iterator

from automemory.home.home import Home
from automemory.home.zone import ZONE_KEY, is_known_zone
from automemory.hosts.failed_check import failed_check
from automemory.hosts.openclaw import NAME
from automemory.hosts.openclaw.plugin import ENTRY, PLUGIN_ID, is_registered, plugin_folder, plugin_is_current
from automemory.records import Check
from automemory.state.activity import last_fired


def plugin_checks(home: Home) -> Iterator[Check]:
    """Yield each fault of the plugin, or a warning if OpenClaw is in use without it."""
    yield from _zone_checks(home)
    if is_registered(home):
        yield from _permission_checks(home)
        yield from _file_checks(home)
    elif home.openclaw_config.exists and not last_fired(str(home.root), NAME):
        detail = "the plugin is not installed, so nothing is recalled"
        yield Check(name=NAME, status="warn", detail=detail, fix=f"automemory install {NAME}")


def _zone_checks(home: Home) -> Iterator[Check]:
    zone = home.openclaw_config.text(ZONE_KEY)
    if zone and not is_known_zone(zone):
        detail = f"this system does not know the time zone {zone!r}, so days follow its own"
        yield Check(name=NAME, status="warn", detail=detail, fix=f"correct {ZONE_KEY}, or install the system's tzdata")


def _permission_checks(home: Home) -> Iterator[Check]:
    config = home.openclaw_config
    if config.value(f"{ENTRY}.enabled") is False:
        yield failed_check(NAME, "the plugin is disabled")
    if _is_current_release(home) and not config.value(f"{ENTRY}.hooks.allowConversationAccess"):
        yield failed_check(NAME, "hooks.allowConversationAccess is off, so both hooks are blocked")
    if config.value(f"{ENTRY}.hooks.allowPromptInjection") is False:
        fix = f"openclaw config unset {ENTRY}.hooks.allowPromptInjection"
        yield failed_check(NAME, "hooks.allowPromptInjection is off, so recall is blocked", fix)
    allowed_plugins = config.value("plugins.allow")
    if isinstance(allowed_plugins, list) and allowed_plugins and PLUGIN_ID not in allowed_plugins:
        yield failed_check(NAME, f"plugins.allow does not name {PLUGIN_ID}")


def _file_checks(home: Home) -> Iterator[Check]:
    command = home.openclaw_config.value(f"{ENTRY}.config.command")
    if isinstance(command, list) and command and not shutil.which(command[0]):
        yield failed_check(NAME, "the plugin's command no longer exists")
    if plugin_folder(home).exists() and not plugin_is_current(home):
        yield failed_check(NAME, "the plugin is from another version")


def _is_current_release(home: Home) -> bool:
    """The March release has neither the databases nor `agents.entries`."""
    config = home.openclaw_config
    has_database = any(config.database(agent).exists() for agent in home.agents())
    return has_database or bool(config.value("agents.entries"))
