"""Stands in for a TencentDB Agent Memory cluster, as its source describes it: a core, a panel and a knowledge service."""

import re
import secrets
from collections import defaultdict
from datetime import UTC, datetime

ISO_IN_UTC = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
META = "/api/v1/meta/"


class RefusalError(Exception):
    pass


def require(condition, status, message):
    if not condition:
        raise RefusalError(status, message)


def assigned_id(prefix):
    return f"{prefix}-{secrets.token_hex(5)}"


def units(text):
    return len(text.encode("utf-16-le")) // 2


def page(items, body):
    limit = body.get("limit", 20)
    require(1 <= limit <= 100, 400, "limit: must be at most 100")
    offset = body.get("offset", 0)
    return {"items": items[offset : offset + limit], "total": len(items)}


def shares_a_word(query, text):
    return bool(set(re.findall(r"\w+", query.lower())) & set(re.findall(r"\w+", text.lower())))


class TencentDB:
    def __init__(self, hosted):
        self.instance = "default"
        self.gateway_key = None
        self.outage = {}  # the status with which a part answers everything
        self.users = {}  # by key
        self.teams = []
        self.agents = []
        self.messages = defaultdict(list)  # by instance
        self.wikis = {}
        self.core = self._serve(hosted, "core", self._core)
        self.panel = self._serve(hosted, "panel", self._panel)
        self.knowledge = self._serve(hosted, "knowledge", self._knowledge)

    def add_user(self, key):
        self.users[key] = assigned_id("usr")
        return self.users[key]

    def add_team(self, name, *members):
        self.teams.append({"team_id": assigned_id("team"), "name": name, "members": members})
        return self.teams[-1]["team_id"]

    def add_agent(self, team_id, owner, name):
        self.agents.append({"agent_id": assigned_id("agt"), "team_id": team_id, "owner_user_id": owner, "name": name})
        return self.agents[-1]

    def texts(self):
        return [message["content"] for message in self.messages[self.instance]]

    def _serve(self, hosted, part, handle):
        def answer(path, body):
            headers = next(headers for _, sent, headers in reversed(server.requests) if sent is body)
            try:
                require(part not in self.outage, self.outage.get(part), "upstream unavailable")
                return {"code": 0, "message": "ok", "request_id": "r-1", "data": handle(path, body, headers)}
            except RefusalError as refusal:
                status, message = refusal.args
                return status, {"code": status, "message": message, "request_id": "r-1", "data": None}

        server = hosted(answer)
        return server

    def _core(self, path, body, headers):
        """It checks no id, and opens an empty store for an instance that it does not know."""
        token = headers.get("authorization", "").removeprefix("Bearer ")
        require(token and self.gateway_key in (None, token), 401, "Unauthorized")
        store = self.messages[headers["x-tdai-service-id"]]
        names = ("team", "user", "agent")
        ids = tuple(body.get(f"{name}_id") or headers.get(f"x-tdai-{name}-id", "default") for name in names)
        if path == "/v3/conversation/add":
            return self._add(store, ids, body["messages"])
        require(path in ("/v2/conversation/search", "/v3/skill/search"), 404, "Not found")
        require(1 <= units(body["query"]) <= 2048, 400, "query: wrong length")
        if path == "/v3/skill/search":
            return {"items": []}
        found = [row for row in store if row["ids"] == ids and shares_a_word(body["query"], row["content"])]
        fields = ("id", "role", "content", "timestamp")
        return {"messages": [{"score": 0.0328, **{name: row[name] for name in fields}} for row in found]}

    def _add(self, store, ids, messages):
        require(1 <= len(messages) <= 100, 400, "messages: must be 1 to 100")
        for message in messages:
            require(1 <= units(message["content"]) <= 8192, 400, "content: wrong length")
            times = [message[name] for name in ("timestamp", "recorded_at") if name in message]
            require(all(map(ISO_IN_UTC.fullmatch, times)), 400, "Invalid ISO datetime")
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        rows = [
            {**one, "id": assigned_id("msg"), "ids": ids, "timestamp": one.get("recorded_at", now)} for one in messages
        ]
        store += rows
        return {"accepted_ids": [row["id"] for row in rows], "total_count": len(rows)}

    def _panel(self, path, body, headers):
        require(headers.get("x-tdai-service-id") == self.instance, 400, "INVALID_INSTANCE")
        if path == f"{META}auth/verify":
            user = self.users.get(body["user_key"])
            return {"valid": bool(user), "user": user and {"user_id": user}}
        require(headers.get("x-tdai-user-key"), 400, "MISSING_USER_KEY")
        user = self.users.get(headers["x-tdai-user-key"])
        require(user, 401, "INVALID_USER_KEY")
        if path == f"{META}team/list":
            return page([team for team in self.teams if body["user_id"] in team["members"]], body)
        if path == f"{META}agent/list":
            wanted = {name: body[name] for name in ("team_id", "owner_user_id", "name") if name in body}
            return page([agent for agent in self.agents if agent.items() >= wanted.items()], body)
        if path == f"{META}agent/create":
            return self.add_agent(body["team_id"], body["owner_user_id"], body["name"])
        require(path == "/api/v1/chat-memory/import", 404, "Not found")
        return self._import(user, body)

    def _import(self, user, body):
        agent = next((agent for agent in self.agents if agent["agent_id"] == body["agent_id"]), None)
        require(agent, 404, "AGENT_NOT_FOUND")
        require(agent["team_id"] == body["team_id"], 400, "AGENT_NOT_IN_TEAM")
        require(agent["owner_user_id"] == user, 403, "NOT_YOUR_AGENT")
        without_times = [{"role": message["role"], "content": message["content"]} for message in body["messages"]]
        added = self._add(self.messages[self.instance], (body["team_id"], user, body["agent_id"]), without_times)
        return {"imported": True, "session_id": body["session_id"], "accepted_count": added["total_count"]}

    def _knowledge(self, path, body, headers):
        require(path == "/v3/wiki/search", 404, "code graph not found")
        require(
            headers.get("x-tdai-service-id") == self.instance and body["wiki_id"] in self.wikis, 404, "wiki not found"
        )
        pages = [text for text in self.wikis[body["wiki_id"]] if shares_a_word(body["query"], text)]
        results = [{"path": "page.md", "title": "Page", "snippet": text, "score": 1, "type": "page"} for text in pages]
        return {"results": results, "links": [], "count": len(results)}
