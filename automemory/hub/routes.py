"""The five routes of TencentDB Agent Memory's protocol, each a call of `Memory`."""

from collections.abc import Callable
from datetime import UTC
from functools import partial

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from automemory.errors import UsageError
from automemory.hub.bodies import CodeSearch, Import, Search, WikiSearch
from automemory.memory import Memory
from automemory.records import Record
from automemory.routine.ingest import Message
from automemory.text.plain import one_line

router = APIRouter()
Data = dict[str, object]


@router.get("/health")
async def health() -> Data:
    return {"code": 0, "message": "ok", "data": {"status": "ok"}}


@router.post("/v2/conversation/search")
async def search_conversations(request: Request, body: Search) -> JSONResponse:
    """The messages and entries of all the team's agents."""

    def search(memory: Memory) -> Data:
        hits = memory.search(body.query, body.limit)
        return {
            "messages": [
                {
                    "id": h.id,
                    "role": "assistant" if h.speaker == "assistant" else "user",
                    "content": h.text,
                    "timestamp": h.time,
                    "score": h.score,
                }
                for h in hits
            ]
        }

    return await _answer(request, search, "agent:")


@router.post("/v3/skill/search")
async def search_skills(request: Request, body: Search) -> JSONResponse:
    """The knowledge base `skills`, one item to a skill."""

    def search(memory: Memory) -> Data:
        best = {hit.path: hit for hit in reversed(_in_base(memory, None, "skills", body.query, 3 * body.limit))}
        hits = sorted(best.values(), key=lambda hit: -(hit.score or 0))[: body.limit]
        return {
            "items": [
                {"name": h.title.partition(" > ")[0], "description": h.title, "snippet": h.text, "score": h.score}
                for h in hits
            ]
        }

    return await _answer(request, search, "kb:")


@router.post("/v3/wiki/search")
async def search_wiki(request: Request, body: WikiSearch) -> JSONResponse:
    """The knowledge base that `wiki_id` names, or `wiki`."""

    def search(memory: Memory) -> Data:
        hits = _in_base(memory, body.wiki_id, "wiki", body.query, body.limit)
        results = [
            {"path": memory.relative_path(h), "title": h.title, "snippet": h.text, "score": h.score, "type": "page"}
            for h in hits
        ]
        return {"results": results, "links": [], "count": len(results)}

    return await _answer(request, search, "kb:")


@router.post("/v3/code-graph/search")
async def search_code(request: Request, body: CodeSearch) -> JSONResponse:
    """A symbol in the knowledge base that `code_graph_id` names, or `code`. Other words are searched for."""

    def search(memory: Memory) -> Data:
        if not (scope := _base(memory, body.code_graph_id, "code")):
            return {"text": "", "isError": False}
        symbol = memory.symbol(body.query[:200], scope)
        if not (symbol.definitions or symbol.callers):
            symbol = symbol._replace(definitions=memory.search(body.query, body.limit, scope=scope))
        parts = [
            [r._replace(path=memory.relative_path(r)) for r in group[: body.limit * 4]]
            for group in (symbol.definitions, symbol.modules, symbol.callers)
        ]
        return {"text": type(symbol)(symbol.name, *parts).text, "isError": False}

    return await _answer(request, search, "kb:")


@router.post("/api/v1/chat-memory/import")
async def import_messages(request: Request, body: Import) -> JSONResponse:
    """Captures the messages for the key's agent. Sending them again adds nothing."""
    messages = [
        Message(m.role, m.content, m.ts and m.ts.replace(tzinfo=m.ts.tzinfo or UTC).astimezone(UTC))
        for m in body.messages
    ]
    session, key, state = one_line(body.session_id), request.scope["key"], request.app.state

    def ingest(memory: Memory) -> Data:
        memory.ingest(session, messages)
        state.index_soon(key.team)
        return {"imported": True, "block_id": session, "session_id": session, "accepted_count": len(messages)}

    return await _answer(request, ingest, "agent:", state.importing)


async def _answer(
    request: Request, work: Callable[[Memory], Data], reading: str, threads: CapacityLimiter | None = None
) -> JSONResponse:
    return JSONResponse(
        {
            "code": 0,
            "message": "ok",
            "data": await to_thread.run_sync(partial(_as_key, request, work, reading), limiter=threads),
        }
    )


def _as_key(request: Request, work: Callable[[Memory], Data], reading: str) -> Data:
    key, state = request.scope["key"], request.app.state
    context = state.teams.context(key.team, key.agent, reading)
    state.keeper.hold(context)
    with Memory.from_context(context) as memory:
        return work(memory)


def _base(memory: Memory, named: str | None, usual: str) -> str | None:
    """None if the team has no such base, and the request named none."""
    name = usual if named in (None, "", "default") else named
    if not memory.has_base(name) and name != usual:
        raise UsageError(f"this team has no knowledge base {one_line(str(name), 80)!r}.")
    return f"kb:{name}" if memory.has_base(name) else None


def _in_base(memory: Memory, named: str | None, usual: str, query: str, limit: int) -> list[Record]:
    scope = _base(memory, named, usual)
    return memory.search(query, limit, scope=scope) if scope else []
