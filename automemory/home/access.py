"""The one place that decides which scopes a caller may read and write."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property

from automemory.errors import UsageError
from automemory.home.home import Home
from automemory.records import Caller
from automemory.scopes import GLOBAL, Scope, ScopeKind
from automemory.settings import Settings
from automemory.text.dates import now

# OpenClaw gives these as the sender's id when the message comes from one of its own clients.
_LOCAL_CLIENTS = ("cli", "tui", "gateway-client", "webchat", "webchat-ui", "control-ui")
_LOCAL_CLIENT_PREFIX = "openclaw-"
# A caller gets a scope of these kinds through an option, and not through the settings.
_KINDS_WITH_OPTIONS = (ScopeKind.PROJECT, ScopeKind.USER, ScopeKind.SESSION)


class _Right(StrEnum):
    READ = "read"
    WRITE = "write"


def is_owner(stated: bool | None, sender_id: str, group: bool, owners: Sequence[str]) -> bool:
    """Whether a sender is the owner.

    What the host states decides, and then the configured ids. Failing both, a direct chat is the owner's and a group
    is not.
    """
    if stated is not None:
        return bool(stated)
    if owners and sender_id and not is_local_client(sender_id):
        return any(_names_sender(owner, sender_id) for owner in owners)
    return not group


def is_local_client(sender_id: str) -> bool:
    """Whether an id is that of the host's own terminal or web chat, and so names no person."""
    return sender_id in _LOCAL_CLIENTS or sender_id.startswith(_LOCAL_CLIENT_PREFIX)


def _names_sender(owner: str, sender_id: str) -> bool:
    """An owner's id may start with its channel, as in `telegram:42`."""
    without_channel = owner.partition(":")[2]
    return sender_id in (owner, without_channel)


class Access:
    """The rights of one caller in one home."""

    def __init__(self, home: Home, settings: Settings, caller: Caller, granted_scopes: list[str] | None = None) -> None:
        """`granted_scopes` is for the hub, where a key and not the settings says what may be read."""
        self.enabled = not settings.allowed_agents or caller.agent in settings.allowed_agents
        self._home = home
        self._settings = settings
        self._caller = caller
        self._granted_scopes = granted_scopes

    def readable(self, only: str | None = None) -> list[str]:
        """The scopes to read from: all that the caller may, or `only` that one."""
        if only is None:
            return self._all_readable
        self._require(only, self._all_readable, _Right.READ)
        return [only]

    def writable(self, scope: str | None = None) -> str:
        """The scope to write to: the one given, if the caller may, else the caller's own."""
        if scope is None:
            scope = self._default_scope()
        self._require(scope, self.all_writable, _Right.WRITE)
        return scope

    @cached_property
    def all_writable(self) -> list[str]:
        """Every scope that the caller may write to."""
        if not self._caller.private:
            return self._own_scopes_and([])
        bases = [ScopeKind.BASE.named(name) for name in self._settings.kb.write]
        return self._own_scopes_and([*self._settings.scopes.write, *bases])

    def require_owner(self) -> None:
        """Raise UsageError unless the caller may do what concerns the whole home."""
        if not (self.enabled and self._caller.private):
            raise UsageError(
                f"only the owner may do this, in private, and with memory on for agent {self._caller.agent!r}."
            )

    def expired(self, scope: str, time: str | None) -> bool:
        """Whether a record of this time has outlived its scope. Only those of a `session:` scope do."""
        if not (time and ScopeKind.SESSION.includes(scope)):
            return False
        lifetime = timedelta(hours=self._settings.scopes.session_hours)
        return datetime.fromisoformat(time).astimezone() + lifetime < now()

    @cached_property
    def _all_readable(self) -> list[str]:
        if self._granted_scopes is not None:
            return self._own_scopes_and([GLOBAL, *self._granted_scopes])
        if not self._caller.private:
            return self._own_scopes_and(self._settings.scopes.public)
        bases = [ScopeKind.BASE.named(name) for name in self._settings.kb.read]
        return self._own_scopes_and([*self._settings.scopes.read, *bases])

    def _default_scope(self) -> str:
        caller = self._caller
        if caller.private and caller.project:
            return ScopeKind.PROJECT.named(caller.project)
        if caller.private:
            return ScopeKind.AGENT.named(caller.agent)
        if caller.user and not caller.group:
            return ScopeKind.USER.named(caller.user)
        return ScopeKind.SESSION.named(str(caller.session))

    def _own_scopes_and(self, listed: list[str]) -> list[str]:
        """The caller's own scopes and then the listed ones, in which a final `*` stands for any ending."""
        if not self.enabled:
            return []
        scopes = self._own_scopes()
        for scope in listed:
            if scope.endswith("*"):
                prefix = scope.removesuffix("*")
                scopes += [known for known in self._home.scopes() if known.startswith(prefix)]
            else:
                scopes.append(scope)
        return list(dict.fromkeys(scopes))

    def _own_scopes(self) -> list[str]:
        caller = self._caller
        names: dict[ScopeKind, str | None] = {}
        if caller.private:
            names[ScopeKind.AGENT] = caller.agent
            names[ScopeKind.PROJECT] = caller.project
        if not caller.group:
            names[ScopeKind.USER] = caller.user
        names[ScopeKind.SESSION] = caller.session
        return [kind.named(name) for kind, name in names.items() if name]

    def _require(self, scope: str, granted: list[str], right: _Right) -> None:
        parsed = Scope.parse(scope)
        if scope in granted:
            return
        agent = self._caller.agent
        if not self.enabled:
            raise UsageError(f"memory is off for agent {agent!r}: it is not in allowed_agents.")
        refusal = f"agent {agent!r} may not {right} {scope}."
        if not self._caller.private:  # only the owner is told how to get the right
            raise UsageError(refusal)
        raise UsageError(f"{refusal} {self._how_to_grant(parsed, right)}")

    def _how_to_grant(self, scope: Scope, right: _Right) -> str:
        if scope.kind in _KINDS_WITH_OPTIONS:
            return f"Pass --{scope.kind} {scope.name}."
        if scope.kind == ScopeKind.BASE:
            return f'Add "{scope.name}" to kb.{right} in {self._home.config.path}.'
        return f"Add it to scopes.{right} in {self._home.config.path}."
