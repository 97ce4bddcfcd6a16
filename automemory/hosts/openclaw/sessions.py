"""What OpenClaw's labels say about a conversation. A session key looks like `agent:main:telegram:group:-100`."""

GROUP_CHAT_TYPES = ("group", "channel")
MACHINE_ORIGINS = ("internal_system", "inter_session")  # the kinds of provenance of a prompt that no person wrote
_UNATTENDED_PARTS = (":cron:", ":subagent:", ":hook:", "temp:", "dreaming-narrative")


def is_group(session_key: str) -> bool:
    """Whether several people can read the conversation."""
    return ":group:" in session_key or ":channel:" in session_key


def is_unattended(session_key: str) -> bool:
    """Whether a scheduler or another agent holds the conversation."""
    return any(part in session_key for part in _UNATTENDED_PARTS)


def is_main(session_key: str) -> bool:
    """Whether it is the agent's main conversation, in which heartbeats take turns with the owner."""
    return session_key == f"agent:{agent_of(session_key)}:main"


def agent_of(session_key: str) -> str:
    """The agent that the key names, else the default one."""
    if session_key.startswith("agent:"):
        return session_key.split(":")[1]
    return "main"
