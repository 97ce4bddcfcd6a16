"""Chooses which hits go before a turn, and words the block that carries them."""

from collections.abc import Callable, Iterator

from automemory.index.rows import Row
from automemory.recall.ranking import Hit
from automemory.settings import Recall
from automemory.text.plain import clip

LINE_CHARS = 600


def current_first(
    hits: list[Hit], superseded: list[Row], find: Callable[[str], Row | None], keep_old: bool
) -> Iterator[Hit]:
    """A superseded fact, the message that stated it and the reply to that all give way to the current fact."""
    successors = {name: old.successor for old in superseded for name in (old.id, *old.keys.split())}
    outdated = {(hit.row.thread, hit.row.position + 1): hit.row.keys for hit in hits if hit.row.keys in successors}
    seen = set()
    for hit in hits:
        row = hit.row
        replied_to = outdated.get((row.thread, row.position)) if row.origin == "assistant" else None
        name = (replied_to or row.keys) if row.kind == "log" else row.id
        shown = [hit]
        if name in successors:
            for _ in superseded:
                name = successors.get(name) or name
            current = find(name)
            shown = [hit._replace(row=current)] if current and current.status != "superseded" else []
            shown += [hit._replace(points=hit.points - 0.01)] if keep_old else []
        for one in shown:
            if one.row.id not in seen:
                seen.add(one.row.id)
                yield one


def choose(
    hits: list[Hit], settings: Recall, session: str | None, prompt: str, given: Callable[[str], bool]
) -> list[Hit]:
    """The relevant hits that fit the budgets, long-term memory before this conversation's own."""
    entries = {key: hit.row for hit in hits if hit.row.kind != "log" for key in hit.row.keys.split()}

    def wanted(hit: Hit) -> bool:
        row = hit.row
        if min(hit.score, hit.relevance) < settings.threshold or row.origin == "digest" or given(row.id):
            return False
        if row.kind != "log":
            return settings.tool_memories or row.origin != "tool"
        # The entry is the better copy of a message, unless it is only an excerpt.
        entry = entries.get(row.keys)
        replaced = entry is not None and entry.text.partition("\n")[0] not in row.text
        refuted = any(other.text.endswith(f"Corrected: {row.text}") for other in entries.values())
        return not (replaced or refuted or (session and row.text == prompt))

    def is_present(row: Row) -> bool:
        return bool(session) and (row.session == session or row.scope.startswith("session:"))

    chosen: list[Hit] = []
    room = settings.max_chars
    for hit in sorted(filter(wanted, hits), key=lambda hit: is_present(hit.row))[: settings.limit]:
        text = clip(hit.row.text, min(LINE_CHARS, max(1, settings.max_chars)))
        if len(text) <= room:
            chosen.append(hit._replace(row=hit.row._replace(text=text)))
            room -= len(text)
    return chosen
