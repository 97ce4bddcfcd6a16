"""An exchange is one prompt, with the tool results and the replies that follow it."""

from collections import deque

from rapidfuzz import fuzz

from automemory.capture.judge.rules import Rules
from automemory.capture.judge.statements import Statement
from automemory.capture.unfixed import UnfixedFailure
from automemory.records import Finding, Turn

# A tool with one of these in its name brings in text from outside. Hosts name MCP tools with two underscores.
_OUTSIDE_TOOLS = ("web", "fetch", "browser", "mail", "search", "__")
_MAX_RESULTS = 21
_READ_PROMPT_CHARS = 400

_COMPARED_REPLY_CHARS = 200
_COMPARED_RESULT_CHARS = 20_000
_TRIVIAL_RESULT_CHARS = 12  # A result as short as "ok" is found in almost any reply.
_REPEAT_SIMILARITY = 75  # out of 100


class Exchange:
    """What has happened since the last prompt."""

    def __init__(self, prompt: Turn | None) -> None:
        """There is no `prompt` when reading starts in the middle of an exchange."""
        self.prompt = prompt
        self.results: deque[Turn] = deque(maxlen=_MAX_RESULTS)
        self.last_failure: Finding | None = None
        self.awaits_explanation = False  # A call has failed, and the assistant has not spoken since.
        self.possible_failure: UnfixedFailure | None = None  # The next reply decides whether it was one.

    def confirms_failure(self, reply: Statement, rules: Rules) -> bool:
        """A missing file is a failure if somebody asked for work, and the agent did not just carry on."""
        if not self.prompt or self.prompt.machine:
            return False
        if "failure_told" in reply.all_cues:
            return True
        only_asked = rules.cues_in(self.prompt.text[:_READ_PROMPT_CHARS]) & {"checking", "question"}
        carried_on = reply.all_cues & {"unbothered", "offer"}
        return not (only_asked or carried_on)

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
