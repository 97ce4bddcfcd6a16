"""The block that carries remembered text to a model. Capture knows its tag, and strips it if a host stores it."""

OPENING_TAG = "<automemory-recall>"
CLOSING_TAG = "</automemory-recall>"


def frame(lines: list[str], preface: str) -> str:
    """Put a preface and lines that are already escaped between our tags."""
    return "\n".join([OPENING_TAG, preface, *lines, CLOSING_TAG])
