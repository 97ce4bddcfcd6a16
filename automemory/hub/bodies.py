"""The request bodies. Fields that name a team, user or agent are accepted and ignored: the key decides."""

from collections.abc import Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, Field

from automemory.external.cleaning import MAX_QUERY_CHARS
from automemory.external.outbox import MAX_BATCH
from automemory.external.team.client import MAX_HITS

MAX_MESSAGE_CHARS = 8192
_MAX_SESSION_CHARS = 200
_DEFAULT_LIMIT = 5
_MAX_LIMIT = 2 * MAX_HITS

# Between these, a time can be converted to any zone and to a timestamp.
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)
_LATEST = datetime(9000, 1, 1, tzinfo=UTC)
_Time = Annotated[datetime, Field(gt=_EARLIEST, lt=_LATEST)]


class Search(BaseModel):
    """A query, and how many hits are wanted."""

    query: str = Field(min_length=1, max_length=MAX_QUERY_CHARS)
    limit: int = Field(_DEFAULT_LIMIT, ge=1, le=_MAX_LIMIT, validation_alias=AliasChoices("top_k", "limit"))


class ConversationSearch(Search):
    """A search of all messages, or of one conversation's."""

    session_id: str | None = Field(None, max_length=_MAX_SESSION_CHARS)


class MemoryType(StrEnum):
    """The protocol's kinds of memory."""

    EPISODIC = "episodic"
    PERSONA = "persona"
    INSTRUCTION = "instruction"


class MemorySearch(Search):
    """What bears on a prompt. It comes with a `session_id`, which does not narrow the search."""

    type: MemoryType | None = None


class WikiSearch(Search):
    """A search in a knowledge base of documents."""

    wiki_id: str | None = None


class CodeSearch(Search):
    """A search in a knowledge base of code."""

    code_graph_id: str | None = None


class ImportedMessage(BaseModel):
    """One message of a conversation."""

    role: Literal["user", "assistant"]
    content: str = Field(max_length=MAX_MESSAGE_CHARS)
    ts: _Time | None = Field(None, validation_alias=AliasChoices("ts", "timestamp", "recorded_at"))

    @property
    def utc_time(self) -> datetime | None:
        """The time of the message. One without a zone is taken to be in UTC."""
        if self.ts is None:
            return None
        if self.ts.tzinfo is None:
            return self.ts.replace(tzinfo=UTC)
        return self.ts.astimezone(UTC)


class Import(BaseModel):
    """Messages of one conversation, oldest first."""

    session_id: str = Field("default", min_length=1, max_length=_MAX_SESSION_CHARS)
    messages: Sequence[ImportedMessage] = Field(min_length=1, max_length=MAX_BATCH)


class AddedMessage(ImportedMessage):
    """One message of a conversation, which may not be empty."""

    content: str = Field(min_length=1, max_length=MAX_MESSAGE_CHARS)


class Add(Import):
    """Messages of one conversation, oldest first."""

    messages: Sequence[AddedMessage] = Field(min_length=1, max_length=MAX_BATCH)
