"""A problem is work left undone. It is reported, and the rest of the work goes on."""

from collections.abc import Iterator
from contextlib import contextmanager

from automemory.errors import AutomemoryError, describe


@contextmanager
def noting_failure(problems: list[str]) -> Iterator[None]:
    """If the block fails on a file or with an error of ours, add that to `problems` and go on after the block."""
    try:
        yield
    except (OSError, AutomemoryError) as error:
        problems.append(describe(error))
