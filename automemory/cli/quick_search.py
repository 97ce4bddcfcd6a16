"""The work of `search`, without click and the other commands."""

from automemory.cli.output import finish
from automemory.cli.quick_memory import open_memory
from automemory.cli.record_output import show_hits

DEFAULT_LIMIT = 10


def show_search(home: str, query: str, values: dict[str, str], flags: set[str]) -> None:
    """Print the best matches. `values` and `flags` hold the options that were given."""
    limit = int(values.get("limit", DEFAULT_LIMIT))
    with open_memory(home, values, vectors=True) as memory:
        hits = memory.search(query, limit, scope=values.get("scope"), explain="explain" in flags)
        show_hits(hits, as_json="json" in flags)
        finish(memory.problems)
