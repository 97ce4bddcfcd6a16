"""Keeps a hub's keyword indexes open between its requests."""

from collections import defaultdict

from automemory.index.shared_keywords import SharedKeywords


class OpenKeywords:
    """The connections that each team's requests share. Only the server's own thread asks for them."""

    def __init__(self) -> None:
        self._by_team = defaultdict[str, SharedKeywords](SharedKeywords)

    def of(self, team: str) -> SharedKeywords:
        """What a request of this team hands to `Memory.share_keywords`."""
        return self._by_team[team]

    def close(self) -> None:
        """Close every team's connections."""
        for shared in self._by_team.values():
            shared.close()
