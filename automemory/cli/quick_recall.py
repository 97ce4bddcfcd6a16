"""The work of `recall`, without click. While the service runs, it does not even import `Memory`."""

from functools import partial

from automemory.cli.output import finish, show, show_json, tell
from automemory.paths import project_of
from automemory.remote.service_client import ServiceClient, ask_or_do
from automemory.state.deliveries import note_recalled

# The records as JSON, their block of text, and the problems. A NamedTuple would cost the import of `typing`.
_Recalled = tuple[list[dict[str, object]], str, list[str]]


def show_recall(home: str, prompt: str, caller: dict[str, str], *, as_json: bool) -> None:
    """Print what would be injected before a prompt. `caller` holds those of the caller's options that were given."""
    if "project" in caller:
        # The service has another working directory, so it cannot resolve a relative path.
        caller = {**caller, "project": project_of(caller["project"])}
    ask_service = partial(_ask_service, home, prompt, caller)
    recall_here = partial(_recall_here, home, prompt, caller)
    records, block, problems = ask_or_do(ask_service, recall_here, on_timeout=recall_here)
    if as_json:
        show_json(records)
    else:
        show(block)
    finish(problems)


def _ask_service(home: str, prompt: str, caller: dict[str, str]) -> _Recalled:
    service = ServiceClient(home, caller, tell)
    records, block = service.shown_recall(prompt)
    ids = [str(record["id"]) for record in records]
    note_recalled(home, caller.get("agent", "main"), caller.get("session"), ids, tell)
    return records, block, service.problems


def _recall_here(home: str, prompt: str, caller: dict[str, str]) -> _Recalled:
    from automemory.cli.quick_memory import open_memory

    with open_memory(home, caller, vectors=False) as memory:
        records, block = memory.shown_recall(prompt)
        return records, block, memory.problems
