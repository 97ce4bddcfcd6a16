"""Words the failure of a probe of another memory server as a check."""

from collections.abc import Callable

from automemory.errors import UnavailableError
from automemory.external.protocol import RejectedError, SetupError
from automemory.records import Check


def attempt(name: str, probe: Callable[[], Check], table: str, setting: str = "url") -> Check:
    """A refusal fails. An outage only warns, since it passes and the outbox waits for it.

    `setting` is the key, in the server's table of config.toml, to blame if the server rejects the probe itself.
    """
    try:
        return probe()
    except SetupError as error:
        return Check(name, "fail", error.problem, fix=error.fix)
    except RejectedError as error:
        return Check(name, "fail", str(error), fix=f"check {table}.{setting}")
    except UnavailableError as error:
        return Check(name, "warn", str(error), fix=f"check that the server runs, and its address in [{table}]")
