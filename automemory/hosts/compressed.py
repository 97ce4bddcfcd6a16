"""Reads compressed transcripts, and refuses one that unpacks to far more than any conversation would."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

from automemory.errors import AutomemoryError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# Each event has an id and a time of its own, so a real transcript needs several packed bytes for a line.
_MAX_LINES_PER_PACKED_BYTE = 1
_MAX_EXPANSION = 1000
# A small file may unpack to this much, whatever the ratios.
_FREE_LINES = 100_000
_FREE_BYTES = 64_000_000


@contextmanager
def decompressed(file: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """Read a Zstandard stream. `name` is what an error calls it."""
    import zstandard

    packed_bytes = file.seek(0, io.SEEK_END)
    file.seek(0)
    try:
        reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        yield io.BufferedReader(_Bounded(reader, packed_bytes, name))
    except zstandard.ZstdError as error:
        raise AutomemoryError(f"{name}: cannot be decompressed ({error}).") from None


class _Bounded(io.RawIOBase):
    """A stream that fails once it has given more than its packed size allows."""

    def __init__(self, stream: IO[bytes], packed_bytes: int, name: str) -> None:
        self._stream = stream
        self._name = name
        self._max_bytes = max(_FREE_BYTES, packed_bytes * _MAX_EXPANSION)
        self._max_lines = max(_FREE_LINES, packed_bytes * _MAX_LINES_PER_PACKED_BYTE)
        self._bytes = 0
        self._lines = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._bytes

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._stream.read(len(view))
        self._bytes += len(data)
        self._lines += data.count(b"\n")
        if self._bytes > self._max_bytes or self._lines > self._max_lines:
            raise AutomemoryError(
                f"{self._name}: unpacks to more than the limit for its size, of {self._max_bytes:,} bytes or "
                f"{self._max_lines:,} lines, so the rest is not read. Unpack or remove it."
            )
        view[: len(data)] = data
        return len(data)
