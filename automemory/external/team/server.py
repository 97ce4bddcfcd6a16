"""Requests to a team's server, and what its refusals mean."""

from enum import Enum
from http import HTTPStatus
from typing import Any, NamedTuple

from automemory.errors import UnavailableError
from automemory.external.protocol import RejectedError, SetupError
from automemory.remote.http import KEY_STATUSES, RefusedError, post_json
from automemory.remote.refusals import code_in, server_words
from automemory.settings import Team

HUB_KEY_PREFIX = "amk-"
_SUCCESS_CODE = 0
_NO_KEY = "local"  # TencentDB wants some Bearer token even where it checks none.
_BUSY_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_SERVER_ERRORS = range(HTTPStatus.INTERNAL_SERVER_ERROR, 600)

CHECK_KEY = "check team.key"
_CHECK_GATEWAY_KEY = "set team.gateway_key to the key of the server's gateway, which is not your own key"
_FIXES_BY_MESSAGE = {
    "INVALID_INSTANCE": "set team.instance to the name of an instance on the server, which is normally default",
    "INVALID_USER_KEY": CHECK_KEY,
    "MISSING_USER_KEY": "set team.key",
    "AGENT_NOT_IN_TEAM": "check team.team_id and team.agent_id",
    "NOT_YOUR_AGENT": "set team.agent_id to an agent of your own, or remove it",
    "AGENT_NOT_FOUND": "check team.agent_id, or remove it",
}


class NotFoundError(SetupError):
    """The server lacks the route, or the wiki or the code graph that the request names."""


class Part(Enum):
    """A part of a TencentDB cluster, by the setting that holds its address. A hub is all three."""

    CORE = "core_url"
    PANEL = "import_url"
    KNOWLEDGE = "knowledge_url"


class Identity(NamedTuple):
    """The ids under which a server files an agent's messages. A search has to name all three."""

    team_id: str
    user_id: str
    agent_id: str


class TeamServer:
    """The server that the settings name."""

    def __init__(self, settings: Team, seconds: float) -> None:
        """`seconds` is the time limit of each request."""
        self.settings = settings
        self.seconds = seconds

    @property
    def is_hub(self) -> bool:
        """Whether the key is one that a hub has made."""
        return self.settings.key.startswith(HUB_KEY_PREFIX)

    def address(self, part: Part) -> str:
        """The URL of a part, or "" if none is set."""
        own_address: str = getattr(self.settings, part.value)
        return (own_address or self.settings.url).rstrip("/")

    def post(self, part: Part, route: str, body: object, identity: Identity | None = None) -> Any:
        """The `data` of the reply. Raises SetupError or RejectedError for a refusal, else UnavailableError."""
        if not self.address(part):
            raise SetupError(f"no URL is set for {route}.", f"set team.url or team.{part.value}")
        headers = self._headers(part, identity)
        try:
            reply = post_json(self.address(part) + route, body, self._token(), self.seconds, headers=headers)
        except RefusedError as error:
            if _is_outage(error.status):
                raise
            raise self._refusal(part, error.status, error.said, str(error)) from None
        code = code_in(reply)
        if code is None:
            raise SetupError(f"the reply to {route} is not that of a team's server.", self._check_address(part))
        if code != _SUCCESS_CODE:
            said = server_words(reply, filter(None, (self.settings.key, self.settings.gateway_key)))
            answer = f"{route} answered with code {code}. It said: {said}"
            raise UnavailableError(answer) if _is_outage(code) else self._refusal(part, code, said, answer)
        return reply.get("data")

    def _token(self) -> str:
        settings = self.settings
        if self.is_hub:
            return settings.key
        return settings.gateway_key or settings.key or _NO_KEY

    def _headers(self, part: Part, identity: Identity | None) -> dict[str, str]:
        headers = {"x-tdai-service-id": self.settings.instance}
        if part is Part.PANEL:
            headers["x-tdai-user-key"] = self.settings.key
        if identity:
            headers["x-tdai-team-id"] = identity.team_id
            headers["x-tdai-user-id"] = identity.user_id
            headers["x-tdai-agent-id"] = identity.agent_id
        return headers

    def _refusal(self, part: Part, status: int, said: str, answer: str) -> UnavailableError:
        """`said` is the server's own explanation, and `answer` describes its whole reply."""
        problem = f"the team's server refused: {answer.rstrip('.')}."
        for message, fix in _FIXES_BY_MESSAGE.items():
            if message in said:
                return SetupError(problem, fix)
        if status in KEY_STATUSES:
            return SetupError(problem, self._check_key(part))
        if status == HTTPStatus.NOT_FOUND:
            return NotFoundError(problem, self._check_address(part))
        if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
            return SetupError(problem, self._check_address(part))
        return RejectedError(problem)

    def _check_key(self, part: Part) -> str:
        has_a_key = self.settings.gateway_key or self.settings.key
        if part is Part.PANEL or self.is_hub or not has_a_key:
            return CHECK_KEY
        return _CHECK_GATEWAY_KEY

    def _check_address(self, part: Part) -> str:
        setting = part.value if getattr(self.settings, part.value) else "url"
        return f"check team.{setting}"


def _is_outage(status: int) -> bool:
    return status in _SERVER_ERRORS or status in _BUSY_STATUSES
