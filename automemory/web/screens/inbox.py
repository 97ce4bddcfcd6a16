"""Inbox: the suggestions that wait for a decision."""

from collections.abc import Callable, Sized
from typing import Annotated

from fastapi import APIRouter, Form, Response

from automemory.memory import Memory
from automemory.scopes import Scope
from automemory.text.plain import one_line
from automemory.web.paging import PAGE_SIZE, page_of
from automemory.web.visit import Visit, Visiting

router = APIRouter(prefix="/inbox")

_Ids = Annotated[list[str], Form(default_factory=list)]
_Text = Annotated[str, Form()]


@router.get("")
def show(visit: Visiting, at: int = 1, page: int | None = None, undo: int | None = None) -> Response:
    """The suggestion at one position with its source, and around it a page of the others."""
    if page is not None:
        at = (page - 1) * PAGE_SIZE + 1
    with visit.memory() as memory:
        counts = memory.count_suggestions()
        elsewhere = {Scope.parse(scope).name: count for scope, count in counts.items() if not memory.can_read(scope)}
        suggestions = memory.review()
        at = max(1, min(at, len(suggestions)))
        current = suggestions[at - 1] if suggestions else None
        return visit.render(
            "inbox/index.html",
            at=at,
            current=current,
            said=memory.source_of(current) if current else None,
            page=page_of(suggestions, (at - 1) // PAGE_SIZE + 1),
            elsewhere=elsewhere,
            undo=undo,
        )


@router.post("/accept")
def accept(visit: Visiting, ids: _Ids, text: _Text = "", was: _Text = "", at: int = 1) -> Response:
    """Make entries of suggestions. A `text` that is not what it `was` is the owner's own wording."""
    wording = None if one_line(text) == one_line(was) else text
    return _decide(visit, ids, lambda memory: memory.accept(ids, wording), "accepted", at)


@router.post("/dismiss")
def dismiss(visit: Visiting, ids: _Ids, at: int = 1) -> Response:
    """Drop suggestions."""
    return _decide(visit, ids, lambda memory: memory.dismiss(ids), "dismissed", at)


@router.post("/undo")
def take_back(visit: Visiting, change: Annotated[int, Form()], at: int = 1) -> Response:
    """Reverse the decision that has just been made."""
    with visit.memory() as memory:
        memory.undo(change)
    return visit.redirect("/inbox", visit.say("undone"), at=at)


def _decide(visit: Visit, ids: list[str], decide: Callable[[Memory], Sized], outcome: str, at: int) -> Response:
    """Carry out a decision, and go on at the same position, where the next suggestion now is."""
    if not ids:
        return visit.redirect("/inbox", visit.say("none_ticked"), at=at)
    with visit.memory() as memory:
        earlier = {change.id for change in memory.journal()}
        decided = decide(memory)
        own = [change.id for change in memory.journal() if change.id not in earlier and not change.is_routine]
    return visit.redirect("/inbox", visit.say(outcome, count=len(decided)), at=at, undo=own[0] if own else None)
