"""The request bodies. Fields that name a team, user or agent are accepted and ignored: the key decides."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, Field

from automemory.external.team.client import MAX_HITS, MAX_QUERY_CHARS
from automemory.external.team.outbox import MAX_BATCH

MAX_MESSAGE_CHARS = 8192


class Search(BaseModel):
    query: str = Field(min_length=1, max_length=MAX_QUERY_CHARS)
    limit: int = Field(5, ge=1, le=2 * MAX_HITS, validation_alias=AliasChoices("top_k", "limit"))


class WikiSearch(Search):
    wiki_id: str | None = None


class CodeSearch(Search):
    code_graph_id: str | None = None


class ImportedMessage(BaseModel):
    role: Literal["user", "assistant"]
    content: str = Field(max_length=MAX_MESSAGE_CHARS)
    ts: Annotated[datetime, Field(gt=datetime(1971, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))] | None = (
        None
    )


class Import(BaseModel):
    session_id: str = Field("default", min_length=1, max_length=200)
    messages: list[ImportedMessage] = Field(min_length=1, max_length=MAX_BATCH)
