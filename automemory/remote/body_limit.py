"""Limits the size of a request's body, for the hub and for the page."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive


def with_size_limit(receive: Receive, max_bytes: int, refusal: str | None = None) -> Receive:
    """Count the body as it arrives, since one that is sent in chunks states no length."""
    size = 0

    async def receive_counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > max_bytes:
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, refusal)
        return message

    return receive_counted
