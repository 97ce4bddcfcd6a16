"""An exchange is one prompt, with the tool results and the replies that follow it."""

from collections import deque

from rapidfuzz import fuzz

from automemory.records import Turn

# A tool with one of these in its name brings in text from outside. Hosts name MCP tools with two underscores.
_OUTSIDE_TOOLS = ("web", "fetch", "browser", "mail", "search", "__")
_MAX_RESULTS = 21

_COMPARED_REPLY_CHARS = 200
_COMPARED_RESULT_CHARS = 20_000
_TRIVIAL_RESULT_CHARS = 12  # A result as short as "ok" is found in almost any reply.
_REPEAT_SIMILARITY = 75  # out of 100


class Exchange:
    """What has happened since the last prompt."""

    def __init__(self) -> None:
        self.results: deque[Turn] = deque(maxlen=_MAX_RESULTS)

    def has_read_outside_text(self) -> bool:
        """Whether a tool has brought in a web page, a mail or the like."""
        tools = " ".join(result.tool.lower() for result in self.results)
        return any(word in tools for word in _OUTSIDE_TOOLS)

    def repeats_a_result(self, text: str) -> bool:
        """Whether a tool's result holds nearly these words."""
        start = text[:_COMPARED_REPLY_CHARS]
        return any(
            fuzz.partial_ratio(start, result.text[:_COMPARED_RESULT_CHARS], score_cutoff=_REPEAT_SIMILARITY)
            for result in self.results
            if len(result.text) > _TRIVIAL_RESULT_CHARS
        )
