"""The client of MemOS Cloud."""

from typing import Any

from automemory.errors import UnavailableError
from automemory.external.protocol import Message, RejectedError, SetupError
from automemory.external.sources.memories import RemoteMemory, Row, mark, remote_memory
from automemory.external.sources.memos_rows import memos_rows
from automemory.external.sources.service import Added, Page, Pages, account_of, explained
from automemory.home.openclaw import MAIN_AGENT
from automemory.remote.http import RefusedError, request_json
from automemory.remote.refusals import code_in, server_words
from automemory.settings import Memos
from automemory.text.plain import short_hash

_MAX_ID_CHARS = 100
_MAX_HITS = 25
_PAGE_SIZE = 50  # of each kind of memory
_ALL_KINDS = ("detail_factual", "preference", "event", "profile", "tool_memory", "skill")
_SUCCESS_CODE = 0
_REQUEST_CODES = range(40000, 40100)
_KEY_CODES = range(40100, 40200)
_QUOTA_CODE = 40304
_NO_SUCH_MEMORY_CODE = 40307
_FIRST_OWN_CODE = 10_000  # A gateway in front of MemOS may put its HTTP status in `code`.
_CHECK_KEY = "check memos.api_key, and that memos.url is of the region that issued it"
_CHECK_ADDRESS = "check memos.url"


class _NoSuchMemoryError(RejectedError):
    """The request names a memory that does not exist."""


class MemosCloud:
    """One user's memories on MemOS Cloud, as one agent sees them. `Service` says what each method does."""

    keeps = "MemOS keeps the messages themselves, and what it added to a profile. Delete those in its console."

    def __init__(self, settings: Memos, agent: str, seconds: float) -> None:
        """`seconds` is the time limit of each request."""
        if not 0 < len(settings.user_id) <= _MAX_ID_CHARS:
            raise SetupError(f"MemOS takes a user id of 1 to {_MAX_ID_CHARS} characters.", "check memos.user_id")
        self._settings = settings
        self._url = settings.address.rstrip("/")
        self._key = settings.api_key.strip()
        self._seconds = seconds
        # As in MemOS's own plugin for OpenClaw, the main agent is not set apart.
        self._agent_id = agent if settings.per_agent and agent != MAIN_AGENT else None
        self.account = account_of(settings.user_id, self._url)
        self.write_bases = settings.write_bases
        self.session_pages: Pages | None = None

    def find(self, query: str, limit: int) -> list[RemoteMemory]:
        """Search the user's facts and preferences, and the knowledge bases that this agent reads."""
        limit = min(limit, _MAX_HITS)
        body: dict[str, object] = {
            "user_id": self._settings.user_id,
            "query": query,
            "memory_limit_number": limit,
            "include_preference": True,
            "preference_limit_number": limit,
        }
        if self._settings.read_bases:
            body["knowledgebase_ids"] = self._settings.read_bases
        if self._agent_id:  # Under `user`, the filter leaves the knowledge bases alone.
            body["filter"] = {"user": {"and": [{"agent_id": self._agent_id}]}}
        return _memories(self._post("/search/memory", body))

    def page(self, number: int) -> Page:
        """A page of the user's memories of every kind and every agent."""
        user_id = self._settings.user_id
        body = {"user_id": user_id, "page": number, "size": _PAGE_SIZE, "include_memory_view": _ALL_KINDS}
        data = self._post("/get/memory", body)
        pages = int(data.get("pages") or 0)
        # `total` counts the largest kind. That may be a profile with no field filled in, but not past one page.
        at_least = int(data.get("total") or 0) if pages > 1 else 0
        return Page(_memories(data), is_last=number >= pages, at_least=at_least)

    def add(self, session: str, messages: list[Message]) -> Added:
        """MemOS queues the messages, and names a task to ask after."""
        body: dict[str, object] = {
            "user_id": self._settings.user_id,
            "conversation_id": session if 0 < len(session) <= _MAX_ID_CHARS else short_hash(session),
            "messages": [_as_sent(message) for message in messages],
            "info": mark(messages),
            "async_mode": True,
            "allow_public": False,
        }
        if self._agent_id:
            body["agent_id"] = self._agent_id
        if self.write_bases:
            body["allow_knowledgebase_ids"] = self.write_bases
        task = self._post("/add/message", body)
        return Added(receipt=None if _has_completed(task) else task.get("task_id"))

    def has_stored(self, receipt: str) -> bool:
        """A task that MemOS no longer knows counts as stored, since sending again would double it."""
        try:
            task = self._post("/get/status", {"task_id": receipt})
        except RejectedError:
            return True
        return _has_completed(task)

    def delete(self, memory_id: str) -> None:
        """The request never holds a `user_id`, which would delete all that the user has."""
        try:
            outcome = self._post("/delete/memory", {"memory_ids": [memory_id]})
        except _NoSuchMemoryError:
            return
        if not outcome["success"]:
            raise RejectedError("MemOS answered that it did not delete a memory.")

    def _post(self, route: str, body: object) -> Any:
        """The `data` of the reply. Its `code` decides, whatever its HTTP status is."""
        headers = {"Authorization": f"Token {self._key}"} if self._key else {}
        try:
            reply = request_json("POST", self._url + route, body=body, headers=headers, timeout=self._seconds)
        except RefusedError as error:
            reply = error.reply
            if (code_in(reply) or 0) < _FIRST_OWN_CODE:
                raise explained(error, key_fix=_CHECK_KEY, address_fix=_CHECK_ADDRESS) from None
        code = code_in(reply)
        if code is None:
            raise SetupError(f"the reply to {route} is not that of MemOS.", _CHECK_ADDRESS)
        if code != _SUCCESS_CODE:
            said = server_words(reply, filter(None, [self._key]))
            raise _refusal(code, f"MemOS answered {route} with code {code}. It said: {said.rstrip('.')}.")
        return reply["data"]


def _refusal(code: int, problem: str) -> UnavailableError:
    if code in _KEY_CODES:
        return SetupError(problem, _CHECK_KEY)
    if code == _QUOTA_CODE:
        return SetupError(problem, "raise the quota in MemOS's console")
    if code == _NO_SUCH_MEMORY_CODE:
        return _NoSuchMemoryError(problem)
    if code in _REQUEST_CODES:
        return RejectedError(problem)
    return UnavailableError(problem)


def _memories(data: Row) -> list[RemoteMemory]:
    return [remote_memory(row, row["text"], row.get("create_time")) for row in memos_rows(data)]


def _as_sent(message: Message) -> dict[str, str]:
    return {"role": message["role"], "content": message["content"], "chat_time": message["ts"]}


def _has_completed(task: Row) -> bool:
    if task.get("success") is False or task.get("status") == "failed":
        raise RejectedError("MemOS failed to store the messages.")
    return task.get("status") == "completed"
