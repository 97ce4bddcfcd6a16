"""Runs another program under a deadline, and leaves none of its processes behind."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO

from automemory.errors import UnavailableError
from automemory.text.plain import one_line
from automemory.text.secrets import redact

_MAX_OUTPUT_BYTES = 1_000_000
_SHOWN_OUTPUT_CHARS = 300
# Its input closes when we exit, restart or are killed. It then ends its whole process group.
_GUARD = "import os, signal, sys; sys.stdin.read(); os.killpg(0, signal.SIGKILL)"


def run_program(arguments: Sequence[str], stdin: str, environ: Mapping[str, str], seconds: float) -> str:
    """Run a program in an empty folder, and return its output. Raises UnavailableError if it fails or is too slow."""
    name = f"`{arguments[0]}`"
    # These are files, because a pipe would stay open for as long as any child of the program lives.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
        _process_group() as group,
    ):
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        try:
            done = subprocess.run(
                arguments,
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=folder,
                env=environ,
                process_group=group,
                timeout=seconds,
            )
        except FileNotFoundError:
            raise UnavailableError(f"{name} is not on the PATH.") from None
        except subprocess.TimeoutExpired:
            raise UnavailableError(f"{name} did not answer in {seconds:g} seconds.") from None
        except OSError as error:
            raise UnavailableError(f"{name} could not be started: {error.strerror}.") from None
        if done.returncode != 0:
            said = _last_line(_text_of(errors)) or _last_line(_text_of(output))
            raise UnavailableError(f"{name} failed with exit code {done.returncode}. It said: {said or 'nothing.'}")
        return _text_of(output)


@contextmanager
def _process_group() -> Iterator[int]:
    """A new process group, all of which is ended when the block ends or when this process does."""
    with subprocess.Popen([sys.executable, "-I", "-S", "-c", _GUARD], stdin=subprocess.PIPE, process_group=0) as guard:
        try:
            yield guard.pid
        finally:
            os.killpg(guard.pid, signal.SIGKILL)


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MAX_OUTPUT_BYTES).decode(errors="replace")


def _last_line(text: str) -> str:
    """Only this is shown, because a program may repeat its input before it says what went wrong."""
    last = text.strip().rpartition("\n")[2]
    return one_line(redact(last), _SHOWN_OUTPUT_CHARS)
