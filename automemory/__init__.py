"""Long-term memory for AI agents, kept in Markdown files that you own."""

TYPE_CHECKING = False  # hooks import this package before every turn, and even `typing` costs them time
if TYPE_CHECKING:
    from automemory.memory import Memory

__all__ = ["Memory"]


def __getattr__(name: str) -> "type[Memory]":
    if name != "Memory":
        raise AttributeError(f"module 'automemory' has no attribute {name!r}")
    from automemory.errors import require_unix

    require_unix()
    from automemory.memory import Memory

    return Memory
