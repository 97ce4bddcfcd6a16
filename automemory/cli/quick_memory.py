"""Opens the memory that a command line names, without click."""

from collections.abc import Mapping

from automemory.cli.output import tell
from automemory.memory import Memory


def open_memory(home: str, given: Mapping[str, str], *, vectors: bool) -> Memory:
    """The caller's memory. `given` holds the options that were given, by their names without dashes."""
    return Memory(
        given.get("agent", "main"),
        home,
        session=given.get("session"),
        user=given.get("user"),
        project=given.get("project"),
        vectors=vectors,
        notify=tell,
    )
