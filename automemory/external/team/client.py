"""The client of a team's server: our hub, or TencentDB Agent Memory, whose protocol both speak."""

from typing import Any

from automemory.errors import UnavailableError, UsageError
from automemory.records import TEAM_SEARCHES, Record
from automemory.remote.http import post_json
from automemory.settings import Team
from automemory.text.dates import iso, parse_time
from automemory.text.plain import clip, one_line, printable, short_hash, title_of
from automemory.text.secrets import redact
from automemory.text.wrappers import strip_injected

MAX_QUERY_CHARS, MAX_HITS = 2048, 50
_MAX_TEXT_CHARS = 8192


class RejectedError(UnavailableError):
    """The server answered, with a code that says that it will not do this."""


class TeamClient:
    def __init__(self, settings: Team, agent: str, seconds: float) -> None:
        if not settings.address:
            raise UsageError("no team is configured. Set team.url and team.key in config.toml.")
        self._settings, self._seconds = settings, seconds
        self._identity = {
            "team_id": settings.team_id,
            "user_id": settings.user_id,
            "agent_id": settings.agent_id or agent,
        }

    def search(self, what: str, query: str, limit: int) -> list[Record]:
        """`what` is one of TEAM_SEARCHES. The answers are untrusted, so they are cleaned as a transcript is."""
        if what not in TEAM_SEARCHES or not query.strip():
            raise UsageError(f"give one of {', '.join(TEAM_SEARCHES)}, and a query.")
        settings, limit = self._settings, max(1, min(limit, MAX_HITS))
        asked = {"query": _within(redact(strip_injected(printable(query[:20_000]))), MAX_QUERY_CHARS)}
        core, knowledge = settings.core_url, settings.knowledge_url
        try:
            if what == "conversations":
                data = self._post(core, "/v2/conversation/search", {**asked, **self._identity, "limit": limit})
                return [self._record("log", row["content"], "conversations", row) for row in data["messages"] or []][
                    :limit
                ]
            if what == "skills":
                data = self._post(
                    core, "/v3/skill/search", {**asked, **self._identity, "top_k": limit, "scope": "team"}
                )
                parts = [
                    (row, dict.fromkeys(row.get(name) or "" for name in ("name", "description", "snippet")))
                    for row in data["items"] or []
                ]
                return [self._record("note", "\n".join(filter(None, texts)), "skills", row) for row, texts in parts][
                    :limit
                ]
            if what == "wiki":
                wiki = {"team_id": settings.team_id, "wiki_id": settings.wiki_id or "default", "limit": limit}
                rows = self._post(knowledge, "/v3/wiki/search", {**asked, **wiki})["results"] or []
                return [
                    self._record("note", row.get("snippet") or row["title"], row.get("path") or "wiki", row)
                    for row in rows
                ][:limit]
            graph = {"code_graph_id": settings.code_graph_id or "default", "limit": limit}
            data = self._post(knowledge, "/v3/code-graph/search", {**asked, **graph})
            if data.get("isError"):
                raise RejectedError(f"the team's server refused: {one_line(data['text'], 200)}")
            return [self._record("note", data["text"], "code", {})] if data["text"] else []
        except (AttributeError, KeyError, TypeError):
            raise UnavailableError("the team's server did not answer in the expected shape.") from None

    def send(self, session: str, messages: list[dict[str, str]]) -> None:
        body = {"team_id": self._identity["team_id"], "agent_id": self._identity["agent_id"], "session_id": session}
        headers = {"X-Tdai-User-Key": self._settings.key, "x-tdai-service-id": "default"}
        self._post(self._settings.import_url, "/api/v1/chat-memory/import", {**body, "messages": messages}, headers)

    def _post(self, url: str, route: str, body: dict[str, Any], headers: dict[str, str] | None = None) -> Any:
        base = url or self._settings.url
        if not base:
            raise UnavailableError(f"no URL is set for {route}. Set team.url, or the three separate ones.")
        named = {f"x-tdai-{name.replace('_', '-')}": value for name, value in self._identity.items()}
        sent = {"x-tdai-service-id": self._settings.team_id, **named, **(headers or {})}
        reply = post_json(base.rstrip("/") + route, body, self._settings.key, self._seconds, headers=sent)
        if not isinstance(reply, dict) or reply.get("code") != 0:
            message = reply.get("message") if isinstance(reply, dict) else "no code"
            raise RejectedError(f"the team's server refused: {redact(one_line(str(message), 200))}")
        return reply.get("data")

    def _record(self, kind: str, content: str, path: str, row: dict[str, Any]) -> Record:
        text = clip(redact(printable(strip_injected(content[: 2 * _MAX_TEXT_CHARS]))).strip(), _MAX_TEXT_CHARS)
        time = parse_time(str(row.get("timestamp")))
        speaker = row.get("role") if row.get("role") in ("user", "assistant") else None
        scope = f"team:{self._settings.team_id}"
        return Record(
            f"team-{short_hash(text)}",
            kind,
            scope,
            title_of(text),
            text,
            one_line(path, 300),
            1,
            iso(time) if time else None,
            speaker=speaker,
        )


def _within(text: str, limit: int) -> str:
    """The server counts UTF-16 units, of which an emoji has two."""
    return text.encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")
