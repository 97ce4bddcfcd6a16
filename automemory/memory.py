"""`Memory`, the library's face. Every door goes through it, so scopes and redaction cannot be bypassed.

Hooks import this before a turn, so each method imports what it needs.
"""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from automemory.context import Context
from automemory.errors import UsageError
from automemory.home.access import is_owner
from automemory.home.home import Home
from automemory.paths import find_home, project_of
from automemory.records import STEPS, Caller, Record, Report, Step
from automemory.remote.service_client import NotRunningError, ask
from automemory.text.dates import parse_time

if TYPE_CHECKING:
    from automemory.recall.symbols import Symbol
    from automemory.routine.ingest import Message
    from automemory.state.journal import Change
    from automemory.upkeep.diagnose.doctor import Check
    from automemory.upkeep.diagnose.why import Receipt
    from automemory.upkeep.forget.forget import Removal
    from automemory.upkeep.setup.bases import Base
    from automemory.upkeep.tidy.tidy import Tidied
    from automemory.upkeep.transfer.importing import Imported

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Path = str | os.PathLike[str]
_SEARCH_WAIT_SECONDS = 30


class Memory:
    """One caller's view of a home. `docs/python.md` lists what is public."""

    def __init__(
        self,
        agent: str = "main",
        home: _Path | None = None,
        *,
        session: str | None = None,
        user: str | None = None,
        project: str | None = None,
        group: bool = False,
        owner: bool | None = True,
        vectors: bool = True,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        place = Home(Path(find_home(home)), os.environ)
        place.check_agent(agent)
        self.context = Context(place, caller_of(place, agent, session, user, project, group, owner), notify or _log)
        self.context.vectors = vectors

    @classmethod
    def over(cls, context: Context) -> Memory:
        """For our own servers, which build the context from a request."""
        memory = cls.__new__(cls)
        memory.context = context
        return memory

    def __enter__(self) -> Memory:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.context.close()

    @property
    def problems(self) -> builtins.list[str]:
        """What the last call could not read, although it gave a result."""
        return self.context.problems

    def run(
        self, steps: Sequence[str] = STEPS, *, dry_run: bool = False, finish: bool = False, rebuild: bool = False
    ) -> Report:
        """The routine, or some of its steps. With `finish`, embedding has no time limit."""
        with suppress(NotRunningError):
            agent, done, _ = self._ask("run", None, steps=steps, dry_run=dry_run, finish=finish, rebuild=rebuild)
            return Report(
                agent, tuple(Step(name, counts, tuple(told), tuple(left)) for name, counts, told, left in done), dry_run
            )
        from automemory.routine.steps import run

        self.context.dry_run = dry_run
        try:
            return self._call(run, steps, finish, rebuild)
        finally:
            self.context.dry_run = False

    def brief(self) -> str:
        """What the agent should know when a conversation starts; empty if there is nothing."""
        from automemory.prompt.brief import brief

        return self._call(brief).text

    def search(
        self, query: str, limit: int = 10, *, scope: str | None = None, explain: bool = False
    ) -> builtins.list[Record]:
        with suppress(NotRunningError):
            return [
                Record(*hit)
                for hit in self._ask(
                    "search", _SEARCH_WAIT_SECONDS, query=query, limit=limit, scope=scope, explain=explain
                )
            ]
        from automemory.recall.lookup import search

        return [hit.record(explain) for hit in self._call(search, query, self.context.access.readable(scope), limit)]

    def recall(self, prompt: str) -> builtins.list[Record]:
        """The few lines that help with this prompt, or none."""
        with suppress(NotRunningError):
            return [
                Record(*hit)
                for hit in self._ask("recall", self.context.settings.recall.deadline_seconds, prompt=prompt)
            ]
        from automemory.recall.lookup import recall

        return [hit.record() for hit in self._call(recall, prompt)]

    def shown_recall(self, prompt: str) -> tuple[builtins.list[dict[str, object]], str]:
        """A recall as JSON and as a block, for the `recall` command, which has no time to import either form."""
        from automemory.recall.choice import render
        from automemory.recall.lookup import recall

        records = [hit.record() for hit in self._call(recall, prompt)]
        return [record.to_json() for record in records], render(records)

    def before_turn(self, prompt: str, brief: bool, failures: builtins.list[str]) -> str:
        """The text that a hook injects."""
        from automemory.prompt.turn import before_turn

        return self._call(before_turn, prompt, brief, failures)

    def store(self, text: str, kind: str = "fact", scope: str | None = None, *, priority: str | None = None) -> Record:
        from automemory.upkeep.entries.manage import store

        return self._call(store, text, kind, scope, priority)

    def get(self, id: str) -> Record:
        from automemory.upkeep.entries.browse import find

        return self._call(find, id, self.context.access.readable()).record

    def list(
        self, kind: str | None = None, scope: str | None = None, limit: int | None = None, *, archived: bool = False
    ) -> builtins.list[Record]:
        """Entries, newest first. Log lines and notes only when `kind` names them."""
        from automemory.upkeep.entries.browse import listed

        return self._call(listed, kind, scope, limit, archived)

    def stats(self) -> dict[str, dict[str, int]]:
        from automemory.upkeep.entries.browse import stats

        return self._call(stats)

    def update(self, id: str, text: str) -> Record:
        from automemory.upkeep.entries.manage import update

        return self._call(update, id, text)

    def resolve(self, id: str, fix: str | None = None) -> Record:
        from automemory.upkeep.entries.manage import resolve

        return self._call(resolve, id, fix)

    def forget(
        self,
        ids: str | Iterable[str] = (),
        *,
        query: str | None = None,
        scope: str | None = None,
        before: date | str | None = None,
        dry_run: bool = False,
    ) -> builtins.list[Removal]:
        """Final, unless it is a `dry_run`."""
        from automemory.upkeep.forget.forget import forget

        time = parse_time(str(before)) if before is not None else None
        if before is not None and time is None:
            raise UsageError(f"{before!r} is not a date. Write it year first, as in 2026-04-05.")
        return self._call(
            forget, [ids] if isinstance(ids, str) else [*ids], query, scope, time.date() if time else None, dry_run
        )

    def tidy(self, apply: bool = False) -> builtins.list[Tidied]:
        from automemory.upkeep.tidy.tidy import tidy

        return self._call(tidy, apply)

    def journal(self) -> builtins.list[Change]:
        from automemory.upkeep.entries.undo import journal

        return self._call(journal)

    def undo(self, id: int | None = None) -> Change:
        from automemory.upkeep.entries.undo import undo

        return self._call(undo, id)

    def export(self, scope: str | None = None, *, everything: bool = False) -> dict[str, object]:
        from automemory.upkeep.transfer.snapshot import export

        return self._call(export, scope, everything)

    def import_file(self, path: _Path, scope: str | None = None, *, dry_run: bool = False) -> Imported:
        from automemory.upkeep.transfer.importing import import_file

        return self._call(import_file, Path(path), scope, dry_run)

    def migrate(
        self, source: _Path | None = None, scope: str | None = None, *, dry_run: bool = False
    ) -> builtins.list[Imported]:
        from automemory.upkeep.transfer.importing import migrate

        return self._call(migrate, Path(source) if source else None, scope, dry_run)

    def why(self, text: str) -> builtins.list[Receipt]:
        from automemory.upkeep.diagnose.why import why

        return self._call(why, text)

    def bases(self) -> builtins.list[Base]:
        from automemory.upkeep.setup.bases import bases

        self.context.access.require_owner()
        return bases(self.context.home)

    def add_base(self, id: str, folder: _Path, agents: Sequence[str] = (), *, write: bool = False) -> None:
        """Bind a folder of documents to these agents, or to all."""
        from automemory.upkeep.setup.bases import add_base

        self._reconfigure(lambda home: add_base(home, id, Path(folder), agents, write))

    def remove_base(self, id: str) -> None:
        from automemory.upkeep.setup.bases import remove_base

        self._reconfigure(lambda home: remove_base(home, id))

    def symbol(self, name: str, scope: str | None = None) -> Symbol:
        from automemory.recall.symbols import find_symbol

        return self._call(find_symbol, name, scope)

    def search_team(self, what: str, query: str, limit: int = 5) -> builtins.list[Record]:
        """`what` is "conversations", "skills", "wiki" or "code"."""
        from automemory.external.team.client import TeamClient

        self.context.access.require_owner()
        return TeamClient(self.context.settings.team, self.context.caller.agent, 10).search(what, query, limit)

    def ingest(self, session: str, messages: Sequence[Message]) -> int:
        from automemory.routine.ingest import ingest

        return self._call(ingest, session, messages)

    def init(self) -> builtins.list[Path]:
        from automemory.upkeep.setup.init import init

        return self._call(init)

    def checks(self) -> builtins.list[Check]:
        from automemory.upkeep.diagnose.doctor import agent_checks

        return self._call(lambda context: [*agent_checks(context)])

    def _ask(self, method: str, seconds: float | None, **arguments: object) -> Any:
        """Have the service do it, since it holds the model and the vector store. Raises NotRunningError."""
        context = self.context
        if context.served:
            raise NotRunningError("")
        context.problems = []
        return ask(
            str(context.home.root),
            method,
            context.caller._asdict(),
            arguments,
            context.notify,
            seconds,
            context.problems,
        )

    def _call(self, work: Callable[Concatenate[Context, _P], _T], *arguments: _P.args, **named: _P.kwargs) -> _T:
        self.context.problems = []
        return self.context.mending(lambda: work(self.context, *arguments, **named))

    def _reconfigure(self, change: Callable[[Home], None]) -> None:
        old = self.context
        old.access.require_owner()
        self._call(lambda context: change(context.home))
        old.close()
        self.context = Context(old.home.reloaded(), old.caller, old.notify, old.served)
        self.context.vectors = old.vectors


def caller_of(
    home: Home,
    agent: str = "main",
    session: str | None = None,
    user: str | None = None,
    project: str | None = None,
    group: bool = False,
    owner: bool | None = True,
) -> Caller:
    """With `owner` None, the configured ids decide."""
    project = project and project_of(project)
    return Caller(
        agent,
        session,
        user,
        project,
        group,
        is_owner(owner, user or "", group, home.owner_ids(agent) if owner is None else ()),
    )


def _log(message: str) -> None:
    import logging

    logging.getLogger("automemory").warning("%s", message)
