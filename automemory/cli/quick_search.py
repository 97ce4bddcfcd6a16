"""The work of `search`, without click and the other commands."""

from automemory.cli.output import finish, tell
from automemory.cli.record_output import show_hits
from automemory.memory import Memory

DEFAULT_LIMIT = 10


def show_search(home: str, query: str, values: dict[str, str], flags: set[str]) -> None:
    """Print the best matches. `values` and `flags` hold the options that were given."""
    limit = int(values.get("limit", DEFAULT_LIMIT))
    with Memory(
        values.get("agent", "main"),
        home,
        session=values.get("session"),
        user=values.get("user"),
        project=values.get("project"),
        notify=tell,
    ) as memory:
        hits = memory.search(query, limit, scope=values.get("scope"), explain="explain" in flags)
        show_hits(hits, as_json="json" in flags)
        finish(memory.problems)
