"""The clients of mem0: the hosted platform, and the server that users run themselves."""

from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlencode

from automemory.external.protocol import Message, RejectedError, SetupError
from automemory.external.sources.memories import RemoteMemory, Row, mark, remote_memory
from automemory.external.sources.service import Added, Page, Pages, Service, account_of, explained
from automemory.home.openclaw import MAIN_AGENT
from automemory.remote.http import RefusedError, request_json
from automemory.settings import Mem0

_PAGE_SIZE = 200
_MAX_SELF_HOSTED_ROWS = 1000
_ADD_SECONDS = 60  # A self-hosted server answers only when its language model has read the messages.
_STORING_EVENTS = ("ADD", "UPDATE")


def mem0_service(settings: Mem0, agent: str, seconds: float) -> Service:
    """The client that the settings ask for. `seconds` is the time limit of each request."""
    key = settings.api_key.strip()
    if settings.mode == "hosted":
        return HostedMem0(settings, agent, seconds, {"Authorization": f"Token {key}"} if key else {})
    if not settings.url:
        raise SetupError("a self-hosted mem0 has no usual address.", "set mem0.url")
    # This server would read an `Authorization` header as a login, and refuse it.
    return SelfHostedMem0(settings, agent, seconds, {"X-API-Key": key} if key else {})


class _Mem0:
    """What both kinds of server share."""

    keeps = "mem0 may keep the messages themselves, and the history of a deleted memory."

    def __init__(self, settings: Mem0, agent: str, seconds: float, headers: dict[str, str]) -> None:
        self._url = settings.address.rstrip("/")
        self._seconds = seconds
        self._headers = headers
        self._user_id = settings.user_id
        if settings.per_agent and agent != MAIN_AGENT:
            self._user_id += f":agent:{agent}"  # as mem0's own plugin for OpenClaw has it
        self.account = account_of(self._user_id, self._url)
        self.write_bases: list[str] = []
        self.session_pages: Pages | None = None

    def _search(self, route: str, query: str, limit: int) -> list[RemoteMemory]:
        body = {"query": query, "filters": {"user_id": self._user_id}, "top_k": limit}
        return _memories(self._call("POST", route, body)["results"])

    def _to_add(self, messages: list[Message]) -> object:
        """There is no `run_id`, which would make them memories of one conversation only."""
        sent = [{"role": message["role"], "content": message["content"]} for message in messages]
        return {"messages": sent, "user_id": self._user_id, "metadata": mark(messages)}

    def _call(
        self, method: str, route: str, body: object = None, *, missing_ok: bool = False, seconds: float = 0
    ) -> Any:
        """The reply. With `missing_ok`, it is None if the server lacks what the route names."""
        timeout = max(seconds, self._seconds)
        try:
            return request_json(method, self._url + route, body=body, headers=self._headers, timeout=timeout)
        except RefusedError as error:
            if missing_ok and error.status == HTTPStatus.NOT_FOUND:
                return None
            key_fix = "check mem0.api_key and mem0.mode"
            raise explained(error, key_fix=key_fix, address_fix="check mem0.url and mem0.mode") from None


class HostedMem0(_Mem0):
    """One user's memories on mem0's platform. `Service` says what each method does."""

    def __init__(self, settings: Mem0, agent: str, seconds: float, headers: dict[str, str]) -> None:
        super().__init__(settings, agent, seconds, headers)
        # By mem0's manual, a filter on the user alone leaves out the memories that have a `run_id`.
        self.session_pages = partial(self._page, {"AND": [{"user_id": self._user_id}, {"run_id": "*"}]})

    def find(self, query: str, limit: int) -> list[RemoteMemory]:
        """Search."""
        return self._search("/v3/memories/search/", query, limit)

    def page(self, number: int) -> Page:
        """A page of the user's memories."""
        return self._page({"user_id": self._user_id}, number)

    def _page(self, filters: object, number: int) -> Page:
        """The address in `next` is not followed, so the key goes nowhere but to the configured host."""
        route = f"/v3/memories/?page={number}&page_size={_PAGE_SIZE}"
        reply = self._call("POST", route, {"filters": filters})
        return Page(_memories(reply["results"]), is_last=not reply.get("next"), at_least=int(reply.get("count") or 0))

    def add(self, session: str, messages: list[Message]) -> Added:
        """The platform queues the messages, and names an event to ask after."""
        reply = self._call("POST", "/v3/memories/add/", self._to_add(messages))
        return Added(receipt=None if _has_succeeded(reply) else str(reply["event_id"]))

    def has_stored(self, receipt: str) -> bool:
        """An event that the platform no longer knows counts as stored, since sending again would double it."""
        event = self._call("GET", f"/v1/event/{quote(receipt, safe='')}/", missing_ok=True)
        return event is None or _has_succeeded(event)

    def delete(self, memory_id: str) -> None:
        """Delete one memory."""
        self._call("DELETE", f"/v1/memories/{quote(memory_id, safe='')}/", missing_ok=True)


class SelfHostedMem0(_Mem0):
    """One user's memories on a server of their own. Its routes have no final slash."""

    def find(self, query: str, limit: int) -> list[RemoteMemory]:
        """Search."""
        return self._search("/search", query, limit)

    def page(self, number: int) -> Page:
        """The server has only one page, and does not say whether there is more."""
        parameters = urlencode({"user_id": self._user_id, "top_k": _MAX_SELF_HOSTED_ROWS})
        memories = _memories(self._call("GET", f"/memories?{parameters}")["results"])
        is_full = len(memories) >= _MAX_SELF_HOSTED_ROWS
        doubt = f"a self-hosted mem0 lists at most {_MAX_SELF_HOSTED_ROWS:,} memories." if is_full else ""
        return Page(memories, is_last=True, doubt=doubt)

    def add(self, session: str, messages: list[Message]) -> Added:
        """The server stores the messages at once, and names the memories that it made."""
        results = self._call("POST", "/memories", self._to_add(messages), seconds=_ADD_SECONDS)["results"]
        return Added(ids=[str(result["id"]) for result in results if result.get("event") in _STORING_EVENTS])

    def has_stored(self, receipt: str) -> bool:
        """Only the hosted platform gives receipts, so this server cannot be asked about one."""
        return True

    def delete(self, memory_id: str) -> None:
        """Delete one memory."""
        self._call("DELETE", f"/memories/{quote(memory_id, safe='')}", missing_ok=True)


def _memories(rows: list[Row]) -> list[RemoteMemory]:
    return [remote_memory(row, row.get("memory"), row.get("created_at")) for row in rows]


def _has_succeeded(event: Row) -> bool:
    if event["status"] == "FAILED":
        raise RejectedError("mem0 took the messages, and then failed to store them.")
    return bool(event["status"] == "SUCCEEDED")
