"""Overview: what the memory holds, what it has been doing, and what is wrong."""

import logging

from fastapi import APIRouter, Response

from automemory.memory import Memory
from automemory.web.visit import Visiting

router = APIRouter()

_CHART_DAYS = 30
_NEWEST_ENTRIES = 4

_log = logging.getLogger("automemory")


@router.get("/")
def show(visit: Visiting) -> Response:
    """The counts, the chart and the newest entries. The page loads the hosts and the checks apart, being slow."""
    with visit.memory() as memory:
        return visit.render(
            "overview/index.html",
            days=memory.activity(_CHART_DAYS),
            waiting=sum(memory.count_suggestions().values()),
            in_profile=len(memory.profile().entries),
            newest=memory.browse(limit=_NEWEST_ENTRIES),
        )


@router.get("/overview/hosts")
def show_hosts(visit: Visiting) -> Response:
    """Whether each host is connected, and when it was last captured."""
    with visit.memory() as memory:
        return visit.render("overview/hosts.html", hosts=memory.hosts())


@router.get("/overview/checks")
def show_checks(visit: Visiting) -> Response:
    """What `doctor` finds."""
    checks = list(Memory.all_checks(str(visit.root), (), _log.info))
    return visit.render("overview/checks.html", checks=checks)
