"""Finds a host by its name. Hooks import this before every turn, so it loads only the host that is asked for."""

from __future__ import annotations

from automemory.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from automemory.hosts.protocol import Host


class UnknownHostError(UsageError):
    """No host has this name."""


def _openclaw() -> Host:
    from automemory.hosts.openclaw.host import OpenClawHost

    return OpenClawHost()


def _claude_code() -> Host:
    from automemory.hosts.claude_code.host import ClaudeCodeHost

    return ClaudeCodeHost()


def _codex() -> Host:
    from automemory.hosts.codex.host import CodexHost

    return CodexHost()


BUILT_IN_HOSTS = {"openclaw": _openclaw, "claude-code": _claude_code, "codex": _codex}


def find_host(name: str) -> Host:
    """A built-in host, else one from another package. Only the second needs the slow search of entry points."""
    if name in BUILT_IN_HOSTS:
        return BUILT_IN_HOSTS[name]()

    from automemory.hosts.third_party import load_host

    host = load_host(name)
    if host is None:
        raise UnknownHostError(f"unknown host {name!r}. Known hosts: {', '.join(host_names())}.")
    return host


def host_names() -> list[str]:
    """The name of every host, the built-in ones first. This is slow, since it searches the entry points."""
    from automemory.hosts.third_party import offered_names

    others = offered_names().difference(BUILT_IN_HOSTS)
    return [*BUILT_IN_HOSTS, *sorted(others)]
