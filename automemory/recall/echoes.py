"""Drops the agent's repetitions of a fact that has since been superseded."""

from automemory.index.keywords import KeywordIndex
from automemory.index.rows import Row
from automemory.recall.hits import Hit
from automemory.records import Kind, Role


def without_stale_echoes(hits: list[Hit], index: KeywordIndex, scopes: list[str]) -> list[Hit]:
    """The hits, without the replies that give an old value and not the current one."""
    if not any(_is_reply(hit.row) for hit in hits):
        return hits
    superseded = index.superseded(scopes)
    return [hit for hit in hits if not any(_is_stale_echo(hit.row, old, index, scopes) for old in superseded)]


def _is_reply(row: Row) -> bool:
    return row.kind == Kind.LOG and row.origin == Role.ASSISTANT


def _is_stale_echo(reply: Row, old: Row, index: KeywordIndex, scopes: list[str]) -> bool:
    if not _is_reply(reply) or set(old.terms.split()).isdisjoint(reply.terms.split()):
        return False
    from automemory.text.echoes import content, echoes

    old_fact = old.text.partition("\n")[0]
    successors = index.with_id(old.successor, scopes) if old.successor else []
    if not successors:
        return echoes(reply.text, old_fact)
    before = content(old_fact)
    after = content(successors[0].text.partition("\n")[0])
    said = set(reply.terms.split())
    new_value = after - before
    if new_value and new_value <= said:
        return False
    old_value = before - after
    gives_old_value = bool(old_value) and old_value <= said and not said.isdisjoint(before & after)
    return gives_old_value or echoes(reply.text, old_fact)
