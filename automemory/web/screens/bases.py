"""Knowledge bases: folders of documents, who may use each, and how far each is indexed."""

from http import HTTPStatus
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel

from automemory.errors import AutomemoryError, UsageError, describe
from automemory.memory import Memory
from automemory.scopes import ScopeKind
from automemory.web.indexing import Indexing
from automemory.web.paging import page_of
from automemory.web.visit import Visit, Visiting

if TYPE_CHECKING:
    from automemory.memory import Base

router = APIRouter(prefix="/bases")
_MAX_HITS = 50
_HITS_PER_PAGE = 10


class Binding(BaseModel):
    """The form that adds a base, or binds it to more agents. With no `agents`, it is bound to all."""

    id: str = ""
    folder: str = ""
    agents: list[str] = []
    write: bool = False


@router.get("")
def show(visit: Visiting, page: int = 1) -> Response:
    """The bases, and the form that adds one."""
    return _list(visit, Binding(), page)


@router.get("/search")
def search(visit: Visiting, base: str, q: str = "", page: int = 1) -> Response:
    """The best passages of one base."""
    hits = []
    with visit.memory(vectors=True) as memory:
        if q.strip():
            hits = memory.search(q, _MAX_HITS, scope=ScopeKind.BASE.named(base))
        shown = page_of([hit._replace(path=memory.relative_path(hit)) for hit in hits], page, _HITS_PER_PAGE)
    return visit.render("bases/search.html", base=base, query=q, hits=shown)


@router.post("/add")
def add(visit: Visiting, binding: Annotated[Binding, Form()]) -> Response:
    """Bind a folder, and start indexing it. A mistake leaves the form as it was filled in."""
    name = binding.id.strip()
    folder = binding.folder.strip()
    try:
        if not folder.startswith(("/", "~")):  # The owner cannot see which folder the server was started in.
            raise UsageError(visit.say("whole_path"))
        with visit.memory() as memory:
            memory.add_base(name, folder, binding.agents, write=binding.write)
            _start_indexing(visit, _base_named(memory, name))
    except AutomemoryError as error:
        visit.warnings.append(describe(error))
        return _list(visit, binding, status=HTTPStatus.BAD_REQUEST)
    return visit.redirect("/bases", visit.say("added", name=name))


@router.post("/index")
def index(visit: Visiting, id: Annotated[str, Form()]) -> Response:
    """Index what has changed in a base."""
    with visit.memory() as memory:
        _start_indexing(visit, _base_named(memory, id))
    return visit.redirect("/bases")


@router.post("/remove")
def remove(visit: Visiting, id: Annotated[str, Form()], confirmed: Annotated[bool, Form()] = False) -> Response:
    """Ask, and then unbind a base from every agent."""
    say = visit.say
    with visit.memory() as memory:
        base = _base_named(memory, id)
        if not confirmed:
            lines = [say("loses", agent=agent, folder=base.folder) for agent in base.readers]
            question = say("remove_question", name=id)
            return visit.confirm(question, lines, button=say("remove"), fields={"id": id}, note=say("folder_stays"))
        memory.remove_base(id)
    _start_indexing(visit, base)  # This drops the base's passages from the index.
    return visit.redirect("/bases", say("removed", name=id))


def _list(visit: Visit, binding: Binding, page: int = 1, status: int = HTTPStatus.OK) -> Response:
    indexing: Indexing = visit.request.app.state.indexing
    with visit.memory() as memory:
        bases = page_of(memory.bases(), page)
        # This comes before the counts, so that a job which ends in between is not shown as done with old counts.
        running = [base.id for base in bases.rows if indexing.is_running(base.id)]
        progress = {base.id: memory.base_progress(base.id) for base in bases.rows}
    problems = {base.id: indexing.problems(base.id) for base in bases.rows}
    return visit.render(
        "bases/index.html", status, bases=bases, running=running, progress=progress, problems=problems, binding=binding
    )


def _base_named(memory: Memory, name: str) -> "Base":
    for base in memory.bases():
        if base.id == name:
            return base
    raise UsageError(f"there is no knowledge base {name!r}.")


def _start_indexing(visit: Visit, base: "Base") -> None:
    """Only an agent that reads a base indexes it."""
    indexing: Indexing = visit.request.app.state.indexing
    indexing.start(base.id, base.readers[0] if base.readers else visit.agent)
