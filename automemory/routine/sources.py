"""Finds an agent's conversations, on every host, and the scope that each is captured into."""

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.home.home import Home
from automemory.hosts.connected import connected_hosts
from automemory.hosts.conversations import Conversation, ReportProblem
from automemory.hosts.registry import BUILT_IN_HOSTS, UnknownHostError, find_host
from automemory.scopes import ScopeKind
from automemory.state.cursors import Cursor
from automemory.state.registered_transcripts import registered_transcripts

if TYPE_CHECKING:
    from automemory.hosts.protocol import Host


class Source(NamedTuple):
    """A conversation, and the scope that keeps what is said in it."""

    conversation: Conversation
    scope: str
    host: str = ""

    def is_read(self, cursors: Mapping[str, Cursor]) -> bool:
        """Whether the conversation has been read to its end, and has not changed since."""
        return cursors.get(self.conversation.name, Cursor()).stamp == self.conversation.stamp


def sources(context: Context, report_problem: ReportProblem, warn: ReportProblem) -> list[Source]:
    """Oldest first, so that a newer fact meets the older one. One unreadable place does not hide the others."""
    home = context.home
    agent = context.caller.agent
    hosts = _hosts_in_use(home, report_problem)
    places = [_found_by_host(host, home, agent, report_problem, warn) for host in hosts.values()]
    for host_name, path, project in registered_transcripts(home.root, agent):
        if host_name in hosts:
            places.append(_named_by_hook(hosts[host_name], agent, path, project))

    found: list[Source] = []
    for place in places:
        try:
            found += place
        except Exception as error:  # a host from another package can raise anything
            report_problem(describe(error))
    return sorted(found, key=lambda source: (source.conversation.modified, source.conversation.name))


def _hosts_in_use(home: Home, report_problem: ReportProblem) -> dict[str, "Host"]:
    """The built-in hosts, and only those others that are connected to this home, since they are slow to find."""
    hosts = {}
    for name in [*BUILT_IN_HOSTS, *connected_hosts(str(home.root))]:
        try:
            hosts[name] = find_host(name)
        except UnknownHostError:
            advice = f"Install it again, or run `automemory uninstall {name}`."
            report_problem(f"the package of the host {name!r} is gone, so its conversations are not read. {advice}")
        except AutomemoryError as error:
            report_problem(describe(error))
    return hosts


def _found_by_host(
    host: "Host", home: Home, agent: str, report_problem: ReportProblem, warn: ReportProblem
) -> Iterator[Source]:
    scope = ScopeKind.AGENT.named(agent)
    for conversation in host.conversations(home, agent, report_problem, warn):
        yield Source(conversation, scope, host.name)


def _named_by_hook(host: "Host", agent: str, path: str, project: str) -> Iterator[Source]:
    if not os.path.exists(path):  # hosts delete their old transcripts
        return
    conversation = host.open_transcript(path, agent)
    if conversation is None:
        return
    if project:
        yield Source(conversation, ScopeKind.PROJECT.named(project), host.name)
    else:
        yield Source(conversation, ScopeKind.AGENT.named(agent), host.name)
