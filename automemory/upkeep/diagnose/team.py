"""Proves the connection to the team's server. An empty search proves little, since TencentDB gives one for any id."""

from collections.abc import Iterator
from functools import partial

from automemory.external.team.client import TeamClient
from automemory.external.team.directory import MAX_SEARCHED_AGENTS, Directory, Membership
from automemory.external.team.server import Part, TeamServer
from automemory.records import Check
from automemory.settings import Team
from automemory.text.plain import one_line
from automemory.upkeep.diagnose.connections import attempt

_TIMEOUT_SECONDS = 5
_SHOWN_CHARS = 300
_PROBE = "probe"


def team_checks(settings: Team, agent: str) -> Iterator[Check]:
    """Check the keys and the ids, and then the wiki and the code graph if any are named. This writes nothing."""
    if not settings.address:
        return
    client = TeamClient(settings, agent, _TIMEOUT_SECONDS)
    connection = attempt("team", partial(_check_connection, client, settings, agent), "team")
    yield connection
    if connection.status == "fail":
        return
    for what, setting in (("wiki", "wiki_id"), ("code", "code_graph_id")):
        if base := getattr(settings, setting):
            yield attempt(f"team {what}", partial(_check_base, client, what, base), "team", setting)


def _check_connection(client: TeamClient, settings: Team, agent: str) -> Check:
    server = TeamServer(settings, _TIMEOUT_SECONDS)
    directory = Directory(server, agent)
    membership = directory.look_up()
    if settings.send:
        directory.require_own_agent(membership)
    if settings.recall or server.address(Part.CORE):
        client.search("conversations", _PROBE, 1)
    if server.is_hub:
        return Check("team", "ok", "the hub accepts the key")
    if membership.is_confirmed:
        return _check_membership(membership)
    detail = "the server answers, but nothing confirms the instance and the ids, and wrong ones just find nothing"
    return Check("team", "warn", detail, fix="set team.import_url to the address of TencentDB's panel, and team.key")


def _check_membership(membership: Membership) -> Check:
    if membership.unknown_agents:
        unknown = ", ".join(membership.unknown_agents)
        return Check("team", "warn", f"the team has no agent {unknown}", fix="check team.read_agents")
    readable = len(membership.readable)
    if readable > MAX_SEARCHED_AGENTS:
        detail = f"a search covers only {MAX_SEARCHED_AGENTS} of the {readable} agents that it could"
        return Check("team", "warn", detail, fix="name those that matter most in team.read_agents")
    agent = f"agent {membership.own.agent_id}" if membership.own else "an agent that the first sending creates"
    who = one_line(f"user {membership.user_id} of team {membership.team_id}, as {agent}", _SHOWN_CHARS)
    return Check("team", "ok", f"the server accepts the keys: {who}")


def _check_base(client: TeamClient, what: str, base: str) -> Check:
    client.search(what, _PROBE, 1)
    return Check(f"team {what}", "ok", f"the server has {base}")
