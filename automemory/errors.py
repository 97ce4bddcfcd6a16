"""The exceptions that users see. Each message says what happened, where, and what to do."""

import sys


class AutomemoryError(Exception):
    """The work could not be done."""

    exit_code = 1


class UsageError(AutomemoryError):
    """The request itself is wrong: an unknown agent, a malformed scope, an empty text."""

    exit_code = 2


class UnavailableError(AutomemoryError):
    """A model, store or server cannot be used now. Callers fall back, and report it."""


def require_unix() -> None:
    """Raise on native Windows, which lacks the sockets, locks and process groups that we use."""
    if sys.platform == "win32":
        raise AutomemoryError("native Windows is not supported, so install and run automemory inside WSL.")


def describe(error: BaseException) -> str:
    """One line for a report. An error that we did not word ourselves is named by its file or its class."""
    if isinstance(error, OSError) and error.strerror:
        if error.filename:
            return f"{error.filename}: {error.strerror}"
        return error.strerror
    if isinstance(error, AutomemoryError):
        return str(error)
    return f"{type(error).__name__}: {error}"
