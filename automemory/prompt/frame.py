"""The block that carries remembered text to a model. Capture knows its tag, and strips it if a host stores it."""

OPENING_TAG = "<automemory-recall>"
CLOSING_TAG = "</automemory-recall>"
PROFILE_TAGS = ("<automemory-profile>", "</automemory-profile>")


def frame(lines: list[str], preface: str, tags: tuple[str, str] = (OPENING_TAG, CLOSING_TAG)) -> str:
    """Put a preface and lines that are already escaped between our tags."""
    opening, closing = tags
    return "\n".join([opening, preface, *lines, closing])


def cut_to_fit(text: str, max_chars: int | None) -> str:
    """Drop whole lines from the end of a text that is too long for the host, and close its block again."""
    if max_chars is None or len(text) <= max_chars:
        return text
    whole_lines, _, _ = text[:max_chars].rpartition("\n- ")
    return f"{whole_lines}\n{CLOSING_TAG}"
