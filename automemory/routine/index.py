"""Step 4: indexes the files that changed, and embeds the passages that changed."""

import json
import time
from collections.abc import Callable
from pathlib import Path

from automemory.context import Context
from automemory.errors import UnavailableError
from automemory.home import files
from automemory.index.database import transaction
from automemory.index.refresh import UNSUPPORTED, refresh
from automemory.records import Step
from automemory.scopes import FOLDER_KINDS
from automemory.state.changes import locked

STATE_VERSION = 1
_PROGRESS_SECONDS = 5


def index(context: Context, seconds: float | None, rebuild: bool = False) -> Step:
    """Embeds for at most `seconds`. With no limit the job must be finished, so a fallback is a problem."""
    scopes = indexed_scopes(context)
    _clear(context, scopes if rebuild else [])
    problems = refresh(context.indexes.stored_keywords, context.home, scopes).problems
    states = {
        (scope, path): state for scope in scopes for path, state in context.indexes.stored_keywords.files(scope).items()
    }
    warnings = [state.problem for state in states.values() if state.problem and state.hash == UNSUPPORTED]
    counts = {"files": 0, "embedded": 0, "waiting": 0}
    behind = set()
    if context.settings.embedding.provider != "none" and states and context.indexes.uses_vectors:
        try:
            behind = _embed(context, scopes, seconds, rebuild, counts)
        except UnavailableError as error:
            (problems if seconds is None else warnings).append(f"Indexed by keywords only: {error}")
            behind = set(states)
    if context.settings.rerank.provider == "local" and not context.dry_run:
        warnings += _fetch_reranker(context)
    hashes = {place: state.hash for place, state in states.items() if not state.problem}
    counts["files"] = _advance_state(context, hashes, behind, rebuild)
    return Step("index", counts, tuple(warnings), tuple(problems))


def indexed_scopes(context: Context) -> list[str]:
    """What the agent reads, and the scopes that follow a caller, unless it would embed them with a model of its own."""
    has_own = "embedding" in context.home.config.agents.get(context.caller.agent, {})
    others = [] if has_own else [scope for scope in context.home.scopes() if scope.startswith(FOLDER_KINDS)]
    return list(dict.fromkeys([*context.access.readable(), *others]))


def _clear(context: Context, rebuilt: list[str]) -> None:
    """Empty the scopes that are being rebuilt, and those that are gone. Files that needed an extra get another try."""
    keywords, existing = context.indexes.stored_keywords, {*context.home.scopes(), *context.access.readable()}
    for scope in keywords.scopes():
        for path, state in keywords.files(scope).items():
            if scope in rebuilt or scope not in existing or state.hash == UNSUPPORTED:
                with transaction(keywords.database):
                    keywords.put(scope, path, None, [])


def _embed(
    context: Context, scopes: list[str], seconds: float | None, rebuild: bool, counts: dict[str, int]
) -> set[tuple[str, str]]:
    """Returns the scope and path of each file that is still not fully embedded."""
    if context.dry_run:
        return set()
    semantic = context.indexes.vectors(may_wait=True)
    try:
        if context.indexes.shared_store.updating.acquire(timeout=-1 if seconds is None else seconds):
            try:
                if rebuild:
                    semantic.reset()
                elif context.settings.vectors.store != "embedded":
                    semantic.verify(scopes)
                semantic.update(scopes, seconds, _progress(context, counts, semantic.waiting(scopes)))
            finally:
                context.indexes.shared_store.updating.release()
    finally:
        counts["waiting"] = semantic.waiting(scopes)
    return {(scope, path) for scope, path, _ in semantic.behind(scopes)}


def _progress(context: Context, counts: dict[str, int], total: int) -> Callable[[int], None]:
    told = 0.0

    def advance(embedded: int) -> None:
        nonlocal told
        counts["embedded"] += embedded
        told = told or time.monotonic()
        if embedded and time.monotonic() - told > _PROGRESS_SECONDS:
            told = time.monotonic()
            context.notify(f"Embedded {counts['embedded']:,} of {total:,} passages.")

    return advance


def _fetch_reranker(context: Context) -> list[str]:
    from automemory.recall.rerank import model_source

    try:
        model_source(context.settings.rerank, context.home.data_folder).folder(context.notify)
    except UnavailableError as error:
        return [f"Hits are not reranked: {error}"]
    return []


def _advance_state(
    context: Context, hashes: dict[tuple[str, str], str], behind: set[tuple[str, str]], rebuild: bool
) -> int:
    """Record the files that are fully indexed. Returns how many differ from what the state had."""
    own = f"agent:{context.caller.agent}"
    workspace = context.home.workspace(context.caller.agent)
    path = workspace / ".openclaw" / ".index-state.json"
    roots = {scope: f"{context.home.folders(scope)[0].root}/" for scope in (own, "global")}
    # Other scopes stay out: people publish their workspaces, and a file's name can be private.
    names = {
        (scope, file): ("" if scope == own else "shared/")
        + file.removeprefix(roots[scope]).removeprefix(str(context.home.root))
        for scope, file in hashes
        if scope in roots
    }
    stored = _stored_state(path)
    before = {} if rebuild else stored or {}
    current = {name: hashes[place] for place, name in names.items()}
    after = {name: before.get(name, "") if place in behind else hashes[place] for place, name in names.items()}
    after = {name: digest for name, digest in sorted(after.items()) if digest}
    if after != stored and (after or path.exists()) and not context.dry_run:
        with locked(context.home.root):
            files.replace(
                path, json.dumps({"version": STATE_VERSION, "files": after}, indent=1, ensure_ascii=False).encode()
            )
    return sum(before.get(name) != current.get(name) for name in {*before, *current})


def _stored_state(path: Path) -> dict[str, str] | None:
    """None if it is missing, damaged, or Auto Memory's bare number."""
    try:
        return dict(json.loads(path.read_bytes())["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
