"""The optional step that sends the outbox to the team's server."""

from pathlib import Path

from filelock import FileLock, Timeout

from automemory.context import Context
from automemory.errors import UnavailableError
from automemory.external.team.outbox import Outbox
from automemory.paths import state_folder
from automemory.records import Step, StepName
from automemory.settings import Team

_TIMEOUT_SECONDS = 15
_BUDGET_SECONDS = 60


def send(context: Context) -> Step:
    """Send what waits in the outbox. What cannot be sent stays there for the next run."""
    agent = context.caller.agent
    outbox = Outbox(context.home.root, agent)
    waiting_before, _ = outbox.backlog()
    warnings = []
    if waiting_before:
        try:
            _deliver(outbox, home=context.home.root, agent=agent, team=context.settings.team)
        except Timeout:
            warnings.append("Another automemory process is sending the outbox.")
        except UnavailableError as error:
            warnings.append(f"Messages for the team wait in the outbox: {error}")
    waiting, rejected = outbox.backlog()
    sent = max(0, waiting_before - waiting)  # A capture may have added more in the meantime.
    return Step(StepName.SEND.value, {"sent": sent, "waiting": waiting, "rejected": rejected}, tuple(warnings))


def _deliver(outbox: Outbox, *, home: Path, agent: str, team: Team) -> None:
    from automemory.external.team.client import TeamClient

    client = TeamClient(team, agent, _TIMEOUT_SECONDS)
    with FileLock(f"{state_folder(home)}/outbox.lock", timeout=_TIMEOUT_SECONDS):
        outbox.deliver(client.send, _BUDGET_SECONDS)
