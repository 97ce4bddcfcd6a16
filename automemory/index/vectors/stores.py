"""What a vector store must do. It holds hashes and vectors, never text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from automemory.embedding.vectors import Vectors
from automemory.errors import UnavailableError, describe
from automemory.remote.refusals import server_words


class VectorStore(Protocol):
    """A space holds the vectors of one model, and a key is the hash of a text. Methods raise UnavailableError."""

    identity: str  # changes whenever what was stored before is not there

    def upsert(self, space: str, scope: str, keys: Sequence[str], vectors: Vectors) -> None:
        """Store one vector for each key, in place of any that the key had."""

    def remove(self, space: str, scope: str, keys: Sequence[str]) -> None:
        """Remove those of the keys that are there."""

    def nearest(self, space: str, scopes: Sequence[str], vector: Vectors, limit: int) -> list[str]:
        """The closest keys by cosine, closest first. The store itself leaves out other scopes."""

    def count(self, space: str, scope: str) -> int:
        """How many vectors a scope has."""

    def clear(self, space: str) -> None:
        """Remove the vectors of every scope in a space."""

    def close(self) -> None:
        """Give up the connection or the files."""


@contextmanager
def failing_as_unavailable(store: str) -> Iterator[None]:
    """Each client has exceptions of its own. To us they all mean: use keywords for now."""
    try:
        yield
    except UnavailableError:
        raise
    except Exception as error:
        raise UnavailableError(f"{store} failed ({server_words(describe(error))}).") from error
