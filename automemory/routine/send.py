"""The optional step that sends each outbox to its server, and has a service delete what was forgotten."""

from collections import Counter

from filelock import FileLock, Timeout

from automemory.context import Context
from automemory.errors import UnavailableError
from automemory.external.links import Link, all_links
from automemory.records import Step, StepName

_TIMEOUT_SECONDS = 15
_BUDGET_SECONDS = 60


def send(context: Context) -> Step:
    """Send what waits in the outboxes. What cannot be sent stays there for the next run."""
    counts = Counter(sent=0, waiting=0, rejected=0)
    warnings: list[str] = []
    for link in all_links(context.home.root, context.caller.agent, context.settings):
        if link.settings.address and link.settings.send:
            step = _send_to(link)
            counts.update(step.counts)
            warnings += step.warnings
        if link.sent_log.exists():
            warnings += _withdraw_forgotten(link)
    return Step(StepName.SEND.value, dict(counts), tuple(warnings))


def _withdraw_forgotten(link: Link) -> list[str]:
    """Finish what `forget` could not, and do the same for what the owner took back in a conversation."""
    from automemory.external.sources.withdrawal import withdraw

    return withdraw(link).problems


def _send_to(link: Link) -> Step:
    outbox = link.outbox
    before = outbox.backlog()
    warnings = []
    rejection = ""
    if before.waiting or before.unconfirmed:
        try:
            with FileLock(outbox.lock_path, timeout=_TIMEOUT_SECONDS):
                rejection = outbox.deliver(link.client(_TIMEOUT_SECONDS), _BUDGET_SECONDS)
        except Timeout:
            warnings.append("Another automemory process is sending the outbox.")
        except UnavailableError as error:
            warnings.append(f"Messages for {link.title} wait in the outbox: {error}")
    after = outbox.backlog()
    if rejection and after.rejected:
        warnings.append(f"Messages that {link.title} rejects wait in the outbox: {rejection}")
    counts = {"sent": outbox.sent, "waiting": after.waiting, "rejected": after.rejected}
    return Step(StepName.SEND.value, counts, tuple(warnings))
