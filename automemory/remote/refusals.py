"""What a server says when it refuses, made safe to show."""

import json
from collections.abc import Iterable

from automemory.text.plain import one_line, printable
from automemory.text.secrets import MARK, find_repeats, redact, replace

MAX_SHOWN_CHARS = 300
# Cleaning takes time, so a text is cut before it too. This leaves room for a long key that starts in the shown part.
_MAX_CLEANED_CHARS = 10_000
_MIN_KEY_CHARS = 10  # A shorter key may be a word, such as "ollama", that the explanation needs.
# Where servers put their explanation, the most exact first.
_EXPLAINING_FIELDS = ("error", "detail", "message", "msg")


def server_words(reply: object, sent_secrets: Iterable[str] = ()) -> str:
    """The explanation in a reply, as one short line without secrets. The reply is a JSON value or a plain text."""
    text = printable(_explanation(reply)[:_MAX_CLEANED_CHARS])
    # A server may repeat the key that it refuses, and not every key looks like one.
    for secret in sent_secrets:
        if len(secret) >= _MIN_KEY_CHARS:
            text = text.replace(secret, MARK)
        else:
            text = replace(text, list(find_repeats(text, [secret])))
    return one_line(redact(text), MAX_SHOWN_CHARS)


def explanation_in(reply: object, key: str) -> str:
    """A sentence to add to an error, if the reply explains one. Some servers give theirs with the status 200."""
    if not isinstance(reply, dict) or not any(map(reply.get, _EXPLAINING_FIELDS)):
        return ""
    return f" It said: {server_words(reply, [key] if key else [])}"


def code_in(reply: object) -> int | None:
    """The number by which TencentDB and MemOS say how a request went, or None if the reply has none."""
    code = reply.get("code") if isinstance(reply, dict) else None
    return code if isinstance(code, int) else None


def _explanation(reply: object) -> str:
    while isinstance(reply, dict):
        explanations = [reply[field] for field in _EXPLAINING_FIELDS if isinstance(reply.get(field), str | dict | list)]
        inner = next(filter(None, explanations), None)
        if inner is None:
            break
        reply = inner
    if isinstance(reply, str):
        return reply
    if not reply:
        return ""
    return json.dumps(reply, ensure_ascii=False)
