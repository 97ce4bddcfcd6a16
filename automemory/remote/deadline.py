"""Work that a caller may stop waiting for."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from automemory.errors import UnavailableError

_T = TypeVar("_T")


class Background(Generic[_T]):
    """Work that runs on a daemon thread. An executor's thread would hold up the process's exit until the work ended."""

    def __init__(self, work: Callable[[], _T], name: str) -> None:
        """Start the work. `name` says, in the error for a time-out, what did not answer."""
        self._name = name
        self._results: list[_T] = []  # a list, because None can be a result
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    def result(self, seconds: float) -> _T:
        """Wait for the result. Raises what the work raised, or UnavailableError when the time is up."""
        self._thread.join(max(0, seconds))
        if self._results:
            return self._results[0]
        if self._error:
            raise self._error
        raise UnavailableError(f"{self._name} did not answer in time.")

    def _run(self, work: Callable[[], _T]) -> None:
        try:
            self._results.append(work())
        except BaseException as error:
            self._error = error
