"""Timeline: the episodes by day, their messages, and what was injected before each prompt."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from automemory.grouping import grouped
from automemory.text.dates import day_of
from automemory.web.paging import PAGE_SIZE, page_of
from automemory.web.visit import Visiting

router = APIRouter(prefix="/timeline")


@router.get("")
def show(visit: Visiting, since: str = "", until: str = "", page: Annotated[int, Query(ge=1)] = 1) -> Response:
    """One page of episodes. Only as many are read as it takes to know whether an older page follows."""
    with visit.memory() as memory:
        episodes = page_of(memory.timeline(since, until, limit=page * PAGE_SIZE + 1), page)
    days = grouped(episodes.rows, lambda episode: day_of(episode.time))
    return visit.render("timeline/index.html", episodes=episodes, days=days, since=since, until=until)


@router.get("/{episode_id}")
def show_episode(visit: Visiting, episode_id: str, page: int = 1) -> Response:
    """One episode with its messages."""
    with visit.memory() as memory:
        episode, messages = memory.replay(episode_id, visit.language)
    return visit.render("timeline/episode.html", episode=episode, messages=page_of(messages, page))
