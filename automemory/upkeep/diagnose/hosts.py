"""`doctor`'s checks of the hosts: whether the hooks are installed, allowed, and firing."""

import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from automemory.errors import AutomemoryError, describe
from automemory.home.home import Home
from automemory.hosts.connected import connected_hosts
from automemory.hosts.failed_check import failed_check
from automemory.hosts.protocol import Host
from automemory.hosts.registry import find_host, host_names
from automemory.records import Check
from automemory.state.activity import last_fired, problem_log
from automemory.text.dates import iso

_RECENT_SECONDS = 24 * 60 * 60


def host_checks(home: Home) -> Iterator[Check]:
    """Yield the checks of every host, and then the hooks' last problem if it is recent."""
    checks = list(_checks_of_all(home))
    yield from checks
    if not checks:  # That is no fault: an MCP client or a scheduled `run` needs no hooks.
        yield Check("hosts", "ok", "none is connected; `automemory install HOST` connects one")
    yield from _recent_problem(home)


def _checks_of_all(home: Home) -> Iterator[Check]:
    names = dict.fromkeys([*host_names(), *connected_hosts(str(home.root))])
    for name in names:
        try:
            host = find_host(name)
        except AutomemoryError as error:
            yield failed_check(name, str(error), fix=f"install its package again, or: automemory uninstall {name}")
        else:
            yield from _checks_of(host, home)


def _checks_of(host: Host, home: Home) -> Iterator[Check]:
    try:
        setup_checks = list(host.checks(home))
        has_faults = any(check.status == "fail" for check in setup_checks)
        should_fire = not has_faults and host.is_installed(home)
    except Exception as error:  # a host from another package can raise anything
        setup_checks = [_could_not_check(host.name, error)]
        should_fire = False
    yield from setup_checks

    fired = last_fired(str(home.root), host.name)
    if fired:
        times = [f"{event} {iso(datetime.fromtimestamp(when))}" for event, when in sorted(fired.items())]
        yield Check(host.name, "ok", f"hooks last fired: {', '.join(times)}")
    elif should_fire:
        detail = "the hooks are installed, and none has fired yet"
        yield Check(name=host.name, status="warn", detail=detail, fix="restart the host, and talk to the agent")


def _could_not_check(host: str, error: Exception) -> Check:
    if isinstance(error, AutomemoryError | OSError):  # these name the file that could not be read
        return failed_check(host, describe(error), fix="fix that file")
    return failed_check(host, describe(error), fix="report this to the maker of the host's package")


def _recent_problem(home: Home) -> Iterator[Check]:
    log = Path(problem_log(str(home.root)))
    if not log.exists() or time.time() - log.stat().st_mtime >= _RECENT_SECONDS:
        return
    text = log.read_text("utf-8", "replace")
    last_line = text.strip().rpartition("\n")[2]
    yield Check(name="hooks", status="warn", detail=f"the last problem: {last_line}", fix=f"see {log}")
