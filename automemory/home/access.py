"""The one place that decides which scopes a caller may read and write."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property

from automemory.errors import UsageError
from automemory.home.home import Home
from automemory.records import Caller
from automemory.scopes import Scope
from automemory.settings import Settings
from automemory.text.dates import now

_LOCAL_CLIENTS = ("cli", "tui", "gateway-client", "webchat", "webchat-ui", "control-ui")


def is_owner(stated: bool | None, sender_id: str, group: bool, owners: Sequence[str]) -> bool:
    """The host's word, then the configured ids. Failing both, a direct chat is the owner's and a group is not."""
    if stated is not None:
        return bool(stated)
    if owners and sender_id and not (sender_id in _LOCAL_CLIENTS or sender_id.startswith("openclaw-")):
        return any(sender_id in (owner, owner.partition(":")[2]) for owner in owners)
    return not group


class Access:
    def __init__(self, home: Home, settings: Settings, caller: Caller, granted_scopes: list[str] | None = None) -> None:
        """`granted_scopes` is for the hub, where a key and not the settings says what may be read."""
        self._granted_scopes = granted_scopes
        self._home, self._settings, self._caller = home, settings, caller
        self.enabled = not settings.allowed_agents or caller.agent in settings.allowed_agents

    def readable(self, only: str | None = None) -> list[str]:
        """The scopes to read from: all that the caller may, or `only` that one."""
        if only is None:
            return self._readable
        return [self._require(only, self._readable, "read")]

    def writable(self, scope: str | None = None) -> str:
        """The scope to write to: the one given, if the caller may, else the caller's own."""
        caller = self._caller
        if scope is None and caller.private:
            scope = f"project:{caller.project}" if caller.project else f"agent:{caller.agent}"
        elif scope is None:
            scope = f"user:{caller.user}" if caller.user and not caller.group else f"session:{caller.session}"
        return self._require(scope, self.all_writable, "write")

    @cached_property
    def all_writable(self) -> list[str]:
        listed = [*self._settings.scopes.write, *(f"kb:{name}" for name in self._settings.kb.write)]
        return self._granted(listed if self._caller.private else [])

    def require_owner(self) -> None:
        """For what concerns the whole home."""
        if not (self.enabled and self._caller.private):
            raise UsageError(
                f"only the owner may do this, in private, and with memory on for agent {self._caller.agent!r}."
            )

    def expired(self, scope: str, time: str | None) -> bool:
        if not (time and scope.startswith("session:")):
            return False
        return datetime.fromisoformat(time) + timedelta(hours=self._settings.scopes.session_hours) < now()

    @cached_property
    def _readable(self) -> list[str]:
        if self._granted_scopes is not None:
            return self._granted(["global", *self._granted_scopes])
        listed = [*self._settings.scopes.read, *(f"kb:{name}" for name in self._settings.kb.read)]
        return self._granted(listed if self._caller.private else self._settings.scopes.public)

    def _granted(self, listed: list[str]) -> list[str]:
        if not self.enabled:
            return []
        caller = self._caller
        own = {
            "agent": caller.agent if caller.private else None,
            "project": caller.project if caller.private else None,
            "user": None if caller.group else caller.user,
            "session": caller.session,
        }
        scopes = [f"{kind}:{name}" for kind, name in own.items() if name]
        for scope in listed:
            wildcard = scope.endswith("*")
            scopes += [known for known in self._home.scopes() if known.startswith(scope[:-1])] if wildcard else [scope]
        return list(dict.fromkeys(scopes))

    def _require(self, scope: str, granted: list[str], verb: str) -> str:
        kind, name = Scope.parse(scope)
        if scope in granted:
            return scope
        agent = self._caller.agent
        if not self.enabled:
            raise UsageError(f"memory is off for agent {agent!r}: it is not in allowed_agents.")
        advice = f'Add "{name}" to kb.{verb}' if kind == "kb" else f"Add it to scopes.{verb}"
        advice = (
            f"Pass --{kind} {name}"
            if kind in ("project", "user", "session")
            else f"{advice} in {self._home.config.path}"
        )
        raise UsageError(
            f"agent {agent!r} may not {verb} {scope}. {advice + '.' if self._caller.private else ''}".strip()
        )
