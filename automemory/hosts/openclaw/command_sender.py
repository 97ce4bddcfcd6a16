"""Works out who sent our chat command, and where. When in doubt, it is not the owner in private."""

from __future__ import annotations

from automemory.hosts.openclaw import sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from automemory.hosts.conversations import Json

_ADMIN_SCOPE = "operator.admin"
_WHATSAPP_GROUP = "@g.us"


def is_owner(context: Json) -> bool | None:
    """None if the host does not say, so that the sender is compared with the owners."""
    scopes = context.get("gatewayClientScopes")
    if scopes is not None:  # one of the gateway's own clients
        return _ADMIN_SCOPE in scopes
    if not context.get("isAuthorizedSender"):
        return False
    stated: bool | None = context.get("senderIsOwner")
    if stated is None and not context.get("senderId"):
        return False
    return stated


def is_group(context: Json) -> bool:
    """An older release gives no session key. There a chat is private only if both its addresses are the sender's."""
    session_key = context.get("sessionKey") or ""
    origin = context.get("from") or ""
    if sessions.is_group(session_key) or sessions.is_group(f":{origin}") or origin.endswith(_WHATSAPP_GROUP):
        return True
    if session_key.startswith("agent:") or context.get("gatewayClientScopes") is not None:
        return False
    addresses = (origin, context.get("to") or "")
    return any(address.rpartition(":")[2] != context.get("senderId") for address in addresses)
