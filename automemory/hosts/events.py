"""One call of a hook, in the same terms for every host. Hooks import this before every turn, so it stays light."""

from __future__ import annotations

from enum import StrEnum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Required, TypedDict

    class HostCaller(TypedDict, total=False):
        """Who is asking, as far as the host says. The keys are arguments of `Memory`."""

        agent: Required[str]
        session: str | None
        user: str | None
        project: str | None
        group: bool
        owner: bool | None  # None if the host does not say, so that `user` is compared with the owners


# Set for a program that we run to ask its model. The hooks that it fires inherit it, and do nothing.
MODEL_CALL_VARIABLE = "INSIDE_AUTOMEMORY"


class HookAction(StrEnum):
    """What an event asks of us."""

    IGNORE = "ignore"
    START = "start"  # a conversation begins, and gets the brief
    PROMPT = "prompt"  # the user has spoken, and the agent gets recalled lines
    UNATTENDED = "unattended"  # a machine has spoken in the owner's conversation, which keeps its profile
    FAILURE = "failure"  # a call has failed, and the agent gets its known fix
    CAPTURE = "capture"  # a turn has ended
    RESET = "reset"  # the conversation was cleared or compacted, and has lost what we injected
    TOOL = "tool"  # the agent calls one of our tools
    COMMAND = "command"  # someone has sent our chat command


class Event:
    """What a host told its hook. The host sets whichever of the further attributes its action needs."""

    def __init__(self, name: str, action: HookAction, caller: HostCaller) -> None:
        """`name` is the host's own name for the event, which `doctor` shows."""
        self.name = name
        self.action = action
        self.caller = caller
        self.prompt = ""
        self.failures: list[str] = []  # the output of failed calls
        self.transcript = ""  # the absolute path of the conversation's file, which the routine then reads
        self.tool = ""
        self.arguments: Mapping[str, object] = {}  # those of the tool
        self.wants_brief = action == HookAction.START  # it is still given only once between resets
        self.reply_lasts = True  # whether the host keeps our text in the conversation after this turn
        self.takes_profile = False  # whether the reply has a place of its own for the profile, on every turn
        self.profile = ""  # for that place; the hook sets it before it asks for the reply
        self.resets = action in (HookAction.START, HookAction.RESET)
        self.captures = action in (HookAction.CAPTURE, HookAction.RESET)
