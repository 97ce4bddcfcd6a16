"""The routine: archive, brief, capture, index, digest."""

from collections.abc import Callable, Sequence

from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.prompt.brief import brief
from automemory.records import STEPS, Report, Step
from automemory.routine.archive import archive
from automemory.routine.capture import capture
from automemory.routine.digest import digest
from automemory.routine.index import index
from automemory.state.changes import Changes, journalled


def run(context: Context, names: Sequence[str], finish: bool, rebuild: bool) -> Report:
    """With `finish`, the index step has no time limit. A step that fails does not stop the next."""
    if unknown := set(names) - set(STEPS):
        raise UsageError(f"unknown step {unknown.pop()!r}. The steps are {', '.join(STEPS)}.")
    agent, settings = context.caller.agent, context.settings
    if not (context.access.enabled and context.caller.private):
        off = f"Memory is off for agent {agent!r}: it is not in allowed_agents, or the caller is not its owner."
        return Report(agent, tuple(Step(name, {}, (off,) * (name == names[0])) for name in names), context.dry_run)
    with journalled(context.home.root, "run" if len(names) > 1 else names[0], context.dry_run) as changes:
        work: dict[str, Callable[[], Step]] = {
            "archive": lambda: _writing(archive, context, changes),
            "brief": lambda: brief(context).step,
            "capture": lambda: _writing(capture, context, changes),
            "index": lambda: index(context, None if finish else settings.embedding.budget_seconds, rebuild),
            "digest": lambda: _writing(digest, context, changes),
        }
        steps = [attempt(name, work[name]) for name in STEPS if name in names]
    if "digest" in names and "index" in names and steps[-1].counts.get("weeks") and not context.dry_run:
        steps[-2] = _with_digest_indexed(context, steps[-2])
    if "capture" in names and not context.dry_run and not context.in_server:
        steps += background_steps(context)
    if "index" not in names and (unread := tuple(p for p in context.problems if p not in steps[0].problems)):
        steps[0] = steps[0]._replace(problems=steps[0].problems + unread)
    context.problems.clear()
    return Report(agent, tuple(steps), context.dry_run)


def background_steps(context: Context) -> list[Step]:
    """Those that wait on a server, where configured. The service does them apart from any call."""
    steps = []
    if context.settings.team.address and context.settings.team.send:
        from automemory.routine.send import send

        steps.append(attempt("send", lambda: send(context)))
    if context.settings.distill.url:
        from automemory.routine.distill import distill

        steps.append(attempt("distill", lambda: distill(context)))
    return steps


def attempt(name: str, work: Callable[[], Step]) -> Step:
    try:
        return work()
    except (OSError, AutomemoryError) as error:
        return Step(name, {}, problems=(describe(error),))


def _writing(step: Callable[[Context, Changes], Step], context: Context, changes: Changes) -> Step:
    with changes.locked():
        return step(context, changes)


def _with_digest_indexed(context: Context, first: Step) -> Step:
    if first.warnings or not first.counts or first.counts["waiting"]:
        return first
    second = attempt("index", lambda: index(context, context.settings.embedding.budget_seconds))
    counts = {name: count + second.counts.get(name, 0) for name, count in first.counts.items()}
    return Step("index", counts, second.warnings, second.problems)
