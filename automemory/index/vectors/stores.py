"""What a vector store must do. It holds hashes and vectors, never text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from automemory.embedding.embedders import Vectors
from automemory.errors import UnavailableError, describe


class VectorStore(Protocol):
    identity: str  # changes whenever what was stored before is not there

    def upsert(self, space: str, scope: str, keys: Sequence[str], vectors: Vectors) -> None: ...

    def remove(self, space: str, scope: str, keys: Sequence[str]) -> None: ...

    def nearest(self, space: str, scopes: Sequence[str], vector: Vectors, limit: int) -> list[str]:
        """The closest keys by cosine, closest first. The store itself leaves out other scopes."""

    def count(self, space: str, scope: str) -> int: ...

    def clear(self, space: str) -> None: ...

    def close(self) -> None: ...


@contextmanager
def reporting(store: str) -> Iterator[None]:
    """Each client has exceptions of its own. To us they all mean: use keywords for now."""
    try:
        yield
    except UnavailableError:
        raise
    except Exception as error:
        raise UnavailableError(f"{store} failed ({describe(error)[:200]}).") from error
