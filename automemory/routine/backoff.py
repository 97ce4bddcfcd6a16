"""How long to leave a language model alone after it has failed."""

_FIRST_WAIT_SECONDS = 60
_WAIT_GROWTH = 4
_MAX_WAIT_SECONDS = 24 * 60 * 60
_MAX_COUNTED_FAILURES = 10


def seconds_to_wait(earlier_failures: int, error: Exception) -> float:
    """Longer after each failure in a row, and at least what the server asked for."""
    our_wait: float = _FIRST_WAIT_SECONDS * _WAIT_GROWTH ** min(earlier_failures, _MAX_COUNTED_FAILURES)
    asked_wait: float = getattr(error, "retry_after", 0)
    return min(max(our_wait, asked_wait), _MAX_WAIT_SECONDS)
