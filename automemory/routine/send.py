"""The optional step that sends each outbox to its server."""

from collections import Counter

from filelock import FileLock, Timeout

from automemory.context import Context
from automemory.errors import UnavailableError
from automemory.external.links import Link, links
from automemory.records import Step, StepName

_TIMEOUT_SECONDS = 15
_BUDGET_SECONDS = 60


def send(context: Context) -> Step:
    """Send what waits in the outboxes. What cannot be sent stays there for the next run."""
    counts = Counter(sent=0, waiting=0, rejected=0)
    warnings: list[str] = []
    for link in links(context.home.root, context.caller.agent, context.settings):
        if link.settings.send:
            step = _send_to(link)
            counts.update(step.counts)
            warnings += step.warnings
    return Step(StepName.SEND.value, dict(counts), tuple(warnings))


def _send_to(link: Link) -> Step:
    outbox = link.outbox
    before = outbox.backlog()
    warnings = []
    if before.waiting or before.unconfirmed:
        try:
            with FileLock(outbox.lock_path, timeout=_TIMEOUT_SECONDS):
                outbox.deliver(link.client(_TIMEOUT_SECONDS), _BUDGET_SECONDS)
        except Timeout:
            warnings.append("Another automemory process is sending the outbox.")
        except UnavailableError as error:
            warnings.append(f"Messages for {link.title} wait in the outbox: {error}")
    after = outbox.backlog()
    sent = max(0, before.waiting - after.waiting)  # A capture may have added more in the meantime.
    counts = {"sent": sent, "waiting": after.waiting, "rejected": after.rejected}
    return Step(StepName.SEND.value, counts, tuple(warnings))
