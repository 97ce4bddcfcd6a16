"""A memory service as one of our servers: it cleans what passes, and keeps track of what is sent."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from automemory.errors import UnavailableError
from automemory.external.cleaning import clean_answer, clean_query
from automemory.external.links import Link
from automemory.external.protocol import Message, RejectedError, SetupError
from automemory.external.sources.mem0 import mem0_service
from automemory.external.sources.memories import RemoteMemory, imported_key
from automemory.external.sources.memos import MemosCloud
from automemory.external.sources.sent_log import Sent
from automemory.external.sources.service import Page, Pages, Service
from automemory.records import Kind, Record
from automemory.remote.http import MAX_WAIT_SECONDS, RefusedError
from automemory.scopes import ScopeKind
from automemory.settings import Mem0, Memos
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.text.dates import iso
from automemory.text.plain import clip, short_hash, title_of

MAX_LISTED = 500_000
_MAX_SENT_CHARS = 4000  # MemOS takes 8,000 tokens in one request.
_SETTLING_SECONDS = 3600  # how long we reckon with a service that has not said that it is done
_FIRST_WAIT_SECONDS = 1
_KINDS_IN_A_SEARCH = 2  # MemOS gives as many facts as were asked for, and as many preferences.


class Listing(NamedTuple):
    """All the memories of an account, as far as they could be read."""

    memories: list[RemoteMemory]
    doubt: str = ""  # why there may be more, although the service answered to the end
    failure: str = ""  # why it broke off


class Source:
    """mem0 or MemOS, as one agent uses it. It is a `Server`, and can also list and delete."""

    def __init__(self, link: Link, seconds: float) -> None:
        """`seconds` is the time limit of each request."""
        self._link = link
        with self._understanding():
            self.service = _service(link, seconds)

    def search(self, what: str, query: str, limit: int) -> list[Record]:
        """The service's best memories, without those that were forgotten here and are still there."""
        query = clean_query(query)
        if not query.strip():
            return []
        with self._understanding():
            memories = self.service.find(query, limit)
        forgotten = HandledKeys(self._link.home).keys(FORGOTTEN) if memories else set()
        own_scope = ScopeKind.AGENT.named(self._link.agent)
        records = {}
        for memory in memories[: _KINDS_IN_A_SEARCH * limit]:
            text = clean_answer(memory.text)
            if text and forgotten.isdisjoint({imported_key(own_scope, text), *memory.sent_keys}):
                records[text] = self._record(what, text, memory)
        return list(records.values())

    def send(self, session: str, messages: list[Message]) -> str | None:
        """They are noted first, since a request that gets no answer may still have arrived."""
        self._note(messages, settles=time.time() + _SETTLING_SECONDS)
        clipped = [message | {"content": clip(message["content"], _MAX_SENT_CHARS)} for message in messages]
        with self._understanding():
            added = self.service.add(session, clipped)
        if not added.receipt:
            self._note(messages, settles=0, ids=added.ids)
        return added.receipt

    def has_stored(self, receipt: str, messages: list[Message]) -> bool:
        """Whether the service has finished with these messages."""
        with self._understanding():
            is_stored = self.service.has_stored(receipt)
        if is_stored:
            self._note(messages, settles=0)
        return is_stored

    def delete(self, memory_id: str) -> None:
        """Delete one memory."""
        with self._understanding():
            self.service.delete(memory_id)

    def has_memories(self) -> bool:
        """Whether the service lists anything for this account, apart from single conversations."""
        return bool(self._page(self.service.page, 1).memories)

    def listing(self, pages: Pages, retries: int = 0, progress: Callable[[int, int], None] | None = None) -> Listing:
        """Read every page. `progress` is given each page's number, and how many memories have been read."""
        found: dict[tuple[str, str], RemoteMemory] = {}  # A memory that is added meanwhile shifts others to a new page.
        number = 0
        while True:
            number += 1
            known = len(found)
            try:
                page = self._page(pages, number, retries)
            except UnavailableError as error:
                return Listing(list(found.values()), failure=str(error))
            found.update(((memory.id, memory.text), memory) for memory in page.memories)
            if progress:
                progress(number, len(found))
            if page.is_last or len(found) == known or len(found) >= MAX_LISTED:
                return Listing(list(found.values()), doubt=_doubt(page, number, len(found)))

    def _page(self, pages: Pages, number: int, retries: int = 0) -> Page:
        """An outage or a rate limit is waited out `retries` times."""
        for retry in range(retries):
            try:
                return self._page(pages, number)
            except (SetupError, RejectedError):
                raise
            except UnavailableError as error:
                asked_wait = error.retry_after if isinstance(error, RefusedError) else 0
                time.sleep(min(MAX_WAIT_SECONDS, max(asked_wait, _FIRST_WAIT_SECONDS * 2**retry)))
        with self._understanding():
            return pages(number)

    def _note(self, messages: list[Message], settles: float, ids: list[str] | None = None) -> None:
        sent = Sent(self.service.account, self.service.write_bases, settles, ids)
        self._link.sent_log.note([message["key"] for message in messages], sent)

    def _record(self, path: str, text: str, memory: RemoteMemory) -> Record:
        return Record(
            id=f"{self._link.name}-{short_hash(text)}",
            kind=Kind.NOTE.value,
            scope=ScopeKind.SOURCE.named(self._link.title),
            title=title_of(text),
            text=text,
            path=path,
            line=1,
            time=iso(memory.time) if memory.time else None,
        )

    @contextmanager
    def _understanding(self) -> Iterator[None]:
        try:
            yield
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            problem = f"{self._link.title} did not answer in the expected shape."
            raise SetupError(problem, f"check {self._link.name}.url") from None


def _service(link: Link, seconds: float) -> Service:
    match link.settings:
        case Mem0():
            return mem0_service(link.settings, link.agent, seconds)
        case Memos():
            return MemosCloud(link.settings, link.agent, seconds)
    raise UnavailableError(f"{link.title} cannot list or delete its memories.")


def _doubt(last_read: Page, number: int, read: int) -> str:
    if read >= MAX_LISTED:
        return f"automemory reads at most {MAX_LISTED:,} memories."
    if not last_read.is_last:
        return f"page {number} held nothing new, although it is not the last."
    if read < last_read.at_least:
        return f"the service counts {last_read.at_least:,} memories, and listed {read:,}."
    return last_read.doubt
