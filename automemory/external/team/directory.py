"""Finds the ids that a TencentDB server has assigned to a user, a team and its agents."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from automemory.errors import UnavailableError
from automemory.external.protocol import RejectedError, SetupError
from automemory.external.team.server import CHECK_KEY, Identity, NotFoundError, Part, TeamServer
from automemory.remote.http import RefusedError
from automemory.settings import Team
from automemory.text.plain import one_line

MAX_SEARCHED_AGENTS = 10  # Each costs a request before every turn.
_ROUTES = "/api/v1/meta/"
_PAGE_SIZE = 100
_MAX_LISTED = 10_000
_FRESH_SECONDS = 600
_AGENT_ID_PREFIX = "agt-"
_SHOWN_CHARS = 300


class Agent(NamedTuple):
    """An agent as the server lists it."""

    name: str
    identity: Identity

    def is_called(self, name_or_id: str) -> bool:
        """Whether a setting means this agent."""
        return name_or_id in (self.name, self.identity.agent_id)


class Membership(NamedTuple):
    """Where one of our agents stands on the server."""

    team_id: str
    user_id: str
    own: Identity | None  # None until the first sending creates the agent
    readable: tuple[Identity, ...]  # the agents whose messages it may search, itself first
    is_confirmed: bool  # whether the server gave the ids, and not the settings
    unknown_agents: tuple[str, ...] = ()  # what `team.read_agents` names and the team lacks


class _Found(NamedTuple):
    membership: Membership
    time: float


_found: dict[tuple[str, ...], _Found] = {}  # by all that a look-up depends on


class Directory:
    """Looks up one agent. A hub takes the ids from its key, so it is not asked."""

    def __init__(self, server: TeamServer, agent: str) -> None:
        self._server = server
        self._settings = settings = server.settings
        self._name = settings.agent_id or agent
        place = (server.address(Part.PANEL), settings.instance, settings.key)
        self._question = (*place, settings.team_id, settings.user_id, self._name, *settings.read_agents)

    def for_searching(self) -> Membership:
        """What this process found lately. Searches go to another part of a cluster, so they outlive the panel."""
        found = _found.get(self._question)
        if found and time.monotonic() < found.time + _FRESH_SECONDS:
            return found.membership
        try:
            return self.look_up()
        except SetupError:
            raise
        except UnavailableError:
            if found:
                return found.membership
            if self._settings.user_id != Team.user_id and self._settings.agent_id:
                return self._as_configured()
            raise

    def for_sending(self) -> Membership:
        """What the server says now. The agent is created if it is new."""
        membership = self.look_up()
        if membership.own is None:
            body = {"team_id": membership.team_id, "owner_user_id": membership.user_id, "name": self._name}
            self._ask("agent/create", body)
            membership = self.look_up()
        self.require_own_agent(membership)
        return membership

    def require_own_agent(self, membership: Membership) -> None:
        """The route that keeps a message's time checks no id, so we do."""
        if membership.own and membership.own.user_id != membership.user_id:
            problem = f"the agent {self._name} belongs to another user of the team's server (NOT_YOUR_AGENT)."
            raise SetupError(problem, "set team.agent_id to an agent of your own, or remove it")

    def look_up(self) -> Membership:
        """What the server says now. This changes nothing on it."""
        try:
            user_id = self._user_id()
            membership = self._membership_of(user_id) if user_id else self._as_configured()
        except (AttributeError, KeyError, TypeError):
            raise UnavailableError("the team's server did not list its ids in the expected shape.") from None
        if membership.own:  # Another process may create the agent at any moment.
            _found[self._question] = _Found(membership, time.monotonic())
        return membership

    def _as_configured(self) -> Membership:
        own = Identity(self._settings.team_id, self._settings.user_id, self._name)
        readable = [own]
        if not self._server.is_hub:
            readable += [own._replace(agent_id=agent_id) for agent_id in self._settings.read_agents]
        return Membership(own.team_id, own.user_id, own, tuple(readable), is_confirmed=False)

    def _user_id(self) -> str | None:
        """The owner of the key, or None if the server keeps no list of users."""
        if self._server.is_hub or not (self._settings.key and self._server.address(Part.PANEL)):
            return None
        try:
            answer = self._ask("auth/verify", {"user_key": self._settings.key})
        except NotFoundError:
            return None
        if "valid" not in (answer or {}):
            return None
        if not answer["valid"]:
            raise SetupError("the team's server does not know the key (INVALID_USER_KEY).", CHECK_KEY)
        return str(answer["user"]["user_id"])

    def _membership_of(self, user_id: str) -> Membership:
        team_id = self._team_id(user_id)
        agents = [_agent_of(item) for item in self._listed("agent/list", {"team_id": team_id})]
        # Two machines may create one name at once. In this order, both then choose the same agent.
        agents.sort(key=lambda agent: agent.identity.agent_id)
        own = self._own_agent(agents, user_id, team_id)
        wanted = self._settings.read_agents
        named = [agent.identity for agent in agents if any(map(agent.is_called, wanted))]
        of_user = [agent.identity for agent in agents if agent.identity.user_id == user_id]
        readable = dict.fromkeys(filter(None, [own, *named, *of_user]))
        unknown = [name for name in wanted if not any(agent.is_called(name) for agent in agents)]
        return Membership(team_id, user_id, own, tuple(readable), is_confirmed=True, unknown_agents=tuple(unknown))

    def _own_agent(self, agents: list[Agent], user_id: str, team_id: str) -> Identity | None:
        """An id may mean anyone's agent, and a name only one of the user's."""
        for name, identity in agents:
            if identity.agent_id == self._name or (name == self._name and identity.user_id == user_id):
                return identity
        if self._settings.agent_id.startswith(_AGENT_ID_PREFIX):
            problem = f"the team {team_id} has no agent {self._name} (AGENT_NOT_FOUND or AGENT_NOT_IN_TEAM)."
            raise SetupError(problem, "check team.agent_id and team.team_id, or remove team.agent_id")
        return None

    def _team_id(self, user_id: str) -> str:
        """The team that the setting names by id or by name, or else the user's only one."""
        wanted = self._settings.team_id
        is_set = wanted != Team.team_id
        try:
            teams = {
                str(item["team_id"]): str(item["name"]) for item in self._listed("team/list", {"user_id": user_id})
            }
        except NotFoundError:
            if is_set:
                return wanted
            raise SetupError("the team's server does not list its teams.", "set team.team_id") from None
        for team_id, name in teams.items():
            if wanted in (team_id, name) or (len(teams) == 1 and not is_set):
                return team_id
        choices = one_line(", ".join(f"{team_id} ({name})" for team_id, name in teams.items()), _SHOWN_CHARS)
        fix = f"set team.team_id to one of {choices}" if teams else "join a team on the server"
        raise SetupError(f"the key's user is in no team {wanted!r} on the team's server.", fix)

    def _listed(self, route: str, body: dict[str, str]) -> Iterator[Any]:
        for offset in range(0, _MAX_LISTED, _PAGE_SIZE):
            items = self._ask(route, {**body, "limit": _PAGE_SIZE, "offset": offset})["items"] or []
            yield from items
            if len(items) < _PAGE_SIZE:
                return
        raise UnavailableError(f"{route} on the team's server lists more than the limit of {_MAX_LISTED:,}.")

    def _ask(self, route: str, body: object) -> Any:
        """A refusal here is never the fault of the messages that wait to be sent."""
        try:
            return self._server.post(Part.PANEL, _ROUTES + route, body)
        except RejectedError as error:
            raise SetupError(str(error), "check team.team_id and team.agent_id") from None
        except RefusedError as error:
            raise UnavailableError(str(error)) from None


def _agent_of(item: Any) -> Agent:
    identity = Identity(str(item["team_id"]), str(item["owner_user_id"]), str(item["agent_id"]))
    return Agent(str(item["name"]), identity)
