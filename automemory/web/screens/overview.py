"""Overview: how the memory is doing."""

from fastapi import APIRouter, Response

from automemory.web.visit import Visiting

router = APIRouter()


@router.get("/")
def show(visit: Visiting) -> Response:
    """What the memory holds."""
    with visit.memory() as memory:
        return visit.render("overview/index.html", stats=memory.stats())
