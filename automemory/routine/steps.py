"""The routine: archive, brief, capture, index, digest."""

from collections.abc import Callable, Sequence
from functools import partial

from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.prompt.brief import brief
from automemory.records import STEPS, Report, Step, StepName
from automemory.routine.archive import archive
from automemory.routine.capture import capture
from automemory.routine.digest import digest
from automemory.routine.episodes import write_episodes
from automemory.routine.index import index
from automemory.state.changes import Changes, journalled

# Episodes need the messages indexed. `capture` alone does not wait for that with so many, and leaves it to the next.
_BACKLOG_MESSAGES = 1000


def run(
    context: Context,
    names: Sequence[str],
    finish: bool,
    rebuild: bool,
    after_capture: Callable[[Context], None] | None = None,
) -> Report:
    """Do the named steps in the routine's order. A step that fails does not stop the next.

    With `finish`, the index step has no time limit. With `rebuild`, it starts afresh.
    `after_capture` erases what the owner has taken back, before any other step can pass that on.
    """
    if unknown := set(names) - set(STEPS):
        raise UsageError(f"unknown step {unknown.pop()!r}. The steps are {', '.join(STEPS)}.")
    agent = context.caller.agent
    if not names:
        return Report(agent, (), context.dry_run)
    if not (context.access.enabled and context.caller.private):
        return Report(agent, _skipped(names, agent), context.dry_run)
    steps = _do_steps(context, names, after_capture, finish=finish, rebuild=rebuild)
    if not context.dry_run and _digest_needs_embedding(steps):
        again = attempt(StepName.INDEX.value, partial(index, context, context.settings.embedding.budget_seconds))
        steps[StepName.INDEX] = _combined(steps[StepName.INDEX], again)
    reported = list(steps.values())
    if StepName.CAPTURE in names and not context.dry_run and not context.in_server:
        reported += background_steps(context)
    if StepName.INDEX not in names:  # That step would have named the files that could not be read.
        reported[0] = _with_problems(reported[0], context.problems)
    context.problems.clear()
    return Report(agent, tuple(reported), context.dry_run)


def background_steps(context: Context) -> list[Step]:
    """Do the steps that wait on a server, where one is configured. The service does them apart from any call."""
    steps = []
    if _may_send(context):
        from automemory.routine.send import send

        steps.append(attempt(StepName.SEND.value, partial(send, context)))
    if context.settings.distill.is_on:
        from automemory.routine.distill import distill

        steps.append(attempt(StepName.DISTILL.value, partial(distill, context)))
    if context.settings.review.model:
        from automemory.routine.episode_model import rewrite_episodes
        from automemory.routine.review import review

        steps.append(attempt(StepName.REVIEW.value, partial(review, context)))
        episodes = attempt(StepName.EPISODES.value, partial(rewrite_episodes, context))
        if episodes.counts or set(episodes.problems) - set(steps[-1].problems):
            steps.append(episodes)
    return steps


def attempt(name: str, work: Callable[[], Step]) -> Step:
    """Do one step. If it fails, the result is a step of this name that holds the problem."""
    try:
        return work()
    except (OSError, AutomemoryError) as error:
        return Step(name, {}, problems=(describe(error),))


def _may_send(context: Context) -> bool:
    """An agent that no longer sends may still have to have something deleted that it sent."""
    servers = context.settings.servers
    if not servers:
        return False
    from automemory.external.sources.sent_log import senders

    return any(server.send for server in servers) or context.caller.agent in senders(context.home.root)


def _do_steps(
    context: Context,
    names: Sequence[str],
    after_capture: Callable[[Context], None] | None,
    *,
    finish: bool,
    rebuild: bool,
) -> dict[str, Step]:
    """Do the steps as one change, which `undo` can take back. Returns each result by its step's name."""
    label = "run" if len(names) > 1 else names[0]
    index_seconds = None if finish else context.settings.embedding.budget_seconds
    with journalled(context.home.root, label, context.dry_run) as changes:

        def under_lock(step: Callable[[Context, Changes], Step]) -> Step:
            with changes.locked():
                return step(context, changes)

        def capture_and_erase(context: Context, changes: Changes) -> Step:
            step = capture(context, changes)
            if after_capture:
                after_capture(context)
            if len(names) == 1 and step.counts.get("messages", 0) > _BACKLOG_MESSAGES:
                return step
            return _with_problems(step, write_episodes(context, changes))

        work: dict[str, Callable[[], Step]] = {
            StepName.ARCHIVE: lambda: under_lock(archive),
            StepName.BRIEF: lambda: brief(context).step,
            StepName.CAPTURE: lambda: under_lock(capture_and_erase),
            StepName.INDEX: lambda: index(context, index_seconds, rebuild),
            StepName.DIGEST: lambda: under_lock(partial(digest, just_indexed=StepName.INDEX in names)),
        }
        return {name: attempt(name, work[name]) for name in STEPS if name in names}


def _skipped(names: Sequence[str], agent: str) -> tuple[Step, ...]:
    """Steps that did nothing. The first of them says why."""
    warning = f"Memory is off for agent {agent!r}: it is not in allowed_agents, or the caller is not its owner."
    steps = []
    for name in names:
        warnings = (warning,) if name == names[0] else ()
        steps.append(Step(name, {}, warnings))
    return tuple(steps)


def _digest_needs_embedding(steps: dict[str, Step]) -> bool:
    """Whether the digest wrote something after an index step that had finished its work."""
    digested = steps.get(StepName.DIGEST)
    indexed = steps.get(StepName.INDEX)
    if digested is None or indexed is None or not digested.counts.get("weeks"):
        return False
    return bool(indexed.counts) and not indexed.warnings and not indexed.counts["waiting"]


def _combined(first: Step, second: Step) -> Step:
    counts = {name: count + second.counts.get(name, 0) for name, count in first.counts.items()}
    return second._replace(counts=counts)


def _with_problems(step: Step, problems: list[str]) -> Step:
    new = [problem for problem in problems if problem not in step.problems]
    return step._replace(problems=(*step.problems, *new))
