"""Keeps a server's keyword indexes open between its requests."""

from automemory.index.shared_keywords import SharedKeywords


class OpenKeywords:
    """The connections that the requests to each home share."""

    def __init__(self) -> None:
        self._by_name: dict[str, SharedKeywords] = {}

    def of(self, name: str) -> SharedKeywords:
        """What a request hands to `Memory.share_keywords`. `name` is that of its team, or of the service's home."""
        return self._by_name.setdefault(name, SharedKeywords())

    def close(self) -> None:
        """Close every connection."""
        for shared in list(self._by_name.values()):
            shared.close()
