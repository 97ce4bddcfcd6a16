"""`Memory`, the library's face. Every entry point goes through it, so scopes and redaction cannot be bypassed.

Hooks import this before a turn, so each method imports what it needs.
"""

from __future__ import annotations

import builtins  # Inside the class, `list` is a method.
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, require_unix
from automemory.home.access import is_owner
from automemory.home.home import Home
from automemory.home.zone import follow_owners_zone
from automemory.paths import find_home, project_of
from automemory.records import STEPS, Caller, Check, EntryFilter, Kind, Record, Report, Step, message_id
from automemory.remote.service_client import ServiceClient, ask_or_do
from automemory.settings import Settings
from automemory.state.deliveries import note_account, note_recalled
from automemory.text.dates import parse_time

if TYPE_CHECKING:
    # Entry points take the types that are imported with `as` from here, for their own annotations.
    from automemory.background.open_stores import OpenStores
    from automemory.capture.review.applying import Decided as Decided
    from automemory.capture.review.queue import Said
    from automemory.hosts.plan import Action
    from automemory.hosts.protocol import Host
    from automemory.index.shared_keywords import SharedKeywords
    from automemory.prompt.profile import Profile as Profile
    from automemory.prompt.trial import Trial as Trial
    from automemory.prompt.turn import PreparedTurn
    from automemory.recall.symbols import Symbol
    from automemory.routine.catch_up import Missed
    from automemory.routine.index import IndexOutcome as IndexOutcome
    from automemory.state.journal import Change
    from automemory.upkeep.diagnose.activity import Day as Day
    from automemory.upkeep.diagnose.activity import HostState
    from automemory.upkeep.diagnose.injected import InjectedTurn as InjectedTurn
    from automemory.upkeep.diagnose.receipts import Receipt as Receipt
    from automemory.upkeep.diagnose.replay import Replay as Replay
    from automemory.upkeep.entries.browse import Listing
    from automemory.upkeep.entries.details import Details as Details
    from automemory.upkeep.forget.forget import Removal as Removal
    from automemory.upkeep.setup.base_progress import BaseProgress
    from automemory.upkeep.setup.bases import Base as Base
    from automemory.upkeep.setup.init import Offer as Offer
    from automemory.upkeep.setup.model_review import ReviewOffer
    from automemory.upkeep.tidy.tidy import Tidied as Tidied
    from automemory.upkeep.transfer.importing import Imported as Imported

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Path = str | os.PathLike[str]

_TEAM_SEARCH_SECONDS = 10


class Memory:
    """One caller's view of a home, for one thread. `docs/python.md` lists the methods that stay compatible.

    A failure raises AutomemoryError, and a wrong request its subclass UsageError.
    """

    _has_warned = False  # about settings that have no effect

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
        """Open an agent's memory in `home`, which by default is $AUTOMEMORY_HOME or else OpenClaw's state folder.

        `session`, `user`, `project`, `group` and `owner` say who is asking, and so which scopes may be used. `project`
        is an id, or a path in the repository. With `owner` None, the configured ids decide whether `user` is an owner.
        Without `vectors`, this process loads no model and opens no vector store. `notify` is given progress and
        fallbacks, which are otherwise logged.
        """
        require_unix()
        opened = Home(Path(find_home(home)), os.environ)
        opened.check_agent(agent)
        follow_owners_zone(opened.openclaw_config)
        caller = caller_of(opened, agent, session=session, user=user, project=project, group=group, owner=owner)
        self._context = Context(opened, caller, notify or _log_warning, vectors=vectors)

    @classmethod
    def in_home(
        cls,
        home: Home,
        caller: Caller,
        notify: Callable[[str], None],
        *,
        vectors: bool = True,
        in_server: bool = False,
        granted_scopes: builtins.list[str] | None = None,
    ) -> Memory:
        """Open the memory in a home that an entry point has already read. The agent need not exist yet.

        A memory `in_server` never asks the service, and leaves embedding and sending to the background.
        `granted_scopes` is for the hub, where a key and not the settings says what may be read.
        """
        follow_owners_zone(home.openclaw_config)
        context = Context(home, caller, notify, vectors=vectors, in_server=in_server, granted_scopes=granted_scopes)
        return cls.from_context(context)

    @classmethod
    def from_context(cls, context: Context) -> Memory:
        """Wrap a context. Closing the memory closes the context."""
        memory = cls.__new__(cls)
        memory._context = context
        return memory

    over = from_context  # its name in release 1

    def __enter__(self) -> Memory:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the indexes, so that another process can use the vector store."""
        self._context.close()

    # What this caller sees

    @property
    def problems(self) -> builtins.list[str]:
        """What the last call could not read, although it gave a result."""
        return list(self._context.problems)

    @property
    def settings(self) -> Settings:
        """This agent's settings."""
        return self._context.settings

    @property
    def enabled(self) -> bool:
        """Whether memory is on for this agent."""
        return self._context.access.enabled

    @property
    def is_private(self) -> bool:
        """Whether the caller is the owner, in a chat that nobody else reads."""
        return self._context.caller.private

    def skip_settings_warnings(self) -> None:
        """Do not say which settings have no effect, because the caller has been told or cannot mend them."""
        self._has_warned = True

    def look_once(self) -> None:
        """Compare the files with the index only once. This is for a caller that reads several things, and closes."""
        self._context.indexes.looks_once = True

    def trust_archives(self) -> None:
        """Do not compare the archived logs with the index. This is for a server that watches them for changes."""
        self._context.indexes.checks_archives = False

    def can_read(self, scope: str) -> bool:
        """Whether this caller reads a scope without naming it."""
        return scope in self._context.access.readable()

    def scopes(self, *, writable: bool = False) -> builtins.list[str]:
        """The scopes that this caller reads, or those that it may write to."""
        access = self._context.access
        return list(access.all_writable if writable else access.readable())

    def has_base(self, name: str) -> bool:
        """Whether the home has a knowledge base of this name."""
        return name in self._context.home.config.bases

    def relative_path(self, record: Record) -> str:
        """A record's path inside the folder of its scope."""
        folder = self._context.home.folders(record.scope)[0]
        return folder.name_of(record.path)

    # The routine

    def run(
        self, steps: Sequence[str] = STEPS, *, dry_run: bool = False, finish: bool = False, rebuild: bool = False
    ) -> Report:
        """Run the routine, or some of its steps. A step that fails is reported, and does not stop the next.

        With `finish`, embedding has no time limit. With `rebuild`, the index starts again from the Markdown.
        """

        def run_here() -> Report:
            from automemory.routine.steps import run

            if dry_run:
                return self._call_in(self._context.variant(dry_run=True), run, steps, finish, rebuild, _erase_retracted)
            return self._call(run, steps, finish, rebuild, _erase_retracted)

        return self._ask_or_do(lambda service: service.run(steps, dry_run, finish, rebuild), run_here)

    def missed_conversations(self, host: Host) -> builtins.list[Missed]:
        """The conversations that a host stored before it was connected, and that have not been read."""
        from automemory.routine.catch_up import missed_conversations

        return self._call(missed_conversations, host)

    def catch_up(self, missed: Sequence[Missed], advance: Callable[[int], None]) -> Step:
        """Capture those conversations, each into its project. `advance` is told how many more are done."""
        from automemory.routine.catch_up import catch_up

        return self._call(catch_up, missed, advance, _erase_retracted)

    def ingest(self, session: str, messages: Sequence[tuple[str, str, datetime | None]]) -> int:
        """Capture messages that no transcript holds, and return how many lines were logged.

        Each message is a role, a text and a time, which may be None. Sending the same messages again adds nothing.
        """
        from automemory.routine.ingest import Message, ingest

        logged = self._call(ingest, session, [Message(*message) for message in messages])
        _erase_retracted(self._context)
        return logged

    # Reading

    def brief(self) -> str:
        """What the agent should know when a conversation starts; empty if there is nothing."""
        from automemory.prompt.brief import brief

        return self._call(brief).text

    def profile(self) -> Profile:
        """What the agent is told on every turn, and what did not fit. It is empty for a guest and in a group."""
        from automemory.prompt.profile import profile

        return self._call(profile)

    def search(
        self, query: str, limit: int = 10, *, scope: str | None = None, explain: bool = False
    ) -> builtins.list[Record]:
        """The best hits for a query, in every scope that this caller reads or in one.

        With `explain`, each hit has the `signals` that its ranking came from.
        """

        def search_here() -> builtins.list[Record]:
            from automemory.recall.lookup import search

            hits = self._call(search, query, self._context.access.readable(scope), limit)
            return [hit.record(explain) for hit in hits]

        return self._ask_or_do(lambda service: service.search(query, limit, scope, explain), search_here)

    def recall(self, prompt: str) -> builtins.list[Record]:
        """The few lines that help with this prompt, or none."""
        seconds = self.settings.recall.deadline_seconds
        records = self._ask_or_do(lambda service: service.recall(prompt, seconds), lambda: self._recall_here(prompt))
        self._note_delivered([record.id for record in records])
        return records

    def try_prompt(self, prompt: str, language: str | None = None) -> Trial:
        """What this prompt would recall, what it nearly would, and why. Nothing is noted as injected.

        The reasons are in `language`, or else in that of the settings.
        """
        from automemory.prompt.trial import Trial, try_prompt

        spoken = language or self.settings.language
        return self._ask_or_do(
            lambda service: Trial.from_rows(service.try_prompt(prompt, spoken)),
            lambda: self._call(try_prompt, prompt, spoken),
        )

    def shown_recall(self, prompt: str) -> tuple[builtins.list[dict[str, object]], str]:
        """A recall as JSON and as a block, for the `recall` command, which has no time to import either form."""
        from automemory.prompt.citations import render

        self._warn_once()  # in the service too, because that command opens no memory of its own
        records = self._recall_here(prompt)
        self._note_delivered([record.id for record in records])
        return [record.to_json() for record in records], render(records)

    def before_turn(self, prompt: str, brief: bool, failures: builtins.list[str]) -> str:
        """The text to inject: the profile and the `brief` if due, the known fixes of `failures`, and a recall."""
        text, ids, account = self.prepare_turn(prompt, brief, failures)
        note_account(str(self._context.home.root), account, self._context.notify)
        self._note_delivered(ids)
        return text

    def prepare_turn(
        self,
        prompt: str,
        brief: bool,
        failures: builtins.list[str],
        *,
        max_chars: int | None = None,
        lasts: bool = True,
        take_profile: Callable[[str], None] | None = None,
        host: str = "",
    ) -> PreparedTurn:
        """As `before_turn`, for a hook, which notes the ids as injected once it has written its reply.

        `lasts` says whether the host keeps the text in the conversation after this turn. `take_profile` is handed
        the profile first and apart from the text, so that a hook has it even if the rest comes too late.
        """
        from automemory.prompt.turn import prepare_turn

        self._has_warned = True  # A hook would log the same warnings on every turn.
        return self._call(
            prepare_turn,
            prompt,
            brief,
            failures,
            max_chars=max_chars,
            lasts=lasts,
            take_profile=take_profile,
            host=host,
        )

    def get(self, id: str) -> Record:
        """The record with this id. One that the caller may not read is as absent as one that does not exist."""
        from automemory.upkeep.entries.browse import find_any

        return self._call(find_any, id).record

    def list(
        self, kind: str | None = None, scope: str | None = None, limit: int | None = None, *, archived: bool = False
    ) -> builtins.list[Record]:
        """The entries, newest first. Log lines and notes are listed when `kind` names them."""
        from automemory.upkeep.entries.browse import listed

        return self._call(listed, kind, scope, limit, archived)

    def timeline(
        self, since: date | str | None = None, until: date | str | None = None, *, limit: int | None = None
    ) -> builtins.list[Record]:
        """The episodes, newest first: a few lines on each conversation. Both days are included."""
        from automemory.recall.timeline import timeline

        first, last = (_parse_day(day) if day else None for day in (since, until))
        return self._call(timeline, first, last, limit)

    def replay(self, episode_id: str, language: str | None = None) -> Replay:
        """An episode's messages, with what was injected before each prompt. Only the owner, in private, may ask."""
        from automemory.upkeep.diagnose.replay import replay

        return self._call(replay, episode_id, language or self.settings.language)

    def browse(
        self,
        words: str = "",
        *,
        kind: str = "",
        status: str = "",
        scope: str | None = None,
        start: int = 0,
        limit: int | None = None,
    ) -> Listing:
        """The entries that hold all these words, archived ones too, newest first, and how many there are in all."""
        from automemory.upkeep.entries.browse import browse

        return self._call(browse, EntryFilter(words, kind, status), scope, start, limit)

    def details(self, id: str) -> Details:
        """A record with its sources, the entries before and after it, and its last injections."""
        from automemory.upkeep.entries.details import details

        return self._call(details, id)

    def activity(self, days: int) -> builtins.list[Day]:
        """How many entries were kept and how many lines were injected on each of the last days, oldest first."""
        from automemory.upkeep.diagnose.activity import activity

        return self._call(activity, days)

    def hosts(self) -> builtins.list[HostState]:
        """Whether each host is connected, and when it was last captured for this agent."""
        from automemory.upkeep.diagnose.activity import host_states

        return self._call(host_states)

    def stats(self, scope: str | None = None) -> dict[str, dict[str, int]]:
        """How many records each readable scope holds, or only this one, by scope and then by kind."""
        from automemory.upkeep.entries.browse import stats

        return self._call(stats, scope)

    def why(self, text: str) -> builtins.list[Receipt]:
        """Which rule kept or dropped a text, or where the record with this id came from and when it was injected."""
        from automemory.upkeep.diagnose.why import why

        return self._call(why, text)

    def injected(self, session: str | None = None) -> builtins.list[InjectedTurn]:
        """What was put before which prompt and why, newest first. Only the owner, in private, may ask."""
        from automemory.upkeep.diagnose.injected import injected

        return self._call(injected, session, self.settings.language)

    def symbol(self, name: str, scope: str | None = None) -> Symbol:
        """Find a name in the code of the knowledge bases: its definitions, their files' imports, and its callers."""
        from automemory.recall.symbols import find_symbol

        return self._call(find_symbol, name, scope)

    def search_team(
        self, what: str, query: str, limit: int = 5, *, wiki_id: str | None = None
    ) -> builtins.list[Record]:
        """Search the team's "conversations", "skills", "wiki" or "code". `wiki_id` overrides the setting."""
        from automemory.external.team.client import TeamClient

        self._context.access.require_owner()
        client = TeamClient(self.settings.team, self._context.caller.agent, _TEAM_SEARCH_SECONDS)
        return client.search(what, query, limit, wiki_id)

    # Changing

    def store(
        self, text: str, kind: str = Kind.FACT.value, scope: str | None = None, *, priority: str | None = None
    ) -> Record:
        """Remember a text, without its secrets, in `scope` or else in the caller's own. Returns the entry.

        A repeat raises the count of the entry that it repeats, and a newer value supersedes the older.
        """
        from automemory.upkeep.entries.manage import store

        return self._call(store, text, kind, scope, priority)

    def update(self, id: str, text: str, *, was: str | None = None) -> Record:
        """Replace an entry's summary, and return the entry.

        `was` is the summary that the caller saw. If somebody has changed it since, the entry gets both wordings.
        """
        from automemory.upkeep.entries.manage import update

        return self._call(update, id, text, was)

    def resolve(self, id: str, fix: str | None = None) -> Record:
        """Mark an entry as resolved, and return it. `fix` says what solved it."""
        from automemory.upkeep.entries.manage import resolve

        return self._call(resolve, id, fix)

    def pin(self, id: str) -> Record:
        """Put an entry in the profile, ahead of the standing rules, and return it."""
        from automemory.upkeep.entries.manage import pin

        return self._call(pin, id)

    def unpin(self, id: str) -> Record:
        """Keep an entry out of the profile, even if it is a standing rule, and return it. It is still recalled."""
        from automemory.upkeep.entries.manage import unpin

        return self._call(unpin, id)

    def forget(
        self,
        ids: str | Iterable[str] = (),
        *,
        query: str | None = None,
        scope: str | None = None,
        before: date | str | None = None,
        dry_run: bool = False,
    ) -> builtins.list[Removal]:
        """Remove records by id, by a text that they hold, by scope or by age, and return what went.

        It does not ask and cannot be undone. A `dry_run` returns what would go.
        """
        from automemory.upkeep.forget.forget import forget

        day = None if before is None else _parse_day(before)
        return self._call(forget, _listed(ids), query, scope, day, dry_run)

    @property
    def forget_caveat(self) -> str:
        """A sentence for the user that names the copies which `forget` cannot reach."""
        from automemory.upkeep.forget.forget import ELSEWHERE

        return ELSEWHERE

    def tidy(self, apply: bool = False) -> builtins.list[Tidied]:
        """Find the duplicates, wrappers, secrets and junk in each memory file. Only `apply` removes them."""
        from automemory.upkeep.tidy.tidy import tidy

        return self._call(tidy, apply)

    def journal(self) -> builtins.list[Change]:
        """The changes that can be undone, newest first."""
        from automemory.upkeep.entries.undo import journal

        return self._call(journal)

    def undo(self, id: int | None = None) -> Change:
        """Reverse the change with this id, or else the owner's own last one, and return it."""
        from automemory.upkeep.entries.undo import undo

        return self._call(undo, id)

    def preview_undo(self, id: int | None = None) -> tuple[Change, dict[str, str]]:
        """The change that `undo` would reverse, and the diff of each file by its path. Secrets are masked."""
        from automemory.upkeep.entries.undo import preview_undo

        return self._call(preview_undo, id)

    # Suggestions

    def review(self, scope: str | None = None) -> builtins.list[Record]:
        """The suggestions that wait for a decision, best first. Only the owner, in private, sees any."""
        from automemory.capture.review.queue import reviewable_scopes, waiting_records

        return self._call(waiting_records, reviewable_scopes(self._context, scope))

    def count_suggestions(self) -> dict[str, int]:
        """How many suggestions wait, by scope. The agent's projects are counted too."""
        from automemory.capture.review.queue import count_waiting

        return self._call(count_waiting)

    def source_of(self, suggestion: Record) -> Said:
        """The message that a suggestion came from, and the reply before that."""
        from automemory.capture.review.queue import Said, find_suggestion, source_of

        found = self._call(find_suggestion, suggestion.id)
        return self._call(source_of, found) if found else Said()

    def review_prompt(self, scope: str | None = None) -> str:
        """The request that has any language model decide about the suggestions; empty if none waits."""
        from automemory.capture.review.request import review_prompt

        return self._call(review_prompt, scope)

    def accept(self, ids: str | Iterable[str], text: str | None = None) -> builtins.list[Decided]:
        """Make entries of the suggestions with these ids. `text` is the owner's own wording for the entry."""
        from automemory.capture.review.applying import apply_decisions
        from automemory.capture.review.decisions import Action, Decision

        wordings = () if text is None else (text,)
        decisions = [Decision(one, Action.KEEP, wordings) for one in _listed(ids)]
        return self._call(apply_decisions, decisions, checks_support=False)

    def dismiss(self, ids: str | Iterable[str]) -> builtins.list[Decided]:
        """Drop the suggestions with these ids. What they say is not suggested again."""
        from automemory.capture.review.applying import apply_decisions
        from automemory.capture.review.decisions import Action, Decision

        return self._call(apply_decisions, [Decision(one, Action.DROP) for one in _listed(ids)])

    def apply_decisions(self, text: str | bytes) -> builtins.list[Decided]:
        """Carry out decisions that are written as JSON: all of them or, if one is wrong, none."""
        from automemory.capture.review.applying import apply_decisions
        from automemory.capture.review.decisions import parse_decisions

        return self._call(apply_decisions, parse_decisions(text))

    # Moving between homes and programs

    def export(self, scope: str | None = None, *, everything: bool = False) -> dict[str, object]:
        """The agent's memory, ready to be written as JSON. With `everything`, that of every scope of the home."""
        from automemory.upkeep.transfer.snapshot import export

        return self._call(export, scope, everything)

    def export_text(self, scope: str | None = None, *, everything: bool = False) -> str:
        """An export as the text of a JSON file."""
        import json

        return json.dumps(self.export(scope, everything=everything), ensure_ascii=False, indent=1)

    def export_file(self, path: _Path, scope: str | None = None, *, everything: bool = False) -> str:
        """Write an export, and return what was done. An earlier one gives way only to a new one that is whole."""
        from automemory.upkeep.transfer.snapshot import save_export

        text = self.export_text(scope, everything=everything)
        return save_export(Path(path), text + "\n", is_complete=not self.problems)

    def import_file(self, path: _Path, scope: str | None = None, *, dry_run: bool = False) -> Imported:
        """Read an export of automemory, memory-lancedb-pro, mem0 or MemOS. Importing it again adds nothing.

        With `scope`, the rows go into that scope instead of their own.
        """
        from automemory.upkeep.transfer.importing import import_file

        return self._call(import_file, Path(path), scope, dry_run)

    def migrate(
        self, source: _Path | None = None, scope: str | None = None, *, dry_run: bool = False
    ) -> builtins.list[Imported]:
        """Import the LanceDB table in the folder `source`, or else those in the usual places."""
        from automemory.upkeep.transfer.importing import migrate

        folder = Path(source) if source else None
        return self._call(migrate, folder, scope, dry_run)

    def import_source(self, name: str, scope: str | None = None, *, dry_run: bool = False) -> builtins.list[Imported]:
        """Import all that "mem0" or "memos" holds for this home's agents. `notify` is given the progress."""
        from automemory.upkeep.transfer.live import import_source

        return self._call(import_source, name, scope, dry_run)

    # Knowledge bases

    def bases(self) -> builtins.list[Base]:
        """The home's knowledge bases, with the agents that read and write each."""
        from automemory.upkeep.setup.bases import bases

        self._context.access.require_owner()
        return bases(self._context.home)

    def base_progress(self, id: str) -> BaseProgress:
        """How far a knowledge base is indexed. Asking indexes nothing."""
        from automemory.upkeep.setup.base_progress import base_progress

        return self._call(base_progress, id)

    def add_base(self, id: str, folder: _Path, agents: Sequence[str] = (), *, write: bool = False) -> None:
        """Bind a folder of documents to these agents, or to all. With `write`, they may store entries in it."""
        from automemory.upkeep.setup.bases import add_base

        self._reconfigure(lambda home: add_base(home, id, Path(folder), agents, write))

    def remove_base(self, id: str) -> None:
        """Unbind a knowledge base from every agent. Its folder stays."""
        from automemory.upkeep.setup.bases import remove_base

        self._reconfigure(lambda home: remove_base(home, id))

    # For `init`, `demo` and `doctor`. What concerns a whole home, and no one agent, is a static method.

    def init(self) -> builtins.list[Path]:
        """Create what the agent's workspace lacks, and return the files that were created or changed."""
        from automemory.upkeep.setup.init import init

        return self._call(init)

    @staticmethod
    def init_offers(home: Home, agents: builtins.list[str]) -> builtins.list[Offer]:
        """The changes about the user's notes and what Auto Memory left. Each needs the user's consent."""
        from automemory.upkeep.setup.init import offers

        return offers(home, agents)

    @staticmethod
    def note_offers(home: Home, agents: builtins.list[str]) -> builtins.list[Offer]:
        """Those of `init_offers` that are about the user's notes."""
        from automemory.upkeep.setup.init import note_offers

        return list(note_offers(home, agents))

    @staticmethod
    def keep_notes(home: Home, agent: str) -> str:
        """Keep archiving from moving what the user wrote themselves, and return what was done."""
        from automemory.upkeep.setup.archiving import set_archiving

        return set_archiving(home, agent, allowed=False)

    @staticmethod
    def review_offer(home: Home, host: Host, agent: str) -> ReviewOffer | None:
        """What a review by a language model would cost, and how to turn it on. None if there is no model to ask."""
        from automemory.upkeep.setup.model_review import review_offer

        return review_offer(home, host, agent)

    @staticmethod
    def stop_review_plan(root: Path, host_name: str) -> builtins.list[Action]:
        """The steps that stop this host's model from reviewing suggestions."""
        from automemory.upkeep.setup.model_review import stop_review_plan

        return stop_review_plan(root, host_name)

    @staticmethod
    def write_demo(home: Home) -> None:
        """Put the bundled conversations into a scratch home, as transcripts."""
        from automemory.upkeep.diagnose.demo import write_demo

        write_demo(home.root)

    def checks(self) -> builtins.list[Check]:
        """Check this agent's chain from transcripts to recall. Each check that fails names its fix."""
        from automemory.upkeep.diagnose.doctor import agent_checks

        without_vectors = self._context.variant(vectors=False)
        return self._call_in(without_vectors, lambda context: list(agent_checks(context)))

    @staticmethod
    def all_checks(root: str, agents: Sequence[str], notify: Callable[[str], None]) -> Iterator[Check]:
        """Every check of `doctor`, for these agents or for all.

        Settings that cannot be read end the home's checks with one that fails. A wrong agent is still a usage error.
        """
        from automemory.upkeep.diagnose.service import service_check

        try:
            home = Home(Path(root), os.environ)
            yield from Memory.home_checks(home)
            for agent in agents or home.agents():
                with Memory(agent, root, notify=notify) as memory:
                    for check in memory.checks():
                        yield check._replace(name=f"{agent} {check.name}")
            yield from Memory.host_checks(home)
        except UsageError:
            raise
        except AutomemoryError as error:
            yield Check("config", "fail", str(error), fix="fix what the message names")
        yield service_check(root)

    @staticmethod
    def home_checks(home: Home) -> Iterator[Check]:
        """Check what all agents share: the settings, the program itself, and what Auto Memory left."""
        from automemory.upkeep.diagnose.doctor import home_checks

        return home_checks(home)

    @staticmethod
    def host_checks(home: Home) -> Iterator[Check]:
        """Check how the hosts are connected."""
        from automemory.upkeep.diagnose.hosts import host_checks

        return host_checks(home)

    # For the service and the hub

    def keep_store_open(self, stores: OpenStores) -> None:
        """Leave the vector store open after this memory is closed, until `stores` is."""
        stores.hold(self._context.home.root, self.settings.vectors)

    def share_keywords(self, shared: SharedKeywords, asked_at: float | None) -> None:
        """Read the keyword index together with a server's other requests. `asked_at` is by `time.monotonic`.

        A call that writes gives None, and then makes its own comparisons with the files.
        """
        self._context.indexes.share_keywords(shared, asked_at)

    def search_conversation(self, session: str, query: str, limit: int) -> builtins.list[Record]:
        """The best messages of one conversation."""
        from automemory.recall.narrowed import search_conversation

        return [hit.record() for hit in self._call(search_conversation, session, query, limit)]

    def recall_up_to(self, prompt: str, limit: int) -> builtins.list[Record]:
        """As `recall`, with room for `limit` lines. Nothing is noted as injected."""
        from automemory.recall.narrowed import recall_up_to

        return [hit.record() for hit in self._call(recall_up_to, prompt, limit)]

    def message_ids(self, session: str, messages: Sequence[tuple[str, str, datetime | None]]) -> builtins.list[str]:
        """The id that `ingest` gives each of these messages."""
        from automemory.routine.ingest import Message, turns_of

        turns = turns_of(self._context.caller.agent, session, [Message(*message) for message in messages])
        return [message_id(turn.key) for turn in turns]

    def warm_up(self) -> None:
        """Load what is on this machine, so that a server's first answer is as quick as the others."""
        from automemory.background.tasks import warm_up

        if self.settings.embedding.provider == "local":
            with suppress(AutomemoryError):  # The first search or indexing reports what is wrong.
                self._call(warm_up)

    def index_slice(self, seconds: float | None = None) -> IndexOutcome:
        """Index what changed, and embed for a moment. The outcome says whether another slice should follow."""
        from automemory.background.tasks import index_slice

        return self._call(index_slice, seconds)

    def run_background_steps(self) -> builtins.list[Step]:
        """Send, distill and review, where configured. A run in a server leaves these out, since they wait."""
        from automemory.background.tasks import run_background_steps

        return self._call(run_background_steps)

    def _note_delivered(self, ids: builtins.list[str]) -> None:
        """A server leaves this to its client, which may have given up by the time that the answer is ready."""
        context = self._context
        if not context.in_server:
            note_recalled(str(context.home.root), context.caller.agent, context.caller.session, ids, context.notify)

    def _recall_here(self, prompt: str) -> builtins.list[Record]:
        from automemory.prompt.about_me import about_me
        from automemory.prompt.reasons import note_recall
        from automemory.recall.lookup import recall

        records = self._call(about_me, prompt) or [hit.record() for hit in self._call(recall, prompt)]
        note_recall(self._context, prompt, records)
        return records

    def _ask_or_do(self, ask: Callable[[ServiceClient], _T], do_here: Callable[[], _T]) -> _T:
        """Have the service do the work if it runs, since it holds the model and the vector store."""
        context = self._context
        if context.in_server:
            return do_here()
        self._warn_once()
        service = ServiceClient(str(context.home.root), context.caller._asdict(), context.notify)

        def ask_service() -> _T:
            context.problems.clear()
            answer = ask(service)
            context.problems.extend(service.problems)
            return answer

        return ask_or_do(ask_service, do_here, on_timeout=do_here)

    def _call(self, work: Callable[Concatenate[Context, _P], _T], *arguments: _P.args, **named: _P.kwargs) -> _T:
        """Do the work in our context, and once more on a new index if ours turns out to be damaged."""
        context = self._context
        if not context.in_server:
            self._warn_once()
        context.problems.clear()
        return context.indexes.rebuilding_if_damaged(lambda: work(context, *arguments, **named))

    def _call_in(
        self, variant: Context, work: Callable[Concatenate[Context, _P], _T], *arguments: _P.args, **named: _P.kwargs
    ) -> _T:
        """Do the work in a variant of our context, which is closed afterwards."""
        with Memory.from_context(variant) as memory:
            memory._has_warned = True  # `run` has given the warnings, and `doctor` lists them as checks
            result = memory._call(work, *arguments, **named)
        self._context.problems[:] = variant.problems
        return result

    def _warn_once(self) -> None:
        """Tell the caller which settings have no effect."""
        if self._has_warned:
            return
        self._has_warned = True
        for warning in self._context.home.warnings:
            self._context.notify(warning)

    def _reconfigure(self, change: Callable[[Home], None]) -> None:
        """Change config.toml, and go on with the new settings."""
        old = self._context
        old.access.require_owner()
        self._call(lambda context: change(context.home))
        old.close()
        self._context = old.variant(home=old.home.reloaded())


def caller_of(
    home: Home,
    agent: str = "main",
    *,
    session: str | None = None,
    user: str | None = None,
    project: str | None = None,
    group: bool = False,
    owner: bool | None = True,
) -> Caller:
    """The caller that these arguments of `Memory` describe. With `owner` None, the configured ids decide."""
    if project:
        project = project_of(project)
    if owner is None:
        owner = is_owner(None, user or "", group, home.owner_ids(agent))
    return Caller(agent=agent, session=session, user=user, project=project, group=group, owner=bool(owner))


def _listed(ids: str | Iterable[str]) -> list[str]:
    return [ids] if isinstance(ids, str) else list(ids)


def _erase_retracted(context: Context) -> None:
    """Erase what the owner has taken back in a conversation. That is rare, so the code for it is loaded only then."""
    from automemory.state.retracted import Retracted

    if not context.dry_run and Retracted(context.home.root, context.caller.agent).waiting():
        from automemory.upkeep.forget.retracted import erase_retracted

        erase_retracted(context)


def _parse_day(given: date | str) -> date:
    time = parse_time(str(given))
    if time is None:
        raise UsageError(f"{given!r} is not a date. Write it year first, as in 2026-04-05.")
    return time.date()


def _log_warning(message: str) -> None:
    import logging

    logging.getLogger("automemory").warning("%s", message)
