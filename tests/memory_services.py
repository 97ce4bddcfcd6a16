"""Stands in for mem0, hosted and self-hosted, and for MemOS Cloud, as their API references describe them."""

import json
import math
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import pytest

KEY = "plain-test-key"  # It looks like no key, so only knowing it keeps it out of a message.


class RefusalError(Exception):
    pass


class Request(NamedTuple):
    method: str
    path: str
    parameters: dict
    body: dict
    headers: object


def require(condition, status, reply):
    if not condition:
        raise RefusalError(status, reply)


def shares_a_word(query, text):
    return bool(set(re.findall(r"\w+", query.lower())) & set(re.findall(r"\w+", text.lower())))


def drawn_from(messages):
    """Each service has a model reword what the user said."""
    said = [message["content"] for message in messages if message["role"] == "user"]
    return ["The user says: " + text.replace("my flat", "their apartment") for text in said]


class Service:
    """A server on loopback. `interfere(request)` may raise a refusal or wait, before the request is served."""

    table = ""
    settings = ""
    base = ""

    def __init__(self):
        self.rows = []
        self.requests = []
        self.queued = {}  # the rows that each task will add
        self.outcomes = {}
        self.interfere = lambda request: None
        service = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                address = urlsplit(self.path)
                body = json.loads(self.rfile.read(int(self.headers["content-length"] or 0)) or "{}")
                request = Request(self.command, address.path, dict(parse_qsl(address.query)), body, self.headers)
                service.requests.append(request)
                try:
                    service.interfere(request)
                    status, reply = 200, service.answer(request)
                except RefusalError as refusal:
                    status, reply = refusal.args
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            do_GET = do_POST = do_DELETE = serve

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.base}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def config(self, *more, key=KEY, user="mira", deadline=30):
        lines = [f'url = "{self.url}"', f'api_key = "{key}"', f'user_id = "{user}"', self.settings, *more]
        return f"recall.deadline_seconds = {deadline}\n[{self.table}]\n" + "\n".join(lines)

    def go_down(self):
        self.interfere = lambda _: require(False, 503, {"detail": "Back soon."})

    def come_back(self):
        self.interfere = lambda _: None

    def enqueue(self, rows):
        task = str(uuid.uuid4())
        self.queued[task] = rows
        return task

    def work(self, succeeds=True):
        """Finish every queued task."""
        for task, rows in self.queued.items():
            self.outcomes[task] = succeeds
            self.rows += rows if succeeds else []
        self.queued = {}

    def hold(self, text, user="mira", **fields):
        self.rows.append(self.row(text, user, **fields))
        return self.rows[-1]["id"]

    def of_user(self, user):
        return [row for row in self.rows if row["user_id"] == user]

    def drop(self, memory_id):
        kept = [row for row in self.rows if row["id"] != memory_id]
        found, self.rows = len(kept) < len(self.rows), kept
        return found

    def texts(self):
        return [row.get("memory") or row["memory_value"] for row in self.rows]


class Mem0(Service):
    table = "mem0"

    def hold_for_agent(self, agent, text):
        self.hold(text, user=f"mira:agent:{agent}")

    def row(self, text, user, **fields):
        created = "2026-04-02T07:30:00+00:00"
        return {"id": str(uuid.uuid4()), "memory": text, "user_id": user, "created_at": created, **fields}

    def drawn(self, body):
        require(body.get("user_id") and body.get("messages"), 400, {"error": "An id and messages are required."})
        return [self.row(text, body["user_id"], metadata=body.get("metadata")) for text in drawn_from(body["messages"])]

    def search(self, body, default):
        rows = self.of_user(body["filters"]["user_id"])
        found = [row | {"score": 0.4} for row in rows if shares_a_word(body["query"], row["memory"])]
        return {"results": found[: body.get("top_k", default)]}


class HostedMem0(Mem0):
    def answer(self, request):
        given = request.headers["Authorization"]
        require(given == f"Token {KEY}", 401, {"detail": f"Invalid API key: {given}"})
        body = request.body
        match request.method, request.path.split("/")[1:]:
            case "POST", ["v3", "memories", "search", ""]:
                self.check_filters(body)
                return self.search(body, 10)
            case "POST", ["v3", "memories", ""]:
                self.check_filters(body)
                return self.page(self.filtered(body["filters"]), request.parameters)
            case "POST", ["v3", "memories", "add", ""]:
                return {"event_id": self.enqueue(self.drawn(body)), "status": "PENDING"}
            case "GET", ["v1", "event", event, ""] if event in self.queued or event in self.outcomes:
                return {"status": {None: "PENDING", True: "SUCCEEDED", False: "FAILED"}[self.outcomes.get(event)]}
            case "DELETE", ["v1", "memories", memory_id, ""] if self.drop(memory_id):
                return {"message": "Memory deleted successfully!"}
        raise RefusalError(404, {"error": "Not found."})

    def filtered(self, filters):
        """A filter that names no run matches only the memories that have none."""
        wanted = {name: value for part in filters.get("AND", [filters]) for name, value in part.items()}
        return [row for row in self.of_user(wanted["user_id"]) if ("session_id" in row) == ("run_id" in wanted)]

    def check_filters(self, body):
        require("user_id" not in body and body.get("filters"), 400, {"error": "Ids belong in filters."})

    def page(self, rows, parameters):
        number, size = int(parameters.get("page", 1)), int(parameters.get("page_size", 100))
        require(size <= 200, 400, {"error": "page_size is at most 200."})
        following = f"{self.url}/v3/memories/?page={number + 1}" if number * size < len(rows) else None
        return {"count": len(rows), "next": following, "results": rows[(number - 1) * size : number * size]}


class SelfHostedMem0(Mem0):
    settings = 'mode = "self-hosted"'

    def answer(self, request):
        require("Authorization" not in request.headers, 401, {"detail": "Invalid or expired token."})
        given = request.headers["X-API-Key"]
        require(given == KEY, 401, {"detail": f"Invalid API key: {given}"})
        match request.method, request.path.split("/")[1:]:
            case "POST", ["search"]:
                return self.search(request.body, 20)
            case "GET", ["memories"]:
                most = int(request.parameters.get("top_k", 20))
                require(most <= 1000, 422, {"detail": "top_k is at most 1000."})
                require("user_id" in request.parameters, 403, {"detail": "Admin role required."})
                return {"results": self.of_user(request.parameters["user_id"])[:most]}
            case "POST", ["memories"]:
                rows = self.drawn(request.body)
                self.rows += rows
                return {"results": [{"id": row["id"], "memory": row["memory"], "event": "ADD"} for row in rows]}
            case "DELETE", ["memories", memory_id] if self.drop(memory_id):
                return {"message": "Memory deleted successfully"}
        raise RefusalError(404, {"detail": "Not Found"})


class MemOS(Service):
    """Its refusals come with the status in `refusal_status`, since the real one is not documented."""

    table = "memos"
    base = "/api/openmem/v1"
    refusal_status = 200
    LISTS = (
        ("detail_factual", "memory_detail_list"),
        ("preference", "preference_detail_list"),
        ("event", "event_detail_list"),
        ("profile", "profile_detail_list"),
        ("tool_memory", "tool_memory_detail_list"),
        ("skill", "skill_detail_list"),
    )

    def __init__(self):
        super().__init__()
        self.bases = {}  # the texts in each knowledge base
        self.other_kinds = {}  # the rows of each kind but facts

    def hold_for_agent(self, agent, text):
        self.hold(text, info={"agent_id": agent})

    def row(self, text, user, **fields):
        return {"id": str(uuid.uuid4()), "memory_value": text, "user_id": user, "create_time": 1775115000000, **fields}

    def check(self, condition, code, message):
        require(condition, self.refusal_status, {"code": code, "message": message, "data": None})

    def answer(self, request):
        routes = {
            "/search/memory": self.search,
            "/get/memory": self.page,
            "/add/message": self.add,
            "/get/status": self.status,
            "/delete/memory": self.delete,
        }
        route = routes.get(request.path.removeprefix(self.base)) if request.path.startswith(self.base) else None
        require(route and request.method == "POST", 404, {"error": "Not Found"})
        given = request.headers["Authorization"]
        self.check(given == f"Token {KEY}", 40132, f"The API key is invalid: {given}")
        for name in ("user_id", "conversation_id"):
            self.check(len(request.body.get(name, "")) <= 100, 40000, f"{name} is too long")
        return {"code": 0, "message": "ok", "data": route(request.body)}

    def search(self, body):
        self.check(max(body["memory_limit_number"], body["preference_limit_number"]) <= 25, 40000, "limit above 25")
        rows = self.of_user(body["user_id"])
        for condition in body.get("filter", {}).get("user", {}).get("and", []):
            rows = [row for row in rows if condition.items() <= row.get("info", {}).items()]
        for base in body.get("knowledgebase_ids", []):
            self.check(base in self.bases, 40000, f"no knowledge base {base}")
            rows += [self.row(text, "") for text in self.bases[base]]
        found = [row for row in rows if shares_a_word(body["query"], row["memory_value"])]
        preferences = self.other_kinds.get("preference", [])
        return {"memory_detail_list": found[: body["memory_limit_number"]], "preference_detail_list": preferences}

    def page(self, body):
        number, size = body.get("page", 1), body.get("size", 10)
        self.check(number >= 1 and size <= 50, 40000, "size is at most 50")
        kinds = self.other_kinds | {"detail_factual": self.of_user(body["user_id"])}
        wanted = body.get("include_memory_view", ["detail_factual", "preference", "tool_memory"])
        lists = {name: kinds.get(kind, []) for kind, name in self.LISTS if kind in wanted}
        total = max(map(len, lists.values()))
        shown = {name: rows[(number - 1) * size : number * size] for name, rows in lists.items()}
        return shown | {"total": total, "size": size, "current": number, "pages": math.ceil(total / size)}

    def add(self, body):
        info = body.get("info", {})
        self.check(body.get("conversation_id") and body.get("messages"), 40000, "a parameter is missing")
        self.check(all(isinstance(value, str) for value in info.values()), 40000, "info holds only strings")
        texts = drawn_from(body["messages"])
        for base in body.get("allow_knowledgebase_ids", []):
            self.bases[base] += texts
        info = info | ({"agent_id": body["agent_id"]} if "agent_id" in body else {})
        task = self.enqueue([self.row(text, body["user_id"], info=info) for text in texts])
        return {"success": True, "task_id": task, "status": "running"}

    def status(self, body):
        return {"status": {None: "running", True: "completed", False: "failed"}[self.outcomes.get(body["task_id"])]}

    def delete(self, body):
        if "user_id" in body:
            self.rows = [row for row in self.rows if row["user_id"] != body["user_id"]]
        for memory_id in body.get("memory_ids", []):
            self.check(self.drop(memory_id), 40307, "no such memory")
        return {"success": True}


def only(*kinds):
    """Run a test with these services alone."""
    return pytest.mark.parametrize("service", kinds, indirect=True)
