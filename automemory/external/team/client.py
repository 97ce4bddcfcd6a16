"""The client of a team's server: our hub, or TencentDB Agent Memory, whose protocol both speak."""

from typing import Any

from automemory.errors import UnavailableError, UsageError
from automemory.records import TEAM_SEARCHES, Kind, Record, Role
from automemory.remote.http import post_json
from automemory.scopes import ScopeKind
from automemory.settings import Team
from automemory.text.dates import iso, parse_time
from automemory.text.plain import clip, one_line, printable, short_hash, title_of
from automemory.text.secrets import redact
from automemory.text.wrappers import strip_injected

MAX_QUERY_CHARS = 2048
MAX_HITS = 50
_MAX_TEXT_CHARS = 8192
_MAX_PATH_CHARS = 300
_SHOWN_REFUSAL_CHARS = 200
# Cleaning takes time, so a text is cut before it too. These leave room for what cleaning takes out.
_MAX_RAW_QUERY_CHARS = 20_000
_MAX_RAW_TEXT_CHARS = 2 * _MAX_TEXT_CHARS
_UTF16_UNIT_BYTES = 2
_SUCCESS_CODE = 0


class RejectedError(UnavailableError):
    """The server answered, with a code that says that it will not do this."""


class TeamClient:
    """Searches a team's memory and adds to it, on behalf of one agent."""

    def __init__(self, settings: Team, agent: str, seconds: float) -> None:
        """`seconds` is the time limit of each request."""
        if not settings.address:
            raise UsageError("no team is configured. Set team.url and team.key in config.toml.")
        self._settings = settings
        self._seconds = seconds
        self._agent_id = settings.agent_id or agent
        self._identity = {"team_id": settings.team_id, "user_id": settings.user_id, "agent_id": self._agent_id}

    def search(self, what: str, query: str, limit: int) -> list[Record]:
        """`what` is one of TEAM_SEARCHES. The answers are untrusted, so they are cleaned as a transcript is."""
        if what not in TEAM_SEARCHES or not query.strip():
            raise UsageError(f"give one of {', '.join(TEAM_SEARCHES)}, and a query.")
        searches = {
            "conversations": self._search_conversations,
            "skills": self._search_skills,
            "wiki": self._search_wiki,
            "code": self._search_code,
        }
        limit = max(1, min(limit, MAX_HITS))
        query = _clean_query(query)
        try:
            records = searches[what](query, limit)
        except (AttributeError, KeyError, TypeError):
            raise UnavailableError("the team's server did not answer in the expected shape.") from None
        return records[:limit]

    def send(self, session: str, messages: list[dict[str, str]]) -> None:
        """Add messages of one conversation to the team's memory."""
        settings = self._settings
        body = {"team_id": settings.team_id, "agent_id": self._agent_id, "session_id": session, "messages": messages}
        headers = {"X-Tdai-User-Key": settings.key, "x-tdai-service-id": "default"}
        self._post(settings.import_url, "/api/v1/chat-memory/import", body, extra_headers=headers)

    def _search_conversations(self, query: str, limit: int) -> list[Record]:
        body = {"query": query, **self._identity, "limit": limit}
        data = self._post(self._settings.core_url, "/v2/conversation/search", body)
        messages = data["messages"] or []
        return [self._record(Kind.LOG, item["content"], path="conversations", item=item) for item in messages]

    def _search_skills(self, query: str, limit: int) -> list[Record]:
        body = {"query": query, **self._identity, "top_k": limit, "scope": "team"}
        data = self._post(self._settings.core_url, "/v3/skill/search", body)
        records = []
        for item in data["items"] or []:
            parts = [item[field] for field in ("name", "description", "snippet") if item.get(field)]
            text = "\n".join(dict.fromkeys(parts))  # The snippet may repeat the description.
            records.append(self._record(Kind.NOTE, text, path="skills", item=item))
        return records

    def _search_wiki(self, query: str, limit: int) -> list[Record]:
        settings = self._settings
        body = {"query": query, "team_id": settings.team_id, "wiki_id": settings.wiki_id or "default", "limit": limit}
        data = self._post(settings.knowledge_url, "/v3/wiki/search", body)
        records = []
        for item in data["results"] or []:
            text = item.get("snippet") or item["title"]
            records.append(self._record(Kind.NOTE, text, path=item.get("path") or "wiki", item=item))
        return records

    def _search_code(self, query: str, limit: int) -> list[Record]:
        """The server gives all its hits as one text."""
        body = {"query": query, "code_graph_id": self._settings.code_graph_id or "default", "limit": limit}
        data = self._post(self._settings.knowledge_url, "/v3/code-graph/search", body)
        if data.get("isError"):
            raise RejectedError(f"the team's server refused: {one_line(data['text'], _SHOWN_REFUSAL_CHARS)}")
        if not data["text"]:
            return []
        return [self._record(Kind.NOTE, data["text"], path="code", item={})]

    def _post(self, url: str, route: str, body: object, extra_headers: dict[str, str] | None = None) -> Any:
        """The `data` of the reply. `url` is that of one of the server's parts, which defaults to `team.url`."""
        settings = self._settings
        base = url or settings.url
        if not base:
            raise UnavailableError(f"no URL is set for {route}. Set team.url, or the three separate ones.")
        headers = {
            "x-tdai-service-id": settings.team_id,
            "x-tdai-team-id": settings.team_id,
            "x-tdai-user-id": settings.user_id,
            "x-tdai-agent-id": self._agent_id,
        }
        headers.update(extra_headers or {})
        reply = post_json(base.rstrip("/") + route, body, settings.key, self._seconds, headers=headers)
        if not isinstance(reply, dict):
            raise RejectedError("the team's server refused: no code")
        if reply.get("code") != _SUCCESS_CODE:
            reason = one_line(str(reply.get("message")), _SHOWN_REFUSAL_CHARS)
            raise RejectedError(f"the team's server refused: {redact(reason)}")
        return reply.get("data")

    def _record(self, kind: Kind, content: str, *, path: str, item: dict[str, Any]) -> Record:
        text = _clean_answer(content)
        time = parse_time(str(item.get("timestamp")))
        role = item.get("role")
        return Record(
            id=f"team-{short_hash(text)}",
            kind=kind.value,
            scope=ScopeKind.TEAM.named(self._settings.team_id),
            title=title_of(text),
            text=text,
            path=one_line(path, _MAX_PATH_CHARS),
            line=1,
            time=iso(time) if time else None,
            speaker=role if role in (Role.USER, Role.ASSISTANT) else None,
        )


def _clean_query(query: str) -> str:
    text = printable(query[:_MAX_RAW_QUERY_CHARS])
    text = redact(strip_injected(text))
    # The server counts UTF-16 units, of which an emoji has two.
    units = text.encode("utf-16-le")[: MAX_QUERY_CHARS * _UTF16_UNIT_BYTES]
    return units.decode("utf-16-le", errors="ignore")


def _clean_answer(content: str) -> str:
    text = strip_injected(content[:_MAX_RAW_TEXT_CHARS])
    text = redact(printable(text))
    return clip(text.strip(), _MAX_TEXT_CHARS)
