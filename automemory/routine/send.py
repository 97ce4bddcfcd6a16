"""The optional step that sends the outbox to the team's server."""

from filelock import FileLock, Timeout

from automemory.context import Context
from automemory.errors import UnavailableError
from automemory.external.team.outbox import Outbox
from automemory.paths import state_folder
from automemory.records import Step

_TIMEOUT_SECONDS, _BUDGET_SECONDS = 15, 60


def send(context: Context) -> Step:
    outbox = Outbox(context.home.root, context.caller.agent)
    before, warnings = outbox.backlog()[0], []
    if before:
        from automemory.external.team.client import TeamClient

        client = TeamClient(context.settings.team, context.caller.agent, _TIMEOUT_SECONDS)
        try:
            with FileLock(f"{state_folder(context.home.root)}/outbox.lock", timeout=_TIMEOUT_SECONDS):
                outbox.deliver(client.send, _BUDGET_SECONDS)
        except Timeout:
            warnings.append("Another automemory process is sending the outbox.")
        except UnavailableError as error:
            warnings.append(f"Messages for the team wait in the outbox: {error}")
    waiting, rejected = outbox.backlog()
    return Step("send", {"sent": max(0, before - waiting), "waiting": waiting, "rejected": rejected}, tuple(warnings))
