"""The client of a team's server: our hub, or TencentDB Agent Memory, whose protocol both speak."""

from collections.abc import Callable
from datetime import UTC
from functools import cached_property, partial
from itertools import chain, zip_longest
from typing import Any

from automemory.errors import UnavailableError, UsageError
from automemory.external.cleaning import MAX_TEXT_CHARS, clean_answer, clean_query, within_units
from automemory.external.protocol import Message, RejectedError, SetupError
from automemory.external.team.directory import MAX_SEARCHED_AGENTS, Directory, Membership
from automemory.external.team.server import Identity, NotFoundError, Part, TeamServer
from automemory.records import TEAM_SEARCHES, Kind, Record, Role
from automemory.remote.deadline import Background
from automemory.scopes import ScopeKind
from automemory.settings import Team
from automemory.text.dates import iso, parse_time
from automemory.text.plain import one_line, short_hash, title_of
from automemory.text.secrets import redact

MAX_HITS = 50
_MAX_PATH_CHARS = 300
_SHOWN_REFUSAL_CHARS = 200
_DEFAULT_BASE = "default"


class TeamClient:
    """Searches a team's memory and adds to it, on behalf of one agent."""

    def __init__(self, settings: Team, agent: str, seconds: float) -> None:
        """`seconds` is the time limit of each request."""
        if not settings.address:
            raise UsageError("no team is configured. Set team.url and team.key in config.toml.")
        self._settings = settings
        self._server = TeamServer(settings, seconds)
        self._directory = Directory(self._server, agent)

    def search(self, what: str, query: str, limit: int, wiki_id: str | None = None) -> list[Record]:
        """`what` is one of TEAM_SEARCHES. The answers are untrusted, so they are cleaned as a transcript is."""
        if what not in TEAM_SEARCHES or not query.strip():
            raise UsageError(f"give one of {', '.join(TEAM_SEARCHES)}, and a query.")
        if wiki_id and what != "wiki":
            raise UsageError("only a search of the wiki takes a wiki's id.")
        searches: dict[str, Callable[[str, int], list[Record]]] = {
            "conversations": self._search_conversations,
            "skills": self._search_skills,
            "wiki": partial(self._search_wiki, wiki_id=wiki_id or self._settings.wiki_id or _DEFAULT_BASE),
            "code": self._search_code,
        }
        limit = max(1, min(limit, MAX_HITS))
        query = clean_query(query)
        if not query.strip():
            return []
        try:
            records = searches[what](query, limit)
        except (AttributeError, KeyError, TypeError):
            raise UnavailableError("the team's server did not answer in the expected shape.") from None
        return records[:limit]

    def send(self, session: str, messages: list[Message]) -> None:
        """Add messages of one conversation to the team's memory. Each has a `role`, a `content` and a `ts`."""
        membership = self._sender
        if membership.own is None:
            raise UnavailableError("the team's server does not list the agent that it has just created.")
        # TencentDB's import drops a message's time, so its core is preferred. A hub has always had the import.
        has_core = bool(self._server.address(Part.CORE))
        if has_core and (membership.is_confirmed or not self._server.address(Part.PANEL)):
            self._add(membership.own, session, messages)
            return
        try:
            self._import(membership.own, session, messages)
        except NotFoundError:
            if self._settings.import_url:
                raise
            self._add(membership.own, session, messages)  # `team.url` is that of a core that runs alone.

    def has_stored(self, receipt: str, messages: list[Message]) -> bool:
        """A team's server stores messages before it answers, so nothing is ever left to wait for."""
        return True

    @cached_property
    def _sender(self) -> Membership:
        return self._directory.for_sending()

    def _add(self, identity: Identity, session: str, messages: list[Message]) -> None:
        body = {**identity._asdict(), "session_id": session, "messages": [_as_added(message) for message in messages]}
        self._server.post(Part.CORE, "/v3/conversation/add", body, identity)

    def _import(self, identity: Identity, session: str, messages: list[Message]) -> None:
        sent = [{field: message[field] for field in ("role", "content", "ts")} for message in messages]
        body = {"team_id": identity.team_id, "agent_id": identity.agent_id, "session_id": session, "messages": sent}
        self._server.post(Part.PANEL, "/api/v1/chat-memory/import", body, identity)

    def _search_conversations(self, query: str, limit: int) -> list[Record]:
        """TencentDB searches one agent at a time, so all are asked at once, and their best hits take turns."""
        membership = self._directory.for_searching()
        agents = membership.readable[:MAX_SEARCHED_AGENTS] or [_asker(membership)]
        requests = [
            Background(partial(self._messages_of, agent, query, limit), "the team's server") for agent in agents
        ]
        answers = [request.result(self._server.seconds) for request in requests]
        in_turns = filter(None, chain.from_iterable(zip_longest(*answers)))
        return list({record.id: record for record in in_turns}.values())

    def _messages_of(self, agent: Identity, query: str, limit: int) -> list[Record]:
        body = {"query": query, **agent._asdict(), "limit": limit}
        data = self._server.post(Part.CORE, "/v2/conversation/search", body, agent)
        messages = data["messages"] or []
        return [self._record(Kind.LOG, item["content"], path="conversations", item=item) for item in messages]

    def _search_skills(self, query: str, limit: int) -> list[Record]:
        asker = _asker(self._directory.for_searching())
        body = {"query": query, **asker._asdict(), "top_k": limit, "scope": "team"}
        data = self._server.post(Part.CORE, "/v3/skill/search", body, asker)
        records = []
        for item in data["items"] or []:
            parts = [item[field] for field in ("name", "description", "snippet") if item.get(field)]
            text = "\n".join(dict.fromkeys(parts))  # The snippet may repeat the description.
            records.append(self._record(Kind.NOTE, text, path="skills", item=item))
        return records

    def _search_wiki(self, query: str, limit: int, wiki_id: str) -> list[Record]:
        asker = _asker(self._directory.for_searching())
        body = {"query": query, "team_id": asker.team_id, "wiki_id": wiki_id, "limit": limit}
        data = self._search_knowledge("/v3/wiki/search", body, asker, setting="wiki_id", base=wiki_id)
        records = []
        for item in data["results"] or []:
            text = item.get("snippet") or item["title"]
            records.append(self._record(Kind.NOTE, text, path=item.get("path") or "wiki", item=item))
        return records

    def _search_code(self, query: str, limit: int) -> list[Record]:
        """The server gives all its hits as one text."""
        asker = _asker(self._directory.for_searching())
        graph_id = self._settings.code_graph_id or _DEFAULT_BASE
        body = {"query": query, "code_graph_id": graph_id, "limit": limit}
        data = self._search_knowledge("/v3/code-graph/search", body, asker, setting="code_graph_id", base=graph_id)
        if data.get("isError"):
            raise RejectedError(f"the team's server refused: {redact(one_line(data['text'], _SHOWN_REFUSAL_CHARS))}")
        if not data["text"]:
            return []
        return [self._record(Kind.NOTE, data["text"], path="code", item={})]

    def _search_knowledge(self, route: str, body: object, asker: Identity, *, setting: str, base: str) -> Any:
        try:
            return self._server.post(Part.KNOWLEDGE, route, body, asker)
        except NotFoundError as error:
            problem = f"{error.problem} The {setting} was {one_line(base, _SHOWN_REFUSAL_CHARS)!r}."
            raise SetupError(problem, f"set team.{setting} to an id that the server has, or {error.fix}") from None

    def _record(self, kind: Kind, content: str, *, path: str, item: dict[str, Any]) -> Record:
        text = clean_answer(content)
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


def _asker(membership: Membership) -> Identity:
    """Who a search of the whole team comes from. An agent that has sent nothing yet has no id."""
    return membership.own or Identity(membership.team_id, membership.user_id, agent_id="default")


def _as_added(message: Message) -> dict[str, str]:
    added = {"role": message["role"], "content": within_units(message["content"], MAX_TEXT_CHARS)}
    time = parse_time(message["ts"])
    if time is None:
        return added
    utc_time = time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return added | {"timestamp": utc_time, "recorded_at": utc_time}  # A search gives back only the second.
