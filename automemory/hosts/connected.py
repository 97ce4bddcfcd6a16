"""Which hosts from other packages a home uses, so that a run need not search the entry points to find out.

Each has an empty file in `state/hosts/`. Hooks import this, so it uses only `os`.
"""

import os

from automemory.paths import state_folder


def connected_hosts(home: str) -> list[str]:
    """Their names. The built-in hosts are always read, so they are not listed."""
    try:
        names = os.listdir(_folder(home))
    except FileNotFoundError:
        return []
    return sorted(name for name in names if not name.startswith("."))


def connect(home: str, host: str) -> None:
    """Have the routine read this host's conversations."""
    state_folder(home)  # creates it for the owner alone
    os.makedirs(_folder(home), exist_ok=True)
    with open(os.path.join(_folder(home), host), "a"):
        pass


def disconnect(home: str, host: str) -> None:
    """Have the routine stop reading this host's conversations."""
    os.unlink(os.path.join(_folder(home), host))


def _folder(home: str) -> str:
    return os.path.join(home, "automemory", "state", "hosts")
