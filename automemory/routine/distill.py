"""The optional step that has a language model distil finished conversations."""

import time

from automemory.capture.distillation import INSTRUCTIONS, findings, parts, request
from automemory.capture.judge.rules import rules_of
from automemory.capture.merger import Effect, EntryMerger
from automemory.capture.origins import Origin
from automemory.context import Context
from automemory.errors import UnavailableError
from automemory.home.home import Home
from automemory.index.indexes import Indexes
from automemory.index.rows import Row
from automemory.markdown.scope_entries import ScopeEntries
from automemory.records import CLOSED, Finding, Step, StepName
from automemory.remote.chat import ChatEndpoint
from automemory.routine.backoff import seconds_to_wait
from automemory.state.changes import changing, locked
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.state.undistilled import Undistilled, Waiting

_BUDGET_SECONDS = 60
_SECONDS_PER_MINUTE = 60
_MAX_KNOWN_ENTRIES = 20
_REQUEST_ATTEMPTS = 2
_DISTILLED = "distilled"  # the name of the list of handled keys


def distill(context: Context) -> Step:
    """Distil the conversations that have gone quiet, for as long as the budget lasts.

    It stops at the first failure. That conversation stays in the queue, and waits longer each time.
    """
    home = context.home
    queue = Undistilled(home.root, context.caller.agent)
    distiller = _Distiller(home, context.caller.agent, context.indexes)
    finished = 0
    warnings = []
    for waiting in _due(queue, context.settings.distill.quiet_minutes):
        try:
            if not distiller.distil_in_time(waiting):
                break
        except UnavailableError as error:
            with locked(home.root):
                queue.put(_postponed(waiting, error))
            warnings.append(f"Distillation will be tried again: {error}")
            break
        with locked(home.root):
            queue.remove(waiting)
        finished += 1
    counts = {"conversations": finished, "entries": distiller.entries_added, "waiting": len(list(queue))}
    return Step(StepName.DISTILL.value, counts, tuple(warnings))


def _due(queue: Undistilled, quiet_minutes: float) -> list[Waiting]:
    now = time.time()
    quiet_since = now - quiet_minutes * _SECONDS_PER_MINUTE
    return [waiting for waiting in queue if waiting.last_spoken <= quiet_since and waiting.not_before <= now]


def _postponed(waiting: Waiting, error: UnavailableError) -> Waiting:
    wait = seconds_to_wait(waiting.failures, error)
    return waiting._replace(failures=waiting.failures + 1, not_before=time.time() + wait)


class _Distiller:
    """Sends conversations to the model part by part, and keeps what it finds."""

    def __init__(self, home: Home, agent: str, indexes: Indexes) -> None:
        self.entries_added = 0
        self._home = home
        self._agent = agent
        self._indexes = indexes
        self._settings = home.config.settings(agent)
        endpoint = self._settings.distill
        self._model = ChatEndpoint(endpoint, endpoint.timeout_seconds, _REQUEST_ATTEMPTS)
        self._deadline = time.time() + _BUDGET_SECONDS

    def distil_in_time(self, waiting: Waiting) -> bool:
        """Return whether the conversation was finished. Each finished part is marked, and never sent again."""
        for part in parts(self._undistilled_lines(waiting)):
            if time.time() > self._deadline:
                return False
            known = self._related_entries(waiting.scope, part)
            answer = self._model.ask(INSTRUCTIONS, request(part, known))
            if not self._keep(findings(answer, part), waiting.scope, part):
                return False
        return True

    def _undistilled_lines(self, waiting: Waiting) -> list[Row]:
        handled = HandledKeys(self._home.root)
        lines = self._indexes.keywords([waiting.scope]).conversation(waiting.scope, waiting.session)
        return [line for line in lines if line.origin != Origin.GUEST and not handled.has(_DISTILLED, line.keys)]

    def _related_entries(self, scope: str, part: list[Row]) -> list[Row]:
        """The current entries that share the most words with this part."""
        spoken: set[str] = set()
        for line in part:
            spoken.update(line.terms.split())
        entries = self._indexes.keywords([scope]).entries([scope])
        current = [entry for entry in entries if entry.status not in CLOSED]
        current.sort(key=lambda entry: len(spoken.intersection(entry.terms.split())), reverse=True)
        return current[:_MAX_KNOWN_ENTRIES]

    def _keep(self, found: list[Finding], scope: str, part: list[Row]) -> bool:
        """Save a part's findings. Returns False if one of its lines was forgotten while the model was thinking."""
        with changing(self._home.root, StepName.DISTILL.value) as changes:
            handled = HandledKeys(self._home.root)
            if any(handled.has(FORGOTTEN, line.keys) for line in part):
                return False
            entries = ScopeEntries(self._home.folders(scope), self._settings.language)
            merger = EntryMerger(entries, rules_of(self._settings.capture, self._home), self._agent)
            for finding in found:
                if merger.fold(finding).effect == Effect.ADDED:
                    self.entries_added += 1
            entries.save(changes)
            handled.add(_DISTILLED, [line.keys for line in part])
            handled.save()
        return True
