"""`doctor`'s check of the service."""

from automemory.records import Check
from automemory.remote.launch import is_locked
from automemory.remote.service_client import NotRunningError, ServiceClient


def service_check(root: str) -> Check:
    """Whether the service answers. One that does not run is no fault."""
    try:
        state = ServiceClient(root).status()
    except NotRunningError:
        if is_locked(root):
            fix = "if this lasts: automemory service stop"
            return Check("service", "warn", "it is starting, or no longer answers", fix=fix)
        return Check("service", "ok", "not running; a hook starts it when needed")
    return Check("service", "ok", f"running as process {state['pid']}")
