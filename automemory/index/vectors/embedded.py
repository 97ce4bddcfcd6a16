"""The default vector store: Chroma inside this process, on a folder in the home."""

import json
import shutil
import uuid
import zlib
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from automemory.errors import UnavailableError
from automemory.index.vectors.chroma import ChromaStore, client_settings

_SEAL_VERSION = 1
_CHUNK_BYTES = 1024 * 1024


class EmbeddedChroma(ChromaStore):
    """Several processes on one folder lose vectors silently, so this holds a lock until it is closed.

    A damaged folder can crash the process natively, so it is never opened: closing writes a seal with each file's
    checksum, and a folder that does not match its seal is set aside. The index then refills a new one.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seal = folder.with_name("chroma.seal")
        self._lock = FileLock(folder.parent.with_name("state") / "vectors.lock", thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise UnavailableError("another automemory process has the vector store open.") from None
        identity = self._sealed_identity()
        if identity is None and folder.exists():
            self._set_aside()
        super().__init__("the vector store", identity or uuid.uuid4().hex, self._unseal)

    @property
    def is_open(self) -> bool:
        """Whether chromadb has been loaded for it, which takes most of a second."""
        return self._client is not None

    @property
    def vanished(self) -> bool:
        """Whether the folder was deleted while it was open."""
        return self.is_open and not (self._folder / "chroma.sqlite3").exists()

    def close(self) -> None:
        """Close the folder, seal it if it was opened, and let other processes have it."""
        try:
            needs_seal = self.is_open and not self.vanished
            super().close()
            if needs_seal:
                seal = {"version": _SEAL_VERSION, "identity": self.identity, "files": self._checksums()}
                self._seal.write_text(json.dumps(seal))
        finally:
            self._lock.release()

    def _unseal(self) -> Any:
        import chromadb

        self._seal.unlink(missing_ok=True)
        return chromadb.PersistentClient(self._folder, client_settings())

    def _set_aside(self) -> None:
        damaged = self._folder.with_name("chroma.damaged")
        shutil.rmtree(damaged, ignore_errors=True)
        self._folder.rename(damaged)

    def _sealed_identity(self) -> str | None:
        """None unless there is a seal, and the folder matches it."""
        try:
            seal = json.loads(self._seal.read_bytes())
            if seal["files"] != self._checksums():
                return None
            return str(seal["identity"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def _checksums(self) -> dict[str, int]:
        files = [path for path in self._folder.rglob("*") if path.is_file()]
        return {str(path.relative_to(self._folder)): _checksum(path) for path in files}


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
