"""Memory: the entries, one entry with its history, and the profile."""

from http import HTTPStatus
from math import ceil
from typing import Annotated

from fastapi import APIRouter, Form, Response

from automemory.errors import AutomemoryError
from automemory.memory import Memory
from automemory.records import ENTRY_KINDS, STATUSES, Kind, Record
from automemory.web.paging import PAGE_SIZE, Page
from automemory.web.visit import Visit, Visiting

router = APIRouter(prefix="/memory")

_RELATED_HITS = 8
_ENTRY_PATH = "/memory/entry"
_Text = Annotated[str, Form()]


@router.get("")
def show(visit: Visiting, q: str = "", scope: str = "", kind: str = "", status: str = "", page: int = 1) -> Response:
    """A page of the entries that pass the filters. With a search, also what else comes close to it."""
    page = max(1, page)
    with visit.memory() as memory:
        start = (page - 1) * PAGE_SIZE
        found = memory.browse(q, kind=kind, status=status, scope=scope or None, start=start, limit=PAGE_SIZE)
        if page > 1 and not found.records:
            filters = {"q": q, "scope": scope, "kind": kind, "status": status}
            return visit.redirect("/memory", page=min(page - 1, ceil(found.total / PAGE_SIZE)), **filters)
        wants_related = q.strip() and found.total < PAGE_SIZE and not (kind or status)
        return visit.render(
            "memory/index.html",
            page=Page(found.records, page, found.total),
            related=_related(memory, q, scope, found.records) if wants_related else [],
            in_profile={record.id for record in memory.profile().entries},
            words=q,
            filters={"kind": (kind, ENTRY_KINDS), "status": (status, STATUSES), "scope": (scope, memory.scopes())},
        )


@router.get("/profile")
def show_profile(visit: Visiting) -> Response:
    """What the agent is told on every turn, against its budget."""
    with visit.memory() as memory:
        return visit.render("memory/profile.html", profile=memory.profile(), budget=memory.settings.profile.max_chars)


@router.get("/new")
def show_new(visit: Visiting) -> Response:
    """The form for a new entry."""
    with visit.memory() as memory:
        return _new_entry_form(visit, memory)


@router.post("/new")
def add(visit: Visiting, text: _Text = "", kind: _Text = Kind.FACT.value, scope: _Text = "") -> Response:
    """Store an entry."""
    with visit.memory() as memory:
        try:
            record = memory.store(_with_plain_line_ends(text), kind, scope or None)
        except AutomemoryError as error:
            visit.warnings.append(str(error))
            return _new_entry_form(visit, memory, text, HTTPStatus.BAD_REQUEST)
    outcome = "added_again" if (record.count or 1) > 1 else "added"
    return _to_entry(visit, record, outcome)


@router.get("/entry")
def show_entry(visit: Visiting, id: str) -> Response:
    """One record, with its sources and history."""
    with visit.memory() as memory:
        return _entry_page(visit, memory, id)


@router.post("/entry")
def save(visit: Visiting, id: str, text: _Text = "", was: _Text = "", file_stamp: _Text = "") -> Response:
    """Reword an entry. Whatever has happened to its file meanwhile, what the owner typed is not lost."""
    with visit.memory() as memory:
        try:
            before = memory.details(id)
        except AutomemoryError:
            visit.warnings.append(visit.say("gone_meanwhile"))
            return _new_entry_form(visit, memory, text, HTTPStatus.CONFLICT)
        try:
            record = memory.update(id, _with_plain_line_ends(text), was=was)
        except AutomemoryError as error:
            visit.warnings.append(str(error))
            return _entry_page(visit, memory, id, {"text": text, "was": was}, HTTPStatus.BAD_REQUEST)
    if not (before.says(was) or before.says(text)):
        return _to_entry(visit, record, "saved_both")
    return _to_entry(visit, record, "saved" if before.file_stamp == file_stamp else "saved_in_changed_file")


@router.post("/resolve")
def resolve(visit: Visiting, id: str, fix: _Text = "") -> Response:
    """Mark an entry as resolved."""
    with visit.memory() as memory:
        return _to_entry(visit, memory.resolve(id, fix.strip() or None), "resolved")


@router.post("/pin")
def pin(visit: Visiting, id: str) -> Response:
    """Put an entry in the profile."""
    with visit.memory() as memory:
        record = memory.pin(id)
        return _to_entry(visit, record, "pinned_full" if memory.profile().left_out else "pinned")


@router.post("/unpin")
def unpin(visit: Visiting, id: str, from_profile: bool = False) -> Response:
    """Keep an entry out of the profile."""
    with visit.memory() as memory:
        record = memory.unpin(id)
    if from_profile:
        return visit.redirect("/memory/profile", visit.say("unpinned"))
    return _to_entry(visit, record, "unpinned")


@router.post("/forget")
def forget(visit: Visiting, id: str, confirmed: Annotated[bool, Form()] = False) -> Response:
    """Show what would go with a record, and after a yes remove it for good."""
    with visit.memory() as memory:
        removals = memory.forget(id, dry_run=not confirmed)
        if confirmed and not memory.problems:  # Otherwise the question comes again, under the problems.
            return visit.redirect("/memory", visit.say("forgotten", count=len(removals)))
        lines = [f"{visit.say.term('kind', removal.kind)} · {removal.text}" for removal in removals]
        say = visit.say
        return visit.confirm(say("forget_question"), lines, button=say("forget_for_good"), note=say("forget_note"))


def _related(memory: Memory, words: str, scope: str, shown: list[Record]) -> list[Record]:
    shown_ids = {record.id for record in shown}
    return [hit for hit in memory.search(words, _RELATED_HITS, scope=scope or None) if hit.id not in shown_ids]


def _entry_page(
    visit: Visit, memory: Memory, id: str, typed: dict[str, str] | None = None, status: int = HTTPStatus.OK
) -> Response:
    details = memory.details(id)
    return visit.render(
        "memory/entry.html",
        status,
        details=details,
        form=typed or {"text": details.summary, "was": details.summary},
        is_writable=details.record.scope in memory.scopes(writable=True),
        in_profile=any(record.id == details.record.id for record in memory.profile().entries),
    )


def _new_entry_form(visit: Visit, memory: Memory, text: str = "", status: int = HTTPStatus.OK) -> Response:
    return visit.render("memory/new.html", status, text=text, kinds=ENTRY_KINDS, scopes=memory.scopes(writable=True))


def _to_entry(visit: Visit, record: Record, outcome: str) -> Response:
    return visit.redirect(_ENTRY_PATH, visit.say(outcome), id=record.id)


def _with_plain_line_ends(text: str) -> str:
    """A browser sends CRLF."""
    return text.replace("\r\n", "\n")
