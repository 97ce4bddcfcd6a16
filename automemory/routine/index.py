"""Step 4: indexes the files that changed, and embeds the passages that changed."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from automemory.context import Context
from automemory.errors import UnavailableError
from automemory.index.database import transaction
from automemory.index.indexes import Indexes
from automemory.index.keywords import KeywordIndex
from automemory.index.record_store import FileState
from automemory.index.refresh import UNSUPPORTED, refresh
from automemory.records import Step, StepName
from automemory.routine.index_state import IndexedFile, IndexState
from automemory.scopes import FOLDER_KINDS
from automemory.settings import Settings

if TYPE_CHECKING:
    from automemory.index.vectors.handover import Handover

_PROGRESS_SECONDS = 5
_NO_TIMEOUT = -1  # as `Lock.acquire` spells it


class IndexOutcome(NamedTuple):
    """What the index step did."""

    step: Step
    keywords_only: bool  # the model or the vector store could not be used

    @property
    def can_continue(self) -> bool:
        """Whether passages still wait, and more time would get them embedded."""
        return bool(self.step.counts["waiting"]) and not self.keywords_only


def index(context: Context, seconds: float | None, rebuild: bool = False) -> Step:
    """Run `update_indexes` as a step of the routine."""
    return update_indexes(context, seconds, rebuild).step


def update_indexes(context: Context, seconds: float | None, rebuild: bool = False) -> IndexOutcome:
    """Bring the keyword index in step with the files, and then embed for at most `seconds`.

    With no limit the job must be finished, so falling back on keywords is a problem and not only a warning.
    """
    settings = context.settings
    scopes = indexed_scopes(context)
    keywords = context.indexes.stored_keywords
    existing_scopes = {*context.home.scopes(), *context.access.readable()}
    _drop_outdated_files(keywords, existing_scopes, rebuilt_scopes=scopes if rebuild else [])
    problems = refresh(keywords, context.home, scopes).problems
    states = _file_states(keywords, scopes)
    warnings = [state.problem for state in states.values() if state.problem and state.hash == UNSUPPORTED]

    embedding = _Embedding(context.indexes, settings, scopes, context.notify)
    has_model = settings.embedding.is_on and context.indexes.uses_vectors
    unfinished: set[IndexedFile] = set()
    keywords_only = False
    if states and has_model and not context.dry_run:
        try:
            unfinished = embedding.run(seconds, rebuild)
        except UnavailableError as error:
            keywords_only = True
            unfinished = set(states)
            messages = problems if seconds is None else warnings
            messages.append(f"Indexed by keywords only: {error}")
    if embedding.obstacle:
        # A mirror may refuse the default for good, which is no fault of the user's. A model that they named may be.
        messages = problems if settings.embedding.model and seconds is None else warnings
        messages.append(f"MiniLM stays in use, since {embedding.obstacle}")
    if settings.rerank.provider == "local" and not context.dry_run:
        warnings += _fetch_reranker(settings, context.home.data_folder, context.notify)

    hashes = {file: state.hash for file, state in states.items() if not state.problem}
    index_state = IndexState(context.home, context.caller.agent)
    changed_files = index_state.update(hashes, unfinished, rebuild=rebuild, dry_run=context.dry_run)
    counts = {"files": changed_files, "embedded": embedding.embedded, "waiting": embedding.waiting}
    step = Step(StepName.INDEX.value, counts, warnings=tuple(warnings), problems=tuple(problems))
    return IndexOutcome(step, keywords_only)


def indexed_scopes(context: Context) -> list[str]:
    """What the agent reads, and the scopes that follow a caller, unless it would embed them with a model of its own."""
    scopes = list(context.access.readable())
    has_own_model = "embedding" in context.home.config.agents.get(context.caller.agent, {})
    if not has_own_model:
        scopes += filter(_follows_a_caller, context.home.scopes())
    return list(dict.fromkeys(scopes))


def _follows_a_caller(scope: str) -> bool:
    return any(kind.includes(scope) for kind in FOLDER_KINDS)


def _drop_outdated_files(keywords: KeywordIndex, existing_scopes: set[str], rebuilt_scopes: list[str]) -> None:
    """Empty the scopes that are being rebuilt, and those that are gone. Files that needed an extra get another try."""
    for scope in keywords.scopes():
        drop_all = scope in rebuilt_scopes or scope not in existing_scopes
        paths = list(keywords.files(scope)) if drop_all else keywords.paths_with_hash(scope, UNSUPPORTED)
        for path in paths:
            with transaction(keywords.database):
                keywords.put(scope, path, None, [])


def _file_states(keywords: KeywordIndex, scopes: list[str]) -> dict[IndexedFile, FileState]:
    states = {}
    for scope in scopes:
        for path, state in keywords.files(scope).items():
            states[IndexedFile(scope, path)] = state
    return states


class _Embedding:
    """One round of embedding. Its counts are right even if it fails halfway."""

    def __init__(self, indexes: Indexes, settings: Settings, scopes: list[str], notify: Callable[[str], None]) -> None:
        self.embedded = 0
        self.waiting = 0
        self.obstacle = ""  # why MiniLM stands in for the configured model
        self._indexes = indexes
        self._store_is_remote = settings.vectors.store != "embedded"
        self._scopes = scopes
        self._notify = notify
        self._total = 0
        self._reported_at: float | None = None

    def run(self, seconds: float | None, rebuild: bool) -> set[IndexedFile]:
        """Embed what is waiting, and return the files that are still not fully embedded."""
        try:
            handover = self._indexes.handover(may_wait=True)
        except UnavailableError:
            self.waiting = self._indexes.stored_keywords.unembedded(self._scopes)
            raise
        self.obstacle = handover.obstacle
        lock = self._indexes.shared_store.updating
        try:
            if lock.acquire(timeout=_NO_TIMEOUT if seconds is None else seconds):
                try:
                    handover = self._update(handover, seconds, rebuild)
                finally:
                    lock.release()
        finally:
            self.waiting = handover.waiting(self._scopes)
        return {IndexedFile(scope, path) for scope, path, _ in handover.serving.behind(self._scopes)}

    def _update(self, handover: "Handover", seconds: float | None, rebuild: bool) -> "Handover":
        if rebuild:
            handover = handover.reset()
        elif self._store_is_remote:
            handover.verify(self._scopes)
        self._total = handover.waiting(self._scopes)
        return handover.update(self._scopes, seconds, self._count_batch)

    def _count_batch(self, size: int) -> None:
        self.embedded += size
        now = time.monotonic()
        if self._reported_at is None:
            self._reported_at = now
        if size and now - self._reported_at > _PROGRESS_SECONDS:
            self._reported_at = now
            self._notify(f"Embedded {self.embedded:,} of {self._total:,} passages.")


def _fetch_reranker(settings: Settings, data_folder: Path, notify: Callable[[str], None]) -> list[str]:
    """Download the reranker if it is missing, since a search cannot wait for that. Returns the warnings."""
    from automemory.recall.rerank import model_source

    try:
        model_source(settings.rerank, data_folder).folder(notify)
    except UnavailableError as error:
        return [f"Hits are not reranked: {error}"]
    return []
