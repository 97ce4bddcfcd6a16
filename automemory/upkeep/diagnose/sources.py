"""Proves the connection to mem0 and to MemOS. An empty search proves little, since any user id gives one."""

import time
from collections.abc import Iterator
from functools import partial

from automemory.external.links import Link, source_links
from automemory.external.sources.source import Source
from automemory.external.sources.withdrawal import outstanding
from automemory.home.home import Home
from automemory.recall.lookup import SERVERS_SHARE_OF_DEADLINE
from automemory.records import Check
from automemory.settings import Memos, Settings
from automemory.upkeep.diagnose.connections import attempt

_TIMEOUT_SECONDS = 5


def source_checks(home: Home, agent: str, settings: Settings) -> Iterator[Check]:
    """Check each service's key, user and speed, and what `forget` has left to do there. This writes nothing."""
    turn_seconds = settings.recall.deadline_seconds * SERVERS_SHARE_OF_DEADLINE
    for link in source_links(home.root, agent, settings):
        if link.settings.address:
            yield attempt(link.name, partial(_probe, link, turn_seconds), link.name, _blamed(link))
        if left := outstanding(link):
            accounts = " and ".join(sorted({sent.account for sent in left.values()}))
            detail = f"{link.title} may still hold memories of {len(left)} forgotten messages, for {accounts}"
            fix = f"automemory capture, with that account in [{link.name}]; if it is gone, delete {link.sent_log.path}"
            yield Check(link.name, "warn", detail, fix)


def _probe(link: Link, turn_seconds: float) -> Check:
    source = Source(link, max(_TIMEOUT_SECONDS, turn_seconds))
    has_memories = source.has_memories()
    started = time.monotonic()
    source.search(link.searches[0], "probe", 1)
    seconds = time.monotonic() - started

    if link.settings.recall and seconds > turn_seconds:
        detail = f"a search took {seconds:.1f} s, and a turn waits only {turn_seconds:.1f} s for {link.title}"
        return Check(link.name, "warn", detail, fix="raise recall.deadline_seconds")
    accepted = f"{link.title} lists and searches for {source.service.account}"
    if not (has_memories or link.settings.send):
        return Check(
            link.name, "warn", f"{accepted}, but has no lasting memories of theirs", fix=f"check {link.name}.user_id"
        )
    return Check(link.name, "ok", f"{accepted}; sending is {'on' if link.settings.send else 'off'}")


def _blamed(link: Link) -> str:
    """The setting that a rejected probe most likely goes back to."""
    names_bases = isinstance(link.settings, Memos) and link.settings.read_bases
    return "read_bases" if names_bases else "user_id"
