"""What the memory has been doing lately: by day, and by host."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from automemory.context import Context
from automemory.errors import UsageError
from automemory.home.home import Home
from automemory.hosts.connected import connected_hosts
from automemory.hosts.registry import BUILT_IN_HOSTS, find_host
from automemory.routine.capture import cursors_path
from automemory.routine.sources import sources
from automemory.state.activity import last_fired
from automemory.state.cursors import load_cursors
from automemory.state.injections import InjectionLog
from automemory.text.dates import iso, now

MAX_DAYS = 366


class Day(NamedTuple):
    """One day of an agent's. The log of injections is bounded, so an early day may show too few."""

    day: str
    kept: int  # entries
    injected: int  # lines


class HostState(NamedTuple):
    """How things stand with one host."""

    name: str
    connected: bool
    last_fired: str | None  # when one of its hooks last ran
    last_captured: str | None  # the time of its newest conversation that has been read to its end


def activity(context: Context, days: int) -> list[Day]:
    """The last days, oldest first."""
    context.access.require_owner()
    if not 1 <= days <= MAX_DAYS:
        raise UsageError(f"the number of days must be from 1 to {MAX_DAYS}.")
    first = now().astimezone().date() - timedelta(days - 1)
    scopes = context.access.readable()
    since = datetime.combine(first, time()).timestamp()
    kept = context.indexes.entry_keywords(scopes).entries_by_day(scopes, since)
    agent = context.caller.agent
    deliveries = InjectionLog(context.home.root, agent, None).deliveries()
    injected = Counter(date.fromtimestamp(injection.time) for injection, _id in deliveries if injection.agent == agent)
    dates = [first + timedelta(offset) for offset in range(days)]
    return [Day(str(day), kept.get(str(day), 0), injected[day]) for day in dates]


def host_states(context: Context) -> list[HostState]:
    """The built-in hosts, and those others that the home uses."""
    context.access.require_owner()
    root = str(context.home.root)
    cursors = load_cursors(cursors_path(context))
    captured = {}
    for source in sources(context, context.problems.append, context.notify):  # oldest first
        if source.is_read(cursors):
            captured[source.host] = source.conversation.modified
    states = []
    for name in dict.fromkeys([*BUILT_IN_HOSTS, *connected_hosts(root)]):
        fired = max(last_fired(root, name).values(), default=None)
        states.append(HostState(name, _is_connected(name, context.home), _time(fired), _time(captured.get(name))))
    return states


def _is_connected(host_name: str, home: Home) -> bool:
    try:
        return find_host(host_name).is_installed(home)
    except Exception:  # A host from another package can raise anything, which `doctor` reports.
        return False


def _time(seconds: float | None) -> str | None:
    return iso(datetime.fromtimestamp(seconds)) if seconds else None
