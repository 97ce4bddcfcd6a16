"""Reads and writes files that the user, and other programs, also write."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from automemory.errors import AutomemoryError

BOM = "\ufeff"
MAX_FILE_BYTES = 32_000_000
_REWRITE_ATTEMPTS = 20
_PRIVATE_FILE_MODE = 0o600
_PRIVATE_FOLDER_MODE = 0o700
_ORDINARY_FILE_MODE = 0o666  # less the umask
_UNCHANGED_ID = -1


def read_bytes(path: Path | str) -> bytes:
    """The file's content; empty if there is no file."""
    try:
        with open(path, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                raise AutomemoryError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes. Split it.")
            return file.read()
    except FileNotFoundError:
        return b""


def decode(data: bytes, path: Path | str) -> str:
    """The text with its BOM and line ends, so that encoding it again gives the same bytes."""
    if b"\n" not in data and b"\r" in data.rstrip():
        raise AutomemoryError(f"{path}: its lines end in CR alone, so it was left untouched. Save it with LF or CRLF.")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        raise AutomemoryError(f"{path}: not UTF-8 text, so it was left untouched. Save it as UTF-8.") from None


def read_text(path: Path) -> str:
    """The file's text, as `decode` gives it; empty if there is no file."""
    return decode(read_bytes(path), path)


def split_bom(text: str) -> tuple[str, str]:
    """A text's byte order mark, which may be empty, and the rest. An edit puts the mark back."""
    if text.startswith(BOM):
        return BOM, text.removeprefix(BOM)
    return "", text


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only a line feed ends one, as in an editor."""
    *ended, last = text.split("\n")
    lines = [line + "\n" for line in ended]
    if last:
        lines.append(last)
    return lines


def in_style_of(existing: str, addition: str) -> str:
    """The addition with the line ends that the file already uses."""
    first_line = existing.partition("\n")[0]
    if first_line.endswith("\r"):
        return addition.replace("\n", "\r\n")
    return addition


def append(path: Path, data: bytes) -> int:
    """Add to the end in one write, which cannot interleave with another program's. Returns where it landed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as file:
        try:
            written = file.write(data)
            if written < len(data):
                # The disk is full. Take our part back, unless another program has written after it.
                if os.fstat(file.fileno()).st_size == file.tell():
                    file.truncate(file.tell() - written)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            os.fsync(file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        return file.tell() - written


def create_private(path: Path) -> None:
    """Create an empty file that only its owner can open, and likewise the folders that it needs."""
    missing = [folder for folder in path.parents if not folder.exists()]
    for folder in reversed(missing):
        folder.mkdir(_PRIVATE_FOLDER_MODE, exist_ok=True)
    path.touch(_PRIVATE_FILE_MODE)


def rewrite(path: Path, edit: Callable[[str], str]) -> tuple[str, str]:
    """Replace the text with `edit(text)`, starting again if another program changes it meanwhile.

    Returns the text before and after. `docs/files.md` describes the window that remains.
    """
    before, after = rewrite_bytes(path, lambda data: edit(decode(data, path)).encode())
    return before.decode(), after.decode()


def rewrite_bytes(path: Path, edit: Callable[[bytes], bytes]) -> tuple[bytes, bytes]:
    """As `rewrite`, for content that need not be text."""
    target = real_path(path)
    for _ in range(_REWRITE_ATTEMPTS):
        before = read_bytes(target)
        after = edit(before)
        if after == before or _swap(target, before, after):
            return before, after
    raise AutomemoryError(f"{path}: another program keeps changing it. Nothing was written; try again.")


def replace(path: Path, data: bytes, *, private: bool = False) -> None:
    """Write a file that only we write, all or nothing. If it is new and `private`, only its owner can open it."""
    target = real_path(path)
    staged = _stage(target, data, _PRIVATE_FILE_MODE if private else _ORDINARY_FILE_MODE)
    try:
        staged.replace(target)
    except OSError as error:
        staged.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(target)) from None


def real_path(path: Path) -> Path:
    """Where links lead. Unlike `Path.resolve`, it leaves a loop to fail as an OSError when the file is opened."""
    return Path(os.path.realpath(path))


def staging_path(target: Path) -> Path:
    """Where a new version is written before it takes the file's place. A crash can leave one."""
    return target.with_name(f".{target.name}.automemory-tmp")


def _swap(target: Path, expected: bytes, data: bytes) -> bool:
    """Put `data` in the file's place if the file still holds `expected`, and return whether it did."""
    staged = _stage(target, data)
    try:
        with target.open("a+b") as old:  # fails on a read-only file, which a rename alone would replace
            old.seek(0)
            if old.read() != expected:
                return False
            is_still_in_place = os.path.samestat(os.fstat(old.fileno()), target.stat())
            if not is_still_in_place:
                return False
            staged.replace(target)
            old.seek(0)
            latest = old.read()
    finally:
        staged.unlink(missing_ok=True)
    # A program that had the file open during the rename wrote to the old one. Carry its text over.
    if not latest.startswith(expected):
        replace(target, latest)
        return False
    if latest != expected:
        append(target, latest.removeprefix(expected))
    return True


def _stage(target: Path, data: bytes, new_mode: int = _ORDINARY_FILE_MODE) -> Path:
    """Write `data` beside the file, and return where. `new_mode` counts only if there is no file yet."""
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = staging_path(target)
    try:
        staged.unlink(missing_ok=True)  # One that a crash left may have another owner or mode.
        with open(staged, "wb", opener=lambda name, flags: os.open(name, flags, new_mode)) as file:
            if os.path.lexists(target):
                _copy_access(target, staged)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        with suppress(OSError):
            staged.unlink()
        raise OSError(error.errno, error.strerror, str(target)) from None
    return staged


def _copy_access(source: Path, target: Path) -> None:
    """Give a file the group, owner, mode and extended attributes of another, as far as this user may."""
    import shutil

    status = source.stat()
    with suppress(OSError):  # Any member of a group may give a file to it, but only root may give one away.
        os.chown(target, _UNCHANGED_ID, status.st_gid)
        os.chown(target, status.st_uid, _UNCHANGED_ID)
    shutil.copystat(source, target)
    os.utime(target)  # The times were copied too, and empty content would not renew them.
