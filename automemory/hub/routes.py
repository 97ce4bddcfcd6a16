"""The routes of TencentDB Agent Memory's protocol. Their docstrings are shown at `/docs`."""

import time
from collections.abc import Callable
from functools import partial

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from automemory.hub import answers
from automemory.hub.answers import Data
from automemory.hub.bodies import Add, CodeSearch, ConversationSearch, Import, MemorySearch, Search, WikiSearch
from automemory.hub.jobs import Jobs
from automemory.hub.keys import Key
from automemory.hub.teams import Teams
from automemory.memory import Memory
from automemory.scopes import ScopeKind

router = APIRouter()


@router.get("/health")
async def health() -> Data:
    """Says that the hub is up."""
    return _success({"status": "ok"})


@router.post("/v2/conversation/search")
async def search_conversations(request: Request, body: Search) -> JSONResponse:
    """The messages and entries of all the team's agents."""
    return await _read(request, partial(answers.search_conversations, body), ScopeKind.AGENT)


@router.post("/v3/skill/search")
async def search_skills(request: Request, body: Search) -> JSONResponse:
    """The knowledge base `skills`, one item to a skill."""
    return await _read(request, partial(answers.search_skills, body), ScopeKind.BASE)


@router.post("/v3/wiki/search")
async def search_wiki(request: Request, body: WikiSearch) -> JSONResponse:
    """The knowledge base that `wiki_id` names, or `wiki`."""
    return await _read(request, partial(answers.search_wiki, body), ScopeKind.BASE)


@router.post("/v3/code-graph/search")
async def search_code(request: Request, body: CodeSearch) -> JSONResponse:
    """A symbol in the knowledge base that `code_graph_id` names, or `code`. Other words are searched for."""
    return await _read(request, partial(answers.search_code, body), ScopeKind.BASE)


@router.post("/api/v1/chat-memory/import")
async def import_messages(request: Request, body: Import) -> JSONResponse:
    """Captures the messages for the key's agent. Sending them again adds nothing."""
    return await _capture(request, partial(answers.import_messages, body))


@router.post("/v3/conversation/add")
async def add_messages(request: Request, body: Add) -> JSONResponse:
    """Captures the messages as the import does, and gives their ids."""
    return await _capture(request, partial(answers.add_messages, body))


@router.post("/v3/conversation/search")
async def search_in_conversation(request: Request, body: ConversationSearch) -> JSONResponse:
    """The messages and entries of all the team's agents or, with `session_id`, the messages of one conversation."""
    return await _read(request, partial(answers.search_in_conversation, body), ScopeKind.AGENT)


@router.post("/v3/atomic/search")
async def search_memories(request: Request, body: MemorySearch) -> JSONResponse:
    """What the team knows that bears on a prompt, which is often nothing."""
    return await _read(request, partial(answers.search_memories, body), ScopeKind.AGENT)


@router.post("/v3/core/read")
async def read_persona(request: Request) -> JSONResponse:
    """The profile of the key's agent. The rules that other agents were given are not in it."""
    return await _read(request, answers.read_persona, ScopeKind.GLOBAL)


@router.post("/v3/scenario/ls")
async def list_scenarios() -> Data:
    """Lists none, because a client would try to read them from Tencent's object storage."""
    return _success({"entries": [], "total": 0})


async def _capture(request: Request, capture: Callable[[Memory], Data]) -> JSONResponse:
    key: Key = request.scope["key"]
    jobs: Jobs = request.app.state.jobs

    def capture_and_index(memory: Memory) -> Data:
        data = capture(memory)
        jobs.index_soon(key.team)
        return data

    return await _respond(request, capture_and_index, ScopeKind.AGENT, request.app.state.import_threads)


async def _read(request: Request, answer: Callable[[Memory], Data], reading: ScopeKind) -> JSONResponse:
    key: Key = request.scope["key"]
    jobs: Jobs = request.app.state.jobs
    shared_keywords = jobs.keywords.of(key.team)
    asked_at = time.monotonic()

    def answer_with_others(memory: Memory) -> Data:
        memory.share_keywords(shared_keywords, asked_at)
        return answer(memory)

    return await _respond(request, answer_with_others, reading)


async def _respond(
    request: Request, answer: Callable[[Memory], Data], reading: ScopeKind, threads: CapacityLimiter | None = None
) -> JSONResponse:
    """Work out the answer on a thread, as the agent and the team of the request's key."""
    key: Key = request.scope["key"]
    teams: Teams = request.app.state.teams
    jobs: Jobs = request.app.state.jobs

    def answer_as_key() -> Data:
        with teams.memory(key.team, key.agent, reading) as memory:
            memory.keep_store_open(jobs.stores)
            return answer(memory)

    data = await to_thread.run_sync(answer_as_key, limiter=threads)
    return JSONResponse(_success(data))


def _success(data: Data) -> Data:
    return {"code": 0, "message": "ok", "data": data}
