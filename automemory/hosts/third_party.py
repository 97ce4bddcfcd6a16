"""Loads the hosts that other packages offer through entry points. Even importing this module is slow."""

import re
from importlib.metadata import entry_points

from automemory.errors import AutomemoryError, describe
from automemory.hosts.protocol import Host

ENTRY_POINT_GROUP = "automemory.hosts"
# A host's name goes into the names of files under state/, where a dot would end it.
_VALID_NAME = re.compile(r"\w[\w-]*")


def offered_names() -> set[str]:
    """The names of the hosts that installed packages offer."""
    return entry_points(group=ENTRY_POINT_GROUP).names


def load_host(name: str) -> Host | None:
    """The host that a package offers under this name, if any does."""
    offered = entry_points(group=ENTRY_POINT_GROUP, name=name)
    if not offered:
        return None
    entry_point = offered[name]
    subject = f"the host {name!r} ({entry_point.value})"
    if not _VALID_NAME.fullmatch(name):
        raise AutomemoryError(f"{subject} needs a name of letters, digits, hyphens and underscores.")
    try:
        host_class = entry_point.load()
        host: Host = host_class()
    except Exception as error:  # another package's code can raise anything
        raise AutomemoryError(f"{subject} cannot be loaded: {describe(error)}") from None
    if missing := _missing_members(host):
        raise AutomemoryError(f"{subject} lacks {', '.join(missing)}.")
    if host.name != name:
        raise AutomemoryError(f"{subject} calls itself {host.name!r}. The two names must be the same.")
    return host


def _missing_members(host: object) -> list[str]:
    methods = [name for name in vars(Host) if not name.startswith("_")]
    return [name for name in [*Host.__annotations__, *methods] if not hasattr(host, name)]
