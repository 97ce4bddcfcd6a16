"""Turns each request into calls of `Memory`, and their results into the `data` that the protocol expects."""

from datetime import datetime

from automemory.errors import UsageError
from automemory.hub.bodies import CodeSearch, ConversationSearch, Import, MemorySearch, MemoryType, Search, WikiSearch
from automemory.memory import Memory
from automemory.records import Kind, Record, Role
from automemory.scopes import ScopeKind
from automemory.text.plain import escape_for_prompt, one_line
from automemory.text.standing_rules import is_standing_rule

Data = dict[str, object]

_PASSAGES_PER_SKILL = 3  # Several of the best passages may be of one skill.
_SYMBOL_RECORDS_PER_HIT = 4  # A definition or a caller takes less room than a hit.
_MAX_SYMBOL_CHARS = 200
_SHOWN_NAME_CHARS = 80
_RECALLED_PER_TYPED_HIT = 3  # Those of the other types are dropped afterwards.
_MAX_MEMORY_CHARS = 500
# Every other kind is episodic.
_TYPES_BY_KIND: dict[str, MemoryType] = {
    Kind.FACT: MemoryType.PERSONA,
    Kind.CORRECTION: MemoryType.INSTRUCTION,
    Kind.LEARNING: MemoryType.INSTRUCTION,
    Kind.PRACTICE: MemoryType.INSTRUCTION,
}


def search_conversations(body: Search, memory: Memory) -> Data:
    """The best messages and entries."""
    hits = memory.search(body.query, body.limit)
    return {"messages": [_as_message(hit) for hit in hits]}


def search_in_conversation(body: ConversationSearch, memory: Memory) -> Data:
    """The best messages of the conversation that is named, or else as `search_conversations`."""
    if not body.session_id:
        return search_conversations(body, memory)
    hits = memory.search_conversation(one_line(body.session_id), body.query, body.limit)
    return {"messages": [_as_message(hit) for hit in hits]}


def search_memories(body: MemorySearch, memory: Memory) -> Data:
    """A recall. The client puts all of it before the prompt, so a weak match must not be in it."""
    wanted = body.limit * _RECALLED_PER_TYPED_HIT if body.type else body.limit
    hits = [hit for hit in memory.recall_up_to(body.query, wanted) if body.type in (None, _type_of(hit))]
    return {"items": [_as_memory(hit) for hit in hits[: body.limit]]}


def read_persona(memory: Memory) -> Data:
    """The profile, with the times of its oldest and newest entry."""
    profile = memory.profile()
    times = sorted((entry.time for entry in profile.entries if entry.time), key=datetime.fromisoformat)
    return {
        "content": profile.text or None,
        "created_at": times[0] if times else None,
        "updated_at": times[-1] if times else None,
    }


def search_skills(body: Search, memory: Memory) -> Data:
    """The best passage of each of the best skills."""
    scope = _base_scope(memory, None, default="skills")
    hits = _search_base(memory, scope, body.query, _PASSAGES_PER_SKILL * body.limit)
    best_of_each_file = {hit.path: hit for hit in reversed(hits)}
    ranked = sorted(best_of_each_file.values(), key=lambda hit: hit.score or 0, reverse=True)
    return {"items": [_as_skill(hit) for hit in ranked[: body.limit]]}


def search_wiki(body: WikiSearch, memory: Memory) -> Data:
    """The best passages of a base of documents."""
    scope = _base_scope(memory, body.wiki_id, default="wiki")
    hits = _search_base(memory, scope, body.query, body.limit)
    pages = [_as_page(hit) for hit in _with_relative_paths(memory, hits)]
    return {"results": pages, "links": [], "count": len(pages)}


def search_code(body: CodeSearch, memory: Memory) -> Data:
    """The symbol that the query names, or else the best passages of a base of code."""
    scope = _base_scope(memory, body.code_graph_id, default="code")
    if scope is None:
        return {"text": "", "isError": False}
    symbol = memory.symbol(body.query[:_MAX_SYMBOL_CHARS], scope)
    definitions = symbol.definitions
    if not (definitions or symbol.callers):
        definitions = memory.search(body.query, body.limit, scope=scope)
    most = _SYMBOL_RECORDS_PER_HIT * body.limit
    shown = symbol._replace(
        definitions=_with_relative_paths(memory, definitions[:most]),
        modules=_with_relative_paths(memory, symbol.modules[:most]),
        callers=_with_relative_paths(memory, symbol.callers[:most]),
    )
    return {"text": shown.text, "isError": False}


def import_messages(body: Import, memory: Memory) -> Data:
    """Capture the messages. Those that were sent before count as accepted too."""
    session = one_line(body.session_id)
    messages = _messages_of(body)
    memory.ingest(session, messages)
    return {"imported": True, "block_id": session, "session_id": session, "accepted_count": len(messages)}


def add_messages(body: Import, memory: Memory) -> Data:
    """As `import_messages`, with the id of each."""
    session = one_line(body.session_id)
    messages = _messages_of(body)
    memory.ingest(session, messages)
    return {"accepted_ids": memory.message_ids(session, messages), "total_count": len(messages)}


def _messages_of(body: Import) -> list[tuple[str, str, datetime | None]]:
    return [(message.role, message.content, message.utc_time) for message in body.messages]


def _base_scope(memory: Memory, requested: str | None, default: str) -> str | None:
    """None if the team lacks the default base. It is an error only to ask for another that the team lacks."""
    name = requested or default
    if name == "default":
        name = default
    if memory.has_base(name):
        return ScopeKind.BASE.named(name)
    if name != default:
        raise UsageError(f"this team has no knowledge base {one_line(name, _SHOWN_NAME_CHARS)!r}.")
    return None


def _search_base(memory: Memory, scope: str | None, query: str, limit: int) -> list[Record]:
    if scope is None:
        return []
    return memory.search(query, limit, scope=scope)


def _with_relative_paths(memory: Memory, records: list[Record]) -> list[Record]:
    """Where the hub keeps its files is not a client's business."""
    return [record._replace(path=memory.relative_path(record)) for record in records]


def _as_message(hit: Record) -> Data:
    role = Role.ASSISTANT if hit.speaker == Role.ASSISTANT else Role.USER
    return {"id": hit.id, "role": role.value, "content": hit.text, "timestamp": hit.time, "score": hit.score}


def _as_memory(hit: Record) -> Data:
    """The client puts the content between tags of its own, as it is."""
    content = escape_for_prompt(hit.text, _MAX_MEMORY_CHARS)
    times = {"created_at": hit.time, "updated_at": hit.time}
    return {"id": hit.id, "type": _type_of(hit).value, "content": content, "score": hit.score, **times}


def _type_of(hit: Record) -> MemoryType:
    if hit.kind == Kind.FACT and is_standing_rule(hit.text):
        return MemoryType.INSTRUCTION
    return _TYPES_BY_KIND.get(hit.kind, MemoryType.EPISODIC)


def _as_skill(hit: Record) -> Data:
    top_heading = hit.title.partition(" > ")[0]
    return {"name": top_heading, "description": hit.title, "snippet": hit.text, "score": hit.score}


def _as_page(hit: Record) -> Data:
    return {"path": hit.path, "title": hit.title, "snippet": hit.text, "score": hit.score, "type": "page"}
