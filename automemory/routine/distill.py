"""The optional step that has a language model distil finished conversations."""

import time

from automemory.capture.distillation import findings, parts, request
from automemory.capture.judge.rules import rules_of
from automemory.capture.merger import EntryMerger
from automemory.context import Context
from automemory.errors import UnavailableError
from automemory.index.rows import Row
from automemory.markdown.scope_entries import ScopeEntries
from automemory.records import CLOSED, Step
from automemory.remote.http import post_json
from automemory.state.changes import changing, locked
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.state.undistilled import Undistilled, Waiting

_BUDGET_SECONDS = 60
_FIRST_WAIT_SECONDS, _MAX_WAIT_SECONDS = 60, 86400
_KNOWN_ENTRIES = 20
_MARKS = "distilled"


def distill(context: Context) -> Step:
    """Stops at the first failure. That conversation stays in the queue, and waits longer each time."""
    queue = Undistilled(context.home.root, context.caller.agent)
    counts, warnings = {"conversations": 0, "entries": 0, "waiting": 0}, []
    start = time.time()
    quiet_since = start - context.settings.distill.quiet_minutes * 60
    for waiting in [waiting for waiting in queue if waiting.last_spoken <= quiet_since and waiting.not_before <= start]:
        try:
            if not _conversation(context, waiting, start + _BUDGET_SECONDS, counts):
                break
        except UnavailableError as error:
            wait = max(getattr(error, "retry_after", 0), _FIRST_WAIT_SECONDS * 4**waiting.failures)
            with locked(context.home.root):
                queue.put(
                    waiting._replace(
                        failures=min(10, waiting.failures + 1), not_before=time.time() + min(wait, _MAX_WAIT_SECONDS)
                    )
                )
            warnings.append(f"Distillation will be tried again: {error}")
            break
        with locked(context.home.root):
            queue.remove(waiting)
        counts["conversations"] += 1
    return Step("distill", counts | {"waiting": sum(1 for _ in queue)}, tuple(warnings))


def _conversation(context: Context, waiting: Waiting, deadline: float, counts: dict[str, int]) -> bool:
    """Whether it was finished in time. Each finished part is marked, and never sent again."""
    home, scope = context.home, waiting.scope
    marks = HandledKeys(home.root)
    spoken = context.indexes.keywords([scope]).conversation(scope, waiting.session)
    for part in parts([row for row in spoken if row.origin != "guest" and not marks.has(_MARKS, row.keys)]):
        if time.time() > deadline:
            return False
        found = findings(_ask(context, request(part, _known(context, scope, part))), part)
        with changing(home.root, "distill") as changes:
            marks = HandledKeys(home.root)
            if any(marks.has(FORGOTTEN, row.keys) for row in part):  # while the model was thinking
                return False
            book = ScopeEntries(home.folders(scope), context.settings.language)
            fold = EntryMerger(book, rules_of(context.settings.capture, context.home), context.caller.agent)
            counts["entries"] += sum(fold.fold(finding)[0] == "added" for finding in found)
            book.save(changes)
            marks.add(_MARKS, [row.keys for row in part])
            marks.save()
    return True


def _known(context: Context, scope: str, part: list[Row]) -> list[Row]:
    """The current entries that share the most words with this part."""
    spoken = {term for row in part for term in row.terms.split()}
    current = [row for row in context.indexes.keywords([scope]).entries([scope]) if row.status not in CLOSED]
    return sorted(current, key=lambda row: -len(spoken.intersection(row.terms.split())))[:_KNOWN_ENTRIES]


def _ask(context: Context, messages: list[dict[str, str]]) -> str:
    settings = context.settings.distill
    url = settings.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    body = {"model": settings.model, "messages": messages, "response_format": {"type": "json_object"}}
    reply = post_json(url, body, settings.api_key, settings.timeout_seconds, attempts=2)
    try:
        return str(reply["choices"][0]["message"]["content"])
    except (KeyError, IndexError, TypeError):
        raise UnavailableError("the chat endpoint's answer holds no message.") from None
