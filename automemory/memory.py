"""`Memory`, the library's face. Every entry point goes through it, so scopes and redaction cannot be bypassed.

Hooks import this before a turn, so each method imports what it needs.
"""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from automemory.context import Context
from automemory.errors import UsageError
from automemory.home.access import is_owner
from automemory.home.home import Home
from automemory.paths import find_home, project_of
from automemory.records import STEPS, Caller, Check, Record, Report
from automemory.remote.service_client import ServiceClient, ask_or_do
from automemory.settings import Settings
from automemory.text.dates import parse_time

if TYPE_CHECKING:
    from automemory.recall.symbols import Symbol
    from automemory.routine.ingest import Message
    from automemory.state.journal import Change
    from automemory.upkeep.diagnose.why import Receipt
    from automemory.upkeep.forget.forget import Removal
    from automemory.upkeep.setup.bases import Base
    from automemory.upkeep.tidy.tidy import Tidied
    from automemory.upkeep.transfer.importing import Imported

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Path = str | os.PathLike[str]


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
        caller = caller_of(place, agent, session, user, project, group, owner)
        self._context = Context(place, caller, notify or _log, vectors=vectors)

    @classmethod
    def from_context(cls, context: Context) -> Memory:
        """For our own servers, which build the context from a request."""
        memory = cls.__new__(cls)
        memory._context = context
        return memory

    over = from_context  # its name in release 1

    def __enter__(self) -> Memory:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._context.close()

    @property
    def problems(self) -> builtins.list[str]:
        """What the last call could not read, although it gave a result."""
        return [*self._context.problems]

    @property
    def settings(self) -> Settings:
        """This agent's settings."""
        return self._context.settings

    @property
    def enabled(self) -> bool:
        """Whether memory is on for this agent."""
        return self._context.access.enabled

    def can_read(self, scope: str) -> bool:
        """Whether this caller reads a scope without naming it."""
        return scope in self._context.access.readable()

    def has_base(self, name: str) -> bool:
        """Whether the home has a knowledge base of this name."""
        return name in self._context.home.config.bases

    def relative_path(self, record: Record) -> str:
        """A record's path inside the folder of its scope."""
        folder = self._context.home.folders(record.scope)[0]
        return str(Path(record.path).relative_to(folder.root))

    def run(
        self, steps: Sequence[str] = STEPS, *, dry_run: bool = False, finish: bool = False, rebuild: bool = False
    ) -> Report:
        """The routine, or some of its steps. With `finish`, embedding has no time limit."""

        def run_here() -> Report:
            from automemory.routine.steps import run

            if dry_run:
                return self._call_in(self._context.variant(dry_run=True), run, steps, finish, rebuild)
            return self._call(run, steps, finish, rebuild)

        return self._ask_or_do(lambda service: service.run(steps, dry_run, finish, rebuild), run_here)

    def brief(self) -> str:
        """What the agent should know when a conversation starts; empty if there is nothing."""
        from automemory.prompt.brief import brief

        return self._call(brief).text

    def search(
        self, query: str, limit: int = 10, *, scope: str | None = None, explain: bool = False
    ) -> builtins.list[Record]:
        """The best hits for a query, in every scope that this caller reads or in one."""

        def search_here() -> builtins.list[Record]:
            from automemory.recall.lookup import search

            hits = self._call(search, query, self._context.access.readable(scope), limit)
            return [hit.record(explain) for hit in hits]

        return self._ask_or_do(lambda service: service.search(query, limit, scope, explain), search_here)

    def recall(self, prompt: str) -> builtins.list[Record]:
        """The few lines that help with this prompt, or none."""

        def recall_here() -> builtins.list[Record]:
            from automemory.recall.lookup import recall

            return [hit.record() for hit in self._call(recall, prompt)]

        seconds = self.settings.recall.deadline_seconds
        return self._ask_or_do(lambda service: service.recall(prompt, seconds), recall_here)

    def shown_recall(self, prompt: str) -> tuple[builtins.list[dict[str, object]], str]:
        """A recall as JSON and as a block, for the `recall` command, which has no time to import either form."""
        from automemory.prompt.citations import render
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

        return self._call(find, id, self._context.access.readable()).record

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

        self._context.access.require_owner()
        return bases(self._context.home)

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

        self._context.access.require_owner()
        return TeamClient(self._context.settings.team, self._context.caller.agent, 10).search(what, query, limit)

    def ingest(self, session: str, messages: Sequence[Message]) -> int:
        from automemory.routine.ingest import ingest

        return self._call(ingest, session, messages)

    def init(self) -> builtins.list[Path]:
        from automemory.upkeep.setup.init import init

        return self._call(init)

    def checks(self) -> builtins.list[Check]:
        from automemory.upkeep.diagnose.doctor import agent_checks

        return self._call_in(self._context.variant(vectors=False), lambda context: [*agent_checks(context)])

    def _ask_or_do(self, ask: Callable[[ServiceClient], _T], do_here: Callable[[], _T]) -> _T:
        """Have the service do it, since it holds the model and the vector store."""
        context = self._context
        if context.in_server:
            return do_here()
        service = ServiceClient(str(context.home.root), context.caller._asdict(), context.notify)

        def ask_service() -> _T:
            context.problems.clear()
            answer = ask(service)
            context.problems.extend(service.problems)
            return answer

        return ask_or_do(ask_service, do_here, on_timeout=do_here)

    def _call(self, work: Callable[Concatenate[Context, _P], _T], *arguments: _P.args, **named: _P.kwargs) -> _T:
        context = self._context
        context.problems.clear()
        return context.indexes.rebuilding_if_damaged(lambda: work(context, *arguments, **named))

    def _call_in(
        self, variant: Context, work: Callable[Concatenate[Context, _P], _T], *arguments: _P.args, **named: _P.kwargs
    ) -> _T:
        """Do the work in a variant of our context, which is closed afterwards."""
        with Memory.from_context(variant) as memory:
            result = memory._call(work, *arguments, **named)
        self._context.problems[:] = variant.problems
        return result

    def _reconfigure(self, change: Callable[[Home], None]) -> None:
        old = self._context
        old.access.require_owner()
        self._call(lambda context: change(context.home))
        old.close()
        self._context = old.variant(home=old.home.reloaded())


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
